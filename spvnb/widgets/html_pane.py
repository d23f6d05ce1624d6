"""`HtmlPane`: HTML from a template, whose clicks reach Python."""

from collections.abc import Callable

import traitlets

from spvnb.widgets.scripted import Scripted, script


class HtmlPane(Scripted):
    """A click or Enter on an element with `data-report` calls `on_click` with that text.

    An image with `data-grid="COLUMNS ROWS"` reports the column and the row instead. A report can
    arrive after `value` has changed, so `on_click` must ignore one that no longer means anything.

    For as long as `subject` stays the same, a new `value` keeps what is scrolled and unfolded. The
    elements that match the selector `marks` are brought into sight, and their folds are opened.
    """

    _esm = script("html_pane")
    value = traitlets.Unicode().tag(sync=True)
    subject = traitlets.Unicode().tag(sync=True)
    marks = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_click: Callable[[str], object], marks: str = "[data-marked]") -> None:
        super().__init__(marks=marks)
        self._action = on_click

    def show(self, html: str, subject: str = "") -> None:
        """Set both in one message."""
        with self.hold_sync():
            self.subject, self.value = subject, html

    def on_click(self, report: str) -> None:
        self._action(report)
