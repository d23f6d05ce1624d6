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
    is_partial: bool = False
    """Is it an archive that was read in part, so that an unknown number of modules is lost?"""
    is_refused: bool = False
    """Did it load, and then fail in a transform? Only a saved corpus has such failures."""


class Notice(NamedTuple):
    """A warning about a source as a whole."""

    message: str


class PipelineEntries(NamedTuple):
    """A run of a Fossilize archive's pipeline entries, headers included, as they are stored."""

    archive: str
    prefix: str
    """What goes in front of a hash in the names of that archive's modules."""
    data: bytes
    is_first: bool
    """It is its archive's first run. Two archives can have one name."""
    is_damaged: bool
    """It is known to be, though nothing was unpacked."""


Item = Found | Failure | Notice | PipelineEntries


class Remote(NamedTuple):
    """A file of an fsspec file system."""

    system: Any
    path: str


class EntryFiles(NamedTuple):
    """The files of a folder in which Fossilize keeps each entry apart."""

    files: "list[Origin]"


class StoreFolder(NamedTuple):
    """Where a saved corpus lies. `system` is an fsspec file system, or None for a local folder."""

    label: str
    path: str
    system: Any = None

    def damaged(self, cause: str) -> SpirvError:
        return SpirvError(f"the saved corpus is damaged: {cause}", source=self.label)


class Origin(NamedTuple):
    """One file to read, one Fossilize folder, or one saved corpus.

    `content` is an absolute local path, a remote file, bytes in memory, one of those folders, or
    what planning already had to say of the place. An archive or store that is `alone` in its plan
    names its modules as a folder would.
    """

    name: str
    content: str | bytes | Remote | EntryFiles | StoreFolder | Failure | Notice
    choice: Choice = Choice.NAMED
    carve: bool = False
    alone: bool = False

    @property
    def prefix(self) -> str:
        """What goes in front of the names of the modules inside it."""
        return "" if self.alone else f"{self.name}/"


def failure(name: str, cause: str, *, line: int | None = None) -> Failure:
    return Failure(name, SpirvError(cause, source=name, line=line))


def read_in_part(name: str, cause: str) -> Failure:
    return Failure(name, SpirvError(cause, source=name), is_partial=True)
