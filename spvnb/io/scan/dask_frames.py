"""The `instructions` and `operands` of a scan as Dask DataFrames, indexed as those of a corpus."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from spvnb.binary.frames import instructions_frame, operands_frame
from spvnb.io.scan.catalogue import Catalogue
from spvnb.io.scan.partitions import Partition, Sealed
from spvnb.io.scan.running import import_dask
from spvnb.support.pandas_compat import STR

_BUILDERS = {"instructions": instructions_frame, "operands": operands_frame}


def lazy_table(catalogue: Catalogue, table: str) -> Any:
    """The categories of `module` and `text` are left unknown: they may be millions."""
    frames = import_dask("dask.dataframe")
    dtypes = {
        key.partition(".")[2]: pd.CategoricalDtype(pd.Index(names, dtype=STR))
        for key, names in catalogue.present.items()
        if key.startswith(table)
    }
    build = partial(_frame, table, dtypes)
    empty = build(Sealed(catalogue.partitions[0].open().only([])), 0)
    unknown = [name for name in ("module", "text") if name in empty]
    meta = frames.utils.clear_known_categories(empty, unknown, index=False)

    firsts = np.r_[0, np.cumsum(catalogue.rows[table])].tolist()
    held = [
        (partition, firsts[run.start])
        for partition, run in zip(catalogue.partitions, catalogue.runs, strict=True)
        if firsts[run.stop] > firsts[run.start]
    ]
    partitions, starts = zip(*held or [(catalogue.partitions[0], 0)], strict=True)
    divisions = (*starts, firsts[-1] - 1) if held else None
    return frames.from_map(
        build,
        list(partitions),
        list(starts),
        meta=meta,
        divisions=divisions,
        label=table,
        enforce_metadata=False,
    )


def _frame(
    table: str, dtypes: dict[str, pd.CategoricalDtype], partition: Sealed[Partition], start: int
) -> pd.DataFrame:
    frame = _BUILDERS[table]([partition.open().load()])
    for name, dtype in dtypes.items():
        frame[name] = frame[name].cat.set_categories(dtype.categories)
    return frame.set_axis(pd.RangeIndex(start, start + len(frame)))
