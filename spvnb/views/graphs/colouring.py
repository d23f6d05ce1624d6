"""A control-flow graph coloured by what its code does: its uniformity, or a figure of its cost."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from spvnb.analysis.behavior_tables import block_costs_frame
from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import constructs
from spvnb.analysis.values.levels import CONSTANT, LEVELS, UNIFORM
from spvnb.analysis.values.loop_figures import loop_figures
from spvnb.binary.batch import Batch
from spvnb.views.core.html import plural
from spvnb.views.core.levels import control_name, shown_levels
from spvnb.views.core.palette import LEVEL_COLOURS
from spvnb.views.graphs.blocks import Emphasis
from spvnb.views.graphs.engine import Badge, Edge, GraphModel, LegendEntry, Node, Token
from spvnb.views.graphs.outline import Part

UNIFORMITY = "uniformity"
_BRANCH_WEIGHT = 0.5


def with_costs(batch: Batch, function: int, figure: str, emphasis: Emphasis) -> Emphasis:
    figures = np.asarray(block_costs_frame(batch)[figure]).tolist()
    values = {block: figures[block] for block in cfg.functions(batch).blocks_of(function)}
    return replace(emphasis, values=values, values_name=figure)


def coloured(
    batch: Batch,
    color: str,
    model: GraphModel,
    parts: Sequence[Part],
    listed: dict[int, list[int]],
) -> GraphModel:
    """`parts` are the blocks of each node, and `listed` the positions of each block's lines.

    The usual hues of constructs and arrows give way, so that a colour means one thing.
    """
    trips = _trip_badges(batch, [part.blocks[0] for part in parts])
    nodes = [
        replace(
            node,
            tone=None,
            badges=[*trips.get(part.blocks[0], ()), *_neutral_badges(node)],
        )
        for node, part in zip(model.nodes, parts, strict=True)
    ]
    model = replace(
        model,
        nodes=nodes,
        edges=[replace(edge, tone="muted") for edge in model.edges],
        clusters=[replace(cluster, tone="muted") for cluster in model.clusters],
        legend=[replace(each, tone="muted") for each in model.legend if each.sample != "cluster"],
    )
    if color == UNIFORMITY:
        return _by_levels(batch, model, parts, listed)
    return replace(model, legend=sorted(model.legend, key=lambda entry: entry.sample != "shade"))


def _neutral_badges(node: Node) -> list[Badge]:
    """The last badge of a shaded node is its figure, which stands out from the others."""
    badges = [Badge(text) for text, _ in node.badges]
    return badges if node.shade is None else [*badges[:-1], Badge(badges[-1].text, "text")]


def _trip_badges(batch: Batch, blocks: list[int]) -> dict[int, list[Badge]]:
    headers = np.array(blocks, np.intp)[constructs(batch).is_loop[blocks]]
    exact, most, _ = (each.tolist() for each in loop_figures(batch, headers))
    return {
        header: [Badge(_trips(count, bound), "violet")]
        for header, count, bound in zip(headers.tolist(), exact, most, strict=True)
    }


def _trips(count: int, bound: int) -> str:
    if count >= 0:
        return plural(count, "trip")
    return f"≤ {plural(bound, 'trip')}" if bound >= 0 else "unknown trips"


def _by_levels(
    batch: Batch, model: GraphModel, parts: Sequence[Part], listed: dict[int, list[int]]
) -> GraphModel:
    found, blocks = shown_levels(batch), cfg.blocks(batch)
    nodes: list[Node] = []
    branches: dict[Hashable, int] = {}
    seen = set()
    for node, part in zip(model.nodes, parts, strict=True):
        # A call that may discard raises the level in the middle of a block.
        level = max(
            int(found.control[blocks.rows[block] : blocks.end_rows[block] + 1].max(initial=0))
            for block in part.blocks
        )
        if not part.is_folded:
            branches[node.key] = int(found.branch[blocks.end_rows[part.blocks[0]]])
        values = [
            int(max(found.value[at], found.branch[at])) if at >= 0 else -1
            for at in listed.get(part.blocks[0], ())
        ]
        seen |= {level, *(value for value in values if value > CONSTANT)}
        name = "≤ " * (part.is_folded and level > UNIFORM) + control_name(level)
        node = replace(
            node,
            badges=[*node.badges, Badge(name, "text")],
            colour=_colour(level),
            lines=[[Token("  "), *line] for line in node.lines],  # room for the dots
            line_colours=[_colour(value) if value > CONSTANT else None for value in values],
            data={**node.data, "control": LEVELS[level]},
        )
        nodes.append(node)

    edges = [_marked(edge, branches.get(edge.source, -1)) for edge in model.edges]
    varying = sorted({branches[edge.source] for edge in edges if edge.colour})
    legend = [
        *(
            LegendEntry(control_name(level), sample="node", colour=_colour(level))
            for level in sorted(seen)
        ),
        *(
            LegendEntry(f"{LEVELS[level]} branch", colour=_colour(level), weight=_BRANCH_WEIGHT)
            for level in varying
        ),
        *(
            replace(each, sample="outline") if each.sample == "highlight" else each
            for each in model.legend
        ),
    ]
    key = "A block's colour is the level of its control"
    key += ", and a dot that of a value which is not constant." if any(listed.values()) else "."
    return replace(
        model, nodes=nodes, edges=edges, legend=legend, note=f"{key} {model.note}".strip()
    )


def _marked(edge: Edge, level: int) -> Edge:
    if level <= UNIFORM or edge.style != "solid":
        return edge
    return replace(edge, colour=_colour(level), weight=_BRANCH_WEIGHT)


def _colour(level: int) -> str:
    return LEVEL_COLOURS[LEVELS[level]]
