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
from spvnb.binary.diagnosis import MAGICS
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


class _Unread(NamedTuple):
    names: Sequence[str]
    binaries: Sequence[bytes]
    columns: Sequence[Mapping[str, str | None] | None] = ()
    failures: Sequence[Failure] = ()
    notices: Sequence[Notice] = ()


def load_chunks(
    origins: Sequence[Origin], headers: str | None, progress: bool | None = False
) -> Generator[Chunk]:
    """At least one chunk, each of about `BATCH_BYTES`, holding only a few at a time."""
    unread: Iterable[_Unread]
    if in_hand := _cut_in_hand(origins):
        unread = with_progress(in_hand, "Loading", "batches", progress)
    else:
        unread = _gather(
            sources.read(with_progress(origins, "Loading", "files", progress)), headers
        )
    return stream_threads(partial(_decode, headers), unread)


def decode_items(items: Iterable[Item], headers: str | None) -> Iterator[Chunk]:
    """As `load_chunks`, for what has been read, and on the caller's thread."""
    return map(partial(_decode, headers), _gather(items, headers))


def _cut_in_hand(origins: Sequence[Origin]) -> list[_Unread]:
    """If all are binaries in memory: equal chunks, as many for each thread, with no step each."""
    contents: list[Any] = list(map(attrgetter("content"), origins))
    if set(map(type, contents)) != {bytes} or any(map(attrgetter("carve"), origins)):
        return []
    if not all(map(bytes.startswith, contents, repeat(MAGICS))):
        return []
    ends, threads = np.cumsum(np.fromiter(map(len, contents), np.int64)), thread_count()
    pieces = -(-ends[-1] // BATCH_BYTES)
    if pieces > 1:
        pieces = -(-pieces // (2 * threads)) * threads
    cuts = np.unique(np.searchsorted(ends, np.arange(pieces) * ends[-1] // pieces, side="right"))
    names = list(map(attrgetter("name"), origins))
    return [_Unread(names[a:b], contents[a:b]) for a, b in pairwise([*cuts.tolist(), len(names)])]


def _gather(items: Iterable[Item], headers: str | None) -> Iterator[_Unread]:
    unread: Any = _Unread([], [], [], [], [])
    size = 0
    for item in items:
        if isinstance(item, Found) and item.is_assembly:
            item = _assembled(item, headers)
        if isinstance(item, Found):
            if size >= BATCH_BYTES:
                yield unread
                unread, size = _Unread([], [], [], [], []), 0
            unread.names.append(item.name)
            unread.binaries.append(item.data)
            unread.columns.append(item.columns)
            size += len(item.data)
        else:
            (unread.failures if isinstance(item, Failure) else unread.notices).append(item)
    yield unread


def _decode(headers: str | None, unread: _Unread) -> Chunk:
    names, binaries, columns, failures, notices = unread
    batch, errors = decode(names, binaries, headers)
    failures = list(failures)
    for index, error in errors.items():
        if mangling := sources.mangling(binaries[index]):
            cause = f"{error.cause}; {mangling}"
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
