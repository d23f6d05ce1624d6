"""Names of modules: valid Unicode, with forward slashes, and unique once `unique_names` has run."""

import re
from collections.abc import Iterable

_COMPRESSED = r"(\.(gz|bz2|xz|zst))*\Z"
_BINARY = re.compile(r"\.(spv|spirv|spir-v)" + _COMPRESSED, re.IGNORECASE)
_ASSEMBLY = re.compile(r"\.spvasm" + _COMPRESSED, re.IGNORECASE)


def printable(name: str) -> str:
    """`name` with the bytes that were not UTF-8 written as escapes."""
    if name.isascii():
        return name
    try:
        raw = name.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raw = name.encode(errors="backslashreplace")
    return raw.decode(errors="backslashreplace")


def member_name(stored: str) -> str:
    """An archive member's path, made relative: it has no empty, `.` or `..` part."""
    parts = stored.replace("\\", "/").split("/")
    return printable("/".join(part for part in parts if part not in ("", ".", ".."))) or "unnamed"


def is_assembly_name(name: str) -> bool:
    return _ASSEMBLY.search(name) is not None


def is_spirv_name(name: str) -> bool:
    """Whether the name promises a module, binary or assembly."""
    return _BINARY.search(name) is not None or is_assembly_name(name)


def unique_names(names: Iterable[str]) -> list[str]:
    """The same names in the same order, with `#2`, `#3`... after those that came before.

    A name that occurs once is never changed, and no suffixed name takes its place.
    """
    result = list(names)
    taken = set(result)
    if len(taken) == len(result):
        return result
    last: dict[str, int] = {}
    for position, name in enumerate(result):
        number = last.get(name, 0) + 1
        if number > 1:
            while f"{name}#{number}" in taken:
                number += 1
            result[position] = f"{name}#{number}"
            taken.add(result[position])
        last[name] = number
    return result
