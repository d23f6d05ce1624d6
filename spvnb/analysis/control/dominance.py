"""Dominators and post-dominators of every block of a batch.

They follow jumps only, not merge and continue edges. A block that no path reaches (for
post-dominators: from which no path leaves the function) stands in relation to itself alone.
"""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch, per_batch
from spvnb.support.arrays import Mask
from spvnb.support.graphs import DominatorTree, adjacency, dominator_tree


@per_batch
def dominators(batch: Batch) -> DominatorTree:
    """`.parents` are the immediate dominators; `.dominates(a, b)` takes blocks or arrays."""
    return dominator_tree(*cfg.jumps(batch), cfg.functions(batch).entry_blocks)


def reachable_blocks(batch: Batch) -> Mask:
    """For each block: can control reach it from its function's entry?"""
    return dominators(batch).enter >= 0


@per_batch
def post_dominators(batch: Batch) -> DominatorTree:
    """`.dominates(a, b)` tells whether every path from `b` to an exit passes `a`."""
    edges, exits = cfg.edges(batch), np.flatnonzero(cfg.exit_blocks(batch))
    outside = len(cfg.blocks(batch).rows)  # one further node, which every exit leads to
    sources = np.concatenate([edges.sources[edges.is_jump], exits])
    targets = np.concatenate([edges.targets[edges.is_jump], np.full(len(exits), outside)])
    backward = adjacency(outside + 1, targets, sources)
    tree = dominator_tree(backward, adjacency(outside + 1, sources, targets), [outside])
    tree.parents[tree.parents == outside] = -1
    return DominatorTree(
        tree.parents[:-1], tree.enter[:-1], tree.sizes[:-1], tree.order[1:], tree.finished[:-1]
    )


@per_batch
def structural_dominators(batch: Batch) -> DominatorTree:
    """Over merge and continue edges too, as constructs are defined. Dead code has its own trees."""
    edges, size = cfg.edges(batch), len(cfg.blocks(batch).rows)
    sources, targets = edges.sources[edges.targets >= 0], edges.targets[edges.targets >= 0]
    forward, backward = adjacency(size, sources, targets), adjacency(size, targets, sources)
    return dominator_tree(forward, backward, np.arange(size))
