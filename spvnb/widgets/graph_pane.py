"""The explorer's control-flow graph."""

from collections.abc import Callable

import numpy as np
import traitlets

from spvnb.analysis.control import cfg
from spvnb.views.graphs.blocks import Emphasis
from spvnb.views.graphs.control_flow import Options, control_flow
from spvnb.views.graphs.engine import layout, svg
from spvnb.widgets.protocols import ModuleLike
from spvnb.widgets.scripted import Scripted, script


class GraphPane(Scripted):
    """`on_choose` is given the position of a line or a block that the user clicks."""

    _esm = script("graph_pane")
    _drawing = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_choose: Callable[[int], object]) -> None:
        super().__init__()
        self._on_choose = on_choose

    def show(
        self, module: ModuleLike, function: int, position: int | None, colour_by: str | None = None
    ) -> None:
        """`function` is a number in the batch, and `colour_by` is the `color` of `Module.cfg`.

        The pane itself says so if the position is in no block of the function. It raises
        `SpirvError` if the function cannot be drawn.
        """
        batch, positions = module._batch, [] if position is None else [position]
        blocks = cfg.blocks(batch).at(np.array(positions, np.int64)).tolist()
        emphasis = Emphasis(frozenset(blocks), frozenset(positions))
        model = control_flow(batch, function, Options(emphasis=emphasis, color=colour_by))
        self._drawing = svg.fragment(model, layout.lay_out(model))

    def still(self) -> str:
        """The HTML of a static view of what is shown. It needs no new layout."""
        return self._drawing
