"""What each pass of an optimiser buys, as a waterfall."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from spvnb.views.core import palette
from spvnb.views.core.html import cut, plural
from spvnb.views.core.wording import amount, signed, signed_share
from spvnb.views.plots import figures
from spvnb.views.plots.comparison_plots import HELPED, HURT
from spvnb.views.plots.figures import FONT_SIZE, MUTED, TEXT, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_STEPS = 60


def waterfall(
    totals: pd.DataFrame, metric: str, flags: Sequence[str], modules: int, ax: Axes | None
) -> Axes:
    """`totals` has a row for each step, of one metric."""
    affecting = totals[totals["affected"] > 0]
    shown = affecting.loc[affecting["change"].abs().nlargest(_MAX_STEPS).index].sort_index()
    first, last = (totals["before"].iloc[0], totals["after"].iloc[-1]) if len(totals) else (0, 0)
    steps = zip(shown["step"], shown["pass_name"], strict=True)
    labels = ["before", *(f"{cut(name, 36)}  {step:\u2007>2}" for step, name in steps), "after"]
    rows = range(len(labels))
    ax = figures.axes(ax, (8.5, 1.3 + 0.24 * max(len(labels), 4)))
    ax.set_yticks(rows, [literal(label) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)

    starts, ends = [0, *shown["before"], 0], [first, *shown["after"], last]
    colours = [HURT if change > 0 else HELPED for change in shown["change"]]
    widths = [end - start for start, end in zip(starts, ends, strict=True)]
    ax.barh(rows, widths, 0.68, starts, color=[palette.BLUE, *colours, palette.BLUE])
    ax.vlines(
        ends[:-1], [r - 0.34 for r in rows[:-1]], [r + 1.34 for r in rows[:-1]], MUTED, lw=0.6
    )
    overall = f" ({signed_share((last - first) / first)})" if first else ""
    notes = [amount(first), *map(signed, shown["change"]), amount(last) + overall]
    for row, note, right in zip(rows, notes, map(max, starts, ends), strict=True):
        ax.annotate(
            note,
            (right, row),
            (4, 0),
            textcoords="offset points",
            va="center",
            size=FONT_SIZE - 1,
            color=TEXT,
        )
    ax.set_xlim(0, 1.22 * (max(*starts, *ends) or 1))
    ax.locator_params("x", integer=True, nbins=6)
    figures.count_ticks(ax.xaxis)
    if modules > 1:
        tallies = ax.secondary_yaxis("right")
        counts = zip(shown["helped"], shown["hurt"], strict=True)
        tallies.set_ticks(rows[1:-1], [f"{less:,} helped, {more:,} hurt" for less, more in counts])
        tallies.tick_params(length=0, labelsize=FONT_SIZE - 1, labelcolor=MUTED)
        tallies.spines["right"].set_visible(False)
    subtitle = f"{plural(modules, 'module')}; {plural(len(affecting), 'step')} changed {metric}"
    if len(shown) < len(affecting):
        subtitle += f", and the {len(shown)} largest are drawn"
    title = f"What each pass of {cut(' '.join(flags), 30)} buys"
    return figures.finish(ax, title=title, subtitle=subtitle, xlabel=metric, grid="x")
