"""A batch's code as if every call were inlined. No instruction is copied: only numbers are.

A *root* is a function that starts a call tree, and a *frame* is one function at one place in such a
tree. An *instance* is an instruction in a frame. The first frame of a function has its own rows as
instances, and later ones are numbered after all rows.

A call stays *opaque* where inlining would not end, or would grow the module beyond `MAX_GROWTH`.
What it calls is then a root too, of which nothing is known.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import (
    call_graph,
    callbacks,
    calls,
    entry_functions,
    reachable_functions,
)
from spvnb.binary.batch import Batch, per_batch
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup, marked, spans_of_length
from spvnb.support.graphs import Adjacency, adjacency, dominator_tree

MAX_GROWTH, FREE_INSTANCES = 32, 100_000
"""A module may have this many instances for each of its instructions, and so many more."""


class Roots(NamedTuple):
    """Root `n` is frame `n`."""

    functions: Indices
    is_entry: Mask
    """Does only the start of a shader run it?"""
    is_reached: Mask
    """Can it run, given the module's entry points?"""


class Frames(NamedTuple):
    """By frame. Each comes after its caller."""

    functions: Indices
    roots: Indices
    callers: Indices
    """-1 for a root."""
    call_rows: Indices
    shifts: Indices
    """What to add to a row of the function, to get its instance."""
    firsts: Indices
    lasts: Indices
    """The first and last row of the function."""


class Inlined(NamedTuple):
    roots: Roots
    frames: Frames
    frames_of: Adjacency
    """By function."""
    call_rows: Indices
    """Of the calls that are inlined."""
    rows: Indices
    """By instance."""

    def instances(self, rows: Rows, frames: Rows) -> Indices:
        """The instance that each row is when it is named from a frame. A global is its own."""
        is_own = (self.frames.firsts[frames] <= rows) & (rows <= self.frames.lasts[frames])
        return indices(rows + self.frames.shifts[frames] * is_own)


def in_frames(batch: Batch, rows: Rows) -> tuple[Rows, Indices]:
    """Pairs of an index into these rows, and a frame of the function that holds that row."""
    functions = cfg.functions(batch).at(rows)
    inside = np.flatnonzero(functions >= 0)
    owners, frames = inlined(batch).frames_of.of_each(functions[inside])
    return inside[owners], frames


def finishing_order(batch: Batch) -> Indices:
    """By function: a number above those of its callees, but for calls that close a cycle."""
    graph = call_graph(batch)
    return dominator_tree(*graph, np.arange(len(graph.callees.starts) - 1)).finished


def _choose(batch: Batch) -> tuple[Mask, Roots]:
    """Which of `calls` are inlined, and the roots that follow from that."""
    functions, (rows, callers, callees) = cfg.functions(batch), calls(batch)
    size, finished = len(functions.rows), finishing_order(batch)

    def named(*numbers: Rows) -> Mask:
        return marked(size, np.concatenate(numbers))

    is_entry, is_callback = named(entry_functions(batch)), named(callbacks(batch).callees)
    is_recursive = named(callees[lookup(finished, callees) >= finished[callers]])
    chosen = lookup(functions.has_body & ~is_recursive, callees, False)
    chosen &= cfg.blocks(batch).at(rows) >= 0

    def is_root() -> Mask:
        return is_entry | is_callback | named(callees[~chosen]) | ~named(callees)

    copies: list[float] = is_root().astype(float).tolist()
    top_down = np.flatnonzero(chosen)[np.argsort(-finished[callers[chosen]])]
    for caller, callee in zip(callers[top_down].tolist(), callees[top_down].tolist(), strict=True):
        copies[callee] = min(copies[callee] + copies[caller], 1e18)
    modules, lengths = batch.modules_at(functions.rows), functions.end_rows - functions.rows
    grown = np.bincount(modules, np.multiply(copies, lengths), len(batch))
    is_too_large = grown > MAX_GROWTH * np.diff(batch.instruction_starts) + FREE_INSTANCES
    is_single = (np.bincount(callees[chosen], minlength=size) == 1) & ~is_root()
    chosen &= ~is_too_large[modules[callers]] | lookup(is_single, callees, False)

    roots = np.flatnonzero(is_root() & functions.has_body)
    is_entry &= ~is_callback & ~named(callees[~chosen])
    return chosen, Roots(indices(roots), is_entry[roots], reachable_functions(batch)[roots])


@per_batch
def inlined(batch: Batch) -> Inlined:
    functions, (rows, callers, callees) = cfg.functions(batch), calls(batch)
    chosen, roots = _choose(batch)
    calls_of = adjacency(len(functions.rows), callers[chosen], np.flatnonzero(chosen))
    none = np.full(len(roots.functions), -1)
    levels: list[NDArray[np.int64]] = [
        np.stack([roots.functions, np.arange(len(none)), none, none])
    ]
    first = 0
    while levels[-1].size:
        owners, made = calls_of.of_each(levels[-1][0])
        deeper = np.stack([callees[made], levels[-1][1][owners], first + owners, rows[made]])
        first += levels[-1].shape[1]
        levels.append(deeper)
    own, own_roots, parents, call_rows = indices(np.concatenate(levels, axis=1))

    frames_of = adjacency(len(functions.rows), own, np.arange(len(own)))
    later = np.flatnonzero(frames_of.nodes[frames_of.starts[own]] != np.arange(len(own)))
    firsts, lasts = functions.rows[own], functions.end_rows[own]
    copied = spans_of_length(firsts[later], (lasts - firsts + 1)[later])
    shifts = np.zeros(len(own), np.int32)
    shifts[later] = len(batch.opcodes) + copied.starts[:-1] - firsts[later]
    frames = Frames(own, own_roots, parents, call_rows, shifts, firsts, lasts)
    every_row = np.concatenate([np.arange(len(batch.opcodes)), copied.items], dtype=np.int32)
    return Inlined(roots, frames, frames_of, rows[chosen], every_row)
