"""What differs between two modules, instruction by instruction.

Nothing is hidden: with no differences, renumbering one module and reordering its declarations, its
functions, their opening variables and the interfaces of its entry points gives the other, but for
the header's generator and bound.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.diff.alignment import longest_rise
from spvnb.diff.matching import match
from spvnb.diff.union_graph import NONE, OPENERS, Numbers, PairGraph
from spvnb.support.arrays import Mask

SAME, CHANGED, ADDED, REMOVED, MOVED = range(5)
VERDICTS = ("same", "changed", "added", "removed", "moved")


class Lines(NamedTuple):
    """A side-by-side listing. A pair that is out of order has two lines, each with one node."""

    before: Numbers
    after: Numbers
    verdicts: Numbers


class Differences:
    def __init__(self, before: Batch, after: Batch, *, debug: bool = True) -> None:
        self.graph = graph = PairGraph(before, after, debug=debug)
        self.partners = partners = match(graph)
        paired = partners != NONE
        self.displaced = _displaced(graph, partners)
        verdicts = np.where(np.arange(graph.size) < graph.split, REMOVED, ADDED)
        verdicts[paired] = SAME
        verdicts[self.displaced] = MOVED
        verdicts[_altered(graph, partners)] = CHANGED
        ignored = graph.optional & (graph.optional[partners] | ~paired)
        self.listed: Mask = (graph.positions != NONE) & ~ignored
        self.verdicts: Numbers = np.where(self.listed, verdicts, SAME)
        """For each node; partners have the same."""

    @property
    def headers_differ(self) -> bool:
        before, after = (batch.words[[1, 4]].tolist() for batch in self.graph.batches)
        return bool(before != after)

    def counts(self) -> dict[str, int]:
        """The number of instructions with each verdict, where a header that differs is one."""
        split = self.graph.split
        tally = np.bincount(self.verdicts[:split][self.listed[:split]], minlength=len(VERDICTS))
        tally[ADDED] = np.count_nonzero(self.verdicts == ADDED)
        tally[CHANGED] += self.headers_differ
        return dict(zip(VERDICTS, tally.tolist(), strict=True))

    @cached_property
    def lines(self) -> Lines:
        """In the second module's order. What it lacks follows what came before it in the first."""
        graph, partners, split = self.graph, self.partners, self.graph.split
        nodes = np.arange(graph.size)
        beside = (partners != NONE) & ~self.displaced
        opens = graph.nodes_of(*OPENERS)
        in_code = (graph.owners != NONE) | opens

        anchors = beside & (graph.ordered | (graph.owners == NONE))
        latest = np.maximum.accumulate(np.where(anchors, nodes, NONE))
        places = np.where(latest == NONE, NONE, partners[latest])
        # A function that is gone must not land among the declarations, or inside another.
        gone = in_code & (partners[np.where(opens, nodes, graph.owners)] == NONE)
        last_declaration = np.flatnonzero(opens[split:])[:1] + split - 1
        places[gone & ~in_code[latest]] = [*last_declaration, graph.size][0]
        places[split:] = nodes[split:]

        shown = np.flatnonzero(self.listed & ((nodes >= split) | ~beside))
        shown = shown[np.lexsort((shown < split, places[shown]))]
        across = np.where(beside[shown], partners[shown], NONE)
        is_first = shown < split
        before, after = np.where(is_first, shown, across), np.where(is_first, NONE, shown)
        return Lines(before, after, self.verdicts[shown])


def _altered(graph: PairGraph, partners: Numbers) -> Mask:
    """The paired nodes that differ from their partners in a literal, an id or their function."""
    sizes, owners = np.diff(graph.ref_starts), graph.owners
    altered = (graph.shapes != graph.shapes[partners]) | (sizes != sizes[partners])
    altered |= graph.ordered != graph.ordered[partners]
    altered |= np.where(owners == NONE, NONE, partners[owners]) != owners[partners]
    facing = graph.ref_starts[partners[graph.users]] + graph.slots
    astray = partners[graph.used] != graph.used.take(facing, mode="clip")
    altered[graph.users[astray & ~graph.in_interface]] = True
    for node in set(graph.users[astray & graph.in_interface].tolist()):
        own, other = (
            graph.used[slice(*graph.ref_starts[n : n + 2])]
            for n in (node, partners[node] % graph.size)
        )
        altered[node] |= sorted(partners[own].tolist()) != sorted(other.tolist())
    altered[_renumbered_unknowns(graph, partners)] = True
    altered &= partners != NONE
    altered[partners[altered]] = True
    marks: Mask = altered
    return marks


def _renumbered_unknowns(graph: PairGraph, partners: Numbers) -> list[int]:
    """Nodes with a word that the grammar cannot place, which as an id would name something else."""
    nodes = []
    for batch, side in zip(
        graph.batches, (slice(graph.split), slice(graph.split, None)), strict=True
    ):
        unknown = np.flatnonzero(batch.roles == 0)
        if len(unknown):
            renumbered = (partners != NONE) & (graph.ids != graph.ids[partners])
            suspect = np.isin(batch.operand_words(unknown), graph.ids[side][renumbered[side]])
            rows = np.isin(graph.positions[side], batch.operand_rows[unknown[suspect]])
            nodes += np.arange(graph.size)[side][rows].tolist()
    return nodes


def _displaced(graph: PairGraph, partners: Numbers) -> Mask:
    """The fewest pairs without which the code of every function is in the same order."""
    marks = np.zeros(graph.size, np.bool_)
    nodes = np.flatnonzero((graph.ordered & (partners != NONE))[: graph.split])
    owners, others = graph.owners[nodes], partners[nodes]
    falls = (np.diff(others) < 0) & (np.diff(owners) == 0)
    for owner in set(owners[1:][falls].tolist()):
        body = nodes[slice(*np.searchsorted(owners, [owner, owner + 1]))]
        moved = np.delete(body, longest_rise(partners[body].tolist()))
        marks[moved] = marks[partners[moved]] = True
    return marks
