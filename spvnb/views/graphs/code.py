"""Instructions and ids as they are written in boxes."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.series import name_column
from spvnb.ir.friendly import friendly_names
from spvnb.text.disassembler.tokens import instruction_tokens
from spvnb.views.core.html import cut, plural
from spvnb.views.graphs.engine import Line, Token
from spvnb.views.graphs.engine.metrics import plain

_ALIGNED_COLUMNS = 14
"""A longer result would push every line of its box too far to the right."""
_TYPE_COLUMNS = 28
_CONTEXT = 2


def spelt(batch: Batch, any_id: int) -> str:
    return f"%{friendly_names(batch).of(any_id)}"


def plain_lines(batch: Batch, positions: Sequence[int]) -> list[str]:
    return [plain(line) for line in instruction_tokens(batch, positions)]


def code_lines(batch: Batch, positions: Sequence[int]) -> dict[int, Line]:
    """By position. Long names of types are cut, to leave room for the operands behind them."""
    return {
        position: [
            (cut(text, _TYPE_COLUMNS) if kind == "type" else text, kind) for text, kind in line
        ]
        for position, line in zip(positions, instruction_tokens(batch, positions), strict=True)
    }


def aligned(lines: Sequence[Line]) -> list[Line]:
    """With the opcodes below one another, as in a listing."""
    leads = [len(line[0][0]) + len(" = ") if line[0][1] == "result" else 0 for line in lines]
    column = max((lead for lead in leads if lead <= _ALIGNED_COLUMNS), default=0)
    return [[Token(" " * (column - n)), *line] for n, line in zip(leads, lines, strict=True)]


def excerpt(positions: list[int], limit: int | None, wanted: Collection[int]) -> list[int]:
    """About `limit` lines: the last two, those around `wanted` ones, and the first.

    A negative number stands for that many instructions left out.
    """
    if limit is None or len(positions) <= limit:
        return positions
    hits = [place for place, position in enumerate(positions) if position in wanted][:limit]
    around = [place + step for place in hits for step in range(-_CONTEXT, _CONTEXT + 1)]
    ranked = [len(positions) - 1, len(positions) - 2, *hits, *around, *range(limit)]
    places = [place for place in dict.fromkeys(ranked) if 0 <= place < len(positions)]
    return with_gaps(positions, places[: max(limit - 1, 1)])


def with_gaps(positions: list[int], places: Iterable[int]) -> list[int]:
    """The positions at these places, which include the last, and minus the size of each gap."""
    kept, following = [], 0
    for place in sorted(places):
        if place - following > 1:
            kept.append(following - place)
            following = place
        kept += positions[following : place + 1]
        following = place + 1
    return kept


def gap_line(count: int) -> Line:
    return [Token(f"… {plural(count, 'more instruction')}", "comment")]


def with_text(batch: Batch, table: pd.DataFrame) -> pd.DataFrame:
    """The table with a column `text`: the listing's line for each `position`."""
    positions = table["position"].unique().tolist()
    texts = dict(zip(positions, plain_lines(batch, positions), strict=True))
    return table.assign(text=name_column(table["position"], texts.get))
