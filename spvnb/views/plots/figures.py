"""What all plots share. They follow rcParams, fit their axes, and change no global setting.

A plot is a function of a table, `ax` and the user's `**look`, which the public method passes on:

    def bits_plot(table: pd.DataFrame, ax: Axes | None, **look: Unpack[Look]) -> Axes:
        plot = Plot(ax, look)
        ax = plot.open(7.5, 4)  # inches, for a new figure in the default style
        marks = plot.style.marks(["training", "held out"])
        for name, mark in marks.items():
            ax.plot(table["order"], table[name], **mark.line, marker=mark.marker)
        plot.legend(marks, "line")
        plot.name_point("best", 2, 1.9)
        return plot.finish(title="Bits", subtitle="120 modules", xlabel="order", grid="y")

Write no colour or font size of your own: `plot.style` has `text`, `muted`, `faint`, `line`,
`paper`, `font_size` and `small`, and `scale` for the widths of lines and dots. `finish` comes
last, since it measures: it places the legend, wraps the headings and thins the ticks. Text given
to `Plot` is shown as it is; pass any other text from users through `literal`. In the default style
figures have a white ground, so one picture reads in both of Jupyter's themes. The public method
ends in `ax=None, **look: Unpack[Look]`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation
from matplotlib.ticker import FixedLocator, NullFormatter

from spvnb.support.errors import SpirvError, did_you_mean
from spvnb.views.core.html import format_bytes, format_number, printable
from spvnb.views.plots import fitting
from spvnb.views.plots.headings import Headings, Key
from spvnb.views.plots.look import Look, UpTo
from spvnb.views.plots.style import Mark, Style, rc

Handle = Literal["bar", "line", "dot"]

# In multiples of the font size.
_NARROW = 46
_LINE = 1.25


def literal(text: object) -> str:
    """Text that matplotlib draws as it is, rather than as mathematics between dollar signs."""
    shown = printable(str(text), keep="\n")
    return shown.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else shown


class Plot:
    """One plot, from the user's arguments to the finished axes."""

    ax: Axes

    def __init__(self, ax: Axes | None, look: Look) -> None:
        for name in sorted(look.keys() - Look.__annotations__.keys()):
            hint = did_you_mean(name, list(Look.__annotations__))
            if name in ("ci", "cluster"):
                hint = "; only plots of statistics take it, and a comparison's get it from compare"
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")
        self._given, self._title = ax, look.get("title")
        self._inches = width, height = _inches(ax, look.get("figsize"))
        shrink = min(1, (width or math.inf) / 5, (height or math.inf) / 3.2)
        self.style = Style(look.get("color"), max(shrink, 0.75))
        self.is_narrow = self.is_narrower_than(_NARROW)
        # In axes of matplotlib's usual size and font, text shrinks a little before a row is lost.
        self._least_size = rc("font.size", self.style.font_size * (1 if self.is_narrow else 0.75))
        self._legend: Key | None = None
        self._notes: list[Annotation] = []
        self._in_rows: list[Annotation] = []
        self._names: list[Annotation] = []
        self._row_share = 0.0

    def is_narrower_than(self, ems: float) -> bool:
        return bool(72 * (self._inches[0] or math.inf) < ems * self.style.font_size)

    def rows_that_fit(self, top: int, lines: float = 1, spare: float = 0) -> int:
        """Lower a default `top` for rows of that many `lines`, with `spare` more for a legend."""
        height = self._inches[1]
        if not isinstance(top, UpTo) or height is None:
            return top
        headings = 0 if self._title is False else 3.2 + self.is_narrow
        left = 72 * height / (_LINE * self._least_size) - 3.6 - headings - spare
        return min(top, max(int(left / lines), 3))

    def columns_that_fit(self, top: int) -> int:
        """The same for the columns of a heatmap."""
        width = self._inches[0]
        if not isinstance(top, UpTo) or width is None:
            return top
        return min(top, max(int(0.6 * 72 * width / (1.6 * self._least_size)), 3))

    def open(self, width: float, height: float) -> Axes:
        """The user's axes, or those of a new figure, styled and ready to draw on."""
        style, ax = self.style, self._given
        if ax is None:
            from matplotlib import pyplot

            height = height * style.scale * (1.1 if self.is_narrow else 1)
            size = self._inches[0] or width * max(style.scale, 1), self._inches[1] or height
            _, ax = pyplot.subplots(figsize=size, dpi=rc("figure.dpi", 110), layout="constrained")
        self.ax, self._em = ax, style.font_size * ax.figure.dpi / 72
        self._cell = fitting.cell_of(ax).padded(-0.05 * ax.figure.dpi)
        ax.set_axisbelow(True)
        for side in ("left", "bottom", "right", "top"):
            shown = rc(f"axes.spines.{side}", side in ("left", "bottom"))
            ax.spines[side].set(visible=shown, color=rc("axes.edgecolor", style.line))
        for name in "xy":
            ax.tick_params(
                name,  # type: ignore[arg-type]
                which="both",
                length=rc(f"{name}tick.major.size", 0),
                pad=rc(f"{name}tick.major.pad", 5 * style.scale),
                labelsize=style.size_of(f"{name}tick.labelsize"),
                labelcolor=_tick_colour(name, style.text),
            )
        return ax

    def rows(self, labels: Iterable[str], least: int = 1, share: float = 0.5) -> None:
        """Name the rows from the top down, in at most that `share` of the width."""
        texts = [literal(label) for label in labels]
        self.ax.set_yticks(range(len(texts)), texts)
        self.ax.set_ylim(max(len(texts), least) - 0.4, -0.6)
        self.ax.tick_params("y", which="minor", left=False, right=False)
        self._row_share = share

    def note(self, text: str, x: float, row: float, side: int = 1, colour: str = "") -> None:
        """A figure to the right of a bar's end, or with `side` -1 to its left."""
        note = self.ax.annotate(
            literal(text),
            (x, row),
            (3 * side * self.style.scale, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center_baseline",
            size=self.style.small,
            color=colour or self.style.muted,
        )
        self._notes.append(note)
        self._in_rows.append(note)

    def shrink_with_rows(self, text: Annotation) -> None:
        """For other text that stands in a row."""
        self._in_rows.append(text)

    def tallies(self, rows: Sequence[int], helped: Iterable[int], hurt: Iterable[int]) -> None:
        """How many modules each row helped and hurt, to the right of the axes."""
        form = "{:,} ↓ {:,} ↑" if self.is_narrow else "{:,} helped, {:,} hurt"
        side = self.ax.secondary_yaxis("right")
        side.set_ticks(rows, [form.format(*pair) for pair in zip(helped, hurt, strict=True)])
        side.tick_params(length=0, labelsize=self.style.small, labelcolor=self.style.muted)
        side.tick_params(which="minor", length=0)
        side.spines["right"].set_visible(False)

    def colorbar(self, image: ScalarMappable, label: str) -> None:
        """A slim scale to the right of the axes."""
        style, room = self.style, self.ax.inset_axes((1.02, 0.15, 0.02, 0.7))
        bar = self.ax.figure.colorbar(image, cax=room)
        room.spines["outline"].set_visible(False)
        room.tick_params(which="both", length=0, labelsize=style.small, labelcolor=style.muted)
        room.yaxis.set_minor_formatter(NullFormatter())
        count_ticks(room.yaxis)
        bar.set_label(literal(label), size=style.font_size, color=style.muted)

    def error_bars(self, rows: Any, lows: Any, highs: Any) -> None:
        """Level intervals, of which those with a null bound are left out."""
        rows, lows, highs = (np.asarray(each, float) for each in (rows, lows, highs))
        known = np.isfinite(lows) & np.isfinite(highs)
        if not known.any():
            return
        look: dict[str, Any] = {"color": self.style.text, "lw": 0.7 * self.style.scale, "zorder": 3}
        lines = self.ax.hlines(rows[known], lows[known], highs[known], **look)
        # A rim keeps them visible on a bar that is as dark as they are.
        rim = withStroke(linewidth=1.2 * self.style.scale, foreground=self.style.paper, alpha=0.85)
        lines.set_path_effects([rim])

    def name_point(self, text: str, x: float, y: float) -> None:
        """A label near a point, which `finish` puts where it covers no line, dot or other label."""
        style = self.style
        name = self.ax.annotate(
            literal(text),
            (x, y),
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            size=style.small,
            color=style.text,
            arrowprops={"arrowstyle": "-", "color": style.muted, "lw": 0.5, "shrinkA": 0},
        )
        name.set_in_layout(False)
        self._names.append(name)

    def legend(
        self,
        marks: Mapping[str, Mark],
        handle: Handle = "bar",
        *,
        labels: Iterable[str] | None = None,
        title: str = "",
        above: bool = False,
    ) -> None:
        """It goes to the right of the axes, or above them where it would take too much width."""
        scale = self.style.scale
        handles = [
            Patch(**mark.bar)
            if handle == "bar"
            else Line2D([], [], **mark.line, lw=1.6 * scale)
            if handle == "line"
            else Line2D([], [], **mark.dot, ls="", ms=6 * scale, mew=0)
            for mark in marks.values()
        ]
        texts = [literal(each) for each in labels or marks]
        self._legend = Key(handles, texts, literal(title), above, 2.2 if handle == "line" else 1)

    def finish(
        self,
        *,
        title: str = "",
        subtitle: str = "",
        xlabel: str = "",
        ylabel: str = "",
        grid: Literal["x", "y", "both"] | None = None,
        slanted: bool = False,
    ) -> Axes:
        """Add the headings, the axis labels, and grid lines for the axis that carries values.

        `slanted` says that the x axis has a slanted name for each column.
        """
        ax, style, cell = self.ax, self.style, self._cell
        self._label_axes(xlabel, ylabel, grid)
        self._shorten(ax.yaxis, self._row_share * cell.width)
        # A plot that chooses its own height has made room for the names.
        below = math.inf if self._inches[1] is None else 0.42 * cell.height
        self._shorten(ax.xaxis, slanted * min(below, 0.4 * cell.width))
        headings = Headings(ax, style, cell, self.is_narrow)
        if self._title is None or self._title is True:
            headings.draw(literal(title), literal(subtitle), self._legend)
        else:  # The user's own title may hold mathematics.
            headings.draw(str(self._title or ""), "", self._legend)
        is_movable = not fitting.is_laid_out_by_hand(ax)
        if is_movable:
            headings.align()
            fitting.fit_in(ax, cell)
            middle = (ax.bbox.p0 + ax.bbox.p1) / 2
            across, upright = 2 * np.minimum(middle - cell.p0, cell.p1 - middle)
            fitting.wrap(ax.xaxis.label, across)
            fitting.wrap(ax.yaxis.label, min(upright, 1.1 * ax.bbox.height))
            fitting.fit_in(ax, cell)
        self._shrink_rows()
        if slanted:
            pitch = ax.bbox.width / len(ax.get_xticks()) * 72 / ax.figure.dpi
            ax.tick_params("x", labelsize=min(style.size_of("xtick.labelsize"), 0.7 * pitch))
        fitting.widen_for(ax, self._notes)
        for axis in (ax.xaxis, ax.yaxis):
            if not isinstance(axis.get_major_locator(), FixedLocator):
                fitting.thin_ticks(axis, self._em * (0.6 if axis is ax.xaxis else 0.1))
        headings.align()
        if is_movable:
            fitting.fit_in(ax, cell)
            fitting.settle(ax)
        for name in self._names:
            measure = fitting.ruler(ax, style.small)
            name.set_text(fitting.shortened(name.get_text(), measure, 0.55 * ax.bbox.width))
        if self._names:
            fitting.place_clear(ax, self._names, 0.7 * self._em)
        return ax

    def _label_axes(self, xlabel: str, ylabel: str, grid: str | None) -> None:
        ax, style = self.ax, self.style
        look = {
            "size": style.size_of("axes.labelsize"),
            "color": rc("axes.labelcolor", style.muted),
            "labelpad": rc("axes.labelpad", 6 * style.scale),
        }
        ax.set_xlabel(literal(xlabel), **look)
        ax.set_ylabel(literal(ylabel), **look)
        ax.grid(False)
        if grid:
            # The grid of a dark or grey style is as strong as its text, and is meant to be off.
            colour = rc("grid.color", style.line) if rc("axes.grid", False) else style.line
            width = rc("grid.linewidth", 0.6)
            ax.grid(True, axis=grid, color=colour, linewidth=width)  # type: ignore[arg-type]
        if grid in ("x", "y"):
            ax.spines["bottom" if grid == "x" else "left"].set_visible(False)
            ax.tick_params(grid, labelcolor=_tick_colour(grid, style.muted))  # type: ignore[arg-type]

    def _shorten(self, axis: Axis, width: float) -> None:
        if width and (labels := axis.get_ticklabels()):
            measure = fitting.ruler(self.ax, labels[0].get_fontsize())
            texts = [fitting.shortened(label.get_text(), measure, width) for label in labels]
            axis.set_ticks(axis.get_ticklocs(), texts)

    def _shrink_rows(self) -> None:
        """More rows than fit were asked for, so their text gets smaller."""
        ax = self.ax
        if not self._row_share or not (labels := ax.get_yticklabels()):
            return
        pitch = ax.bbox.height / abs(np.diff(ax.get_ylim())[0]) * 72 / ax.figure.dpi
        lines = 1 + max(label.get_text().count("\n") for label in labels)
        size = min(float(labels[0].get_fontsize()), pitch / lines / 1.12)
        for axes in (ax, *ax.child_axes):
            if own := axes.get_yticklabels():
                axes.tick_params("y", labelsize=min(size, float(own[0].get_fontsize())))
        step = np.diff(np.unique([note.xy[1] for note in self._in_rows])).min(initial=1)
        for note in self._in_rows:
            note.set_fontsize(min(self.style.small, step * pitch / 1.08))


def _inches(ax: Axes | None, figsize: Any) -> tuple[float | None, float | None]:
    """The width and height that the user has fixed."""
    if ax is not None:
        if figsize is not None:
            raise SpirvError("figsize is for a new figure, so it cannot go with ax")
        cell = fitting.cell_of(ax)
        return cell.width / ax.figure.dpi, cell.height / ax.figure.dpi
    if figsize is None:
        width, height = rc("figure.figsize", (None, None))
        return width, height
    match list(figsize) if np.iterable(figsize) else None:
        case [Real() as width, (Real() | None) as height] if all(
            each is None or 0 < float(each) < math.inf for each in (width, height)
        ):
            return float(width), None if height is None else float(height)
    raise SpirvError(f"figsize must be a width and a height in inches, not {figsize!r}")


def _tick_colour(axis: str, otherwise: str) -> Any:
    return rc(f"{axis}tick.labelcolor", rc(f"{axis}tick.color", otherwise))


def share_ticks(axis: Axis) -> None:
    """Label fractions as percentages."""
    axis.set_major_formatter(lambda value, _: f"{100 * value:g}%")


def count_ticks(axis: Axis) -> None:
    """Label counts with thousands separators."""
    axis.set_major_formatter(lambda value, _: format_number(value))


def byte_ticks(axis: Axis) -> None:
    """Label sizes as B, KiB or MiB."""
    axis.set_major_formatter(lambda value, _: format_bytes(value).replace(".0 ", " "))
