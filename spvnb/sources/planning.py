"""Turning a `source` argument into the list of files to read, ordered by name."""
# ruff: noqa: PTH

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import repeat
from operator import itemgetter
from typing import IO, Any

from spvnb.errors import SpirvError, did_you_mean
from spvnb.files import StrPath
from spvnb.sources import folders, remote
from spvnb.sources.model import Choice, Origin, Remote, reason
from spvnb.sources.names import printable

_Root = StrPath | bytes | bytearray | memoryview | IO[bytes] | Mapping[str, bytes]
Source = _Root | Iterable[_Root]


def plan(source: Source, *, carve: bool = False) -> list[Origin]:
    """The files that `source` stands for. With `carve`, modules are sought inside any file.

    Raises SpirvError for a path that does not exist and for a glob that matches nothing.
    """
    roots = _roots(source)
    alone = len(roots) == 1
    labels = _labels([root for root in roots if isinstance(root, str)])
    origins: list[Origin] = []
    for root in roots:
        if isinstance(root, Mapping):
            origins += _from_mapping(root, carve)
        elif not isinstance(root, str):
            origins.append(_in_hand(root, alone, carve))
        elif remote.URL.match(root):
            origins += remote.list_url(root, labels[root], alone, carve)
        else:
            origins += _from_path(root, labels[root], alone, carve)
    origins.sort(key=itemgetter(0))
    return origins


def sizes(origins: Iterable[Origin]) -> list[int]:
    """The stored size of each origin in bytes; 0 where it cannot be told."""
    return [_size(origin.content) for origin in origins]


def _size(content: object) -> int:
    try:
        if isinstance(content, str):
            return os.stat(content).st_size
        if isinstance(content, Remote):
            return int(content.system.size(content.path) or 0)
    except Exception:  # reading the file will tell what is wrong with it
        return 0
    return len(content) if isinstance(content, bytes) else 0


def _roots(source: Any) -> list[Any]:
    is_one = isinstance(source, str | bytes | bytearray | memoryview | Mapping)
    is_words = getattr(source, "dtype", None) in ("uint32", "uint8")
    if is_one or is_words or hasattr(source, "read") or not isinstance(source, Iterable):
        source = [source]
    return [_spelled(root) if isinstance(root, str | os.PathLike) else root for root in source]


def _spelled(root: StrPath) -> str:
    path = os.fsdecode(root)
    if not path:
        raise SpirvError("the path is empty")
    if "\0" in path or ("\n" in path and not os.path.lexists(path)):
        raise SpirvError("this is text, not a path; spvnb.assemble reads assembly from a string")
    return path if os.path.lexists(path) else os.path.expanduser(path)


def _labels(roots: list[str]) -> dict[str, str]:
    """Each root's name: the end of its path, as much of it as sets it apart from the others."""
    paths = {root: _parts(root) for root in roots}
    lengths = dict.fromkeys(paths.values(), 1)
    while True:
        uses = Counter(parts[-length:] for parts, length in lengths.items())
        clashing = [p for p, n in lengths.items() if uses[p[-n:]] > 1 and n < len(p)]
        if not clashing:
            return {root: printable("/".join(p[-lengths[p] :])) for root, p in paths.items()}
        for parts in clashing:
            lengths[parts] += 1


def _parts(root: str) -> tuple[str, ...]:
    if remote.URL.match(root):
        return tuple(remote.url_parts(root))
    path = folders.split_glob(root)[0] if _is_glob(root) else os.path.abspath(root)
    return tuple(filter(None, path.split(os.sep))) or ("root",)


def _is_glob(path: str) -> bool:
    return bool(folders.WILDCARD.search(path)) and not os.path.lexists(path)


def _from_path(path: str, label: str, alone: bool, carve: bool) -> list[Origin]:
    prefix = "" if alone else f"{label}/"
    if _is_glob(path):
        if origins := folders.match(*folders.split_glob(path), prefix, carve):
            return origins
        raise SpirvError("no file matches this pattern", source=printable(path))
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise SpirvError(f"no such file or folder{_near(path)}", source=printable(path)) from error
    except OSError as error:
        raise SpirvError(f"cannot read: {reason(error)}", source=printable(path)) from error
    absolute = os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
    if os.path.isdir(path):
        return folders.walk(absolute, prefix, carve)
    return [Origin(label, absolute, Choice.NAMED, carve, alone)]


def _near(path: str) -> str:
    folder, name = os.path.split(path.rstrip(os.sep))
    try:
        return did_you_mean(name, set(os.listdir(folder or ".")[:2000]) - {name})
    except OSError:
        return ""


def _from_mapping(mapping: Mapping[Any, Any], carve: bool) -> Iterable[Origin]:
    names, contents = list(mapping), list(mapping.values())
    if set(map(type, names)) != {str} or not "".join(names).isascii():
        names = [printable(str(name)) for name in names]
    if set(map(type, contents)) != {bytes}:
        contents = list(map(_as_bytes, contents, names))
    rows = zip(names, contents, repeat(Choice.NAMED), repeat(carve), repeat(False))
    return map(tuple.__new__, repeat(Origin), rows)  # a third of the cost of calling Origin


def _in_hand(root: Any, alone: bool, carve: bool) -> Origin:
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
