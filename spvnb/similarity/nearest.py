"""How alike modules are to one module. It takes one pass, and no table of all pairs."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import Keys, distinct
from spvnb.similarity.features import is_counted
from spvnb.stats.idioms import instruction_codes, instruction_names
from spvnb.support.arrays import Rows, lookup, place_in
from spvnb.support.pandas_compat import STR


class Profile(NamedTuple):
    """A module's pairs of neighbouring instructions, as a multiset."""

    pairs: Keys
    """Distinct and ascending."""
    counts: NDArray[np.intp]


def _pairs(batch: Batch) -> tuple[Keys, Rows]:
    """Each counted instruction with the one before it; and where each module's pairs begin."""
    rows = np.flatnonzero(is_counted(batch))
    starts = np.searchsorted(rows, batch.instruction_starts)
    # By a checksum of the name, since codes differ between batches.
    sums = [zlib.crc32(name.encode()) >> 1 for name in instruction_names(batch).to_pylist()]
    own = np.array(sums, np.int64)[instruction_codes(batch)[rows]]
    before = np.r_[0, own]
    before[starts] = 0
    return before[:-1] << 32 | own, starts


def profile(module: Batch) -> Profile:
    return Profile(*np.unique(_pairs(module)[0], return_counts=True))


def similarities(wanted: Profile, batch: Batch, _: pd.DataFrame) -> pd.DataFrame:
    """The Jaccard index of each module's multiset with the one that is wanted."""
    pairs, starts = _pairs(batch)
    codes, firsts = distinct(pairs)
    allowed = lookup(wanted.counts, place_in(wanted.pairs, pairs[firsts]), 0)
    sizes = np.diff(starts)
    modules = np.repeat(np.arange(len(batch)), sizes)
    cells, examples = distinct(modules << 32 | codes)
    shared = np.minimum(np.bincount(cells, minlength=len(examples)), allowed[codes[examples]])
    both = np.bincount(modules[examples], shared, len(batch))
    either = sizes + wanted.counts.sum() - both
    columns = {
        "module": pd.array(batch.names, dtype=STR),
        "similarity": np.divide(both, either, out=np.ones(len(batch)), where=either > 0),
        "num_instructions": np.diff(batch.instruction_starts).astype(np.int64),
    }
    return pd.DataFrame(columns)


def greatest(table: pd.DataFrame, column: str, count: int | None) -> pd.DataFrame:
    """The rows with the greatest values. Ties keep their order, which is by name."""
    ordered = table.sort_values(column, ascending=False, kind="stable")
    return ordered.iloc[:count].reset_index(drop=True)
