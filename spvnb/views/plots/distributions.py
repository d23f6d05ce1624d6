"""The shapes of distributions: rank against frequency, coverage, and module sizes."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import NDArray

from spvnb.support.errors import SpirvError
from spvnb.views.core import grouping, palette
from spvnb.views.core.html import format_bytes, format_number, plural
from spvnb.views.plots import figures
from spvnb.views.plots.counted import Counted
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look, UpTo
from spvnb.views.plots.style import Mark


def ranked(counted: Counted) -> tuple[dict[str, pd.DataFrame], str]:
    """Each group's rows by falling `share` of its whole, with the rank as their index."""
    groups, note = counted.groups()
    if counted.is_estimated and counted.within:
        cause = f"shares of {counted.statistic} are within each {' and '.join(counted.within)}"
        raise SpirvError(f"{cause}, so ci, weights and average make no curve; use plot.bars")
    for name, rows in groups.items():
        shares = rows["share"] if counted.is_estimated else rows["count"] / rows["count"].sum()
        rows = rows.assign(share=shares).sort_values("share", ascending=False, kind="stable")
        groups[name] = rows.set_axis(pd.RangeIndex(1, len(rows) + 1))
    return groups, " · ".join(filter(None, [note, counted.method]))


def _curve_marks(plot: Plot, counted: Counted, names: Sequence[str]) -> dict[str, Mark]:
    marks = counted.marks(plot, names)
    if counted.by:
        plot.legend(marks, "line", labels=map(grouping.group_label, marks))
    return marks


def _label(name: str) -> str:
    """For a user who calls `ax.legend()` to have the legend elsewhere."""
    return figures.literal(grouping.group_label(name))


def _band(ax: Axes, rows: pd.DataFrame, mark: Mark) -> None:
    low, high = rows["share_low"], rows["share_high"]
    ax.fill_between(rows.index, low, high, color=mark.colour, alpha=0.22, linewidth=0)


def rank_frequency_plot(counted: Counted, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    plot, (groups, note) = Plot(ax, look), ranked(counted)
    ax, scale = plot.open(8.0, 4.2), plot.style.scale
    marks = _curve_marks(plot, counted, list(groups))
    for name, rows in groups.items():
        marker = "o" if len(rows) < 400 and not counted.by else ""
        line = marks[name].line | {"marker": marker, "ms": 2.5 * scale, "lw": 1.5 * scale}
        ax.loglog(rows.index, rows["share"], label=_label(name), **line)
    first = next(iter(groups.values()))["share"]
    zipf = first.iloc[0] / first.index.to_numpy()
    ax.loglog(first.index, zipf, color=plot.style.faint, lw=0.8 * scale, zorder=1)
    # A bound near zero would stretch the logarithmic axis without end.
    ax.set_ylim(ax.get_ylim())
    for name, rows in groups.items():
        if "share_low" in rows:
            _band(ax, rows, marks[name])
    figures.count_ticks(ax.xaxis)
    figures.share_ticks(ax.yaxis)
    ax.minorticks_off()
    return plot.finish(
        title=f"Rank and frequency of {grouping.subject(counted.statistic)}",
        subtitle=" · ".join(filter(None, ["the thin line is Zipf’s law", note])),
        xlabel="rank",
        ylabel="share",
        grid="both",
    )


def coverage_plot(
    counted: Counted, bands: Mapping[str, pd.DataFrame], ax: Axes | None, **look: Unpack[Look]
) -> Axes:
    """`bands` may have, for a group, the bounds of the covered share at some ranks."""
    plot, (groups, note) = Plot(ax, look), ranked(counted)
    ax, style = plot.open(8.0, 4.2), plot.style
    marks = _curve_marks(plot, counted, list(groups))
    what = grouping.subject(counted.statistic)
    for name, rows in groups.items():
        ax.semilogx(
            rows.index,
            rows["share"].cumsum(),
            label=_label(name),
            lw=1.8 * style.scale,
            **marks[name].line,
        )
        if name in bands:
            _band(ax, bands[name], marks[name])
    if not counted.by:
        covered, colour = groups[""]["share"].cumsum(), marks[""].colour
        if not bands:
            ax.fill_between(covered.index, covered, color=colour, alpha=0.08, lw=0)
        steps = np.unique(np.searchsorted(covered, np.array([0.5, 0.9, 0.99]) - 1e-12))
        for rank, share in zip(steps + 1, covered.iloc[steps], strict=True):
            ax.plot(rank, share, "o", color=colour, mec=style.paper, ms=7 * style.scale)
            plot.name_point(f"{rank:,} cover {share:.0%}", rank, share)
    ax.set_ylim(0, 1.04)
    ax.set_xlim(left=1)
    figures.count_ticks(ax.xaxis)
    figures.share_ticks(ax.yaxis)
    ax.minorticks_off()
    scope = "" if counted.by else f"{len(counted.table):,} different {what}"
    return plot.finish(
        title=f"How much the commonest {what} cover",
        subtitle=" · ".join(filter(None, [scope, note])),
        xlabel=f"number of {what}, commonest first",
        grid="y",
    )


def size_plot(
    table: pd.DataFrame, column: str, by: Sequence[str], ax: Axes | None, **look: Unpack[Look]
) -> Axes:
    plot, in_bytes = Plot(ax, look), column == "size_bytes"
    text = format_bytes if in_bytes else format_number
    groups, note = grouping.largest_groups(
        table.assign(count=1), by, plot.rows_that_fit(UpTo(24), 1, 1)
    )
    sizes = {name: rows[column].to_numpy().clip(1) for name, rows in groups.items()}
    ax = plot.open(8.0, 1.4 + 0.34 * max(len(groups), 2) if by else 3.6)
    ax.set_xscale("log")
    if by:
        _draw_boxes(plot, dict(sorted(sizes.items(), key=lambda item: -np.median(item[1]))))
        note += " · boxes hold the middle half, whiskers all"
    else:
        edges = np.geomspace(sizes[""].min() / 1.1, sizes[""].max() * 1.1, 36)
        bars: dict[str, Any] = plot.style.single().bar | {"linewidth": 0.6}
        ax.hist(sizes[""], edges.tolist(), **bars)
        ax.locator_params(axis="y", integer=True)
        figures.count_ticks(ax.yaxis)
        note = f"median {text(int(table[column].median()))} · largest {text(table[column].max())}"
    ax.xaxis.set_major_locator(LogLocator(2, numticks=9) if in_bytes else LogLocator(10, (1, 3)))
    ax.xaxis.set_minor_locator(NullLocator())
    (figures.byte_ticks if in_bytes else figures.count_ticks)(ax.xaxis)
    return plot.finish(
        title="Module sizes",
        subtitle=f"{plural(len(table), 'module')} · {note}",
        xlabel="size" if in_bytes else "instructions",
        ylabel="" if by else "modules",
        grid="x" if by else "y",
    )


def _draw_boxes(plot: Plot, sizes: dict[str, NDArray[np.int64]]) -> None:
    ax, style = plot.ax, plot.style
    marks = style.marks(list(sizes), dict.fromkeys(sizes, 0))
    for row, (name, values) in enumerate(sizes.items()):
        least, low, median, high, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        whisker: dict[str, Any] = {"lw": 1.2 * style.scale, "marker": "|", "ms": 6 * style.scale}
        ax.plot([least, most], [row, row], color=style.faint, zorder=2, **whisker)
        pale = palette.mix(to_hex(marks[name].colour), style.paper, 0.45)
        ax.barh(row, high - low, 0.56, low, color=pale, zorder=3)
        ax.vlines(median, row - 0.28, row + 0.28, style.text, lw=1.8 * style.scale, zorder=4)
    plot.rows(f"{grouping.group_label(name)} ({len(values):,})" for name, values in sizes.items())
