"""Hashes of a node's surroundings, which do not depend on ids or on the order of declarations.

They only suggest which nodes correspond. A collision can make a diff longer, never shorter.
"""

import numpy as np

from spvnb.diff.union_graph import NONE, Numbers, PairGraph
from spvnb.ir.hashing import Hashes, mix
from spvnb.support.arrays import Mask

Colours = Hashes
_REFINING_BUDGET = 4_000_000
"""Nodes times rounds that the search for an exact correspondence may take."""


def gathered(size: int, places: Numbers, colours: Colours) -> Colours:
    """For each of `size` places, a hash of the colours that go there, in any order; else 0."""
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, places, mix(colours))
    return sums


def with_refs(graph: PairGraph, own: Colours, others: Colours) -> Colours:
    """Each node's `own` colour, with the colour in `others` of each node that it names."""
    named = others[graph.used] + graph.roles
    return mix(own + gathered(graph.size, graph.users, named))


def with_users(graph: PairGraph, colours: Colours, *, any_slot: bool = False) -> Colours:
    naming = colours[graph.users] if any_slot else colours[graph.users] - graph.roles
    return mix(colours + gathered(graph.size, graph.used, naming))


def deepened(graph: PairGraph, own: Colours, rounds: int, fixed: Mask | None = None) -> Colours:
    """`own` with what lies up to `rounds` refs away. `fixed` nodes keep their colour."""
    colours = own
    for _ in range(rounds):
        colours = with_refs(graph, own, colours)
        if fixed is not None:
            colours[fixed] = own[fixed]
    return colours


def notes_on(graph: PairGraph, notes: Mask) -> Colours:
    """For each node, a hash of those of these notes that are about it; 0 if none is."""
    notes = notes & (graph.first_refs != NONE)
    return gathered(graph.size, graph.first_refs[notes], mix(graph.shapes[notes]))


def lone_pairs(graph: PairGraph, colours: Colours, among: Mask) -> tuple[Numbers, Numbers]:
    """Pairs of these nodes whose colour occurs exactly once in each module."""
    nodes = np.flatnonzero(among)
    nodes = nodes[np.argsort(colours[nodes], kind="stable")]
    ordered = colours[nodes]
    bounds = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    starts = bounds[:-1][np.diff(bounds) == 2]
    first, second = nodes[starts], nodes[starts + 1]
    across = (first < graph.split) & (second >= graph.split)
    return first[across], second[across]


def exact_pairs(graph: PairGraph) -> tuple[Numbers, Numbers]:
    """If the modules look alike from every node, the pairs that this settles; else none.

    This is colour refinement. Where nodes stay alike, as two copies of one struct can, one pair is
    picked, and refining goes on from there.
    """
    inside = np.flatnonzero(graph.owners != NONE)
    owners, split = graph.owners[inside], graph.split
    ranks = np.cumsum(graph.ordered)
    ranks = np.where(graph.ordered, ranks - ranks[graph.owners], 0)
    has_users = np.zeros(graph.size, np.bool_)
    has_users[graph.used] = has_users[owners] = True

    colours, classes = mix(graph.shapes, ranks), 0
    settled = None
    for _ in range(8 + _REFINING_BUDGET // (graph.size + 2000)):
        first = np.sort(colours[:split])
        if not np.array_equal(first, np.sort(colours[split:])):
            break
        repeated = first[1:][first[1:] == first[:-1]]
        if split - len(repeated) == classes:
            settled = colours.copy()
            ties = np.flatnonzero(np.isin(colours, repeated) & has_users)
            if not len(ties):
                break
            twins = np.flatnonzero(colours == colours[ties[0]])
            colours[twins[[0, len(twins) // 2]]] += np.uint64(1)
        classes = split - len(repeated)
        colours = with_users(graph, with_refs(graph, colours, colours))
        colours += gathered(graph.size, owners, colours[inside])
        colours[inside] += mix(colours[owners])
    if settled is None:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    return lone_pairs(graph, settled, np.ones(graph.size, np.bool_))
