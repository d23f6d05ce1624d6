"""Shares as heatmaps: groups against opcodes, and opcodes against those that follow."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.views.core import grouping
from spvnb.views.plots import figures

MOST_GROUPS = 24


def group_heatmap(table: pd.DataFrame, by: Sequence[str], top: int, ax: Axes | None) -> Axes:
    groups, note = grouping.largest_groups(table, by, MOST_GROUPS)
    shares = pd.DataFrame(
        {name: rows["share"].set_axis(rows["opcode"].astype(STR)) for name, rows in groups.items()}
    ).T.fillna(0)
    commonest = shares.sum().sort_values(ascending=False, kind="stable").index[: max(top, 1)]
    subtitle = f"percent of each group’s instructions · {note}"
    return figures.finish(_draw(shares[commonest], ax), title="Opcode mix", subtitle=subtitle)


def transition_heatmap(
    counts: pd.DataFrame, context: Sequence[str], gap: int, top: int, ax: Axes | None
) -> Axes:
    if counts.empty:
        raise SpirvError("there is nothing to plot: no module has enough instructions")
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
    ax = _draw(shares.reindex(index=rows, columns=columns).fillna(0), ax)
    when = f"{gap + 1} instructions later" if gap else "next"
    subtitle = f"chance in percent that the column comes {when}, given the row"
    return figures.finish(ax, title="What follows what", subtitle=subtitle)


def _draw(shares: pd.DataFrame, ax: Axes | None) -> Axes:
    row_labels = [grouping.short(str(label), 60) for label in shares.index]
    height, width = shares.shape
    margin = 0.075 * max(map(len, row_labels))
    ax = figures.axes(ax, (max(0.6 + margin + 0.28 * width, 6.5), 2.0 + 0.26 * height))
    values = shares.to_numpy()
    # The square root keeps small shares visible beside the few large ones.
    norm = PowerNorm(0.5, 0, values.max() or 1)
    cells = np.ma.masked_equal(values, 0)
    ax.pcolormesh(cells, cmap=figures.colormap(), norm=norm, edgecolor=figures.PAPER, linewidth=0.8)
    for (row, column), share in np.ndenumerate(values):
        if share >= 0.005:
            colour = figures.PAPER if norm(share) > 0.58 else figures.TEXT
            text = f"{100 * share:.0f}"
            ax.text(column + 0.5, row + 0.53, text, ha="center", va="center", size=7, color=colour)
    column_labels = [figures.literal(grouping.short(label, 28)) for label in shares.columns]
    ax.set_xticks(
        np.arange(width) + 0.5, column_labels, rotation=50, ha="right", rotation_mode="anchor"
    )
    ax.set_yticks(np.arange(height) + 0.5, map(figures.literal, row_labels))
    ax.set_ylim(height, 0)
    ax.spines[:].set_visible(False)
    return ax
