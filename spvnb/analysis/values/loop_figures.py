"""The turns of each loop as the module has it, over all the places from which it is called."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.values.dependence import REPEAT, declared_merges
from spvnb.analysis.values.levels import CONSTANT, DIVERGENT, UNIFORM, Levels
from spvnb.analysis.values.ssa.flow import flow, instances_of
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.trip_counts import Counting
from spvnb.analysis.values.uniformity import node_levels
from spvnb.binary.batch import Batch
from spvnb.binary.decoding import only_modules
from spvnb.grammar import Op
from spvnb.support.arrays import Rows, agreed, spans


class LoopFigures(NamedTuple):
    trip_counts: NDArray[np.int64]
    max_trip_counts: NDArray[np.int64]
    """Both are -1 where they are not known."""
    levels: Levels
    """How widely invocations agree on taking another turn."""


def _single_turns(batch: Batch, static_headers: Rows, headers: Rows) -> tuple[Rows, Rows]:
    """The trips, and the most trips, of loops without a second turn. The first may be skipped."""
    graph, values, static = flow(batch), value_graph(batch), cfg.blocks(batch)
    blocks, edges = graph.blocks, graph.edges
    is_direct = batch.has_opcode(blocks.end_rows[headers] - 1, Op.BranchConditional)
    tests = np.where(is_direct, headers, edges.targets.take(edges.starts[headers], mode="clip"))
    continues = cfg.merges(batch).continues[static_headers]
    is_test = batch.has_opcode(blocks.end_rows[tests] - 1, Op.BranchConditional)
    is_test &= ~batch.has_opcode(blocks.end_rows[tests] - 2, Op.SelectionMerge)
    is_test &= static.at(blocks.first_rows[tests]) != continues

    owners, ways = spans(edges.starts[tests], edges.starts[tests + 1])
    owners, ways = owners[values.reached_edges[ways]], ways[values.reached_edges[ways]]
    leaves = edges.targets[ways] == declared_merges(batch, headers)[owners]
    may_skip = is_test & (np.bincount(owners, leaves, len(tests)) > 0)
    may_enter = ~is_test | (np.bincount(owners, ~leaves, len(tests)) > 0)
    return np.where(may_skip & may_enter, -1, may_enter), may_enter.astype(np.int64)


def loop_figures(batch: Batch, headers: Rows) -> LoopFigures:
    """For blocks of `cfg` that head loops. Modules without any are spared a value graph."""
    rows = cfg.blocks(batch).rows[headers]
    modules, owners = np.unique(batch.modules_at(rows), return_inverse=True)
    if len(modules) in (0, len(batch)):
        return _figures(batch, headers)
    looping = only_modules(batch, modules)
    moved = batch.positions_at(rows) + looping.instruction_starts[owners]
    return _figures(looping, cfg.blocks(looping).at(moved))


def _figures(batch: Batch, headers: Rows) -> LoopFigures:
    most = np.full(len(headers), -1, np.int64)
    levels = np.full(len(headers), CONSTANT, np.int8)
    if not len(headers):
        return LoopFigures(most, most, levels)
    values, found = value_graph(batch), node_levels(batch)
    owners, _, blocks, _ = instances_of(batch, cfg.blocks(batch).rows[headers])
    owners, blocks = owners[values.reached_blocks[blocks]], blocks[values.reached_blocks[blocks]]
    counting, is_tangled = Counting(batch, values), flow(batch).blocks.is_tangled[blocks]
    own_exact, own_most = (counts[blocks] for counts in counting.trip_counts(counting.headers))
    once = np.flatnonzero(~np.isin(blocks, counting.headers) & ~is_tangled)
    own_exact[once], own_most[once] = _single_turns(batch, headers[owners[once]], blocks[once])

    np.maximum.at(most, owners, own_most)
    most[owners[own_most < 0]] = -1
    repeating = np.maximum(found.levels[found.graph.node(blocks, REPEAT)], UNIFORM)
    np.maximum.at(levels, owners, np.where(is_tangled, DIVERGENT, repeating).astype(np.int8))
    return LoopFigures(agreed(len(headers), owners, own_exact), most, levels)
