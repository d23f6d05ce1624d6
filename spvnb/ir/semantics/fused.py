"""A multiplication and an addition with one rounding, which NumPy lacks.

The exact result is held as a sum of doubles. Rounding its small part *to odd* keeps the knowledge
that something was lost, so that the last rounding is right (Boldo and Melquiond, 2008).
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from spvnb.ir.semantics.values import Array

_SPLITTER = 2.0**27 + 1
_SAFE_EXPONENT = 400
"""Within it no product of parts overflows or loses bits to underflow."""


def fused_multiply_add(a: Array, b: Array, c: Array) -> Any:
    if a.itemsize < 8:  # The product is exact as a double.
        wide = np.multiply(a, b, dtype=np.float64)
        return _sum_to_odd(wide, c.astype(np.float64)).astype(a.dtype)
    a, b, c = np.broadcast_arrays(a, b, c)
    product, product_error = _exact_product(a, b)
    high, sum_error = _exact_sum(product, c)
    low = _sum_to_odd(sum_error, product_error)
    result = np.where(np.isfinite(low) & (low != 0), high + low, high)
    operands = np.stack([a, b, c])
    is_extreme = (abs(np.frexp(operands)[1]) > _SAFE_EXPONENT).any(axis=0)
    result[is_extreme] = [_by_fractions(*each) for each in operands[:, is_extreme].T.tolist()]
    return result


def _exact_sum(a: Array, b: Array) -> tuple[Array, Array]:
    rounded = a + b
    part = rounded - a
    return rounded, (a - (rounded - part)) + (b - part)


def _halves(x: Array) -> tuple[Array, Array]:
    scaled = x * _SPLITTER
    high = scaled - (scaled - x)
    return high, x - high


def _exact_product(a: Array, b: Array) -> tuple[Array, Array]:
    rounded, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    return rounded, a_high * b_high - rounded + a_high * b_low + a_low * b_high + a_low * b_low


def _sum_to_odd(a: Array, b: Array) -> Array:
    rounded, error = _exact_sum(a, b)
    is_inexact = abs(error) > 0
    is_too_large = is_inexact & (np.signbit(error) != np.signbit(rounded))
    odd: Array = (rounded.view(np.int64) - is_too_large | is_inexact).view(np.float64)
    return odd


def _by_fractions(a: float, b: float, c: float) -> float:
    if not (a and b and math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
