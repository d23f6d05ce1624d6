"""`PassExplorer`: a module from pass to pass. Only the step in view is diffed or drawn."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import ipywidgets
import numpy as np
import pandas as pd
from markupsafe import Markup

from spvnb.analysis.control import cfg
from spvnb.analysis.control.function_lookup import find_function
from spvnb.support.errors import SpirvError
from spvnb.views.core import palette
from spvnb.views.core.html import plural, render
from spvnb.views.graphs.blocks import Emphasis
from spvnb.views.graphs.control_flow import Options, drawn, folding_of
from spvnb.views.graphs.engine import svg
from spvnb.views.graphs.engine.layout import lay_out
from spvnb.views.pages.passes import Report, diff_advice
from spvnb.widgets import controls
from spvnb.widgets.html_pane import HtmlPane
from spvnb.widgets.protocols import ModuleLike

_VIEWS = ("diff", "graph")
_DIFF_LINES = 200
_CHANGED_LINES = f'.sv-drawing [fill="{palette.THEME["mark"].light}"]'


class _DiffLike(Protocol):
    @property
    def before(self) -> ModuleLike: ...

    @property
    def after(self) -> ModuleLike: ...

    @property
    def changes(self) -> pd.DataFrame: ...

    @property
    def ids(self) -> pd.DataFrame: ...

    def _html(self, limit: int | None, advice: str) -> str: ...


class PassExplorer(controls.Live):
    """What `module.passes().explore()` gives. End a cell with it to use it.

    `step`, `view` and `all_steps` hold what is selected. Set one and the widget follows.

    Examples
    --------
    >>> module = spvnb.examples()["glsl/blur.frag.spv"]
    >>> explorer = module.passes("-O").explore()  # needs spirv-opt
    >>> explorer.step, explorer.view = "ssa-rewrite", "graph"
    >>> explorer
    <spvnb.PassExplorer of 'glsl/blur.frag.spv': graph of step ... ssa-rewrite (...)>
    """

    def __init__(
        self,
        report: Report,
        find_step: Callable[[int | str], int],
        diff_of: Callable[[int], _DiffLike],
        step: int | str | None,
        view: str,
    ) -> None:
        controls.check_choice("view", view, _VIEWS)
        self._report, self._find_step, self._diff_of = report, find_step, diff_of
        self._busy: list[int] = report.table["step"][report.table["changed"] > 0].tolist()
        self._view, self._all_steps = view, False
        self._function: int | None = None
        self._pane = controls.styled(HtmlPane(lambda _: None, _CHANGED_LINES), "pane")
        self._inputs = controls.Inputs()

        def control(widget: Any, name: str, attribute: str) -> Any:
            action = partial(setattr, self, attribute)
            return self._inputs.watch(controls.styled(widget, name), action)

        tabs = ipywidgets.ToggleButtons(options=[(each.capitalize(), each) for each in _VIEWS])
        idle = ipywidgets.Checkbox(description="Steps that change nothing", indent=False)
        self._tabs, self._idle = control(tabs, "tabs", "view"), control(idle, "idle", "all_steps")
        self._steps = control(ipywidgets.Dropdown(description="Step"), "steps", "step")
        self._functions = self._inputs.watch(
            ipywidgets.Dropdown(description="Function"), self._draw
        )
        self._back = controls.button("←", "The step before", lambda: self._move(-1))
        self._on = controls.button("→", "The next step", lambda: self._move(1))
        title = controls.part("title", title=report.title, facts=report.headline)
        self._assemble(
            controls.row("heading", controls.styled(ipywidgets.HTML(title), "title")),
            controls.row("stepping", self._back, self._on, self._steps, self._idle),
            controls.row("views", self._tabs, self._functions),
            self._pane,
        )
        self.step = [*self._busy, 0][0] if step is None else step

    @property
    def step(self) -> int:
        """The number of the step in view, as in the column `step` of the passes' table.

        Set it to a number, or to a pass' name.
        """
        return self._step

    @step.setter
    def step(self, step: int | str) -> None:
        self._step = self._find_step(step)
        self._diff = self._diff_of(self._step)
        self._refresh()

    @property
    def view(self) -> str:
        """The open tab, "diff" or "graph".

        The graph is one function's control flow before and after the step, with changes marked.
        """
        return self._view

    @view.setter
    def view(self, view: str) -> None:
        controls.check_choice("view", view, _VIEWS)
        self._view = view
        self._refresh()

    @property
    def all_steps(self) -> bool:
        """Whether the list and the arrows include the steps that changed nothing."""
        return self._all_steps

    @all_steps.setter
    def all_steps(self, all_steps: bool) -> None:
        self._all_steps = bool(all_steps)
        self._refresh()

    def __repr__(self) -> str:
        return f"<spvnb.PassExplorer of {self._report.subject!r}: {self.view} of step {self._here}>"

    def _repr_html_(self) -> str:
        facts = f"{self._report.subject}; step {self._here}"
        return controls.still(self._report.title, facts, self._pane.value)

    @property
    def _here(self) -> str:
        return self._labels([self._step])[0]

    @property
    def _offered(self) -> list[int]:
        every = range(len(self._report.table))
        return sorted({*(every if self._all_steps else self._busy), self._step})

    def _labels(self, steps: list[int]) -> list[str]:
        rows, labels = self._report.of_metric("instructions"), []
        for step in steps:
            before, after = rows[step]["before"], rows[step]["after"]
            effect = f"{before:,} → {plural(after, 'instruction')}"
            if before == after:
                effect = "as many instructions" if step in self._busy else "no change"
            labels.append(controls.option_label(f"{step}. {rows[step]['pass_name']} ({effect})"))
        return labels

    def _move(self, by: int) -> None:
        offered = self._offered
        if 0 <= (place := offered.index(self._step) + by) < len(offered):
            self.step = offered[place]

    def _draw(self, function: int) -> None:
        self._function = function
        self._refresh()

    def _refresh(self) -> None:
        offered = self._offered
        options = list(zip(self._labels(offered), offered, strict=True))
        self._inputs.offer(self._steps, options, self._step)
        with self._inputs.ignored():
            self._tabs.value, self._idle.value = self._view, self._all_steps
        self._back.disabled, self._on.disabled = self._step == offered[0], self._step == offered[-1]
        controls.set_visible(self._functions, self._view == "graph")
        try:
            graphs = self._graphs() if self._view == "graph" else {}
            diff = "" if graphs else Markup(self._diff._html(_DIFF_LINES, diff_advice(self._step)))
        except SpirvError as error:
            graphs, diff = {}, controls.part("message", text=str(error), tone="bad")
        html = render("pass_step", "passes", "explorer", graphs=graphs, diff=diff)
        # From step to step, a function's graphs stay where they are scrolled to.
        self._pane.show(html, f"graph {self._function}" if graphs else f"diff {self._step}")

    def _graphs(self) -> dict[str, str]:
        """Of the chosen function or, once a pass has removed that, of the entry point."""
        diff, batch = self._diff, self._diff.before._batch
        ids = cfg.functions(batch).ids.tolist()
        chosen = ids[ids.index(self._function) if self._function in ids else find_function(batch)]
        options = [
            (text, ids[n]) for text, n in controls.function_options(batch, ids.index(chosen))
        ]
        self._inputs.offer(self._functions, options, chosen)
        partners = diff.ids.dropna().set_index("before_id")["after_id"]
        graphs = {"Before": self._graph("before", chosen)}
        if chosen in partners:
            graphs["After"] = self._graph("after", partners[chosen])
        else:
            graphs["After"] = controls.part("message", text="The function is gone.", tone="muted")
        return graphs

    def _graph(self, side: str, function: int) -> str:
        batch = getattr(self._diff, side)._batch
        changed = self._diff.changes[f"{side}_position"].dropna().to_numpy(np.int64)
        number, blocks = find_function(batch, function), cfg.blocks(batch).at(changed)
        inside = np.isin(blocks, cfg.functions(batch).blocks_of(number))
        marks = Emphasis(frozenset(blocks[inside].tolist()), frozenset(changed[inside].tolist()))
        options = Options(emphasis=marks)
        folding = folding_of(batch, number, options)
        advice = f"Parts are folded. passes.diff({self._step}).{side}.explore() opens any of them."
        note = advice if folding.hidden or folding.has_gaps else ""
        model = drawn(batch, number, options, replace(folding, note=note))
        if not model.nodes:
            return controls.part("message", text="The function has no body.", tone="muted")
        return Markup(svg.fragment(model, lay_out(model)))
