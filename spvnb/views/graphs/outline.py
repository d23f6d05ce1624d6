"""Which blocks of a large function are drawn, and which are folded together.

A function is a list of *items*: blocks, and constructs, which are lists of items in turn. The
largest folds open first. A list that is too long to open is cut into runs, so the result is small
even without constructs. Items are in reverse postorder, so that runs form no cycles of their own.
"""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import constructs
from spvnb.analysis.control.dominance import structural_dominators
from spvnb.binary.batch import Batch

_RUNS = 8
"""How many runs a long list is cut into."""
LONGEST_LIST = 16


class Part(NamedTuple):
    """One box: a block, a whole construct, or a run of items."""

    blocks: list[int]
    """The first one names it."""
    around: int
    """The header of the open construct that it is in, or -1."""
    is_construct: bool = False

    @property
    def is_folded(self) -> bool:
        return len(self.blocks) > 1 or self.is_construct


class Outline:
    """The blocks of one function, in an order in which every item and every run is a range."""

    def __init__(self, batch: Batch, function: int) -> None:
        span, nesting = cfg.functions(batch).blocks_of(function), constructs(batch)
        blocks = np.arange(span.start, span.stop)
        finished = structural_dominators(batch).finished[blocks]
        blocks = blocks[np.lexsort((-finished, blocks != span.start))]
        children = defaultdict(list)
        for block, outer in zip(blocks.tolist(), nesting.outer[blocks].tolist(), strict=True):
            children[outer].append(block)
        self.blocks: list[int] = []
        pending = children[-1][::-1]
        while pending:
            self.blocks.append(pending.pop())
            pending += children.get(self.blocks[-1], [])[::-1]
        self.places = {block: place for place, block in enumerate(self.blocks)}
        self.is_header: list[bool] = nesting.is_header[self.blocks].tolist()
        self.ends = list(range(1, len(self.blocks) + 1))
        """By place: where the item that starts there ends."""
        for header, inside in sorted(children.items(), key=lambda c: -self.places.get(c[0], -1)):
            if header >= 0:
                self.ends[self.places[header]] = self.ends[self.places[inside[-1]]]


class Fold(NamedTuple):
    """A `Part` as a range of places in an outline."""

    start: int
    end: int
    around: int
    is_construct: bool

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def is_block(self) -> bool:
        return self.size == 1 and not self.is_construct

    def among(self, places: list[int]) -> list[int]:
        return places[bisect_left(places, self.start) : bisect_left(places, self.end)]


def fold(
    outline: Outline,
    limit: int | None,
    *,
    within: int | None = None,
    preferred: Collection[int] = (),
    forced: Collection[int] = (),
) -> list[Part]:
    """At most `limit` parts, or as many more as it takes for each `forced` block to be its own.

    Folds that hold `preferred` blocks open first. `within` is the header of the construct to draw.
    """
    musts, wants = (
        sorted(outline.places[block] for block in blocks if block in outline.places)
        for blocks in (forced, preferred)
    )
    whole = Fold(0, len(outline.blocks), -1, is_construct=False)
    if within is not None:
        start = outline.places[within]
        whole = Fold(start, outline.ends[start], -1, is_construct=True)
    room = (len(outline.blocks) if limit is None else limit) - 1
    # Opening a few runs out of many would make the picture taller, and no more complete.
    is_overview = whole.size > 2 * (room + 1)
    done, pending = [], [((False, False, 0), whole)] if outline.blocks else []
    while pending:
        _, part = heapq.heappop(pending)
        pieces, must = _items(outline, part), part.among(musts)
        singled = must or part.among(wants)[: max(room - _RUNS, 0) // 4 + 1]
        is_sought = bool(singled) or part == whole
        is_long = len(pieces) - 1 > room or (is_overview and len(pieces) > LONGEST_LIST)
        if is_long and (is_sought or (part.is_construct and room >= _RUNS)):
            pieces = _runs(pieces, singled, min(_RUNS, max(room // 2, 1 + bool(must))))
        stays_shut = is_overview and not (is_sought or part.is_construct)
        if stays_shut or (len(pieces) - 1 > room and not must):
            done.append(part)
            continue
        room -= len(pieces) - 1
        for piece in pieces:
            if piece.is_block:
                done.append(piece)
            else:
                rank = not piece.among(musts), not piece.among(wants), -piece.size
                heapq.heappush(pending, (rank, piece))
    parts = [part_of(outline, each) for each in done]
    return sorted(parts, key=lambda part: part.blocks[0])


def part_of(outline: Outline, done: Fold) -> Part:
    blocks = outline.blocks[done.start : done.end]
    return Part(blocks if done.is_construct else sorted(blocks), done.around, done.is_construct)


def pieces_of(outline: Outline, whole: Fold, longest: int) -> list[Fold]:
    """One level of it: its items, or runs of them if there are more than `longest`."""
    items = _items(outline, whole)
    return items if len(items) <= longest else _runs(items, (), _RUNS)


def _items(outline: Outline, part: Fold) -> list[Fold]:
    start, around, items = part.start, part.around, []
    if part.is_construct:
        around = outline.blocks[start]
        items.append(Fold(start, start + 1, around, is_construct=False))
        start += 1
    while start < part.end:
        items.append(Fold(start, outline.ends[start], around, outline.is_header[start]))
        start = outline.ends[start]
    return items


def _runs(items: list[Fold], singled: Iterable[int], count: int) -> list[Fold]:
    """About `count` runs. The first item, the last, large ones and the `singled` stand alone."""
    large = [item.start for item in items if item.size * count > items[-1].end - items[0].start]
    starts = np.array([item.start for item in items])
    evenly = np.linspace(items[0].end, starts[-1], count, endpoint=False)
    alone = np.searchsorted(starts, [starts[0], starts[-1], *large, *singled], side="right") - 1
    cuts = np.unique(np.concatenate([np.searchsorted(starts, evenly), alone, alone + 1])).tolist()
    return [
        items[low]
        if high - low == 1
        else Fold(items[low].start, items[high - 1].end, items[low].around, is_construct=False)
        for low, high in pairwise(cuts)
    ]
