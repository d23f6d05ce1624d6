"""What the explorers are built from.

ipywidgets typesets a control's description as mathematics, so text from a module or a file never
goes there: only into options, which are plain text, and into templates, which escape it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets
import traitlets
from IPython.display import publish_display_data
from markupsafe import Markup

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch
from spvnb.support.errors import NotFoundError, did_you_mean
from spvnb.views.core.html import cut, printable, render, wrap
from spvnb.views.core.saving import Savable
from spvnb.views.graphs.blocks import function_title
from spvnb.widgets.scripted import Scripted, script

MOST_FUNCTIONS = 1000


def part(name: str, **context: object) -> str:
    """The macro of this name in explorer_parts.html.j2."""
    return render("explorer_parts", part=name, context=context)


def still(title: str, facts: str, view: str) -> str:
    """The still picture of an explorer that has one view and no list of modules."""
    return render("explorer", title=title, facts=facts, view=Markup(view))


def say(box: Any, text: str, tone: str) -> None:
    """Put a message in an HTML widget, which is hidden while there is none."""
    box.value = part("message", text=cut(text, 1000), tone=tone) if text else ""
    set_visible(box, bool(text))


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(f"sv-explorer-{name}")
    return widget


def row(name: str, *children: Any) -> Any:
    return styled(ipywidgets.Box(children), "row", name)


def button(label: str, tooltip: str, action: Callable[[], object]) -> Any:
    made = ipywidgets.Button(description=label, tooltip=tooltip)
    made.on_click(lambda _: action())
    return made


def set_visible(widget: Any, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def option_label(text: str) -> str:
    """On one line. A long name loses its middle, since either end may tell it from the others."""
    text = printable(text)
    return text if len(text) <= 120 else cut(text, 40) + text[-80:]


def function_options(batch: Batch, chosen: int) -> list[tuple[str, int]]:
    """The labels and numbers of as many functions as a menu can hold, and of the chosen one."""
    numbers = {*range(min(len(cfg.functions(batch).ids), MOST_FUNCTIONS)), chosen}
    return [(option_label(function_title(batch, number)), number) for number in sorted(numbers)]


def check_choice(noun: str, value: str, choices: Iterable[str]) -> None:
    known = list(choices)
    if value not in known:
        listed = ", ".join(known[:8]) + ", ..." * (len(known) > 8)
        hint = did_you_mean(str(value), known) or f"; there are: {listed or 'none'}"
        raise NotFoundError(f"there is no {noun} {value!r} here{hint}")


class Inputs:
    """Tells what the user does to controls from what the explorer itself does to them."""

    def __init__(self) -> None:
        self._depth = 0

    def watch(self, control: Any, action: Callable[[Any], object]) -> Any:
        """Give `action` each value that the user sets. Returns the control."""
        control.observe(lambda change: self._depth or action(change.new), "value")
        return control

    @contextmanager
    def ignored(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def offer(self, control: Any, options: list[tuple[str, Any]], value: Any) -> None:
        """Set a list's labelled options and its value, which is None unless among them."""
        with self.ignored():
            if tuple(options) != control.options:
                control.index = None  # new options reset it, which the browser must hear of
                control.options = tuple(options)
            control.value = value if any(value == each for _, each in options) else None


def display(bundle: dict[str, Any]) -> None:
    """Show what a `Live` gives as its MIME bundle, so that an export can show it too.

    If a notebook was saved with its widgets' state, nbconvert passes over the HTML and fetches the
    widgets' code from the network. A second, unseen output then finds the picture in that state.
    """
    publish_display_data(bundle)
    publish_display_data({"text/html": f"<script>{script('exported')}</script>", "text/plain": ""})


class KeyGuard(Scripted):
    """Keeps the keys that work an explorer's controls and panes from the notebook around it.

    Otherwise an arrow in a list would move to the next cell, and an X would cut this one.
    """

    _esm = script("key_guard")


class Live(Savable):
    """Shows as a widget where widgets run, and elsewhere as a static view of the same state."""

    def _assemble(self, *children: Any) -> None:
        sheet = styled(ipywidgets.HTML(wrap(Markup(), "explorer", "explorer_controls")), "sheet")
        self._root = ipywidgets.VBox([sheet, KeyGuard(), *children])
        self._root.add_class("spvnb").add_class("sv-explorer")
        self._root.add_traits(spvnb_still=traitlets.Unicode().tag(sync=True))

    @property
    def widget(self) -> Any:
        """The ipywidgets box that holds it all, to put in a layout of your own.

        An export shows the still picture only for an explorer that is displayed by itself.
        """
        return self._root

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self._root.model_id}
        self._root.spvnb_still = still = str(self._repr_html_())
        return {
            "application/vnd.jupyter.widget-view+json": view,
            "text/plain": repr(self),
            "text/html": still,
        }

    def _ipython_display_(self) -> None:
        display(self._repr_mimebundle_())
