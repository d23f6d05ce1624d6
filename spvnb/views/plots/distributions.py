"""The shapes of distributions: rank against frequency, coverage, and module sizes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import NDArray

from spvnb.views.core import grouping, palette
from spvnb.views.core.html import format_bytes, format_number, plural
from spvnb.views.plots import figures


def _ranked(
    table: pd.DataFrame, by: Sequence[str], ax: Axes
) -> tuple[list[tuple[NDArray[np.int64], NDArray[np.float64], str]], str]:
    """Each group's ranks, shares and colour; this draws the legend."""
    groups, note = grouping.largest_groups(table, by, len(palette.SERIES))
    if by:
        names = [grouping.short(name, 36) for name in groups]
        figures.legend(ax, dict(zip(names, palette.SERIES, strict=False)))
    counts = [np.sort(rows["count"].to_numpy())[::-1] for rows in groups.values()]
    curves = zip(counts, palette.SERIES, strict=False)
    return [(np.arange(len(c)) + 1, c / c.sum(), colour) for c, colour in curves], note


def rank_frequency_plot(
    table: pd.DataFrame, statistic: str, by: Sequence[str], ax: Axes | None
) -> Axes:
    ax = figures.axes(ax, (8.0, 4.2))
    curves, note = _ranked(table, by, ax)
    for ranks, shares, colour in curves:
        ax.loglog(
            ranks, shares, color=colour, marker="o" if len(ranks) < 400 else "", ms=2.5, lw=1.4
        )
    ranks, shares, _ = curves[0]
    ax.loglog(ranks, shares[0] / ranks, color=palette.GREY, lw=1, ls="--", zorder=1)
    figures.count_ticks(ax.xaxis)
    figures.share_ticks(ax.yaxis)
    return figures.finish(
        ax,
        title=f"Rank and frequency of {grouping.subject(statistic)}",
        subtitle=" · ".join(filter(None, ["the dashed line is Zipf’s law", note])),
        xlabel="rank",
        ylabel="share",
        grid="both",
    )


def coverage_plot(table: pd.DataFrame, statistic: str, by: Sequence[str], ax: Axes | None) -> Axes:
    ax = figures.axes(ax, (8.0, 4.2))
    curves, note = _ranked(table, by, ax)
    what = grouping.subject(statistic)
    for ranks, shares, colour in curves:
        ax.semilogx(ranks, np.cumsum(shares), color=colour, lw=2)
    if not by:
        ranks, shares, colour = curves[0]
        covered = np.cumsum(shares)
        ax.fill_between(ranks, covered, color=colour, alpha=0.08, lw=0)
        for at in np.unique(np.searchsorted(covered, np.array([0.5, 0.9, 0.99]) - 1e-12)):
            ax.plot(ranks[at], covered[at], "o", color=colour, mec=figures.PAPER, ms=7)
            text = f"{ranks[at]:,} cover {covered[at]:.0%}"
            place = {"xytext": (5, -14), "textcoords": "offset points"}
            ax.annotate(text, (ranks[at], covered[at]), size=9, color=figures.TEXT, **place)  # type: ignore[arg-type]
    ax.set_ylim(0, 1.04)
    ax.set_xlim(left=1)
    figures.count_ticks(ax.xaxis)
    figures.share_ticks(ax.yaxis)
    return figures.finish(
        ax,
        title=f"How much the commonest {what} cover",
        subtitle=note or f"{len(table):,} different {what}",
        xlabel=f"number of {what}, commonest first",
        grid="y",
    )


def size_plot(table: pd.DataFrame, column: str, by: Sequence[str], ax: Axes | None) -> Axes:
    in_bytes = column == "size_bytes"
    text = format_bytes if in_bytes else format_number
    groups, note = grouping.largest_groups(table.assign(count=1), by, 24)
    sizes = {name: rows[column].to_numpy().clip(1) for name, rows in groups.items()}
    ax = figures.axes(ax, (8.0, 1.4 + 0.34 * max(len(groups), 2) if by else 3.6))
    ax.set_xscale("log")
    if by:
        _draw_boxes(ax, dict(sorted(sizes.items(), key=lambda item: -np.median(item[1]))))
        note += " · boxes hold the middle half, whiskers all"
    else:
        edges = np.geomspace(sizes[""].min() / 1.1, sizes[""].max() * 1.1, 36)
        ax.hist(sizes[""], edges.tolist(), color=palette.BLUE, edgecolor=figures.PAPER, lw=0.8)
        ax.locator_params(axis="y", integer=True)
        figures.count_ticks(ax.yaxis)
        note = f"median {text(int(table[column].median()))} · largest {text(table[column].max())}"
    ax.xaxis.set_major_locator(LogLocator(2, numticks=9) if in_bytes else LogLocator(10, (1, 3)))
    ax.xaxis.set_minor_locator(NullLocator())
    (figures.byte_ticks if in_bytes else figures.count_ticks)(ax.xaxis)
    return figures.finish(
        ax,
        title="Module sizes",
        subtitle=f"{plural(len(table), 'module')} · {note}",
        xlabel="size" if in_bytes else "instructions",
        ylabel="" if by else "modules",
        grid="x" if by else "y",
    )


def _draw_boxes(ax: Axes, sizes: dict[str, NDArray[np.int64]]) -> None:
    for row, values in enumerate(sizes.values()):
        least, low, median, high, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        ax.plot([least, most], [row, row], color=palette.GREY, lw=1.2, marker="|", zorder=2)
        ax.barh(row, high - low, 0.56, low, color=palette.SKY, zorder=3)
        ax.plot([median] * 2, [row - 0.26, row + 0.26], color=palette.RAMP[-1], lw=2, zorder=4)
    names = [f"{grouping.short(name)} ({len(values):,})" for name, values in sizes.items()]
    ax.set_yticks(range(len(sizes)), map(figures.literal, names))
    ax.set_ylim(len(sizes) - 0.4, -0.6)
