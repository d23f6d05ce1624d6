"""Judges answers that are names, numbers or lists of them, however they are spelt.

12, "12", "0xC" and "%12" are one number. "OpPhi" and "phi" are one name, as are "StorageBuffer" and
"storage buffer". A list may be any sequence, or a single string such as "%15, %16".
"""

import re
from collections.abc import Iterable, Set
from fractions import Fraction
from functools import cache
from numbers import Real

_WORD = re.compile(r"-?[\w./]+(?:%(?!\w))?")


def equals(expected):
    """A judge of the value that the function `expected` gives, or of its list in that order."""

    @cache
    def solution():
        value = expected()
        return _is_list(value), [_plain(item) for item in _items(value)]

    def judge(answer):
        takes_list, wanted = solution()
        if _is_list(answer) and (isinstance(answer, Set) or not takes_list):
            return False
        return _read(answer, wanted) == wanted

    return judge


def same_set(expected):
    """A judge of the list that the function `expected` gives, in any order."""

    wanted = cache(lambda: {_plain(item) for item in expected()})
    return lambda answer: set(_read(answer, wanted())) == wanted()


def same_shader(expected):
    """A judge of a module's name, with or without its folder and suffix."""

    def stem(name):
        return _plain(str(name).strip().split("/")[-1].lower().removesuffix(".spv"))

    wanted = cache(lambda: stem(expected()))
    return lambda answer: stem(getattr(answer, "name", answer)) == wanted()


def _is_list(value):
    return isinstance(value, Iterable) and not isinstance(value, str)


def _items(value):
    return list(value) if _is_list(value) else [value]


def _read(answer, wanted):
    """Its names and numbers. Words in a row count as one name if that name is `wanted`."""
    found = []
    for item in _items(answer):
        if not isinstance(item, str):
            found.append(_plain(item))
            continue
        words = [word for word in _WORD.findall(item) if word.lower() != "and"]
        while words:
            joined = {count: _name("".join(words[:count])) for count in (2, 3, 4)}
            count = next((count for count, name in joined.items() if name in wanted), 1)
            found.append(_plain("".join(words[:count])))
            del words[:count]
    return found


def _plain(value):
    """A number, a name, or None for what is neither."""
    if not isinstance(value, str):
        return float(value) if isinstance(value, Real) and not isinstance(value, bool) else None
    if re.fullmatch(r"[0-9a-f]{8}|0x[0-9a-f]+", value.lower()):  # The lessons print words so.
        return int(value, 16)
    try:
        return float(Fraction(value.removesuffix("%")) / (100 if value.endswith("%") else 1))
    except (ValueError, ZeroDivisionError):
        return _name(value)


def _name(text):
    return re.sub(r"[\W_]", "", text).lower().removeprefix("op")
