"""What each pass of an optimiser buys, as a waterfall."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spvnb.views.core import palette
from spvnb.views.core.html import cut, plural
from spvnb.views.core.wording import amount, signed, signed_share
from spvnb.views.plots import figures
from spvnb.views.plots.comparison_plots import HELPED, HURT
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look, UpTo

_MAX_STEPS = UpTo(60)


def waterfall(
    totals: pd.DataFrame,
    metric: str,
    flags: Sequence[str],
    modules: int,
    ax: Axes | None,
    **look: Unpack[Look],
) -> Axes:
    """`totals` has a row for each step, of one metric."""
    plot = Plot(ax, look)
    most = plot.rows_that_fit(_MAX_STEPS, 0.9, 2)
    affecting = totals[totals["affected"] > 0]
    shown = affecting.loc[affecting["change"].abs().nlargest(most).index].sort_index()
    first, last = (totals["before"].iloc[0], totals["after"].iloc[-1]) if len(totals) else (0, 0)
    steps = zip(shown["step"], shown["pass_name"], strict=True)
    labels = ["before", *(f"{cut(name, 36)}  {step:\u2007>2}" for step, name in steps), "after"]
    rows = range(len(labels))
    ax = plot.open(8.5, 1.3 + 0.24 * max(len(labels), 4))
    plot.rows(labels, share=0.42)

    starts, ends = [0, *shown["before"], 0], [first, *shown["after"], last]
    marks = plot.style.fixed({"total": palette.BLUE, "helped": HELPED, "hurt": HURT})
    kinds = ["total", *("hurt" if change > 0 else "helped" for change in shown["change"]), "total"]
    widths = [end - start for start, end in zip(starts, ends, strict=True)]
    for bar, kind in zip(ax.barh(rows, widths, 0.68, starts), kinds, strict=True):
        bar.set(**marks[kind].bar)
    above = np.arange(len(rows) - 1)
    ax.vlines(ends[:-1], above - 0.34, above + 1.34, plot.style.muted, lw=0.6)
    overall = f" ({signed_share((last - first) / first)})" if first else ""
    notes = [amount(first), *map(signed, shown["change"]), amount(last) + overall]
    for row, note, right in zip(rows, notes, map(max, starts, ends), strict=True):
        plot.note(note, right, row, colour=plot.style.text)
    ax.set_xlim(0, max(*starts, *ends) or 1)
    ax.locator_params("x", integer=True, nbins=6)
    figures.count_ticks(ax.xaxis)
    if modules > 1 and not plot.is_narrow:
        plot.tallies(rows[1:-1], shown["helped"], shown["hurt"])
    subtitle = f"{plural(modules, 'module')}; {plural(len(affecting), 'step')} changed {metric}"
    if len(shown) < len(affecting):
        subtitle += f", and the {len(shown)} largest are drawn"
    title = f"What each pass of {cut(' '.join(flags), 30)} buys"
    return plot.finish(title=title, subtitle=subtitle, xlabel=metric, grid="x")
