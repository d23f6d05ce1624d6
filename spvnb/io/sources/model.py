"""What a plan is made of, and what a read gives. All of it can be pickled."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from spvnb.support.errors import MAX_MODULE_BYTES, SpirvError

TOO_LARGE = f"larger than the limit of {MAX_MODULE_BYTES >> 20} MiB for one module"


class Choice(IntEnum):
    """How a file came to be read, which decides how hard it is looked at."""

    WALKED = 0  # met in a folder or archive: picked by magic number
    MATCHED = 1  # by a glob: C arrays and hex are read too
    NAMED = 2  # by the user: it is a failure if it holds no module


class Found(NamedTuple):
    """A binary module exactly as stored, or assembly text, with extra columns for `modules`."""

    name: str
    data: bytes
    is_assembly: bool = False
    columns: Mapping[str, str | None] | None = None


class Failure(NamedTuple):
    """Something that should have been a module and could not be read."""

    name: str
    error: SpirvError


class Notice(NamedTuple):
    """A warning about a source as a whole."""

    message: str


Item = Found | Failure | Notice


class Remote(NamedTuple):
    """A file of an fsspec file system."""

    system: Any
    path: str


class Origin(NamedTuple):
    """One file to read.

    `content` is an absolute local path, a remote file, bytes in hand, or what planning already had
    to say of the place. An archive that is `alone` in its plan names its members as a folder would.
    """

    name: str
    content: str | bytes | Remote | Failure | Notice
    choice: Choice = Choice.NAMED
    carve: bool = False
    alone: bool = False


def failure(name: str, cause: str, *, line: int | None = None) -> Failure:
    return Failure(name, SpirvError(cause, source=name, line=line))


def reason(error: Exception) -> str:
    """A library's complaint, without the error number and path that an OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
