"""One entry point of a module, as a module of its own.

The other entry points go, and then all that is dead. Remapping keeps whatever is exported, can be
specialized or is described by debug information; here that is no reason for others' code to stay.
Ids, capabilities and the bodies of the remaining functions do not change.
"""

import numpy as np

from spvnb.analysis.reflect.entries import choose_entry_point
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import BuiltIn
from spvnb.grammar.opcodes import EXTENDED, VARIABLES
from spvnb.ir.debug import extended_debug_rows, is_non_semantic
from spvnb.ir.decorations import decorated, decorations_of
from spvnb.ir.entry_points import GRAPH_MODEL, entry_points
from spvnb.ir.liveness import is_pinned, is_type_or_constant, live_rows
from spvnb.ir.names import ext_instructions
from spvnb.ir.workgroups import workgroups
from spvnb.support.arrays import Mask, Rows
from spvnb.support.errors import SpirvError
from spvnb.support.graphs import adjacency, reach
from spvnb.transform.dead_code import removable, roots_beside
from spvnb.transform.flags import Remap
from spvnb.transform.refusals import unknown_opcodes, untraceable_ids
from spvnb.transform.rewrite import without

_OF_THE_WHOLE_SOURCE = """DebugCompilationUnit DebugSource DebugSourceContinued DebugMacroDef
    DebugMacroUndef DebugBuildIdentifier DebugStoragePath DebugModuleINTEL""".split()


def extract(batch: Batch, name: str | None, stage: str | None) -> Batch:
    point = choose_entry_point(batch, name, stage)
    for row, cause in (unknown_opcodes(batch) or untraceable_ids(batch)).values():
        offset = int(batch.offsets[row])
        raise SpirvError(f"cannot extract: {cause}", source=batch.names[0], offset=offset)

    others, notes = _of_other_entry_points(batch, point), _notes(batch)
    optional = removable(batch, Remap.DCE_ALL, _pinned(batch, point, others))
    optional &= batch.mask_of(Op.Function) | (batch.scopes.function == 0)
    optional |= others | notes | batch.mask_of(Op.GraphConstantARM)
    # A string that no instruction names, such as a kernel's argument types, is read from outside.
    optional[batch.definitions[batch.users_of(batch.rows_of(Op.String))[0]]] = True
    # A line just before a function belongs to that function.
    lines = np.intersect1d(batch.rows_of(Op.Line), batch.rows_of(Op.Function) - 1)
    optional[lines] = True

    live = live_rows(batch, roots_beside(batch, optional), optional)
    live = live_rows(batch, live | _standing_notes(batch, point, notes, live), optional)
    live[lines] = live[lines + 1]
    live = live_rows(batch, live | _debug_entry_points(batch, live), optional)
    return without(batch, ~live).batch()


def _of_other_entry_points(batch: Batch, point: int) -> Mask:
    """Their declarations, execution modes and data graphs."""
    every = entry_points(batch)
    own, mask = every.targets[point], batch.mask_at(np.delete(every.rows, point))
    modes = batch.rows_of(Op.ExecutionMode, Op.ExecutionModeId)
    mask[modes] = batch.definition_at(modes, 0) != own
    graphs = zip(batch.rows_of(Op.GraphARM), batch.rows_of(Op.GraphEndARM), strict=False)
    for first, last in graphs:
        mask[first : last + 1] = first != own
    if every.models[point] != GRAPH_MODEL:  # This capability demands a graph's entry point.
        declared = batch.rows_of(Op.Capability)
        mask[declared] = batch.word_at(declared, 1) == enumerant("Capability", "GraphARM")
    return mask


def _pinned(batch: Batch, point: int, others: Mask) -> Mask:
    """What must stay although the entry point may not use it."""
    # The built-in constant sets the size of every entry point's workgroups, named by it or not.
    constants = np.flatnonzero(is_type_or_constant(batch))
    sizes = constants[decorations_of(batch, constants).has("BuiltIn", BuiltIn.WorkgroupSize)]
    exports = decorated(batch, "LinkageAttributes")
    theirs = live_rows(batch, others | exports | batch.mask_at(sizes), np.zeros_like(others))
    pinned = is_pinned(batch) & ~theirs
    pinned[sizes] = workgroups(batch).has_workgroups[point]
    return pinned


def _notes(batch: Batch) -> Mask:
    """The debug and non-semantic instructions outside functions, which describe other things."""
    mask = is_non_semantic(batch) | batch.mask_at(extended_debug_rows(batch))
    mask &= batch.scopes.function == 0
    return mask


def _named(batch: Batch, *names: str) -> Rows:
    rows = batch.rows_of(*EXTENDED)
    return rows[np.isin(ext_instructions(batch).instructions.at(rows).to_numpy(False), names)]


def _standing_notes(batch: Batch, point: int, notes: Mask, live: Mask) -> Mask:
    """The notes that stay though no code names them."""
    is_debug = batch.mask_at(extended_debug_rows(batch))
    is_subject = batch.mask_of(Op.Function, *VARIABLES)
    operands, users = batch.users_of(np.flatnonzero(is_subject | notes))
    operands, users = operands[notes[users]], users[notes[users]]
    named = batch.definitions[operands]
    describes_live = batch.mask_at(users[is_subject[named] & live[named]])
    debug = is_debug & (describes_live | batch.mask_at(_named(batch, *_OF_THE_WHOLE_SOURCE)))

    # Other sets, such as clspv's reflection, hang their notes on an entry point or on one another.
    targets = entry_points(batch).targets
    gone = np.append(np.flatnonzero(is_subject & ~live), targets[targets != targets[point]])
    is_lost = reach(adjacency(len(live), named, users), gone)
    standing: Mask = notes & (debug | ~(is_debug | is_lost | batch.mask_at(named)))
    return standing


def _debug_entry_points(batch: Batch, live: Mask) -> Mask:
    """Each `DebugEntryPoint` whose `DebugFunction` stays."""
    rows = _named(batch, "DebugEntryPoint")
    rows = rows[batch.operand_counts(rows) > 4]
    return batch.mask_at(rows[live[batch.definition_at(rows, 4)]])
