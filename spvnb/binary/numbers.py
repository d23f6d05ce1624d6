"""Typed literal numbers: their formats, values and exact text.

A format is `family << 16 | width`, and 0 where a literal's type is not a number type.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

UNSIGNED, SIGNED, FLOAT, ENCODED_FLOAT = 1, 2, 3, 4
"""Families. ENCODED_FLOAT has the type's FPEncoding added to it."""

U32, F32 = UNSIGNED << 16 | 32, FLOAT << 16 | 32
_ENCODED = {
    (ENCODED_FLOAT + 0) << 16 | 16: ("bf16", "bfloat16"),
    (ENCODED_FLOAT + 4214) << 16 | 8: ("f8e4m3", "float8_e4m3fn"),
    (ENCODED_FLOAT + 4215) << 16 | 8: ("f8e5m2", "float8_e5m2"),
}


def int_format(width: int, signedness: int) -> int:
    return (SIGNED if signedness else UNSIGNED) << 16 | width if 0 < width <= 0xFFFF else 0


def float_format(width: int, encoding: int | None = None) -> int:
    family = FLOAT if encoding is None else ENCODED_FLOAT + (encoding & 0x3FFF)
    return family << 16 | width if 0 < width <= 0xFFFF else 0


def format_name(number_format: int) -> str:
    """ "u32", "s64", "f16", "bf16", "f8e4m3" and so on."""
    family, width = divmod(number_format, 1 << 16)
    if number_format in _ENCODED:
        return _ENCODED[number_format][0]
    if family >= ENCODED_FLOAT:
        return f"f{width}(encoding {family - ENCODED_FLOAT})"
    return f"{'usf'[family - 1]}{width}" if family else "unknown"


def format_dtype(number_format: int) -> np.dtype[Any] | None:
    """The NumPy type that holds a format bit for bit, if there is one."""
    family, width = divmod(number_format, 1 << 16)
    if number_format in _ENCODED:
        import ml_dtypes

        scalar: type[np.generic] = getattr(ml_dtypes, _ENCODED[number_format][1])
        return np.dtype(scalar)
    if family in (UNSIGNED, SIGNED, FLOAT) and width in (8, 16, 32, 64)[family == FLOAT :]:
        return np.dtype(f"{'uif'[family - 1]}{width // 8}")
    return None


def typed_values(number_format: int, bits: NDArray[np.uint64]) -> NDArray[Any] | None:
    dtype = format_dtype(number_format)
    return None if dtype is None else bits.astype(f"u{dtype.itemsize}").view(dtype)


def number_value(number_format: int, bits: int) -> int | float:
    """The value of a literal of any width. NaN for a float whose encoding is not known."""
    family, width = divmod(number_format, 1 << 16)
    if family == 0:
        return bits
    bits &= (1 << width) - 1
    if family < FLOAT:
        return bits - (bits >> (width - 1) << width) if family == SIGNED else bits
    if format_dtype(number_format) is None:
        return math.nan
    values = typed_values(number_format, np.array([bits], np.uint64))
    assert values is not None
    with np.errstate(invalid="ignore"):
        return float(values.astype(np.float64)[0])


def number_text(number_format: int, bits: int) -> str:
    """Decimal for an integer, digits that round-trip for a float, hex for anything else."""
    family, width = divmod(number_format, 1 << 16)
    if family in (UNSIGNED, SIGNED) and width <= 4096:  # Python refuses to print much longer ones
        return str(number_value(number_format, bits))
    if format_dtype(number_format) is None:
        return hex(bits)
    return float_texts(number_format, np.array([bits & (1 << 64) - 1], np.uint64))[0]


def float_texts(number_format: int, bits: NDArray[np.uint64]) -> list[str]:
    """The fewest digits that give back an f32 or f64; narrower floats in full, being short."""
    values = typed_values(number_format, bits)
    assert values is not None
    if number_format == F32:
        return list(map(repr, pa.array(values).cast(pa.string()).cast(pa.float64()).to_pylist()))
    with np.errstate(invalid="ignore"):
        return list(map(repr, values.astype(float).tolist()))


def join_words(words: Sequence[int]) -> int:
    """The bits of a literal number of any width, whose low word comes first."""
    return sum(word << 32 * place for place, word in enumerate(words))
