"""What is counted in each module for a comparison, kept sparse: only counts that are not zero."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import constructs
from spvnb.binary.batch import Batch
from spvnb.binary.distinct import SKIP, distinct
from spvnb.ir.debug import is_debug
from spvnb.stats.instructions import Opcodes
from spvnb.support.arrays import Indices

METRICS = ("size_bytes", "instructions", "blocks", "loops")
ALIASES = {"size": "size_bytes", "num_instructions": "instructions"}


class Counts(NamedTuple):
    metrics: NDArray[np.int64]
    """A row per module, and a column for each of `METRICS`."""
    starts: NDArray[np.int64]
    """Where each module's entries begin, then their number."""
    # One entry for each opcode that a module has
    codes: Indices
    counts: Indices
    opcodes: list[str]
    """The name of each code."""

    def with_opcodes(self, opcodes: list[str]) -> "Counts":
        """With codes into these names, which include its own."""
        places = {name: place for place, name in enumerate(opcodes)}
        recoded = np.array([places[name] for name in self.opcodes], np.int32)[self.codes]
        return self._replace(codes=recoded, opcodes=opcodes)


def count_batch(batch: Batch, *, debug: bool, extended: bool) -> Counts:
    batch = batch.lent()
    statistic = Opcodes(debug=debug, extended=extended)
    keys, _, describe, _ = statistic.occurrences(batch)
    codes, firsts = distinct(keys)
    names = statistic.present(pa.table(describe(firsts)), batch.grammar)["opcode"]
    modules = batch.row_modules.astype(np.int64)
    entries, rows = distinct(np.where(codes == SKIP, SKIP, modules << 32 | codes))
    counts = np.bincount(entries + 1, minlength=1)[1:].astype(np.int32)

    def by_module(places: NDArray[np.integer], weights: Indices | None = None) -> NDArray[np.int64]:
        return np.bincount(modules[places], weights, len(batch)).astype(np.int64)

    sizes = batch.sizes
    if not debug:
        left_out = np.flatnonzero(is_debug(batch))
        sizes = sizes - 4 * by_module(left_out, batch.word_counts[left_out])
    blocks = cfg.blocks(batch).rows
    loops = blocks[constructs(batch).is_loop]
    metrics = np.column_stack([sizes, by_module(rows, counts), by_module(blocks), by_module(loops)])
    starts = np.searchsorted(rows, batch.instruction_starts)
    return Counts(metrics, starts, codes[rows], counts, list(names))


def merge_counts(parts: Sequence[Counts]) -> Counts:
    opcodes = sorted({name for part in parts for name in part.opcodes})
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Counts(
        np.concatenate([part.metrics for part in parts]),
        np.cumsum(sizes),
        np.concatenate([part.with_opcodes(opcodes).codes for part in parts]),
        np.concatenate([part.counts for part in parts]),
        opcodes,
    )
