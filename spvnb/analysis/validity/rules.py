"""All the rules, in an order in which each may take those before it to hold."""

from spvnb.analysis.validity import enabling, ids, operand_types, placement, structure
from spvnb.binary.batch import Batch
from spvnb.ir.index import module_index
from spvnb.support.errors import SpirvError

_RULES = (
    ids.definitions,
    placement.sections,
    placement.places_in_blocks,
    operand_types.operand_types,
    enabling.capabilities_and_versions,
    structure.entry_blocks,
    ids.phi_parents,
    ids.dominance,
    structure.merge_blocks,
    structure.loops,
    structure.branches,
    structure.block_order,
)


def first_violation(batch: Batch) -> SpirvError | None:
    """The earliest instruction that breaks the first rule that is broken."""
    for rule in _RULES:
        if found := min(rule(batch), key=lambda violation: violation[0], default=None):
            return module_index(batch).error(*found)
    return None
