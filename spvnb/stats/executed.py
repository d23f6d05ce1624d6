"""What a run executed, as the occurrences of a statistic and as a table of instructions."""

from functools import cached_property, lru_cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch
from spvnb.binary.distinct import SKIP
from spvnb.binary.series import id_column, key_columns, opcode_column
from spvnb.execution.paths import paths
from spvnb.execution.running import Execution
from spvnb.execution.tables import blocks_table, instruction_counts, line_column
from spvnb.stats.counting import CodeStatistic, SequenceStatistic, count, finish

_KEPT_LENGTHS = 4


class Executed:
    """The steps of all invocations. Only a sequence of steps takes another run to count."""

    def __init__(self, batch: Batch, execution: Execution) -> None:
        self.batch, self._execution = batch, execution
        self._paths = lru_cache(_KEPT_LENGTHS)(partial(paths, execution))

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """By position."""
        return instruction_counts(self._execution)

    @cached_property
    def positions(self) -> NDArray[np.intp]:
        """Of the instructions that would be steps if an invocation came to them."""
        functions = self._execution.program.functions.values()
        steps = (step for each in functions for block in each.values() for step in block.steps)
        return np.sort(np.array([step.position for step in steps], np.intp))

    def tabulate(
        self, statistic: CodeStatistic, labels: pd.DataFrame | None = None, *, once: bool = False
    ) -> pd.DataFrame:
        """With `once`, each of `positions` counts once, however often it ran."""
        if isinstance(statistic, SequenceStatistic) and statistic.span > 1:
            positions, starts, counts = self._paths(statistic.span)
            found = statistic.along(self.batch, positions, starts)
            repeats = np.repeat(counts, np.diff(starts))
        else:
            found = statistic.occurrences(self.batch)
            counts = self.batch.mask_at(self.positions).astype(np.int64) if once else self.counts
            repeats = counts[statistic.rows(self.batch)]
        keys = np.where(repeats > 0, found.keys, SKIP)
        found = found._replace(keys=keys, starts=np.array([0, len(keys)]))
        return finish(statistic, count(statistic, self.batch, found, labels, repeats))

    def table(self) -> pd.DataFrame:
        batch, positions, blocks = self.batch, self.positions, cfg.blocks(self.batch)
        # A parameter stands before its function's first block, and is a step of that block.
        owners = np.searchsorted(blocks.end_rows, positions)
        shares = blocks_table(self._execution)["active_share"].to_numpy()[owners]
        counts = self.counts[positions]
        return pd.DataFrame(
            {
                **key_columns(batch, positions),
                "opcode": opcode_column(batch, batch.opcodes[positions]),
                "function": id_column(batch.scopes.function[positions]),
                "block": id_column(batch.scopes.block[positions]),
                "count": counts,
                "share": counts / counts.sum(),
                "active_share": np.where(counts > 0, shares, np.nan),
                "line": line_column(batch, positions),
            }
        )


def active_share(instructions: pd.DataFrame) -> float:
    """Of these rows of `Executed.table` together: their steps, against those of full subgroups."""
    counts = instructions["count"]
    return float(counts.sum() / (counts / instructions["active_share"]).sum())
