"""Where the values of a cell meet: the iterated dominance frontier of the blocks that write it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.values.ssa.flow import block_modules, flow
from spvnb.binary.batch import Batch
from spvnb.support.arrays import Indices, Mask
from spvnb.support.graphs import Adjacency, DominatorTree
from spvnb.support.kernels import kernel

_MAX_MEAN_OPERANDS = 64
"""A module's phis may have this many operands for each instruction, which keeps the work linear."""


class Written(NamedTuple):
    """By cell."""

    writers: Adjacency
    homes: Indices
    """A block outside whose dominance it needs no phi, or -1."""
    modules: Indices


def place_phis(batch: Batch, cells: Written) -> tuple[Indices, Mask]:
    """Pairs of a block and a cell; and by cell, whether it was given up as needing too many."""
    graph = flow(batch)
    lengths = graph.blocks.end_rows - graph.blocks.first_rows
    entries = np.diff(graph.incoming.starts)
    sizes = np.bincount(block_modules(batch), lengths, len(batch))
    found, is_given_up = len(cells.writers.nodes), np.zeros(len(cells.homes), np.bool_)
    while True:  # the first try may only learn how many there are
        allowed = _MAX_MEAN_OPERANDS * sizes.astype(np.int64)
        pairs, scratch = np.empty((2, found), np.int32), np.full((3, len(lengths)), -1, np.int32)
        found = _iterate(
            cells, graph.frontiers, graph.tree, entries, allowed, scratch, pairs, is_given_up
        )
        if found <= pairs.shape[1]:
            return pairs[:, :found], is_given_up


@kernel
def _iterate(
    cells: Written,
    frontiers: Adjacency,
    tree: DominatorTree,
    entries: Indices,
    allowed: NDArray[np.int64],
    scratch: Indices,
    pairs: Indices,
    is_given_up: Mask,
) -> int:
    placed_for, stacked_for, stack = scratch[0], scratch[1], scratch[2]
    found = 0
    for cell in range(len(cells.homes)):
        home, module, depth = cells.homes[cell], cells.modules[cell], 0
        for writer in range(cells.writers.starts[cell], cells.writers.starts[cell + 1]):
            block = cells.writers.nodes[writer]
            if stacked_for[block] != cell:
                stacked_for[block], stack[depth] = cell, block
                depth += 1
        while depth and allowed[module] >= 0:
            depth -= 1
            for place in range(frontiers.starts[stack[depth]], frontiers.starts[stack[depth] + 1]):
                join = frontiers.nodes[place]
                is_at_home = home < 0 or 0 < tree.enter[join] - tree.enter[home] < tree.sizes[home]
                if placed_for[join] == cell or not is_at_home:
                    continue
                if found < pairs.shape[1]:
                    pairs[0, found], pairs[1, found] = join, cell
                found += 1
                allowed[module] -= entries[join]
                placed_for[join] = cell
                if stacked_for[join] != cell:
                    stacked_for[join], stack[depth] = cell, join
                    depth += 1
        is_given_up[cell] = depth > 0
    return found
