"""Forward-only byte streams, and the budget that bounds what one file may unpack to.

Damage never raises here: the stream gives what came before it, then ends with a `fault`.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from spvnb.support.errors import MAX_MODULE_BYTES

CHUNK = 1 << 18
CUT_OFF = "cut off"
_FREE_BYTES = 2 * MAX_MODULE_BYTES
_MAX_RATIO = 100
SPOOL_IN_MEMORY = 32 << 20


class DamagedError(Exception):
    """Raised by a source of chunks to end its stream with a fault."""


class OverBudgetError(Exception):
    """A file unpacks to too much; reading it stops."""


class Stream:
    """Bytes that can be looked at before they are taken.

    `size` is the length that was promised, if any. `file` is given only if it can seek and holds
    just these bytes, from its start.
    """

    def __init__(
        self, chunks: Iterator[bytes], size: int | None = None, file: IO[bytes] | None = None
    ) -> None:
        self.size = size
        self.position = 0
        self.fault: str | None = None
        self._chunks = chunks
        self._file = file
        self._buffer = bytearray()

    @classmethod
    def of(cls, file: IO[bytes], size: int | None) -> "Stream":
        """A whole file, which is taken to be seekable if its size is known."""
        return cls(_Chunks(file.read), size, None if size is None else file)

    def fill(self, count: int) -> int:
        """Bring the next `count` bytes into memory, and tell how many of them there are."""
        try:
            while len(self._buffer) < count and (chunk := next(self._chunks, None)) is not None:
                self._buffer += chunk
        except DamagedError as error:
            self.fault = str(error)
        return min(count, len(self._buffer))

    def peek(self, count: int) -> bytes:
        self.fill(count)
        return bytes(memoryview(self._buffer)[:count])

    def read(self, count: int) -> bytes:
        data = self.peek(count)
        self._drop(len(data))
        return data

    def rest(self, most: int) -> bytes | None:
        """Peek at all that is left, unless that is more than `most` bytes."""
        is_too_long = (self.size or 0) > most or self.fill(most + 1) > most
        return None if is_too_long else self.peek(most)

    def skip(self, count: int) -> None:
        """Pass over `count` bytes, or as many as are left."""
        if self._file and self.size is not None and count > len(self._buffer):
            self.position = self._file.seek(min(self.position + count, self.size))
            self._buffer.clear()
            return
        while count > 0 and (step := self.fill(min(count, CHUNK))):
            self._drop(step)
            count -= step

    def skip_to(self, search: Callable[[bytearray], int], width: int) -> bool:
        """Advance to the next place that `search` finds (-1 for none), a mark of `width` bytes."""
        while (at := search(self._buffer)) < 0:
            self._drop(max(len(self._buffer) - width + 1, 0))
            held = len(self._buffer)
            if self.fill(held + 1) == held:
                return False
        self._drop(at)
        return True

    def part(self, size: int) -> "Stream":
        """The next `size` bytes as a stream of their own."""
        return Stream(exactly(self.read, size), size)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """All of a stream that has only been peeked at, as a file that can seek."""
        if self._file:
            self._file.seek(0)
            yield self._file
            return
        with tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY) as spool:
            while chunk := self.read(CHUNK):
                spool.write(chunk)
            spool.seek(0)
            yield spool

    def _drop(self, count: int) -> None:
        del self._buffer[:count]
        self.position += count


class _Chunks(Iterator[bytes]):
    """A file's chunks. Unlike a generator, it goes on after the file has been moved back."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._count = 1 << 12  # enough to tell that most files are of no interest

    def __next__(self) -> bytes:
        if chunk := self._read(self._count):
            self._count = min(self._count * 4, CHUNK)
            return chunk
        raise StopIteration


def exactly(read: Callable[[int], bytes], size: int) -> Iterator[bytes]:
    """Chunks that add up to `size` bytes; it is damage if there are fewer."""
    count = 1 << 14
    while size > 0:
        if not (chunk := read(min(size, count))):
            raise DamagedError(CUT_OFF)
        size -= len(chunk)
        count = CHUNK
        yield chunk


class Budget:
    """What one file may unpack to, all its layers together.

    The limit on a module's size does not stop an archive of many large members; this does.
    """

    def __init__(self, file: Stream, held_bytes: int = 0) -> None:
        self._file, self.held_bytes = file, held_bytes
        self._spent = 0

    def spend(self, count: int) -> None:
        self._spent += count
        if self._spent > _FREE_BYTES + _MAX_RATIO * (self._file.size or self._file.position):
            raise OverBudgetError(
                f"unpacks past the limit of {_FREE_BYTES >> 20} MiB plus {_MAX_RATIO} times its "
                "own size, so the rest was not read; if it is sound, unpack it first"
            )

    def metered(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.spend(len(chunk))
            yield chunk


class Member(NamedTuple):
    """A file in an archive. Its stream can be read until the next member is asked for."""

    path: str
    stream: Stream


class Link(NamedTuple):
    """A member that stands for another; both paths start at the archive's root."""

    path: str
    target: str


class ArchiveFault(NamedTuple):
    """What is wrong with an archive as a whole."""

    cause: str


Entry = Member | Link | ArchiveFault


def salvaged(fault: str) -> ArchiveFault:
    return ArchiveFault(f"the archive is {fault}; what came before that point was read")
