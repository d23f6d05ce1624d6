"""The turns of each loop as the module has it, over all the places from which it is called."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.values.dependence import REPEAT, declared_merges
from spvnb.analysis.values.levels import CONSTANT, DIVERGENT, UNIFORM
from spvnb.analysis.values.ssa.flow import flow, instances_of
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.trip_counts import Counting
from spvnb.analysis.values.uniformity import node_levels
from spvnb.analysis.values.variation import Levels
from spvnb.binary.batch import Batch
from spvnb.binary.decoding import only_modules
from spvnb.grammar import Op
from spvnb.support.arrays import Mask, Rows, lookup


class LoopFigures(NamedTuple):
    trip_counts: NDArray[np.int64]
    max_trip_counts: NDArray[np.int64]
    """Both are -1 where they are not known."""
    levels: Levels
    """How widely invocations agree on taking another turn."""


def _is_skipped(batch: Batch, static_headers: Rows, headers: Rows) -> Mask:
    """For loops that take no second turn: does a constant test at the top pass over the body?"""
    graph, values, static = flow(batch), value_graph(batch), cfg.blocks(batch)
    merges, continues = declared_merges(batch, headers), cfg.merges(batch).continues[static_headers]
    latches = graph.blocks_at(static.rows[continues], graph.blocks.frames[headers])
    is_direct = batch.has_opcode(graph.blocks.end_rows[headers] - 1, Op.BranchConditional)
    tests = np.where(
        is_direct,
        headers,
        lookup(
            graph.edges.targets,
            np.minimum(graph.edges.starts[headers], len(graph.edges.targets) - 1),
        ),
    )
    ends = graph.blocks.end_rows[tests]
    is_test = batch.has_opcode(ends - 1, Op.BranchConditional) & ~batch.has_opcode(
        ends - 2, Op.SelectionMerge
    )
    taken = np.full(len(values.branches), -1)
    taken[graph.edges.sources[values.reached_edges]] = graph.edges.targets[values.reached_edges]
    skipped: Mask = (
        is_test & (values.branches[tests] < 0) & (taken[tests] == merges) & (merges >= 0)
    )
    skipped &= ~lookup(values.reached_blocks, latches, False)
    return skipped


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
    exact, most = np.full((2, len(headers)), -1, np.int64)
    levels = np.full(len(headers), CONSTANT, np.int8)
    if not len(headers):
        return LoopFigures(exact, most, levels)
    values, found = value_graph(batch), node_levels(batch)
    owners, _, blocks, _ = instances_of(batch, cfg.blocks(batch).rows[headers])
    owners, blocks = owners[values.reached_blocks[blocks]], blocks[values.reached_blocks[blocks]]
    counting, is_tangled = Counting(batch, values), flow(batch).blocks.is_tangled[blocks]
    own_exact, own_most = (counts[blocks] for counts in counting.trip_counts())
    once = np.flatnonzero(~np.isin(blocks, counting.headers) & ~is_tangled)
    own_exact[once] = own_most[once] = ~_is_skipped(batch, headers[owners[once]], blocks[once])

    exact[owners] = own_exact
    exact[owners[exact[owners] != own_exact]] = -1
    np.maximum.at(most, owners, own_most)
    most[owners[own_most < 0]] = -1
    repeating = np.maximum(found.levels[found.graph.node(blocks, REPEAT)], UNIFORM)
    np.maximum.at(levels, owners, np.where(is_tangled, DIVERGENT, repeating).astype(np.int8))
    return LoopFigures(exact, most, levels)
