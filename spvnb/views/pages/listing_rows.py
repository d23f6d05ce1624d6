"""The HTML of the explorer's listing pane: its frame, and any rows of a module that it asks for.

A row is a line, or the heading of a section. All are of one height, so that the pane can place
them without having seen those above.
"""

from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.ir.friendly import friendly_names
from spvnb.text.disassembler import sections as parts
from spvnb.text.disassembler.lines import Options
from spvnb.text.disassembler.selection import Ordered, Selection
from spvnb.views.core.html import render
from spvnb.views.pages.listing import listing_lines, opcode_column, section_title
from spvnb.views.pages.listing_margins import Margin


class _Heading(NamedTuple):
    number: int
    title: str
    is_function: bool
    size: int


def frame_html() -> str:
    return str(render("listing_pane", "listing", "levels"))


def outline(batch: Batch) -> dict[str, object]:
    """Where the headings stand, and the widths in characters that all rows share."""
    digits = len(str(batch.scopes.result_id.max(initial=0)))
    names = friendly_names(batch)
    lengths = {digits, *np.unique(np.diff(names.texts.starts)[names.ids >= 0]).tolist()}
    return {
        "size": len(batch.opcodes),
        "starts": parts.sections(batch).starts.tolist(),
        "widths": {
            "gutter": len(str(len(batch.opcodes) - 1)),
            "result": opcode_column(len("%") + length for length in lengths),
            "id": digits,
        },
    }


def rows_html(batch: Batch, positions: Ordered, margin: Margin | None = None) -> str:
    """These lines, the heading of each section that holds one, and the margin's legend."""
    starts, kinds = parts.sections(batch)
    sizes = np.diff(starts, append=len(batch.opcodes))
    numbers = np.unique(starts.searchsorted(positions, side="right") - 1).tolist()
    headings = [
        _Heading(at, section_title(batch, at), kinds[at] == parts.FUNCTION, int(sizes[at]))
        for at in numbers
    ]
    html = render(
        "listing_rows",
        headings=headings,
        lines=listing_lines(batch, Selection.of(positions), Options(indent=False)),
        margin=margin,
        notes=margin.notes(positions) if margin else {},
    )
    return str(html)
