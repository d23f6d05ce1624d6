"""A function's graph with the way that an invocation took. A layout serves many steps."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch
from spvnb.views.graphs.blocks import Emphasis
from spvnb.views.graphs.control_flow import Options, control_flow
from spvnb.views.graphs.engine import Edge, GraphModel, Node, Tone, svg
from spvnb.views.graphs.engine.layout import Layout, lay_out


class Drawing(NamedTuple):
    svg: Markup
    rules: Markup
    """The styles that give it the theme's colours, inside `.sv-stepper-graph`."""
    width: float


class WayGraphs:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._laid_out: dict[int, list[tuple[GraphModel, Layout]]] = defaultdict(list)
        """By function. A large one is folded, and needs a layout for each part that is opened."""

    def draw(self, way: NDArray[np.intp]) -> Drawing:
        """`way` has the positions of the labels that were passed, the current one last."""
        model, layout = self._showing(int(cfg.blocks(self._batch).at(way[-1:])[0]))
        ids = self._batch.scopes.result_id[way].tolist()
        passed, taken = set(ids), set(pairwise(ids))

        def node(plain: Node) -> Node:
            tone: Tone | None = "accent" if plain.key in passed else None
            return replace(plain, tone=tone, highlight=plain.key == ids[-1], dim=False)

        def edge(plain: Edge) -> Edge:
            if [plain.source, plain.target] == ids[-2:]:
                return replace(plain, tone="warn", weight=0.7)
            if (plain.source, plain.target) in taken:
                return replace(plain, tone="accent", weight=0.35)
            return replace(plain, tone="muted", weight=0)

        model = replace(model, nodes=[*map(node, model.nodes)], edges=[*map(edge, model.edges)])
        inline = svg.drawing(model, layout)
        rules = svg.theme_rules(inline, ".sv-stepper-graph")
        return Drawing(Markup(inline), Markup(rules), layout.width)

    def _showing(self, block: int) -> tuple[GraphModel, Layout]:
        blocks = cfg.blocks(self._batch)
        function, key = int(blocks.functions[block]), int(blocks.ids[block])
        for model, layout in self._laid_out[function]:
            if any(node.key == key and not node.folded for node in model.nodes):
                return model, layout
        options = Options(instructions=False, emphasis=Emphasis(frozenset([block])))
        model = control_flow(self._batch, function, options)
        # The boxes around constructs already say where they merge, and the pane is narrow.
        model = replace(
            model,
            nodes=[_in_stepper(node) for node in model.nodes],
            edges=[edge for edge in model.edges if edge.data["kind"] not in ("merge", "continue")],
        )
        self._laid_out[function].append((model, lay_out(model)))
        return self._laid_out[function][-1]


def _in_stepper(node: Node) -> Node:
    """A stack's tip names an argument of `cfg`, which the stepper does not take."""
    return replace(node, tooltip="") if node.folded else replace(node, badges=())
