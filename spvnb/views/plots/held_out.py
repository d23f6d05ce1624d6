"""Bits per instruction against a Markov chain's order: in training, and held out."""

from typing import Unpack

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from spvnb.views.core.html import plural
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.look import Look


def held_out_plot(table: pd.DataFrame, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """By order, `table` has the `bits` and `instructions` of the test, and the `entropy`."""
    bits = pd.DataFrame({"held out": table["bits"], "training entropy": table["entropy"]})
    plot = Plot(ax, look)
    ax = plot.open(7, 4)
    marks, scale = plot.style.marks(list(bits.columns)), plot.style.scale
    for name, mark in marks.items():
        line = {**mark.line, "marker": mark.marker, "lw": 1.6 * scale, "ms": 4.5 * scale}
        ax.plot(bits.index, bits[name], **line, label=name, clip_on=False)
    ax.set_ylim(0, 1.06 * max(bits.max().max(), 1))
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    best, least = table.index[int(table["bits"].argmin())], table["bits"].min()
    plot.name_point(f"{least:.2f} at order {best}", best, least)
    plot.legend(marks, "line", above=True)
    return plot.finish(
        title="Bits against order",
        subtitle=f"{plural(int(table['instructions'].max()), 'instruction')} held out",
        xlabel="order (opcodes of context)",
        ylabel="bits per instruction",
        grid="y",
    )
