"""A few modules that have, between them, every feature that any has.

The fewest possible is NP-hard to find. Modules that are alone in having something come first, and
then, greedily, whichever adds most. After that, each is dropped if the others make it redundant, or
else is exchanged for the smallest module that can do its part, until nothing changes.
"""

from functools import reduce

import numpy as np
import pandas as pd

from spvnb.similarity.holdings import Holdings
from spvnb.support.arrays import Indices, Mask, Rows, indices
from spvnb.support.graphs import Adjacency, adjacency
from spvnb.support.pandas_compat import STR


def cover(held: Holdings, sizes: Rows) -> "pd.Series[str]":
    """By the name of each module that is taken: the features that no other such module has."""
    # Modules are numbered from the smallest, so that the first of equals is the one to prefer.
    by_size = np.argsort(sizes, kind="stable")
    features_of = adjacency(len(sizes), indices(np.argsort(by_size))[held.modules], held.features)
    modules = np.repeat(np.arange(len(sizes), dtype=np.int32), np.diff(features_of.starts))
    holders = adjacency(len(held.labels), features_of.nodes, modules)

    is_taken = _greedy(features_of, holders)
    takers = np.bincount(features_of.nodes[is_taken[modules]], minlength=len(held.labels))
    while _improve(features_of, holders, is_taken, takers):
        pass
    reasons = {
        held.names[by_size[module]]: "; ".join(
            ":".join(held.labels[each]) for each in features_of.of(module) if takers[each] == 1
        )
        for module in np.flatnonzero(is_taken).tolist()
    }
    return pd.Series(reasons, dtype=STR)


def _at(graph: Adjacency, node: int) -> Indices:
    return graph.nodes[graph.starts[node] : graph.starts[node + 1]]


def _greedy(features_of: Adjacency, holders: Adjacency) -> Mask:
    gains, num_holders = np.diff(features_of.starts), np.diff(holders.starts)
    is_taken, is_missing = np.zeros(len(gains), np.bool_), num_holders > 0

    def take(module: int) -> None:
        features = _at(features_of, module)
        for feature in features[is_missing[features]].tolist():
            gains[_at(holders, feature)] -= 1
        is_taken[module], is_missing[features] = True, False

    for module in np.unique(holders.nodes[holders.starts[:-1][num_holders == 1]]).tolist():
        take(module)
    while len(gains) and gains[module := int(gains.argmax())]:
        take(module)
    return is_taken


def _improve(features_of: Adjacency, holders: Adjacency, is_taken: Mask, takers: Rows) -> bool:
    """One round, from the largest module. `takers` counts the taken modules with each feature."""
    changed, num_holders = False, np.diff(holders.starts)
    for module in np.flatnonzero(is_taken)[::-1].tolist():
        features = _at(features_of, module)
        own = features[takers[features] == 1]
        if len(own):
            rarest_first = own[np.argsort(num_holders[own])].tolist()
            smallest = int(reduce(_both, (_at(holders, each) for each in rarest_first))[0])
            if smallest == module:
                continue
            is_taken[smallest] = True
            takers[_at(features_of, smallest)] += 1
        is_taken[module], changed = False, True
        takers[features] -= 1
    return changed


def _both(few: Indices, many: Indices) -> Indices:
    """What two ascending arrays share, at a cost that follows the first."""
    shared: Indices = few[many.take(np.searchsorted(many, few), mode="clip") == few]
    return shared
