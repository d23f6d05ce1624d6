"""The public face of every graph. Layout happens when a picture is first needed, and only once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from spvnb.support import toolchain
from spvnb.support.formats import Writers
from spvnb.views.core import html
from spvnb.views.core.saving import PICTURES, Savable, page_of
from spvnb.views.graphs.engine import GraphModel, dot, layout, svg

if TYPE_CHECKING:
    import graphviz
    import networkx
    import pandas as pd

    Blocks = int | str | Iterable[int | str] | pd.DataFrame

# Beyond these, layout would hold up a notebook for minutes.
_MAX_SHOWN_NODES = 1000
_MAX_SHOWN_EDGES = 2500


class Graph(Savable):
    """A graph that draws itself in a notebook, whether or not Graphviz is installed.

    Limits on its size hold for pictures and DOT, but not for `to_networkx`. `save` takes `.svg`,
    `.png`, `.pdf` and `.html`, and `.dot` or `.gv` for DOT text.

    Examples
    --------
    >>> graph = spvnb.examples()["teaching/for.frag.spv"].cfg()
    >>> graph
    <Graph 'main': 6 nodes, 8 edges>
    >>> graph.save("for.dot")
    """

    def __init__(self, model: GraphModel, whole: Callable[[], GraphModel] | None = None) -> None:
        self._model, self._whole = model, whole

    @property
    def dot(self) -> graphviz.Digraph:
        """The graph as a new `graphviz.Digraph`; its `source` is the DOT text."""
        from spvnb.views.graphs.engine.digraph import Digraph

        return Digraph(body=[f"\t{line}\n" for line in dot.labelled_statements(self._model)])

    def to_networkx(self) -> networkx.DiGraph[Any]:
        """Convert the graph for networkx.

        It is whole, also where the picture is folded or cut short.

        Returns
        -------
        networkx.DiGraph
            A `MultiDiGraph` if two nodes can have several edges. Nodes and edges have a `label`,
            and whatever else is known of them, as attributes.

        Examples
        --------
        >>> import networkx
        >>> graph = spvnb.examples()["teaching/call.frag.spv"].call_graph().to_networkx()
        >>> [graph.nodes[function]["label"] for function in networkx.topological_sort(graph)]
        ['main', 'hypotenuse', 'square']
        """
        import networkx

        model = self._whole() if self._whole else self._model
        graph: networkx.DiGraph[Any]
        graph = networkx.MultiDiGraph() if model.multigraph else networkx.DiGraph()
        graph.graph.update({"name": model.title, **model.data})
        graph.add_nodes_from((node.key, {"label": node.title, **node.data}) for node in model.nodes)
        graph.add_edges_from(
            (edge.source, edge.target, {"label": edge.label, **edge.data}) for edge in model.edges
        )
        return graph

    def _writers(self) -> Writers:
        model = self._model
        return {
            **{each: partial(self._picture, each) for each in PICTURES},
            "html": lambda: page_of(model.title, svg.fragment(model, self._layout)),
            "dot": lambda: self.dot.source,
        }

    def _picture(self, format: str) -> str | bytes:
        if format == "svg" or not layout.uses_dot():
            return svg.converted(svg.document(self._model, self._layout), format)
        flags = ["-Tpng", "-Gdpi=144"] if format == "png" else ["-Tpdf"]
        return toolchain.run("dot", flags, self.dot.source.encode(), timeout=layout.TIMEOUT).stdout

    @cached_property
    def _layout(self) -> layout.Layout:
        return layout.lay_out(self._model)

    def __repr__(self) -> str:
        model = self._model
        nodes, edges = html.plural(len(model.nodes), "node"), html.plural(len(model.edges), "edge")
        note = f". {html.printable(model.note)}" if model.note else ""
        return f"<Graph {html.cut(model.title)!r}: {nodes}, {edges}{note}>"

    def _repr_html_(self) -> str:
        model = self._model
        if not model.nodes:
            return svg.placeholder(model, "The graph is empty.")
        if len(model.nodes) > _MAX_SHOWN_NODES or len(model.edges) > _MAX_SHOWN_EDGES:
            return svg.placeholder(
                model,
                f"With {len(model.nodes):,} nodes and {len(model.edges):,} edges, the graph is too "
                "large to draw here. Use .save(), .dot or .to_networkx().",
            )
        return svg.fragment(model, self._layout)


def limited_graph(draw: Callable[[int | None], GraphModel], limit: int | None) -> Graph:
    """`draw` takes the most nodes to show, or None for all."""
    return Graph(draw(limit), partial(draw, None))
