"""The variables that belong to one invocation, as *cells* of one scalar each.

These are local, private and output variables. One whose address *escapes*, to an instruction that
is not followed here, counts as memory. An `OpPhi` and the result of an inlined call have cells too,
which are written at the end of each block that leads to them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.straight import phis
from spvnb.analysis.memory.parameters import parameters
from spvnb.analysis.memory.pointers import pointer_uses, pointers
from spvnb.analysis.values.ssa.flow import Flow, flow, instances_of
from spvnb.analysis.values.ssa.inlining import in_frames, inlined
from spvnb.analysis.values.ssa.phi_placement import Written, place_phis
from spvnb.analysis.values.ssa.scalars import (
    MANY_INDICES,
    NO_INDEX,
    combined,
    selections,
    shapes,
    value_types,
)
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import CHAINS
from spvnb.ir.debug import does_work
from spvnb.ir.entry_points import entry_points
from spvnb.ir.operations import operations_that
from spvnb.ir.types import pointee_types, types
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    indices,
    lookup,
    marked,
    numbering,
    place_in,
    spans_of_length,
)
from spvnb.support.graphs import Adjacency, adjacency

TARGET = np.dtype(
    [
        ("variable", np.int32),  # its number; -1 for the cells of an `OpPhi` or a call
        ("cell", np.int32),  # the first of the first candidate
        ("count", np.int32),  # how many cells one candidate has
        ("candidates", np.int32),
        ("stride", np.int32),
        ("index", np.int32),  # the instance that chooses the candidate, as in `Selections`
        ("in_lump", np.bool_),
        ("is_global", np.bool_),
        ("is_output", np.bool_),
    ],
    align=True,
)
"""The cells that a pointer leads to."""

_OWN_STORAGE = (Storage.Function, Storage.Private, Storage.Output)
_SHARING_OUTPUTS = [
    enumerant("ExecutionModel", name) for name in ("TessellationControl", "MeshNV", "MeshEXT")
]
_MAX_DERIVATIONS = 256


class Moves(NamedTuple):
    """What is written to cells at the end of each block."""

    starts: Indices
    results: Indices
    """The instance of the `OpPhi` or call."""
    values: Indices


class Cells(NamedTuple):
    targets: NDArray[np.void]
    places: Indices
    """By instance, and for -1: its place in `targets`, or -1."""
    arguments: Indices
    """By instance of a parameter: that of its argument, or -1."""
    moves: Moves
    phis: Adjacency
    """By block: the cells whose values meet there."""
    size: int
    variables: Indices
    """Their instances. They have the first places in `targets`."""

    def variable_at(self, cell: int) -> int:
        """The instance of the variable that a cell belongs to, or -1."""
        own = self.targets[: len(self.variables)]
        place = int(np.searchsorted(own["cell"] + own["count"], cell, side="right"))
        return int(self.variables[place]) if place < len(own) else -1

    def variables_behind(self, pointers: Rows) -> Indices:
        """For instances of pointers: that of the variable whose cells each leads to, or -1."""
        return lookup(self.variables, lookup(self.targets["variable"], self.places[pointers]))


def _is_unknown(operation: str) -> bool:
    return operation.startswith(":")


def _arguments(batch: Batch) -> Indices:
    code, declared = inlined(batch), parameters(batch)
    owners, frames = in_frames(batch, declared.rows)
    slots = 3 + owners - declared.starts[declared.functions[owners]]
    call_rows = code.frames.call_rows[frames]
    is_given = (call_rows >= 0) & (slots < batch.operand_counts(np.maximum(call_rows, 0)))
    owners, frames = owners[is_given], frames[is_given]
    slots, call_rows = slots[is_given], call_rows[is_given]
    given = batch.definitions[batch.operand_starts[call_rows] + slots]
    out = np.full(len(code.rows), -1, np.int32)
    out[code.instances(declared.rows[owners], frames)] = code.instances(
        given, code.frames.callers[frames]
    )
    return out


def _pointee_counts(batch: Batch, rows: Rows) -> Indices:
    counts = lookup(shapes(batch).counts, types(batch).numbers[pointee_types(batch, rows)], 1)
    return indices(np.maximum(counts, 1))


class _Variables(NamedTuple):
    instances: Indices
    homes: Indices
    """The block that declares it; -1 for a global."""
    targets: NDArray[np.void]


def _variables(batch: Batch) -> _Variables:
    rows, entries = batch.rows_of(Op.Variable), entry_points(batch)
    storage = batch.word_at(rows, 3)
    sharing = batch.modules_at(entries.rows[np.isin(entries.models, _SHARING_OUTPUTS)])
    is_output = (storage == Storage.Output) & ~np.isin(batch.modules_at(rows), sharing)
    is_global = (is_output | (storage == Storage.Private)) & (batch.scopes.function[rows] == 0)
    local = instances_of(batch, rows[storage == Storage.Function])
    instances = indices(np.append(rows[is_global], local.numbers))

    targets = np.zeros(len(instances), TARGET)
    targets["variable"] = np.arange(len(instances))
    targets["count"] = counts = _pointee_counts(batch, inlined(batch).rows[instances])
    targets["cell"] = np.cumsum(counts) - counts
    targets["candidates"], targets["stride"], targets["index"] = 1, 1, NO_INDEX
    targets["is_global"][: is_global.sum()] = True
    targets["is_output"][: is_global.sum()] = is_output[is_global]
    return _Variables(
        instances, np.append(np.full(is_global.sum(), -1, np.int32), local.blocks), targets
    )


class _Uses(NamedTuple):
    """One entry per instance of an operand that may point to cells."""

    rows: Rows
    slots: Rows
    frames: Indices
    blocks: Indices
    users: Indices
    pointers: Indices

    def where(self, kept: Mask) -> "_Uses":
        return _Uses._make(column[kept] for column in self)


def _uses(batch: Batch) -> _Uses:
    rows, slots, entries = pointer_uses(batch)
    every = pointers(batch)
    kept = np.isin(every.storage, _OWN_STORAGE)[entries] & does_work(batch)[rows]
    rows, slots, entries = rows[kept], slots[kept], entries[kept]
    owners, frames, blocks, users = instances_of(batch, rows)
    used = inlined(batch).instances(every.rows[entries[owners]], frames)
    return _Uses(rows[owners], slots[owners], frames, blocks, users, used)


def _follow(
    batch: Batch, variables: _Variables, uses: _Uses, arguments: Indices
) -> tuple[Indices, NDArray[np.void], Rows]:
    """The pointers that are derived from variables, their targets, and those that lead astray."""
    code, selected = inlined(batch), selections(batch)[0]
    derives = batch.has_opcode(uses.rows, *CHAINS, Op.CopyObject) & (uses.slots == 2)
    passed = np.flatnonzero(arguments >= 0)
    derived = np.append(uses.users[derives], passed)
    frames = np.append(uses.frames[derives], np.zeros_like(passed))
    steps = adjacency(
        len(code.rows),
        np.append(uses.pointers[derives], arguments[passed]),
        np.arange(len(derived)),
    )
    ends = variables.targets["cell"] + variables.targets["count"]

    instances, targets, astray = [variables.instances], [variables.targets], []
    for _ in range(_MAX_DERIVATIONS):
        owners, picks = steps.of_each(instances[-1])
        if not len(picks):
            break
        new, rows = targets[-1][owners], code.rows[derived[picks]]
        index = selected.index_rows[rows]
        index = np.where(index < 0, index, code.instances(index, frames[picks]))
        is_split = ~new["in_lump"]
        new["cell"] += selected.offsets[rows] * is_split
        new["candidates"], new["stride"], new["index"] = combined(
            *(new["candidates"], new["stride"], new["index"]),
            *(
                selected.candidates[rows],
                selected.strides[rows],
                np.where(is_split, index, NO_INDEX),
            ),
        )
        new["in_lump"] |= selected.in_lump[rows]
        new["count"] = np.where(new["in_lump"], 1, _pointee_counts(batch, rows))
        fits = new["cell"] + _extents(new) <= ends[new["variable"]]  # unless the types are wrong
        astray.append(new["variable"][~fits])
        instances.append(indices(derived[picks][fits]))
        targets.append(new[fits])
    else:
        astray.append(targets[-1]["variable"])
    every, found = np.concatenate(instances), np.concatenate(targets)
    found["index"] = np.where(found["index"] == MANY_INDICES, every, found["index"])
    return every, found, np.concatenate([np.empty(0, np.int32), *astray])


def _extents(targets: NDArray[np.void]) -> Rows:
    extents: Rows = (targets["candidates"] - 1) * targets["stride"] + targets["count"]
    return extents


def _escapes(batch: Batch, uses: _Uses, targets: NDArray[np.void]) -> Mask:
    """For each use, given the target of its pointer."""
    code, opcodes = inlined(batch), batch.opcodes[uses.rows]
    is_followed = batch.has_opcode(
        uses.rows, Op.Load, Op.CopyMemory, Op.LifetimeStart, Op.LifetimeStop
    )
    is_followed |= batch.has_opcode(uses.rows, *CHAINS, Op.CopyObject) & (uses.slots == 2)
    is_followed |= (opcodes == Op.Store) & (uses.slots == 0)
    is_followed |= batch.mask_at(code.call_rows)[uses.rows]

    # The operands of an unknown instruction cannot be told, so it may use any variable.
    _, frames = in_frames(batch, np.flatnonzero(operations_that(batch, _is_unknown)))
    has_unknown = marked(len(code.roots.functions), code.frames.roots[frames])
    roots = code.frames.roots[uses.frames]
    escapes: Mask = ~is_followed | has_unknown[roots] | flow(batch).blocks.is_tangled[uses.blocks]
    is_unseen = targets["is_global"] & ~code.roots.is_entry[roots]
    return np.where(is_unseen, code.roots.is_reached[roots], escapes)


def _homes(
    graph: Flow, variables: _Variables, uses: _Uses, owners: Rows, replaces: Mask
) -> Indices:
    """For each variable, a block outside whose dominance it holds nothing that is read; or -1."""
    enter, size = graph.tree.enter[uses.blocks].astype(np.int64), len(variables.homes)
    times = enter << 32 | uses.rows << 1 | replaces
    firsts, lasts = np.full(size, np.iinfo(np.int64).max), np.zeros(size, np.int64)
    np.minimum.at(firsts, owners, times)
    np.maximum.at(lasts, owners, enter)
    covers = (
        (times == firsts[owners])
        & replaces
        & (lasts[owners] < enter + graph.tree.sizes[uses.blocks])
    )
    homes = variables.homes.copy()
    homes[owners[covers]] = uses.blocks[covers]
    return homes


def _variable_phis(
    batch: Batch, variables: _Variables, homes: Indices, written: NDArray[np.void], blocks: Rows
) -> tuple[Indices, Rows]:
    """Pairs of a block and a cell, and the variables for which there would be too many."""
    owners = np.repeat(variables.targets["variable"], variables.targets["count"])
    stored, stores, _ = spans_of_length(written["cell"], _extents(written))
    writers = adjacency(len(owners), stored, blocks[stores])
    modules = indices(batch.modules_at(inlined(batch).rows[variables.instances]))
    pairs, is_given_up = place_phis(batch, Written(writers, homes[owners], modules[owners]))
    return pairs, owners[is_given_up]


def _moves(batch: Batch) -> Moves:
    code, graph, (rows, operands) = inlined(batch), flow(batch), phis(batch)
    owners, frames, _, results = instances_of(batch, rows)
    labels = batch.definitions[operands[owners] + 1]
    blocks = cfg.blocks(batch)
    named = place_in(blocks.rows, labels)
    is_own = lookup(blocks.functions, named) == code.frames.functions[frames]
    owners, frames, results, named = (each[is_own] for each in (owners, frames, results, named))
    sources = graph.blocks_at(blocks.end_rows[named], frames)
    values = code.instances(batch.definitions[operands[owners]], frames)

    rows = batch.rows_of(Op.ReturnValue)
    owners, frames, returning, _ = instances_of(batch, rows)
    is_called = code.frames.callers[frames] >= 0
    owners, frames, returning = owners[is_called], frames[is_called], returning[is_called]
    sources = np.append(sources, returning)
    results = np.append(
        results, code.instances(code.frames.call_rows[frames], code.frames.callers[frames])
    )
    values = np.append(values, code.instances(batch.definition_at(rows[owners], 0), frames))
    starts, order = adjacency(
        len(graph.tree.enter), sources[sources >= 0], np.flatnonzero(sources >= 0)
    )
    return Moves(starts, results[order], values[order])


@per_batch
def cells(batch: Batch) -> Cells:
    code, graph = inlined(batch), flow(batch)
    variables, uses, arguments = _variables(batch), _uses(batch), _arguments(batch)
    instances, targets, astray = _follow(batch, variables, uses, arguments)
    places = numbering(len(code.rows), instances)
    uses = uses.where(places[uses.pointers] >= 0)
    used = targets[places[uses.pointers]]

    writes = batch.has_opcode(uses.rows, Op.Store, Op.CopyMemory) & (uses.slots == 0)
    reads = batch.has_opcode(uses.rows, Op.Load, Op.CopyMemory) & ~writes
    is_kept = ~variables.targets["is_output"]
    is_read = marked(len(is_kept), used["variable"][reads])
    is_kept |= is_read
    is_kept[astray] = is_kept[used["variable"][_escapes(batch, uses, used)]] = False
    is_whole = (used["count"] == variables.targets["count"][used["variable"]]) & ~used["in_lump"]
    touched, replaces = reads | writes, writes & is_whole
    homes = _homes(
        graph, variables, uses.where(touched), used["variable"][touched], replaces[touched]
    )
    writes &= (is_kept & is_read)[used["variable"]]
    (joins, met), given_up = _variable_phis(
        batch, variables, homes, used[writes], uses.blocks[writes]
    )
    is_kept[given_up] = False
    places[instances[~is_kept[targets["variable"]]]] = -1

    merging = instances_of(batch, np.append(batch.rows_of(Op.Phi), code.call_rows))
    results = np.zeros(len(merging.numbers), TARGET)
    counts = lookup(shapes(batch).counts, value_types(batch)[code.rows[merging.numbers]], 1)
    first = int(variables.targets["count"].sum())
    results["cell"], results["count"] = first + np.cumsum(counts) - counts, counts
    results["variable"], results["candidates"], results["index"] = -1, 1, NO_INDEX
    places[merging.numbers] = len(targets) + np.arange(len(results))
    count = first + int(counts.sum())
    joins = np.append(joins, np.repeat(merging.blocks, counts))
    met = np.append(met, np.arange(first, count))
    phi_cells = adjacency(len(graph.tree.enter), joins, met)
    return Cells(
        np.append(targets, results),
        places,
        arguments,
        _moves(batch),
        phi_cells,
        count,
        variables.instances,
    )
