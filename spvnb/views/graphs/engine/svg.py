"""A laid-out graph as a self-contained SVG file, and as HTML for a notebook.

The HTML holds the drawing twice. The inline copy follows the notebook's theme and has tooltips,
and only the style sheet reveals it. Viewers that strip styles or SVG show the `<img>` instead.
"""

import base64
import math
import textwrap
from html import escape

from markupsafe import Markup

from spvnb.views.core import html, palette
from spvnb.views.graphs.engine import dot, shapes
from spvnb.views.graphs.engine import metrics as text
from spvnb.views.graphs.engine.graph_model import GraphModel, Token
from spvnb.views.graphs.engine.layout import MARGIN, Layout

_CARD_WIDTH = 920
_LEGIBLE_SCALE = 0.8  # a drawing that must shrink further to fit gets a switch for its full size
_MAX_IMAGE_BYTES = 300_000  # a larger drawing is not repeated as an image


def _body(model: GraphModel, layout: Layout) -> str:
    clusters = [(model.clusters[number], box) for number, box in layout.clusters.items()]
    clusters.sort(key=lambda cluster: -cluster[1].width * cluster[1].height)  # outermost first
    edges = list(zip(model.edges, layout.edges, strict=True))
    parts = [
        *(shapes.draw_cluster(cluster.tone, box) for cluster, box in clusters),
        *(shapes.draw_edge(*edge) for edge in edges),
        *(shapes.draw_cluster_label(*cluster) for cluster in clusters),
        *map(shapes.draw_node, model.nodes, layout.contents, layout.nodes),
        *(shapes.draw_edge_label(*edge) for edge in edges),
    ]
    return "\n".join(filter(None, parts))


def theme_rules(markup: str, scope: str) -> str:
    """CSS that swaps each light colour in `markup` for a pair that follows the colour scheme."""
    return "".join(
        f'{scope} [{paint}="{light}"]{{{paint}:light-dark({light},{dark})}}'
        for light, dark in palette.THEME.values()
        for paint in ("fill", "stroke")
        if f'{paint}="{light}"' in markup
    )


def _svg(inner: str, width: float, height: float, label: str, css_class: str) -> str:
    width, height = math.ceil(width), math.ceil(height)
    return shapes.element(
        "svg",
        shapes.element("g", inner, fill="text"),
        xmlns="http://www.w3.org/2000/svg",
        class_=css_class,
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=text.fit(label, 200),
        font_family="ui-monospace,Menlo,DejaVu Sans Mono,Consolas,monospace",
        font_size=text.CODE_SIZE,
        text_rendering="geometricPrecision",
    )


def _note(model: GraphModel) -> str:
    if all(key == drawn for key, drawn in dot.drawn_clusters(model).items()):
        return model.note
    return f"{model.note} Boxes nested over {dot.MAX_CLUSTER_DEPTH} deep are not drawn.".strip()


def document(model: GraphModel, layout: Layout, *, captions: bool = True) -> str:
    """An SVG file in the reader's theme, with the legend and, as captions, the title and note."""
    parts, top, width = [], 0.0, layout.width
    if captions:
        heading = text.fit_line([Token(model.title), Token(f"  {model.subtitle}", "comment")], 120)
        parts.append(shapes.write(heading, MARGIN, 10, 13))
        top, width = 28, max(width, text.width(text.plain(heading), 13) + 2 * MARGIN)
    bottom = top + layout.height + 6
    legend, legend_width, legend_height = shapes.draw_legend(model.legend, bottom, max(width, 480))
    width, bottom = max(width, legend_width), bottom + legend_height
    if captions:
        room = int(max(width, 480) / text.width("x", text.SMALL_SIZE)) - 2
        for line in textwrap.wrap(text.fit(_note(model), 1000), room):
            parts.append(shapes.small(line, MARGIN, bottom + 10))
            width = max(width, text.width(line, text.SMALL_SIZE) + 2 * MARGIN)
            bottom += text.LINE_HEIGHT
    shift = f"translate({(width - layout.width) / 2:.0f} {top:.0f})"
    parts += [shapes.element("g", _body(model, layout), transform=shift), legend]
    return on_paper(parts, width, bottom, model.title)


def on_paper(parts: list[str], width: float, height: float, title: str) -> str:
    """An SVG file of these elements, on a background that follows the reader's theme."""
    inner = shapes.element("rect", width="100%", height="100%", fill="paper")
    inner += shapes.element("g", "\n".join(parts), transform="translate(10 10)")
    rules = theme_rules(inner + shapes.element("g", fill="text"), ".sv-saved")
    style = f"<style>.sv-saved{{color-scheme:light dark}}{escape(rules, quote=False)}</style>"
    return _svg(style + inner, width + 20, height + 20, title, "sv-saved")


def converted(document: str, format: str) -> str | bytes:
    """The content of a file in the format "svg", "png" or "pdf"."""
    if format == "svg":
        return document + "\n"
    from spvnb.views.graphs.engine.painting import paint

    return paint(document, format)


def drawing(model: GraphModel, layout: Layout) -> str:
    """The bare `<svg>`, in light colours until `theme_rules` apply to it."""
    return _svg(_body(model, layout), layout.width, layout.height, model.title, "sv-drawing")


def legend_entries(model: GraphModel) -> list[str]:
    """An `<svg>` for each, so that a page can wrap them to its width."""
    return [
        _svg(*shapes.draw_legend([entry], 0, _CARD_WIDTH), entry.label, "sv-drawing-key")
        for entry in model.legend
    ]


def fragment(model: GraphModel, layout: Layout) -> str:
    """A card that holds the drawing, its legend and its note."""
    inline = drawing(model, layout)
    legend = ""
    if model.legend:
        legend = _svg(*shapes.draw_legend(model.legend, 0, _CARD_WIDTH), "Legend", "sv-drawing-key")
    image = b""
    if len(inline) <= _MAX_IMAGE_BYTES:
        image = base64.b64encode(document(model, layout, captions=False).encode())
    return html.render(
        "drawing",
        model=model,
        note=_note(model),
        inline=Markup(inline),
        legend=Markup(legend),
        rules=Markup(theme_rules(inline + legend, ".sv-drawing-live")),
        image=image.decode(),
        wide=layout.width > _CARD_WIDTH,
        zoom=layout.width * _LEGIBLE_SCALE > _CARD_WIDTH,
    )


def placeholder(model: GraphModel, reason: str) -> str:
    """A card that says why there is no drawing."""
    return html.render("drawing", model=model, note=f"{model.note} {reason}".strip(), inline="")
