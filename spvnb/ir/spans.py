"""Runs of items laid end to end, such as the operands of some instructions."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Rows
from spvnb.binary.literals import TEXT


class Spans(NamedTuple):
    items: NDArray[np.int64]
    owners: NDArray[np.int64]
    """For each item, the number of its run."""
    starts: NDArray[np.int64]
    """Where each run starts in `items`, and where the last one ends."""

    def join(self, texts: pa.Array, separator: str) -> pa.Array:
        """One text for each run, from one for each item."""
        lists = pa.LargeListArray.from_arrays(pa.array(self.starts), texts)
        return pc.binary_join(lists, pa.scalar(separator, TEXT))


def spans_of_length(firsts: Rows, lengths: Rows) -> Spans:
    """The numbers from each of `firsts` on, `lengths` of them."""
    starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    owners = np.repeat(np.arange(len(firsts)), lengths)
    return Spans(np.arange(starts[-1]) + (firsts - starts[:-1])[owners], owners, starts)
