"""The views of what a remap removed, and of sizes under compression."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spvnb.support.errors import SpirvError
from spvnb.transform.codecs import UNPACKED
from spvnb.transform.flags import Remap
from spvnb.views.core import grouping, palette
from spvnb.views.core.html import format_bytes, plural, render
from spvnb.views.plots import figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORM_COLOURS = {"raw": palette.GREY, "stripped": palette.SKY, "remapped": palette.BLUE}
_NAMED_OPCODES = 3
_MOST_GROUPS = 8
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


def codecs_plot(table: pd.DataFrame, codec: str | None, subtitle: str, ax: Axes | None) -> Axes:
    """Unpacked sizes would dwarf the others, so they have bars only where there is no codec."""
    sizes = _grid(table)
    raw = format_bytes(int(sizes["raw"].iloc[0]))
    if codec is not None:
        sizes = sizes.loc[[codec]]
    elif len(sizes) > 1:
        sizes = sizes.iloc[1:]
    ax = _bars(sizes, [_codec_label(name) for name in sizes.index], ax)
    return figures.finish(ax, title="Size when packed", subtitle=f"{subtitle}; {raw} unpacked")


def groups_plot(
    table: pd.DataFrame, by: list[str], codec: str, subtitle: str, ax: Axes | None
) -> Axes:
    groups, note = _largest_groups(table, by)
    if not groups:
        raise SpirvError("there is nothing to plot: the table has no rows")
    sizes = pd.concat([grid.loc[[codec]] for _, grid in groups])
    ax = _bars(sizes, [name for name, _ in groups], ax)
    title = "Size unpacked" if codec == UNPACKED else f"Size under {_codec_label(codec)}"
    return figures.finish(ax, title=title, subtitle=subtitle + note)


def _bars(sizes: pd.DataFrame, names: list[str], ax: Axes | None) -> Axes:
    ax = figures.axes(ax, (7.5, 1.2 + min(0.9 * len(sizes), 5)))
    places = np.arange(len(sizes))
    for turn, (form, colour) in enumerate(_FORM_COLOURS.items()):
        bars = ax.barh(places + 0.27 * (turn - 1), sizes[form], height=0.24, color=colour)
        labels = [
            format_bytes(size) + (f"  ({size / whole - 1:+.0%})" if turn and whole else "")
            for size, whole in zip(sizes[form], sizes["raw"], strict=True)
        ]
        labels = [label.replace("-", "−") for label in labels]
        ax.bar_label(bars, labels, padding=5, size=figures.FONT_SIZE, color=figures.TEXT)
    ax.set_yticks(places, [figures.literal(textwrap.fill(name, _LABEL_WIDTH)) for name in names])
    ax.set(
        xticks=[], xlim=(0, 1.25 * max(sizes.to_numpy().max(), 1)), ylim=(len(sizes) - 0.5, -0.5)
    )
    ax.spines["bottom"].set_visible(False)
    figures.legend(ax, _FORM_COLOURS)
    return ax


def _largest_groups(
    table: pd.DataFrame, by: list[str]
) -> tuple[list[tuple[str, pd.DataFrame]], str]:
    """The names and grids of those with the most raw bytes, and a note if there are more."""
    if not by:
        return [("", _grid(table))], ""
    rows = len(_FORM_COLOURS) * len(table["codec"].cat.categories)
    raw = table.iloc[::rows]
    largest = raw.nlargest(_MOST_GROUPS, "size_bytes")
    groups = [
        (grouping.short(name), _grid(table.iloc[first : first + rows]))
        for first, name in zip(largest.index, grouping.labels(largest, by, ", "), strict=True)
    ]
    more = len(raw) > len(groups)
    return groups, f"; the {len(groups)} largest of {len(raw):,} groups" if more else ""


def _grid(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot(index="codec", columns="form", values="size_bytes")


def _codec_label(codec: str) -> str:
    if codec == UNPACKED:
        return "unpacked"
    return grouping.short(re.sub(r"-(?=[0-9]+$)", " -", codec))
