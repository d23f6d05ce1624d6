"""The views of what a remap removed, and of sizes under compression."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spvnb.transform.flags import Remap
from spvnb.transform.packing import UNPACKED
from spvnb.views.core import palette
from spvnb.views.core.html import format_bytes, plural, render
from spvnb.views.plots import figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORM_COLOURS = {"raw": palette.GREY, "stripped": palette.SKY, "remapped": palette.BLUE}
_NAMED_OPCODES = 3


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


def compression_html(table: pd.DataFrame, subtitle: str) -> str:
    sizes = table.pivot(index="codec", columns="form", values="size_bytes")
    rows = [(_codec_label(str(codec)), row.tolist()) for codec, row in sizes.iterrows()]
    return render("compression", subtitle=subtitle, rows=rows, colours=_FORM_COLOURS)


def compression_plot(table: pd.DataFrame, subtitle: str, ax: Axes | None) -> Axes:
    """Unpacked sizes would dwarf the others, so they have bars only where there is no codec."""
    sizes = table.pivot(index="codec", columns="form", values="size_bytes")
    raw = format_bytes(int(sizes["raw"].iloc[0]))
    sizes = sizes.iloc[1:] if len(sizes) > 1 else sizes
    ax = figures.axes(ax, (7.5, 1.2 + 0.9 * len(sizes)))
    places = np.arange(len(sizes))
    for turn, (form, colour) in enumerate(_FORM_COLOURS.items()):
        bars = ax.barh(places + 0.27 * (turn - 1), sizes[form], height=0.24, color=colour)
        labels = [
            format_bytes(size) + (f"  ({size / whole - 1:+.0%})" if turn and whole else "")
            for size, whole in zip(sizes[form], sizes["raw"], strict=True)
        ]
        labels = [label.replace("-", "−") for label in labels]
        ax.bar_label(bars, labels, padding=5, size=figures.FONT_SIZE, color=figures.TEXT)
    ax.set_yticks(places, [_codec_label(codec) for codec in sizes.index])
    ax.set(
        xticks=[], xlim=(0, 1.25 * max(sizes.to_numpy().max(), 1)), ylim=(len(sizes) - 0.5, -0.5)
    )
    ax.spines["bottom"].set_visible(False)
    figures.legend(ax, _FORM_COLOURS)
    return figures.finish(ax, title="Size when packed", subtitle=f"{subtitle}; {raw} unpacked")


def _codec_label(codec: str) -> str:
    return "unpacked" if codec == UNPACKED else codec.replace("-", " -")
