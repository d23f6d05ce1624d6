"""A control-flow graph with how often a run took each block and each edge."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from spvnb.analysis.control import cfg
from spvnb.support.errors import NotFoundError
from spvnb.views.core.html import format_share, plural
from spvnb.views.graphs.engine import Badge, Edge, GraphModel, LegendEntry, Node
from spvnb.views.graphs.outline import Part

_COLORS = ("count", "active_share")
_WIDEST = 0.7
_DECLARED = (cfg.EDGE_KINDS[cfg.MERGE], cfg.EDGE_KINDS[cfg.CONTINUE])


class Traffic(NamedTuple):
    """Blocks go by their number in the batch."""

    invocations: int
    counts: Sequence[int]
    active_shares: Sequence[float]
    jumps: Mapping[tuple[int, int], int]
    """By source and target."""


def with_traffic(
    traffic: Traffic, color: str | None, model: GraphModel, parts: Sequence[Part]
) -> GraphModel:
    """`parts` are the blocks of each node. The usual hues give way to the shades of `color`."""
    if color not in _COLORS:
        raise NotFoundError(f"there is no color {color!r}; choose from {', '.join(_COLORS)}")
    ran = [[block for block in part.blocks if traffic.counts[block]] for part in parts]
    most = max((traffic.counts[block] for blocks in ran for block in blocks), default=0)
    nodes = [
        _node(node, blocks, traffic, most if color == "count" else None)
        for node, blocks in zip(model.nodes, ran, strict=True)
    ]
    keys = {block: n.key for n, part in zip(nodes, parts, strict=True) for block in part.blocks}
    taken = Counter[tuple[Hashable, Hashable]]()
    for (source, target), count in traffic.jumps.items():
        taken[keys.get(source), keys.get(target)] += count
    jumps = Counter((edge.source, edge.target) for edge in model.edges if _is_jump(edge))
    entered = {node.key: node.data["count"] for node in nodes if not node.folded}

    def counted(edge: Edge) -> Edge:
        if not _is_jump(edge):
            return replace(edge, tone="muted", weight=0)
        count = taken[edge.source, edge.target]
        # A run counts by target, so arrows that lead to the same one share a figure.
        figure = f"{count:,}×" + " in all" * (jumps[edge.source, edge.target] > 1 and count > 0)
        repeats_its_block = not edge.label and count == entered.get(edge.source)
        return replace(
            edge,
            label="" if repeats_its_block else f"{edge.label} {figure}".strip(),
            tooltip=f"{edge.tooltip} taken {figure}".strip(),
            tone="muted",
            weight=_WIDEST * count / max(most, 1),
            data={**edge.data, "count": count},
        )

    shade = f"count: 0 to {most:,}" if color == "count" else "idle lanes: none to all"
    legend = [
        *([LegendEntry(shade, sample="shade")] if most else []),
        *(replace(each, tone="muted") for each in model.legend if each.sample != "cluster"),
    ]
    note = "Counts are over all invocations, and “active” is the share of a subgroup that ran."
    note += " Faded blocks never ran." * (not all(ran))
    return replace(
        model,
        subtitle=f"{model.subtitle} · {plural(traffic.invocations, 'invocation')}",
        nodes=nodes,
        edges=list(map(counted, model.edges)),
        clusters=[replace(cluster, tone="muted") for cluster in model.clusters],
        legend=legend,
        note=f"{note} {model.note}".strip(),
    )


def _node(node: Node, ran: list[int], traffic: Traffic, most: int | None) -> Node:
    """A stack shows the block in it that ran most often. Without `most`, idle lanes shade it."""
    node = replace(node, tone=None, badges=[Badge(text) for text, _ in node.badges])
    if not ran:
        return replace(node, dim=True, data={**node.data, "count": 0})
    hottest = max(ran, key=traffic.counts.__getitem__)
    count, share = traffic.counts[hottest], traffic.active_shares[hottest]
    figures = [
        Badge(f"{'≤ ' * node.folded}{count:,}×", "text"),
        Badge(f"{format_share(share)} active", "muted" if share == 1 else "warn"),
    ]
    return replace(
        node,
        badges=[*node.badges, *figures],
        shade=count / most if most else 1 - share,
        data={**node.data, "count": count, "active_share": share},
    )


def _is_jump(edge: Edge) -> bool:
    return edge.data["kind"] not in _DECLARED
