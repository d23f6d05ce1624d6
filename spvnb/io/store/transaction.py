"""Replacing a store so that, whenever the writer stops, the folder holds the old one or the new.

New files are flushed to disk under names of their own, then the manifest is replaced in one rename,
and only then are the old files removed. No file whose name is not a store's is ever touched.
"""

import json
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from spvnb.io.sources.remote import URL
from spvnb.io.sources.saved import DATA_FILE, MANIFEST
from spvnb.io.store.manifest import Json, describe, is_newer, manifest_bytes
from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import StrPath, permissions_of

_SCRATCH_FILE = re.compile(r"spvnb-[0-9a-f]{16}\.partial")


class Transaction:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.file_names: set[str] = set()
        self.manifest: bytes | None = None

    def add(self, kind: str, data: bytes, rows: int) -> Json:
        entry = describe(kind, data, rows)
        self.file_names.add(entry["file"])
        _write(self._folder / entry["file"], data)
        return entry

    def finish(self, **fields: Any) -> None:
        self.manifest = manifest_bytes(**fields)
        _flush_names(self._folder)
        _write(self._folder / MANIFEST, self.manifest)
        _flush_names(self._folder)


def local_folder(folder: StrPath) -> Path:
    if not os.fspath(folder):
        raise SpirvError("the path is empty")
    if URL.match(os.fspath(folder)):
        raise SpirvError("cannot write to a URL; use a local folder", source=str(folder))
    return Path(folder).expanduser().resolve()


@contextmanager
def replacing_store(target: StrPath) -> Iterator[Transaction]:
    """A transaction on a folder that is absent, empty or a store. It must call `finish`."""
    folder = local_folder(target)
    try:
        if folder.exists() and not folder.is_dir():
            raise SpirvError("cannot save: this is a file, not a folder", source=str(target))
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with _locked(folder, str(target)):
                yield from _transact(folder, str(target))
        finally:
            if is_new:
                with suppress(OSError):
                    folder.rmdir()  # which succeeds only if the save left nothing
    except OSError as error:
        raise SpirvError(f"cannot save: {reason(error)}", source=str(target)) from error


def _transact(folder: Path, label: str) -> Iterator[Transaction]:
    marker, transaction = folder / MANIFEST, Transaction(folder)
    before = {path.name for path in folder.iterdir()}
    _check_replaceable(marker, before, label)
    _remove(folder, keeping=set(filter(DATA_FILE.fullmatch, before)))
    try:
        if MANIFEST not in before:  # so that what a kill leaves is known for what it is
            _write(marker, manifest_bytes(unfinished=True))
        yield transaction
    finally:
        # The disk is asked, since Ctrl-C may come between the rename and any note of it.
        if transaction.manifest is not None and marker.read_bytes() == transaction.manifest:
            _remove(folder, keeping=transaction.file_names)
        else:
            _remove(folder, keeping=before)
            if MANIFEST not in before:
                marker.unlink(missing_ok=True)


def _check_replaceable(marker: Path, names: set[str], label: str) -> None:
    if MANIFEST in names:
        with suppress(ValueError, RecursionError):  # saving again is how damage is mended
            if is_newer(json.loads(marker.read_bytes())):
                cause = "cannot save over a corpus that a newer release of spvnb saved"
                raise SpirvError(cause, source=label)
    elif others := sorted(name for name in names if not _is_ours(name)):
        raise SpirvError(
            f"cannot save: the folder holds other files, such as {others[0]!r}, and is not a saved "
            "corpus; choose a new or empty one",
            source=label,
        )


def _is_ours(name: str) -> bool:
    return bool(DATA_FILE.fullmatch(name) or _SCRATCH_FILE.fullmatch(name))


def _remove(folder: Path, keeping: set[str]) -> None:
    for path in list(folder.iterdir()):
        if _is_ours(path.name) and path.name not in keeping:
            with suppress(OSError):  # the next save tries again
                path.unlink()


def _write(path: Path, data: bytes) -> None:
    """A store's files take their permissions from the manifest that is being replaced."""
    scratch = path.with_name(f"spvnb-{secrets.token_hex(8)}.partial")
    with permissions_of(path.with_name(MANIFEST), scratch), scratch.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    scratch.replace(path)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _flush_names(folder: Path) -> None:
    with suppress(OSError), _opened(folder) as descriptor:  # not every system can flush a folder
        os.fsync(descriptor)


@contextmanager
def _locked(folder: Path, label: str) -> Iterator[None]:
    """Two saves at once would each remove the other's files. A kill releases the lock."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with _opened(folder) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SpirvError("cannot save: another save is writing here", source=label) from None
        except OSError:
            pass  # some network file systems cannot lock a folder
        yield
