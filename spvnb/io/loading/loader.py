"""Reading a plan into batches. Files are read on the caller's thread and decoded on others."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.binary.diagnosis import with_mangling
from spvnb.binary.literals import TEXT
from spvnb.io import sources
from spvnb.io.loading.contents import BATCH_BYTES, Contents, LoadError
from spvnb.io.sources import Failure, Found, Notice, Origin, PipelineEntries
from spvnb.io.sources.model import Item
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import stream_threads, thread_count
from spvnb.support.progress import with_progress

_HELD_BYTES = 64 << 20
"""A load keeps every module anyway, so it may hold a small archive too. A scan holds none."""


class Chunk(NamedTuple):
    """What came of a stretch of a plan, in the order read. Names may still repeat."""

    batch: Batch
    extras: pd.DataFrame
    failures: list[Failure]
    notices: list[Notice]
    pipelines: Sequence[PipelineEntries] = ()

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
    pipelines: Sequence[PipelineEntries] = ()


def load_binaries(
    names: list[str], binaries: list[bytes], headers: str | None, progress: bool | None
) -> Generator[Chunk]:
    """As `load_chunks`, for modules in memory. It spares a Python call for each of them."""
    undecoded = _split(_Undecoded(names, binaries), thread_count())
    shown = with_progress(undecoded, "Loading", "batches", progress)
    return stream_threads(partial(_decode, headers), shown)


def load_chunks(
    origins: Sequence[Origin], headers: str | None, progress: bool | None = False
) -> Generator[Chunk]:
    """At least one chunk, each of up to about `BATCH_BYTES`, holding only a few at a time."""
    items = sources.read(with_progress(origins, "Loading", "files", progress), _HELD_BYTES)
    # Halving each stretch gives a corpus of a little more than `BATCH_BYTES` two equal batches.
    stretches = _gather(items, headers, BATCH_BYTES * 3 // 2)
    undecoded = chain.from_iterable(map(partial(_split, threads=2), stretches))
    return stream_threads(partial(_decode, headers), undecoded)


def decode_items(items: Iterable[Item], headers: str | None) -> Iterator[Chunk]:
    """As `load_chunks`, for what has been read, and on the caller's thread."""
    return map(partial(_decode, headers), _gather(items, headers, BATCH_BYTES))


def _split(whole: _Undecoded, threads: int) -> list[_Undecoded]:
    """Parts of about equal size, as many for each thread, so that the threads finish together.

    A part has from a quarter of `BATCH_BYTES` to twice `BATCH_BYTES`, if the modules allow.
    """
    sizes = np.fromiter(map(len, whole.binaries), np.int64)
    total = int(sizes.sum())
    count = min(-(-total // (2 * BATCH_BYTES * threads)) * threads, total // (BATCH_BYTES // 4))
    middles = np.cumsum(sizes) - sizes // 2
    cuts = np.searchsorted(middles, np.arange(1, count) * total // max(count, 1))
    starts = sorted({0, *cuts[cuts < len(sizes)].tolist()})
    parts = [
        _Undecoded(whole.names[a:b], whole.binaries[a:b], whole.columns[a:b])
        for a, b in pairwise([*starts, len(sizes)])
    ]
    return [_Undecoded(*parts[0][:3], *whole[3:]), *parts[1:]]


def _gather(items: Iterable[Item], headers: str | None, most_bytes: int) -> Iterator[_Undecoded]:
    undecoded: Any = _Undecoded([], [], [], [], [], [])
    size = 0
    for item in items:
        if isinstance(item, Found) and item.is_assembly:
            item = _assembled(item, headers)
        if isinstance(item, Found):
            if size >= most_bytes:
                yield undecoded
                undecoded, size = _Undecoded([], [], [], [], [], []), 0
            undecoded.names.append(item.name)
            undecoded.binaries.append(item.data)
            undecoded.columns.append(item.columns)
            size += len(item.data)
        elif isinstance(item, PipelineEntries):
            undecoded.pipelines.append(item)
        else:
            (undecoded.failures if isinstance(item, Failure) else undecoded.notices).append(item)
    yield undecoded


def _decode(headers: str | None, undecoded: _Undecoded) -> Chunk:
    names, binaries, columns, failures, notices, pipelines = undecoded
    batch, errors = decode(names, binaries, headers)
    failures = list(failures)
    for index, error in errors.items():
        failures.append(Failure(names[index], with_mangling(error, binaries[index])))
    extras = pd.DataFrame(index=pd.RangeIndex(len(batch)))
    if any(columns):
        rows = [extra or {} for index, extra in enumerate(columns) if index not in errors]
        for name in dict.fromkeys(chain.from_iterable(rows)):
            extras[name] = pd.array(pa.array([row.get(name) for row in rows], TEXT), dtype=STR)
    return Chunk(batch, extras, failures, list(notices), pipelines)


def _assembled(item: Found, headers: str | None) -> Found | Failure:
    from spvnb.text.assembler.assembling import assemble_file

    try:
        return item._replace(data=assemble_file(item.name, item.data, headers))
    except SpirvError as error:
        return Failure(item.name, error)
