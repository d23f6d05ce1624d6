"""Writing modules as files, under names that may come from anywhere.

It writes only below the folder, follows no link there, and replaces no file.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable
from itertools import count
from pathlib import Path

from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import write_atomically

_UNPORTABLE = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.spv(asm)?)?(\.(gz|bz2|xz|zst))*$", re.IGNORECASE)
_MAX_PART_BYTES = 230  # file systems allow 255, and a number and a suffix may follow
_MAX_FOLDER_BYTES = 768


class OutputFolder:
    """Each module gets a file of its own. Adding the same ones in a later run changes nothing.

    `reserved` are the names of all the modules, where they are known. No module whose name must
    change then takes the name of another.
    """

    def __init__(self, root: Path, reserved: Container[str] = ()) -> None:
        self._root, self._reserved = root, reserved
        self._tried: Counter[str] = Counter()
        self._given: set[str] = set()
        self.occupied: list[str] = []
        """The modules whose first choice of a name was taken by something already there."""

    def add(self, name: str, data: bytes, suffix: str = ".spv") -> str:
        """Write a module, and give its file's path from the folder."""
        *folders, file = name.split("/")
        try:
            stem = self._subfolder(folders) + _portable(_SUFFIXES.sub("", file, count=1))
            if name == stem + suffix and self._take(name, name, data):
                return name
            while True:
                self._tried[stem + suffix] += 1
                choice = _numbered(stem, self._tried[stem + suffix]) + suffix
                if choice not in self._reserved and self._take(choice, name, data):
                    return choice
        except OSError as error:
            raise SpirvError(f"cannot write: {reason(error)}", source=name) from error

    def _take(self, choice: str, name: str, data: bytes) -> bool:
        if choice in self._given:
            return False
        path = self._root / choice
        if not path.is_symlink() and not path.exists():
            write_atomically(path, data)
        elif not _holds(path, data):
            self.occupied += [name] * (self.occupied[-1:] != [name])
            return False
        self._given.add(choice)
        return True

    def _subfolder(self, parts: Iterable[str]) -> str:
        """Make it, and give its path with a slash after each part."""
        self._root.mkdir(parents=True, exist_ok=True)
        folder, length = "", 0
        for part in map(_portable, parts):
            length += len(part.encode()) + 1
            if length > _MAX_FOLDER_BYTES:
                break
            choices = (f"{folder}{_numbered(part, number)}/" for number in count(1))
            folder = next(choice for choice in choices if _may_be_folder(self._root / choice))
            (self._root / folder).mkdir(exist_ok=True)
        return folder


def _holds(path: Path, data: bytes) -> bool:
    is_file = path.is_file() and not path.is_symlink()
    return is_file and path.stat().st_size == len(data) and path.read_bytes() == data


def _may_be_folder(path: Path) -> bool:
    return not path.is_symlink() and (path.is_dir() or not path.exists())


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}#{number}"


def _portable(part: str) -> str:
    """A name that is one ordinary step down on every system: never `..`, a drive or a device."""
    part = part.encode()[:_MAX_PART_BYTES].decode(errors="ignore")
    part = _UNPORTABLE.sub("_", part) or "_"
    return f"_{part}" if _DEVICE.match(part) else part
