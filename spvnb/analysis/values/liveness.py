"""Which nodes an effect needs, and how many values are live at each of them.

Blocks are taken in their order, one after another, as a subgroup runs both sides of a branch. A
value is live from its node to its last use, and to the end of any loop that holds a use but not it.
"""

import numpy as np

from spvnb.analysis.values.dependence import CONTROL, Dependence
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.graph import ValueGraph, value_graph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import (
    BRANCH,
    EFFECT,
    EXIT,
    LOOP_PHI,
    NON_UNIFORM,
    PHI,
    UNDEFINED,
)
from spvnb.analysis.values.uniformity import node_levels
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup, spans_of_length
from spvnb.support.graphs import adjacency, reach


def needed_nodes(batch: Batch, values: ValueGraph, graph: Dependence) -> Mask:
    """By node of `values`. A branch is needed only if it decides on something that is."""
    blocks, kinds, own = flow(batch).blocks, values.nodes["kind"], values.nodes["block"]
    seeds = np.flatnonzero(
        (kinds == EFFECT) | ((kinds == BRANCH) & lookup(blocks.is_tangled, own, False))
    )
    is_inlined = blocks.frames[own[seeds]] >= len(inlined(batch).roots.functions)
    seeds = seeds[~(is_inlined & batch.has_opcode(values.nodes["row"][seeds], Op.ReturnValue))]
    computed = np.flatnonzero(kinds > UNDEFINED)
    users = np.append(graph.users, indices(computed))
    used = np.append(graph.used, graph.node(own[computed], CONTROL))
    return reach(adjacency(graph.size, users, used), seeds)[: graph.values]


@per_batch
def is_needed(batch: Batch) -> Mask:
    """`needed_nodes` of the graph that holds however the module is specialized."""
    return needed_nodes(batch, value_graph(batch), node_levels(batch).graph)


def _loop_ends(batch: Batch) -> Indices:
    """By header: its loop's last block."""
    blocks = flow(batch).blocks
    ends, inside = np.zeros(len(blocks.loops), np.int32), np.flatnonzero(blocks.loops >= 0)
    np.maximum.at(ends, blocks.loops[inside], inside)
    headers = inside[blocks.loops[inside] == inside]
    for depth in range(blocks.loop_depths.max(initial=0), 1, -1):
        inner = headers[blocks.loop_depths[headers] == depth]
        np.maximum.at(ends, blocks.outer[inner], ends[inner])
    return ends


def live_sizes(batch: Batch, values: ValueGraph, needed: Rows, sizes: Rows) -> Rows:
    """For each needed node: the sum of the `sizes`, which are by node, that are live after it."""
    graph, nodes, own = flow(batch), values.nodes, indices(values.nodes["block"])
    blocks, order = graph.blocks, needed[np.argsort(own[needed], kind="stable")]
    times = np.zeros(len(nodes), np.int64)
    times[order] = np.arange(len(order))
    block_ends = np.cumsum(np.bincount(own[order], minlength=len(blocks.loops)))

    places, owners, starts = spans_of_length(nodes["first"][needed], nodes["count"][needed])
    originals = values.originals(EXIT, NON_UNIFORM)
    used = originals[values.operands[places]]
    counted = np.flatnonzero((sizes[used] > 0) & (originals[needed] == needed)[owners])
    users, used, slots = needed[owners[counted]], used[counted], counted - starts[owners[counted]]
    at, lasts = own[users], times[users]
    merging = np.flatnonzero(np.isin(nodes["kind"][users], (PHI, LOOP_PHI)))
    edges = graph.incoming.nodes[graph.incoming.starts[at[merging]] + slots[merging]]
    at[merging] = graph.edges.sources[edges]
    lasts[merging] = block_ends[at[merging]]

    loop_ends, loops = _loop_ends(batch), blocks.loops[at]
    climbing = np.flatnonzero(loops > own[used])
    while len(climbing):
        lasts[climbing] = block_ends[loop_ends[loops[climbing]]]
        loops[climbing] = blocks.outer[loops[climbing]]
        climbing = climbing[loops[climbing] > own[used[climbing]]]

    ends = times.copy()
    np.maximum.at(ends, used, lasts)
    changes = np.append(sizes[order], 0) - np.bincount(ends[order], sizes[order], len(order) + 1)
    live: Rows = np.cumsum(changes).astype(np.int64)[times[needed]]
    return live
