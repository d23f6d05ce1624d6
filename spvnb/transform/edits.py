"""Small edits of one module: names and the bound. Each gives a new batch.

What is added goes into its section of the module, and nothing else moves.
"""

from numbers import Integral

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode_one
from spvnb.binary.literals import string_words
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.id_lookup import find_id
from spvnb.ir.index import module_index
from spvnb.ir.logical_layout import opcodes_up_to
from spvnb.ir.types import below_arrays, pointee_types, types
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.transform.rewrite import BOUND, MAX_BOUND, Rewrite, encode

Target = tuple[int] | tuple[int, int]
"""An id, or a struct and a member: the first operands of a name or a decoration."""


def add_to_section(rewrite: Rewrite, section: str, instructions: list[list[int]]) -> None:
    """Put instructions at the end of a section of the logical layout, or where it would be."""
    batch = rewrite.source
    row = int(batch.rows_of(*opcodes_up_to(batch.headers, section)).max(initial=-1)) + 1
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
    rows, every = np.array([index.positions[found]]), types(batch)
    if batch.opcodes[rows[0]] == Op.TypePointer:
        rows = batch.definition_at(rows, 2)
    elif batch.opcodes[rows[0]] in VARIABLES:
        rows = pointee_types(batch, rows)
    rows = below_arrays(batch, rows)
    if not batch.has_opcode(rows, Op.TypeStruct)[0]:
        raise SpirvError(f"{wanted!r} is not a struct, so it has no members", source=batch.names[0])
    struct_id = int(batch.scopes.result_id[rows[0]])
    count = int(every.lengths[every.numbers[rows[0]]])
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
        add_to_section(rewrite, "debug names", new)


def set_name(batch: Batch, target: Target, name: str | None) -> Batch:
    rename(rewrite := Rewrite(batch), target, name)
    return rewrite.batch()


def reserve_ids(batch: Batch, count: int) -> Batch:
    words, count = batch.words.copy(), as_word(batch, "the number of ids", count)
    bound = max(int(words[BOUND]), int(batch.scopes.result_id.max(initial=0)) + 1) + count
    if bound > MAX_BOUND:
        cause = f"{count:,} more ids would take the bound past its limit of {MAX_BOUND:,}"
        raise SpirvError(cause, source=batch.names[0], offset=BOUND)
    words[BOUND] = bound
    return decode_one(batch.names[0], words, batch.headers)
