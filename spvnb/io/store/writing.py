"""Writing a store. A corpus in memory and a scan give the same files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.io.loading.contents import BATCH_BYTES, Contents, LoadError, errors_frame
from spvnb.io.loading.pipelines import Pipelines
from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.io.store.columns import Column, parquet_bytes, storable_columns
from spvnb.io.store.manifest import Json
from spvnb.io.store.pipelines import to_table
from spvnb.io.store.transaction import Transaction, replacing_store
from spvnb.ir.tables import modules_frame
from spvnb.support.files import StrPath
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads, stream_with_progress

_BINARY_OPTIONS = {
    "compression_level": 7,  # a sixth smaller than level 3; higher levels gain little
    "data_page_size": 4 * BATCH_BYTES,  # pages are compressed apart, and modules are much alike
    "use_dictionary": False,
    "write_statistics": False,
}


class Packed(NamedTuple):
    """A file of binaries, and those modules' names and built-in columns."""

    data: bytes
    summary: pa.Table


def size_slices(sizes: NDArray[np.int64], limit: int) -> list[slice]:
    """At least one run of modules, each ending with the one that brings it to `limit` bytes."""
    before, bounds = np.r_[0, np.cumsum(sizes)], [0]
    while len(bounds) == 1 or bounds[-1] < len(sizes):
        bounds.append(min(int(np.searchsorted(before, before[bounds[-1]] + limit)), len(sizes)))
    return [slice(*pair) for pair in pairwise(bounds)]


def pack(batch: Batch) -> Packed:
    return _pack(summary_table(batch), [batch.to_bytes(index) for index in range(len(batch))])


def save_contents(folder: StrPath, contents: Contents) -> None:
    def parts() -> Iterator[Packed]:
        summary = pa.concat_tables(map_threads(summary_table, contents.batches))
        owners = [(batch, index) for batch in contents.batches for index in range(len(batch))]
        yield from stream_with_progress(
            lambda run: _pack(summary[run], [batch.to_bytes(at) for batch, at in owners[run]]),
            size_slices(summary["size_bytes"].to_numpy(), BATCH_BYTES),
            "Saving",
        )

    save(folder, parts(), contents.extras, contents.errors, contents.own_pipelines)


def save(
    folder: StrPath,
    parts: Iterable[Packed],
    extras: pd.DataFrame,
    errors: Sequence[LoadError],
    pipelines: Pipelines,
) -> None:
    """`parts` are in the order of names, at least one, and are taken one at a time."""
    columns, records = storable_columns(extras), pipelines.records()
    with replacing_store(folder) as store:
        binaries, summaries = [], []
        for data, summary in parts:
            binaries.append(store.add("binaries", data, len(summary)))
            summaries.append(summary)
        read_in_part = sorted(error.module for error in errors if error.is_partial)
        refused = sorted(error.module for error in errors if error.is_refused)
        store.finish(
            binaries=binaries,
            modules=_add(store, "modules", modules_table(summaries, columns)),
            columns=[_describe(store, name, column) for name, column in columns.items()],
            errors=_add(store, "errors", _plain(errors_frame(errors))),
            **({"read_in_part": read_in_part} if read_in_part else {}),
            **({"refused": refused} if refused else {}),
            **({"pipelines": _add(store, "pipelines", to_table(records))} if records else {}),
        )


def modules_table(summaries: Sequence[pa.Table], columns: dict[str, Column]) -> pa.Table:
    table = pa.concat_tables(summaries)
    for name, column in columns.items():
        table = table.append_column(name, column.values)
    return table


def summary_table(batch: Batch) -> pa.Table:
    names = pa.array(batch.names, pa.large_string())
    return _plain(modules_frame(batch)).add_column(0, NAME_COLUMN, names)


def _plain(frame: pd.DataFrame) -> pa.Table:
    """Without pandas' metadata, and with categories of names as strings."""
    texts = {name: STR for name, dtype in frame.dtypes.items() if dtype == "category"}
    return pa.Table.from_pandas(frame.astype(texts), preserve_index=False).replace_schema_metadata()


def _pack(summary: pa.Table, binaries: list[bytes]) -> Packed:
    table = {NAME_COLUMN: summary[NAME_COLUMN], "bytes": pa.array(binaries, pa.large_binary())}
    return Packed(parquet_bytes(pa.table(table).combine_chunks(), **_BINARY_OPTIONS), summary)


def _add(store: Transaction, kind: str, table: pa.Table) -> Json:
    return store.add(kind, parquet_bytes(table.combine_chunks()), len(table))


def _describe(store: Transaction, name: str, column: Column) -> Json:
    fields: Json = {"name": name, "dtype": column.dtype}
    if column.categories is None:
        return fields
    categories = _add(store, "categories", pa.table({"value": column.categories}))
    return fields | {"categories": categories, "ordered": column.ordered}
