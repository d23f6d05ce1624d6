"""Assembly text to words of text, and back from a word to its line and column.

Line breaks mean nothing: an instruction ends where the next begins.
"""

import re
from itertools import islice

_SPACE = r" \t\r\n\xa0"  # text that is copied from a web page has no-break spaces
_GAP = rf"(?:[{_SPACE}]++|;[^\n]*+)*+"
_WORD = rf"""(?:[^{_SPACE};,()"\\]++|"(?:[^"\\]++|\\.)*+"?|\\.?)++|[,()]"""
_NEXT = re.compile(rf"{_GAP}({_WORD}|\Z)", re.DOTALL)
_OPENING_COMMENTS = re.compile(_GAP)
_STRING = re.compile(r'"((?:[^"\\]++|\\.|"(?!\Z))*+)"', re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)

END = ""
"""What follows the last word, several times over, so that looking ahead needs no care."""


def clean(text: str) -> str:
    """With LF for line ends if it was saved with CRLF, or CR.

    Embedded sources often have CRLF of their own, which must stay. So a text counts as saved with
    CRLF only if every line inside its strings ends so, and most lines outside them.
    """
    if "\n" not in text:
        return text.replace("\r", "\n")
    ends, crlf = text.count("\n"), text.count("\r\n")
    if 0 < crlf < ends:
        words = " ".join(_NEXT.findall(text))
        inside = words.count("\n")
        if words.count("\r\n") < inside or 2 * (crlf - inside) <= ends - inside:
            return text
    return text.replace("\r\n", "\n")


def split(text: str) -> list[str]:
    return [*_NEXT.findall(text), END, END, END]


def place(text: str, index: int) -> tuple[int, int]:
    """The line and column, from 1, of a word of `split(text)`."""
    match = next(islice(_NEXT.finditer(text), index, None), None)
    at = match.start(1) if match and match[1] else len(text.rstrip())
    return text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)


def header_field(text: str, name: str, pattern: str) -> re.Match[str] | None:
    """A comment such as `; Version: 1.3` before the first instruction."""
    opening = _OPENING_COMMENTS.match(text)
    return re.search(rf";[ \t]*{name}:[ \t]*{pattern}\b", opening[0] if opening else "")


def unquote(word: str) -> str | None:
    """What a quoted string holds. A backslash keeps the next character as it is, even `n`."""
    match = _STRING.fullmatch(word)
    return _ESCAPE.sub(r"\1", match[1]) if match else None


def is_opcode(word: str) -> bool:
    return word[:2] == "Op" and "A" <= word[2:3] <= "Z"
