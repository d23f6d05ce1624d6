"""Tables for a terminal, a spreadsheet or another program."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from spvnb.binary.series import concat_frames
from spvnb.support.progress import with_progress
from spvnb.views.core.html import cut, printable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 50_000


def table_lines(
    table: pd.DataFrame,
    indent: int = 2,
    limit: int | None = None,
    *,
    number: Callable[[str, Any], str] = lambda _, value: str(value),
    width: int | None = None,
) -> list[str]:
    """Text stands left and numbers right, nulls are blank, and a terminal obeys nothing in it.

    `number` spells a value, given its column's name. Text is cut at `width` characters. A table
    that is held to `limit` rows is held to a width too.
    """
    width = 200 if width is None and limit is not None else width

    def text(value: Any) -> str:
        return printable(str(value)) if width is None else cut(printable(str(value)), width)

    columns = []
    for name, column in with_progress([*table.iloc[:limit].items()], "Aligning", "columns"):
        is_number = column.dtype.kind in "iuf"
        cells = [text(name), *_cells(column, partial(number, str(name)) if is_number else text)]
        pad, widest = str.rjust if is_number else str.ljust, max(map(len, cells))
        columns.append([pad(cell, widest) for cell in cells])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if limit is not None and len(table) > limit:
        lines.append(f"... and {len(table) - limit:,} more")
    return [" " * indent + line for line in lines]


def aligned(table: pd.DataFrame) -> str:
    """A whole table as text, with shares as percentages."""
    return "".join(f"{line}\n" for line in table_lines(table, 0, number=_number, width=80))


def csv_pieces(parts: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    for index, rows in enumerate(_in_pieces(parts)):
        texts = {
            str(name): _cells(column, _inert)
            for name, column in rows.items()
            if column.dtype.kind == "O"
        }
        header = [*map(_inert, rows.columns)] if index == 0 else False
        yield rows.assign(**texts).to_csv(index=False, header=header, lineterminator="\r\n")


def json_pieces(parts: Iterable[pd.DataFrame]) -> Iterator[str]:
    """A list of objects, one to a line. JSON has no infinity or NaN, so those are null."""
    before = "[\n"
    for rows in filter(len, _in_pieces(parts)):
        is_finite = rows.notna() & ~rows.isin([math.inf, -math.inf])
        records = rows.astype(object).where(is_finite, None).to_dict("records")
        yield before + ",\n".join(map(_to_json, records))
        before = ",\n"
    yield "\n]\n" if before == ",\n" else "[]\n"


WRITERS: dict[str, Callable[[Iterable[pd.DataFrame]], Iterable[str]]] = {
    "text": lambda parts: [aligned(concat_frames(list(parts)))],
    "csv": csv_pieces,
    "json": json_pieces,
}
"""For each format, the text of a table that comes in one or more parts, a piece at a time."""

# A user's own column of `modules` may hold dates or bytes, for which JSON has no type.
_to_json = json.JSONEncoder(default=str).encode


def _in_pieces(parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for part in parts:
        for start in range(0, len(part) or 1, _ROWS_AT_ONCE):
            yield part.iloc[start : start + _ROWS_AT_ONCE]


def _cells(column: "pd.Series[Any]", show: Callable[[Any], str]) -> list[str]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        used = column.cat.remove_unused_categories().cat
        shown = [*map(show, used.categories), ""]
        return [shown[code] for code in used.codes.tolist()]
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if is_null else show(value) for value, is_null in pairs]


def _number(column: str, value: Any) -> str:
    if column.endswith(("share", "share_low", "share_high")):
        return f"{value:.2%}"
    if column in ("count", "modules", "words"):
        return f"{value:,}"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _inert(value: Any) -> str:
    text = str(value)
    is_formula = text.startswith(_FORMULA_STARTS) and math.isnan(
        pd.to_numeric(text, errors="coerce")
    )
    return f"'{text}" if is_formula else text
