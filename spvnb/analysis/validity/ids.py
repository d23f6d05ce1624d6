"""Each id has one definition, which is certain to come before its uses."""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators, reachable_blocks
from spvnb.analysis.validity.violations import Violations
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED
from spvnb.ir.debug import does_work
from spvnb.ir.index import module_index
from spvnb.ir.logical_layout import NAMES, section_numbers

_LARGEST_BOUND = 4_194_303
"""One of the specification's universal limits."""
_LOOKING_AHEAD = ("entry points", "execution modes", "debug names", "annotations")


def definitions(batch: Batch) -> Violations:
    operands, bound = batch.operands_of(batch.machine.is_id), int(batch.header_words[0, 3])
    rows, defined = batch.operand_rows[operands], batch.definitions[operands]
    is_use = batch.machine.is_use[batch.roles[operands]]
    columns = rows, batch.operand_words(operands), defined, is_use
    for row, id_, definition, uses in zip(*(each.tolist() for each in columns), strict=True):
        if definition < 0:
            yield row, f"nothing defines %{id_}"
        elif not uses and definition != row:
            yield row, f"%{id_} is defined a second time"
        elif not uses and not 0 < id_ < min(bound, _LARGEST_BOUND):
            yield row, f"%{id_} must be above 0 and below {min(bound, _LARGEST_BOUND):,}"
    if bound > _LARGEST_BOUND:
        yield len(batch.opcodes) - 1, f"the header's bound is over the limit of {_LARGEST_BOUND:,}"


def phi_parents(batch: Batch) -> Violations:
    """An `OpPhi` names each block that branches to its own, once."""
    blocks, predecessors = cfg.blocks(batch), cfg.jumps(batch).predecessors
    for row, _, words in module_index(batch).all_of(Op.Phi):
        block, parents = int(blocks.at(np.array([row]))[0]), words[4::2]
        ways_in, here = blocks.ids[predecessors.of(block)].tolist(), blocks.ids[block]
        for parent in parents:
            if parent not in ways_in:
                yield row, f"OpPhi has a value for %{parent}, which does not branch to %{here}"
            elif parents.count(parent) > 1:
                yield row, f"OpPhi has more than one value for the way in from %{parent}"
        for parent in ways_in:
            if parent not in parents:
                yield row, f"OpPhi has no value for the way in from %{parent}"


def dominance(batch: Batch) -> Violations:
    """A definition dominates its uses. An `OpPhi` uses each value at the end of its parent."""
    blocks, tree, owners = cfg.blocks(batch), dominators(batch), batch.scopes.function
    operands = batch.operands_of(batch.machine.is_use)
    operands = operands[~batch.has_opcode(batch.definitions[operands], Op.Label, Op.Function)]
    users, defined = batch.operand_rows[operands], batch.definitions[operands]
    ids, is_phi = batch.operand_words(operands), batch.has_opcode(users, Op.Phi)
    is_phi &= batch.scopes.type_id[defined] != 0

    may_look_ahead = np.isin(section_numbers(batch), [NAMES.index(n) for n in _LOOKING_AHEAD])
    may_look_ahead |= batch.mask_of(*EXTENDED) & ~does_work(batch)
    is_announced = np.isin(ids, batch.word_at(batch.rows_of(Op.TypeForwardPointer), 1))
    is_early = (defined >= users) & ~(may_look_ahead[users] | is_phi | is_announced)
    for at in np.flatnonzero(is_early):
        yield int(users[at]), f"%{ids[at]} is used before the instruction that defines it"

    places = users.copy()
    places[is_phi] = batch.definitions[operands[is_phi] + 1]
    homes, needs = blocks.at(defined), blocks.at(places)
    for at in np.flatnonzero((owners[defined] != 0) & ~may_look_ahead[users]):
        row, home, need = int(users[at]), homes[at], needs[at]
        if owners[defined[at]] != owners[row]:
            yield row, f"%{ids[at]} belongs to the function %{owners[defined[at]]}"
        elif (
            min(home, need) >= 0
            and reachable_blocks(batch)[need]
            and not tree.dominates(home, need)
        ):
            message = (
                f"%{ids[at]} is defined in %{blocks.ids[home]}, which does not dominate "
                f"%{blocks.ids[need]}: a path can get there without making that value"
            )
            yield row, message
