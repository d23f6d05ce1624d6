"""The explorer's control-flow graph, which pans, zooms and unfolds.

Python lays it out and knows what is open. The browser alone knows the pan and the zoom, and each
drawing tells it where to lie, so that the box that was clicked stays where it was.
"""

from collections.abc import Callable

import traitlets

from spvnb.support.errors import SpirvError
from spvnb.views.core.html import render
from spvnb.views.graphs.clickable import ClickableGraph
from spvnb.views.graphs.unfolding import Unfolding
from spvnb.widgets.protocols import ModuleLike
from spvnb.widgets.scripted import Scripted, script


class GraphPane(Scripted):
    """`on_choose` is given the position of a line or a block that the user clicks."""

    _esm = script("viewport", "graph_pane")
    _frame = traitlets.Unicode().tag(sync=True)
    _drawing = traitlets.Dict().tag(sync=True)
    _mark = traitlets.Dict().tag(sync=True)

    def __init__(self, on_choose: Callable[[int], object]) -> None:
        super().__init__(_frame=str(render("graph_pane")))
        self._on_choose = on_choose
        self._unfolding: Unfolding | None = None
        self._graph: ClickableGraph | None = None
        self._position: int | None = None
        self._subject = 0
        """Changes whenever the view starts afresh, as with another function."""

    def show(
        self, module: ModuleLike, function: int, position: int | None, colour_by: str | None = None
    ) -> None:
        """`function` is a number in the batch, and `colour_by` is the `color` of `Module.cfg`.

        For the same function, pan, zoom and what is unfolded stay. A newly chosen instruction is
        brought into view, and the pane says so if it is in no block of the function.
        """
        unfolding, batch = self._unfolding, module._batch
        if unfolding is None or unfolding.batch is not batch or unfolding.function != function:
            unfolding = Unfolding(batch, function)
        is_new = unfolding is not self._unfolding
        if position is not None and (is_new or position != self._position):
            unfolding.reveal(position)
        anchor = unfolding.block_at(self._position)
        self._update(unfolding, colour_by, position, anchor, afresh=is_new)

    def still(self) -> str:
        """The HTML of a static view of what is shown. It needs no new layout."""
        return self._graph.still(self._position) if self._graph else ""

    def on_click(self, subject: int, name: str, central: str = "") -> None:
        """`name` is that of a target in the drawing, or of a button: "code" or "reset".

        After a button, the target `central`, which is in the middle of the window, stays there.
        """
        try:
            if self._unfolding and self._graph and subject == self._subject:
                self._click(self._unfolding, self._graph, name, central)
        except SpirvError as error:  # Nobody would see an exception from a message's handler.
            self._mark = self._mark | {"note": str(error)}
        finally:
            self.send({"answered": name})

    def _click(self, unfolding: Unfolding, graph: ClickableGraph, name: str, central: str) -> None:
        target = graph.targets.get(name)
        chosen = target.position if target else None
        if chosen is not None:
            unfolding.reveal(chosen)
        elif target and target.change and graph.folding is unfolding.folding:
            target.change()
        elif name == "code":
            unfolding.toggle_code()
        elif name == "reset":
            unfolding.reset()
        position = self._position if chosen is None else chosen
        steady = target or graph.targets.get(central)
        anchor = steady.block if steady else None
        self._update(unfolding, graph.color, position, anchor, afresh=name == "reset")
        if chosen is not None:
            self._on_choose(chosen)

    def _update(
        self,
        unfolding: Unfolding,
        color: str | None,
        position: int | None,
        anchor: int | None,
        *,
        afresh: bool,
    ) -> None:
        """The block `anchor`, or else the first, keeps its place on the screen."""
        graph = old = self._graph
        if graph is None or graph.folding is not unfolding.folding or graph.color != color:
            graph = ClickableGraph(unfolding, color)
        self._unfolding, self._graph, self._position = unfolding, graph, position
        self._subject += afresh
        is_elsewhere = position is not None and unfolding.block_at(position) is None
        with self.hold_sync():
            if graph is not old:
                self._drawing = {
                    "subject": self._subject,
                    "html": str(graph.html()),
                    "box": self._place(graph, None if afresh else old, anchor),
                    "code": unfolding.lists_code,
                }
            self._mark = {
                "position": position,
                "target": graph.target_of(position),
                "note": "The chosen instruction is in no block of this function." * is_elsewhere,
            }

    def _place(
        self, graph: ClickableGraph, old: ClickableGraph | None, anchor: int | None
    ) -> dict[str, float]:
        x = y = 0.0
        if old is not None:
            across, down = graph.shift_from(old, anchor)
            x, y = self._drawing["box"]["x"] - across, self._drawing["box"]["y"] - down
        return {"x": x, "y": y, "width": graph.layout.width, "height": graph.layout.height}
