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
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import BLOCK, CURSOR, NODE, Builder, new_records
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
    pooled_empty,
    spans_of_length,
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

    def uses(self, nodes: Rows | slice = slice(None)) -> tuple[Rows, Indices]:
        """Pairs of an index into these nodes, and an operand of that one."""
        places, users, _ = spans_of_length(self.nodes["first"][nodes], self.nodes["count"][nodes])
        used = self.operands[places]
        return users[used >= 0], used[used >= 0]

    def originals(self, *kinds: int) -> Indices:
        """By node, and for -1: itself, or for one of these kinds, what its first operand gives."""
        steps = np.append(np.arange(len(self.nodes), dtype=np.int32), np.int32(0))
        passing = np.flatnonzero(np.isin(self.nodes["kind"], kinds))
        steps[passing] = self.first_operands(passing)
        return chain_ends(steps)

    def operands_of(self, node: int) -> list[int]:
        first, count = int(self.nodes["first"][node]), int(self.nodes["count"][node])
        found: list[int] = self.operands[first : first + count].tolist()
        return found

    def first_operands(self, nodes: Rows) -> Indices:
        return self.operands.take(self.nodes["first"][nodes])

    def first_scalars(self, instances: Rows) -> Indices:
        """Node 0 for instance -1, and for one without a result."""
        has_one = (instances >= 0) & (self.starts[instances] < self.starts[instances + 1])
        found = np.zeros(len(instances), np.int32)
        found[has_one] = np.maximum(self.scalars[self.starts[instances[has_one]]], 0)
        return found


@per_batch
def value_graph(batch: Batch) -> ValueGraph:
    """It holds however the module is specialized."""
    return _build(batch, plan(batch))


@per_batch
def default_graph(batch: Batch) -> ValueGraph:
    """With each specialization constant at its default."""
    return _build(batch, with_defaults(batch)) if is_settable(batch) else value_graph(batch)


def is_settable(batch: Batch) -> bool:
    """Can the two graphs differ?"""
    return len(batch.rows_of(*SETTABLE_CONSTANTS)) > 0


def _joins(batch: Batch) -> walk.Joins:
    incoming, phis = flow(batch).incoming, cells(batch).phis
    entries, slots = np.diff(incoming.starts), np.empty(len(incoming.nodes), np.int32)
    slots[incoming.nodes] = np.arange(len(slots)) - np.repeat(incoming.starts[:-1], entries)
    return walk.Joins(
        phis, incoming, slots, indices(np.append(0, np.cumsum(entries * np.diff(phis.starts))))
    )


def _build(batch: Batch, actions: Plan) -> ValueGraph:
    code, graph, held, joins = inlined(batch), flow(batch), cells(batch), _joins(batch)
    blocks, tree, own = graph.blocks, graph.tree, code.frames
    frames = new_records(
        len(own.firsts) + 1,  # the last is for declarations
        walk.FRAME,
        first=np.append(own.firsts, 0),
        last=np.append(own.lasts, -1),
        shift=np.append(own.shifts, 0),
        is_entry=np.append(code.roots.is_entry[own.roots], True),
    )
    # An imported set, a type or a function is no value: it counts as a literal does.
    is_value = np.append((actions.counts > 0) & ~batch.mask_of(Op.Function), True)
    is_use = batch.machine.is_use.take(batch.roles) & is_value.take(batch.definitions)
    columns = batch.operand_starts, batch.operand_offsets, batch.definitions
    text = walk.Code(batch.words, batch.opcodes, *columns, is_use)
    starts = np.zeros(len(code.rows) + 1, np.int32)
    np.cumsum(actions.counts.take(code.rows), out=starts[1:])
    reserved, size = int(joins.operand_starts[-1]), len(blocks.frames)
    largest = np.bincount(
        batch.modules_at(blocks.first_rows), blocks.end_rows - blocks.first_rows
    ).max(initial=0)
    pending = np.empty(
        (int(np.diff(batch.operand_starts).max(initial=0)) + 2) * MAX_SCALARS, np.int32
    )

    capacity = 2 * (int(starts[-1]) + len(code.rows) + reserved + held.size) + 1
    while True:  # it seldom proves too small
        builder = Builder(
            np.empty(capacity, NODE),
            np.empty(2 * capacity, np.int32),
            pending,
            np.zeros(4 << int(largest).bit_length(), np.int32),
            new_records(
                size,
                BLOCK,
                enter=tree.enter,
                size=tree.sizes,
                loop=blocks.loops,
                outer=blocks.outer,
                depth=blocks.loop_depths,
                left_at=-1,
            ),
            new_records(1, CURSOR, nodes=1, operands=reserved),
        )
        builder.nodes[:1], builder.operands[:reserved] = new_records(1, NODE, row=-1, loop=-1), -1
        scalars, undo = pooled_empty(int(starts[-1]), np.int32), np.empty(capacity, np.int32)
        scalars[:], undo[0] = -1, 0
        state = walk.State(
            starts,
            scalars,
            held.targets,
            held.places,
            held.arguments,
            np.zeros(held.size, np.int32),
            undo,
        )
        reached = walk.Reached(
            np.zeros(size, np.bool_),
            np.zeros(len(joins.slots), np.bool_),
            np.full(size, -1, np.int32),
            np.zeros(size, np.int32),
        )
        walk.build(
            builder,
            state,
            text,
            actions,
            frames,
            blocks,
            tree.order,
            graph.edges,
            joins,
            held.moves,
            reached,
        )
        cursor = builder.cursor[0]
        if not cursor["is_full"]:
            nodes, operands = (
                builder.nodes[: cursor["nodes"]],
                builder.operands[: cursor["operands"]],
            )
            return ValueGraph(nodes, operands, starts, scalars, *reached[:3])
        capacity *= 4
