"""The findings of every rule, as one table."""

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.analysis.lint import divergence, interface, variables
from spvnb.analysis.lint.findings import SEVERITIES, Finding
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT
from spvnb.binary.series import position_column
from spvnb.binary.texts import Columns, Ordered, Texts, instruction_keys, table_of
from spvnb.ir.source import batch_locations
from spvnb.support.pandas_compat import STR

_FINDERS = (
    divergence.divergent_derivatives,
    divergence.divergent_barriers,
    divergence.missing_non_uniforms,
    variables.uninitialized_reads,
    variables.indices_out_of_range,
    interface.unwritten_outputs,
    interface.unused_resources,
)


def findings_frame(batch: Batch) -> pd.DataFrame:
    found: list[Finding] = sorted(
        {each[:2]: each for find in _FINDERS for each in find(batch)}.values()
    )
    rows, causes = np.array([(each.row, each.cause) for each in found], np.intp).reshape(-1, 2).T
    columns: Columns = {
        **instruction_keys(batch, rows),
        "rule": Texts.of(pa.array([each.rule for each in found], TEXT)),
        "severity": Ordered(np.array([each.severity for each in found], np.int8), SEVERITIES),
        "cause": position_column(batch, causes),
        **batch_locations(batch, np.unique(batch.modules_at(rows))).columns(rows),
    }
    frame = table_of(columns)
    frame.insert(4, "message", pd.array([each.message for each in found], dtype=STR))
    return frame
