"""The lower half of the explorer: one module's views, which share a chosen instruction.

Only the open view is rendered. One that raises `SpirvError` shows the message in its place.
"""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import ipywidgets
import numpy as np
from markupsafe import Markup

from spvnb.analysis.control import cfg
from spvnb.analysis.control.function_lookup import find_function
from spvnb.support.errors import SpirvError
from spvnb.text.disassembler.tokens import instruction_tokens
from spvnb.views.core.html import render, wrap
from spvnb.views.graphs.blocks import function_title
from spvnb.views.pages.listing import MOST_OPERANDS, short
from spvnb.widgets import controls
from spvnb.widgets.clicks import clicked_position
from spvnb.widgets.protocols import Markable, ModuleLike, Shown

VIEWS = ("summary", "listing", "words", "graph", "reflection", "instruction")
LISTING_LINES, WORD_ROWS = 600, 150
MOST_OPTIONS = 1000


def _part(name: str, **context: object) -> str:
    return render("viewer_parts", part=name, context=context)


class Viewer:
    """`on_change` is called when the user chooses another view or instruction."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.module: ModuleLike | None = None
        self.position: int | None = None
        self.view = VIEWS[0]
        self._function: int | None = None
        self._list_in_use: Any = None
        self.html = ""
        self._inputs, self._on_change = controls.Inputs(), on_change
        watch = self._inputs.watch
        tabs = ipywidgets.ToggleButtons(options=[(view.capitalize(), view) for view in VIEWS])
        self._tabs = watch(controls.styled(tabs, "tabs"), self.open)
        self._functions = watch(ipywidgets.Dropdown(description="Function"), self._draw_function)
        self._resources = watch(ipywidgets.Dropdown(description="Resource"), self.choose)
        self._slider = watch(ipywidgets.IntSlider(continuous_update=False), self.choose)
        self._line = controls.styled(ipywidgets.HTML(), "line")
        self._pane = ipywidgets.HTML()
        self._steps = [
            controls.button("←", "The instruction before", lambda: self._step(-1)),
            controls.button("→", "The next instruction", lambda: self._step(1)),
            controls.button("×", "Choose no instruction", lambda: self.choose(None)),
        ]
        self.widget = controls.styled(
            ipywidgets.VBox(
                [
                    controls.styled(ipywidgets.HTML(wrap(Markup(), "viewer")), "sheet"),
                    controls.row("views", self._tabs, self._functions, self._resources),
                    controls.row("position", self._line, self._slider, *self._steps),
                    controls.clickable("pane", [self._pane], self._clicked),
                ]
            ),
            "viewer",
        )

    def show(self, module: ModuleLike | None) -> None:
        """Another module, in the same view, with no instruction chosen."""
        self.module, self.position, self._function = module, None, None
        self._refresh()

    def open(self, view: str) -> None:
        controls.check_choice("view", view, VIEWS)
        self.view = view
        self._refresh()
        self._on_change()

    def choose(self, position: int | None) -> None:
        if position is not None:
            if self.module is None:
                raise SpirvError("no module is chosen, so there is no instruction to choose")
            if not isinstance(position, Integral) or not 0 <= position < self._size:
                cause = f"no instruction has the position {position!r}; there are {self._size:,}"
                raise SpirvError(cause, source=self.module.name)
            position = int(position)
            holder = int(cfg.functions(self.module._batch).at(np.array([position]))[0])
            self._function = holder if holder >= 0 else self._function
        self.position = position
        self._refresh()
        self._on_change()

    def line(self) -> str:
        """The chosen instruction, as the listing spells it."""
        tokens = []
        if self.module is not None and self.position is not None:
            (whole,) = instruction_tokens(self.module._batch, [self.position])
            tokens = [(short(text), kind) for text, kind in whole[: 2 * MOST_OPERANDS]]
        return _part("line", tokens=tokens)

    @property
    def _size(self) -> int:
        return 0 if self.module is None else len(self.module._batch.opcodes)

    @property
    def _marked(self) -> list[int]:
        return [] if self.position is None else [self.position]

    def _step(self, step: int) -> None:
        if self._size:
            self.choose(0 if self.position is None else (self.position + step) % self._size)

    def _clicked(self, report: str) -> None:
        kind, _, name = report.partition(" ")
        position = None
        if kind == "resource" and self._list_in_use is self._resources:
            position = dict(reversed(self._resources.options)).get(name)
        elif self.module is not None:
            position = clicked_position(self.module._batch, report, self.position)
        if position is not None:
            self.choose(position)

    def _draw_function(self, number: int) -> None:
        self._function = number
        self._refresh()

    def _refresh(self) -> None:
        controls.set_visible(self.widget, self.module is not None)
        with self._inputs.ignored():
            self._tabs.value = self.view
            self._slider.max = max(self._size - 1, 0)
            self._slider.value = self.position or 0
            self._slider.readout = self.position is not None
        self._steps[-1].disabled = self.position is None
        self._line.value = self.line()
        self.html, note, self._list_in_use = "", "", None
        if self.module is not None:
            try:
                shown, note = self._render(self.module)
                self.html = shown._repr_html_() if shown is not None else ""
            except SpirvError as error:
                self.html = controls.part("message", text=str(error), tone="bad")
        for control in (self._functions, self._resources):
            controls.set_visible(control, control is self._list_in_use)
        resource = self._resources.label if self._resources is self._list_in_use else ""
        subject = self.module and f"{self.view} of {self.module.name}"
        self._pane.value = _part(
            "pane", view=Markup(self.html), note=note, subject=subject, resource=resource
        )

    def _render(self, module: ModuleLike) -> tuple[Shown | None, str]:
        """The open view, and a note to go below it."""
        match self.view:
            case "listing":
                return self._excerpt(module.disassemble(limit=LISTING_LINES), LISTING_LINES)
            case "words":
                return self._excerpt(module.word_view(limit=WORD_ROWS), WORD_ROWS)
            case "graph":
                return self._graph(module)
            case "reflection":
                return self._reflection(module), ""
            case "instruction" if self.position is None:
                return None, "Choose an instruction to have it explained, operand by operand."
            case "instruction" if self.position is not None:
                return module.explain(self.position), ""
        return module, ""

    def _excerpt(self, whole: Markable, limit: int) -> tuple[Shown, str]:
        note = f"Showing {limit:,} of {self._size:,} instructions. The slider moves to the others."
        return whole.highlight(self._marked), note if self._size > limit else ""

    def _graph(self, module: ModuleLike) -> tuple[Shown, str]:
        batch = module._batch
        functions, blocks = cfg.functions(batch), cfg.blocks(batch)
        number = find_function(batch) if self._function is None else self._function
        numbers = sorted({*range(min(len(functions.ids), MOST_OPTIONS)), number})
        self._offer(self._functions, {n: function_title(batch, n) for n in numbers}, number)
        enclosing = blocks.at(np.array(self._marked, np.int64)).tolist()
        is_inside = any(block in functions.blocks_of(number) for block in enclosing)
        notes = []
        if self._marked and not is_inside:
            notes.append("The chosen instruction is in no block of this function.")
        if len(numbers) < len(functions.ids):
            notes.append(f"The list has {len(numbers):,} of {len(functions.ids):,} functions.")
        marked = self._marked if is_inside else []
        return module.cfg(int(functions.ids[number]), highlight_positions=marked), " ".join(notes)

    def _reflection(self, module: ModuleLike) -> Shown:
        """The list beside it names the resource that the instruction declares or accesses."""
        reflection, results = module.reflect(), module._batch.scopes.result_id
        resources = reflection.resources.drop_duplicates("id").head(MOST_OPTIONS)
        names, current = {}, self.position
        accesses = module.accesses
        accessed = set(accesses["variable"][accesses["position"].isin(self._marked)].dropna())
        for variable, name in zip(resources["id"], resources["name"], strict=True):
            declared = int(np.argmax(results == variable))
            names[declared] = name if isinstance(name, str) and name else f"%{variable}"
            current = declared if variable in accessed else current
        self._offer(self._resources, names, current)
        return reflection

    def _offer(self, control: Any, names: dict[int, str], value: int | None) -> None:
        options = [(controls.option_label(name), key) for key, name in names.items()]
        self._inputs.offer(control, options, value)
        self._list_in_use = control if options else None
