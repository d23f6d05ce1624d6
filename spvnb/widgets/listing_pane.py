"""The explorer's listing: a module of any size, whose lines the browser fetches a page at a time.

Python holds the module, the chosen line and what was found. The browser scrolls, and says where
it is. Each of its messages carries the serial number of what it was showing, so that one which
arrives after a change of module is dropped.
"""

from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import traitlets
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.views.pages import listing_rows, listing_search
from spvnb.views.pages.listing_margins import Margin
from spvnb.views.pages.listing_search import NOTHING, Found
from spvnb.widgets.pages import Pages
from spvnb.widgets.scripted import Scripted, script


class Scroll(NamedTuple):
    top: float
    """In rows, of which headings count too."""
    left: float
    """In pixels."""
    position: int | None
    """The line that was chosen then. If another is by now, the pane goes on to that."""


class ListingState(NamedTuple):
    """All that a pane shows, for `restore`."""

    batch: Batch | None
    position: int | None
    margin: Margin | None
    found: Found
    scroll: Scroll | None
    """None if the browser has not said."""
    numeric_ids: bool


class ListingPane(Scripted):
    """A listing with go to definition, uses and search.

    It calls `on_choose(position, came_from)` when the user chooses a line, where `came_from` is the
    line that a jump left, or else None. The history is the caller's, who hears of Alt+Left through
    `on_back()`. `views/pages/listing_margins.py` builds the margins.
    """

    _esm = script("virtual_list", "pages", "listing_pages", "listing_marks", "listing_pane")
    _frame = traitlets.Unicode().tag(sync=True)
    _outline = traitlets.Dict().tag(sync=True)
    _lines = traitlets.Dict().tag(sync=True)
    _results = traitlets.Dict().tag(sync=True)
    _choice = traitlets.Dict().tag(sync=True)
    _restored = traitlets.Dict().tag(sync=True)
    numeric_ids = traitlets.Bool(False).tag(sync=True)

    def __init__(
        self, on_choose: Callable[[int, int | None], object], on_back: Callable[[], object]
    ) -> None:
        super().__init__(_frame=listing_rows.frame_html())
        self._on_choose, self._on_back, self._serials = on_choose, on_back, count(1)
        self.batch: Batch | None = None
        self.position: int | None = None
        self.margin: Margin | None = None
        self.found = NOTHING
        self._scroll: Scroll | None = None
        self._request = ""
        self._line_pages, self._found_pages = self._pages_of(range(0)), self._pages_of(range(0))

    def show(self, batch: Batch | None, position: int | None, margin: Margin | None = None) -> None:
        """A batch of one module, or None for none.

        The same batch keeps its scroll and search. The pane scrolls only when another line is
        chosen, and that is out of sight.
        """
        is_new, has_new_margin = batch is not self.batch, margin is not self.margin
        self.batch, self.position, self.margin = batch, position, margin
        with self.hold_sync():
            if is_new:
                outline = {} if batch is None else listing_rows.outline(batch)
                self._outline = outline | {"serial": next(self._serials)}
                self._scroll, self._restored = None, {}
                self._set_found(NOTHING)
            if is_new or has_new_margin:
                self._line_pages = self._pages_of(range(len(batch.opcodes) if batch else 0), margin)
                self._lines = self._line_pages.opening(position or 0)
            self._send_choice()

    @property
    def state(self) -> ListingState:
        return ListingState(
            self.batch, self.position, self.margin, self.found, self._scroll, self.numeric_ids
        )

    def restore(self, state: ListingState) -> None:
        """Show again what was shown when `state` was taken. `show` may come before or after."""
        with self.hold_sync():
            self.show(state.batch, state.position, state.margin)
            self._set_found(state.found)
            self._scroll, self.numeric_ids = state.scroll, state.numeric_ids
            self._restored = {"serial": next(self._serials), "scroll": state.scroll}

    def on_fetch(self, serial: int, pages: list[int]) -> None:
        for each in (self._line_pages, self._found_pages):
            if serial == each.serial:
                self.send(each.answer(pages))

    def on_scroll(self, module: int, scroll: list[Any]) -> None:
        if self._showing(module):
            self._scroll = Scroll(*scroll)

    def on_choose(self, module: int, position: int, came_from: int | None, request: str) -> None:
        """The browser marks the line at once, and heeds no other choice until `request` is back."""
        self._request = request
        if (batch := self._showing(module)) and 0 <= position < len(batch.opcodes):
            self._choose(position, came_from)
        else:
            self._send_choice()

    def on_back(self) -> None:
        self._on_back()

    def on_search(self, module: int, query: str) -> None:
        if batch := self._showing(module):
            self._set_found(listing_search.search(batch, query), typed=True)

    def on_uses(self, module: int, id: int) -> None:
        if batch := self._showing(module):
            self._set_found(listing_search.uses(batch, id))

    def on_step(self, module: int, forward: bool) -> None:
        """To the next or the previous line that was found, and round at the ends."""
        positions = self.found.positions
        if self._showing(module) and len(positions):
            here = -1 if self.position is None else self.position
            index = positions.searchsorted(here, "right" if forward else "left") - (not forward)
            self._choose(int(positions[index % len(positions)]), self.position)

    def _showing(self, module: int) -> Batch | None:
        return self.batch if module == self._outline.get("serial") else None

    def _choose(self, position: int, came_from: int | None) -> None:
        self.position = position
        with self.hold_sync():
            self._send_choice()
            self._on_choose(position, None if came_from == position else came_from)

    def _send_choice(self) -> None:
        matches = np.flatnonzero(self.found.positions == self.position)
        batch, position = self.batch, self.position
        self._choice = {
            "position": position,
            "id": int(batch.scopes.result_id[position]) if batch and position is not None else 0,
            "match": int(matches[0]) if len(matches) else None,
            "request": self._request,
        }

    def _set_found(self, found: Found, typed: bool = False) -> None:
        """What was `typed` is not put back in the search box, where more may stand by now."""
        self.found, self._found_pages = found, self._pages_of(found.positions)
        facts = {"title": found.title, "query": found.query, "id": found.id, "typed": typed}
        with self.hold_sync():
            self._results = self._found_pages.opening(0) | facts
            self._send_choice()

    def _pages_of(self, positions: range | NDArray[Any], margin: Margin | None = None) -> Pages:
        batch = self.batch

        def html(rows: range) -> str:
            shown = np.asarray(positions[rows.start : rows.stop])
            return listing_rows.rows_html(batch, shown, margin) if batch else ""

        return Pages(len(positions), html)
