"""The source line of each instruction that a reader of the source cares about, in one module.

Debug instructions are left out. A compiler states no line for some instructions in a function,
such as labels and the branches that close a construct; those take a neighbour's, marked as such.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import TEXT
from spvnb.binary.series import key_columns, opcode_column, text_column
from spvnb.ir.debug import is_debug
from spvnb.ir.source import Locations, locations, source_files
from spvnb.support.pandas_compat import STR


class SourceMap(NamedTuple):
    """In the order of file, line and position."""

    positions: NDArray[np.intp]
    files: NDArray[np.int32]
    lines: NDArray[np.int64]
    inferred: NDArray[np.bool_]


@per_batch
def source_map(batch: Batch) -> SourceMap:
    files, lines, _ = locations(batch)
    code, scopes = np.flatnonzero(~is_debug(batch)), batch.scopes
    stated = code[lines[code] > 0]
    lenders = np.full(len(code), -1)
    if len(stated):
        after = np.searchsorted(stated, code)
        later, earlier = stated.take(after, mode="clip"), stated.take(after - 1, mode="clip")
        # From the weakest claim to the strongest.
        for scope, neighbours in (
            (scopes.function, later),
            (scopes.function, earlier),
            (scopes.block, later),
        ):
            shared = (scope[code] != 0) & (scope[code] == scope[neighbours])
            lenders[shared] = neighbours[shared]
        lenders = np.where(lines[code] > 0, code, lenders)
    code, lenders = code[lenders >= 0], lenders[lenders >= 0]
    order = np.lexsort((code, lines[lenders], files[lenders]))
    code, lenders = code[order], lenders[order]
    return SourceMap(code, files[lenders], lines[lenders], code != lenders)


def inferred_locations(batch: Batch) -> Locations:
    """`locations` as the map has them, without columns."""
    found, size = source_map(batch), len(batch.opcodes)
    out = Locations(np.full(size, -1, np.int32), np.zeros(size, np.int64), np.zeros(size, np.int64))
    out.files[found.positions], out.lines[found.positions] = found.files, found.lines
    return out


def source_map_frame(batch: Batch, found: SourceMap) -> pd.DataFrame:
    files = [source_files(batch)[number] for number in found.files.tolist()]
    texts = [file.lines.get(line) for file, line in zip(files, found.lines.tolist(), strict=True)]
    return pd.DataFrame(
        {
            **key_columns(batch, found.positions),
            "opcode": opcode_column(batch, batch.opcodes[found.positions]),
            "file": text_column(pa.array([file.name for file in files], TEXT)),
            "line": found.lines,
            "text": pd.array(texts, dtype=STR),
            "inferred": found.inferred,
        }
    )


def source_line_at(batch: Batch, position: int) -> tuple[int, str] | None:
    """The number and text of the line that the compiler states for an instruction."""
    files, lines, _ = locations(batch)
    line = int(lines[position])
    text = source_files(batch)[files[position]].lines.get(line, "").strip() if line else ""
    return (line, text) if text else None
