"""Where everything goes: from `dot` if it is on PATH, else from Graphviz built for WebAssembly.

Coordinates are CSS pixels from the top left. The same model and Graphviz give the same layout.
"""

import json
import math
import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from spvnb.support import toolchain
from spvnb.support.errors import warn
from spvnb.views.graphs.engine import dot
from spvnb.views.graphs.engine import metrics as text
from spvnb.views.graphs.engine.graph_model import GraphModel

Point = tuple[float, float]

MARGIN = 6
TIMEOUT = 300
QUICK_NODES, QUICK_EDGES = 150, 300
"""About what Graphviz lays out in a second. Twice as much can take it many times as long."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Route(NamedTuple):
    curve: list[Point]  # a cubic Bézier spline, from the source to the base of the arrowhead
    tip: Point
    label: Point


@dataclass(frozen=True)
class Layout:
    """Places in the order of the model's nodes and edges, and of clusters by their number."""

    width: float
    height: float
    contents: list[text.Content]
    nodes: list[Box]
    edges: list[Route]
    clusters: dict[int, Box]


def uses_dot() -> bool:
    """Each build of Graphviz places things differently; the bundled one is the same everywhere."""
    return os.environ.get("SPVNB_LAYOUT") != "bundled" and bool(toolchain.find("dot"))


def run_graphviz(source: str) -> Any:
    """The parsed JSON of DOT source after layout."""
    if uses_dot():
        output = toolchain.run("dot", ["-Tjson0"], source.encode(), timeout=TIMEOUT).stdout
        return json.loads(output)
    from spvnb.views.graphs.engine.bundled import lay_out_json

    return json.loads(lay_out_json(source))


def lay_out(model: GraphModel) -> Layout:
    if len(model.nodes) > 2 * QUICK_NODES or len(model.edges) > 2 * QUICK_EDGES:
        counts = f"{len(model.nodes):,} nodes and {len(model.edges):,} edges"
        warn(f"laying out {counts} can take minutes; a folded or limited graph is quick")
    contents = [text.content(node, model) for node in model.nodes]
    sizes = []
    for node, content in zip(model.nodes, contents, strict=True):
        width, height = content.size
        sizes.append(
            (width + node.folded * text.STACK_OFFSET, height + node.folded * text.STACK_OFFSET)
        )
    placed = run_graphviz(dot.layout_source(model, sizes))
    left, bottom, right, top = map(float, placed["bb"].split(","))

    def point(pair: str) -> Point:
        x, y = pair.split(",")[-2:]
        return float(x) - left + MARGIN, top - float(y) + MARGIN

    objects = {item["name"]: item for item in placed.get("objects", ())}
    nodes = []
    for number, (width, height) in enumerate(sizes):
        x, y = point(objects[f"n{number}"]["pos"])
        nodes.append(Box(x - width / 2, y - height / 2, width, height))
    clusters = {}
    for name, item in objects.items():
        if name.startswith("cluster_") and "bb" in item:
            x0, y0, x1, y1 = item["bb"].split(",")
            corner = point(f"{x0},{y1}")
            size = float(x1) - float(x0), float(y1) - float(y0)
            clusters[int(name.removeprefix("cluster_"))] = Box(*corner, *size)

    boxes = {node.key: box for node, box in zip(model.nodes, nodes, strict=True)}
    splines = {item.get("id"): item for item in placed.get("edges", ())}
    routes = []
    for number, edge in enumerate(model.edges):
        item = splines.get(f"e{number}", {})
        if item.get("pos", "").startswith(("e,", "s,")) and ";" not in item["pos"]:
            tip, *curve = map(point, item["pos"].split())
            if edge.back:
                curve.reverse()
            label = point(item["lp"]) if "lp" in item else curve[len(curve) // 2]
            if model.direction == "right":  # Graphviz sets a label right on a level line
                label = label[0], label[1] - 1 - dot.line_width(edge) / 2
            routes.append(Route(curve, tip, label))
        else:
            routes.append(_straight(boxes[edge.source], boxes[edge.target]))
    return Layout(
        right - left + 2 * MARGIN, top - bottom + 2 * MARGIN, contents, nodes, routes, clusters
    )


def _straight(source: Box, target: Box) -> Route:
    """A direct line, for an edge that Graphviz could not route: none may go missing."""
    downward = target.y > source.y
    start = source.x + source.width / 2, source.y + source.height * downward
    tip = target.x + target.width / 2, target.y + target.height * (not downward)
    base = between(tip, start, 8 / max(math.dist(start, tip), 8))
    return Route([start, start, base, base], tip, between(start, tip, 0.5))


def between(start: Point, end: Point, amount: float) -> Point:
    return start[0] + (end[0] - start[0]) * amount, start[1] + (end[1] - start[1]) * amount
