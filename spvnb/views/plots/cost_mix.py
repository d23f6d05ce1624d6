"""The table `costs` as bars stacked by kind of operation, with the estimates beside them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spvnb.analysis.values.weights import COUNTS
from spvnb.support.errors import SpirvError
from spvnb.views.core import grouping, palette
from spvnb.views.core.html import plural, printable
from spvnb.views.plots import figures

_COLOURS = dict(
    zip(
        COUNTS,
        (
            palette.BLUE,
            palette.SKY,
            palette.PINK,
            palette.GREEN,
            palette.OLIVE,
            palette.INDIGO,
            palette.VERMILION,
            palette.ORANGE,
        ),
        strict=True,
    )
)
_ESTIMATES = {
    "operations": "estimated instructions",
    "weighted_operations": "with loops",
    "max_live": "live scalars",
}
_COLUMN_POINTS = 58


def cost_plot(
    costs: pd.DataFrame, by: Sequence[str], measure: str, top: int, ax: Axes | None
) -> Axes:
    """With `by`, `costs` has the further column `group`."""
    costs = costs.dropna(subset="operations").reset_index(drop=True)
    if costs.empty:
        raise SpirvError("there is nothing to plot: no module has an entry point with code")
    columns = list(dict.fromkeys([*_ESTIMATES, measure]))
    values = costs[list(dict.fromkeys([*COUNTS, *columns]))].astype(float)
    if by:
        groups = values.groupby(costs["group"], observed=True)
        values = groups.mean().assign(size=groups.size())
    shown = values.sort_values(measure, ascending=False, kind="stable").head(top)
    mix = shown[list(COUNTS)]
    if by:
        mix = mix.div(mix.sum(axis=1), axis=0).fillna(0)
        names = [f"{grouping.short(str(name))} ({size:,})" for name, size in shown["size"].items()]
    else:
        names = _entry_names(costs, shown.index)

    ax = figures.axes(ax, (9.0, 2.0 + 0.27 * len(shown)))
    ax.set_yticks(range(len(shown)), map(figures.literal, names))
    ax.set_ylim(len(shown) - 0.4, -1.4)
    _draw_stacks(ax, mix)
    _write_columns(ax, shown[columns], measure)
    ax.set_xlim(0, 1 if by else 1.02 * max(mix.sum(axis=1).max(), 1))
    ax.locator_params(axis="x", nbins=6, integer=not by)
    (figures.share_ticks if by else figures.count_ticks)(ax.xaxis)

    scope = plural(len(values), "group" if by else "entry point")
    scope = f"top {len(shown):,} of {scope}" if len(shown) < len(values) else scope
    if by:
        scope = f"by {' and '.join(by)} · {scope} · figures are means per entry point"
    return figures.finish(
        ax,
        title="Mix of operations" if by else "Costliest entry points",
        subtitle=scope,
        xlabel=f"{'share of ' * bool(by)}scalar operations, with each loop counted once",
        grid="x",
    )


def _entry_names(costs: pd.DataFrame, rows: "pd.Index[int]") -> list[str]:
    """A module's name keeps its end. The entry point is named where its module has several."""
    names = []
    has_several = costs["module"].duplicated(keep=False)
    if has_several.all() and costs["module"].nunique() == 1:
        return [grouping.short(str(costs["entry_point"][row])) for row in rows]
    for row in rows:
        name = printable(str(costs["module"][row]))
        if has_several[row]:
            name += f" · {grouping.short(str(costs['entry_point'][row]), 24)}"
        limit = grouping.LONGEST_LABEL
        names.append(name if len(name) <= limit else f"…{name[1 - limit :]}")
    return names


def _draw_stacks(ax: Axes, mix: pd.DataFrame) -> None:
    ends, drawn = np.zeros(len(mix)), {}
    for kind, colour in _COLOURS.items():
        if (widths := mix[kind].to_numpy()).any():
            ax.barh(range(len(mix)), widths, 0.72, ends, color=colour, label=kind)
            ends = ends + widths
            drawn["ALU" if kind == "alu" else kind.replace("_", " ")] = colour
    figures.legend_below(ax, drawn)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 10 <= value < 1e7 else f"{value:.2g}"


def _write_columns(ax: Axes, table: pd.DataFrame, measure: str) -> None:
    for place, (name, column) in enumerate(table.items(), start=1):
        heading = "\n".join(re.split("[ _]", _ESTIMATES.get(str(name), str(name))))
        cells = enumerate(map(_figure, column))
        for row, text in [(-0.5, heading), *cells]:
            ax.annotate(
                text,
                (1, row),
                xycoords=("axes fraction", "data"),
                xytext=(_COLUMN_POINTS * place, 0),
                textcoords="offset points",
                ha="right",
                va="bottom" if row < 0 else "center",
                size=figures.FONT_SIZE - 1,
                color=figures.TEXT if name == measure else figures.MUTED,
                weight="bold" if name == measure and row >= 0 else "normal",
                annotation_clip=False,
            )
