"""The tables of a corpus as Parquet files for other programs, written a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from spvnb.binary.batch import Batch
from spvnb.binary.frames import instructions_frame, operands_frame
from spvnb.io.loading.contents import LoadError, errors_frame
from spvnb.io.sources.model import reason
from spvnb.io.store.columns import parquet_bytes, storable_columns
from spvnb.io.store.transaction import local_folder
from spvnb.io.store.writing import modules_table, summary_table
from spvnb.support.errors import SpirvError
from spvnb.support.files import StrPath, replacing

_NAMES = pa.dictionary(pa.int32(), pa.large_string())


class Exported(NamedTuple):
    instructions: pa.Table
    operands: pa.Table
    summary: pa.Table


def tables_of(batch: Batch) -> Exported:
    frames = instructions_frame([batch]), operands_frame([batch])
    return Exported(_arrow(frames[0]), _arrow(frames[1]), summary_table(batch))


def export(
    target: StrPath, parts: Iterable[Exported], extras: pd.DataFrame, errors: Sequence[LoadError]
) -> None:
    """No file takes its place until all four are written."""
    folder, columns = local_folder(target), storable_columns(extras)
    with ExitStack() as files:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            paths = {
                name: files.enter_context(replacing(folder / f"{name}.parquet"))
                for name in ("instructions", "operands", "modules", "errors")
            }
            summaries = _write_rows(iter(parts), paths["instructions"], paths["operands"])
            paths["modules"].write_bytes(parquet_bytes(modules_table(summaries, columns)))
            paths["errors"].write_bytes(parquet_bytes(_arrow(errors_frame(errors))))
        except OSError as error:
            raise SpirvError(f"cannot export: {reason(error)}", source=str(target)) from error


def _write_rows(parts: Iterator[Exported], instructions: Path, operands: Path) -> list[pa.Table]:
    """Gives the parts' summaries."""
    from pyarrow.parquet import ParquetWriter

    first, summaries = next(parts), []
    with (
        ParquetWriter(instructions, first.instructions.schema, compression="zstd") as by_row,
        ParquetWriter(operands, first.operands.schema, compression="zstd") as by_operand,
    ):
        for part in chain([first], parts):
            by_row.write_table(part.instructions)
            by_operand.write_table(part.operands)
            summaries.append(part.summary)
    return summaries


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """With one type for all categoricals, whose codes are otherwise as narrow as a batch allows."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    fields = [
        field.with_type(_NAMES) if pa.types.is_dictionary(field.type) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(fields, table.schema.metadata))
