"""The table `costs` as bars stacked by kind of operation, with the estimates beside them."""

import re
from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spvnb.analysis.values.weights import COUNTS
from spvnb.support.errors import SpirvError
from spvnb.views.core import grouping
from spvnb.views.core.html import plural, printable
from spvnb.views.plots import figures
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look

_ESTIMATES = {
    "operations": "estimated instructions",
    "weighted_operations": "with loops",
    "max_live": "live scalars",
}


def cost_plot(
    costs: pd.DataFrame,
    by: Sequence[str],
    measure: str,
    top: int,
    ax: Axes | None,
    **look: Unpack[Look],
) -> Axes:
    """With `by`, `costs` has the further column `group`."""
    costs = costs.dropna(subset="operations").reset_index(drop=True)
    if costs.empty:
        raise SpirvError("there is nothing to plot: no module has an entry point with code")
    plot = Plot(ax, look)
    columns = [measure] if plot.is_narrow else list(dict.fromkeys([*_ESTIMATES, measure]))
    values = costs[list(dict.fromkeys([*COUNTS, *columns]))].astype(float)
    if by:
        groups = values.groupby(costs["group"], observed=True)
        values = groups.mean().assign(size=groups.size())
    top = plot.rows_that_fit(top, 1, 5 if plot.is_narrow else 2.5)
    shown = values.sort_values(measure, ascending=False, kind="stable").head(top)
    mix = shown[list(COUNTS)]
    if by:
        mix = mix.div(mix.sum(axis=1), axis=0).fillna(0)
        names = [f"{grouping.group_label(name)} ({size:,})" for name, size in shown["size"].items()]
    else:
        names = _entry_names(costs, shown.index)

    ax = plot.open(9.0, 2.0 + 0.27 * len(shown))
    plot.rows(names, share=0.45)
    ax.set_ylim(len(shown) - 0.4, -1.4 if plot.is_narrow else -2)
    _draw_stacks(plot, mix)
    _write_columns(plot, shown[columns], measure)
    ax.set_xlim(0, 1 if by else 1.02 * max(mix.sum(axis=1).max(), 1))
    ax.locator_params(axis="x", nbins=6, integer=not by)
    (figures.share_ticks if by else figures.count_ticks)(ax.xaxis)

    scope = plural(len(values), "group" if by else "entry point")
    scope = f"top {len(shown):,} of {scope}" if len(shown) < len(values) else scope
    if by:
        scope = f"by {' and '.join(by)} · {scope} · figures are means per entry point"
    return plot.finish(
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
        names.append(grouping.ending(name))
    return names


def _draw_stacks(plot: Plot, mix: pd.DataFrame) -> None:
    ends, drawn = np.zeros(len(mix)), {}
    names = ["ALU" if kind == "alu" else kind.replace("_", " ") for kind in COUNTS]
    for kind, (name, mark) in zip(COUNTS, plot.style.marks(names).items(), strict=True):
        if (widths := mix[kind].to_numpy()).any():
            plot.ax.barh(range(len(mix)), widths, 0.72, ends, label=kind, **mark.bar)
            ends, drawn[name] = ends + widths, mark
    plot.legend(drawn, above=True)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 10 <= value < 1e7 else f"{value:.2g}"


def _write_columns(plot: Plot, table: pd.DataFrame, measure: str) -> None:
    style = plot.style
    for place, (name, column) in enumerate(table.items(), start=1):
        heading = "\n".join(re.split("[ _]", _ESTIMATES.get(str(name), str(name))))
        if plot.is_narrow:
            heading = heading.replace("\n", " ")
        cells = enumerate(map(_figure, column))
        for row, text in [(-0.5, heading), *cells]:
            cell = plot.ax.annotate(
                text,
                (1, row),
                xycoords=("axes fraction", "data"),
                xytext=((34 if plot.is_narrow else 58) * style.scale * place, 0),
                textcoords="offset points",
                ha="right",
                va="bottom" if row < 0 else "center",
                size=style.small,
                color=style.text if name == measure else style.muted,
                weight="bold" if name == measure and row >= 0 else "normal",
                annotation_clip=False,
            )
            if row >= 0:
                plot.shrink_with_rows(cell)
