"""`NameList`: a list of any length, of which the browser holds only the rows around its view."""

from collections.abc import Callable, Sequence

import numpy as np
import traitlets
from numpy.typing import NDArray

from spvnb.views.core.html import printable
from spvnb.widgets.scripted import Scripted, script

WINDOW = 200
"""How many rows the browser holds."""


def _label(name: str) -> str:
    """On one line, and short enough for a tooltip."""
    text = printable(name)
    return text if len(text) <= 400 else f"{text[:99]}…{text[-300:]}"


class NameList(Scripted):
    """Lists some of a sequence of names, and gives `on_choice` the index of one that is chosen.

    A *row* is a place in the list. Each new list is another *edition*, so that a choice which was
    made in an earlier one can be told apart.
    """

    _esm = script("name_list")
    title = traitlets.Unicode().tag(sync=True)
    window = traitlets.Dict().tag(sync=True)
    """The `edition`, its `count` of rows, and the `labels` from the row `first` on."""
    chosen = traitlets.Int(None, allow_none=True).tag(sync=True)
    """A row. The browser moves its mark at once, and this follows."""

    def __init__(self, title: str, on_choice: Callable[[int], object]) -> None:
        self._action, self._edition = on_choice, 0
        self._names: Sequence[str] = ()
        self._listed: NDArray[np.intp] = np.empty(0, np.intp)
        super().__init__(title=title, window=self._window_around(0))

    def show(self, names: Sequence[str], listed: NDArray[np.intp], chosen: int | None) -> None:
        """List the names at these ascending indices, and mark the index `chosen` if it is one."""
        rows = [] if chosen is None else np.flatnonzero(listed == chosen).tolist()
        row = rows[0] if rows else None
        if names is not self._names or not np.array_equal(listed, self._listed):
            self._names, self._listed = names, listed
            self._edition += 1
        elif row == self.chosen:
            return  # The user may have scrolled elsewhere, and those rows must stay.
        with self.hold_sync():
            self.window, self.chosen = self._window_around(row or 0), row

    def on_scroll(self, row: int) -> None:
        self.window = self._window_around(row)

    def on_choose(self, edition: int, row: int) -> None:
        try:
            if edition == self._edition and 0 <= row < len(self._listed):
                self._action(int(self._listed[row]))
        finally:
            self.send({"answered": True})

    def _window_around(self, row: int) -> dict[str, object]:
        count = len(self._listed)
        # Its start moves in steps, so that choosing a neighbour seldom sends the labels again.
        first = max(0, min(row - row % (WINDOW // 4) - WINDOW // 2, count - WINDOW))
        labels = [_label(self._names[at]) for at in self._listed[first : first + WINDOW].tolist()]
        return {"edition": self._edition, "count": count, "first": first, "labels": labels}
