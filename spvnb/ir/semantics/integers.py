"""Integer arithmetic. A quotient by zero is zero, and one that overflows wraps."""

from typing import Any

import numpy as np

from spvnb.ir.semantics.conversions import bitcast
from spvnb.ir.semantics.makers import (
    GLSL,
    OPENCL,
    TRINARY,
    Evaluator,
    Maker,
    Reading,
    in_pairs,
    named,
    on,
    signed,
    total,
    unsigned,
)
from spvnb.ir.semantics.values import Array, Numeric

_PACKED = Numeric(np.dtype(np.uint8), (4,))


def wrapping(function: np.ufunc) -> Maker:
    """A function of two integers whose bits do not depend on their signs."""

    def make(result: Numeric) -> Evaluator:
        dtype = result.dtype

        def evaluate(a: Array, b: Array) -> Any:
            if a.dtype is b.dtype is dtype:
                return function(a, b)
            return function(a.view(dtype), b.view(dtype))

        return evaluate

    return make


def _divide(a: Array, b: Array) -> Any:
    """Toward zero, where NumPy rounds down."""
    quotient = a // b
    return quotient + ((quotient < 0) & (quotient * b != a))


def _widened(a: Array) -> Array:
    """With twice the bits or more. Beyond 64, only Python's integers will do."""
    return a.astype(object if a.itemsize == 8 else f"{a.dtype.kind}8")


def _saturated(wide: Array, like: Array) -> Any:
    limits = np.iinfo(like.dtype)
    return np.minimum(np.maximum(wide, limits.min), limits.max).astype(like.dtype)


def _add_saturated(a: Array, b: Array) -> Any:
    return _saturated(_widened(a) + _widened(b), a)


def _high_product(a: Array, b: Array) -> Any:
    return (_widened(a) * _widened(b) >> 8 * a.itemsize).astype(a.dtype)


def _add_with_carry(a: Array, b: Array) -> tuple[Array, Array]:
    low = unsigned(a) + unsigned(b)
    return low, low < unsigned(a)


def _extended_product(reading: Reading) -> Maker:
    return in_pairs(lambda a, b: (a * b, _high_product(reading(a), reading(b))))


def _upsample(result: Numeric) -> Evaluator:
    dtype = result.dtype
    return lambda high, low: high.astype(dtype) << 8 * low.itemsize | unsigned(low).astype(dtype)


def _dot(first: Reading, second: Reading) -> Maker:
    def make(result: Numeric) -> Evaluator:
        dtype, unpack = result.dtype, bitcast(_PACKED)

        def evaluate(a: Array, b: Array, packed_format: int = 0) -> Array:
            if a.ndim == 1:
                a, b = unpack(a), unpack(b)
            return total(first(a).astype(dtype) * second(b).astype(dtype))

        return evaluate

    return make


def _accumulated_dot(first: Reading, second: Reading) -> Maker:
    def make(result: Numeric) -> Evaluator:
        dot, add = _dot(first, second)(result), on(first, _add_saturated)(result)
        return lambda a, b, accumulator, packed_format=0: add(dot(a, b), accumulator)

    return make


def _clamp(x: Array, low: Array, high: Array) -> Any:
    return np.minimum(np.maximum(x, low), high)


def _of_either_sign(
    prefix: str, letters: tuple[str, str], **functions: Evaluator
) -> dict[str, Maker]:
    return {
        prefix + letter + name: on(reading, function)
        for letter, reading in zip(letters, (signed, unsigned), strict=True)
        for name, function in functions.items()
    }


OPERATIONS = {
    **named(
        "Op",
        IAdd=wrapping(np.add),
        ISub=wrapping(np.subtract),
        IMul=wrapping(np.multiply),
        SNegate=on(signed, np.negative),
        UDiv=on(unsigned, np.floor_divide),
        UMod=on(unsigned, np.remainder),
        SDiv=on(signed, _divide),
        SRem=on(signed, lambda a, b: a - b * _divide(a, b)),
        SMod=on(signed, np.remainder),
        IAddCarry=in_pairs(_add_with_carry),
        ISubBorrow=in_pairs(lambda a, b: (a - b, unsigned(a) < unsigned(b))),
        UMulExtended=_extended_product(unsigned),
        SMulExtended=_extended_product(signed),
        SDot=_dot(signed, signed),
        UDot=_dot(unsigned, unsigned),
        SUDot=_dot(signed, unsigned),
        SDotAccSat=_accumulated_dot(signed, signed),
        UDotAccSat=_accumulated_dot(unsigned, unsigned),
        SUDotAccSat=_accumulated_dot(signed, unsigned),
    ),
    **named(GLSL, SAbs=on(signed, np.abs), SSign=on(signed, np.sign)),
    **_of_either_sign(GLSL, ("S", "U"), Min=np.minimum, Max=np.maximum, Clamp=_clamp),
    **_of_either_sign(
        TRINARY,
        ("S", "U"),
        Min3AMD=lambda a, b, c: np.minimum(np.minimum(a, b), c),
        Max3AMD=lambda a, b, c: np.maximum(np.maximum(a, b), c),
        Mid3AMD=lambda a, b, c: _clamp(c, np.minimum(a, b), np.maximum(a, b)),
    ),
    **_of_either_sign(
        OPENCL,
        ("s_", "u_"),
        min=np.minimum,
        max=np.maximum,
        clamp=_clamp,
        abs=np.abs,
        abs_diff=lambda a, b: np.maximum(a, b) - np.minimum(a, b),
        add_sat=_add_saturated,
        hadd=lambda a, b: (a >> 1) + (b >> 1) + (a & b & 1),
        rhadd=lambda a, b: (a >> 1) + (b >> 1) + ((a | b) & 1),
        mul_hi=_high_product,
        mad_hi=lambda a, b, c: _high_product(a, b) + c,
        mad_sat=lambda a, b, c: _saturated(_widened(a) * _widened(b) + _widened(c), a),
        mul24=np.multiply,
        mad24=lambda a, b, c: a * b + c,
    ),
    **named(
        OPENCL,
        s_sub_sat=on(signed, lambda a, b: _saturated(_widened(a) - _widened(b), a)),
        u_sub_sat=on(unsigned, lambda a, b: a - np.minimum(a, b)),
        s_upsample=_upsample,
        u_upsample=_upsample,
    ),
}
