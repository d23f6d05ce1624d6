"""Reading a plan into batches. Files are read on the caller's thread and decoded on others."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise, repeat
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.binary.diagnosis import MAGICS, mangling
from spvnb.io import sources
from spvnb.io.loading.contents import BATCH_BYTES, Contents, LoadError
from spvnb.io.sources import Failure, Found, Notice, Origin
from spvnb.io.sources.model import Item
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import stream_threads, thread_count
from spvnb.support.progress import with_progress


class Chunk(NamedTuple):
    """What came of a stretch of a plan, in the order read. Names may still repeat."""

    batch: Batch
    extras: pd.DataFrame
    failures: list[Failure]
    notices: list[Notice]

    @property
    def contents(self) -> Contents:
        errors = [LoadError.of(*failure) for failure in self.failures]
        return Contents([self.batch], self.extras, errors)


class _Undecoded(NamedTuple):
    names: Sequence[str]
    binaries: Sequence[bytes]
    columns: Sequence[Mapping[str, str | None] | None] = ()
    failures: Sequence[Failure] = ()
    notices: Sequence[Notice] = ()


def load_chunks(
    origins: Sequence[Origin], headers: str | None, progress: bool | None = False
) -> Generator[Chunk]:
    """At least one chunk, each of about `BATCH_BYTES`, holding only a few at a time."""
    undecoded: Iterable[_Undecoded]
    if in_memory := _split_in_memory(origins):
        undecoded = with_progress(in_memory, "Loading", "batches", progress)
    else:
        undecoded = _gather(
            sources.read(with_progress(origins, "Loading", "files", progress)), headers
        )
    return stream_threads(partial(_decode, headers), undecoded)


def decode_items(items: Iterable[Item], headers: str | None) -> Iterator[Chunk]:
    """As `load_chunks`, for what has been read, and on the caller's thread."""
    return map(partial(_decode, headers), _gather(items, headers))


def _split_in_memory(origins: Sequence[Origin]) -> list[_Undecoded]:
    """Chunks of about equal size if every origin is a binary in memory, and otherwise none.

    This spares a Python call for each module. The number of chunks is a multiple of the number of
    threads, so that they finish together.
    """
    contents: list[Any] = list(map(attrgetter("content"), origins))
    if set(map(type, contents)) != {bytes} or any(map(attrgetter("carve"), origins)):
        return []
    if not all(map(bytes.startswith, contents, repeat(MAGICS))):
        return []
    ends, threads = np.cumsum(np.fromiter(map(len, contents), np.int64)), thread_count()
    count = -(-ends[-1] // BATCH_BYTES)
    if count > 1:
        count = -(-count // (2 * threads)) * threads
    starts = np.unique(np.searchsorted(ends, np.arange(count) * ends[-1] // count, side="right"))
    names = list(map(attrgetter("name"), origins))
    return [
        _Undecoded(names[a:b], contents[a:b]) for a, b in pairwise([*starts.tolist(), len(names)])
    ]


def _gather(items: Iterable[Item], headers: str | None) -> Iterator[_Undecoded]:
    undecoded: Any = _Undecoded([], [], [], [], [])
    size = 0
    for item in items:
        if isinstance(item, Found) and item.is_assembly:
            item = _assembled(item, headers)
        if isinstance(item, Found):
            if size >= BATCH_BYTES:
                yield undecoded
                undecoded, size = _Undecoded([], [], [], [], []), 0
            undecoded.names.append(item.name)
            undecoded.binaries.append(item.data)
            undecoded.columns.append(item.columns)
            size += len(item.data)
        else:
            (undecoded.failures if isinstance(item, Failure) else undecoded.notices).append(item)
    yield undecoded


def _decode(headers: str | None, undecoded: _Undecoded) -> Chunk:
    names, binaries, columns, failures, notices = undecoded
    batch, errors = decode(names, binaries, headers)
    failures = list(failures)
    for index, error in errors.items():
        if conversion := mangling(binaries[index]):
            cause = f"{error.cause}; {conversion}"
            error = SpirvError(cause, source=error.source, offset=error.offset)
        failures.append(Failure(names[index], error))
    extras = pd.DataFrame(index=pd.RangeIndex(len(batch)))
    if any(columns):
        rows = [extra or {} for index, extra in enumerate(columns) if index not in errors]
        extras = pd.DataFrame(rows, index=extras.index, dtype=STR)
    return Chunk(batch, extras, failures, list(notices))


def _assembled(item: Found, headers: str | None) -> Found | Failure:
    from spvnb.text.assembler.assembling import assemble_file

    try:
        return item._replace(data=assemble_file(item.name, item.data, headers))
    except SpirvError as error:
        return Failure(item.name, error)
