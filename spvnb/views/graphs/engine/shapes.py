"""The SVG elements of nodes, edges, clusters and the legend.

Colours are presentation attributes in the light theme, so a drawing needs no style sheet; `svg`
adds the dark theme on top. Each text has a `textLength`, so no font can make it leave its box.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from itertools import pairwise

from spvnb.views.core import palette
from spvnb.views.graphs.engine import metrics as text
from spvnb.views.graphs.engine.dot import line_width, unit
from spvnb.views.graphs.engine.graph_model import Cluster, Edge, LegendEntry, Line, Node, Token
from spvnb.views.graphs.engine.layout import MARGIN, Box, Point, Route, between

RADIUS = 6
LEGEND_ROW = 20
_SAMPLE_WIDTH = 28
_COLOUR_OPACITY = 0.32
_DASHES = {"solid": None, "dashed": "6 4", "dotted": "0.1 4"}


def element(tag: str, inner: str = "", **attributes: object) -> str:
    """An element around markup. `fill` and `stroke` may name theme colours; None is left out."""
    written = ""
    for name, value in attributes.items():
        if isinstance(value, float):
            value = f"{value:.2f}".rstrip("0").rstrip(".")
        elif name in ("fill", "stroke") and value in palette.THEME:
            value = palette.THEME[str(value)].light
        if value is not None:
            written += f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
    return f"<{tag}{written}>{inner}</{tag}>" if inner else f"<{tag}{written}/>"


def rectangle(box: Box, radius: float = RADIUS, **attributes: object) -> str:
    return element("rect", "", **box._asdict(), rx=radius, **attributes)


def write(
    line: Line, x: float, middle: float, size: float = text.CODE_SIZE, **style: object
) -> str:
    """One line of fitted text that starts at `x` and is centred on the height `middle`."""
    whole = text.plain(line)
    shown = whole.strip(" ")
    if not text.columns(shown):
        return ""
    x += text.width(whole[: len(whole) - len(whole.lstrip(" "))], size)
    # SVG collapses runs of spaces, and these may span tokens.
    spaced = re.sub(r"(?<=[^ ]) {2,}(?=[^ ])", lambda run: "\xa0" * len(run[0]), whole)
    spans, start = "", 0
    for value, kind in line:
        piece = escape(spaced[start : start + len(value)], quote=False)
        start += len(value)
        colour = palette.TOKENS.get(kind, "text")
        spans += piece if colour == "text" or not piece else element("tspan", piece, fill=colour)
    return element(
        "text",
        spans.strip(" "),
        x=x,
        y=middle + 0.35 * size,
        font_size=None if size == text.CODE_SIZE else size,
        textLength=text.width(shown, size),
        lengthAdjust=None if shown.isascii() else "spacingAndGlyphs",
        **style,
    )


def small(label: str, x: float, middle: float, tone: str = "muted") -> str:
    return write([Token(label)], x, middle, text.SMALL_SIZE, fill=tone)


def _tooltip(words: str) -> str:
    return element("title", escape(text.tooltip(words), quote=False)) if words else ""


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}".replace(".0", "") for x, y in points)


def _shade_opacity(shade: float) -> float:
    return 0.03 + 0.52 * unit(shade)


def line_box(box: Box, row: int) -> Box:
    """The strip that a line of code takes in a node."""
    top = box.y + text.TITLE_HEIGHT + text.BODY_PADDING + row * text.LINE_HEIGHT
    return box._replace(y=top, height=text.LINE_HEIGHT)


def _face(node: Node, box: Box, has_body: bool) -> list[str]:
    """The fills and the border of a node."""
    tone = "warn" if node.highlight else node.colour or node.tone
    border = {"stroke": tone or "muted", "stroke_opacity": None if tone else 0.55}
    parts = []
    if node.folded:
        behind = box._replace(x=box.x + text.STACK_OFFSET, y=box.y + text.STACK_OFFSET)
        parts.append(rectangle(behind, RADIUS, fill="panel", **border))
    # Under a colour, the mark would turn it into another one.
    is_filled = node.highlight and not node.marked and not node.colour
    parts.append(rectangle(box, fill="mark" if is_filled else "paper"))
    parts += [rectangle(line_box(box, row), 0, fill="mark") for row in node.marked]
    tint: dict[str, object]
    if node.colour:
        tint = {"fill": node.colour, "fill_opacity": _COLOUR_OPACITY}
    elif node.shade is None:
        tint = {"fill": tone or "muted", "fill_opacity": 0.12 if tone else 0.08}
    else:
        tint = {"fill": "accent", "fill_opacity": _shade_opacity(node.shade)}
    if has_body:
        r, side = RADIUS, text.TITLE_HEIGHT - RADIUS
        bar = f"M{_points([(box.x, box.y + text.TITLE_HEIGHT)])}v-{side}a{r},{r} 0 0 1 {r},-{r}"
        bar += f"h{box.width - 2 * r:.1f}a{r},{r} 0 0 1 {r},{r}v{side}z"
        parts.append(element("path", "", d=bar, **tint))
        tint = {"fill": "none"}
    stroke_width = 2 if node.highlight else 1.3 if tone else None
    dashes = "3 3" if node.dim else None
    parts.append(
        rectangle(box, RADIUS, **tint, **border, stroke_width=stroke_width, stroke_dasharray=dashes)
    )
    return parts


def draw_node(node: Node, content: text.Content, place: Box) -> str:
    box = Box(place.x, place.y, *content.size)
    was_cut = content.title != node.title
    parts = [_tooltip(node.tooltip or (node.title if was_cut else ""))]
    parts += _face(node, box, bool(content.lines))
    inset = text.PADDING if content.lines else (box.width - content.heading_width) / 2
    middle = box.y + text.TITLE_HEIGHT / 2
    weight = "bold" if content.lines else None
    parts.append(write([Token(content.title)], box.x + inset, middle, font_weight=weight))
    x = box.x + box.width - inset
    for badge in reversed(content.badges):
        pill = Box(x - text.badge_width(badge), middle - 8, text.badge_width(badge), 16)
        parts.append(rectangle(pill, 8, fill="paper", stroke=badge.tone, stroke_opacity=0.4))
        parts.append(small(badge.text, pill.x + text.BADGE_PADDING, middle, badge.tone))
        x = pill.x - text.BADGE_GAP
    top = box.y + text.TITLE_HEIGHT + text.BODY_PADDING
    for row, line in enumerate(content.lines):
        parts.append(write(line, box.x + text.PADDING, top + (row + 0.5) * text.LINE_HEIGHT))
    for row, colour in enumerate(node.line_colours):
        if colour:
            y = top + (row + 0.5) * text.LINE_HEIGHT
            parts.append(element("circle", cx=box.x + text.PADDING + 3, cy=y, r=3.5, fill=colour))
    return element("g", "".join(parts), class_="sv-node", opacity=0.55 if node.dim else None)


def _arrowhead(base: Point, tip: Point, half_width: float) -> str:
    scale = half_width / (math.dist(base, tip) or 1)
    dx, dy = (tip[1] - base[1]) * scale, (base[0] - tip[0]) * scale
    return f"M{_points([tip, (base[0] + dx, base[1] + dy), (base[0] - dx, base[1] - dy)])}z"


def draw_edge(edge: Edge, route: Route) -> str:
    width = line_width(edge)
    dotted, colour = edge.style == "dotted", edge.colour or edge.tone
    line = element(
        "path",
        d=f"M{_points(route.curve[:1])}C{_points(route.curve[1:])}",
        fill="none",
        stroke=colour,
        stroke_width=width + 0.6 * dotted,
        stroke_dasharray=_DASHES[edge.style],
        stroke_linecap="round" if dotted else None,
    )
    base, half_width = route.curve[-1], 2.4 + 0.7 * width
    stops = [base, between(base, route.tip, 0.5), route.tip] if edge.back else [base, route.tip]
    heads = "".join(_arrowhead(*ends, half_width) for ends in pairwise(stops))
    inner = _tooltip(edge.tooltip) + line + element("path", d=heads, fill=colour)
    opacity = None if edge.weight is None or edge.colour else 0.55 + 0.4 * unit(edge.weight)
    return element("g", inner, class_="sv-edge", opacity=opacity)


def _tag(label: str, x: float, middle: float, tone: str) -> str:
    """Text on a patch of its own, so that lines that cross it do not hide it."""
    patch = Box(x - 3, middle - 7.5, text.width(label, text.SMALL_SIZE) + 6, 15)
    inner = rectangle(patch, 4, fill="paper", fill_opacity=0.85) + small(label, x, middle, tone)
    return element("g", inner, class_="sv-tag") if label else ""


def draw_edge_label(edge: Edge, route: Route) -> str:
    label = text.fit(edge.label)
    x, y = route.label
    return _tag(label, x - text.width(label, text.SMALL_SIZE) / 2, y, edge.tone)


def draw_cluster(tone: str, box: Box, radius: float = 10) -> str:
    ground = rectangle(box, radius, fill="paper")  # or nested tints would add up
    tint = rectangle(box, radius, fill=tone, fill_opacity=0.05, stroke=tone, stroke_opacity=0.4)
    return element("g", ground + tint)


def draw_cluster_label(cluster: Cluster, box: Box) -> str:
    room = int((box.width - 14) / text.width("x", text.SMALL_SIZE))
    label = text.fit(cluster.label, max(min(room, text.LABEL_COLUMNS), 1))
    return _tag(label, box.x + 9, box.y + 12, cluster.tone)


def _sample(entry: LegendEntry, x: float, middle: float) -> str:
    box = Box(x, middle - 6, _SAMPLE_WIDTH, 12)
    if entry.sample == "edge":
        start, tip = (x, middle), (x + _SAMPLE_WIDTH, middle)
        base = tip[0] - (13 if entry.back else 7), middle
        edge = Edge(0, 0, style=entry.style, tone=entry.tone, back=entry.back)
        edge = replace(edge, colour=entry.colour, weight=entry.weight)
        route = Route([start, start, base, base], tip, tip)
        return draw_edge(edge, route).replace(' class="sv-edge"', "")
    if entry.sample == "cluster":
        return draw_cluster(entry.tone, box, 4)
    if entry.sample == "outline":
        return rectangle(box, 4, fill="paper", stroke="warn", stroke_width=2)
    if entry.sample == "highlight":
        return rectangle(box, 4, fill="mark", stroke="warn", stroke_width=1.5)
    if entry.sample == "node" and entry.colour:
        return rectangle(
            box, 4, fill=entry.colour, fill_opacity=_COLOUR_OPACITY, stroke=entry.colour
        )
    if entry.sample == "node":
        return rectangle(box, 4, fill=entry.tone, fill_opacity=0.12, stroke=entry.tone)
    steps = [box._replace(x=x + step * box.width / 4, width=box.width / 4) for step in range(4)]
    return "".join(
        rectangle(step, 0, fill="accent", fill_opacity=_shade_opacity((number + 0.5) / 3.5))
        for number, step in enumerate(steps)
    )


def draw_legend(
    entries: Sequence[LegendEntry], top: float, room: float
) -> tuple[str, float, float]:
    """Entries in rows about `room` wide, and the width and height that they take."""
    parts, x, rows, widest = [], 0.0, 1, 0.0
    for entry in entries:
        label = text.fit(entry.label, 2 * text.LABEL_COLUMNS)
        width = _SAMPLE_WIDTH + 6 + text.width(label, text.SMALL_SIZE) + 18
        if x and x + width > room:
            x, rows = 0.0, rows + 1
        middle = top + (rows - 0.5) * LEGEND_ROW
        parts += [
            _sample(entry, x + MARGIN, middle),
            small(label, x + MARGIN + _SAMPLE_WIDTH + 6, middle),
        ]
        x += width
        widest = max(widest, x)
    return "".join(parts), widest, rows * LEGEND_ROW if entries else 0
