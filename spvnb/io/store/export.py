"""Tables as Parquet files for other programs, written a batch at a time."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from spvnb.binary.batch import Batch
from spvnb.io.store.columns import parquet_bytes, storable_columns
from spvnb.io.store.transaction import local_folder
from spvnb.io.store.writing import modules_table, summary_table
from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import StrPath, replacing

Builders = Mapping[str, Callable[[Batch], pd.DataFrame] | None]
"""What builds each table, by name. Those of the loading, such as `errors`, have no function."""
Rows = dict[str, pa.Table]


class ParquetFile:
    """A file that grows by the rows of one batch after another."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: Any = None

    def add(self, rows: pa.Table) -> None:
        from pyarrow import parquet

        if self._writer is None:
            self._writer = parquet.ParquetWriter(self._path, rows.schema, compression="zstd")
        schema = pa.unify_schemas([self._writer.schema, rows.schema], promote_options="permissive")
        if schema != self._writer.schema:
            # An instruction with over 32,767 operands widens a column, so the file starts again.
            self.close()
            earlier = parquet.ParquetFile(pa.BufferReader(self._path.read_bytes()))
            self._writer = parquet.ParquetWriter(self._path, rows.schema, compression="zstd")
            for group in range(earlier.num_row_groups):
                self._writer.write_table(earlier.read_row_group(group).cast(rows.schema))
        self._writer.write_table(rows.cast(self._writer.schema))

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def export(
    target: StrPath,
    builders: Builders,
    stream: Callable[[Callable[[Batch], Rows]], Iterable[Rows]],
    extras: pd.DataFrame,
    whole_table: Callable[[str], pd.DataFrame],
) -> None:
    """`stream` gives what a function makes of each batch, and `whole_table` a table of the loading.

    No file changes until all are written.
    """
    folder = local_folder(target)
    own_columns = storable_columns(extras) if "modules" in builders else {}
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            paths = {
                name: stack.enter_context(replacing(folder / f"{name}.parquet"))
                for name in builders
            }
            summaries = []
            with ExitStack() as open_files:
                files = {
                    name: open_files.enter_context(closing(ParquetFile(paths[name])))
                    for name, build in builders.items()
                    if build
                }
                for part in stream(partial(_rows, builders)):
                    summaries.append(part.get("modules"))
                    for name, file in files.items():
                        file.add(part[name])
            for name in (name for name in builders if name not in files):
                is_modules = name == "modules"
                rows = (
                    modules_table(summaries, own_columns)
                    if is_modules
                    else to_arrow(whole_table(name))
                )
                paths[name].write_bytes(parquet_bytes(rows))
        except OSError as error:
            raise SpirvError(f"cannot export: {reason(error)}", source=str(target)) from error


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """With one type for all categoricals, whose codes are otherwise as narrow as a batch allows."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    columns = {name: _file_column(table[name]) for name in table.column_names}
    return pa.table(columns, metadata=table.schema.metadata)


def _file_column(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    kind = column.type
    if not pa.types.is_dictionary(kind):
        return column
    if kind.value_type in (pa.string(), pa.large_string(), pa.null()):
        return column.cast(pa.dictionary(pa.int32(), pa.large_string(), kind.ordered))
    # Parquet gives back only dictionaries of text, and a cast cannot decode one of intervals.
    return pa.chunked_array([chunk.dictionary_decode() for chunk in column.chunks], kind.value_type)


def _rows(builders: Builders, batch: Batch) -> Rows:
    rows = {name: to_arrow(build(batch)) for name, build in builders.items() if build}
    return rows | ({"modules": summary_table(batch)} if "modules" in builders else {})
