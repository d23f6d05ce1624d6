"""The commonest rows of a statistic as horizontal bars."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MultipleLocator

from spvnb.grammar import current_headers, grammar_at
from spvnb.views.core import grouping, palette
from spvnb.views.core.html import format_bytes, format_number, format_share, plural
from spvnb.views.core.wording import class_label
from spvnb.views.plots import figures


def bar_plot(
    table: pd.DataFrame,
    statistic: str,
    by: Sequence[str],
    measure: str,
    top: int | None,
    ax: Axes | None,
    counted: str = "",
) -> Axes:
    """`counted` follows the total in the subtitle, as "executed" does for a run."""
    groups, note = grouping.largest_groups(table, by, len(palette.SERIES))
    keys = grouping.key_columns(table, statistic, by)
    values = pd.DataFrame(
        {name: _measured(rows, keys, measure, bool(by)) for name, rows in groups.items()}
    )
    values = values.fillna(0)
    top = max(top or (max(8, 48 // len(groups)) if len(groups) > 2 else 20), 1)
    shown = values.loc[values.sum(axis=1).sort_values(ascending=False, kind="stable").index[:top]]

    row_height = 0.23 if len(groups) == 1 else 0.12 + 0.085 * len(groups)
    ax = figures.axes(ax, (8.0, 1.3 + row_height * max(len(shown), 3)))
    as_share = bool(by) or measure == "modules"
    if by:
        _draw_groups(ax, shown)
    else:
        text: Callable[[Any], str] = format_bytes if measure == "bytes" else format_number
        _draw_single(ax, shown[""], keys[0] == "opcode", format_share if as_share else text)
    ax.set_yticks(range(len(shown)), [figures.literal(grouping.short(key)) for key in shown.index])
    ax.set_ylim(max(len(shown), 3) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=6, integer=not as_share)
    if measure == "bytes" and not as_share:  # steps that are round in KiB and MiB
        ax.xaxis.set_major_locator(MultipleLocator(2 ** np.ceil(np.log2(shown[""].max() / 5))))
    ticks = figures.byte_ticks if measure == "bytes" else figures.count_ticks
    (figures.share_ticks if as_share else ticks)(ax.xaxis)

    what = grouping.subject(statistic)
    titles = {"bytes": "Where the bytes go", "modules": f"Most widespread {what}"}
    units = {"count": "instructions" if statistic == "opcodes" else "occurrences"}
    unit = units.get(measure, measure)
    scope = (
        f"top {len(shown)} of {len(values):,}" if len(shown) < len(values) else f"all {len(values)}"
    )
    total = plural(int(table["count"].sum()), units["count"][:-1]) + f" {counted}".rstrip()
    return figures.finish(
        ax,
        title=titles.get(measure, f"Commonest {what}"),
        subtitle=" · ".join(filter(None, [scope, total, note])),
        xlabel=f"share of {'each group’s ' if by else ''}{unit}" if as_share else unit,
        grid="x",
    )


def written_and_executed_plot(
    written: pd.DataFrame, executed: pd.DataFrame, name: str, top: int, ax: Axes | None
) -> Axes:
    """From two tables of opcodes."""
    tables = {"written": written, "executed": executed}
    shares = pd.DataFrame(
        {side: _measured(table, ["opcode"], "count", True) for side, table in tables.items()}
    ).fillna(0)
    largest = shares.max(axis=1).sort_values(ascending=False, kind="stable").index[:top]
    shown = shares.loc[largest].sort_values("executed", ascending=False, kind="stable")

    ax = figures.axes(ax, (8.0, 1.3 + 0.31 * max(len(shown), 3)))
    colours = {"written": palette.GREY, "executed": palette.BLUE}
    for side, shift in zip(tables, (-0.2, 0.2), strict=True):
        bars = ax.barh(np.arange(len(shown)) + shift, shown[side], 0.37, color=colours[side])
        texts = [format_share(share) for share in shown[side]]
        ax.bar_label(bars, texts, padding=3, size=7.5, color=figures.MUTED)
    ax.set_yticks(range(len(shown)), [figures.literal(grouping.short(key)) for key in shown.index])
    ax.set_ylim(max(len(shown), 3) - 0.4, -0.6)
    ax.margins(x=0.1)
    ax.locator_params(axis="x", nbins=6)
    figures.share_ticks(ax.xaxis)
    totals = {f"{tables[side]['count'].sum():,} {side}": colours[side] for side in tables}
    figures.legend(ax, totals, title="Instructions")
    return figures.finish(
        ax,
        title="Written and executed opcodes",
        subtitle=f"{grouping.short(name)} · top {len(shown)} of {len(shares)}",
        xlabel="share of instructions",
        grid="x",
    )


def _measured(
    rows: pd.DataFrame, keys: list[str], measure: str, as_share: bool
) -> "pd.Series[Any]":
    column = {"count": "count", "bytes": "words", "modules": "module_share"}[measure]
    values = rows[column] * 4 if measure == "bytes" else rows[column]
    if as_share and measure != "modules":
        values = values / values.sum()
    return values.groupby(grouping.labels(rows, keys), sort=False, observed=True).sum()


def _draw_single(
    ax: Axes, values: "pd.Series[Any]", by_class: bool, text: Callable[[Any], str]
) -> None:
    colours = [palette.BLUE] * len(values)
    if by_class:
        known = grammar_at(current_headers()).core.by_name
        specs = [known.get(label.split()[0]) for label in values.index]
        classes = [spec.opclass if spec else "Unknown" for spec in specs]
        colours = [palette.class_colour(name) for name in classes]
        readable = map(class_label, classes)
        figures.legend(ax, dict(zip(readable, colours, strict=True)), title="Instruction class")
    bars = ax.barh(range(len(values)), values.to_numpy(), 0.72, color=colours)
    ax.bar_label(bars, [text(value) for value in values], padding=3, size=8, color=figures.MUTED)
    ax.margins(x=0.1)


def _draw_groups(ax: Axes, values: pd.DataFrame) -> None:
    height, colours = 0.8 / len(values.columns), {}
    for number, (name, column) in enumerate(values.items()):
        colour = colours[grouping.short(str(name), 36)] = palette.series_colour(number)
        places = np.arange(len(values)) - 0.4 + height * (number + 0.5)
        ax.barh(places, column.to_numpy(), height * 0.92, color=colour)
    figures.legend(ax, colours)
