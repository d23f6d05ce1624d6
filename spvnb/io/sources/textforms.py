"""Modules written out as numbers: arrays in C and its relatives, bare lists, and hex dumps.

The magic number tells the width of an element and the byte order. An array that starts with it is
either read whole or reported, with the line at fault; other arrays are passed over.
"""

import re
from collections.abc import Iterator

import numpy as np

from spvnb.binary.diagnosis import LITTLE_MAGIC, MAGICS
from spvnb.io.sources.model import TOO_LARGE, Failure, Found, failure
from spvnb.support.errors import MAX_MODULE_BYTES
from spvnb.support.files import text_of

_NOT_CODE = re.compile(
    r"""//[^\n]*+ | /\*.*?(?:\*/|\Z) | "(?:[^"\\\n]|\\.)*+"? | '\\?[^\w\n]'
    | ^[ \t]*+\#[ \t]*+(?P<dead>if[ \t]++0\b)?[^\n/]*+""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# dxc puts a listing under `#if 0`, and the source embedded in that has conditionals of its own.
_IN_DEAD_CODE = re.compile(
    r"""\bOp(?:Source|String)[^"\n]{0,200}+"(?:[^"\\]|\\.)*+"?
    | ^[ \t]*+\#[ \t]*+(?P<directive>if|el|endif)[^\n]*+""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_CAST = re.compile(r"\((?:(?:un)?signed )?[A-Za-z]\w*\)|\b(?:U?INT\d+_C|u?int\d+_t|std::byte)\b")
_LIST = re.compile(r"(?:\A|[{\[])([^{}\[\]]*+)")
_ELEMENT = re.compile(r"[^\s,();]+")
_NUMBER = re.compile(r"([-+]?(?:0x[\da-f'_]+|[\d'_]+))(?:[ul]*|[ui]\d+)", re.IGNORECASE | re.ASCII)
_BRACKETED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|<[^<>]*>")
_DUMP_ADDRESS = re.compile(r"\s*0{6,16}:?[ \t]")
_DUMP_LINE = re.compile(r"^[ \t]*+\w++(?:: ((?:\w++ ?)*+)|([^|>\n]*+)).*", re.MULTILINE)
_DUMP_START = re.compile(r"0302 ?2307|0723 ?0203|03 02 23 07|07 23 02 03|0203 0723")


def written_modules(data: bytes, name: str, prefix: str) -> Iterator[Found | Failure]:
    """The modules in the text file `name`; one in a named array is `prefix` and that name."""
    text = text_of(data).replace("\r\n", "\n").replace("\r", "\n")
    if dump := _dump(text, name):
        yield dump
        return
    code = _CAST.sub("", _code(text))
    for match in _LIST.finditer(code):
        if width := _width(code, *match.span(1)):
            variable = _variable(code[max(match.start() - 300, 0) : match.start()])
            yield _array(code, match, width, prefix + variable if variable else name)


def _code(text: str) -> str:
    """The text without comments, strings and directives, on the same lines."""
    pieces = []
    at = 0
    while match := _NOT_CODE.search(text, at):
        end = _end_of_dead_code(text, match.end()) if match["dead"] else match.end()
        pieces += [text[at : match.start()], " ", "\n" * text.count("\n", match.start(), end)]
        at = end
    return "".join([*pieces, text[at:]])


def _end_of_dead_code(text: str, start: int) -> int:
    depth = 1
    for match in _IN_DEAD_CODE.finditer(text, start):
        depth += {"if": 1, "endif": -1}.get(match["directive"], 0)
        if depth == 0 or (depth == 1 and match["directive"] == "el"):
            return match.end()
    return len(text)


def _number(element: str) -> int:
    if not (match := _NUMBER.fullmatch(element)):
        raise ValueError(element)
    digits = match[1].replace("'", "").replace("_", "")
    return int(digits, 8 if digits[:1] == "0" and digits.isdigit() else 0)


def _width(code: str, start: int, end: int) -> int | None:
    """The bytes in each element, if the list starts with the magic number."""
    values = []
    for element in _ELEMENT.finditer(code, start, end):
        try:
            values.append(_number(element[0]))
        except ValueError:
            return None
        if len(values) in (1, 2, 4):
            width = 4 // len(values)
            if not all(0 <= value < 256**width for value in values):
                return None
            if b"".join(value.to_bytes(width, "little") for value in values) in MAGICS:
                # The magic number alone is a program's constant, not a module.
                return width if _ELEMENT.search(code, element.end(), end) else None
        if len(values) == 4:
            break
    return None


def _variable(before: str) -> str | None:
    """The name in the declaration that ends with `before`."""
    for _ in range(3):
        before = _BRACKETED.sub(" ", before)
    statement = re.split(r"[;}\]]|\{(?=\s*\w)", before)[-1]
    declared = statement.rpartition("=")[0] or statement
    if typed := re.search(r"\b(?:const|static|let|var) +(\w+) *:(?!:)", declared):  # as in Rust
        return typed[1]
    names = re.findall(r"\b(?!__attribute__|alignas\b)[^\W\d]\w*", declared)
    return str(names[-1]) if names else None


def _array(code: str, match: re.Match[str], width: int, name: str) -> Found | Failure:
    start, end = match.span(1)
    limit = 256**width
    data = bytearray()
    for element in _ELEMENT.finditer(code, start, end):
        try:
            value = _number(element[0])
            cause = None if -limit // 2 <= value < limit else f"does not fit in {8 * width} bits"
        except ValueError:
            cause = "is not a number"
        if cause:
            line = code.count("\n", 0, element.start()) + 1
            return failure(name, f"{element[0][:40]!r} {cause}", line=line)
        data += (value % limit).to_bytes(width, "little")
        if len(data) > MAX_MODULE_BYTES:
            return failure(name, TOO_LARGE)
    if start > match.start() and not code.startswith(("}", "]"), end):
        line = code.count("\n", 0, start) + 1
        return failure(name, "the array that opens here is never closed", line=line)
    return Found(name, bytes(data))


def _dump(text: str, name: str) -> Found | Failure | None:
    """What xxd, od or hexdump printed, with or without addresses."""
    if _DUMP_ADDRESS.match(text):
        text = _DUMP_LINE.sub(lambda line: line[1] or line[2] or "", text)
    groups = text[:4096].split()
    if not _DUMP_START.match(" ".join(groups[:4])):
        return None
    if stray := re.search(r"[^\da-fA-F\s]", text, re.ASCII):
        cause = f"{stray[0]!r} is not a hex digit"
        if stray[0] == "*":
            cause = "the dump leaves out repeated lines; make it again with -v"
        return failure(name, cause, line=text.count("\n", 0, stray.start()) + 1)
    try:
        data = bytes.fromhex(text)
    except ValueError:
        return failure(name, "the dump holds a byte with only one hex digit")
    width = len(groups[0]) // 2
    if width in (2, 4):  # od prints each group as a number, so its bytes are reversed
        swapped = np.frombuffer(data, f"u{width}", len(data) // width).byteswap().tobytes()
        if swapped.startswith(LITTLE_MAGIC):
            data = swapped + data[len(swapped) :]
    return Found(name, data)
