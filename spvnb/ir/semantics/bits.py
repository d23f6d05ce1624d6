"""Operations on bits. A shift by the width or more moves every bit out."""

from typing import Any

import numpy as np

from spvnb.ir.semantics.integers import wrapping
from spvnb.ir.semantics.makers import GLSL, OPENCL, Maker, Reading, named, on, signed, unsigned
from spvnb.ir.semantics.values import Array

_REVERSED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def _shift(reading: Reading, function: np.ufunc) -> Maker:
    def shift(base: Array, count: Array) -> Any:
        return function(base, count.astype(base.dtype, copy=False))

    return on(reading, shift)


def _low_bits(count: Array, like: Array) -> Any:
    return (1 << count.astype(like.dtype)) - 1


def _insert(base: Array, field: Array, offset: Array, count: Array) -> Any:
    offset = offset.astype(base.dtype)
    mask = _low_bits(count, base) << offset
    return base & ~mask | field << offset & mask


def _extract(base: Array, offset: Array, count: Array) -> Any:
    return base >> offset.astype(base.dtype) & _low_bits(count, base)


def _extract_signed(base: Array, offset: Array, count: Array) -> Any:
    sign = 1 << count.astype(base.dtype) - 1
    return (_extract(base, offset, count) ^ sign) - sign


def _reverse(a: Array) -> Array:
    octets = np.ascontiguousarray(a.byteswap()).view(np.uint8)
    return _REVERSED_BYTES.take(octets).view(a.dtype)


def _bit_length(a: Array) -> Any:
    for step in range(2 + a.itemsize.bit_length()):
        a = a | a >> (1 << step)
    return np.bitwise_count(a).view(np.int8)


def _trailing_zeros(a: Array) -> Any:
    return np.bitwise_count(~a & a - 1).view(np.int8)


def _rotate(a: Array, count: Array) -> Any:
    last = 8 * a.itemsize - 1
    return a << (count & last) | a >> (-count & last)


OPERATIONS = {
    **named(
        "Op",
        BitwiseAnd=wrapping(np.bitwise_and),
        BitwiseOr=wrapping(np.bitwise_or),
        BitwiseXor=wrapping(np.bitwise_xor),
        Not=on(unsigned, np.invert),
        ShiftLeftLogical=_shift(unsigned, np.left_shift),
        ShiftRightLogical=_shift(unsigned, np.right_shift),
        ShiftRightArithmetic=_shift(signed, np.right_shift),
        BitFieldInsert=on(unsigned, _insert),
        BitFieldUExtract=on(unsigned, _extract),
        BitFieldSExtract=on(unsigned, _extract_signed),
        BitReverse=on(unsigned, _reverse),
        BitCount=on(unsigned, np.bitwise_count),
    ),
    **named(
        GLSL,
        FindILsb=on(unsigned, lambda a: np.where(a, _trailing_zeros(a), -1)),
        FindUMsb=on(unsigned, lambda a: _bit_length(a) - 1),
        FindSMsb=on(signed, lambda a: _bit_length(np.maximum(a, ~a)) - 1),
    ),
    **named(
        OPENCL,
        clz=on(unsigned, lambda a: 8 * a.itemsize - _bit_length(a)),
        ctz=on(unsigned, _trailing_zeros),
        popcount=on(unsigned, np.bitwise_count),
        rotate=on(unsigned, _rotate),
    ),
}
