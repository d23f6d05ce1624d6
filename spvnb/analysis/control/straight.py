"""Paths without decisions: the questions about two blocks, and the forms of loops."""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import back_edges, constructs
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.ir.debug import is_debug
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    agreed,
    chain_ends,
    indices,
    lookup,
    place_in,
    spans_of_length,
)
from spvnb.support.graphs import Adjacency, adjacency, reach

FORMS = ("while", "for", "do_while", "complex")
EXIT_TESTS = ("header", "next_block", "neither")


class Steps(NamedTuple):
    """By block: the next block on each kind of path, or -1 where the path ends."""

    branchless: Indices
    """After an `OpBranch` with no merge instruction."""
    idle: Indices
    """The same, if the block holds nothing else but debug instructions."""
    over_constructs: Indices
    """The same as `branchless`, but from a header to its merge block."""


class Loops(NamedTuple):
    """One entry per loop."""

    headers: Indices
    forms: Indices
    """Indexes `FORMS`."""
    exit_tests: Indices
    """Indexes `EXIT_TESTS`."""
    phi_in_the_way: Mask
    """Must an `OpPhi` be given its value where a `for` or a `while` has no place for that?"""


def _targets(batch: Batch, kind: int) -> Indices:
    """By block, and -1 for block -1: where its edge of this kind leads."""
    edges = cfg.edges(batch)
    targets = np.full(len(edges.starts), -1, np.int32)
    targets[edges.sources[edges.kinds == kind]] = edges.targets[edges.kinds == kind]
    return targets


@per_batch
def steps(batch: Batch) -> Steps:
    blocks, merges = cfg.blocks(batch), cfg.merges(batch)
    branchless = indices(np.where(merges.opcodes == 0, _targets(batch, cfg.BRANCH)[:-1], -1))
    debug = np.flatnonzero(is_debug(batch))
    ignored = np.searchsorted(debug, blocks.end_rows) - np.searchsorted(debug, blocks.rows)
    is_empty = blocks.end_rows - blocks.rows - ignored == 1
    over = np.where(merges.opcodes == 0, branchless, merges.merges)
    return Steps(branchless, indices(np.where(is_empty, branchless, -1)), indices(over))


def leads_to(batch: Batch, path: str, start: int, end: int, *, conditional: bool = False) -> bool:
    """Does following the `Steps` named `path` from `start` come to `end`?

    With `conditional`, either way of a conditional branch that declares no merge is a step too.
    """
    following, edges = getattr(steps(batch), path), cfg.edges(batch)
    either_way = None
    if conditional:
        passed = np.isin(edges.kinds, (cfg.TRUE, cfg.FALSE))
        passed &= cfg.merges(batch).opcodes[edges.sources] == 0
        either_way = adjacency(len(following), edges.sources[passed], edges.targets[passed])
    graph = Adjacency(indices(np.arange(len(following) + 1)), following)
    return bool(reach(graph, [start], either_way)[end])


@per_batch
def loops(batch: Batch) -> Loops:
    """A loop without `OpLoopMerge` has its only back edge's source as its continue target."""
    nesting, merges, edges = constructs(batch), cfg.merges(batch), cfg.edges(batch)
    headers = np.flatnonzero(nesting.is_loop)
    is_declared = merges.opcodes[headers] == Op.LoopMerge
    is_back = back_edges(batch).is_back
    latches = agreed(len(nesting.is_loop), edges.targets[is_back], edges.sources[is_back])
    continues = np.where(is_declared, merges.continues[headers], latches[headers])
    choices = _targets(batch, cfg.TRUE), _targets(batch, cfg.FALSE)

    def returns_by(following: Indices) -> Mask:
        stops = (following < 0) | nesting.is_loop
        ends = chain_ends(np.where(stops, np.arange(len(stops)), following))
        is_direct = lookup(following, continues) == headers
        comes_back: Mask = (lookup(ends, continues) == headers) & (is_declared | is_direct)
        return comes_back

    def tests_exit(blocks: Rows) -> Mask:
        found = np.zeros(len(headers), np.bool_)
        for targets in (choice[blocks] for choice in choices):
            around = lookup(nesting.loops, lookup(nesting.outer, targets))
            stays = (lookup(nesting.loops, targets) == headers) | (around == headers)
            leaves = ~stays & (lookup(nesting.loops, blocks) == headers)
            found |= (targets >= 0) & np.where(
                is_declared, targets == merges.merges[headers], leaves
            )
        return found

    paths = steps(batch)
    forms = [returns_by(paths.idle), returns_by(paths.branchless), tests_exit(latches[headers])]
    following = _targets(batch, cfg.BRANCH)[headers]
    tests = [tests_exit(headers), tests_exit(following)]

    # These are the rules of SPIRV-Cross' `block_is_loop_candidate`.
    ends = merges.merges[headers]
    targets = np.concatenate([headers, ends, ends])
    sources = np.concatenate([headers, headers, choices[1][following]])
    itself, leaving, from_next = _has_phi_from(batch, targets, sources).reshape(3, -1)
    return Loops(
        indices(headers),
        indices(np.select(forms, [0, 1, 2], 3)),
        indices(np.select(tests, [0, 1], 2)),
        np.select(tests, [itself | leaving, leaving | from_next], False),
    )


class Phis(NamedTuple):
    """One entry per `OpPhi` and predecessor."""

    rows: Rows
    operands: Rows
    """The value's. The predecessor's follows it."""


@per_batch
def phis(batch: Batch) -> Phis:
    rows = batch.rows_of(Op.Phi)
    pairs, owners, _ = spans_of_length(np.zeros_like(rows), (batch.operand_counts(rows) - 2) // 2)
    return Phis(rows[owners], batch.operand_starts[rows[owners]] + 2 + 2 * pairs)


def _has_phi_from(batch: Batch, targets: Rows, sources: Rows) -> Mask:
    """For pairs of blocks: has the first an `OpPhi` that names the second?"""
    blocks, (rows, operands) = cfg.blocks(batch), phis(batch)
    named = place_in(blocks.rows, batch.definitions[operands + 1])
    known = blocks.at(rows).astype(np.int64) << 32 | named
    return place_in(np.sort(known[known >= 0]), targets.astype(np.int64) << 32 | sources) >= 0
