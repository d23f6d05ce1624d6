"""Reading the files of a plan, one at a time. A file that cannot be read is reported, not raised.

A small module costs four system calls and one in memory costs none; all else is unpacked.
"""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO

from spvnb.binary.diagnosis import MAGICS
from spvnb.io.sources.foz_forms import Rewritten
from spvnb.io.sources.model import (
    Choice,
    EntryFiles,
    Found,
    Item,
    Notice,
    Origin,
    Remote,
    StoreFolder,
    failure,
    read_in_part,
)
from spvnb.io.sources.names import is_spirv_name
from spvnb.io.sources.remote import open_remote
from spvnb.io.sources.streams import Budget, OverBudgetError, Stream
from spvnb.io.sources.unpacking import Place, unpack
from spvnb.support.errors import MAX_MODULE_BYTES, reason

_SMALL_FILE_BYTES = 1 << 17
_NO_WAIT = getattr(os, "O_NONBLOCK", 0)  # or opening a pipe that has no writer would never return
_OPEN_FLAGS = os.O_RDONLY | _NO_WAIT | getattr(os, "O_BINARY", 0)


def read(origins: Iterable[Origin], held_bytes: int = 0) -> Iterator[Item]:
    """The modules, pipelines, failures and notices of each origin in turn; a tar's are not sorted.

    An archive of up to `held_bytes` may be held whole, where that is quicker.
    """
    new = tuple.__new__  # a third of the cost of calling Found
    for origin in origins:
        name, content, _, carve, _ = origin
        if type(content) is str and not carve:
            content = _small_module(content) or content
        if (
            type(content) is bytes
            and content[:4] in MAGICS
            and len(content) <= MAX_MODULE_BYTES
            and not carve
        ):
            yield new(Found, (name, content, False, None))
        else:
            yield from _read_any(origin, held_bytes)


def _small_module(path: str) -> bytes | None:
    try:
        status = os.stat(path)  # noqa: PTH116
        size = status.st_size
        if not stat.S_ISREG(status.st_mode) or size > _SMALL_FILE_BYTES:
            return None
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            data = os.read(descriptor, size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return data if len(data) == size and data[:4] in MAGICS else None


def _read_any(origin: Origin, held_bytes: int) -> Iterator[Item]:
    name, content = origin.name, origin.content
    if isinstance(content, StoreFolder):
        yield failure(name, "this is a saved corpus; open it with spvnb.load")
        return
    if isinstance(content, EntryFiles):
        yield from _read_entry_files(content.files, name, origin.prefix)
        return
    if not isinstance(content, str | bytes | Remote):
        yield content
        return
    try:
        file, size = _open(content, origin.choice)
        with file:
            stream = Stream.of(file, size)
            budget = Budget(stream, held_bytes)
            place = Place(name, origin.prefix, origin.choice, origin.carve, budget)
            yield from unpack(stream, place)
    except OverBudgetError as error:
        yield read_in_part(name, str(error))
    except _errors_of(content) as error:
        if origin.choice is not Choice.WALKED or is_spirv_name(name):
            yield failure(name, f"cannot read: {reason(error)}")
        else:
            yield Notice(f"{name}: passed over, as it cannot be read: {reason(error)}")


def _read_entry_files(files: list[Origin], folder: str, prefix: str) -> Iterator[Item]:
    with closing(Rewritten()) as archive:
        for name, content, choice, *_ in files:
            assert isinstance(content, str | Remote)
            try:
                file, size = _open(content, choice)
                with file:
                    yield from archive.add_file(name, Stream.of(file, size))
            except _errors_of(content) as error:
                yield failure(name, f"cannot read: {reason(error)}")
        yield from archive.items(folder, prefix)


def _errors_of(content: str | bytes | Remote) -> type[Exception]:
    """Each remote file system has errors of its own."""
    return Exception if isinstance(content, Remote) else OSError


def _open(content: str | bytes | Remote, choice: Choice) -> tuple[IO[bytes], int | None]:
    """The open file, and its size if it can seek cheaply."""
    if isinstance(content, bytes):
        return io.BytesIO(content), len(content)
    if isinstance(content, Remote):
        return open_remote(content), None
    status = os.stat(content)  # noqa: PTH116
    is_regular = stat.S_ISREG(status.st_mode)
    if not is_regular and choice is not Choice.NAMED:
        raise OSError("it is a pipe, socket or device, not a regular file")
    file = open(content, "rb", 0, opener=lambda path, _: os.open(path, _OPEN_FLAGS))  # noqa: SIM115
    if _NO_WAIT:
        os.set_blocking(file.fileno(), True)
    return file, status.st_size if is_regular else None
