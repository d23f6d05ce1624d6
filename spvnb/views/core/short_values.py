"""A shader's values as short text: numbers, vectors, arrays and structs, from Python or NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from spvnb.views.core.html import cut


def short_value(value: Any, limit: int = 60) -> str:
    """With six digits of a float, or four inside a composite. Only what fits is looked at."""
    return _joined(_pieces(value, 6), limit)


def exact_value(value: Any, limit: int = 400) -> str:
    """With as many digits as tell each float from its neighbours."""
    return _joined(_pieces(value, None), limit)


def _joined(pieces: Iterator[str], limit: int) -> str:
    text = ""
    for piece in pieces:
        if len(text := text + piece) > limit:
            break
    return cut(text, limit)


def _pieces(value: Any, digits: int | None) -> Iterator[str]:
    if names := getattr(getattr(value, "dtype", None), "names", None):
        value = value if value.ndim else {name: value[name] for name in names}
    if isinstance(value, dict):
        yield "{"
        for place, (name, member) in enumerate(value.items()):
            yield f"{', ' * (place > 0)}{name}: "
            yield from _pieces(member, digits and 4)
        yield "}"
    elif isinstance(value, list) or getattr(value, "ndim", 0) > 0:
        yield "["
        for place, element in enumerate(value):
            yield ", " * (place > 0)
            yield from _pieces(element, digits and 4)
        yield "]"
    else:
        yield _scalar(value.item() if hasattr(value, "item") else value, digits)


def _scalar(value: Any, digits: int | None) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, float):
        return str(value)
    if value != value:
        return "NaN"
    if digits and 10**digits <= abs(value) < 1e9:
        return f"{value:.1f}"
    if digits:
        text = f"{value:.{digits}g}"
        return text + ".0" * text.lstrip("-").isdecimal()
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return repr(float(str(single)) if float(single) == value else value)
