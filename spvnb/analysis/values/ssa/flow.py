"""The control-flow graph of inlined code, with its dominators and loops.

A *piece* is a block's instructions up to an inlined call, or from one on. A block here is a piece
in a frame that control can reach. Each module has one more block, with its declarations, which
leads to its roots. Blocks are numbered so that only back edges lead to an earlier one, and so that
a construct's blocks come before its merge block.

A root is *tangled* if its flow is irreducible, is not fully known, or is so deeply nested that the
work would not be linear. It has no loops here, and analyses assume the worst of it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import callbacks, calls
from spvnb.analysis.control.constructs import natural_loops
from spvnb.analysis.memory.effects import function_effects
from spvnb.analysis.values.ssa.inlining import in_frames, inlined
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import typed_bits
from spvnb.grammar import Op
from spvnb.grammar.effects import EFFECT
from spvnb.grammar.machine import ENDS_BLOCK
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    indices,
    lookup,
    marked,
    numbering,
    spans_of_length,
)
from spvnb.support.graphs import Adjacency, DominatorTree, adjacency, dominator_tree
from spvnb.support.kernels import kernel

MAX_LOOP_DEPTH = 64
_MAX_MEAN_FRONTIER = 2 * MAX_LOOP_DEPTH


class Blocks(NamedTuple):
    frames: Indices
    roots: Indices
    """Both are -1 for a module's declarations."""
    first_rows: Indices
    end_rows: Indices
    """One past its last row."""
    parents: Indices
    """The immediate dominator, or -1."""
    loops: Indices
    """The header of the innermost natural loop that holds it, or -1."""
    outer: Indices
    """The same, but for a header the loop around its own."""
    loop_depths: Indices
    is_tangled: Mask


class Edges(NamedTuple):
    """In the order of their sources."""

    starts: Indices
    """By block, and one more."""
    sources: Indices
    targets: Indices
    labels: NDArray[np.int64]
    """The bits of the condition or selector for which it is taken."""
    is_default: Mask
    """Is it taken where no label fits?"""


class Flow(NamedTuple):
    blocks: Blocks
    edges: Edges
    incoming: Adjacency
    """By block: the edges that lead to it."""
    tree: DominatorTree
    """Its `order` has each block after all that lead to it, other than by back edges."""
    frontiers: Adjacency
    """The dominance frontier of each block."""
    declared: tuple[Indices, Indices]
    """Pairs of a header and a block where it reconverges. An inlined call is a header too."""
    piece_rows: Indices
    frame_offsets: Indices
    numbers: Indices
    """By piece plus its frame's offset: the block, or -1."""

    def blocks_at(self, rows: Rows, frames: Rows) -> Indices:
        """For rows in blocks, each in a frame: its block here, or -1 if that is never reached."""
        pieces = np.searchsorted(self.piece_rows, rows, side="right") - 1
        return self.numbers.take(pieces + self.frame_offsets[frames])


class Instances(NamedTuple):
    """Of some rows, in blocks that can be reached."""

    owners: Rows
    """Indexes those rows."""
    frames: Indices
    blocks: Indices
    numbers: Indices


def instances_of(batch: Batch, rows: Rows) -> Instances:
    in_blocks = np.flatnonzero(cfg.blocks(batch).at(rows) >= 0)
    owners, frames = in_frames(batch, rows[in_blocks])
    owners = in_blocks[owners]
    blocks = flow(batch).blocks_at(rows[owners], frames)
    owners, frames, blocks = owners[blocks >= 0], frames[blocks >= 0], blocks[blocks >= 0]
    return Instances(
        owners, frames, blocks, indices(rows[owners] + inlined(batch).frames.shifts[frames])
    )


class _Draft(NamedTuple):
    """Every piece in every frame, and then the modules, before they are put in order."""

    frames: Rows
    first_rows: Rows
    end_rows: Rows
    sources: Rows
    targets: Rows
    edges: Rows
    """The one of `cfg.edges` that each is, or -1."""
    headers: Rows
    merges: Rows
    piece_rows: Indices
    frame_offsets: Indices


def block_modules(batch: Batch) -> Rows:
    """By block. That of a module with no instructions may start past the batch's last row."""
    starts = batch.instruction_starts[:-1]
    return np.searchsorted(starts, flow(batch).blocks.first_rows, side="right") - 1


def _possible_jumps(batch: Batch) -> Mask:
    """By edge. Compilers wrap inlined code in `do ... while (false)`, which is no loop."""
    edges = cfg.edges(batch)
    conditions = batch.definition_at(edges.rows, 0)
    never = (edges.kinds == cfg.TRUE) & batch.has_opcode(conditions, Op.ConstantFalse)
    never |= (edges.kinds == cfg.FALSE) & batch.has_opcode(conditions, Op.ConstantTrue)
    possible: Mask = edges.is_jump & ~never
    return possible


def _draft(batch: Batch) -> _Draft:
    code = inlined(batch)
    functions = cfg.functions(batch)
    blocks = cfg.blocks(batch)
    edges = cfg.edges(batch)
    frames, starts = code.frames, indices(np.sort(np.append(blocks.rows, code.call_rows)))
    ends = np.minimum(
        np.append(starts[1:], len(batch.opcodes))[: len(starts)],
        blocks.end_rows[blocks.at(starts)] + 1,
    )
    firsts = np.searchsorted(starts, frames.firsts)
    pieces, owners, frame_starts = spans_of_length(
        firsts, np.searchsorted(starts, frames.lasts) - firsts
    )
    offsets, entries = frame_starts[:-1] - firsts, frame_starts[:-1]
    heads = np.searchsorted(starts, blocks.rows)
    tails = np.searchsorted(starts, blocks.end_rows, side="right") - 1

    def in_each_frame(chosen: Rows, from_pieces: Rows) -> tuple[Rows, Rows, Rows]:
        sources, picks = adjacency(len(starts), from_pieces, chosen).of_each(pieces)
        return sources, heads[edges.targets[picks]] + offsets[owners[sources]], picks

    jumps = np.flatnonzero(_possible_jumps(batch))
    sources, targets, picks = in_each_frame(jumps, tails[edges.sources[jumps]])
    marks = np.flatnonzero((edges.kinds >= cfg.MERGE) & (edges.targets >= 0))
    is_loop = batch.has_opcode(edges.rows[marks], Op.LoopMerge)
    marked = edges.sources[marks]
    headers, merges, _ = in_each_frame(marks, np.where(is_loop, heads[marked], tails[marked]))

    roots, called = len(code.roots.functions), np.flatnonzero(frames.callers >= 0)
    resumed = np.full(len(firsts), -1)
    resumed[called] = (
        np.searchsorted(starts, frames.call_rows[called]) + offsets[frames.callers[called]]
    )
    returns = np.flatnonzero(
        batch.has_opcode(ends[pieces] - 1, Op.Return, Op.ReturnValue) & (owners >= roots)
    )
    root_modules = len(pieces) + batch.modules_at(frames.firsts[:roots])
    module_rows = batch.instruction_starts
    code_rows = np.append(functions.rows, module_rows[-1])[
        np.searchsorted(functions.rows, module_rows[:-1])
    ]
    return _Draft(
        np.append(owners, np.full(len(batch), -1)),
        np.append(starts[pieces], module_rows[:-1]),
        np.append(ends[pieces], np.minimum(code_rows, module_rows[1:])),
        np.concatenate([sources, resumed[called] - 1, returns, root_modules]),
        np.concatenate([targets, entries[called], resumed[owners[returns]], entries[:roots]]),
        np.append(picks, np.full(len(firsts) + len(returns), -1)),
        np.append(headers, resumed[called] - 1),
        np.append(merges, resumed[called]),
        starts,
        indices(offsets),
    )


def _tree(size: int, sources: Rows, targets: Rows, roots: Rows) -> DominatorTree:
    return dominator_tree(
        adjacency(size, sources, targets), adjacency(size, targets, sources), roots
    )


def _labels(batch: Batch) -> NDArray[np.int64]:
    edges = cfg.edges(batch)
    labels, is_case = np.array(edges.kinds == cfg.TRUE, np.int64), edges.kinds == cfg.CASE
    labels[is_case] = typed_bits(batch, edges.operands[is_case] - 1)[1].view(np.int64)
    return labels


@per_batch
def flow(batch: Batch) -> Flow:
    draft, code = _draft(batch), inlined(batch)
    size = len(draft.frames)
    modules = np.arange(size - len(batch), size)
    real = _tree(size, draft.sources, draft.targets, modules)
    # A search that tries each merge block first leaves it last but for the construct's blocks.
    is_declared = (real.enter[draft.headers] >= 0) & (real.enter[draft.merges] >= 0)
    headers, merges = draft.headers[is_declared], draft.merges[is_declared]
    sources, targets = np.append(headers, draft.sources), np.append(merges, draft.targets)
    order = np.argsort(-_tree(size, sources, targets, modules[::-1]).finished)[: len(real.order)]
    numbers = numbering(size, order)

    size, parents, frames = len(order), numbers[real.parents[order]], indices(draft.frames[order])
    below = np.flatnonzero(parents >= 0)
    tree = _tree(size, parents[below], below, numbers[modules])
    live = np.flatnonzero(numbers[draft.sources] >= 0)
    starts, kept = adjacency(size, numbers[draft.sources[live]], live)
    picks = draft.edges[kept]
    edges = Edges(
        starts,
        numbers[draft.sources[kept]],
        numbers[draft.targets[kept]],
        lookup(_labels(batch), picks),
        lookup(np.isin(cfg.edges(batch).kinds, (cfg.BRANCH, cfg.DEFAULT)), picks, True),
    )
    incoming = adjacency(size, edges.targets, np.arange(len(kept)))
    predecessors = Adjacency(incoming.starts, edges.sources[incoming.nodes])

    roots, is_tangled = lookup(code.frames.roots, frames), _with_hidden_exits(batch)
    is_back = edges.targets <= edges.sources
    is_tangled[roots[edges.sources[is_back & ~tree.dominates(edges.targets, edges.sources)]]] = True
    frontiers = _frontiers(predecessors, parents, roots, is_tangled)
    loops = _loops(predecessors, tree, edges.targets[is_back], roots, is_tangled)
    rows = indices(draft.first_rows[order]), indices(draft.end_rows[order])
    blocks = Blocks(frames, roots, *rows, parents, *loops, lookup(is_tangled, roots, False))
    declared = numbers[headers], numbers[merges]
    return Flow(
        blocks,
        edges,
        incoming,
        tree,
        frontiers,
        declared,
        draft.piece_rows,
        draft.frame_offsets,
        numbers,
    )


def _with_hidden_exits(batch: Batch) -> Mask:
    """By root: has it a terminator that is not known, or may what it calls unseen discard?"""
    code, ends = inlined(batch), cfg.blocks(batch).end_rows
    hiding = [ends[batch.machine.flags[batch.opcodes[ends]] & ENDS_BLOCK == 0]]
    for rows, _, callees in (calls(batch), callbacks(batch)):
        is_opaque = ~np.isin(rows, code.call_rows)
        if is_opaque.any():
            effects = lookup(function_effects(batch), callees, 0)
            hiding.append(rows[is_opaque & (effects & EFFECT["discard"] != 0)])
    frames = in_frames(batch, np.concatenate(hiding))[1]
    return marked(len(code.roots.functions), code.frames.roots[frames])


def _loops(
    predecessors: Adjacency, tree: DominatorTree, headers: Rows, roots: Indices, is_tangled: Mask
) -> tuple[Indices, Indices, Indices]:
    """Adds to `is_tangled`."""
    headers = np.unique(headers[~is_tangled[roots[headers]]])
    outer = natural_loops(predecessors, tree, headers)
    depths, deeper, around = np.zeros(len(outer), np.int32), headers, headers
    for _ in range(MAX_LOOP_DEPTH):
        depths[deeper] += 1
        deeper, around = deeper[outer[around] >= 0], outer[around][outer[around] >= 0]
    is_tangled[roots[deeper]] = True
    loops = outer.copy()
    loops[headers] = headers
    is_lost = lookup(is_tangled, roots, False)
    loops[is_lost] = outer[is_lost] = -1
    return loops, outer, lookup(depths, loops, 0)


def _frontiers(
    predecessors: Adjacency, parents: Indices, roots: Indices, is_tangled: Mask
) -> Adjacency:
    """Adds to `is_tangled`."""
    found = 2 * len(parents)
    while True:  # the first walk may only learn how many pairs there are
        allowed = _MAX_MEAN_FRONTIER * np.bincount(roots[roots >= 0], minlength=len(is_tangled))
        pairs, seen_for = np.empty((2, found), np.int32), np.full(len(parents), -1, np.int32)
        found = _walk_to_dominators(predecessors, parents, roots, allowed, seen_for, pairs)
        if found <= pairs.shape[1]:
            is_tangled |= allowed < 0
            return adjacency(len(parents), *pairs[:, :found])


@kernel
def _walk_to_dominators(
    predecessors: Adjacency,
    parents: Indices,
    roots: Indices,
    allowed: NDArray[np.int64],
    seen_for: Indices,
    pairs: Indices,
) -> int:
    found = 0
    for join in range(len(parents)):
        for edge in range(predecessors.starts[join], predecessors.starts[join + 1]):
            block = predecessors.nodes[edge]
            while block != parents[join] and seen_for[block] != join and allowed[roots[join]] >= 0:
                if found < pairs.shape[1]:
                    pairs[0, found], pairs[1, found] = block, join
                found += 1
                allowed[roots[join]] -= 1
                seen_for[block] = join
                block = parents[block]
    return found
