"""Reading a plan into batches. Files are read on the caller's thread and decoded on others."""

from collections.abc import Generator, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from spvnb import sources
from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.errors import SpirvError
from spvnb.loading.contents import BATCH_BYTES, Contents, LoadError
from spvnb.parallel import stream_threads
from spvnb.sources import Failure, Found, Notice, Origin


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


_Unread = tuple[list[Found], list[Failure], list[Notice]]


def load_chunks(origins: Iterable[Origin], headers: str | None) -> Generator[Chunk]:
    """At least one chunk, each of about `BATCH_BYTES`, holding only a few at a time."""
    return stream_threads(partial(_decode, headers), _gather(origins))


def _gather(origins: Iterable[Origin]) -> Iterator[_Unread]:
    found: list[Found] = []
    failures: list[Failure] = []
    notices: list[Notice] = []
    size = 0
    for item in sources.read(origins):
        if isinstance(item, Found):
            if size >= BATCH_BYTES:
                yield found, failures, notices
                found, failures, notices, size = [], [], [], 0
            found.append(item)
            size += len(item.data)
        elif isinstance(item, Failure):
            failures.append(item)
        else:
            notices.append(item)
    yield found, failures, notices


def _decode(headers: str | None, unread: _Unread) -> Chunk:
    found, failures, notices = unread
    if any(item.is_assembly for item in found):
        found = list(_assembled(found, failures, headers))
    names, binaries, _, columns = zip(*found, strict=True) if found else ((), (), (), ())
    batch, errors = decode(names, binaries, headers)
    for index, error in errors.items():
        if mangling := sources.mangling(binaries[index]):
            cause = f"{error.cause}; {mangling}"
            error = SpirvError(cause, source=error.source, offset=error.offset)
        failures.append(Failure(names[index], error))
    rows = None
    if any(columns):
        rows = [extra or {} for index, extra in enumerate(columns) if index not in errors]
    extras = pd.DataFrame(rows, index=pd.RangeIndex(len(batch)), dtype="str")
    return Chunk(batch, extras, failures, notices)


def _assembled(found: list[Found], failures: list[Failure], headers: str | None) -> Iterator[Found]:
    from spvnb.text.assembler import assemble_file

    for item in found:
        try:
            data = assemble_file(item.name, item.data, headers) if item.is_assembly else item.data
        except SpirvError as error:
            failures.append(Failure(item.name, error))
        else:
            yield item._replace(data=data)
