"""The commonest rows of a statistic as horizontal bars."""

from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MultipleLocator

from spvnb.grammar import current_headers, grammar_at
from spvnb.views.core import grouping, palette
from spvnb.views.core.html import format_bytes, format_number, format_share, plural
from spvnb.views.core.wording import class_label
from spvnb.views.plots import figures
from spvnb.views.plots.counted import Counted
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look, UpTo

# A module declares each once, so a share of them is easily read as a share of modules.
_DECLARED = ("capabilities", "extensions", "requirements")


class _Bars(NamedTuple):
    """Each has a row for each key and a column for each group."""

    values: pd.DataFrame
    lows: pd.DataFrame
    highs: pd.DataFrame


def bar_plot(
    counted: Counted, measure: str, top: int | None, ax: Axes | None, **look: Unpack[Look]
) -> Axes:
    plot, statistic, by = Plot(ax, look), counted.statistic, counted.by
    groups, note = counted.groups()
    keys = grouping.key_columns(counted.table, statistic, by)
    as_share = bool(by) or measure == "modules" or counted.is_estimated

    def frame(values: Callable[[pd.DataFrame], "pd.Series[Any]"]) -> pd.DataFrame:
        return pd.DataFrame({name: values(rows) for name, rows in groups.items()})

    values = ranking = frame(lambda rows: _measured(rows, keys, measure, as_share)).fillna(0)
    column = "module_share" if measure == "modules" else "share"
    if counted.is_estimated:
        values = frame(lambda rows: _summed(rows, keys, rows[column])).fillna(0)
        ranking = ranking if counted.within and column == "share" else values
    lows, highs = (
        frame(lambda rows, end=end: _bounds(rows, keys, f"{column}_{end}"))  # type: ignore[misc]
        for end in ("low", "high")
    )
    by_class = not by and keys[0] == "opcode"
    most = UpTo(max(8, 48 // len(groups)) if len(groups) > 2 else 20)
    spare = plot.is_narrow * (2.5 if by_class or len(groups) > 3 else bool(by))
    lines = max(1, 0.3 + (0.3 if lows.empty else 0.45) * len(groups))
    top = max(top or plot.rows_that_fit(most, lines, spare), 1)
    kept = ranking.sum(axis=1).sort_values(ascending=False, kind="stable").index[:top]
    shown = _Bars(*(each.reindex(kept) for each in (values, lows, highs)))

    row_height = 0.23 if len(groups) == 1 else 0.12 + 0.085 * len(groups)
    ax = plot.open(8.0, 1.3 + row_height * max(len(kept), 3))
    plot.rows(map(grouping.group_label, kept), 3)
    if by:
        _draw_groups(plot, shown, counted)
    else:
        text: Callable[[Any], str] = format_bytes if measure == "bytes" else format_number
        _draw_single(plot, shown, by_class, format_share if as_share else text)
    ax.locator_params(axis="x", nbins=6, integer=not as_share)
    if measure == "bytes" and not as_share:  # steps that are round in KiB and MiB
        ax.xaxis.set_major_locator(MultipleLocator(2 ** np.ceil(np.log2(values[""].max() / 5))))
    ticks = figures.byte_ticks if measure == "bytes" else figures.count_ticks
    (figures.share_ticks if as_share else ticks)(ax.xaxis)

    what = grouping.subject(statistic)
    titles = {"bytes": "Where the bytes go", "modules": f"Most widespread {what}"}
    unit = "instruction" if statistic == "opcodes" else "occurrence"
    scope = f"top {len(kept)} of {len(values):,}" if len(kept) < len(values) else f"all {len(kept)}"
    total = plural(int(counted.rows["count"].sum()), unit) + f" {counted.scope}".rstrip()
    parts = [scope, total, note, counted.method]
    if as_share and measure == "count" and statistic in _DECLARED:
        parts.append('for the share of modules, use measure="modules"')
    xlabel = f"{unit}s" if measure == "count" else measure
    return plot.finish(
        title=titles.get(measure, f"Commonest {what}"),
        subtitle=" · ".join(filter(None, parts)),
        xlabel=_share_label(counted, measure) if as_share else xlabel,
        grid="x",
    )


def written_and_executed_plot(
    written: pd.DataFrame,
    executed: pd.DataFrame,
    name: str,
    top: int,
    ax: Axes | None,
    **look: Unpack[Look],
) -> Axes:
    """From two tables of opcodes."""
    plot, tables = Plot(ax, look), {"written": written, "executed": executed}
    shares = pd.DataFrame(
        {side: _measured(table, ["opcode"], "count", True) for side, table in tables.items()}
    ).fillna(0)
    largest = shares.max(axis=1).sort_values(ascending=False, kind="stable")
    shown = shares.loc[largest.index[: plot.rows_that_fit(top, 1.9, 1)]]
    shown = shown.sort_values("executed", ascending=False, kind="stable")

    ax = plot.open(8.0, 1.3 + 0.31 * max(len(shown), 3))
    plot.rows(map(grouping.short, shown.index), 3)
    marks = plot.style.fixed({"written": palette.GREY, "executed": palette.BLUE})
    for side, shift in zip(tables, (-0.22, 0.22), strict=True):
        rows = np.arange(len(shown)) + shift
        ax.barh(rows, shown[side], 0.4, **marks[side].bar)
        for row, share in zip(rows, shown[side], strict=True):
            plot.note(format_share(share), share, row)
    ax.locator_params(axis="x", nbins=6)
    figures.share_ticks(ax.xaxis)
    totals = [f"{tables[side]['count'].sum():,} {side}" for side in tables]
    plot.legend(marks, labels=totals, title="Instructions")
    return plot.finish(
        title="Written and executed opcodes",
        subtitle=f"{grouping.short(name)} · top {len(shown)} of {len(shares)}",
        xlabel="share of instructions",
        grid="x",
    )


def _share_label(counted: Counted, measure: str) -> str:
    statistic = counted.statistic
    whole = "instructions" if statistic == "opcodes" else grouping.subject(statistic)
    if measure != "count":
        whole = measure
    elif counted.is_estimated and counted.within:
        whole += f" with the same {' and '.join(counted.within).replace('_', ' ')}"
    elif statistic in _DECLARED:
        whole = f"declared {whole}"
    elif counted.type and not counted.is_estimated:
        whole = f"{counted.type} {whole}"
    return f"share of {'each group’s ' if counted.by else ''}{whole}"


def _measured(
    rows: pd.DataFrame, keys: list[str], measure: str, as_share: bool
) -> "pd.Series[Any]":
    column = {"count": "count", "bytes": "words", "modules": "module_share"}[measure]
    values = rows[column] * 4 if measure == "bytes" else rows[column]
    if as_share and measure != "modules":
        values = values / values.sum()
    return _summed(rows, keys, values)


def _summed(rows: pd.DataFrame, keys: list[str], values: "pd.Series[Any]") -> "pd.Series[Any]":
    return values.groupby(grouping.labels(rows, keys), sort=False, observed=True).sum()


def _bounds(rows: pd.DataFrame, keys: list[str], column: str) -> "pd.Series[Any]":
    """Bounds do not add up, so a bar that stands for several rows has none."""
    if column not in rows:
        return pd.Series([], dtype=float)
    labels = grouping.labels(rows, keys)
    return rows[column].set_axis(pd.Index(labels))[~labels.duplicated(keep=False).to_numpy()]


def _draw_single(plot: Plot, bars: _Bars, by_class: bool, text: Callable[[Any], str]) -> None:
    values, lows, highs = (each[""] for each in bars)
    rows, mark = range(len(values)), plot.style.single()
    drawn = plot.ax.barh(rows, values.to_numpy(), 0.72, **mark.bar)
    if by_class and not plot.style.is_one_colour:
        known = grammar_at(current_headers()).core.by_name
        specs = [known.get(label.split()[0]) for label in values.index]
        classes = [spec.opclass if spec else "Unknown" for spec in specs]
        marks = plot.style.fixed({name: palette.class_colour(name) for name in classes})
        for bar, name in zip(drawn, classes, strict=True):
            bar.set(**marks[name].bar)
        plot.legend(marks, labels=map(class_label, marks), title="Instruction class")
    plot.error_bars(rows, lows, highs)
    for row, value, end in zip(rows, values, np.fmax(values, highs), strict=True):
        plot.note(text(value), end, row)


def _draw_groups(plot: Plot, bars: _Bars, counted: Counted) -> None:
    marks = counted.marks(plot, list(bars.values.columns))
    height = 0.8 / len(marks)
    for number, (name, mark) in enumerate(marks.items()):
        rows = np.arange(len(bars.values)) - 0.4 + height * (number + 0.5)
        label = figures.literal(grouping.group_label(name))
        plot.ax.barh(rows, bars.values[name].to_numpy(), height * 0.92, label=label, **mark.bar)
        plot.error_bars(rows, bars.lows[name], bars.highs[name])
    plot.legend(marks, labels=map(grouping.group_label, marks))
