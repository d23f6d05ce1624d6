"""A plot's title, subtitle and legend, placed so that they cover nothing and fit its cell."""

import math
from functools import partial
from typing import Any, NamedTuple

from matplotlib import cbook
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation, Transform

from spvnb.views.plots import fitting
from spvnb.views.plots.style import Style, rc


class Key(NamedTuple):
    """What a legend holds."""

    handles: list[Any]
    labels: list[str]
    title: str
    above: bool
    handle_length: float


class Headings:
    """Offsets are in inches, so they hold at any resolution and wherever the axes are moved."""

    def __init__(self, ax: Axes, style: Style, cell: Bbox, is_narrow: bool) -> None:
        self._ax, self._style, self._cell, self._is_narrow = ax, style, cell, is_narrow
        self._drawn: list[Any] = []
        # `align` moves all headings to the left by scaling one inch with this.
        self._shift = Affine2D().scale(0)

    def draw(self, title: str, subtitle: str, key: Key | None) -> None:
        """Stack the legend, the subtitle and the title above the axes."""
        ax, style, points = self._ax, self._style, 72 / self._ax.figure.dpi
        inches = ax.figure.dpi_scale_trans
        scaled: Any = self._shift + inches
        shift = ScaledTranslation(-1, 0, scaled)
        rise = 0.6 * style.font_size
        if key and key.handles and (legend := self._draw_legend(key, shift, rise)):
            self._drawn.append(legend)
            rise += legend.get_window_extent().height * points + 0.5 * style.font_size
        if subtitle:
            raised = ax.transAxes + ScaledTranslation(0, rise / 72, inches) + shift
            look: dict[str, Any] = {"size": style.font_size, "color": style.muted, "va": "bottom"}
            text = ax.text(0, 1, subtitle, transform=raised, **look)
            fitting.wrap(text, self._cell.width)
            self._drawn.append(text)
            rise += text.get_window_extent().height * points + 0.15 * style.font_size
        if self._drawn:
            # matplotlib keeps titles above child axes, so a later `set_title` covers nothing.
            top = inches + ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]
            ax.inset_axes((0, 0, 0.01, rise / 72), transform=top).set_axis_off()
        side = rc("axes.titlelocation", "left")
        heading = ax.set_title(
            title,
            loc=side,
            pad=rise + 0.4 * style.font_size,
            size=style.size_of("axes.titlesize", 1.2 if rc("font.size", None) else 4 / 3),
            weight=rc("axes.titleweight", "bold"),
            color=rc("axes.titlecolor", style.text),
        )
        if not cbook.is_math_text(title):
            fitting.wrap(heading, self._cell.width)
        if side == "left":
            heading.set_transform(heading.get_transform() + shift)
            self._drawn.append(heading)

    def _draw_legend(self, key: Key, shift: Transform, rise: float) -> Legend | None:
        """The legend, if it went above the axes."""
        ax, style, cell = self._ax, self._style, self._cell
        handles, labels, title, above, handle_length = key
        size = style.size_of("legend.fontsize")
        measure = fitting.ruler(ax, size)
        draw = partial(
            ax.legend,
            handles,
            alignment="left",
            frameon=False,
            fontsize=size,
            title_fontsize=size,
            labelcolor=style.text,
            handlelength=handle_length,
            handleheight=0.9,
            handletextpad=0.5,
        )
        if not (above or self._is_narrow):
            legend = draw(labels, title=title, loc="upper left", bbox_to_anchor=(1.01, 1))
            legend.get_title().set_color(style.muted)
            box = legend.get_window_extent()
            if (
                box.width < 0.36 * cell.width
                and box.height < cell.height - 5 * size * ax.figure.dpi / 72
            ):
                return None
        labels = [fitting.shortened(label, measure, 0.8 * cell.width) for label in labels]
        raised = ax.transAxes + ScaledTranslation(0, rise / 72, ax.figure.dpi_scale_trans) + shift
        tight = {"borderpad": 0, "borderaxespad": 0, "labelspacing": 0.25, "columnspacing": 1.1}
        for rows in range(1, len(labels) + 1):
            place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "bbox_transform": raised}
            legend = draw(labels, ncols=math.ceil(len(labels) / rows), **place, **tight)
            if legend.get_window_extent().width <= cell.width:
                break
        return legend

    def align(self) -> None:
        """They start where the axes do, or else where the labels on their left do."""
        ax = self._ax
        widest = max((each.get_window_extent().width for each in self._drawn), default=0)
        labels = ax.yaxis.get_tightbbox()
        margin = max(ax.bbox.x0 - labels.x0, 0) if labels else 0
        is_shifted = self._is_narrow or widest > self._cell.width - margin
        self._shift.clear().scale(is_shifted * margin / ax.figure.dpi)
