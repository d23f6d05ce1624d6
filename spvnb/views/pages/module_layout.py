"""A module's sections drawn to scale, as HTML and as text."""

from typing import NamedTuple

import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.grammar import links
from spvnb.ir.logical_layout import NAMES, SECTIONS, misplaced_positions, section_numbers
from spvnb.views.core import palette
from spvnb.views.core.html import plural, printable, render
from spvnb.views.core.text_tables import aligned

_TEXT_BAR = 40
_COLOURS = {
    "header": palette.PINK,
    "annotations": palette.class_colour("Annotation"),
    "globals": palette.class_colour("Type-Declaration"),
    "function declarations": palette.class_colour("Function"),
    "function definitions": palette.ORANGE,
    **dict.fromkeys(NAMES[1:7], palette.GREEN),
    **dict.fromkeys(NAMES[7:10], palette.class_colour("Debug")),
}


class Band(NamedTuple):
    name: str
    holds: str
    colour: str
    num_instructions: int
    num_words: int
    start: float
    share: float


def layout_html(batch: Batch, table: pd.DataFrame) -> str:
    return render(
        "logical_layout",
        name=batch.names[0],
        size=_size(batch),
        bands=_bands(table),
        disorder=_disorder(batch),
        url=links.LOGICAL_LAYOUT,
    )


def layout_text(batch: Batch, table: pd.DataFrame) -> str:
    shown = table[["section", "num_instructions", "num_words", "share"]].copy()
    shown.columns = pd.Index(["section", "instructions", "words", "share"])
    heading, *rows = aligned(shown).rstrip().split("\n")[-len(table) - 1 :]
    lines = [f"{printable(batch.names[0])}: {_size(batch)}", heading]
    for row, band in zip(rows, _bands(table), strict=True):
        bar = "#" * max(round(band.share * _TEXT_BAR), band.num_words > 0)
        lines.append(f"{row}  {' ' * int(band.start * _TEXT_BAR)}{bar}".rstrip())
    return "\n".join([*lines, _disorder(batch)]).rstrip()


def _size(batch: Batch) -> str:
    return f"{plural(len(batch.opcodes), 'instruction')} in {len(batch.words):,} words"


def _bands(table: pd.DataFrame) -> list[Band]:
    starts = table["share"].cumsum() - table["share"]
    columns = table["num_instructions"], table["num_words"], starts, table["share"]
    return [
        Band(name, SECTIONS[name], _COLOURS[name], *figures)
        for name, *figures in zip(NAMES, *columns, strict=True)
    ]


def _disorder(batch: Batch) -> str:
    misplaced, numbers = misplaced_positions(batch), section_numbers(batch)
    if not len(misplaced):
        return ""
    first = int(misplaced[0])
    opname = batch.grammar.opcode_name(int(batch.opcodes[first]))
    return (
        f"{plural(len(misplaced), 'instruction is', 'instructions are')} out of order: "
        f"{opname} at position {first} belongs in '{NAMES[numbers[first]]}', "
        f"but comes after '{NAMES[numbers[first - 1]]}'."
    )
