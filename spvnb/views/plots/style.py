"""Colours and type sizes: the user's rcParams, and spvnb's own where those are untouched."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib import colors
from matplotlib.font_manager import FontProperties
from pandas.api.types import is_list_like

from spvnb.support.errors import SpirvError
from spvnb.views.core import grouping, palette

_HATCHES = ("", "/", ".", "x", "\\", "|", "-", "+")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2, 2)))
_MARKERS = "os^DvPX*"
_GREYS = (0.5, 0.2, 0.76)
_FONT_SIZE = 9


def rc(key: Any, otherwise: Any) -> Any:
    """The user's setting, or `otherwise` if that is still matplotlib's default."""
    value = matplotlib.rcParams[key]
    return otherwise if value == matplotlib.rcParamsDefault[key] else value


class Mark(NamedTuple):
    """How one series is drawn. Its patterns tell it apart where colour cannot."""

    colour: Any
    hatch: str
    dashes: Any
    marker: str
    paper: str

    @property
    def bar(self) -> dict[str, Any]:
        look = {"facecolor": self.colour, "edgecolor": self.paper, "linewidth": 0}
        return look | (
            {"hatch": self.hatch, "hatch_linewidth": 3 / len(self.hatch)} if self.hatch else {}
        )

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes}

    @property
    def dot(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker}


class Style:
    """`color` is the user's argument. `shrink` applies only to matplotlib's default font size."""

    def __init__(self, color: Any = None, shrink: float = 1) -> None:
        settings = matplotlib.rcParams
        self._color = color
        self.font_size: float = rc("font.size", _FONT_SIZE * shrink)
        self.small = 0.88 * self.font_size
        self.scale = self.font_size / _FONT_SIZE
        cycle = rc("axes.prop_cycle", None)
        self._cycle = cycle and cycle.by_key().get("color")
        self.is_grey = bool(self._cycle) and all(map(_is_grey, self._cycle))
        self.text, self.muted, self.line, self.paper = (
            palette.THEME[name].light for name in ("text", "muted", "line", "paper")
        )
        if self.is_grey or rc("text.color", None) or rc("axes.facecolor", None):
            self.text = colors.to_hex(settings["text.color"])
            grounds = (settings["axes.facecolor"], settings["figure.facecolor"], "white")
            self.paper = colors.to_hex(next(each for each in grounds if colors.to_rgba(each)[3]))
            self.muted = palette.mix(self.text, self.paper, 0.3)
            self.line = palette.mix(self.text, self.paper, 0.8)
        self.faint = palette.mix(self.muted, self.paper, 0.45)

    def size_of(self, key: str, factor: float = 1) -> float:
        """In points, for a setting such as "legend.fontsize"."""
        return FontProperties(size=rc(key, factor * self.font_size)).get_size_in_points()

    def single(self) -> Mark:
        """For a plot of one series."""
        return self.marks([""])[""]

    @property
    def is_one_colour(self) -> bool:
        """Has the user asked for that?"""
        return self._color is not None and colors.is_color_like(self._color)

    def marks(
        self, names: Sequence[str], places: Mapping[str, int] | None = None
    ) -> dict[str, Mark]:
        """From the cycle of colours: in order, or at the `places` that groups keep."""
        cycle = self._cycle or palette.GROUPS
        marks = {}
        for number, name in enumerate(names):
            place = number if places is None else places.get(name, len(places) + number)
            lap, turn = divmod(place, len(cycle))
            # Only the first two greys of matplotlib's cycle are far apart.
            marks[name] = self._mark(cycle[turn], max(place - 1, 0) if self.is_grey else lap, place)
        return self._recoloured(marks)

    def fixed(self, colours: Mapping[str, str]) -> dict[str, Mark]:
        """For colours with a meaning, which only a grey style or `color` replaces."""
        if self.is_grey:
            greys = [palette.mix(self.text, self.paper, amount) for amount in _GREYS]
            marks = {
                name: self._mark(greys[at % len(greys)], at // len(greys), at)
                for at, name in enumerate(colours)
            }
            return self._recoloured(marks)
        marks = {name: self._mark(colours[name], 0, at) for at, name in enumerate(colours)}
        return self._recoloured(marks)

    def colormap(self, start: float = 0) -> colors.Colormap:
        """From little to much. `start` leaves out that part of it, where dots would not show."""
        color = self._color
        if isinstance(color, colors.Colormap):
            ramp = color
        elif isinstance(color, str) and color in matplotlib.colormaps:
            ramp = matplotlib.colormaps[color]
        elif color is None and rc("image.cmap", None) and not self.is_grey:
            ramp = matplotlib.colormaps.get_cmap(rc("image.cmap", None))
        else:
            shades: Sequence[Any] = palette.RAMP
            if color is not None or self.is_grey or self.paper != palette.THEME["paper"].light:
                full = colors.to_hex(self.single().colour)
                shades = [palette.mix(self.paper, full, 0.08), full]
            ramp = colors.LinearSegmentedColormap.from_list("spvnb", list(shades))
        kept = ramp([start + (1 - start) * step / 255 for step in range(256)])
        return colors.ListedColormap(kept).with_extremes(bad=self.faint if start else self.paper)

    def ink_on(self, colour: Any) -> str:
        """The colour of text that stands on `colour`."""
        ground = _brightness(colour)
        return max(self.text, self.paper, key=lambda ink: abs(_brightness(ink) - ground))

    def _mark(self, colour: Any, hatch: int, place: int) -> Mark:
        # When colours repeat, each meets another shape than it had.
        marker = _MARKERS[sum(divmod(place, len(_MARKERS))) % len(_MARKERS)]
        dashes = _DASHES[place % len(_DASHES)]
        return Mark(colour, self._hatch(hatch), dashes, marker, self.paper)

    def _hatch(self, number: int) -> str:
        """Coarser where the text is large, as on a slide."""
        return _HATCHES[number % len(_HATCHES)] * max(round(5 / max(self.scale, 1)), 1)

    def _recoloured(self, marks: dict[str, Mark]) -> dict[str, Mark]:
        """Names in a dict that the plot lacks are passed over, so one dict serves many plots."""
        color = self._color
        if color is None:
            return marks
        if isinstance(color, Mapping):
            given = {grouping.display_name(name): colour for name, colour in color.items()}
            chosen = {name: (given.get(grouping.display_name(name)), 0) for name in marks}
        else:
            is_list = is_list_like(color) and len(color)
            cycle = list(color) if is_list and not colors.is_color_like(color) else [color]
            chosen = {
                name: (cycle[at % len(cycle)], at // len(cycle)) for at, name in enumerate(marks)
            }
        for name, (colour, lap) in chosen.items():
            if colour is None:
                continue
            if not colors.is_color_like(colour):
                kinds = "a matplotlib colour, or a list or dict of them"
                raise SpirvError(f"color must be {kinds}, not {colour!r}")
            marks[name] = marks[name]._replace(colour=colour, hatch=self._hatch(lap))
        return marks


def _is_grey(colour: Any) -> bool:
    return len(set(colors.to_rgb(colour))) == 1


def _brightness(colour: Any) -> float:
    red, green, blue = colors.to_rgb(colour)
    return 0.3 * red + 0.59 * green + 0.11 * blue
