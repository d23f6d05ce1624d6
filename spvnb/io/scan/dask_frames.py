"""The tables of a scan as Dask DataFrames."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.io.scan.catalogue import Catalogue
from spvnb.io.scan.partitions import Partition, Pickled
from spvnb.io.scan.running import import_dask
from spvnb.support.pandas_compat import STR


def lazy_table(catalogue: Catalogue, name: str, build: Callable[[Batch], pd.DataFrame]) -> Any:
    """The table that `build` gives for each partition.

    The catalogue has counted the rows of `instructions` and `operands` and seen their opcodes, so
    those are indexed as a corpus' are. Each partition of another table numbers its rows from 0.
    """
    frames = import_dask("dask.dataframe")
    known = {
        key.partition(".")[2]: pd.Index(values, dtype=STR)
        for key, values in catalogue.present.items()
        if key.partition(".")[0] == name
    }
    rows = partial(_rows, build, known)
    empty = rows(Pickled(catalogue.partitions[0].open().only([])), 0)
    unknown = [
        column
        for column, dtype in empty.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered and column not in known
    ]
    partitions, starts, divisions = _numbering(catalogue, name)
    # Dask would otherwise give text another dtype than it has in a corpus.
    with import_dask().config.set({"dataframe.convert-string": False}):
        return frames.from_map(
            rows,
            partitions,
            starts,
            meta=frames.utils.clear_known_categories(empty, unknown, index=False),
            divisions=divisions,
            label=name,
            enforce_metadata=False,
        )


def _numbering(
    catalogue: Catalogue, name: str
) -> tuple[list[Pickled[Partition]], list[int], tuple[int, ...] | None]:
    """The partitions that may have rows, the index of each one's first row, and the divisions."""
    if name not in catalogue.rows or not catalogue.rows[name].any():
        return catalogue.partitions, [0] * len(catalogue.partitions), None
    firsts = np.r_[0, np.cumsum(catalogue.rows[name])].tolist()
    held = [at for at, run in enumerate(catalogue.runs) if firsts[run.stop] > firsts[run.start]]
    starts = [firsts[catalogue.runs[at].start] for at in held]
    return [catalogue.partitions[at] for at in held], starts, (*starts, firsts[-1] - 1)


def _rows(
    build: Callable[[Batch], pd.DataFrame],
    categories: "dict[str, pd.Index[str]]",
    partition: Pickled[Partition],
    start: int,
) -> pd.DataFrame:
    frame = build(partition.open().load())
    columns = {name: frame[name].cat.set_categories(each) for name, each in categories.items()}
    return frame.assign(**columns).set_axis(pd.RangeIndex(start, start + len(frame)))
