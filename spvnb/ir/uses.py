"""Which instructions name an id: counts for a whole batch, and the operands themselves."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.series import id_column, key_columns, name_column, opcode_column
from spvnb.binary.texts import Texts, instruction_keys
from spvnb.grammar.opcodes import class_opcodes
from spvnb.ir.debug import is_debug
from spvnb.ir.names import debug_names
from spvnb.support.arrays import Indices, Mask, Rows
from spvnb.support.kernels import kernel


@per_batch
def use_counts(batch: Batch) -> Indices:
    """For each row, how many operands name it, outside debug information and decorations."""
    describes = is_debug(batch) | batch.mask_of(*class_opcodes(batch.grammar, "Annotation"))
    counts = np.zeros(len(describes) + 1, np.int32)
    operands = batch.definitions, batch.operand_rows, batch.roles
    _count_uses(*operands, batch.machine.is_use, describes, counts)
    return counts[1:]


@kernel
def _count_uses(
    definitions: Indices,
    rows: Indices,
    roles: NDArray[np.uint16],
    is_use: Mask,
    describes: Mask,
    counts: Indices,
) -> None:
    """`counts` starts with a spare entry, for the operands that nothing defines."""
    for operand in range(len(definitions)):
        counted = is_use[roles[operand]] & ~describes[np.uint32(rows[operand])]
        counts[np.uint32(definitions[operand] + 1)] += counted


def definition_columns(batch: Batch, rows: Rows) -> dict[str, Any]:
    """The columns that a table of definitions starts with."""
    return {
        **instruction_keys(batch, rows),
        "id": id_column(batch.scopes.result_id[rows]),
        "opcode": Texts.opcodes(batch, batch.opcodes[rows]),
        "name": debug_names(batch).column(rows),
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
