"""A run's record as tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, integer_column, key_columns, opcode_column
from spvnb.execution.printf import formatted
from spvnb.execution.running import Execution
from spvnb.execution.tracing import TraceStep
from spvnb.ir.source import locations
from spvnb.support.arrays import Rows
from spvnb.support.pandas_compat import STR


def instruction_counts(execution: Execution) -> NDArray[np.int64]:
    """By position: how often an invocation executed it."""
    record, counts = execution.record, np.zeros(len(execution.program.batch.opcodes), np.int64)
    for function in execution.program.functions.values():
        for number, block in function.items():
            positions = [step.position for step in block.steps]
            lost = np.array([record.losses[position] for position in positions])
            counts[positions] = record.entries[number] - (lost.cumsum() - lost)
    return counts


def _about(batch: Batch, positions: Sequence[int], **columns: Any) -> pd.DataFrame:
    return pd.DataFrame(key_columns(batch, np.array(positions, np.intp)) | columns)


def line_column(batch: Batch, positions: Sequence[int] | Rows) -> pd.arrays.IntegerArray:
    """The line of the source that each instruction comes from, or null."""
    lines = locations(batch).lines[np.asarray(positions, np.intp)]
    return integer_column(np.where(lines > 0, lines, -1))


def blocks_table(execution: Execution) -> pd.DataFrame:
    batch, record = execution.program.batch, execution.record
    blocks = cfg.blocks(batch)
    counts, visits, capacities = (
        np.array([tally[number] for number in range(len(blocks.rows))], np.int64)
        for tally in (record.entries, record.visits, record.capacities)
    )
    return _about(
        batch,
        blocks.rows.tolist(),
        function=id_column(batch.scopes.function[blocks.rows]),
        id=id_column(blocks.ids),
        count=counts,
        subgroups=visits,
        active_share=counts / np.where(visits > 0, capacities, np.nan),
    )


def problems_table(execution: Execution) -> pd.DataFrame:
    batch, found = execution.program.batch, execution.record.problems
    positions = [position for position, _, _ in found]
    return _about(
        batch,
        positions,
        kind=pd.array([kind for _, kind, _ in found], STR),
        variable=pd.array([variable for _, _, variable in found], STR),
        invocation=np.array([each.invocation for each in found.values()], np.int64),
        count=np.array([each.count for each in found.values()], np.int64),
        message=pd.array([each.message for each in found.values()], STR),
        line=line_column(batch, positions),
    )


def printed_table(execution: Execution) -> pd.DataFrame:
    positions, invocations, texts = [], [], []
    for position, printers, template, arguments in execution.record.printings:
        for entry, invocation in enumerate(printers.tolist()):
            own = [each if isinstance(each, str) else each[..., entry] for each in arguments]
            texts.append(formatted(template, own, execution.program.types.is_kernel))
            positions.append(position)
            invocations.append(invocation)
    invocation = np.array(invocations, np.int64)
    return _about(
        execution.program.batch, positions, invocation=invocation, text=pd.array(texts, STR)
    )


def trace_table(batch: Batch, steps: Sequence[TraceStep]) -> pd.DataFrame:
    positions = [step.position for step in steps]
    table = _about(
        batch,
        positions,
        function=id_column(batch.scopes.function[positions]),
        block=id_column(batch.scopes.block[positions]),
        depth=np.array([step.depth for step in steps], np.int32),
        opcode=opcode_column(batch, batch.opcodes[positions]),
        result_id=id_column(batch.scopes.result_id[positions]),
        value=pd.Series([step.value for step in steps], dtype=object),
        active=np.array([step.active for step in steps], np.int32),
        line=line_column(batch, positions),
    )
    return table.rename_axis("step")
