"""Plots of a comparison. What fell is green, what rose is vermilion."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spvnb.views.core import grouping, palette
from spvnb.views.core.html import cut, plural
from spvnb.views.core.wording import signed, signed_share
from spvnb.views.plots import figures
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look

# They differ in lightness as well as hue.
HELPED, HURT, UNAFFECTED = palette.GREEN, palette.GROUPS[5], palette.GREY
_VERDICTS = {"helped": HELPED, "hurt": HURT, "same": UNAFFECTED}
_SIGNS = {-1: ("helped", "v"), 1: ("hurt", "^"), 0: ("same", "o")}
_NAMED = 3


def _percent(value: float, _: object = None) -> str:
    return f"{100 * value:+,g}%".replace("-", "−") if round(value, 9) else "0%"


def _intervals(level: float | None) -> str:
    return f" · {100 * level:g}% intervals" if level else ""


def modules_plot(changes: pd.DataFrame, metric: str, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    plot = Plot(ax, look)
    ax, style = plot.open(7.5, 4.2), plot.style
    # A ratio needs something to start from, and a halving should look as large as a doubling.
    shown = changes[changes["before"] > 0]
    ratios = shown["after"] / shown["before"]
    is_wide = bool(len(shown)) and ratios.min() > 0 and ratios.max() > 3
    many = len(shown) > 2000
    area = (6 if many else 28) * style.scale**2
    dots: dict[str, Any] = {"s": area, "alpha": 0.3 if many else 0.8, "linewidths": 0}
    marks, tallies = style.fixed(_VERDICTS), []
    for sign, (verdict, marker) in _SIGNS.items():
        chosen = np.sign(shown["change"]) == sign
        mark = marks[verdict] = marks[verdict]._replace(marker=marker)
        ax.scatter(shown["before"][chosen], ratios[chosen], rasterized=many, **mark.dot, **dots)
        tallies.append(f"{(np.sign(changes['change']) == sign).sum():,} {verdict}")
    ax.axhline(1, color=style.muted, linewidth=0.8)
    if len(shown) and shown["before"].max() > 20 * shown["before"].min():
        ax.set_xscale("log")
    if is_wide:
        ax.set_yscale("log", base=2)
    ax.minorticks_off()
    ax.margins(0.06, 0.1)
    figures.count_ticks(ax.xaxis)
    ax.yaxis.set_major_formatter(lambda value, _: _percent(value - 1))
    named = 1 if plot.is_narrow else _NAMED
    extremes = ratios[ratios > 1].nlargest(named), ratios[ratios < 1].nsmallest(named)
    for at, ratio in pd.concat(extremes).items():
        plot.name_point(grouping.ending(shown["module"][at], 40), shown["before"][at], ratio)
    plot.legend(marks, "dot", labels=tallies)
    hidden = len(changes) - len(shown)
    note = f"; {hidden:,} that had none before are not drawn" if hidden else ""
    return plot.finish(
        title=f"Change in {metric}, module by module",
        subtitle=plural(len(changes), "pair") + note,
        xlabel=f"{metric} before",
        grid="y",
    )


def _open_rows(plot: Plot, labels: Sequence[str], pitch: float, share: float = 0.5) -> Axes:
    ax = plot.open(7.5, 1.3 + pitch * max(len(labels), 2))
    plot.rows([cut(grouping.display_name(label), 40) for label in labels], share=share)
    return ax


def _bounds(table: pd.DataFrame, column: str) -> Any:
    """The lows and the highs, which are null where the table has no finite interval."""
    bounds = table.reindex(columns=[f"{column}_low", f"{column}_high"]).to_numpy(float)
    return np.where(np.isfinite(bounds).all(axis=1), bounds.T, np.nan)


def _diverging(plot: Plot, values: Any, bounds: Any, notes: Sequence[str]) -> None:
    ax, rows, marks = plot.ax, range(len(values)), plot.style.fixed(_VERDICTS)
    values = np.asarray(values, float)
    lows, highs = np.fmin(values, bounds[0]), np.fmax(values, bounds[1])
    bars = ax.barh(rows, values, height=0.68)
    for row, bar, value, note in zip(rows, bars, values, notes, strict=True):
        bar.set(**marks[_SIGNS[int(value > 0) - int(value < 0)][0]].bar)
        # A note on the far side of the zero line costs no width where bars are long.
        if value < 0 and not plot.is_narrow:
            plot.note(note, lows[row], row, -1)
        else:
            plot.note(note, np.fmax(highs[row], 0), row)
    plot.error_bars(rows, *bounds)
    ax.axvline(0, color=plot.style.muted, linewidth=0.8)
    ax.spines["left"].set_visible(False)
    low, high = np.nanmin(lows, initial=0), np.nanmax(highs, initial=0)
    ax.set_xlim(low, high + 0.02 * ((high - low) or 50))


def opcodes_plot(
    opcodes: pd.DataFrame,
    pairs: int,
    top: int,
    ax: Axes | None,
    level: float | None = None,
    **look: Unpack[Look],
) -> Axes:
    plot, changed = Plot(ax, look), opcodes[opcodes["change"] != 0]
    shown = changed.head(plot.rows_that_fit(top)).sort_values("change", kind="stable")
    ax = _open_rows(plot, shown["opcode"].tolist(), 0.27)
    bounds = pairs * _bounds(shown, "mean_change")
    _diverging(plot, shown["change"], bounds, [signed(value) for value in shown["change"]])
    ax.xaxis.set_major_formatter(lambda value, _: signed(round(value)))
    ax.locator_params("x", integer=True)
    subtitle = f"{len(shown):,} of the {len(changed):,} that changed, over {plural(pairs, 'pair')}"
    subtitle += _intervals(level)
    return plot.finish(title="Change by opcode", subtitle=subtitle, xlabel="instructions", grid="x")


def totals_plot(
    totals: pd.DataFrame,
    labels: Sequence[str],
    heading: str,
    ax: Axes | None,
    level: float | None = None,
    **look: Unpack[Look],
) -> Axes:
    return _totals(Plot(ax, look), totals, labels, heading, _intervals(level))


def groups_plot(
    table: pd.DataFrame,
    by: list[str],
    metric: str,
    top: int,
    ax: Axes | None,
    level: float | None = None,
    **look: Unpack[Look],
) -> Axes:
    """The change of one metric or opcode in the `top` largest groups of a grouped table."""
    plot, groups = Plot(ax, look), table[table.iloc[:, len(by)] == metric]
    table = groups.nlargest(plot.rows_that_fit(top), "before")
    table = table.sort_values("relative_change", kind="stable")
    rows = table[by].astype(object).itertuples(index=False)
    labels = [", ".join("none" if pd.isna(v) or v == "" else str(v) for v in row) for row in rows]
    note = f" · the {len(table)} largest of {len(groups):,} groups" * (len(table) < len(groups))
    heading = f"Change in {metric}, by {' and '.join(by)}"
    return _totals(plot, table, labels, heading, note + _intervals(level))


def _totals(plot: Plot, totals: pd.DataFrame, labels: Sequence[str], title: str, note: str) -> Axes:
    ax = _open_rows(plot, labels, 0.32, 0.34)
    changes = totals["relative_change"].to_numpy()
    bounds, notes = _bounds(totals, "relative_change"), list(map(signed_share, changes))
    _diverging(plot, np.where(np.isinf(changes), 0, changes), bounds, notes)
    ax.xaxis.set_major_formatter(_percent)
    plot.tallies(range(len(labels)), totals["helped"], totals["hurt"])
    subtitle = "modules helped ↓ and hurt ↑" * plot.is_narrow + note
    return plot.finish(title=title, subtitle=subtitle.removeprefix(" · "), grid="x")


def distinctive_plot(
    table: pd.DataFrame,
    distance: float,
    ax: Axes | None,
    top: int | None = None,
    names: Sequence[str] = ("before", "after"),
    level: float | None = None,
    **look: Unpack[Look],
) -> Axes:
    plot = Plot(ax, look)
    table = table if top is None else table.head(plot.rows_that_fit(top, 1.1, 1))
    ax = _open_rows(plot, table["opcode"].tolist(), 0.32)
    marks = plot.style.marks(names)
    for shift, side, name in zip((-0.19, 0.19), ("before", "after"), names, strict=True):
        rows = np.arange(len(table)) + shift
        ax.barh(rows, table[f"{side}_share"], height=0.36, **marks[name].bar)
        plot.error_bars(rows, *_bounds(table, f"{side}_share"))
    figures.share_ticks(ax.xaxis)
    plot.legend(marks, labels=map(grouping.group_label, marks))
    return plot.finish(
        title="The opcodes that set the two apart",
        subtitle=f"Jensen-Shannon distance {distance:.3f}{_intervals(level)}",
        xlabel="share of instructions",
        grid="x",
    )
