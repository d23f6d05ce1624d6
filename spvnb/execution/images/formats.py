"""What a texel of each declared image format can hold."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from spvnb.ir.semantics.values import Array


class Format(NamedTuple):
    bits: tuple[int, ...]
    """The width of each channel."""
    kind: str
    """The end of the format's name: "f", "i", "ui", "Snorm", or nothing for 0 to 1."""


_PACKED = {
    "R11fG11fB10f": Format((11, 11, 10), "f"),
    "Rgb10A2": Format((10, 10, 10, 2), ""),
    "Rgb10a2ui": Format((10, 10, 10, 2), "ui"),
}


@cache
def format_named(name: str) -> Format | None:
    """The format with this ImageFormat name, or None for `Unknown`."""
    if match := re.fullmatch(r"(R|Rg|Rgba)(\d+)(f|i|ui|Snorm|)", name):
        return Format((int(match[2]),) * len(match[1]), match[3])
    return _PACKED.get(name)


def rounded(channel: Array, bits: int, kind: str) -> Array:
    """The nearest values that a channel of this width and kind can hold."""
    if kind == "f":
        if bits < 16:
            return _small_float(channel, mantissa=bits - 5)
        return channel.astype(f"f{bits // 8}")
    if kind in ("i", "ui"):
        if bits >= 8 * channel.itemsize:
            return channel
        channel = channel.view(f"{kind[0]}{channel.itemsize}")
        lowest = -(1 << bits - 1) if kind == "i" else 0
        return np.clip(channel, lowest, lowest + (1 << bits) - 1)
    lowest, steps = (-1, (1 << bits - 1) - 1) if kind == "Snorm" else (0, (1 << bits) - 1)
    fraction = np.clip(np.nan_to_num(channel.astype(np.float64)), lowest, 1)
    return np.asarray(np.rint(fraction * steps) / steps + 0.0)  # The sum turns -0 into 0.


def _small_float(channel: Array, mantissa: int) -> Array:
    """Rounds to a float that has five bits of exponent and no sign."""
    finite = np.clip(channel.astype(np.float64), 0, (2 - 2.0**-mantissa) * 2**15)
    step = np.ldexp(1.0, np.maximum(np.frexp(finite)[1] - 1, -14) - mantissa)
    return np.where(channel == np.inf, channel, np.rint(finite / step) * step)
