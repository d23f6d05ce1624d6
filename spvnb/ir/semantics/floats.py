"""Arithmetic on floats, component by component, in the precision of their type.

Where a function has no value the result is IEEE 754's, mostly NaN. A minimum or maximum of NaN and
a number is the number.
"""

from typing import Any

import numpy as np

from spvnb.ir.semantics.fused import fused_multiply_add
from spvnb.ir.semantics.makers import GLSL, OPENCL, TRINARY, in_pairs, named, plain, signed
from spvnb.ir.semantics.values import Array

_PAST_EVERY_EXPONENT = np.int32(1 << 12)


def _clamp(x: Array, low: Any, high: Any) -> Any:
    return np.fmin(np.fmax(x, low), high)


def _multiply_add(a: Array, b: Array, c: Array) -> Any:
    return a * b + c


def _step(edge: Array, x: Array) -> Array:
    return (~(x < edge)).astype(x.dtype)


def _smooth_step(start: Array, end: Array, x: Array) -> Any:
    t = _clamp((x - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def _power(x: Array, y: Array) -> Any:
    # np.power takes short cuts for a shared exponent, and a lane's result would depend on that.
    return np.float_power(x, y).astype(x.dtype, copy=False)


def _scale(x: Array, exponent: Array) -> Any:
    bounded = np.minimum(np.maximum(signed(exponent), -_PAST_EVERY_EXPONENT), _PAST_EVERY_EXPONENT)
    return np.ldexp(x, bounded.astype(np.int32, copy=False))


def _round_away(x: Array) -> Any:
    whole = np.trunc(x)
    return np.copysign(abs(whole) + (abs(x - whole) >= 0.5), x)


def _fraction_and_floor(x: Array) -> tuple[Array, Array]:
    floor, one = np.floor(x), x.dtype.type(1)
    fraction = np.minimum(x - floor, np.nextafter(one, -one))
    return np.where(np.isinf(x) | (x == 0), np.copysign(0, x), fraction), floor


def _by_magnitude(x: Array, y: Array, test: np.ufunc, on_tie: np.ufunc) -> Array:
    return np.where(test(abs(x), abs(y)), x, np.where(test(abs(y), abs(x)), y, on_tie(x, y)))


_SPLIT_WHOLE, _SPLIT_EXPONENT = in_pairs(np.modf), in_pairs(np.frexp)
OPERATIONS = {
    **plain(
        "Op",
        FNegate=np.negative,
        FAdd=np.add,
        FSub=np.subtract,
        FMul=np.multiply,
        FDiv=np.divide,
        FRem=np.fmod,
        FMod=np.remainder,
        FmaKHR=fused_multiply_add,
    ),
    **plain(
        GLSL,
        Round=np.rint,
        RoundEven=np.rint,
        Trunc=np.trunc,
        Floor=np.floor,
        Ceil=np.ceil,
        Fract=lambda x: x - np.floor(x),
        FAbs=np.abs,
        FSign=np.sign,
        Radians=lambda x: x * (np.pi / 180),
        Degrees=lambda x: x * (180 / np.pi),
        Sin=np.sin,
        Cos=np.cos,
        Tan=np.tan,
        Asin=np.arcsin,
        Acos=np.arccos,
        Atan=np.arctan,
        Sinh=np.sinh,
        Cosh=np.cosh,
        Tanh=np.tanh,
        Asinh=np.arcsinh,
        Acosh=np.arccosh,
        Atanh=np.arctanh,
        Atan2=np.arctan2,
        Pow=_power,
        Exp=np.exp,
        Log=np.log,
        Exp2=np.exp2,
        Log2=np.log2,
        Sqrt=np.sqrt,
        InverseSqrt=lambda x: np.reciprocal(np.sqrt(x)),
        FMin=np.fmin,
        NMin=np.fmin,
        FMax=np.fmax,
        NMax=np.fmax,
        FClamp=_clamp,
        NClamp=_clamp,
        FMix=lambda x, y, a: x * (1 - a) + y * a,
        Step=_step,
        SmoothStep=_smooth_step,
        Fma=_multiply_add,
        Ldexp=_scale,
    ),
    **named(
        GLSL,
        Modf=_SPLIT_WHOLE,
        ModfStruct=_SPLIT_WHOLE,
        Frexp=_SPLIT_EXPONENT,
        FrexpStruct=_SPLIT_EXPONENT,
    ),
    **plain(
        TRINARY,
        FMin3AMD=lambda a, b, c: np.fmin(np.fmin(a, b), c),
        FMax3AMD=lambda a, b, c: np.fmax(np.fmax(a, b), c),
        FMid3AMD=lambda a, b, c: _clamp(c, np.fmin(a, b), np.fmax(a, b)),
    ),
    **plain(
        OPENCL,
        rint=np.rint,
        round=_round_away,
        trunc=np.trunc,
        floor=np.floor,
        ceil=np.ceil,
        fabs=np.abs,
        copysign=np.copysign,
        sign=lambda x: np.where(np.isnan(x), 0, np.copysign(np.sign(x), x)),
        fdim=lambda x, y: np.where(x <= y, 0, x - y),
        fmod=np.fmod,
        fmin=np.fmin,
        fmin_common=np.fmin,
        fmax=np.fmax,
        fmax_common=np.fmax,
        minmag=lambda x, y: _by_magnitude(x, y, np.less, np.fmin),
        maxmag=lambda x, y: _by_magnitude(x, y, np.greater, np.fmax),
        fclamp=_clamp,
        mix=lambda x, y, a: x + (y - x) * a,
        step=_step,
        smoothstep=_smooth_step,
        fma=fused_multiply_add,
        mad=_multiply_add,
        ldexp=_scale,
        nextafter=lambda x, y: np.where(x == y, y, np.nextafter(x, y)),
        pow=_power,
    ),
    **named(
        OPENCL,
        modf=_SPLIT_WHOLE,
        frexp=_SPLIT_EXPONENT,
        fract=in_pairs(_fraction_and_floor),
        nan=lambda result: lambda code: np.full(code.shape, np.nan, result.dtype),
    ),
}
