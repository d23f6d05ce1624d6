"""How widely each value is the same, and how widely invocations agree on reaching each block.

A level is about the invocations that run one instruction together. It is the worst level of what it
depends on, so no run can show more variation than it allows.
"""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.values.dependence import CONTROL, ENTERED, Dependence, dependence
from spvnb.analysis.values.levels import CONSTANT, DIVERGENT, UNIFORM, WORKGROUP, Levels
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.graph import ValueGraph, value_graph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import EFFECT, LOOP_PHI, PART, SCALAR, WHOLE
from spvnb.analysis.values.variation import variation
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.support.arrays import Indices, Rows, indices, lookup
from spvnb.support.graphs import Adjacency, adjacency
from spvnb.support.kernels import kernel


class NodeLevels(NamedTuple):
    """By node of a `Dependence`."""

    graph: Dependence
    levels: Levels
    causes: Indices
    """The node from which it has its level; -1 if that is its own."""

    def control(self, blocks: Rows) -> Levels:
        return self.levels[self.graph.node(blocks, CONTROL)]


@kernel
def _spread(
    users: Adjacency, caps: Levels, levels: Levels, causes: Indices, queue: Indices
) -> None:
    """Breadth first, and the worst level first, so that each chain of causes is a shortest one."""
    for level in range(DIVERGENT, CONSTANT, -1):
        head = tail = 0
        for node in range(len(levels)):
            if levels[node] == level:
                queue[tail] = node
                tail += 1
        while head < tail:
            node = queue[head]
            head += 1
            for edge in range(users.starts[node], users.starts[node + 1]):
                user = users.nodes[edge]
                if levels[user] < min(level, caps[user]):
                    levels[user], causes[user] = min(level, caps[user]), node
                    if levels[user] == level:
                        queue[tail] = user
                        tail += 1


def levels_of(batch: Batch, values: ValueGraph) -> NodeLevels:
    graph, blocks, own = dependence(batch, values), flow(batch).blocks, variation(batch)
    kinds = indices(values.nodes["kind"])
    levels, caps = np.zeros(graph.size, np.int8), np.full(graph.size, DIVERGENT, np.int8)
    made = np.flatnonzero((kinds == SCALAR) | (kinds == WHOLE) | (kinds == EFFECT))
    rows = values.nodes["row"][made]
    levels[made], caps[made], levels[0] = own.floors[rows], own.caps[rows], DIVERGENT
    levels[np.flatnonzero(kinds == LOOP_PHI)] = UNIFORM
    parts = np.flatnonzero(kinds == PART)
    axes = own.thin_axes[values.nodes["row"][parts]]
    caps[parts[axes >> np.minimum(values.nodes["bits"][parts], 3) & 1 != 0]] = WORKGROUP

    firsts = np.flatnonzero(lookup(blocks.frames, blocks.parents, 0) < 0)
    is_entry = inlined(batch).roots.is_entry[blocks.roots[firsts]]
    levels[graph.node(firsts, ENTERED)] = np.where(is_entry, UNIFORM, DIVERGENT)
    if blocks.is_tangled.any():
        tangled = np.flatnonzero(blocks.is_tangled)
        levels[graph.node(tangled, CONTROL)] = DIVERGENT
        levels[graph.node(firsts, CONTROL)] = levels[graph.node(firsts, ENTERED)]
        unsure = (kinds == LOOP_PHI) | ((caps < DIVERGENT) | (levels > UNIFORM))[: len(kinds)]
        unsure &= lookup(blocks.is_tangled, values.nodes["block"], False)
        levels[np.flatnonzero(unsure)] = DIVERGENT

    causes, queue = np.full((2, graph.size), -1, np.int32)
    _spread(adjacency(graph.size, graph.used, graph.users), caps, levels, causes, queue)
    return NodeLevels(graph, levels, causes)


@per_batch
def node_levels(batch: Batch) -> NodeLevels:
    return levels_of(batch, value_graph(batch))


class Uniformity(NamedTuple):
    """By row: the worst over the row's instances, and over the scalars of its result."""

    value: Levels
    """-1 if it has no result."""
    control: Levels
    """-1 outside blocks. It is `CONSTANT` where constants keep control from ever coming."""
    condition: Levels
    """Of what a conditional branch or a switch tests; else -1."""
    value_nodes: Indices
    """A node that has the level of the value or the condition, or -1."""
    control_nodes: Indices


def worst_nodes(size: int, owners: Rows, nodes: Rows, levels: Levels) -> tuple[Levels, Indices]:
    """For each owner, the highest level among its nodes and the first node that has it."""
    keys = np.zeros(size, np.int64)
    np.maximum.at(
        keys, owners, levels[nodes].astype(np.int64) << 32 | (1 << 31) - nodes.astype(np.int64)
    )
    return (keys >> 32).astype(np.int8), indices(
        np.where(keys == 0, -1, (1 << 31) - (keys & 0xFFFFFFFF))
    )


@per_batch
def uniformity(batch: Batch) -> Uniformity:
    values = value_graph(batch)
    found = node_levels(batch)
    graph = flow(batch)
    size = len(batch.opcodes)
    counts, is_set = np.diff(values.starts), values.scalars >= 0
    owners = np.repeat(inlined(batch).rows, counts)
    branches = values.branches[values.branches >= 0]
    owners = np.append(owners[is_set], values.nodes["row"][branches])
    nodes = np.append(values.scalars[is_set], branches)
    value, value_nodes = worst_nodes(size, owners, nodes, found.levels)

    reached = np.flatnonzero(values.reached_blocks & (graph.blocks.frames >= 0))
    pieces = np.searchsorted(graph.piece_rows, graph.blocks.first_rows[reached])
    by_piece = worst_nodes(
        len(graph.piece_rows), pieces, found.graph.node(reached, CONTROL), found.levels
    )
    lengths = np.diff(graph.piece_rows, prepend=0, append=size)
    control, control_nodes = (np.repeat(np.insert(each, 0, -1), lengths) for each in by_piece)

    # What follows an unknown terminator may run, although no known edge leads to it.
    functions = cfg.functions(batch)
    unsure = np.isin(inlined(batch).frames.roots, graph.blocks.roots[graph.blocks.is_tangled])
    for function in np.unique(inlined(batch).frames.functions[unsure]).tolist():
        rows = np.arange(functions.rows[function], functions.end_rows[function])
        rows = rows[control_nodes[rows] < 0]
        value[rows] = np.where(value_nodes[rows] < 0, DIVERGENT, value[rows])
        control[rows] = DIVERGENT
    condition = np.where(batch.mask_of(Op.BranchConditional, Op.Switch), value, np.int8(-1))
    value[counts[:size] == 0], control[batch.scopes.block == 0] = -1, -1
    return Uniformity(value, control, condition, value_nodes, control_nodes)
