"""The upper half of the explorer: filters, the modules that pass them, and their opcodes."""

from collections.abc import Callable, Mapping
from functools import partial

import ipywidgets
import numpy as np

from spvnb.views.core.html import plural
from spvnb.widgets import controls
from spvnb.widgets.corpus_index import CorpusIndex
from spvnb.widgets.html_pane import HtmlPane
from spvnb.widgets.name_list import NameList

BARS = 12
FACETS = ("stage", "generator", "capability", "opcode")


class Chooser:
    """`on_filter` is told of the filters that the user changes, and `on_choice` of a module."""

    def __init__(
        self, on_filter: Callable[[dict[str, str | None]], None], on_choice: Callable[[int], None]
    ) -> None:
        self._inputs, self._on_filter = controls.Inputs(), on_filter
        self._list = controls.styled(NameList("Modules", on_choice), "modules")
        self._bars = controls.styled(HtmlPane(self._bar_clicked), "histogram")
        self._fields = {
            "name": ipywidgets.Text(description="Name", placeholder="contains…"),
            **{facet: ipywidgets.Dropdown(description=facet.capitalize()) for facet in FACETS},
        }
        for key, field in self._fields.items():
            self._inputs.watch(controls.styled(field, key), partial(self._changed, key))
        clear = partial(on_filter, dict.fromkeys(self._fields))
        self._clear = controls.button("Clear", "Remove every filter", clear)
        caption = ipywidgets.HTML(controls.part("caption", title="Modules"))
        self._rows = (
            controls.row("filters", *self._fields.values(), self._clear),
            controls.row("columns", ipywidgets.VBox([caption, self._list]), self._bars),
        )
        self.widget = ipywidgets.VBox()

    def open(self, index: CorpusIndex) -> None:
        self.index = index
        self.filters: dict[str, str] = {}
        for facet in FACETS:
            names = [(controls.option_label(name), name) for name in index.facets[facet].choices]
            self._inputs.offer(self._fields[facet], [("any", ""), *names], "")
        self.widget.children = self._rows if len(index.names) > 1 else ()
        controls.set_visible(self.widget, bool(self.widget.children))
        self.filter({})

    def filter(self, changes: Mapping[str, str | None]) -> None:
        """Change these filters, or none of them if one is wrong."""
        wanted = {**self.filters, **changes}
        filters = {key: value for key in self._fields if (value := wanted.get(key))}
        facets = {facet: filters[facet] for facet in FACETS if facet in filters}
        for facet, value in facets.items():
            controls.check_choice(facet, value, self.index.facets[facet].choices)
        marks = self.index.matching(filters.get("name", ""), facets)
        self.filters, self.matches = filters, np.flatnonzero(marks)
        self.histogram = self.index.histogram(marks)
        with self._inputs.ignored():
            for key, field in self._fields.items():
                field.value = filters.get(key, "")
        self._clear.disabled = not filters
        self._bars.value = self.bars()

    def list_around(self, chosen: int | None) -> None:
        """List the matches, with the chosen module marked and in sight."""
        self._list.show(self.index.names, self.matches, chosen)

    def caption(self, listed: int) -> str:
        """For a still picture, which lists only so many."""
        is_cut = listed < len(self.matches)
        note = f"{listed:,} of {len(self.matches):,} are listed" if is_cut else ""
        return controls.part("caption", title="Modules", note=note)

    def bars(self) -> str:
        return controls.part(
            "histogram",
            rows=self.histogram.head(BARS).to_dict("records"),
            total=len(self.histogram),
            compared=len(self.matches) < len(self.index.names),
            chosen=self.filters.get("opcode"),
        )

    def tally(self) -> str:
        """How many modules pass, in words."""
        everything = plural(len(self.index.names), "module")
        return f"{len(self.matches):,} of {everything}" if self.filters else everything

    def _changed(self, key: str, value: str | None) -> None:
        self._on_filter({key: value})

    def _bar_clicked(self, opcode: str) -> None:
        if opcode in self.index.facets["opcode"].choices:
            self._changed("opcode", None if opcode == self.filters.get("opcode") else opcode)
