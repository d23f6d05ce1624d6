"""Shares as heatmaps: groups against opcodes, and opcodes against those that follow."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.views.core import grouping
from spvnb.views.plots import figures
from spvnb.views.plots.counted import Counted
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look, UpTo

# The height of the slanted labels below, in lines of text.
_LABEL_LINES = 3
MOST_GROUPS = UpTo(24)


def group_heatmap(counted: Counted, top: int, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    plot = Plot(ax, look)
    most, top = plot.rows_that_fit(MOST_GROUPS, 1, _LABEL_LINES), plot.columns_that_fit(top)
    groups, note = grouping.largest_groups(counted.table, counted.by, most)
    shares = pd.DataFrame(
        {name: rows["share"].set_axis(rows["opcode"].astype(STR)) for name, rows in groups.items()}
    ).T.fillna(0)
    commonest = shares.sum().sort_values(ascending=False, kind="stable").index[: max(top, 1)]
    subtitle = " · ".join(
        filter(None, ["percent of each group’s instructions", note, counted.method])
    )
    shown = shares[commonest].rename(index=grouping.display_name)
    return _draw(plot, shown, "Opcode mix", subtitle)


def transition_heatmap(
    counts: pd.DataFrame,
    context: Sequence[str],
    gap: int,
    top: int,
    ax: Axes | None,
    **look: Unpack[Look],
) -> Axes:
    if counts.empty:
        raise SpirvError("there is nothing to plot: no module has enough instructions")
    plot = Plot(ax, look)
    top = min(plot.rows_that_fit(top, 1, _LABEL_LINES), plot.columns_that_fit(top))
    table = counts.assign(
        state=grouping.labels(counts, context, " → ") if context else "anything",
        following=counts["next_opcode"].astype(STR),
    )

    def commonest(column: str) -> "pd.Index[str]":
        totals = table.groupby(column, observed=True)["count"].sum()
        return totals.sort_values(ascending=False, kind="stable").index[: max(top, 1)]

    rows = commonest("state")
    columns = rows if len(context) == 1 else commonest("following")
    inside = table[table["state"].isin(rows) & table["following"].isin(columns)]
    shares = inside.pivot(index="state", columns="following", values="share")
    shares = shares.reindex(index=rows, columns=columns).fillna(0)
    when = f"{gap + 1} instructions later" if gap else "next"
    subtitle = f"chance in percent that the column comes {when}, given the row"
    return _draw(plot, shares, "What follows what", subtitle)


def _draw(plot: Plot, shares: pd.DataFrame, title: str, subtitle: str) -> Axes:
    row_labels = [grouping.short(str(label), 60) for label in shares.index]
    height, width = shares.shape
    margin = 0.075 * max(map(len, row_labels))
    labels = [figures.literal(grouping.short(label, 28)) for label in shares.columns]
    around = max(2.0, 0.8 + 0.058 * max(map(len, labels)))  # the headings and the slanted labels
    ax = plot.open(max(0.6 + margin + 0.28 * width, 6.5), around + 0.26 * height)
    style, values = plot.style, shares.to_numpy()
    # The square root keeps small shares visible beside the few large ones.
    norm, ramp = PowerNorm(0.5, 0, values.max() or 1), style.colormap()
    edges = np.arange(width + 1) - 0.5, np.arange(height + 1) - 0.5
    cells = np.ma.masked_equal(values, 0)
    ax.grid(False)
    ax.pcolormesh(*edges, cells, cmap=ramp, norm=norm, edgecolor=style.paper, linewidth=0.6)
    plot.rows(row_labels, share=0.42)
    ax.set_ylim(height - 0.5, -0.5)
    ax.set_xticks(range(width), labels, rotation=50, ha="right", rotation_mode="anchor")
    ax.minorticks_off()
    ax.spines[:].set_visible(False)
    plot.finish(title=title, subtitle=subtitle, slanted=True)

    across, down = np.array(ax.bbox.size) / (width, height) * 72 / ax.figure.dpi
    size = min(0.88 * style.small, across / (2.1 if values.max() >= 0.995 else 1.45), down / 1.1)
    for (row, column), share in np.ndenumerate(values):
        if share >= 0.005:
            place = {"ha": "center", "va": "center_baseline", "in_layout": False}
            ink = style.ink_on(ramp(norm(share)))
            ax.text(column, row, f"{100 * share:.0f}", place, size=size, color=ink)
    return ax
