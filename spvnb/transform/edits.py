"""Small edits of one module: names, specialization defaults and the bound. Each gives a new batch.

What is added goes into its section of the module, and nothing else moves.
"""

from numbers import Integral

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode_one
from spvnb.binary.literals import string_words
from spvnb.grammar import Op
from spvnb.ir.folding import Specialization, number_bits, number_format_of, specialized
from spvnb.ir.id_lookup import find_id
from spvnb.ir.index import module_index
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.transform.rewrite import BOUND, MAX_BOUND, Rewrite, encode

Target = tuple[int] | tuple[int, int]
"""An id, or a struct and a member: the first operands of a name or a decoration."""

_SECTIONS = {
    "capabilities": "Capability ConditionalCapabilityINTEL",
    "extensions": "Extension ConditionalExtensionINTEL",
    "names": """ExtInstImport MemoryModel SamplerImageAddressingModeNV EntryPoint ExecutionMode
        ConditionalEntryPointINTEL ExecutionModeId String SourceExtension Source SourceContinued
        Name MemberName""",
    "annotations": """ModuleProcessed Decorate MemberDecorate DecorationGroup GroupDecorate
        GroupMemberDecorate DecorateId DecorateString MemberDecorateString MemberDecorateIdEXT""",
}
"""In the order of section 2.4 of the specification."""
_HOLDS_TYPE_IN_WORD = {Op.Variable: 1, Op.TypePointer: 3, Op.TypeArray: 2, Op.TypeRuntimeArray: 2}


def add_to_section(rewrite: Rewrite, section: str, instructions: list[list[int]]) -> None:
    """Put instructions at the end of a section, or where it would be."""
    batch, sections = rewrite.source, list(_SECTIONS)
    names = " ".join(_SECTIONS[each] for each in sections[: sections.index(section) + 1])
    row = int(batch.rows_of(*(getattr(Op, name) for name in names.split())).max(initial=-1)) + 1
    if row < len(batch.opcodes):
        rewrite.insert(row, instructions)
    else:
        rewrite.append(instructions)


def as_word(batch: Batch, what: str, value: object) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < 1 << 32:
        cause = f"{what} must be a whole number from 0 to {(1 << 32) - 1}, not {value!r}"
        raise SpirvError(cause, source=batch.names[0])
    return int(value)


def as_string(batch: Batch, what: str, value: object) -> list[int]:
    if not isinstance(value, str) or "\0" in value:
        cause = f"{what} must be text with no NUL character, not {value!r}"
        raise SpirvError(cause, source=batch.names[0])
    return string_words(value.encode(errors="backslashreplace"))


def find_target(batch: Batch, wanted: int | str, member: int | str | None) -> Target:
    """With a `member`, a variable stands for the struct that it holds."""
    found, index = find_id(batch, wanted), module_index(batch)
    if member is None:
        return (found,)
    struct = index.definition(found)
    while struct and struct.opcode in _HOLDS_TYPE_IN_WORD:
        inner = index.definition(struct.words[_HOLDS_TYPE_IN_WORD[struct.opcode]])
        struct = inner if inner and inner.position < struct.position else None
    if struct is None or struct.opcode != Op.TypeStruct:
        raise SpirvError(f"{wanted!r} is not a struct, so it has no members", source=batch.names[0])
    struct_id, count = struct.words[1], len(struct.words) - 2
    names = [index.member_names.get((struct_id, place), f"_m{place}") for place in range(count)]
    if member in names:
        return struct_id, names.index(str(member))
    if isinstance(member, str) or member not in range(count):
        hint = did_you_mean(str(member), names) or f"; it has {count}, numbered from 0"
        raise NotFoundError(f"{wanted!r} has no member {member!r}{hint}", source=batch.names[0])
    return struct_id, int(member)


def rename(rewrite: Rewrite, target: Target, name: str | None) -> None:
    """Make `name` the target's only one; None leaves it none."""
    batch, opcode = rewrite.source, Op.Name if len(target) == 1 else Op.MemberName
    new = [] if name is None else [encode(opcode, *target, *as_string(batch, "a name", name))]
    naming = module_index(batch).all_of(opcode)
    rows = [each.position for each in naming if tuple(each.words[1 : 1 + len(target)]) == target]
    if rows:
        rewrite.insert(rows[0], new)
        rewrite.drop(rows)
    else:
        add_to_section(rewrite, "names", new)


def set_name(batch: Batch, target: Target, name: str | None) -> Batch:
    rename(rewrite := Rewrite(batch), target, name)
    return rewrite.batch()


def set_spec_defaults(batch: Batch, given: Specialization) -> Batch:
    index, rewrite = module_index(batch), Rewrite(batch)
    for result, value in specialized(index, given).items():
        row, opcode, words = index.at(index.positions[result])
        if opcode != Op.SpecConstant:
            opcode, literal = Op.SpecConstantTrue if value else Op.SpecConstantFalse, []
        else:
            number_format = number_format_of(index, words[1])
            # A narrow signed integer is sign-extended to the whole word.
            is_signed = number_format >> 16 == numbers.SIGNED
            bits = int(value) if is_signed else number_bits(number_format, value)
            literal = [bits >> 32 * place & 0xFFFFFFFF for place in range(len(words) - 3)]
        rewrite.replace(row, [encode(opcode, *words[1:3], *literal)])
    return rewrite.batch()


def reserve_ids(batch: Batch, count: int) -> Batch:
    words, count = batch.words.copy(), as_word(batch, "the number of ids", count)
    bound = max(int(words[BOUND]), int(batch.scopes.result_id.max(initial=0)) + 1) + count
    if bound > MAX_BOUND:
        cause = f"{count:,} more ids would take the bound past its limit of {MAX_BOUND:,}"
        raise SpirvError(cause, source=batch.names[0], offset=BOUND)
    words[BOUND] = bound
    return decode_one(batch.names[0], words, batch.headers)
