"""OpenCL's mathematical functions. Their bounds on error are tight, so they work in doubles."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from spvnb.ir.semantics.makers import OPENCL, Evaluator, Maker, in_pairs, named, signed
from spvnb.ir.semantics.values import Array, Numeric

_QUOTIENT_BITS = 7
_INT = np.iinfo(np.int32)


def _doubles(operands: tuple[Array, ...]) -> list[Array]:
    return [signed(each).astype(np.float64, copy=False) for each in operands]


def _in_doubles(function: Evaluator) -> Maker:
    def make(result: Numeric) -> Evaluator:
        return lambda *operands: function(*_doubles(operands)).astype(result.dtype, copy=False)

    return make


def _pair_in_doubles(function: Evaluator) -> Maker:
    return in_pairs(lambda *operands: function(*_doubles(operands)))


def _one_by_one(function: Callable[..., Any], results: str = "d") -> Evaluator:
    return np.vectorize(function, otypes=results)


def _sinpi(x: Array) -> Any:
    turn = np.fmod(abs(x), 2)
    whole = np.rint(turn)
    return np.sin(np.pi * np.where(whole == 1, whole - turn, turn - whole)) * np.copysign(1, x)


def _cospi(x: Array) -> Any:
    turn = np.fmod(abs(x), 2)
    return np.sin(np.pi * (0.5 - np.minimum(turn, 2 - turn)))


def _powr(x: Array, y: Array) -> Array:
    return np.where(np.isnan(y * np.log(x)), np.nan, np.float_power(abs(x), y))


def _rootn(x: Array, n: Array) -> Array:
    root, is_odd = np.float_power(abs(x), 1 / n), n % 2 == 1
    # One step of Newton's method makes up for the rounding of 1 / n. The power is taken in
    # two halves, so that it cannot overflow.
    half = np.trunc(n / 2)
    ratio = np.float_power(root, n - half) / abs(x) * np.float_power(root, half)
    root = np.where(np.isfinite(ratio), root - root * ((ratio - 1) / n), root)
    has_none = (n == 0) | (x < 0) & ~is_odd
    return np.where(has_none, np.nan, np.where(is_odd, np.copysign(root, x), root))


def _logb(x: Array) -> Array:
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x)))


def _ilogb(x: Array) -> Array:
    return np.nan_to_num(_logb(x), nan=_INT.max, posinf=_INT.max, neginf=_INT.min)


def _remainder(x: float, y: float) -> float:
    return math.remainder(x, y) if math.isfinite(x) and y else math.nan


def _remquo(x: float, y: float) -> tuple[float, int]:
    has_quotient = math.isfinite(x) and math.isfinite(y) and y
    quotient = round(Fraction(x) / Fraction(y)) if has_quotient else 0
    low_bits = abs(quotient) % (1 << _QUOTIENT_BITS)
    return _remainder(x, y), low_bits if quotient >= 0 else -low_bits


def _gamma(x: float) -> float:
    try:
        return math.gamma(x)
    except (OverflowError, ValueError):
        return math.copysign(math.inf, x) if x > -1 else math.nan


def _log_gamma(x: float) -> tuple[float, int]:
    """With the sign of gamma, which is 0 at its poles."""
    try:
        return math.lgamma(x), -1 if x < 0 and math.floor(x) % 2 else 1
    except OverflowError:
        return math.inf, 1
    except ValueError:
        return math.inf, 0


def _length(v: Array) -> Any:
    return reduce(np.hypot, np.atleast_2d(abs(v)))


def _normalize(v: Array) -> Any:
    parts = np.atleast_2d(v)
    is_infinite = np.isinf(parts)
    parts = np.where(is_infinite, np.sign(parts), parts * ~is_infinite.any(axis=0))
    largest = abs(parts).max(axis=0)
    scaled = parts / largest
    return np.where(largest == 0, parts, scaled / _length(scaled)).reshape(v.shape)


_LOG_GAMMA = _one_by_one(_log_gamma, "dq")
_ALSO_FAST: dict[str, Evaluator] = {
    "length": _length,
    "distance": lambda a, b: _length(a - b),
    "normalize": _normalize,
}
_ONLY_ROUGH: dict[str, Evaluator] = {"divide": np.divide, "recip": np.reciprocal}
_ALSO_ROUGH: dict[str, Evaluator] = {
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "exp": np.exp,
    "exp2": np.exp2,
    "exp10": lambda x: np.float_power(10, x),
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "powr": _powr,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
_FUNCTIONS: dict[str, Evaluator] = {
    **_ALSO_FAST,
    **{f"fast_{name}": function for name, function in _ALSO_FAST.items()},
    **_ALSO_ROUGH,
    **{
        f"{precision}_{name}": function
        for precision in ("half", "native")
        for name, function in (_ALSO_ROUGH | _ONLY_ROUGH).items()
    },
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "sinpi": _sinpi,
    "cospi": _cospi,
    "tanpi": lambda x: _sinpi(x) / _cospi(x),
    "asinpi": lambda x: np.arcsin(x) / np.pi,
    "acospi": lambda x: np.arccos(x) / np.pi,
    "atanpi": lambda x: np.arctan(x) / np.pi,
    "atan2pi": lambda y, x: np.arctan2(y, x) / np.pi,
    "degrees": np.degrees,
    "radians": np.radians,
    "expm1": np.expm1,
    "log1p": np.log1p,
    "logb": _logb,
    "ilogb": _ilogb,
    "cbrt": np.cbrt,
    "hypot": np.hypot,
    "pown": np.float_power,
    "rootn": _rootn,
    "remainder": _one_by_one(_remainder),
    "erf": _one_by_one(math.erf),
    "erfc": _one_by_one(math.erfc),
    "tgamma": _one_by_one(_gamma),
    "lgamma": lambda x: _LOG_GAMMA(x)[0],
}
OPERATIONS = named(
    OPENCL,
    sincos=_pair_in_doubles(lambda x: (np.sin(x), np.cos(x))),
    remquo=_pair_in_doubles(_one_by_one(_remquo, "dq")),
    lgamma_r=_pair_in_doubles(_LOG_GAMMA),
    **{name: _in_doubles(function) for name, function in _FUNCTIONS.items()},
)
