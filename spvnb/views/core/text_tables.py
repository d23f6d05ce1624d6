"""Tables for a terminal, a spreadsheet or another program."""

import csv
import io
import json
import math
from typing import Any

import pandas as pd

from spvnb.views.core.html import cut, printable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def aligned(table: pd.DataFrame) -> str:
    """Columns padded to line up, with shares as percentages and nothing that a terminal obeys."""
    columns = []
    for name, column in table.items():
        pairs = zip(column.astype(object), column.isna(), strict=True)
        cells = [str(name), *("" if absent else _cell(str(name), value) for value, absent in pairs)]
        pad = str.rjust if column.dtype.kind in "iuf" else str.ljust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _cell(column: str, value: Any) -> str:
    if column.endswith("share"):
        return f"{value:.2%}"
    if column in ("count", "modules", "words"):
        return f"{value:,}"
    return f"{value:g}" if isinstance(value, float) else cut(printable(str(value)), 80)


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def as_text(value: Any) -> Any:
        formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
        return (
            f"'{value}" if formula and math.isnan(pd.to_numeric(value, errors="coerce")) else value
        )

    out = io.StringIO()
    rows = ([as_text(value) for value in row.values()] for row in _records(table))
    csv.writer(out).writerows([list(table.columns), *rows])
    return out.getvalue()


def as_json(table: pd.DataFrame) -> str:
    """A list of objects, one to a line. JSON has no infinity or NaN, so those are null."""
    finite = table.replace([math.inf, -math.inf], math.nan)
    return "[\n" + ",\n".join(json.dumps(row) for row in _records(finite)) + "\n]\n"


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
