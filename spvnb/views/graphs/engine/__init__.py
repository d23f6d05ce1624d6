"""The one engine that draws graphs. Build a `GraphModel`; `spvnb.Graph` does the rest.

    model = GraphModel(
        "main",
        [
            Node(5, "%entry", badges=[Badge("entry", "good")], tone="good",
                 lines=[[Token("OpBranch ", "opcode"), Token("%loop", "id")]]),
            Node(6, "%loop", cluster="loop", data={"depth": 1}),
        ],
        [Edge(5, 6), Edge(6, 6, label="true", tone="violet", back=True)],
        subtitle="2 blocks",
        clusters=[Cluster("loop", "loop", tone="violet")],
        legend=[LegendEntry("back edge", tone="violet", back=True)],
    )
    Graph(model)    # shows itself, and has .dot, .to_networkx() and .save()

`graph_model` explains every field. Graphviz places empty boxes, and we write the SVG. Layout takes
about 0.1 s for 100 nodes in nested clusters and up to 5 s for 300, so fold a graph to about 150
nodes and say so in its `note`.
"""

from spvnb.views.graphs.engine.graph_model import (
    Badge,
    Cluster,
    Edge,
    GraphModel,
    LegendEntry,
    Line,
    Node,
    Style,
    Token,
    Tone,
)

__all__ = [
    "Badge",
    "Cluster",
    "Edge",
    "GraphModel",
    "LegendEntry",
    "Line",
    "Node",
    "Style",
    "Token",
    "Tone",
]
