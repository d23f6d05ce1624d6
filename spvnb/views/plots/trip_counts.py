"""A histogram of how often loops run."""

from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spvnb.support.errors import SpirvError
from spvnb.views.core import palette
from spvnb.views.core.html import plural
from spvnb.views.plots import figures
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look

_BIN_ENDS = (1, 2, 3, 4, 8, 16, 32, 64, 256)
_COLOURS = {"exactly": palette.BLUE, "at most": palette.GROUPS[4], "not known": palette.GREY}


def trip_count_plot(loops: pd.DataFrame, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    if loops.empty:
        raise SpirvError("there is nothing to plot: no module has a loop")
    starts = (0, *(end + 1 for end in _BIN_ENDS))
    names = [f"{a}" if a == b else f"{a}–{b}" for a, b in zip(starts, _BIN_ENDS, strict=False)]
    names += [f"{starts[-1]}+", "not\nknown"]
    most = loops["max_trip_count"].to_numpy(float, na_value=np.nan)
    is_exact, is_unknown = loops["trip_count"].notna().to_numpy(), np.isnan(most)
    bins = np.where(is_unknown, len(names) - 1, np.searchsorted(_BIN_ENDS, most))

    plot = Plot(ax, look)
    ax, style, marks = plot.open(8.0, 3.4), plot.style, plot.style.fixed(_COLOURS)
    tops = np.zeros(len(names), np.int64)
    kinds = (is_exact, ~is_exact & ~is_unknown, is_unknown)
    for (label, mark), chosen in zip(marks.items(), kinds, strict=True):
        heights = np.bincount(bins[chosen], minlength=len(names))
        bars = ax.bar(names, heights, 0.76, tops, label=label, **mark.bar)
        tops = tops + heights
    totals = [f"{top:,}" if top else "" for top in tops]
    ax.bar_label(bars, totals, padding=2, size=style.small, color=style.muted)
    ax.set_xticks(names, names, rotation=90 if plot.is_narrower_than(62) else 0)
    ax.set_ylim(0, 1.2 * tops.max())
    ax.locator_params(axis="y", nbins=5, integer=True)
    figures.count_ticks(ax.yaxis)
    plot.legend(marks)
    return plot.finish(
        title="Trip counts",
        subtitle=f"constant in {is_exact.sum():,} of {plural(len(loops), 'loop')}",
        xlabel="times that the body runs",
        ylabel="loops",
        grid="y",
    )
