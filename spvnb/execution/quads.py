"""Derivatives, as differences within quads of fragments.

Four lanes in a row are a quad, laid out as 0 1 above 2 3. A difference with an inactive lane is
undefined in the specification, and zero here.
"""

import numpy as np

from spvnb.ir.semantics.values import Array, Lanes

_X, _Y = 1, 2
"""The bit in which the numbers of two neighbours differ."""


def derivative(name: str, lanes: Lanes, value: Array) -> Array:
    """The result of `OpDPdx`, `OpDPdy` or `OpFwidth`. It is fine unless the name says Coarse."""
    coarse = name.endswith("Coarse")
    if name.startswith("OpFwidth"):
        ddx, ddy = (_difference(lanes, value, bit, coarse) for bit in (_X, _Y))
        return np.asarray(np.abs(ddx) + np.abs(ddy))
    return _difference(lanes, value, _X if name.startswith("OpDPdx") else _Y, coarse)


def differences(lanes: Lanes, value: Array) -> tuple[Array, Array]:
    """The fine derivatives along x and y."""
    return _difference(lanes, value, _X, False), _difference(lanes, value, _Y, False)


def incomplete_quads(lanes: Lanes) -> Array:
    """For each lane, whether its quad has an inactive lane."""
    if _all_whole(lanes):
        return np.zeros(len(lanes), np.bool_)
    quads = lanes >> 2
    return np.asarray(np.bincount(quads)[quads] != 4)


def _all_whole(lanes: Lanes) -> bool:
    return len(lanes) % 4 == 0 and bool(((lanes[::4] | 3) == lanes[3::4]).all())


def _difference(lanes: Lanes, value: Array, bit: int, coarse: bool) -> Array:
    if value.shape[-1] == 1:
        return np.zeros_like(value)
    if _all_whole(lanes):
        result = np.empty(value.shape, value.dtype)
        for place in range(4):
            first = 0 if coarse else place & ~bit
            np.subtract(value[..., first | bit :: 4], value[..., first::4], result[..., place::4])
        return result
    entries = np.full((lanes[-1] | 3) + 1, -1)
    entries[lanes] = np.arange(len(lanes))
    firsts = lanes & ~(3 if coarse else bit)
    low, high = entries[firsts], entries[firsts | bit]
    return np.where((low < 0) | (high < 0), 0, value.take(high, -1) - value.take(low, -1))
