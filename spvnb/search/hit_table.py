"""The table of hits for one batch. It depends on each module alone, so batches just concatenate."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.analysis.control import cfg
from spvnb.analysis.control.function_lookup import function_names
from spvnb.analysis.control.instruction_descriptors import descriptor_column
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT
from spvnb.binary.series import id_column, key_columns, opcode_column, text_column
from spvnb.ir.type_names import type_names
from spvnb.search.pattern import Pattern
from spvnb.search.sequences import find_matches
from spvnb.search.term_matching import Options
from spvnb.stats.idioms import instruction_codes, instruction_names
from spvnb.support.arrays import Indices, Rows
from spvnb.support.pandas_compat import STR

COLUMNS = (
    *("module", "position", "function", "function_name", "block", "descriptor", "opcode"),
    *("result_id", "type", "matched", "positions"),
)
"""A column for each variable follows these."""


def hits_frame(pattern: Pattern, options: Options, batch: Batch, _: pd.DataFrame) -> pd.DataFrame:
    matches = find_matches(batch, pattern, options)
    rows, scopes = matches[:, pattern.runs[0].steps[0].place], batch.scopes
    functions = cfg.functions(batch).at(rows)
    typed = scopes.type_id[rows] != 0
    types = np.full(len(rows), -1, np.int32)
    types[typed] = batch.definition_at(rows[typed], 0)
    columns = key_columns(batch, rows) | {
        "function": id_column(scopes.function[rows]),
        "function_name": text_column(
            function_names(batch).take(pa.array(functions, mask=functions < 0))
        ),
        "block": id_column(scopes.block[rows]),
        "descriptor": descriptor_column(batch, rows),
        "opcode": opcode_column(batch, batch.opcodes[rows]),
        "result_id": id_column(scopes.result_id[rows]),
        "type": text_column(type_names(batch).at(types)),
        **_parts(batch, rows, matches[:, pattern.places]),
    }
    for name, column in pattern.variables.items():
        operands = matches[:, column]
        columns[name] = pd.arrays.IntegerArray(batch.operand_words(operands), operands < 0)
    return pd.DataFrame(columns, copy=False)


def _parts(batch: Batch, rows: Rows, places: Indices) -> dict[str, object]:
    """The names and the positions of each hit's instructions, in file order, as text."""
    places = np.sort(places, axis=1)
    kept = np.diff(places, axis=1, prepend=-1) > 0
    counts, parts = kept.sum(axis=1), places[kept]
    positions = parts - np.repeat(batch.instruction_starts[batch.modules_at(rows)], counts)
    starts = np.r_[0, np.cumsum(counts)]

    def joined(texts: pa.Array) -> pa.Array:
        return pc.binary_join(pa.LargeListArray.from_arrays(starts, texts), pa.scalar(" ", TEXT))

    names = instruction_names(batch).take(instruction_codes(batch)[parts])
    return {
        "matched": text_column(joined(names)),
        "positions": pd.array(joined(pa.array(positions).cast(TEXT)), dtype=STR),
    }
