"""What is left of a shader once a driver has inlined, folded and removed, and what that costs.

Specialization constants have their defaults. Loops are not unrolled, and both sides of a branch
count.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.memory.pointers import operand_storage
from spvnb.analysis.values import liveness, weights
from spvnb.analysis.values.levels import CONSTANT, SUBGROUP
from spvnb.analysis.values.liveness import live_sizes, needed_nodes
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.graph import ValueGraph, default_graph, settable_blocks, value_graph
from spvnb.analysis.values.ssa.nodes import (
    BRANCH,
    EFFECT,
    EXIT,
    KNOWN,
    LOOP_PHI,
    NON_UNIFORM,
    PART,
    PHI,
    PICK,
    PUT,
    SCALAR,
    WHOLE,
)
from spvnb.analysis.values.ssa.scalars import shapes, value_types
from spvnb.analysis.values.trip_counts import Counting
from spvnb.analysis.values.uniformity import NodeLevels, levels_of, node_levels
from spvnb.analysis.values.weights import ALU, COUNTS, UNCOUNTED
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.enumerants import DEVICE_STORAGE, Storage
from spvnb.grammar.opcodes import ALL_CHAINS, EXTENDED
from spvnb.ir.operations import by_operation
from spvnb.ir.types import types
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup

SUMS = (*COUNTS, "operations", "weighted_operations", "unknown_loops")
"""The figures that add up over code. `max_live` does not."""
_BUFFERS = (*DEVICE_STORAGE, Storage.Uniform, Storage.PushConstant, Storage.ShaderRecordBufferKHR)
_LARGEST = float(1 << 62)


class Costs(NamedTuple):
    """One entry per node that is needed, in a function that can run."""

    rows: Indices
    blocks: Indices
    columns: Rows
    counts: Rows
    """How much it adds to its one of `COUNTS`."""
    square_roots: Rows
    """How much it adds to `transcendental`."""
    operations: Rows
    turns: NDArray[np.float64]
    """How often it runs, if each loop takes the most turns that it is known to, or else one."""
    opens_unknown_loop: Mask
    live: Rows

    def totals(self, groups: Rows, size: int) -> dict[str, NDArray[np.float64]]:
        """Each of `SUMS`, and `max_live`, given the group of each entry."""
        table = np.bincount(self.columns * size + groups, self.counts, (UNCOUNTED + 1) * size)
        found: dict[str, NDArray[Any]] = dict(
            zip(COUNTS, table.reshape(UNCOUNTED + 1, size), strict=False)
        )
        found["transcendental"] += np.bincount(groups, self.square_roots, size)
        found["operations"] = np.bincount(groups, self.operations, size)
        found["weighted_operations"] = np.bincount(groups, self.operations * self.turns, size)
        found["max_live"] = most = np.zeros(size)
        np.maximum.at(most, groups, self.live.astype(float))
        found["unknown_loops"] = np.bincount(groups[self.opens_unknown_loop], minlength=size)
        return {name: sums.astype(float) for name, sums in found.items()}


def whole_numbers(totals: dict[str, NDArray[np.float64]]) -> dict[str, NDArray[np.int64]]:
    return {name: np.minimum(sums, _LARGEST).astype(np.int64) for name, sums in totals.items()}


def _row_weights(batch: Batch, rows: Rows) -> tuple[NDArray[np.int32], Rows, Rows]:
    """For distinct rows: each field of its `Weight`, its `n`, and how many scalars it stores."""
    table = by_operation(batch, weights.weight, np.int8)[rows]
    table = table.reshape(len(rows), len(weights.MEMORY)).astype(np.int32).T
    slots = 2 + 2 * batch.has_opcode(rows, *EXTENDED)
    summing = np.flatnonzero((table[2] + table[3] > 0) & (batch.operand_counts(rows) > slots))
    firsts = batch.definitions[batch.operand_starts[rows[summing]] + slots[summing]]
    lengths = np.ones(len(rows), np.int64)
    lengths[summing] = np.clip(lookup(types(batch).lengths, value_types(batch)[firsts]), 1, 1 << 16)

    stored = np.zeros(len(rows), np.int64)
    for opcode, slot, column in (
        (Op.Load, 2, weights.BUFFER_READS),
        (Op.Store, 0, weights.BUFFER_WRITES),
    ):
        at = np.flatnonzero(batch.opcodes[rows] == opcode)
        table[:, at] = np.array(weights.MEMORY)[:, None]
        table[0, at[np.isin(operand_storage(batch, rows[at], slot), _BUFFERS)]] = column
        if opcode == Op.Store:
            stored[at] = lookup(
                shapes(batch).counts, value_types(batch)[batch.definition_at(rows[at], 1)], 1
            )
    return table, lengths, stored


def _operation_costs(
    batch: Batch, values: ValueGraph, nodes: Rows
) -> tuple[Rows, Rows, Rows, Rows]:
    """The column, count, square roots and instructions of nodes that instructions make."""
    kinds, rows = values.nodes["kind"][nodes], values.nodes["row"][nodes]
    is_used = batch.mask_at(rows)
    table, lengths, stored = _row_weights(batch, np.flatnonzero(is_used))
    places = (np.cumsum(is_used) - 1)[rows]
    column, each, products, shared, once, square_roots = table[:, places]
    lengths, is_whole = lengths[places], kinds != PART
    has_parts = lookup(shapes(batch).counts, value_types(batch)[rows], 0) != 1
    scalars = np.where(kinds == EFFECT, stored[places] + ~has_parts, kinds != WHOLE)

    dividing = np.flatnonzero(
        batch.has_opcode(rows, Op.UDiv, Op.SDiv, Op.UMod, Op.SMod, Op.SRem, Op.FDiv)
        & (kinds == SCALAR)
    )
    divisions = values.nodes[nodes[dividing]]
    divisors = values.operands[divisions["first"] + divisions["count"] - 1]
    dividing = dividing[values.nodes["kind"][divisors] == KNOWN]
    each[dividing] = np.where(batch.opcodes[rows[dividing]] == Op.FDiv, 1, weights.BY_CONSTANT)

    multiplied = scalars * products * lengths + is_whole * shared * lengths
    is_single = np.isin(column, (weights.TEXTURE, weights.ATOMICS, weights.BARRIERS))
    counts = np.where(is_single, is_whole, scalars * (products == 0) + multiplied)
    instructions = scalars * each + multiplied + is_whole * (once + square_roots)

    chains = np.flatnonzero(batch.has_opcode(rows, *ALL_CHAINS))
    owners, used = values.uses(nodes[chains])
    is_index = (values.nodes["kind"][used] != KNOWN) & (values.nodes["bit_width"][used] > 0)
    instructions[chains] = weights.INDEXING * np.bincount(owners[is_index], minlength=len(chains))
    return column, counts, square_roots * is_whole, instructions


def _turns(batch: Batch, values: ValueGraph, chosen: Mask) -> tuple[NDArray[np.float64], Rows]:
    """By block, how often it runs; and the headers of the loops for which that is not known."""
    blocks, counting = flow(batch).blocks, Counting(batch, values)
    repeating = counting.headers[chosen[counting.headers]]
    most = counting.trip_counts(repeating).most
    turns = np.append(np.where(most < 0, 1.0, most), 1)
    headers = np.flatnonzero(blocks.loops == np.arange(len(most)))
    for depth in range(2, blocks.loop_depths.max(initial=0) + 1):
        inner = headers[blocks.loop_depths[headers] == depth]
        turns[inner] = np.minimum(turns[inner] * turns[blocks.outer[inner]], _LARGEST)
    return turns[blocks.loops], repeating[most[repeating] < 0]


@per_batch
def costs(batch: Batch) -> Costs:
    is_settable = settable_blocks(batch)
    fixed = _costs(
        batch, value_graph(batch), node_levels(batch), liveness.is_needed(batch), ~is_settable
    )
    if not is_settable.any():
        return fixed
    values = default_graph(batch)
    found = levels_of(batch, values)
    specialized = _costs(
        batch, values, found, needed_nodes(batch, values, found.graph), is_settable
    )
    # mypy joins the fields' differing dtypes in an order that varies, and at times to `object`.
    pairs: Iterable[Any] = zip(fixed, specialized, strict=True)
    return Costs._make(map(np.concatenate, pairs))


def _costs(
    batch: Batch, values: ValueGraph, found: NodeLevels, is_used: Mask, chosen: Mask
) -> Costs:
    """Of the blocks that are chosen."""
    blocks = flow(batch).blocks
    own, all_kinds = indices(values.nodes["block"]), indices(values.nodes["kind"])
    is_needed = is_used & (all_kinds >= SCALAR)
    is_needed &= (found.levels[: len(own)] > CONSTANT) | (all_kinds == EFFECT)
    needed = np.flatnonzero(is_needed & lookup(chosen & (blocks.frames >= 0), own, False))
    kinds, own = all_kinds[needed], own[needed]

    columns = np.full(len(needed), UNCOUNTED)
    counts, square_roots, operations = np.zeros((3, len(needed)), np.int64)
    made = np.flatnonzero(kinds <= EFFECT)
    columns[made], counts[made], square_roots[made], operations[made] = _operation_costs(
        batch, values, needed[made]
    )
    operations[(kinds == PHI) | (kinds == LOOP_PHI)] = weights.MERGING
    columns[kinds == BRANCH] = weights.BRANCHES
    counts[kinds == BRANCH] = 1
    operations[kinds == BRANCH] = weights.BRANCHING
    choosing = np.flatnonzero((kinds == PICK) | (kinds == PUT))
    counts[choosing] = np.maximum(values.nodes["count"][needed[choosing]] - 2, 1)
    columns[choosing], operations[choosing] = ALU, weights.CHOOSING * counts[choosing]

    widths = values.nodes["bit_width"]
    is_held = (found.levels[: len(widths)] > SUBGROUP) & (widths > 1) & is_needed
    is_held &= (all_kinds != WHOLE) & (all_kinds != EXIT) & (all_kinds != NON_UNIFORM)
    live = live_sizes(batch, values, needed, np.where(is_held, widths + 31 >> 5, 0))

    turns, unknown = _turns(batch, values, chosen)
    opens, firsts = np.zeros(len(needed), np.bool_), np.full(len(turns) + 1, -1)
    firsts[blocks.loops[own[::-1]]] = np.arange(len(own))[::-1]
    opens[firsts[unknown][firsts[unknown] >= 0]] = True
    rows = values.nodes["row"][needed]
    return Costs(rows, own, columns, counts, square_roots, operations, turns[own], opens, live)
