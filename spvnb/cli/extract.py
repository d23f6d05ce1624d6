"""`spvnb extract`: write out the modules of archives, headers and other binaries as files.

It writes only below the output folder, follows no link there, and replaces no file.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import click

from spvnb.support.errors import SpirvError
from spvnb.support.files import write_atomically

_UNPORTABLE = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.spv(asm)?)?(\.(gz|bz2|xz|zst))*$", re.IGNORECASE)
_MAX_PART_BYTES = 230  # file systems allow 255, and a number and a suffix may follow
_MAX_FOLDER_BYTES = 768


@click.command("extract")
@click.argument("source", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to. It is made if need be.",
)
@click.option("--carve", is_flag=True, help="Look for modules inside any binary file too.")
def command(source: tuple[str, ...], output: Path, carve: bool) -> None:
    """Write each module in SOURCE to a file of its own.

    SOURCE is an archive (zip, tar, .foz), a compressed file, a C header, a hex dump, a folder, a
    glob, a URL, or - for standard input. Modules are written byte for byte as they were stored. No
    file is replaced: where a name is taken by other content, a number is added.

    The exit status is 1 if a module could not be read or written, or if there was none.
    """
    from spvnb.io import sources

    roots = [sys.stdin.buffer if root == "-" else root for root in source]
    folder = _Folder(output.expanduser())
    written = failed = 0
    for item in sources.read(sources.plan(roots, carve=carve)):
        try:
            if isinstance(item, sources.Failure):
                raise item.error
            if isinstance(item, sources.Notice):
                _complain(f"Warning: {item.message}")
            else:
                folder.add(item.name, item.data, ".spvasm" if item.is_assembly else ".spv")
                written += 1
        except SpirvError as error:
            failed += 1
            _complain(f"Error: {error}")
    if not written:
        raise SpirvError("no modules were extracted")
    summary = f"Extracted {written:,} module{'s' * (written != 1)} to {output}"
    click.echo(f"{summary}; {failed:,} failed" if failed else summary)
    if failed:
        click.get_current_context().exit(1)


def _complain(message: str) -> None:
    # A member's name could hold escape sequences for the terminal.
    click.echo("".join(c if c.isprintable() else repr(c)[1:-1] for c in message), err=True)


class _Folder:
    """The output folder. Extracting the same source into it again changes nothing."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._tried: Counter[Path] = Counter()

    def add(self, name: str, data: bytes, suffix: str) -> None:
        *folders, file = name.split("/")
        try:
            stem = self._subfolder(folders) / _portable(_SUFFIXES.sub("", file, count=1))
            while True:
                self._tried[stem] += 1
                path = stem.with_name(_numbered(stem.name, self._tried[stem]) + suffix)
                if path.is_symlink():
                    continue
                if not path.exists():
                    return write_atomically(path, data)
                if (
                    path.is_file()
                    and path.stat().st_size == len(data)
                    and path.read_bytes() == data
                ):
                    return None
        except OSError as error:
            raise SpirvError(f"cannot write: {error.strerror}", source=name) from error

    def _subfolder(self, parts: Iterable[str]) -> Path:
        self._root.mkdir(parents=True, exist_ok=True)
        folder, length = self._root, 0
        for part in map(_portable, parts):
            length += len(part.encode()) + 1
            if length > _MAX_FOLDER_BYTES:
                break
            choices = (folder / _numbered(part, number) for number in count(1))
            folder = next(path for path in choices if _may_be_folder(path))
            folder.mkdir(exist_ok=True)
        return folder


def _may_be_folder(path: Path) -> bool:
    return not path.is_symlink() and (path.is_dir() or not path.exists())


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}#{number}"


def _portable(part: str) -> str:
    """A name that is one ordinary step down on every system: never `..`, a drive or a device."""
    part = part.encode()[:_MAX_PART_BYTES].decode(errors="ignore")
    part = _UNPORTABLE.sub("_", part) or "_"
    return f"_{part}" if _DEVICE.match(part) else part
