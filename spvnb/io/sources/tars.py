"""The members of a tar archive, in one pass and without touching the disk."""

import posixpath
import sys
import tarfile
from collections.abc import Iterator
from functools import partial
from typing import IO, cast

from spvnb.io.sources.streams import (
    CUT_OFF,
    Budget,
    DamagedError,
    Entry,
    Link,
    Member,
    Stream,
    exactly,
    salvaged,
)

_MAX_HEADER_BYTES = 1 << 20
# tarfile lets these through from a damaged header, and recurses on chained ones.
_HEADER_ERRORS = (tarfile.TarError, DamagedError, ValueError, IndexError, RecursionError)


class _Headers:
    """The file that tarfile sees: it only moves forward, and refuses an absurd header."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.last = b""
        self.ran_out = False

    def tell(self) -> int:
        return self._stream.position

    def seek(self, position: int) -> None:
        if position < self._stream.position:
            raise DamagedError
        self._stream.skip(position - self._stream.position)

    def seekable(self) -> bool:
        return True

    def read(self, count: int) -> bytes:
        if not 0 <= count <= _MAX_HEADER_BYTES:
            raise DamagedError
        self.last = self._stream.read(count)
        self.ran_out = len(self.last) < count
        return self.last


def members(stream: Stream, budget: Budget) -> Iterator[Entry]:
    headers = _Headers(stream)
    try:
        for archive, info in _walk(headers):
            if info.issym():
                yield Link(info.name, posixpath.join(posixpath.dirname(info.name), info.linkname))
            elif info.islnk():
                yield Link(info.name, info.linkname)
            elif info.issparse():
                yield Member(info.name, Stream(budget.metered(_sparse(archive, info)), info.size))
            elif info.isreg():
                yield Member(info.name, stream.part(info.size))
    except _HEADER_ERRORS:
        is_whole = False
    else:  # tarfile takes a bad or missing header for the end
        is_whole = headers.last == bytes(tarfile.BLOCKSIZE)
    if is_whole:
        stream.skip(sys.maxsize)  # a compressor's checksum comes last
    if stream.fault or not is_whole:
        damage = CUT_OFF if headers.ran_out else f"damaged before byte {stream.position:,}"
        yield salvaged(stream.fault or damage)


def _walk(headers: _Headers) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    """A `TarFile` keeps every header that it has read, so a new one takes over after a member."""
    reopen = partial(tarfile.TarFile, fileobj=cast(IO[bytes], headers), encoding="utf-8")
    archive = reopen()
    while True:
        for info in archive:
            yield archive, info
            if not info.issparse():  # Only tarfile knows where a sparse member ends.
                break
        else:
            return
        size = 0 if info.isdir() or info.issym() or info.islnk() or info.isdev() else info.size
        headers.seek(info.offset_data + size + -size % tarfile.BLOCKSIZE)
        archive = reopen(pax_headers=archive.pax_headers)


def _sparse(archive: tarfile.TarFile, info: tarfile.TarInfo) -> Iterator[bytes]:
    try:
        yield from exactly(cast(IO[bytes], archive.extractfile(info)).read, info.size)
    except _HEADER_ERRORS as error:
        raise DamagedError("damaged or cut off") from error
