"""Where execution starts: the entry points of functions, and those of data graphs."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import strings_or_nulls
from spvnb.grammar import Op
from spvnb.support.arrays import Indices, indices

GRAPH_MODEL = 1 << 32
"""Stands in for the execution model that a data graph lacks."""


class EntryPoints(NamedTuple):
    rows: Indices
    models: NDArray[np.int64]
    targets: Indices
    """The row that defines its function or graph, or -1."""
    name_operands: Indices
    """The operand before it names the target, and those after it are the interface."""


@per_batch
def entry_points(batch: Batch) -> EntryPoints:
    rows = batch.rows_of(Op.EntryPoint, Op.ConditionalEntryPointINTEL, Op.GraphEntryPointARM)
    is_graph = batch.has_opcode(rows, Op.GraphEntryPointARM)
    is_conditional = batch.has_opcode(rows, Op.ConditionalEntryPointINTEL)
    names = indices(batch.operand_starts[rows] + 2 + is_conditional - is_graph)
    models = np.where(is_graph, GRAPH_MODEL, batch.operand_words(names - 2).astype(np.int64))
    return EntryPoints(indices(rows), models, batch.definitions[names - 1], names)


def entry_point_names(batch: Batch) -> pa.Array:
    return strings_or_nulls(batch, entry_points(batch).name_operands)


def stage_name(batch: Batch, model: int) -> str:
    kind = batch.grammar.kinds["ExecutionModel"]
    return "GraphARM" if model == GRAPH_MODEL else kind.name_of(model)
