"""The map of a corpus, as a plot and as a card whose points name their modules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.similarity.projection import AXES, Projection
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.views.core import palette
from spvnb.views.core.grouping import short
from spvnb.views.core.html import format_share, plural, render
from spvnb.views.plots import figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 600
"""In the card, where each is an element with a name."""
_WIDTH, _HEIGHT, _MARGIN = 640, 340, 10
_LONGEST_NAME = 32
_TITLE = "Modules by their mix of instructions"


def axis_label(projection: Projection, axis: int) -> str:
    """What modules at either end have more of."""
    weights = projection.loadings[AXES[axis]].sort_values(kind="stable")
    most = 2 - axis  # the upright axis is the shorter
    low, high = weights[weights < 0].index[:most], weights[weights > 0].index[::-1][:most]
    return f"← more {', '.join(low)}      more {', '.join(high)} →" if len(high) else ""


def _groups(values: "pd.Series[Any]") -> tuple[NDArray[np.intp], dict[str, str]]:
    """Each module's index in the legend, which has the commonest values and then the rest."""
    texts = values.astype(STR).fillna("(none)").replace("", "(empty)")
    sizes = texts.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    named = sizes.iloc[: len(palette.SERIES)]
    legend: dict[str, str] = {}
    for (name, size), colour in zip(named.items(), palette.SERIES, strict=False):
        label = f"{short(str(name))} ({size:,})"
        legend[label + " " * len(legend) * (label in legend)] = colour  # cut names may be alike
    if rest := len(sizes) - len(named):
        legend[f"{plural(rest, 'other')} ({sizes.iloc[len(named) :].sum():,})"] = palette.GREY
    codes = named.index.get_indexer(pd.Index(texts))
    return np.where(codes < 0, len(named), codes), legend


def _scattered(count: int) -> NDArray[np.intp]:
    """A fixed order that has nothing to do with names, so that no folder covers the others."""
    return np.argsort(np.arange(count, dtype=np.uint32) * np.uint32(0x9E3779B1))


def _subtitle(projection: Projection) -> str:
    explained = format_share(min(sum(projection.explained), 1))
    return f"{plural(len(projection.points), 'module')}; the axes hold {explained} of the variance"


def map_plot(
    projection: Projection, values: "pd.Series[Any] | None", mark: Sequence[str], ax: "Axes | None"
) -> "Axes":
    points = projection.points
    if points.empty:
        raise SpirvError("there is nothing to plot: there are no modules")
    ax, order = figures.axes(ax, (9, 5)), _scattered(len(points))
    x, y = points.to_numpy()[order].T
    area = float(np.clip(600 / len(points) ** 0.5, 2, 40))
    style: dict[str, Any] = {"s": area, "linewidths": 0, "rasterized": len(points) > 5000}
    if values is None:
        ax.scatter(x, y, color=palette.BLUE, alpha=0.7, **style)
    elif values.dtype.kind in "iuf" and values.nunique() > len(palette.SERIES):
        _shade(ax, x, y, values.iloc[order], style)
    else:
        from matplotlib.colors import to_rgba_array

        codes, legend = _groups(values)
        ax.scatter(x, y, c=to_rgba_array(list(legend.values()), 0.8)[codes[order]], **style)
        figures.legend(ax, legend, title=str(values.name))
    middle = (x.min() + x.max()) / 2
    for number, name in enumerate(mark):  # above and below in turn, so that two seldom collide
        at_x, at_y = points.to_numpy()[points.index.get_loc(name)]
        ax.scatter(at_x, at_y, s=area + 50, facecolors="none", edgecolors=figures.TEXT)
        ax.annotate(
            figures.literal(name if len(name) <= _LONGEST_NAME else "…" + name[-_LONGEST_NAME:]),
            (at_x, at_y),
            xytext=(8 if at_x <= middle else -8, -12 if number % 2 else 5),
            textcoords="offset points",
            ha="left" if at_x <= middle else "right",
            size=figures.FONT_SIZE,
            color=figures.TEXT,
            bbox={"facecolor": figures.PAPER, "alpha": 0.75, "linewidth": 0, "pad": 1},
        )
    ax.set(xticks=[], yticks=[])
    xlabel, ylabel = axis_label(projection, 0), axis_label(projection, 1)
    return figures.finish(
        ax, title=_TITLE, subtitle=_subtitle(projection), xlabel=xlabel, ylabel=ylabel
    )


def _shade(
    ax: "Axes", x: NDArray[Any], y: NDArray[Any], values: "pd.Series[Any]", style: dict[str, Any]
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    numbers = values.to_numpy(np.float64, na_value=np.nan)
    finite = numbers[np.isfinite(numbers)]
    norm = "log" if 0 < finite.min() * 50 < finite.max() else "linear"
    # The palest shades of the ramp would not show as dots.
    ramp = LinearSegmentedColormap.from_list("map", palette.RAMP[1:]).with_extremes(
        bad=palette.GREY
    )
    dots = ax.scatter(x, y, c=numbers, cmap=ramp, norm=norm, plotnonfinite=True, **style)
    figures.colorbar(ax, dots, str(values.name))


def map_card(projection: Projection, values: "pd.Series[Any]") -> str:
    points, dots = projection.points, []
    codes, legend = _groups(values)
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
