"""A graph whose picture may be folded or cut short, while networkx still gets all of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from spvnb.api.graph import Graph
from spvnb.views.graphs.engine import GraphModel

if TYPE_CHECKING:
    import networkx


class AbridgedGraph(Graph):
    """A graph that draws itself in a notebook. Limits on its size hold for pictures and DOT."""

    def __init__(self, model: GraphModel, whole: Callable[[], GraphModel]) -> None:
        super().__init__(model)
        self._whole = whole

    def to_networkx(self) -> networkx.DiGraph[Any]:
        """The whole graph, also where the picture is folded or cut short.

        It is a `MultiDiGraph` for control flow, where two blocks can have several edges.
        """
        return Graph(self._whole()).to_networkx()
