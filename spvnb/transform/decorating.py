"""Setting and removing decorations, and moving a resource to another binding.

A target that has the decoration through a group leaves the group, and is given the group's other
decorations directly. A capability or extension that a new decoration needs is declared.
"""

from collections.abc import Callable, Sequence
from numbers import Integral, Real

from spvnb.analysis.reflect.objects import ResourceKey, reflect_module
from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.literals import string_words
from spvnb.grammar import Op, Spec, Vocabulary
from spvnb.grammar.enumerants import Decoration
from spvnb.grammar.opcodes import MEMBER_DECORATIONS, WHOLE_DECORATIONS
from spvnb.ir.environment import declared_capabilities
from spvnb.ir.folding import number_bits
from spvnb.ir.id_lookup import find_id
from spvnb.ir.index import Instruction, module_index
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.transform.edits import Target, add_to_section, as_string, as_word
from spvnb.transform.rewrite import Rewrite, encode

Parameter = int | float | str
_FOR_MEMBER = {
    Op.Decorate: Op.MemberDecorate,
    Op.DecorateId: Op.MemberDecorateIdEXT,
    Op.DecorateString: Op.MemberDecorateString,
}
_RIVALS = {Decoration.RowMajor: Decoration.ColMajor, Decoration.ColMajor: Decoration.RowMajor}


def _named(batch: Batch, kind: Vocabulary, name: object) -> Spec:
    if isinstance(name, Integral):
        spec = kind.by_value.get(int(name))
    else:
        spec = kind.by_name.get(str(name))
    if spec is None:
        hint = did_you_mean(str(name), kind.by_name)
        raise NotFoundError(f"there is no {kind.name} {name!r}{hint}", source=batch.names[0])
    return spec


def _instruction(opcode: int, target: Target, words: Sequence[int]) -> list[int]:
    return encode(opcode if len(target) == 1 else _FOR_MEMBER[opcode], *target, *words)


def undecorate(rewrite: Rewrite, target: Target, unwanted: Callable[[list[int]], bool]) -> bool:
    """Take off the decorations whose words are `unwanted`, and say whether there were any."""
    index, size = module_index(rewrite.source), len(target)
    found = False
    for row, _, words in index.all_of(*(WHOLE_DECORATIONS if size == 1 else MEMBER_DECORATIONS)):
        if tuple(words[1 : 1 + size]) == target and unwanted(words[1 + size :]):
            rewrite.drop(row)
            found = True
    for row, opcode, words in index.all_of(
        Op.GroupDecorate if size == 1 else Op.GroupMemberDecorate
    ):
        targets = [tuple(words[at : at + size]) for at in range(2, len(words), size)]
        if target not in targets:
            continue
        grouped = [each for each in index.all_of(*WHOLE_DECORATIONS) if each.words[1] == words[1]]
        kept = [each for each in grouped if not unwanted(each.words[2:])]
        if len(kept) < len(grouped):
            others = [word for each in targets if each != target for word in each]
            rewrite.replace(row, [encode(opcode, words[1], *others)] if others else [])
            rewrite.insert(row, [_instruction(x.opcode, target, x.words[2:]) for x in kept])
            found = True
    return found


def remove_decoration(batch: Batch, target: Target, decoration: str | int) -> Batch:
    spec, rewrite = _named(batch, batch.grammar.kinds["Decoration"], decoration), Rewrite(batch)
    if not undecorate(rewrite, target, lambda words: words[0] == spec.value):
        what = f"%{target[0]}" if len(target) == 1 else f"member {target[-1]} of %{target[0]}"
        raise NotFoundError(f"{what} has no {spec.name} decoration", source=batch.names[0])
    return rewrite.batch()


def set_decoration(
    batch: Batch, target: Target, decoration: str | int, values: Sequence[Parameter]
) -> Batch:
    spec = _named(batch, batch.grammar.kinds["Decoration"], decoration)
    opcode, parameters, enumerants = _parameters(batch, spec, values)
    new, rewrite = [spec.value, *parameters], Rewrite(batch)
    if spec.value == Decoration.FuncParamAttr:  # a parameter may have several
        undecorate(rewrite, target, lambda words: words == new)
    else:
        undecorate(rewrite, target, lambda words: words[0] in (new[0], _RIVALS.get(new[0])))

    added, index = _instruction(opcode, target, new), module_index(batch)
    definition = index.at(index.positions[target[0]])
    if rewrite.dropped.any():
        rewrite.insert(int(rewrite.dropped.argmax()), [added])
    elif definition.opcode == Op.DecorationGroup:
        rewrite.insert(definition.position, [added])
    else:
        add_to_section(rewrite, "annotations", [added])
    if opcode == Op.DecorateId:
        _define_after(rewrite, definition, parameters)
    _declare_needs(rewrite, [spec, *enumerants, batch.grammar.core.by_value[added[0] & 0xFFFF]])
    return rewrite.batch()


def _define_after(rewrite: Rewrite, target: Instruction, parameters: list[int]) -> None:
    """The ids in a decoration must be defined before its target, which moves down if it can."""
    batch = rewrite.source
    last = max(module_index(batch).positions.get(each, 0) for each in parameters)
    if last < target.position:
        return
    between = slice(batch.operand_starts[target.position + 1], batch.operand_starts[last + 1])
    is_needed = last == target.position or target.position in batch.definitions[between]
    if is_needed or batch.scopes.function[last] or last + 1 == len(batch.opcodes):
        cause = "an id in a decoration must be defined before what it decorates"
        raise module_index(batch).error(target.position, cause)
    rewrite.drop(target.position)
    rewrite.insert(last + 1, [target.words])


def _parameters(
    batch: Batch, spec: Spec, values: Sequence[Parameter]
) -> tuple[int, list[int], list[Spec]]:
    """The opcode that can hold these values, their words, and the enumerants among them."""
    kinds = [batch.grammar.kinds[operand.kind] for operand in spec.operands]
    if spec.operands and spec.operands[-1].quantifier:
        kinds = kinds[:-1] + kinds[-1:] * (len(values) - len(kinds) + 1)
    if len(values) != len(kinds):
        wanted = ", ".join(operand.name or operand.kind for operand in spec.operands) or "no value"
        given = f"{len(values)} value{'s' * (len(values) != 1)}"
        cause = f"the decoration {spec.name} takes {wanted}, but was given {given}"
        raise SpirvError(cause, source=batch.names[0])
    words, enumerants = [], []
    for kind, value in zip(kinds, values, strict=True):
        if kind.category == "Id" and not isinstance(value, float):
            words.append(find_id(batch, value))
        elif kind.name == "LiteralString":
            words += as_string(batch, spec.name, value)
        elif kind.name == "LiteralFloat" and isinstance(value, Real):
            words.append(number_bits(numbers.F32, float(value)))
        elif kind.category == "ValueEnum" or (
            kind.category == "BitEnum" and isinstance(value, str)
        ):
            names = set(str(value).split("|")) if kind.category == "BitEnum" else {value}
            named = [_named(batch, kind, name) for name in sorted(names, key=str)]
            words.append(sum(each.value for each in named))
            enumerants += named
        else:
            words.append(as_word(batch, spec.name, value))
    if any(kind.category == "Id" for kind in kinds):
        return Op.DecorateId, words, enumerants
    all_strings = kinds and all(kind.name == "LiteralString" for kind in kinds)
    return Op.DecorateString if all_strings and spec.extensions else Op.Decorate, words, enumerants


def _declare_needs(rewrite: Rewrite, specs: list[Spec]) -> None:
    batch = rewrite.source
    index, capabilities = module_index(batch), batch.grammar.kinds["Capability"]
    version, enabled = int(batch.header_words[0, 1]), set(declared_capabilities(batch))
    extensions = {each.string(1) for each in index.all_of(Op.Extension)}
    for spec in specs:
        choices = [capabilities.by_name[name] for name in spec.capabilities]
        # Shader and Kernel say what sort of module this is, which an edit must not change.
        addable = [each for each in choices if each.name not in ("Shader", "Kernel")]
        if addable and enabled.isdisjoint(spec.capabilities):
            add_to_section(rewrite, "capabilities", [encode(Op.Capability, addable[0].value)])
            enabled |= {addable[0].name, *addable[0].aliases}
            specs.append(addable[0])
        is_core = spec.version_word <= version
        if not is_core and spec.extensions and extensions.isdisjoint(spec.extensions):
            name = spec.extensions[0]
            add_to_section(rewrite, "extensions", [encode(Op.Extension, *string_words(name))])
            extensions.add(name)


def rebind(batch: Batch, key: ResourceKey, new_set: int | None, binding: int | None) -> Batch:
    resource = reflect_module(batch).find(key)
    if not resource.descriptor_type and resource.binding is None:
        cause = f"{resource.label} is of kind {resource.kind}, which has no binding"
        raise SpirvError(cause, source=batch.names[0])
    if new_set is None and binding is None:
        raise SpirvError("give the new set=, binding= or both", source=batch.names[0])
    for decoration, value in (("DescriptorSet", new_set), ("Binding", binding)):
        if value is not None:
            batch = set_decoration(batch, (resource.id,), decoration, [value])
    return batch
