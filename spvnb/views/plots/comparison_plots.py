"""Plots of a comparison. What fell is green, what rose is vermilion."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spvnb.views.core import palette
from spvnb.views.core.html import cut, plural
from spvnb.views.core.wording import signed, signed_share
from spvnb.views.plots import figures
from spvnb.views.plots.figures import FONT_SIZE, MUTED, TEXT, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HELPED, HURT, UNAFFECTED = palette.GREEN, palette.VERMILION, palette.GREY
_NAMED = 3


def _colours(changes: Any) -> list[str]:
    colours: list[str] = np.select([changes < 0, changes > 0], [HELPED, HURT], UNAFFECTED).tolist()
    return colours


def _percent(value: float, _: object = None) -> str:
    return f"{100 * value:+,g}%".replace("-", "−") if round(value, 9) else "0%"


def modules_plot(changes: pd.DataFrame, metric: str, ax: Axes | None) -> Axes:
    ax = figures.axes(ax, (7.5, 4.2))
    # A ratio needs something to start from, and a halving should look as large as a doubling.
    shown = changes[changes["before"] > 0]
    ratios = shown["after"] / shown["before"]
    is_wide = bool(len(shown)) and ratios.min() > 0 and ratios.max() > 3
    many = len(shown) > 2000
    look: dict[str, Any] = {"s": 5 if many else 22, "alpha": 0.3 if many else 0.75, "linewidths": 0}
    tallies = {}
    for sign, verdict, colour in (
        (-1, "helped", HELPED),
        (1, "hurt", HURT),
        (0, "same", UNAFFECTED),
    ):
        chosen = np.sign(shown["change"]) == sign
        ax.scatter(shown["before"][chosen], ratios[chosen], color=colour, rasterized=many, **look)
        tallies[f"{(np.sign(changes['change']) == sign).sum():,} {verdict}"] = colour
    ax.axhline(1, color=MUTED, linewidth=0.8)
    if len(shown) and shown["before"].max() > 20 * shown["before"].min():
        ax.set_xscale("log")
    if is_wide:
        ax.set_yscale("log", base=2)
    ax.minorticks_off()
    ax.margins(0.06, 0.1)
    figures.count_ticks(ax.xaxis)
    ax.yaxis.set_major_formatter(lambda value, _: _percent(value - 1))
    extremes = ratios[ratios > 1].nlargest(_NAMED), ratios[ratios < 1].nsmallest(_NAMED)
    _name_dots(
        ax,
        [
            (shown["module"][at], shown["before"][at], ratio)
            for at, ratio in pd.concat(extremes).items()
        ],
    )
    figures.legend(ax, tallies)
    hidden = len(changes) - len(shown)
    note = f"; {hidden:,} that had none before are not drawn" if hidden else ""
    return figures.finish(
        ax,
        title=f"Change in {metric}, module by module",
        subtitle=plural(len(changes), "pair") + note,
        xlabel=f"{metric} before",
        grid="y",
    )


def _name_dots(ax: Axes, dots: Sequence[tuple[str, float, float]]) -> None:
    """Label each dot on the side with more room, unless that would cover another label."""
    ax.autoscale_view()
    taken: list[tuple[float, float]] = []
    for name, *place in dots:
        x, y = (ax.transScale + ax.transLimits).transform(place)
        if all(abs(y - other_y) > 0.05 or abs(x - other_x) > 0.6 for other_x, other_y in taken):
            taken.append((x, y))
            ax.annotate(
                literal(name if len(name) <= 40 else f"…{name[-39:]}"),
                (place[0], place[1]),
                xytext=(6 if x < 0.55 else -6, 0),
                textcoords="offset points",
                ha="left" if x < 0.55 else "right",
                va="center",
                size=FONT_SIZE - 1,
                color=TEXT,
            )


def _rows(ax: Axes | None, labels: Sequence[str], pitch: float = 0.27) -> Axes:
    ax = figures.axes(ax, (7.5, 1.3 + pitch * max(len(labels), 2)))
    ax.set_yticks(range(len(labels)), [literal(cut(label, 40)) for label in labels])
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    return ax


def _diverging(ax: Axes, values: Any, notes: Sequence[str]) -> None:
    bars = ax.barh(range(len(values)), values, height=0.68, color=_colours(values))
    ax.bar_label(bars, list(notes), padding=4, fontsize=FONT_SIZE - 1, color=MUTED)
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.spines["left"].set_visible(False)
    low, high = values.min(initial=0), values.max(initial=0)
    room = 0.14 * ((high - low) or 1)
    ax.set_xlim(low - room * (low < 0), high + room)


def opcodes_plot(opcodes: pd.DataFrame, pairs: int, top: int, ax: Axes | None) -> Axes:
    changed = opcodes[opcodes["change"] != 0]
    shown = changed.head(top).sort_values("change", kind="stable")
    ax = _rows(ax, shown["opcode"].tolist())
    _diverging(ax, shown["change"].to_numpy(), [signed(value) for value in shown["change"]])
    ax.xaxis.set_major_formatter(lambda value, _: signed(round(value)))
    ax.locator_params("x", integer=True)
    subtitle = f"{len(shown):,} of the {len(changed):,} that changed, over {plural(pairs, 'pair')}"
    return figures.finish(
        ax, title="Change by opcode", subtitle=subtitle, xlabel="instructions", grid="x"
    )


def totals_plot(totals: pd.DataFrame, labels: Sequence[str], title: str, ax: Axes | None) -> Axes:
    ax = _rows(ax, labels, 0.32)
    changes = totals["relative_change"].to_numpy()
    _diverging(ax, np.where(np.isinf(changes), 0, changes), list(map(signed_share, changes)))
    ax.xaxis.set_major_formatter(_percent)
    tallies = ax.secondary_yaxis("right")
    counts = zip(totals["helped"], totals["hurt"], strict=True)
    tallies.set_ticks(
        range(len(labels)), [f"{less:,} helped, {more:,} hurt" for less, more in counts]
    )
    tallies.tick_params(length=0, labelsize=FONT_SIZE - 1, labelcolor=MUTED)
    tallies.spines["right"].set_visible(False)
    return figures.finish(ax, title=title, grid="x")


def distinctive_plot(table: pd.DataFrame, distance: float, ax: Axes | None) -> Axes:
    ax = _rows(ax, table["opcode"].tolist(), 0.32)
    sides = {"before": palette.BLUE, "after": palette.ORANGE}
    for shift, (side, colour) in zip((-0.19, 0.19), sides.items(), strict=True):
        ax.barh(np.arange(len(table)) + shift, table[f"{side}_share"], height=0.36, color=colour)
    figures.share_ticks(ax.xaxis)
    figures.legend(ax, sides)
    return figures.finish(
        ax,
        title="The opcodes that set the two apart",
        subtitle=f"Jensen-Shannon distance {distance:.3f}",
        xlabel="share of instructions",
        grid="x",
    )


def groups_plot(table: pd.DataFrame, by: list[str], metric: str, top: int, ax: Axes | None) -> Axes:
    """The change of one metric or opcode in the `top` largest groups of a grouped table."""
    table = table[table.iloc[:, len(by)] == metric].nlargest(top, "before")
    table = table.sort_values("relative_change", kind="stable")
    rows = table[by].astype(object).itertuples(index=False)
    labels = [", ".join("none" if pd.isna(v) or v == "" else str(v) for v in row) for row in rows]
    return totals_plot(table, labels, f"Change in {metric}, by {' and '.join(by)}", ax)
