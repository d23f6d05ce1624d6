"""One view of what a batch's code computes: a graph of scalars in static single assignment form.

Calls are inlined, variables that belong to one invocation are gone, and so is every instruction
that only moves scalars about. Constants are propagated, and blocks that they cut off are left out.
Uniformity, trip counts, costs and lint all read this graph.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.values.ssa import walk
from spvnb.analysis.values.ssa.actions import Plan, plan, with_defaults
from spvnb.analysis.values.ssa.cells import cells
from spvnb.analysis.values.ssa.flow import block_modules, flow
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import BLOCK, CURSOR, NODE, NON_UNIFORM, Builder, new_records
from spvnb.analysis.values.ssa.scalars import MAX_SCALARS
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import SETTABLE_CONSTANTS
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    chain_ends,
    indices,
    lookup,
)


class ValueGraph(NamedTuple):
    nodes: NDArray[np.void]
    """Records of `NODE`. The operands of any but a phi come before it."""
    operands: Indices
    starts: Indices
    """By instance, and one more: where its result is in `scalars`."""
    scalars: Indices
    """Each a node; -1 in a block that is not reached."""
    reached_blocks: Mask
    reached_edges: Mask
    branches: Indices
    """By block: its `BRANCH` node, or -1."""
    users: Indices
    used: Indices
    """These two have an entry for each operand."""

    def uses(self, nodes: Rows) -> tuple[Rows, Indices]:
        """Pairs of an index into these nodes, and an operand of that one."""
        return _uses(self.nodes[nodes], self.operands)

    def originals(self, *kinds: int) -> Indices:
        """By node, and for -1: itself, or for one of these kinds, what its first operand gives."""
        steps = np.append(np.arange(len(self.nodes), dtype=np.int32), np.int32(0))
        passing = np.flatnonzero(np.isin(self.nodes["kind"], kinds))
        steps[passing] = self.first_operands(passing)
        return chain_ends(steps)

    def first_operands(self, nodes: Rows) -> Indices:
        return self.operands.take(self.nodes["first"][nodes])

    def subscripts(self, chains: Rows, depths: Rows) -> Indices:
        """For instances of access chains: the node of one index of each, as the chain sees it."""
        nodes = self.nodes[self.originals(NON_UNIFORM)[self.first_scalars(chains)]]
        return lookup(
            self.operands, np.where(depths + 1 < nodes["count"], nodes["first"] + depths + 1, -1), 0
        )

    def first_scalars(self, instances: Rows) -> Indices:
        """Node 0 for instance -1, and for one without a result."""
        has_one = (instances >= 0) & (self.starts[instances] < self.starts[instances + 1])
        found = np.zeros(len(instances), np.int32)
        found[has_one] = np.maximum(self.scalars[self.starts[instances[has_one]]], 0)
        return found


def _uses(nodes: NDArray[np.void], operands: Indices) -> tuple[Indices, Indices]:
    counts = indices(nodes["count"])
    users = np.repeat(np.arange(len(nodes), dtype=np.int32), counts)
    shifts = nodes["first"] + counts - np.cumsum(counts, dtype=np.int32)
    used = operands.take(np.arange(len(users), dtype=np.int32) + shifts.take(users))
    return users.compress(used >= 0), used.compress(used >= 0)


@per_batch
def value_graph(batch: Batch) -> ValueGraph:
    """It holds however the module is specialized."""
    return _build(batch, plan(batch), flow(batch).tree.order)


def default_graph(batch: Batch) -> ValueGraph:
    """With each specialization constant at its default. It has only the `settable_blocks`."""
    order = flow(batch).tree.order
    return _build(batch, with_defaults(batch), order[settable_blocks(batch)[order]])


def settable_blocks(batch: Batch) -> Mask:
    """By block: has its module a specialization constant?"""
    modules = batch.modules_at(batch.rows_of(*SETTABLE_CONSTANTS))
    return np.isin(block_modules(batch), modules)


def _joins(batch: Batch) -> walk.Joins:
    incoming, phis = flow(batch).incoming, cells(batch).phis
    entries, slots = np.diff(incoming.starts), np.empty(len(incoming.nodes), np.int32)
    slots[incoming.nodes] = np.arange(len(slots)) - np.repeat(incoming.starts[:-1], entries)
    return walk.Joins(
        phis, incoming, slots, indices(np.append(0, np.cumsum(entries * np.diff(phis.starts))))
    )


def _frames(batch: Batch) -> NDArray[np.void]:
    """The last is for declarations, whose frame is -1."""
    roots, frames, *_ = inlined(batch)
    return new_records(
        len(frames.firsts) + 1,
        walk.FRAME,
        first=np.append(frames.firsts, 0),
        last=np.append(frames.lasts, -1),
        shift=np.append(frames.shifts, 0),
        is_entry=np.append(roots.is_entry[frames.roots], True),
    )


@per_batch
def _code(batch: Batch) -> walk.Code:
    # An imported set, a type or a function is no value: it counts as a literal does.
    is_value = np.append((plan(batch).counts > 0) & ~batch.mask_of(Op.Function), True)
    is_use = batch.machine.is_use.take(batch.roles) & is_value.take(batch.definitions)
    columns = batch.operand_starts, batch.operand_offsets, batch.definitions
    return walk.Code(batch.words, *columns, is_use)


def _new_builder(batch: Batch, capacity: int, phi_operands: int) -> Builder:
    blocks, tree = flow(batch).blocks, flow(batch).tree
    sizes = np.bincount(block_modules(batch), blocks.end_rows - blocks.first_rows)
    most_operands = int(np.diff(batch.operand_starts).max(initial=0)) + 2
    nesting = {"loop": blocks.loops, "outer": blocks.outer, "depth": blocks.loop_depths}
    builder = Builder(
        np.empty(capacity, NODE),
        np.empty(2 * capacity, np.int32),
        np.empty(most_operands * MAX_SCALARS, np.int32),
        np.zeros(4 << int(sizes.max(initial=0)).bit_length(), np.int32),
        new_records(
            len(tree.enter), BLOCK, enter=tree.enter, size=tree.sizes, left_at=-1, **nesting
        ),
        new_records(1, CURSOR, nodes=1, operands=phi_operands),
    )
    builder.nodes[:1] = new_records(1, NODE, row=-1, block=-1, loop=-1)
    builder.operands[:phi_operands] = -1
    return builder


def _build(batch: Batch, actions: Plan, order: Indices) -> ValueGraph:
    rows, graph, held, joins = inlined(batch).rows, flow(batch), cells(batch), _joins(batch)
    starts, size = np.zeros(len(rows) + 1, np.int32), len(graph.blocks.frames)
    np.cumsum(actions.counts.take(rows), out=starts[1:])
    program = walk.Program(_frames(batch), graph.blocks, order, graph.edges, joins, held.moves)
    phi_operands = int(joins.operand_starts[-1])
    capacity = 2 * (int(starts[-1]) + len(rows) + phi_operands + held.size) + 1
    while True:  # it seldom proves too small
        builder = _new_builder(batch, capacity, phi_operands)
        scalars, undo = np.full(starts[-1], -1, np.int32), np.zeros(capacity, np.int32)
        values = np.zeros(held.size, np.int32)
        state = walk.State(starts, scalars, held.targets, held.places, held.arguments, values, undo)
        flags = np.zeros(size, np.bool_), np.zeros(len(joins.slots), np.bool_)
        reached = walk.Reached(*flags, np.full(size, -1, np.int32), np.zeros(size, np.int32))
        walk.build(builder, state, _code(batch), actions, program, reached)
        if not (cursor := builder.cursor[0])["is_full"]:
            nodes, operands = (
                builder.nodes[: cursor["nodes"]],
                builder.operands[: cursor["operands"]],
            )
            return ValueGraph(
                nodes, operands, starts, scalars, *reached[:3], *_uses(nodes, operands)
            )
        capacity *= 4
