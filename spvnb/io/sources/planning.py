"""Turning a `source` argument into the list of files to read, ordered by name.

A list may hold 100,000 paths, so each is a plain string and is looked up once.
"""
# ruff: noqa: PTH109, PTH111, PTH116, PTH118, PTH119, PTH206, PTH208

import os
import stat
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import repeat
from operator import itemgetter
from typing import IO, Any, Literal, NamedTuple

from spvnb.binary.diagnosis import MAGICS
from spvnb.io.sources import folders, remote, saved
from spvnb.io.sources.foz_forms import with_entries_grouped
from spvnb.io.sources.model import Choice, Origin
from spvnb.io.sources.names import printable
from spvnb.support.errors import SpirvError, did_you_mean, reason
from spvnb.support.files import StrPath

_Root = StrPath | bytes | bytearray | memoryview | IO[bytes] | Mapping[str, bytes]
Source = _Root | Iterable[_Root]


class _Path(NamedTuple):
    """A root that was given as a path or URL. Its name is made from the last of its `parts`."""

    kind: Literal["file", "folder", "glob", "url"]
    path: str
    parts: tuple[str, ...]


def plan(source: Source, *, carve: bool = False) -> list[Origin]:
    """The files and saved corpora that `source` stands for. `carve` seeks modules in any file.

    Raises SpirvError for a path that does not exist and for a glob that matches nothing.
    """
    roots = _roots(source)
    alone = len(roots) == 1
    labels = _labels(root.parts for root in roots if isinstance(root, _Path))
    origins: list[Origin] = []
    for root in roots:
        if isinstance(root, _Path):
            origins += _from_path(root, labels[root.parts], alone, carve)
        elif isinstance(root, Mapping):
            entries = zip(*_entries(root), strict=True)
            origins += (Origin(name, content, Choice.NAMED, carve) for name, content in entries)
        else:
            origins.append(_from_memory(root, alone, carve))
    origins.sort(key=itemgetter(0))
    return origins


def binaries_in(source: Source) -> tuple[list[str], list[bytes]] | None:
    """Names and bytes, ordered by name, if `source` is a mapping of nothing but binary modules.

    Such a source needs no plan, whose object for each module sets off the garbage collector.
    """
    if not isinstance(source, Mapping):
        return None
    names, contents = _entries(source)
    if not all(map(bytes.startswith, contents, repeat(MAGICS))):
        return None
    order = sorted(range(len(names)), key=names.__getitem__)
    return list(map(names.__getitem__, order)), list(map(contents.__getitem__, order))


def _roots(source: Any) -> list[Any]:
    is_one = isinstance(source, str | bytes | bytearray | memoryview | Mapping)
    is_words = getattr(source, "dtype", None) in ("uint32", "uint8")
    if is_one or is_words or hasattr(source, "read") or not isinstance(source, Iterable):
        source = [source]
    return [
        _locate(os.fsdecode(root)) if isinstance(root, str | os.PathLike) else root
        for root in source
    ]


def _locate(path: str) -> _Path:
    if remote.URL.match(path):
        return _Path("url", path, tuple(remote.url_parts(path)))
    if path.startswith("~") and not os.path.lexists(path):
        path = os.path.expanduser(path)
    try:
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)
    except (OSError, ValueError) as error:
        if not path:
            raise SpirvError("the path is empty") from None
        if "\n" in path or "\0" in path:
            raise SpirvError("this is text, not a path; spvnb.assemble reads assembly") from None
        if folders.WILDCARD.search(path):
            return _Path("glob", path, _parts(folders.split_glob(path)[0]))
        is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
        cause = f"no such file or folder{_near(path)}" if is_missing else reason(error)
        raise SpirvError(cause, source=printable(path)) from None
    if not os.path.isabs(path):  # noqa: PTH117
        path = os.path.join(os.getcwd(), path)
    return _Path("folder" if is_folder else "file", path, _parts(path))


def _parts(path: str) -> tuple[str, ...]:
    return tuple(filter(None, os.path.normpath(path).split(os.sep))) or ("root",)


def _labels(paths: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """Each root's name: the end of its path, as much of it as sets it apart from the others."""
    labels = {}
    pending, length = set(paths), 0
    while pending:
        length += 1
        uses = Counter(parts[-length:] for parts in pending)
        for parts in pending:
            if uses[parts[-length:]] == 1 or length >= len(parts):
                labels[parts] = printable("/".join(parts[-length:]))
        pending = {parts for parts in pending if parts not in labels}
    return labels


def _from_path(root: _Path, label: str, alone: bool, carve: bool) -> list[Origin]:
    if root.kind == "file":
        return [Origin(label, root.path, Choice.NAMED, carve, alone)]
    find_store = {"folder": saved.local_store, "url": saved.remote_store}.get(root.kind)
    if find_store and (store := find_store(root.path)):
        return [Origin(label, store, alone=alone)]
    if root.kind == "url":
        return with_entries_grouped(remote.list_url(root.path, label, alone, carve), label)
    prefix = "" if alone else f"{label}/"
    if root.kind == "folder":
        origins = folders.walk(root.path, prefix, carve)
        saved.check_for_lost_manifest(root.path, prefix, origins)
        return with_entries_grouped(origins, label)
    if origins := folders.match(*folders.split_glob(root.path), prefix, carve):
        return with_entries_grouped(origins, label)
    raise SpirvError("no file matches this pattern", source=printable(root.path))


def _near(path: str) -> str:
    folder, name = os.path.split(path.rstrip(os.sep))
    try:
        return did_you_mean(name, set(os.listdir(folder or ".")[:2000]) - {name})
    except OSError:
        return ""


def _entries(mapping: Mapping[Any, Any]) -> tuple[list[str], list[bytes]]:
    names, contents = list(mapping), list(mapping.values())
    if set(map(type, names)) != {str} or not "".join(names).isascii():
        names = [printable(str(name)) for name in names]
    if set(map(type, contents)) != {bytes}:
        contents = list(map(_as_bytes, contents, names))
    return names, contents


def _from_memory(root: Any, alone: bool, carve: bool) -> Origin:
    name = "<bytes>"
    if hasattr(root, "read"):
        path = getattr(root, "name", None) or getattr(root, "path", None)
        name = printable(os.path.basename(path)) if isinstance(path, str) else "<file>"
        try:
            root = root.read()
        except UnicodeDecodeError as error:
            raise SpirvError("the file is open as text; open it with 'rb'", source=name) from error
        except (OSError, ValueError) as error:
            raise SpirvError(f"cannot read: {reason(error)}", source=name) from error
    return Origin(name, _as_bytes(root, None), Choice.NAMED, carve, alone)


def _as_bytes(content: Any, name: str | None) -> bytes:
    if isinstance(content, str):
        return content.encode(errors="backslashreplace")
    try:
        return content if type(content) is bytes else bytes(memoryview(content))
    except TypeError:
        wanted = "bytes" if name else "a path, URL, bytes, open file, or a list or mapping of them"
        raise SpirvError(f"expected {wanted}, not {type(content).__name__}", source=name) from None
