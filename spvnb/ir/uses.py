"""Which instructions name an id: counts for a whole batch, and the operands themselves."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.series import id_column, key_columns, name_column, opcode_column, text_column
from spvnb.ir.names import is_debug, result_names
from spvnb.support.arrays import Rows


def rows_in_class(batch: Batch, *opclasses: str) -> NDArray[np.intp]:
    specs = batch.grammar.core.by_value.values()
    return batch.rows_of(*(spec.value for spec in specs if spec.opclass in opclasses))


@per_batch
def use_counts(batch: Batch) -> NDArray[np.int32]:
    """For each row, how many operands name it, outside debug information and decorations."""
    describes = is_debug(batch).copy()
    describes[rows_in_class(batch, "Annotation")] = True
    uses = batch.operands_of(batch.machine.is_use)
    used = batch.definitions.take(uses[~describes.take(batch.operand_rows.take(uses))])
    return np.bincount(used + 1, minlength=len(describes) + 1)[1:].astype(np.int32)


def definition_columns(batch: Batch, rows: Rows) -> dict[str, Any]:
    """The columns that a table of definitions starts with."""
    return {
        **key_columns(batch, rows),
        "id": id_column(batch.scopes.result_id[rows]),
        "opcode": opcode_column(batch, batch.opcodes[rows]),
        "name": text_column(result_names(batch).at(rows)),
    }


def uses_frame(batch: Batch, result_id: int) -> pd.DataFrame:
    """One row for each operand that names this id, in a batch of one module."""
    operands = batch.operands_of(batch.machine.is_use)
    operands = operands[batch.operand_words(operands) == result_id]
    rows, scopes = batch.operand_rows[operands], batch.scopes
    return pd.DataFrame(
        {
            **key_columns(batch, rows),
            "opcode": opcode_column(batch, batch.opcodes[rows]),
            "slot": (operands - batch.operand_starts[rows]).astype(np.int32),
            "operand": name_column(batch.roles[operands], batch.machine.role_names.__getitem__),
            "result_id": id_column(scopes.result_id[rows]),
            "function": id_column(scopes.function[rows]),
            "block": id_column(scopes.block[rows]),
        }
    )
