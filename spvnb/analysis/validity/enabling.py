"""The opcodes, enumerants and widths that a module's capabilities and version allow."""

from collections.abc import Iterator

from spvnb.analysis.validity.violations import Violations
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.model import NON_SEMANTIC, Spec
from spvnb.ir.environment import declared_capabilities
from spvnb.ir.index import module_index


def _specs_used(batch: Batch) -> Iterator[tuple[int, Spec]]:
    grammar, machine = batch.grammar, batch.machine
    for row, opcode in enumerate(batch.opcodes.tolist()):
        if spec := grammar.core.by_value.get(opcode):
            yield row, spec
    operands = batch.operands_of(machine.is_enum)
    for operand, word in zip(operands, batch.operand_words(operands).tolist(), strict=True):
        kind = grammar.kinds[machine.role_kinds[batch.roles[operand]]]
        # A capability declares those that the grammar lists for it, and a built-in may be
        # declared without its own, so long as it is not used.
        if kind.name not in ("Capability", "BuiltIn"):
            for name in kind.by_name.keys() & kind.names_in(word):
                yield int(batch.operand_rows[operand]), kind.by_name[name]


def capabilities_and_versions(batch: Batch) -> Violations:
    """What an extension may allow is let pass in a module that declares any."""
    declared, has_extensions = declared_capabilities(batch), len(batch.rows_of(Op.Extension)) > 0
    word = int(batch.header_words[0, 1])
    version = f"{word >> 16}.{word >> 8 & 0xFF}"
    if len(version) > 3 or version > batch.grammar.version:
        yield 0, f"there is no SPIR-V {version}"
    for each in module_index(batch).all_of(Op.ExtInstImport):
        if each.string(2).startswith(NON_SEMANTIC) and version < "1.6" and not has_extensions:
            yield each.position, "a non-semantic set needs the extension SPV_KHR_non_semantic_info"
    for row, spec in _specs_used(batch):
        if has_extensions and (spec.extensions or spec.version != "1.0"):
            continue
        if spec.capabilities and declared.isdisjoint(spec.capabilities):
            yield row, f"{spec.name} needs the capability {' or '.join(spec.capabilities)}"
        elif spec.version is None and spec.extensions:
            yield row, f"{spec.name} needs the extension {spec.extensions[0]}"
        elif spec.version and spec.version > version:
            yield row, f"{spec.name} needs SPIR-V {spec.version}, and this module is {version}"

    for row, opcode, (_, _, width, *_) in module_index(batch).all_of(Op.TypeInt, Op.TypeFloat):
        # The capabilities that allow a width have it in their names, as StorageBuffer16BitAccess.
        is_allowed = width in (8, 16, 64) and any(str(width) in name for name in declared)
        if width != 32 and not is_allowed and not has_extensions:
            noun = "an integer" if opcode == Op.TypeInt else "a float"
            yield row, f"{noun} has 32 bits, and the module has no capability that allows {width}"
