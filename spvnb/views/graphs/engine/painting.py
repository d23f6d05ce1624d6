"""Our own SVG as PNG or PDF, painted by matplotlib in the light theme.

It reads only what `shapes` writes: groups, rectangles, circles, paths and lines of text.
"""

import math
import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Transform

from spvnb.views.core.saving import DPI, figure_bytes
from spvnb.views.graphs.engine import metrics

_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_MOST_DOTS, _LONGEST_SIDE = 64_000_000, 32_000
"""A larger drawing gets a lower resolution."""
_ROUNDNESS = 0.5523
"""How far toward the corner a Bézier curve's handles reach, to make a quarter of a circle."""
_NUMBER = re.compile(r"-?[\d.]+")


def paint(svg: str, format: str) -> bytes:
    root = ElementTree.fromstring(svg)
    width, height = (float(root.attrib[side]) / _PIXELS_PER_INCH for side in ("width", "height"))
    dpi = min(DPI, math.sqrt(_MOST_DOTS / (width * height)), _LONGEST_SIDE / max(width, height))
    # The user's style is for plots, and hinting would move letters off their cells.
    with matplotlib.style.context(["default", {"text.hinting": "no_hinting"}]):
        figure = Figure(figsize=(width, height))
        inches = Affine2D().scale(1 / _PIXELS_PER_INCH, -1 / _PIXELS_PER_INCH).translate(0, height)
        for artist in _artists(root, {}, 1, inches + figure.dpi_scale_trans):
            figure.add_artist(artist).set_zorder(0)  # so that the document's order holds
        return figure_bytes(figure, format, dpi)


def _artists(
    element: ElementTree.Element, inherited: Mapping[str, str], opacity: float, place: Transform
) -> Iterator[Artist]:
    style = {**inherited, **element.attrib}
    opacity *= float(element.get("opacity", 1))
    match element.tag.rpartition("}")[2]:
        case "svg" | "g":
            if shift := element.get("transform"):
                place = Affine2D().translate(*_numbers(shift)) + place
            passed_on = {name: it for name, it in style.items() if name in ("fill", "font-size")}
            for child in element:
                yield from _artists(child, passed_on, opacity, place)
        case "rect" if "x" in style:  # The one without a place is the paper, as the figure is.
            x, y, width, height = (float(style[name]) for name in ("x", "y", "width", "height"))
            box = BoxStyle.Round(pad=0, rounding_size=float(style["rx"]))
            yield _patch(box(x, y, width, height, 1), style, opacity, place)
        case "circle":
            centre = float(style["cx"]), float(style["cy"])
            yield _patch(Path.circle(centre, float(style["r"])), style, opacity, place)
        case "path":
            yield _patch(_path(style["d"]), style, opacity, place)
        case "text":
            yield from _texts(element, style, opacity, place)


def _numbers(text: str) -> list[float]:
    return list(map(float, _NUMBER.findall(text)))


def _path(data: str) -> Path:
    """Every arc is a quarter of a circle, clockwise."""
    points: list[tuple[float, float]] = []
    codes = []
    for command, arguments in re.findall(r"([MCvhaz])([^MCvhaz]*)", data):
        numbers = _numbers(arguments)
        new = list(zip(numbers[::2], numbers[1::2], strict=False))
        x, y = points[-1] if points else (0, 0)
        if command == "a":
            dx, dy = numbers[-2:]
            across, down = (0, dy) if dx * dy < 0 else (dx, 0)
            rest = 1 - _ROUNDNESS
            new = [
                (x + across * _ROUNDNESS, y + down * _ROUNDNESS),
                (x + across + (dx - across) * rest, y + down + (dy - down) * rest),
                (x + dx, y + dy),
            ]
        elif command in "vhz":
            step = sum(numbers)
            new = [(x + step, y) if command == "h" else (x, y + step)]
        code = {"C": Path.CURVE4, "a": Path.CURVE4, "z": Path.CLOSEPOLY}.get(command, Path.LINETO)
        codes += [Path.MOVETO if command == "M" else code] + [code] * (len(new) - 1)
        points += new
    return Path(points, codes)


def _patch(path: Path, style: Mapping[str, str], opacity: float, place: Transform) -> PathPatch:
    fill, stroke = (
        to_rgba(style.get(name, "none"), opacity * float(style.get(f"{name}-opacity", 1)))
        for name in ("fill", "stroke")
    )
    width = float(style.get("stroke-width", 1))
    dashes = [length / width for length in _numbers(style.get("stroke-dasharray", ""))]
    return PathPatch(
        path,
        transform=place,
        facecolor=fill,
        edgecolor=stroke,
        linewidth=width * _POINTS_PER_PIXEL,
        linestyle=(0, dashes) if dashes else "solid",
        capstyle=style.get("stroke-linecap", "butt"),
        snap=False,
    )


def _texts(
    element: ElementTree.Element, style: Mapping[str, str], opacity: float, place: Transform
) -> Iterator[Text]:
    """Each word starts at its own cell, so that the font's rounding cannot add up along a line."""
    pieces = [(element.text, style["fill"])]
    for span in element:
        pieces += [(span.text, span.attrib["fill"]), (span.tail, style["fill"])]
    x, y, size = (float(style[name]) for name in ("x", "y", "font-size"))
    for piece, colour in pieces:
        for word in re.findall(r"\s+|\S+", piece or ""):
            if not word.isspace():
                yield Text(
                    x,
                    y,
                    word,
                    color=to_rgba(colour, opacity),
                    family="DejaVu Sans Mono",  # It comes with matplotlib.
                    size=size * _POINTS_PER_PIXEL,
                    weight=style.get("font-weight", "normal"),
                    parse_math=False,
                    transform=place,
                )
            x += metrics.width(word, size)
