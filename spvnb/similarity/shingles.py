"""A module as a bag of shingles, which depend on neither ids, names nor order.

An instruction's *outline* is its opcode and its operands, with every id left blank. Its *shingle*
is the same, with each id replaced by the outline of the instruction that defines it. So an edit
changes only the shingles of the instruction and of its direct users. Debug information has none,
and an entry point counts by its stage alone.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.ir.debug import debug_information
from spvnb.ir.entry_points import entry_points
from spvnb.ir.hashing import hash_rows, mix
from spvnb.support.arrays import Words


class Bags(NamedTuple):
    names: list[str]
    sizes: NDArray[np.int64]
    shingles: Words
    """Their hashes, module after module, and ascending within each."""
    digests: NDArray[np.uint64]
    """Equal for equal bags."""


def bags_of(batch: Batch, _: pd.DataFrame) -> list[Bags]:
    batch = batch.bare()  # so that the corpus does not hold on to our columns
    count, entries = len(batch.opcodes), entry_points(batch)
    unchained = np.zeros(count, np.bool_)
    hashes = hash_rows(batch, hash_rows(batch, np.zeros(count, np.uint64), unchained), unchained)
    hashes[entries.rows] = mix(entries.models)
    rows = np.flatnonzero(~debug_information(batch))
    starts, hashes = np.searchsorted(rows, batch.instruction_starts), hashes[rows]
    keys = batch.row_modules[rows].astype(np.uint64) << 32 | hashes >> 32
    keys.sort()
    digests = np.diff(np.append(np.uint64(0), hashes.cumsum())[starts])
    return [Bags(batch.names, np.diff(starts), keys.astype(np.uint32), digests)]
