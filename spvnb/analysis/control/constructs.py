"""How blocks nest in loops and selections. The nesting is a forest, whatever the input.

A construct is named by its header block. Where merge instructions declare every loop of a
function, its constructs are the specification's: what the header structurally dominates, less what
its merge block does. In any other function, and in a kernel's that declares no selection, they are
the natural loops. A cycle with several entries is no loop, but a back edge closes it.
"""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators, structural_dominators
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.ir.environment import in_kernel
from spvnb.support.arrays import Indices, Mask, Rows, indices
from spvnb.support.graphs import Adjacency, DominatorTree
from spvnb.support.kernels import kernel


class Constructs(NamedTuple):
    """By block. A header is inside its own construct, and a merge block is outside."""

    is_header: Mask
    is_loop: Mask
    """Is it the header of a loop? Other headers open a selection."""
    innermost: Indices
    """The header of the innermost construct that holds the block, or -1."""
    outer: Indices
    """The same, but for a header the construct around its own."""
    loops: Indices
    """The header of the innermost loop that holds the block, or -1."""
    depths: Indices
    """How many constructs hold the block."""
    loop_depths: Indices


class BackEdges(NamedTuple):
    """By edge."""

    is_back: Mask
    """Does it close a cycle? So does the jump to its header from a continue block that is dead."""
    is_irreducible: Mask
    """Does it close a cycle that can be entered without passing its target?"""


@per_batch
def back_edges(batch: Batch) -> BackEdges:
    edges, tree = cfg.edges(batch), dominators(batch)
    sources, targets = edges.sources, edges.targets
    live = tree.enter[sources] >= 0
    closes = live & (tree.finished[targets] >= tree.finished[sources]) & edges.is_jump
    declared = structural_dominators(batch).dominates(targets, sources) & edges.is_jump
    return BackEdges(closes | (declared & ~live), closes & ~tree.dominates(targets, sources))


@per_batch
def constructs(batch: Batch) -> Constructs:
    blocks, edges, merges = cfg.blocks(batch), cfg.edges(batch), cfg.merges(batch)
    tree, structure, back = dominators(batch), structural_dominators(batch), back_edges(batch)
    size = len(blocks.rows)
    is_loop = merges.opcodes == Op.LoopMerge
    natural = edges.targets[back.is_back & ~back.is_irreducible & (tree.enter[edges.sources] >= 0)]
    unstructured = np.isin(blocks.functions, blocks.functions[natural[~is_loop[natural]]])
    # LLVM writes OpLoopMerge only to carry an unroll hint, and keeps none of the nesting rules.
    selecting = blocks.functions[merges.opcodes == Op.SelectionMerge]
    unstructured |= in_kernel(batch, blocks.rows) & ~np.isin(blocks.functions, selecting)
    is_loop[natural] = True
    is_header = is_loop | ((merges.opcodes != 0) & ~unstructured)

    out = np.full((5, size), -1, np.int32)
    order = structure.order[~unstructured[structure.order]]
    if unstructured.any():
        live = tree.order[unstructured[tree.order]]
        out[1] = natural_loops(cfg.jumps(batch).predecessors, tree, live[is_loop[live]])
        order = np.concatenate([order, live, np.flatnonzero(unstructured & (tree.enter < 0))])
    parents = indices(np.where(unstructured, -1, structure.parents))
    _nest(indices(order), parents, merges.merges, is_header, is_loop, out)
    return Constructs(is_header, is_loop, *out)


def natural_loops(predecessors: Adjacency, tree: DominatorTree, headers: Rows) -> Indices:
    """By node: the header of the innermost loop around it but its own. Give outer ones first."""
    outer = np.full(len(tree.enter), -1, np.int32)
    scratch = np.tile(np.arange(len(outer), dtype=np.int32), (2, 1))
    inner_first = indices(headers[::-1])
    _gather_natural_loops(inner_first, *predecessors, tree.enter, tree.sizes, outer, scratch)
    return outer


@kernel
def _gather_natural_loops(
    headers: Indices,
    starts: Indices,
    sources: Indices,
    enter: Indices,
    sizes: Indices,
    outer: Indices,
    scratch: Indices,
) -> None:
    """Walk back from each header, inner ones first. A finished loop counts as its header alone."""
    merged, stack = scratch[0], scratch[1]
    for header in headers:
        stack[0], depth = header, 1
        while depth:
            depth -= 1
            block = stack[depth]
            for edge in range(starts[block], starts[block + 1]):
                source = sources[edge]
                if not 0 <= enter[source] - enter[header] < sizes[header]:
                    continue
                while merged[source] != source:
                    merged[source] = merged[merged[source]]
                    source = merged[source]
                if source != header:
                    merged[source] = outer[source] = header
                    stack[depth] = source
                    depth += 1


@kernel
def _nest(
    order: Indices,
    parents: Indices,
    merges: Indices,
    is_header: Mask,
    is_loop: Mask,
    out: Indices,
) -> None:
    """Fill each block from its dominator. One without a parent has its `outer` already."""
    innermost, outer, loops, depths, loop_depths = out[0], out[1], out[2], out[3], out[4]
    for block in order:
        parent = parents[block]
        if parent >= 0:
            outer[block] = outer[parent] if merges[parent] == block else innermost[parent]
        around = outer[block]
        innermost[block] = block if is_header[block] else around
        depths[block], loop_depths[block] = is_header[block], is_loop[block]
        if around >= 0:
            loops[block] = loops[around]
            depths[block] += depths[around]
            loop_depths[block] += loop_depths[around]
        if is_loop[block]:
            loops[block] = block
