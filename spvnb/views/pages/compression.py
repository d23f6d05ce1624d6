"""The views of what a remap removed, and of sizes under compression."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from spvnb.support.errors import SpirvError
from spvnb.transform.codecs import UNPACKED
from spvnb.transform.flags import Remap
from spvnb.views.core import grouping, palette
from spvnb.views.core.html import format_bytes, plural, render
from spvnb.views.plots.look import Look, UpTo

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spvnb.views.plots.figures import Plot

_FORM_COLOURS = {"raw": palette.GREY, "stripped": palette.SKY, "remapped": palette.BLUE}
_PLOTTED_RAW = "#d5dae1"  # In grey print, GREY looks like SKY.
_NAMED_OPCODES = 3
_MOST_GROUPS = UpTo(8)
_LABEL_WIDTH = 20


def remapping_html(
    name: str | None,
    count: int,
    flags: Remap,
    sizes: tuple[int, int],
    passes: pd.DataFrame,
    removed: pd.DataFrame,
) -> str:
    by_opcode = removed.groupby(["flag", "opcode"], observed=True)["size_bytes"].sum()
    largest = by_opcode.sort_values(ascending=False, kind="stable").index.tolist()
    rows = [
        (flag, instructions, size, [op for by, op in largest if by == flag][:_NAMED_OPCODES])
        for flag, instructions, size, _ in passes.itertuples(index=False)
    ]
    return render(
        "remapping",
        title=name or plural(count, "module"),
        flags=flags.name,
        before=sizes[0],
        after=sizes[1],
        rows=rows,
    )


def compression_html(table: pd.DataFrame, by: list[str], subtitle: str) -> str:
    groups, note = _largest_groups(table, by)
    rows = [
        (None if turn else group, _codec_label(str(codec)), row.tolist())
        for group, sizes in groups
        for turn, (codec, row) in enumerate(sizes.iterrows())
    ]
    return render("compression", subtitle=subtitle + note, rows=rows, colours=_FORM_COLOURS)


def codecs_plot(
    table: pd.DataFrame, codec: str | None, subtitle: str, ax: Axes | None, **look: Unpack[Look]
) -> Axes:
    """Unpacked sizes would dwarf the others, so they have bars only where there is no codec."""
    from spvnb.views.plots.figures import Plot

    plot, sizes = Plot(ax, look), _grid(table)
    raw = format_bytes(int(sizes["raw"].iloc[0]))
    if codec is not None:
        sizes = sizes.loc[[codec]]
    elif len(sizes) > 1:
        sizes = sizes.iloc[1:]
    _bars(plot, sizes, [_codec_label(name) for name in sizes.index])
    return plot.finish(title="Size when packed", subtitle=f"{subtitle}; {raw} unpacked")


def groups_plot(
    table: pd.DataFrame,
    by: list[str],
    codec: str,
    subtitle: str,
    ax: Axes | None,
    **look: Unpack[Look],
) -> Axes:
    from spvnb.views.plots.figures import Plot

    plot = Plot(ax, look)
    groups, note = _largest_groups(table, by, plot.rows_that_fit(_MOST_GROUPS, 2.7))
    if not groups:
        raise SpirvError("there is nothing to plot: the table has no rows")
    sizes = pd.concat([grid.loc[[codec]] for _, grid in groups])
    _bars(plot, sizes, [name for name, _ in groups])
    title = "Size unpacked" if codec == UNPACKED else f"Size under {_codec_label(codec)}"
    return plot.finish(title=title, subtitle=subtitle + note)


def _bars(plot: Plot, sizes: pd.DataFrame, names: list[str]) -> None:
    ax = plot.open(7.5, 1.2 + min(0.9 * len(sizes), 5))
    marks = plot.style.fixed(_FORM_COLOURS | {"raw": _PLOTTED_RAW})
    for turn, (form, mark) in enumerate(marks.items()):
        rows = np.arange(len(sizes)) + 0.29 * (turn - 1)
        ax.barh(rows, sizes[form], height=0.26, **mark.bar)
        for row, size, whole in zip(rows, sizes[form], sizes["raw"], strict=True):
            change = f"  ({size / whole - 1:+.0%})" if turn and whole else ""
            plot.note(format_bytes(size) + change.replace("-", "−"), size, row, 1, plot.style.text)
    plot.rows(textwrap.fill(name, _LABEL_WIDTH) for name in names)
    ax.set(xticks=[], xlim=(0, max(sizes.to_numpy().max(), 1)), ylim=(len(sizes) - 0.5, -0.5))
    ax.spines["bottom"].set_visible(False)
    plot.legend(marks)


def _largest_groups(
    table: pd.DataFrame, by: list[str], most: int = _MOST_GROUPS
) -> tuple[list[tuple[str, pd.DataFrame]], str]:
    """The names and grids of those with the most raw bytes, and a note if there are more."""
    if not by:
        return [("", _grid(table))], ""
    rows = len(_FORM_COLOURS) * len(table["codec"].cat.categories)
    raw = table.iloc[::rows]
    largest = raw.nlargest(most, "size_bytes")
    groups = [
        (grouping.group_label(name), _grid(table.iloc[first : first + rows]))
        for first, name in zip(largest.index, grouping.labels(largest, by, ", "), strict=True)
    ]
    more = len(raw) > len(groups)
    return groups, f"; the {len(groups)} largest of {len(raw):,} groups" if more else ""


def _grid(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot(index="codec", columns="form", values="size_bytes")


def _codec_label(codec: str) -> str:
    return "unpacked" if codec == UNPACKED else grouping.short(codec)
