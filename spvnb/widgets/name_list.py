"""`NameList`: a list of any length, of which the browser holds only the pages that it has shown."""

from collections.abc import Callable, Sequence

import numpy as np
import traitlets
from numpy.typing import NDArray

from spvnb.views.core.html import printable
from spvnb.widgets.pages import Pages
from spvnb.widgets.scripted import Scripted, script


def _label(name: str) -> str:
    """On one line, and short enough for a tooltip."""
    text = printable(name)
    return text if len(text) <= 400 else f"{text[:99]}…{text[-300:]}"


class NameList(Scripted):
    """Lists some of a sequence of names, and gives `on_choice` the index of one that is chosen.

    A *row* is a place in the list.
    """

    _esm = script("virtual_list", "pages", "name_list")
    title = traitlets.Unicode().tag(sync=True)
    rows = traitlets.Dict().tag(sync=True)
    chosen = traitlets.Int(None, allow_none=True).tag(sync=True)
    """A row. The browser moves its mark at once, and this follows."""

    def __init__(self, title: str, on_choice: Callable[[int], object]) -> None:
        self._action = on_choice
        self._names: Sequence[str] = ()
        self._listed: NDArray[np.intp] = np.empty(0, np.intp)
        self._pages = Pages(0, self._labels)
        super().__init__(title=title, rows=self._pages.opening(0))

    def show(self, names: Sequence[str], listed: NDArray[np.intp], chosen: int | None) -> None:
        """List the names at these ascending indices, and mark the index `chosen` if it is one."""
        found = [] if chosen is None else np.flatnonzero(listed == chosen).tolist()
        with self.hold_sync():
            self.chosen = found[0] if found else None
            if names is not self._names or not np.array_equal(listed, self._listed):
                self._names, self._listed = names, listed
                self._pages = Pages(len(listed), self._labels)
            self.rows = self._pages.opening(self.chosen or 0)

    def on_fetch(self, serial: int, pages: list[int]) -> None:
        if serial == self._pages.serial:
            self.send(self._pages.answer(pages))

    def on_choose(self, serial: int, row: int) -> None:
        try:
            if serial == self._pages.serial and 0 <= row < len(self._listed):
                self._action(int(self._listed[row]))
        finally:
            self.send({"answered": True})

    def _labels(self, rows: range) -> list[str]:
        return [_label(self._names[at]) for at in self._listed[rows].tolist()]
