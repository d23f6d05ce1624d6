"""Listing local folders and globs.

Every folder is listed once, however links loop, and no file is opened or asked for its size. Paths
are plain strings because pathlib would cost more than reading the files does.
"""
# ruff: noqa: PTH100, PTH112, PTH116, PTH118, PTH120

import fnmatch
import os
import re
from collections import deque
from collections.abc import Iterator

from spvnb.io.sources.model import Choice, Failure, Notice, Origin, failure
from spvnb.io.sources.names import is_spirv_name, printable
from spvnb.io.sources.saved import MANIFEST, passed_over
from spvnb.support.errors import reason
from spvnb.support.files import is_scratch

WILDCARD = re.compile(r"[*?[]")

_Listing = list[os.DirEntry[str]] | Failure | Notice


def walk(folder: str, prefix: str, carve: bool, choice: Choice = Choice.WALKED) -> list[Origin]:
    """Every file below `folder`, named by `prefix` and its path from there."""
    origins = []
    for _, below, listing in _listings(folder, prefix):
        if not isinstance(listing, list):
            origins.append(Origin(below.rstrip("/"), listing))
            continue
        for entry in listing:
            name = below + printable(entry.name)
            # A pipe or a dangling link is worth a complaint only if its name promises a module.
            if (_is_file(entry) or is_spirv_name(name)) and not is_scratch(name):
                origins.append(Origin(name, entry.path, choice, carve))
    return origins


def split_glob(pattern: str) -> tuple[str, list[str]]:
    """The folder that a glob starts from, and the rest. A real folder's name is no pattern."""
    base, parts = pattern, []
    while base and not os.path.isdir(base) and base != os.path.dirname(base):
        base, part = os.path.split(base)
        parts.append(part)
    return os.path.abspath(base), [part for part in reversed(parts) if part]


def match(base: str, parts: list[str], prefix: str, carve: bool) -> list[Origin]:
    """The files that the glob `parts` matches below `base`, and those in the folders it matches."""
    folders = {base: prefix}
    files: dict[str, str] = {}
    choice = Choice.WALKED
    for position, part in enumerate(parts):
        if parts[position:] in (["**"], ["**", "*"]):  # all that is below: one walk finds it
            choice = Choice.MATCHED
            break
        parents, folders, files = folders, {}, {}
        for parent, below in parents.items():
            if part == "**":
                folders.update(_subfolders(parent, below))
                continue
            for name, is_folder in _children(parent, part):
                path = os.path.join(parent, name)
                if is_folder:
                    folders[path] = f"{below}{printable(name)}/"
                else:
                    files[path] = below + printable(name)
    origins = {name: Origin(name, path, Choice.MATCHED, carve) for path, name in files.items()}
    for path, below in folders.items():
        for origin in walk(path, below, carve, choice):
            origins.setdefault(origin.name, origin)
    return list(origins.values())


def _subfolders(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    for path, below, listing in _listings(folder, prefix):
        if isinstance(listing, list):
            yield path, below


def _children(folder: str, part: str) -> Iterator[tuple[str, bool]]:
    """The names in `folder` that `part` matches, and whether each is a folder."""
    literal = os.path.join(folder, part)
    if os.path.lexists(literal):
        yield part, os.path.isdir(literal)
    elif WILDCARD.search(part):
        matches = re.compile(fnmatch.translate(os.path.normcase(part))).match
        for entry in _entries_or_none(folder):
            is_hidden = entry.name.startswith(".") and not part.startswith(".")
            if not (is_hidden or is_scratch(entry.name)) and matches(os.path.normcase(entry.name)):
                is_folder = _is_folder(entry)
                if is_folder or _is_file(entry) or is_spirv_name(entry.name):
                    yield entry.name, is_folder


def _entries_or_none(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:  # as in a shell, a wildcard matches nothing where it cannot look
        return []


def _listings(root: str, prefix: str) -> Iterator[tuple[str, str, _Listing]]:
    """Each folder's path, its name with a closing slash, and what it holds besides folders."""
    pending = deque([(root, prefix)])
    seen = set()
    while pending:
        folder, below = pending.popleft()
        name = below.rstrip("/") or printable(folder)
        try:
            status = os.stat(folder)
            identity = (status.st_dev, status.st_ino or os.path.realpath(folder))
            if identity in seen:
                continue
            seen.add(identity)
            entries = list(os.scandir(folder))
        except OSError as error:
            yield folder, below, failure(name, f"cannot list the folder: {reason(error)}")
            continue
        files: list[os.DirEntry[str]] = []
        inner: list[os.DirEntry[str]] = []
        for entry in entries:
            (inner if _is_folder(entry) else files).append(entry)
        if MANIFEST in [entry.name for entry in files]:
            yield folder, below, passed_over(name)
            continue
        yield folder, below, files
        for entry in sorted(inner, key=lambda entry: entry.name):
            if entry.name != ".git":  # Git LFS keeps a second copy of every module there
                # Links wait until the end, so that a folder goes by its real name if it has one.
                add = pending.append if entry.is_symlink() else pending.appendleft
                add((entry.path, f"{below}{printable(entry.name)}/"))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:
        return False
