"""A model as DOT: empty boxes for our own layout, or real labels for use with Graphviz itself.

Users' text is never DOT syntax. The source for layout holds none of it at all.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from html import escape
from itertools import zip_longest

from spvnb.views.core import palette
from spvnb.views.graphs.engine import metrics as text
from spvnb.views.graphs.engine.graph_model import Cluster, Edge, GraphModel, Node

# Graphviz recurses on nested clusters, so deeper ones give their nodes to the box around them.
MAX_CLUSTER_DEPTH = 40
POINTS_PER_INCH = 72
_THOROUGH_EDGES = 300  # with more, Graphviz is told to settle for a rougher layout
_THOROUGH_TANGLE = 60  # the same, for edges beyond two a node, which structured code seldom has
_LIGHT = {name: shades.light for name, shades in palette.THEME.items()}


def line_width(edge: Edge) -> float:
    return 1.2 if edge.weight is None else 0.7 + 4.3 * unit(edge.weight)


def unit(amount: float) -> float:
    """`amount` clipped to 0..1, with NaN as 0."""
    return min(amount, 1.0) if amount > 0 else 0.0


def drawn_clusters(model: GraphModel) -> dict[Hashable, Hashable]:
    """For each cluster's key, the key of the box that stands for it: itself, unless too deep."""
    children = defaultdict(list)
    for cluster in model.clusters:
        children[cluster.parent].append(cluster.key)
    drawn: dict[Hashable, Hashable] = {}
    pending: list[tuple[Hashable, int]] = [(None, 0)]
    while pending:
        parent, depth = pending.pop()
        for key in children.pop(parent, ()):
            drawn[key] = key if depth < MAX_CLUSTER_DEPTH else drawn[parent]
            pending.append((key, depth + 1))
    return drawn


def _nested(
    model: GraphModel, names: Sequence[str], nodes: Sequence[str], style: Callable[[Cluster], str]
) -> Iterator[str]:
    """Statements that declare each node, in the model's order, inside its clusters."""
    drawn = drawn_clusters(model)
    numbers = {cluster.key: number for number, cluster in enumerate(model.clusters)}
    members: dict[Hashable, list[str | Cluster]] = {None: []}
    for node, name, attributes in zip(model.nodes, names, nodes, strict=True):
        member: str | Cluster = f"{name} [{attributes}]"
        key = None if node.cluster is None else drawn[node.cluster]
        while key not in members:
            members[key] = [member]
            member = model.clusters[numbers[key]]
            key = member.parent
        members[key].append(member)
    pending = members[None][::-1]
    while pending:
        member = pending.pop()
        if isinstance(member, Cluster):
            yield f"subgraph cluster_{numbers[member.key]} {{ graph [{style(member)}]"
            pending += ["}", *reversed(members[member.key])]
        else:
            yield member


def _spacing(model: GraphModel) -> str:
    labelled = any(edge.label for edge in model.edges)  # labels take a rank of their own
    across = model.direction == "right"
    settings = f"rankdir={'LR' if across else 'TB'} nodesep=0.3 "
    settings += f"ranksep={0.3 if labelled else 0.55 if across else 0.42}"
    if model.clusters:
        settings += " newrank=true"  # the older ranking fails on some nested clusters
    if len(model.edges) > min(_THOROUGH_EDGES, 2 * len(model.nodes) + _THOROUGH_TANGLE):
        settings += " nslimit=2 mclimit=0.3"
    return settings


def _placeholder(label: str) -> str:
    return f'"{"x" * (text.columns(text.fit(label)) + 2)}"' if label else '""'


def layout_source(model: GraphModel, sizes: Sequence[tuple[float, float]]) -> str:
    """DOT in which node i is `n{i}`, edge i has the id `e{i}` and cluster i is `cluster_{i}`."""
    names = {node.key: f"n{number}" for number, node in enumerate(model.nodes)}
    boxes = [
        f"width={width / POINTS_PER_INCH:.4f} height={height / POINTS_PER_INCH:.4f}"
        for width, height in sizes
    ]
    font = f"fontname=Courier fontsize={text.SMALL_SIZE}"
    lines = [
        f"digraph {{ graph [{_spacing(model)} {font} labeljust=l]",
        f'node [shape=box fixedsize=true label=""] edge [{font}]',
        *_nested(
            model,
            list(names.values()),
            boxes,
            lambda cluster: f"margin=12 label={_placeholder(cluster.label)}",
        ),
    ]
    for number, edge in enumerate(model.edges):
        ends = [names[edge.source], names[edge.target]]
        attributes = f"id=e{number} arrowsize={0.6 + 0.13 * line_width(edge):.2f}"
        if edge.back:  # laid out forwards, so that it cannot pull its target below its source
            ends.reverse()
            attributes += " dir=back arrowtail=normalnormal"
        if edge.label:
            attributes += f" label={_placeholder(edge.label)}"
        lines.append(f"{ends[0]} -> {ends[1]} [{attributes}{_pull(edge)}]")
    return "\n".join([*lines, *_unseen_edges(model, names), "}"])


def _unseen_edges(model: GraphModel, names: Mapping[Hashable, str]) -> list[str]:
    return [f"{names[first]} -> {names[then]} [style=invis]" for first, then in model.order]


def _pull(edge: Edge) -> str:
    """Ordinary edges are kept straighter and shorter than annotations and back edges."""
    if edge.style != "solid" or edge.back:
        return ""
    return " weight=5" if edge.label else " weight=4"  # the arms of a choice start side by side


def _quote(value: str) -> str:
    value = value.replace("&", "&amp;").replace("\\", "\\\\").replace('"', '\\"')
    return '"' + value.replace("\n", "\\n") + '"'


def _coloured(value: str, colour: str) -> str:
    # Graphviz expands backslashes even in HTML labels, and its older lexers trip on a bracket.
    value = escape(value, quote=False).replace("\\", "\\\\").replace("]", "&#93;")
    return f'<font color="{_LIGHT[colour]}">{value}</font>' if value else ""


def _node_attributes(node: Node, model: GraphModel) -> str:
    content = text.content(node, model)
    heading = f"<b>{_coloured(content.title or ' ', 'muted' if node.dim else 'text')}</b>"
    heading += "".join(_coloured(f"  {label}", tone) for label, tone in content.badges)
    rows = f'<tr><td align="{"left" if content.lines else "center"}">{heading}</td></tr>'
    if content.lines:
        body = "".join(
            (f'<font color="{colour}">•</font>' if colour else " " * bool(node.line_colours))
            + "".join(_coloured(value, palette.TOKENS.get(kind, "text")) for value, kind in line)
            + '<br align="left"/>'
            for line, colour in zip_longest(content.lines, node.line_colours)
        )
        rows += f'<hr/><tr><td align="left">{body}</td></tr>'
    fill = _LIGHT["mark" if node.highlight else "paper"]
    if node.shade is not None and not node.highlight:
        fill = palette.mix(fill, _LIGHT["accent"], 0.4 * unit(node.shade))
    if node.colour and not node.highlight:
        fill = palette.mix(fill, node.colour, 0.15)
    table = f'<table border="0" cellspacing="0" cellpadding="5" color="{_LIGHT["line"]}">'
    attributes = f'label=<{table}{rows}</table>> fillcolor="{fill}"'
    if border := node.colour or (node.tone and _LIGHT[node.tone]):
        attributes += f' color="{border}" penwidth=1.5'
    if node.folded:
        attributes += " peripheries=2"
    if node.tooltip:
        attributes += f" tooltip={_quote(text.tooltip(node.tooltip))}"
    return attributes


def _cluster_attributes(cluster: Cluster) -> str:
    colour = _LIGHT[cluster.tone]
    fill = palette.mix(_LIGHT["paper"], colour, 0.05)
    return (
        f'label={_quote(text.fit(cluster.label))} labeljust=l fontsize=10 style="rounded,filled" '
        f'margin=12 fontcolor="{colour}" color="{colour}55" fillcolor="{fill}"'
    )


def _edge_attributes(edge: Edge) -> str:
    colour = _LIGHT[edge.tone]
    attributes = f'color="{edge.colour or colour}" penwidth={line_width(edge):.2g}'
    if edge.style != "solid":
        attributes += f" style={edge.style}"
    if edge.label:
        attributes += f' label={_quote(" " + text.fit(edge.label))} fontcolor="{colour}"'
    if edge.back:
        attributes += " arrowhead=normalnormal"
    if edge.tooltip:
        attributes += f" tooltip={_quote(text.tooltip(edge.tooltip))}"
    return attributes + _pull(edge)


def labelled_statements(model: GraphModel) -> list[str]:
    """The body of a digraph, with exactly the model's edges.

    Nodes are named by their keys if those are all plain words, and else by their number.
    """
    keys = [str(node.key) for node in model.nodes]
    if len(set(keys)) < len(keys) or not all(re.fullmatch(r"\w+", key, re.ASCII) for key in keys):
        keys = [str(number) for number in range(len(keys))]
    names = {
        node.key: key if key.isdigit() else f'"{key}"'
        for node, key in zip(model.nodes, keys, strict=True)
    }
    title = "\n".join(text.fit(part, 200) for part in (model.title, model.note) if part)
    nodes = [_node_attributes(node, model) for node in model.nodes]
    return [
        f"graph [{_spacing(model)} fontname=Courier fontsize=13 labelloc=t label={_quote(title)}]",
        'node [shape=box style="rounded,filled" margin="0.04,0" height=0.3 fontname=Courier '
        f'fontsize=11 color="{palette.GREY}"]',
        "edge [fontname=Courier fontsize=10 arrowsize=0.7]",
        *_nested(model, list(names.values()), nodes, _cluster_attributes),
        *(
            f"{names[edge.source]} -> {names[edge.target]} [{_edge_attributes(edge)}]"
            for edge in model.edges
        ),
    ]
