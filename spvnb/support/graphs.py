"""Directed graphs as arrays, with reachability and dominators.

Every algorithm takes near-linear time and keeps its stack in an array.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    Spans,
    indices,
    pooled_empty,
    spans,
    spans_of_length,
)
from spvnb.support.kernels import kernel, subkernel


class Adjacency(NamedTuple):
    """The neighbours of node `n` are `nodes[starts[n] : starts[n + 1]]`."""

    starts: Indices
    nodes: Indices

    def of(self, node: int) -> list[int]:
        neighbours: list[int] = self.nodes[self.starts[node] : self.starts[node + 1]].tolist()
        return neighbours

    def of_each(self, nodes: Rows) -> tuple[NDArray[np.intp], Indices]:
        """Pairs of (index into `nodes`, neighbour)."""
        owners, places = spans(self.starts[nodes], self.starts[nodes + 1])
        return owners, self.nodes[places]


def adjacency(size: int, sources: Rows, targets: Rows) -> Adjacency:
    """A node's neighbours keep the order of their edges."""
    graph = Adjacency(np.zeros(size + 1, np.int32), pooled_empty(len(targets), np.int32))
    _sort_by_counting(indices(sources), indices(targets), graph.starts, graph.nodes)
    return graph


@kernel
def _sort_by_counting(sources: Indices, targets: Indices, starts: Indices, out: Indices) -> None:
    for source in sources:
        starts[source] += 1
    for node in range(1, len(starts)):
        starts[node] += starts[node - 1]
    for edge in range(len(sources) - 1, -1, -1):
        starts[sources[edge]] -= 1
        out[starts[sources[edge]]] = targets[edge]


def reach(graph: Adjacency, seeds: ArrayLike, more_edges: Adjacency | None = None) -> Mask:
    """For each node: is it one of the seeds, or does a path lead to it from one?

    An edge to node -1 leads nowhere.
    """
    size, nodes = len(graph.starts) - 1, indices(seeds)
    one_group = Adjacency(indices([0, len(nodes)]), nodes)
    visitors, _ = _walk(graph, more_edges, one_group, np.zeros(size, np.bool_))
    return np.equal(visitors, 0)


def reach_by_group(graph: Adjacency, seeds: Adjacency, wanted: Mask) -> tuple[Indices, Indices]:
    """Pairs of a group, whose nodes are its neighbours in `seeds`, and a wanted node it reaches."""
    _, (groups, nodes) = _walk(graph, None, seeds, wanted)
    return groups, nodes


def _walk(
    graph: Adjacency, more_edges: Adjacency | None, seeds: Adjacency, wanted: Mask
) -> tuple[Indices, Indices]:
    visitors, stack = pooled_empty((2, len(wanted)), np.int32)
    graphs = graph, more_edges or Adjacency(indices([]), indices([]))
    found = 2 * len(seeds.starts)
    while True:  # the first walk may only learn how many pairs there are
        pairs = np.empty((2, found), np.int32)
        visitors.fill(-1)
        found = _depth_first(graphs, seeds, wanted, visitors, stack, pairs)
        if found <= pairs.shape[1]:
            return visitors, pairs[:, :found]


@kernel
def _depth_first(
    graphs: tuple[Adjacency, Adjacency],
    seeds: Adjacency,
    wanted: Mask,
    visitors: Indices,
    stack: Indices,
    pairs: Indices,
) -> int:
    """`visitors` gets the last group to reach each node, and `pairs` as many as it has room for."""
    found = 0
    for group in range(len(seeds.starts) - 1):
        depth = _push_new(seeds, group, group, visitors, stack, 0)
        while depth:
            node = stack[depth - 1]
            if wanted[node]:
                if found < pairs.shape[1]:
                    pairs[0, found], pairs[1, found] = group, node
                found += 1
            depth = _push_new(graphs[0], np.int64(node), group, visitors, stack, depth - 1)
            if len(graphs[1].nodes):
                depth = _push_new(graphs[1], np.int64(node), group, visitors, stack, depth)
    return found


@subkernel
def _push_new(
    graph: Adjacency, node: Any, group: int, visitors: Indices, stack: Indices, depth: int
) -> int:
    for edge in range(graph.starts[node], graph.starts[node + 1]):
        other = graph.nodes[edge]
        if other >= 0 and visitors[other] != group:
            visitors[other], stack[depth] = group, other
            depth += 1
    return depth


def lineages(parents: Indices, depths: Rows, nodes: Rows) -> Spans:
    """For each of these nodes of a forest, the last `depths` nodes of the path down to it."""
    lengths = depths[nodes]
    runs = spans_of_length(lengths, lengths)
    slots, firsts = runs.starts[1:], runs.starts[:-1]
    while len(nodes):
        is_open = slots > firsts
        nodes, slots, firsts = nodes[is_open], slots[is_open] - 1, firsts[is_open]
        runs.items[slots], nodes = nodes, parents[nodes]
    return runs


class DominatorTree(NamedTuple):
    """A forest over the nodes that its roots reach. Each array but `order` is by node."""

    parents: Indices
    """The immediate dominator; -1 for a root and for a node that is not reached."""
    enter: Indices
    """The node's place in a preorder walk of the tree; -1 if it is not reached."""
    sizes: Indices
    """How many nodes it dominates, itself included; 0 if it is not reached."""
    order: Indices
    """The reached nodes as a depth-first search found them, so each after its dominators."""
    finished: Indices
    """When that search left the node. An edge closes a cycle if its target was left no sooner."""

    def dominates(self, first: Any, second: Any) -> Any:
        """In constant time, for two nodes or two arrays. Every node dominates itself."""
        distance = self.enter[second] - self.enter[first]
        return (first == second) | ((distance >= 0) & (distance < self.sizes[first]))


def dominator_tree(forward: Adjacency, backward: Adjacency, roots: ArrayLike) -> DominatorTree:
    """Each root that no earlier one reaches starts a tree over the nodes that are still free."""
    size = len(forward.starts) - 1
    out, scratch = np.full((5, size), -1, np.int32), np.full((8, size), -1, np.int32)
    out[2] = 0
    found = _lengauer_tarjan(*forward, *backward, indices(roots), out, scratch)
    return DominatorTree(out[0], out[1], out[2], out[3, :found], out[4])


@kernel
def _lengauer_tarjan(
    starts: Indices,
    targets: Indices,
    back_starts: Indices,
    sources: Indices,
    roots: Indices,
    out: Indices,
    scratch: Indices,
) -> int:
    """The version with path compression alone. All scratch but `number` is by search number."""
    parents, enter, sizes, order, finished = out[0], out[1], out[2], out[3], out[4]
    number, above, semi, best = scratch[0], scratch[1], scratch[2], scratch[3]
    dominator, bucket, following, stack = scratch[4], scratch[5], scratch[6], scratch[7]
    found = left = 0
    for root in roots:
        if number[root] >= 0:
            continue
        first = at = found
        number[root], order[at], stack[at] = at, root, starts[root]
        semi[at] = best[at] = at
        found += 1
        while at >= 0:  # while searching, `stack` holds each node's next edge
            if stack[at] == starts[order[at] + 1]:
                finished[order[at]] = left
                left += 1
                at = above[at]
                continue
            node = targets[stack[at]]
            stack[at] += 1
            if number[node] < 0:
                number[node], order[found], above[found] = found, node, at
                stack[found] = starts[node]
                semi[found] = best[found] = at = found
                found += 1

        # Nodes numbered above `at` are linked into the forest, whose paths `above` compresses.
        for at in range(found - 1, first - 1, -1):
            waiting, edge = bucket[at], back_starts[order[at]]
            while waiting >= 0 or edge < back_starts[order[at] + 1]:
                asked = waiting if waiting >= 0 else number[sources[edge]]
                depth, node = 0, asked
                while node > at and above[node] > at:
                    stack[depth] = node
                    depth += 1
                    node = above[node]
                while depth:
                    depth -= 1
                    node = stack[depth]
                    if semi[best[above[node]]] < semi[best[node]]:
                        best[node] = best[above[node]]
                    above[node] = above[above[node]]
                if waiting >= 0:
                    dominator[asked] = best[asked] if semi[best[asked]] < at else at
                    waiting = following[waiting]
                else:
                    edge += 1
                    if asked >= first and semi[best[asked]] < semi[at]:
                        semi[at] = semi[best[asked]]
            if at > first:
                following[at], bucket[semi[at]] = bucket[semi[at]], at

        for at in range(first + 1, found):
            if dominator[at] != semi[at]:
                dominator[at] = dominator[dominator[at]]
            parents[order[at]] = order[dominator[at]]
        for at in range(found - 1, first - 1, -1):
            sizes[order[at]] += 1
            if at > first:
                sizes[parents[order[at]]] += sizes[order[at]]
        enter[root], stack[first] = first, first + 1
        for at in range(first + 1, found):  # now `stack` holds the next free place below each node
            enter[order[at]] = stack[dominator[at]]
            stack[dominator[at]] += sizes[order[at]]
            stack[at] = enter[order[at]] + 1
    return found
