"""What each value and each block depends on, as one graph: operands, and the branches that decide.

Invocations that a branch parts meet again at its first post-dominator, but never before a declared
merge block or the end of a call. A back edge counts as leading out of its loop, since those that go
round again wait for the others only there.

The graph has the nodes of a `ValueGraph`, and after them one node for each block and each of these
roles, each of which stands for some branches.
"""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.values.ssa.flow import Blocks, flow
from spvnb.analysis.values.ssa.graph import ValueGraph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import EXIT, LOOP_PHI, PHI
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.support.arrays import Indices, Rows, indices, lookup
from spvnb.support.graphs import Adjacency, DominatorTree, adjacency, dominator_tree
from spvnb.support.kernels import Index, kernel, numpy_integers, subkernel

(
    ARRIVAL,  # by which edge, and in which turn of the loops that are left, it is reached
    GATE,  # whether it is reached from its immediate dominator
    WITHIN,  # whether it is reached in one turn of the loop around it
    REPEAT,  # for a header: whether its loop takes another turn
    ENTERED,  # whether it is reached, if the loops around it are still running
    RUNNING,  # for a header: whether its loop and those around it are still running
    CONTROL,  # whether it is reached
) = numpy_integers(ROLES := 7)


class Dependence(NamedTuple):
    users: Indices
    used: Indices
    """One entry per edge."""
    values: int
    """How many nodes are those of the value graph."""
    size: int

    def node(self, blocks: Rows, role: int) -> Rows:
        return self.values + ROLES * blocks + role


def declared_merges(batch: Batch, headers: Rows) -> Indices:
    """For first blocks of loops: their merge block; -1 if none is declared or it is not reached."""
    graph, static = flow(batch), cfg.blocks(batch)
    merges = cfg.merges(batch).merges[static.at(graph.blocks.first_rows[headers])]
    found = graph.blocks_at(static.rows[merges], graph.blocks.frames[headers])
    return indices(np.where(merges < 0, -1, found))


def _after_loops(batch: Batch, values: ValueGraph) -> Indices:
    """By header: where those that have left its loop wait, or -1 if they never meet again."""
    graph, frames = flow(batch), inlined(batch).frames
    blocks, edges = graph.blocks, graph.edges
    after = np.full(len(blocks.loops), -1, np.int32)
    loops = blocks.loops[edges.sources]
    leaves = values.reached_edges & (loops >= 0) & (edges.targets > edges.sources)
    leaves &= (loops != blocks.loops[edges.targets]) & (loops != blocks.outer[edges.targets])
    np.maximum.at(after, loops[leaves], edges.targets[leaves])

    headers = np.flatnonzero(blocks.loops == np.arange(len(after)))
    is_declared = (
        cfg.merges(batch).opcodes[cfg.blocks(batch).at(blocks.first_rows[headers])] == Op.LoopMerge
    )
    headers = headers[is_declared]
    own, resumed = blocks.frames[headers], np.full(len(headers), -1)
    is_called = frames.callers[own] >= 0
    resumed[is_called] = graph.blocks_at(
        frames.call_rows[own[is_called]], frames.callers[own[is_called]]
    )
    after[headers] = -1
    for candidates in (resumed, declared_merges(batch, headers)):
        is_reached = lookup(values.reached_blocks, candidates, False)
        after[headers[is_reached]] = candidates[is_reached]
    return after


def _post_dominators(batch: Batch, values: ValueGraph) -> DominatorTree:
    graph = flow(batch)
    blocks, edges, (headers, merges) = graph.blocks, graph.edges, graph.declared
    outside, is_reached = len(blocks.frames), values.reached_blocks
    taken = values.reached_edges & (blocks.frames[edges.sources] >= 0)
    sources, targets = edges.sources[taken], edges.targets[taken]
    targets = np.where(targets <= sources, _after_loops(batch, values)[targets], targets)
    # No invocation gets to an OpUnreachable, so none is lost there.
    exits = np.flatnonzero(is_reached & (np.diff(edges.starts) == 0) & (blocks.frames >= 0))
    exits = exits[~batch.has_opcode(blocks.end_rows[exits] - 1, Op.Unreachable)]
    is_kept = is_reached[headers] & is_reached[merges]
    sources = np.concatenate([sources, headers[is_kept], exits])
    targets = np.concatenate([targets, merges[is_kept], np.full(len(exits), -1)])
    targets[targets < 0] = outside
    backward = adjacency(outside + 1, targets, sources)
    forward = adjacency(outside + 1, sources, targets)
    return dominator_tree(backward, forward, [outside])


class _Links(NamedTuple):
    pairs: Indices
    size: Indices
    """How many there are, or would be if `pairs` were long enough."""
    values: int


@subkernel
def _link(links: _Links, block: Index, role: Index, used: Index) -> None:
    if used >= 0:
        if links.size[0] < links.pairs.shape[1]:
            links.pairs[0, links.size[0]] = links.values + ROLES * block + role
            links.pairs[1, links.size[0]] = used
        links.size[0] += 1


@subkernel
def _holds(blocks: Blocks, loop: Index, block: Index) -> Index:
    around = blocks.loops[block]
    while around >= 0 and blocks.loop_depths[around] > blocks.loop_depths[loop]:
        around = blocks.outer[around]
    return around == loop


@kernel
def _link_blocks(
    blocks: Blocks,
    predecessors: Adjacency,
    branches: Indices,
    post_enter: Indices,
    post_sizes: Indices,
    scratch: Indices,
    links: _Links,
) -> None:
    """A block's *leader* is the first of its dominators from which it is sure to be reached."""
    leaders, seen_for, base = scratch[0], scratch[1], links.values
    for block in range(len(leaders)):
        leader, parent = block, blocks.parents[block]
        while parent >= 0 and 0 <= post_enter[parent] - post_enter[block] < post_sizes[block]:
            leader = leaders[parent]
            parent = blocks.parents[leader]
        leaders[block] = leader

    for block in range(len(leaders)):
        leader, parent, outer = leaders[block], blocks.parents[block], blocks.outer[block]
        if parent < 0 or blocks.is_tangled[block]:
            continue
        for source in predecessors.nodes[
            predecessors.starts[block] : predecessors.starts[block + 1]
        ]:
            is_back = source >= block
            role, top, at = REPEAT if is_back else ARRIVAL, block if is_back else parent, source
            _link(links, block, role, branches[source])
            while at > top and seen_for[at] != block:
                seen_for[at] = block
                if leaders[at] == at:
                    _link(links, block, role, base + ROLES * at + GATE)
                at = blocks.parents[at] if leaders[at] == at else leaders[at]
            loop = blocks.loops[source]
            while loop >= 0 and not _holds(blocks, loop, block):
                _link(links, block, REPEAT if is_back else GATE, base + ROLES * loop + REPEAT)
                loop = blocks.outer[loop]

        at = parent
        while blocks.outer[at] >= 0 and not _holds(blocks, blocks.outer[at], block):
            _link(links, block, ARRIVAL, base + ROLES * at + WITHIN)
            at = blocks.outer[at]
            _link(links, block, GATE, base + ROLES * at + REPEAT)
        _link(links, block, GATE, base + ROLES * block + ARRIVAL)

        if leader == block:
            _link(links, block, WITHIN, base + ROLES * block + GATE)
            _link(links, block, ENTERED, base + ROLES * block + GATE)
            _link(links, block, ENTERED, base + ROLES * parent + CONTROL)
        else:
            _link(links, block, ENTERED, base + ROLES * leader + ENTERED)
        at = parent if leader == block else leader
        while outer >= 0 and at > outer:
            _link(links, block, WITHIN, base + ROLES * at + WITHIN)
            at = blocks.outer[at]

        _link(links, block, CONTROL, base + ROLES * block + ENTERED)
        if blocks.loops[block] >= 0:
            _link(links, block, CONTROL, base + ROLES * blocks.loops[block] + RUNNING)
        if blocks.loops[block] == block:
            _link(links, block, RUNNING, base + ROLES * block + REPEAT)
            _link(links, block, RUNNING, base + ROLES * outer + RUNNING if outer >= 0 else -1)


def dependence(batch: Batch, values: ValueGraph) -> Dependence:
    graph, nodes = flow(batch), values.nodes
    blocks, size = graph.blocks, len(graph.blocks.frames)
    sources, targets = (each[values.reached_edges] for each in graph.edges[1:3])
    predecessors, post = adjacency(size, targets, sources), _post_dominators(batch, values)
    capacity = 12 * size
    while True:  # the first try may only learn how many there are
        links = _Links(np.empty((2, capacity), np.int32), np.zeros(1, np.int32), len(nodes))
        scratch = np.full((2, size), -1, np.int32)
        _link_blocks(blocks, predecessors, values.branches, post.enter, post.sizes, scratch, links)
        if (capacity := int(links.size[0])) <= links.pairs.shape[1]:
            break

    # In each turn of a loop, all that are still in it have taken the same number of turns. So a
    # header's phi depends on branches only where it may be reached in several ways. An edge that
    # leaves another loop counts as several, since it can be taken in any turn of that.
    is_back = targets <= sources
    ways = 1 + (blocks.loops[sources] != np.where(is_back, targets, blocks.outer[targets]))
    has_entries = np.bincount(targets[~is_back], ways[~is_back], size) > 1
    has_latches = np.bincount(targets[is_back], ways[is_back], size) > 1
    kinds, own = nodes["kind"], nodes["block"]
    at_headers = np.flatnonzero(kinds == LOOP_PHI)
    arriving = np.append(
        np.flatnonzero((kinds == PHI) | (kinds == EXIT)), at_headers[has_entries[own[at_headers]]]
    )
    repeating = at_headers[has_latches[own[at_headers]]]
    users, used = values.users, values.used
    deciding = [
        len(nodes) + ROLES * own[arriving] + ARRIVAL,
        len(nodes) + ROLES * own[repeating] + REPEAT,
    ]
    return Dependence(
        np.concatenate([users, arriving, repeating, links.pairs[0, :capacity]], dtype=np.int32),
        np.concatenate([used, *deciding, links.pairs[1, :capacity]], dtype=np.int32),
        len(nodes),
        len(nodes) + ROLES * size,
    )
