"""The lower half of the explorer: one module's views, which share a chosen instruction.

Only the open view is rendered, and a pane is made when its view first opens. A view that raises
`SpirvError` shows the message in its place.
A *jump* is a click that leads to another place, such as an id's definition; Back undoes it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any

import ipywidgets
import numpy as np
from markupsafe import Markup

from spvnb.analysis.control import cfg
from spvnb.analysis.control.function_lookup import find_function
from spvnb.support.errors import SpirvError
from spvnb.text.disassembler.tokens import instruction_tokens
from spvnb.views.core.html import macros, render, wrap
from spvnb.views.pages import inspectors, listing_margins
from spvnb.views.pages.listing import MOST_OPERANDS, short
from spvnb.views.pages.reflection import reflection_html
from spvnb.widgets import controls
from spvnb.widgets.clicks import clicked_position
from spvnb.widgets.graph_pane import GraphPane
from spvnb.widgets.html_pane import HtmlPane
from spvnb.widgets.listing_pane import ListingPane, ListingState
from spvnb.widgets.protocols import ModuleLike, RunLike
from spvnb.widgets.run_tab import Runs, RunTab

VIEWS = (
    *("summary", "listing", "words", "graph", "reflection"),
    *("instruction", "lint", "cost", "uniformity", "step"),
)
STILL_LINES, WORD_ROWS = 600, 150
_MARGINS = ("none", "lint", "cost", "uniformity", "run counts")
_COLOURS = [("constructs", None), ("cost", "cost"), ("uniformity", "uniformity")]


@dataclass
class Visit:
    """What the user has done in one module."""

    module: ModuleLike
    runs: Runs
    position: int | None = None
    function: int | None = None
    """The one that the graph shows."""
    history: list[int] = field(default_factory=list)
    """Where each jump came from."""
    listing: ListingState | None = None
    """Its search and scroll, while another visit has the pane."""

    @property
    def size(self) -> int:
        return len(self.module._batch.opcodes)

    @property
    def marked(self) -> list[int]:
        return [] if self.position is None else [self.position]


class Viewer:
    """`on_change` is called when the user chooses another view or instruction."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.visit: Visit | None = None
        self.view = VIEWS[0]
        self._inputs, self._on_change = controls.Inputs(), on_change
        self._page = HtmlPane(self._clicked, "[data-marked], .sv-words-marked")
        watch = self._inputs.watch
        tabs = ipywidgets.ToggleButtons(options=[(view.capitalize(), view) for view in VIEWS])
        self._tabs = watch(controls.styled(tabs, "tabs"), self.open)
        self._functions = watch(ipywidgets.Dropdown(description="Function"), self._draw_function)
        self._colours, self._margins = (
            watch(ipywidgets.Dropdown(description=name, options=options), lambda _: self._refresh())
            for name, options in (("Color", _COLOURS), ("Margin", _MARGINS))
        )
        self._slider = watch(ipywidgets.IntSlider(continuous_update=False), self.choose)
        self._line = controls.styled(ipywidgets.HTML(), "line")
        self._back = controls.button("↩ Back", "Return to where the last jump began", self.back)
        self._steps = [
            controls.button("←", "The instruction before", lambda: self._step(-1)),
            controls.button("→", "The next instruction", lambda: self._step(1)),
            controls.button("×", "Choose no instruction", lambda: self.choose(None)),
        ]
        self._choice = controls.row("position", self._back, self._line, self._slider, *self._steps)
        self._run = RunTab(self.choose)
        self._note = ipywidgets.HTML()
        self._panes = {"step": self._run.widget, "page": controls.styled(self._page, "view")}
        self._stack = ipywidgets.VBox([*self._panes.values(), self._note])
        self._open_pane = "page"
        rows = [
            controls.styled(ipywidgets.HTML(wrap(Markup(), "viewer")), "sheet"),
            controls.row("views", self._tabs),
            self._choice,
            controls.styled(self._stack, "pane"),
        ]
        self.widget = controls.styled(ipywidgets.VBox(rows), "viewer")

    @cached_property
    def _listing(self) -> ListingPane:
        pane = ListingPane(self.choose, self.back)
        self._add_pane("listing", pane, controls.row("options", self._margins))
        return pane

    @cached_property
    def _graph(self) -> GraphPane:
        pane = GraphPane(self.choose)
        self._add_pane("graph", controls.row("options", self._functions, self._colours), pane)
        return pane

    def _add_pane(self, view: str, *parts: Any) -> None:
        self._panes[view] = ipywidgets.VBox(parts)
        self._stack.children = (*self._panes.values(), self._note)

    @property
    def module(self) -> ModuleLike | None:
        return None if self.visit is None else self.visit.module

    @property
    def position(self) -> int | None:
        return None if self.visit is None else self.visit.position

    def show(self, module: ModuleLike | None, run: RunLike | None = None) -> None:
        """Another module, in the same view, with no instruction chosen."""
        self.resume(None if module is None else Visit(module, Runs(module, run)), self.view)

    def suspend(self) -> Visit | None:
        """What `resume` takes."""
        if self.visit and "listing" in self._panes:
            self.visit.listing = self._listing.state
        return self.visit

    def resume(self, visit: Visit | None, view: str) -> None:
        self.visit, self.view = visit, view
        if visit and visit.listing:
            self._listing.restore(visit.listing)
            visit.listing = None
        self._refresh()

    def open(self, view: str) -> None:
        controls.check_choice("view", view, VIEWS)
        self.resume(self.visit, view)
        self._on_change()

    def choose(self, position: int | None, came_from: int | None = None) -> None:
        """With `came_from`, it is a jump."""
        if (visit := self.visit) is None:
            if position is not None:
                raise SpirvError("no module is chosen, so there is no instruction to choose")
            return
        if position is not None:
            if not isinstance(position, Integral) or not 0 <= position < visit.size:
                cause = f"no instruction has the position {position!r}; there are {visit.size:,}"
                raise SpirvError(cause, source=visit.module.name)
            position = int(position)
            holder = int(cfg.functions(visit.module._batch).at(np.array([position]))[0])
            visit.function = holder if holder >= 0 else visit.function
        if came_from is not None and came_from != position:
            visit.history.append(came_from)
        visit.position = position
        self._refresh()
        self._on_change()

    def back(self) -> None:
        if self.visit and self.visit.history:
            self.choose(self.visit.history.pop())

    def use_run(self, run: RunLike | None) -> None:
        """In place of the seeded ones, which None brings back."""
        if self.visit:
            self.visit.runs.own = run
            self._refresh()

    def line(self) -> str:
        """The chosen instruction, as the listing spells it."""
        tokens = []
        if self.visit and self.visit.marked:
            (whole,) = instruction_tokens(self.visit.module._batch, self.visit.marked)
            tokens = [(short(text), kind) for text, kind in whole[: 2 * MOST_OPERANDS]]
        return render("chosen_line", tokens=tokens)

    def still(self) -> str:
        """The open view as static HTML."""
        match self._open_pane:
            case "listing" if self.visit:
                listing = self.visit.module.disassemble(limit=STILL_LINES)
                return listing.highlight(self.visit.marked)._repr_html_()
            case "graph":
                return self._graph.still()
            case "step":
                return self._run.still()
        return str(self._page.value)

    def _step(self, step: int) -> None:
        if self.visit and (size := self.visit.size):
            self.choose(0 if self.position is None else (self.position + step) % size)

    def _clicked(self, report: str) -> None:
        position = clicked_position(self.visit.module._batch, report) if self.visit else None
        if position is not None:
            self.choose(position, None if self.view == "words" else self.position)

    def _draw_function(self, number: int) -> None:
        if self.visit:
            self.visit.function = number
            self._refresh()

    def _refresh(self) -> None:
        controls.set_visible(self.widget, self.visit is not None)
        if (visit := self.visit) is None:
            self._open_pane, self._page.value = "page", ""
            return
        with self._inputs.ignored():
            self._tabs.value = self.view
            self._slider.max = max(visit.size - 1, 0)
            self._slider.value = visit.position or 0
            self._slider.readout = visit.position is not None
        self._back.disabled, self._steps[-1].disabled = not visit.history, visit.position is None
        self._line.value = self.line()
        controls.set_visible(self._choice, visit.size > 0)
        self._open_pane = self.view if self.view in ("listing", "graph", "step") else "page"
        note = ""
        try:
            note = self._draw(visit)
        except SpirvError as error:
            self._show_failure(str(error))
        except BaseException as error:
            # After an interrupt, say, the last view must not stay under the name of this one.
            self._show_failure(f"This view could not be drawn: {error!r}")
            raise
        finally:
            self._note.value = wrap(macros().note(note))
            controls.set_visible(self._note, bool(note))
            for name, pane in self._panes.items():
                controls.set_visible(pane, name == self._open_pane)

    def _show_failure(self, text: str) -> None:
        self._open_pane = "page"
        self._page.show(controls.part("message", text=text, tone="bad"))

    def _draw(self, visit: Visit) -> str:
        """Fills the pane of the open view, and gives a note to go below it."""
        module, position, batch, note = visit.module, visit.position, visit.module._batch, ""
        match self.view:
            case _ if not visit.size and self.view not in ("summary", "words"):
                raise SpirvError("the module has no instructions", source=module.name)
            case "listing":
                return self._draw_listing(visit)
            case "graph":
                return self._draw_graph(visit)
            case "step":
                return self._run.show(visit.runs, position)
            case "words":
                html = module.word_view(limit=WORD_ROWS).highlight(visit.marked)._repr_html_()
                tally = f"Showing {WORD_ROWS} of {visit.size:,} instructions."
                note = f"{tally} The slider moves to the others." * (visit.size > WORD_ROWS)
            case "reflection":
                html = _reflection_html(visit)
            case "instruction" if position is not None:
                html = module.explain(position)._repr_html_()
            case "instruction":
                html, note = "", "Choose an instruction to have it explained, operand by operand."
            case "lint":
                html = inspectors.lint_html(batch, position)
            case "cost":
                html = inspectors.cost_html(batch, position)
            case "uniformity":
                html = inspectors.uniformity_html(batch, position)
            case _:
                html = module._repr_html_()
        self._page.show(html, subject=f"{self.view} of {module.name!r}")
        return note

    def _draw_listing(self, visit: Visit) -> str:
        margin, note = None, ""
        try:
            margin = _margin(self._margins.value, visit)
        except SpirvError as error:
            note = str(error)
        self._listing.show(visit.module._batch, visit.position, margin)
        return note

    def _draw_graph(self, visit: Visit) -> str:
        batch = visit.module._batch
        count = len(cfg.functions(batch).ids)
        number = find_function(batch) if visit.function is None else visit.function
        options = controls.function_options(batch, number)
        self._inputs.offer(self._functions, options, number)
        self._graph.show(visit.module, number, visit.position, self._colours.value)
        return f"The list has {len(options):,} of {count:,} functions." * (len(options) < count)


def _margin(name: str, visit: Visit) -> listing_margins.Margin | None:
    match name:
        case "lint":
            return listing_margins.lint_margin(visit.module._batch)
        case "cost":
            return listing_margins.cost_margin(visit.module._batch)
        case "uniformity":
            return listing_margins.uniformity_margin(visit.module._batch)
        case "run counts":
            return visit.runs.margin(visit.position)
    return None


def _reflection_html(visit: Visit) -> str:
    """It marks the resources that the chosen instruction declares or accesses."""
    reflection, accesses = visit.module.reflect(), visit.module.accesses
    accessed = accesses["variable"][accesses["position"].isin(visit.marked)].dropna()
    declared = visit.module._batch.scopes.result_id[visit.marked]
    return reflection_html(reflection._module, reflection, {*accessed.tolist(), *declared.tolist()})
