"""The map of a corpus, as a plot and as a card whose points name their modules."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.similarity.projection import AXES, Projection
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.views.core import grouping, palette
from spvnb.views.core.html import format_share, plural, render
from spvnb.views.plots.look import Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spvnb.views.plots.figures import Plot

MOST_POINTS = 600
"""In the card, where each is an element with a name."""
_WIDTH, _HEIGHT, _MARGIN = 640, 340, 10
_LONGEST_NAME = 32
_BETWEEN_ENDS = " " * 6
_TITLE = "Modules by their mix of instructions"


def axis_label(projection: Projection, axis: int, most: int = 2) -> str:
    """What modules at either end have more of."""
    weights = projection.loadings[AXES[axis]].sort_values(kind="stable")
    most = max(most - axis, 1)  # the upright axis is the shorter
    low, high = weights[weights < 0].index[:most], weights[weights > 0].index[::-1][:most]
    ends = f"← more {', '.join(low)}", f"more {', '.join(high)} →"
    return _BETWEEN_ENDS.join(ends) if len(high) else ""


def _groups(values: "pd.Series[Any]") -> tuple[NDArray[np.intp], "pd.Series[int]"]:
    """Each module's index in the legend, and the size of every group, the commonest first."""
    texts = values.astype(STR).fillna("(none)").replace("", "(empty)")
    sizes = texts.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    named = sizes.iloc[: len(palette.SERIES)]
    codes = named.index.get_indexer(pd.Index(texts))
    return np.where(codes < 0, len(named), codes), sizes


def _legend(sizes: "pd.Series[int]") -> list[str]:
    """The commonest groups, and then the rest."""
    named, rest = sizes.iloc[: len(palette.SERIES)], sizes.iloc[len(palette.SERIES) :]
    labels: list[str] = []
    for name, size in named.items():
        label = f"{grouping.group_label(name)} ({size:,})"
        labels.append(label + " " * len(labels) * (label in labels))  # cut names may be alike
    return labels + [f"{plural(len(rest), 'other')} ({rest.sum():,})"] * bool(len(rest))


def _scattered(count: int) -> NDArray[np.intp]:
    """A fixed order that has nothing to do with names, so that no folder covers the others."""
    return np.argsort(np.arange(count, dtype=np.uint32) * np.uint32(0x9E3779B1))


def _subtitle(projection: Projection) -> str:
    explained = format_share(min(sum(projection.explained), 1))
    return f"{plural(len(projection.points), 'module')}; the axes hold {explained} of the variance"


def map_plot(
    projection: Projection,
    values: "pd.Series[Any] | None",
    mark: Sequence[str],
    ax: "Axes | None",
    places: Mapping[str, int] | None = None,
    **look: Unpack[Look],
) -> "Axes":
    """`places` are those of `grouping.places`."""
    from spvnb.views.plots.figures import Plot

    points = projection.points
    if points.empty:
        raise SpirvError("there is nothing to plot: there are no modules")
    plot, order = Plot(ax, look), _scattered(len(points))
    ax, style = plot.open(9, 5), plot.style
    x, y = points.to_numpy()[order].T
    shrink = style.scale**2 * (0.6 if plot.is_narrow else 1)
    area = float(np.clip(600 / len(points) ** 0.5, 2, 40)) * shrink
    dots: dict[str, Any] = {"s": area, "linewidths": 0, "rasterized": len(points) > 5000}
    if values is None:
        ax.scatter(x, y, color=style.single().colour, alpha=0.7, **dots)
    elif values.dtype.kind in "iuf" and values.nunique() > len(palette.SERIES):
        _shade(plot, x, y, values.iloc[order], dots)
    else:
        _draw_groups(plot, x, y, values.iloc[order], places, dots)
    for name in mark:
        at_x, at_y = points.to_numpy()[points.index.get_loc(name)]
        ax.scatter(at_x, at_y, s=area + 50 * shrink, facecolors="none", edgecolors=style.text)
        plot.name_point(grouping.ending(name, _LONGEST_NAME), at_x, at_y)
    ax.set(xticks=[], yticks=[])
    xlabel, ylabel = (axis_label(projection, axis, 2 - plot.is_narrow) for axis in (0, 1))
    if plot.is_narrower_than(66):
        ylabel = ylabel.replace(_BETWEEN_ENDS, "\n")
    if plot.is_narrow:
        xlabel, ylabel = xlabel.replace("more ", ""), ylabel.replace("more ", "")
    return plot.finish(title=_TITLE, subtitle=_subtitle(projection), xlabel=xlabel, ylabel=ylabel)


def _draw_groups(
    plot: "Plot",
    x: NDArray[Any],
    y: NDArray[Any],
    values: "pd.Series[Any]",
    places: Mapping[str, int] | None,
    dots: dict[str, Any],
) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.colors import to_rgba_array
    from matplotlib.markers import MarkerStyle

    codes, sizes = _groups(values)
    names = list(sizes.index[: len(palette.SERIES)])
    marks = plot.style.marks(names, places or grouping.places(sizes))
    if len(sizes) > len(names):
        marks["\0others"] = marks[names[0]]._replace(colour=plot.style.faint, marker=".")
    colours = to_rgba_array([each.colour for each in marks.values()], 0.8)
    # One collection keeps the groups shuffled, so that none covers the others.
    drawn: PathCollection = plot.ax.scatter(x, y, c=colours[codes], **dots)
    shapes = [MarkerStyle(each.marker) for each in marks.values()]
    paths = [shape.get_path().transformed(shape.get_transform()) for shape in shapes]
    drawn.set_paths([paths[code] for code in codes])
    plot.legend(marks, "dot", labels=_legend(sizes), title=str(values.name))


def _shade(
    plot: "Plot", x: NDArray[Any], y: NDArray[Any], values: "pd.Series[Any]", dots: dict[str, Any]
) -> None:
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    finite = numbers[np.isfinite(numbers)]
    norm = "log" if 0 < finite.min() * 50 < finite.max() else "linear"
    ramp = plot.style.colormap(0.2)
    drawn = plot.ax.scatter(x, y, c=numbers, cmap=ramp, norm=norm, plotnonfinite=True, **dots)
    plot.colorbar(drawn, str(values.name))


def map_card(projection: Projection, values: "pd.Series[Any]") -> str:
    points, dots = projection.points, []
    codes, sizes = _groups(values)
    legend = dict(zip(_legend(sizes), (*palette.SERIES, palette.GREY), strict=False))
    if len(points):
        places = points.to_numpy() * [1, -1]
        low, high = places.min(axis=0), places.max(axis=0)
        room = np.array([_WIDTH, _HEIGHT])
        scale = ((room - 2 * _MARGIN) / np.maximum(high - low, 1e-6)).min()
        places = (places - (low + high) / 2) * scale + room / 2
        colours = list(legend.values())
        for at in _scattered(len(points))[:MOST_POINTS].tolist():
            dots.append((*places[at].round().astype(int), colours[codes[at]], points.index[at]))
    return render(
        "corpus_map",
        title=_TITLE,
        subtitle=_subtitle(projection),
        width=_WIDTH,
        height=_HEIGHT,
        dots=dots,
        total=len(points),
        legend=legend,
        labels=[axis_label(projection, axis) for axis in (0, 1)],
    )
