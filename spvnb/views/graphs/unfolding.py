"""What a user has opened of a control-flow graph: stacks, and lines of blocks.

A stack always opens into the same pieces, one level down, so the rest of the picture stays as it
was. Whatever is opened, the picture stays quick to lay out: the stacks that were opened longest ago
fold again, and if that is not enough, only the surroundings of the latest are drawn.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch
from spvnb.views.graphs.blocks import BlockNodes, Emphasis
from spvnb.views.graphs.code import excerpt, with_gaps
from spvnb.views.graphs.control_flow import MAX_BLOCKS, MAX_LINES, Folding, connected, listable
from spvnb.views.graphs.exploring import EDGES_PER_NODE
from spvnb.views.graphs.outline import LONGEST_LIST, Fold, Outline, part_of, pieces_of

MOST_BOXES, MOST_LEVELS = 120, 24
MOST_SURPLUS_EDGES = 100
"""Beyond one for each box. These cross many rows, which is what makes a layout slow."""
LINES_AT_ONCE, MOST_OPENED_LINES = 200, 1000
_CONTEXT = 15
"""Lines around a revealed instruction, so that stepping on from it seldom needs a new layout."""


class Unfolding:
    """`folding` is what to draw. It is a new object whenever that has changed."""

    def __init__(self, batch: Batch, function: int) -> None:
        self.batch, self.function = batch, function
        self._outline = outline = Outline(batch, function)
        self._maker = BlockNodes(batch, function, Emphasis())
        self.whole = Fold(0, len(outline.blocks), -1, is_construct=False)
        edges = int(np.isin(cfg.edges(batch).sources, outline.blocks).sum())
        is_small = (
            self.whole.size <= 2 * MAX_BLOCKS and edges - self.whole.size <= MOST_SURPLUS_EDGES
        )
        longest = MAX_BLOCKS if is_small else LONGEST_LIST
        self._pieces = cache(partial(pieces_of, outline, longest=longest))
        self.reset()

    def reset(self) -> None:
        """Open the largest constructs that fit in a static view. If all fit, list the code."""
        self.root, self.has_refolded = self.whole, False
        # Both serve as ordered sets, with the oldest first.
        self._open: dict[Fold, None] = {}
        self._lines: dict[int, None] = {}
        pending = self._pieces(self.whole).copy()
        room = MAX_BLOCKS - len(pending)
        while nested := [each for each in pending if each.is_construct]:
            largest = max(nested, key=lambda each: each.size)
            pending.remove(largest)
            if len(pieces := self._pieces(largest)) - 1 <= room:
                self._open[largest] = None
                pending += pieces
                room -= len(pieces) - 1
        while (
            len((folding := self._connected()).edges) > EDGES_PER_NODE * MAX_BLOCKS and self._open
        ):
            self._open.popitem()
        self.lists_code = not folding.hidden
        self._list(folding)

    def enclosing(self) -> dict[Fold, Fold]:
        """For each box and each open stack below the root, the open stack that it is a piece of."""
        found: dict[Fold, Fold] = {}
        pending = [self.root]
        while pending:
            outer = pending.pop()
            found |= dict.fromkeys(self._pieces(outer), outer)
            pending += [each for each in self._pieces(outer) if each in self._open]
        return found

    def is_open(self, fold: Fold) -> bool:
        return fold in self._open

    def first_block(self, fold: Fold) -> int:
        return self._outline.blocks[fold.start]

    def block_at(self, position: int | None) -> int | None:
        """None unless it is one of this function's."""
        if position is None:
            return None
        block = int(cfg.blocks(self.batch).at(np.array([position]))[0])
        return block if block in self._outline.places else None

    def unfold(self, stack: Fold) -> None:
        path = self._path(stack.start)
        self._settle(path[: path.index(stack) + 1])

    def fold(self, stack: Fold) -> None:
        path = self._path(stack.start)
        self._close(stack)
        self._settle(path[: path.index(stack)])

    def reveal(self, position: int) -> None:
        """Open whatever hides this instruction. Nothing changes if nothing does."""
        if (block := self.block_at(position)) is None:
            return
        shown, label = self.folding.listed.get(block), int(cfg.blocks(self.batch).rows[block])
        if shown is not None and position in (label, *shown):
            return
        positions = listable(self.batch, [block], [position])[block]
        place = bisect_left(positions, position)
        self._open_lines([*positions[max(place - _CONTEXT, 0) : place + _CONTEXT], position])
        self._settle(self._path(self._outline.places[block]))

    def open_gap(self, block: int, row: int) -> None:
        """List the first of the lines that this row of the block stands for."""
        shown, positions = self.folding.listed[block], listable(self.batch, [block], ())[block]
        first = bisect_right(positions, shown[row - 1]) if row else 0
        self._open_lines(positions[first : first + min(-shown[row], LINES_AT_ONCE)])
        self._list(self.folding)

    def close_lines(self, block: int) -> None:
        blocks = cfg.blocks(self.batch)
        span = range(blocks.rows[block], blocks.end_rows[block] + 1)
        self._lines = {position: None for position in self._lines if position not in span}
        self._list(self.folding)

    def toggle_code(self) -> None:
        self.lists_code, self._lines = not self.lists_code, {}
        self._list(self.folding)

    def _path(self, place: int) -> list[Fold]:
        """The stacks around a block, from the whole function inward."""
        path = [self.whole]
        while True:
            inner = next(each for each in self._pieces(path[-1]) if place < each.end)
            if inner.is_block:
                return path
            path.append(inner)

    def _close(self, stack: Fold) -> None:
        pending = [stack]
        while pending:
            if (fold := pending.pop()) in self._open:
                del self._open[fold]
                pending += self._pieces(fold)

    def _open_lines(self, positions: Iterable[int]) -> None:
        latest = dict.fromkeys(positions)
        ordered = [*(each for each in self._lines if each not in latest), *latest]
        self._lines = dict.fromkeys(ordered[-MOST_OPENED_LINES:])

    def _settle(self, path: list[Fold]) -> None:
        """Open the stacks of a path, and make room for them."""
        for fold in path[1:]:
            self._open.pop(fold, None)
            self._open[fold] = None
        start = path.index(self.root) if self.root in path else 0
        path, self.has_refolded = path[max(start, len(path) - MOST_LEVELS) :], False
        self.root = path[0]
        while not self._is_quick(folding := self._connected()):
            spare = self.enclosing().keys() - path
            if oldest := next((each for each in self._open if each in spare), None):
                self._close(oldest)
                self.has_refolded = True
            elif len(path) > 1:
                path = path[1:]
                self.root = path[0]
            else:
                break
        self._list(folding)

    def _is_quick(self, folding: Folding) -> bool:
        levels, boxes = {self.root: 0}, len(folding.parts)
        for piece, outer in self.enclosing().items():
            levels[piece] = levels[outer] + 1
        is_sparse = len(folding.edges) - boxes <= MOST_SURPLUS_EDGES
        return boxes <= MOST_BOXES and is_sparse and max(levels.values()) <= MOST_LEVELS

    def _connected(self) -> Folding:
        boxes = [
            part_of(self._outline, each) for each in self.enclosing() if each not in self._open
        ]
        parts = sorted(boxes, key=lambda part: part.blocks[0])
        return connected(self.batch, self._outline, self._maker, parts)

    def _list(self, folding: Folding) -> None:
        opened = set(cfg.blocks(self.batch).at(np.array([*self._lines], np.int64)).tolist())
        single = [part.blocks[0] for part in folding.parts if not part.is_folded]
        blocks = [block for block in single if self.lists_code or block in opened]
        listed = {}
        self.closable: set[int] = set()
        """The blocks that list more than they would if nothing had been opened."""
        for block, positions in listable(self.batch, blocks, self._lines).items():
            usual = excerpt(positions, MAX_LINES, ())
            kept = {*usual, *self._lines} if block in opened else set(usual)
            listed[block] = with_gaps(
                positions, (n for n, at in enumerate(positions) if at in kept)
            )
            if listed[block] != usual or not self.lists_code:
                self.closable.add(block)
        self.folding = replace(folding, listed=listed)
