"""Tokens in one file, of NumPy arrays or of Parquet. Neither holds a pickle.

Both have a table with a row per module, whose metadata says how to read the rest. Every later
release must open what this one writes.
"""

import base64
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.io.store.columns import Column, parquet_bytes, restore, storable_columns
from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import StrPath, replacing
from spvnb.transform.tokens.decoding import checked_tokens
from spvnb.transform.tokens.vocabulary import VERSION, token_set

_METADATA_KEY = b"spvnb.tokens"
_TOKENS = "tokens"
_MODULES_PER_ROW_GROUP = 4096
_DAMAGE = (ValueError, TypeError, LookupError, EOFError, RuntimeError)
_DAMAGE_IN_FORMATS = (pa.ArrowException, zipfile.BadZipFile, zlib.error)


class Tokenized(NamedTuple):
    flat: NDArray[np.uint16]
    offsets: NDArray[np.int64]
    names: list[str]
    extras: pd.DataFrame
    """As `Contents.extras`."""
    relative: bool


def write_tokens(path: StrPath, tokens: Tokenized) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (".npz", ".parquet"):
        raise SpirvError("tokens are saved as .npz or .parquet; end the name so", source=str(path))
    if suffix == ".parquet" and _TOKENS in tokens.extras.columns:
        cause = (
            f"your column {_TOKENS!r} has the name of the file's own; rename it, or save as .npz"
        )
        raise SpirvError(cause, source=str(path))
    table = _modules_table(tokens)
    with replacing(path) as scratch, scratch.open("wb") as file:
        if suffix == ".parquet":
            lists = pa.LargeListArray.from_arrays(tokens.offsets, tokens.flat)
            table = table.add_column(1, _TOKENS, lists)
            with pq.ParquetWriter(
                file, table.schema, compression="zstd", write_page_checksum=True
            ) as writer:
                writer.write_table(table, _MODULES_PER_ROW_GROUP)
                writer.add_key_value_metadata({"spvnb.vocabulary": " ".join(token_set().names)})
        else:
            np.savez_compressed(
                file,
                tokens=tokens.flat,
                offsets=tokens.offsets,
                names=np.array(tokens.names, np.str_),
                vocabulary=np.array(token_set().names),
                modules=np.frombuffer(parquet_bytes(table), np.uint8),
            )


def read_tokens(path: StrPath) -> Tokenized:
    try:
        with Path(path).expanduser().open("rb") as file:
            is_numpy = file.read(2) == b"PK"
            file.seek(0)
            return _read(file, is_numpy)
    except SpirvError as error:
        raise SpirvError(error.cause, source=str(path)) from None
    except OSError as error:
        raise SpirvError(f"cannot read: {reason(error)}", source=str(path)) from error
    except (*_DAMAGE, *_DAMAGE_IN_FORMATS) as error:
        cause = f"damaged, or not written by Tokens.save ({error})"
        raise SpirvError(cause, source=str(path)) from error


def _modules_table(tokens: Tokenized) -> pa.Table:
    columns = storable_columns(tokens.extras)
    about = {
        "version": VERSION,
        "relative": tokens.relative,
        "columns": {
            name: {"dtype": dtype, "categories": _as_text(categories), "ordered": ordered}
            for name, (_, dtype, categories, ordered) in columns.items()
        },
    }
    values = {name: column.values for name, column in columns.items()}
    names = pa.array(tokens.names, pa.large_string())
    return pa.table({NAME_COLUMN: names, **values}, metadata={_METADATA_KEY: json.dumps(about)})


def _read(file: Any, is_numpy: bool) -> Tokenized:
    if is_numpy:
        with np.load(file, allow_pickle=False) as arrays:
            table = _table_in(pa.BufferReader(arrays["modules"].tobytes()))
            about, flat, offsets = _about(table), arrays["tokens"], arrays["offsets"]
    else:
        table = _table_in(file)
        about, lists = _about(table), table[_TOKENS].combine_chunks()
        flat, offsets = lists.values.to_numpy(), lists.offsets.to_numpy()

    flat, offsets = checked_tokens(flat), offsets.astype(np.int64, casting="safe")
    ascending = offsets.shape == (len(table) + 1,) and (np.diff(offsets) >= 0).all()
    if not ascending or offsets[0] != 0 or offsets[-1] != len(flat):
        raise ValueError("its offsets do not fit its tokens and modules")
    extras = {
        name: restore(Column(table[name], it["dtype"], _of_text(it["categories"]), it["ordered"]))
        for name, it in about["columns"].items()
    }
    frame = pd.DataFrame(extras or None, pd.RangeIndex(len(table)))
    return Tokenized(flat, offsets, table[NAME_COLUMN].to_pylist(), frame, about["relative"])


def _table_in(file: Any) -> pa.Table:
    return pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)


def _about(table: pa.Table) -> Any:
    if _METADATA_KEY not in (table.schema.metadata or {}):
        raise ValueError("it does not say which vocabulary it uses")
    about = json.loads(table.schema.metadata[_METADATA_KEY])
    if about["version"] != VERSION:
        raise SpirvError(
            f"these tokens are of vocabulary {about['version']}, and this spvnb knows only "
            f"{VERSION}; upgrade it"
        )
    return about


def _as_text(categories: pa.ChunkedArray | None) -> str | None:
    """Categories may be of any type and need not occur, so they are a small file of their own."""
    if categories is None:
        return None
    return base64.b64encode(parquet_bytes(pa.table({"categories": categories}))).decode()


def _of_text(text: str | None) -> pa.ChunkedArray | None:
    return None if text is None else _table_in(pa.BufferReader(base64.b64decode(text))).column(0)
