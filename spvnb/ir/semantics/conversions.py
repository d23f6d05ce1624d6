"""Conversions, bit casts and packing. A float that no integer can hold saturates, and NaN is 0."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from spvnb.ir.semantics.makers import (
    GLSL,
    Evaluator,
    Maker,
    Reading,
    named,
    plain,
    signed,
    unsigned,
)
from spvnb.ir.semantics.values import Array, Numeric

_TO_WHOLE = {"RTE": np.rint, "RTP": np.ceil, "RTN": np.floor}
_SMALLEST_NORMAL_HALF = 2.0**-14


def bitcast(result: Numeric) -> Evaluator:
    dtype, shape = result

    def evaluate(a: Array) -> Array:
        if a.itemsize == dtype.itemsize:
            return a.view(dtype)
        by_lane = np.ascontiguousarray(np.atleast_2d(a).T).view(dtype)
        return np.ascontiguousarray(by_lane.T).reshape(*shape, a.shape[-1])

    return evaluate


def _as_it_is(x: Array) -> Array:
    return x


def _to_float(
    reading: Reading, result: Numeric, rounding: str | None, saturated: bool
) -> Evaluator:
    dtype = result.dtype
    if rounding in (None, "RTE"):
        return lambda a: reading(a).astype(dtype)
    goal = np.array({"RTZ": 0, "RTP": np.inf, "RTN": -np.inf}[str(rounding)], dtype)

    def evaluate(a: Array) -> Array:
        a = reading(a)
        nearest = a.astype(dtype)
        # Python compares a long integer with a float exactly, and NumPy does not.
        wide = object if a.dtype.kind in "iu" and a.itemsize == 8 else np.float64
        exact, rounded = a.astype(wide), nearest.astype(wide)
        if rounding == "RTZ":
            is_past = abs(rounded) > abs(exact)
        else:
            is_past = rounded < exact if rounding == "RTP" else rounded > exact
        return np.where(is_past, np.nextafter(nearest, goal), nearest)

    return evaluate


def _limits(reading: Reading, result: Numeric) -> "np.iinfo[Any]":
    return np.iinfo(reading(np.empty(0, result.dtype)).dtype)


def _from_float(
    reading: Reading, result: Numeric, rounding: str | None, saturated: bool
) -> Evaluator:
    dtype, to_whole = result.dtype, _TO_WHOLE.get(str(rounding), _as_it_is)
    if dtype.kind == "O":  # Python's integers have no limits.
        return lambda x: np.frompyfunc(int, 1, 1)(to_whole(x))
    limits = _limits(reading, result)
    start, end = np.array(limits.min, np.float32), np.array(float(limits.max + 1), np.float32)

    def evaluate(x: Array) -> Array:
        x = to_whole(x)
        fits = (x >= start) & (x < end)
        if np.count_nonzero(fits) == fits.size:
            return x.astype(limits.dtype).view(dtype)
        whole = np.where(fits, x, 0).astype(limits.dtype)
        whole[x < start], whole[x >= end] = limits.min, limits.max
        return whole.view(dtype)

    return evaluate


def _resize(reading: Reading, result: Numeric, rounding: str | None, saturated: bool) -> Evaluator:
    if saturated:
        return _saturate(reading, reading, result)
    dtype = result.dtype
    return lambda a: reading(a).astype(dtype)


def _saturate(source: Reading, target: Reading, result: Numeric) -> Evaluator:
    limits = _limits(target, result)

    def evaluate(a: Array) -> Any:
        a = source(a)
        own = np.iinfo(a.dtype)
        low, high = max(own.min, limits.min), min(own.max, limits.max)
        return np.minimum(np.maximum(a, low), high).astype(result.dtype)

    return evaluate


def _quantize(x: Array) -> Array:
    rounded = x.astype(np.float16).astype(x.dtype)
    return np.where(abs(x) < _SMALLEST_NORMAL_HALF, np.copysign(0, x), rounded)


def _pack_normalized(part: type[np.integer[Any]]) -> Maker:
    scale, low = np.iinfo(part).max, max(np.iinfo(part).min, -1)

    def make(result: Numeric) -> Evaluator:
        join = bitcast(result)
        return lambda v: join(np.rint(np.fmin(np.fmax(v, low), 1) * scale).astype(part))

    return make


def _unpack_normalized(part: type[np.integer[Any]]) -> Maker:
    scale = np.iinfo(part).max

    def make(result: Numeric) -> Evaluator:
        split = bitcast(Numeric(np.dtype(part), result.shape))
        return lambda a: np.maximum(split(a).astype(result.dtype) / scale, -1)

    return make


def _pack_halves(result: Numeric) -> Evaluator:
    join = bitcast(result)
    return lambda v: join(v.astype(np.float16))


def _unpack_halves(result: Numeric) -> Evaluator:
    split = bitcast(Numeric(np.dtype(np.float16), result.shape))
    return lambda a: split(a).astype(result.dtype)


DECORATED: dict[str, Callable[[Any, str | None, bool], Evaluator]] = {
    "OpFConvert": partial(_to_float, _as_it_is),
    "OpConvertSToF": partial(_to_float, signed),
    "OpConvertUToF": partial(_to_float, unsigned),
    "OpConvertFToS": partial(_from_float, signed),
    "OpConvertFToU": partial(_from_float, unsigned),
    "OpSConvert": partial(_resize, signed),
    "OpUConvert": partial(_resize, unsigned),
}
"""Their makers also take the rounding mode, and whether to saturate."""

_NORMALIZED: dict[str, type[np.integer[Any]]] = {
    "Snorm4x8": np.int8,
    "Unorm4x8": np.uint8,
    "Snorm2x16": np.int16,
    "Unorm2x16": np.uint16,
}
OPERATIONS = {
    **plain("Op", QuantizeToF16=_quantize),
    **named(
        "Op",
        Bitcast=bitcast,
        SatConvertSToU=partial(_saturate, signed, unsigned),
        SatConvertUToS=partial(_saturate, unsigned, signed),
    ),
    **{f"{GLSL}Pack{name}": _pack_normalized(part) for name, part in _NORMALIZED.items()},
    **{f"{GLSL}Unpack{name}": _unpack_normalized(part) for name, part in _NORMALIZED.items()},
    **named(
        GLSL,
        PackHalf2x16=_pack_halves,
        UnpackHalf2x16=_unpack_halves,
        PackDouble2x32=bitcast,
        UnpackDouble2x32=bitcast,
    ),
}
