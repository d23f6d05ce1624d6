"""Scalar arithmetic on bits, for kernels. A test holds it against `ir.semantics.table`.

It cannot ask that table. The walk that builds the value graph is one kernel, which cannot call
NumPy closures, and it cannot put folding off either: each result decides what the next node is.

A scalar is its bits in an `int64`, with zeros above its width. It is not worked out where the
specification leaves it undefined, nor for floats that are narrower than 32 bits.
"""

import math
from typing import Any

import numpy as np

from spvnb.grammar import Op
from spvnb.support.kernels import Index, kernel, subkernel

_ADD, _SUBTRACT, _MULTIPLY, _NEGATE, _NOT = Op.IAdd, Op.ISub, Op.IMul, Op.SNegate, Op.Not
_AND, _OR, _XOR = Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor
_BOTH, _EITHER, _DENY = Op.LogicalAnd, Op.LogicalOr, Op.LogicalNot
_LEFT, _RIGHT, _SIGNED_RIGHT = Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic
_UDIV, _UMOD, _SDIV, _SREM, _SMOD = Op.UDiv, Op.UMod, Op.SDiv, Op.SRem, Op.SMod
_UCONVERT, _SCONVERT, _FCONVERT = Op.UConvert, Op.SConvert, Op.FConvert
_U_TO_F, _S_TO_F, _F_TO_U, _F_TO_S = Op.ConvertUToF, Op.ConvertSToF, Op.ConvertFToU, Op.ConvertFToS
_FADD, _FSUB, _FMUL, _FDIV, _FNEGATE = Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FNegate
_SCALE_VECTOR, _SCALE_MATRIX = Op.VectorTimesScalar, Op.MatrixTimesScalar

_EXTENDED = [f"GLSL.std.450:{name}" for name in "SMin UMin SMax UMax SAbs FAbs Floor Ceil".split()]
_SMIN, _UMIN, _SMAX, _UMAX, _SABS, _FABS, _FLOOR, _CEIL = range(1 << 16, (1 << 16) + len(_EXTENDED))

LESS, EQUAL, GREATER, _UNORDERED, SIGNED, FLOAT = 1, 2, 4, 8, 16, 32
_RELATIONS = {
    "Equal": EQUAL,
    "NotEqual": LESS | GREATER,
    "LessThan": LESS,
    "LessThanEqual": LESS | EQUAL,
    "GreaterThan": GREATER,
    "GreaterThanEqual": GREATER | EQUAL,
}
_READINGS = {"Logical": 0, "I": 0, "U": 0, "S": SIGNED, "FOrd": FLOAT, "FUnord": FLOAT | _UNORDERED}
COMPARISONS = {
    getattr(Op, prefix + name): reading | relation
    for prefix, reading in _READINGS.items()
    for name, relation in _RELATIONS.items()
    if hasattr(Op, prefix + name)
}
"""By opcode: how it reads its operands, and for which of their orders it is true."""
_COMPARISONS = tuple(
    COMPARISONS.get(opcode, 0) for opcode in range(min(COMPARISONS), max(COMPARISONS) + 1)
)
_FIRST_COMPARISON = min(COMPARISONS)
_SIGN = -1 << 63


def extended_code(operation: str) -> int:
    """What `fold` takes in place of an opcode for an extended instruction that it knows; else 0."""
    return _SMIN + _EXTENDED.index(operation) if operation in _EXTENDED else 0


@subkernel
def _extended(bits: Index, width: Index) -> Index:
    return bits << 64 - width >> 64 - width


@subkernel
def _to_float(bits: Index, width: Index) -> Any:
    if width == 32:
        return np.float64(np.uint32(bits).view(np.float32))
    return np.int64(bits).view(np.float64)


@subkernel
def _from_float(value: Any, width: Index) -> Index:
    if width == 32:
        return np.int64(np.float32(value).view(np.uint32))
    return np.float64(value).view(np.int64)


@kernel
def fold(
    opcode: Index, a: Index, b: Index, width: Index, result_width: Index
) -> tuple[bool, Index]:
    """Whether the result is known, and its bits. `width` is that of `a`; `b` may be unused."""
    if not (0 < width <= 64 and 0 < result_width <= 64):
        return False, 0
    signed_a, signed_b = _extended(a, width), _extended(b, width)
    x, y = _to_float(a, width), _to_float(b, width)
    reads_float, gives_float = width % 32 == 0, result_width % 32 == 0
    place = opcode - _FIRST_COMPARISON
    test = _COMPARISONS[place] if 0 <= place < len(_COMPARISONS) else 0
    if test:
        if test & FLOAT:
            order = LESS if x < y else GREATER if x > y else EQUAL if x == y else _UNORDERED
            return reads_float, np.int64(test & order != 0)
        is_less = signed_a < signed_b if test & SIGNED else a ^ _SIGN < b ^ _SIGN
        return True, np.int64(test & (EQUAL if a == b else LESS if is_less else GREATER) != 0)

    is_known, is_float = True, False
    overflows = signed_a == -1 << width - 1 and signed_b == -1
    bits: Index = 0
    value: Any = 0.0
    if opcode == _ADD:
        bits = a + b
    elif opcode == _SUBTRACT:
        bits = a - b
    elif opcode == _MULTIPLY:
        bits = a * b
    elif opcode == _NEGATE:
        bits = -a
    elif opcode in (_NOT, _DENY):
        bits = ~a
    elif opcode in (_AND, _BOTH):
        bits = a & b
    elif opcode in (_OR, _EITHER):
        bits = a | b
    elif opcode == _XOR:
        bits = a ^ b
    elif opcode in (_LEFT, _RIGHT, _SIGNED_RIGHT) and 0 <= b < width:
        logical = np.int64(np.uint64(a) >> np.uint64(b))
        bits = a << b if opcode == _LEFT else logical if opcode == _RIGHT else signed_a >> b
    elif opcode in (_UDIV, _UMOD) and b != 0:
        quotient = np.int64(np.uint64(a) // np.uint64(b))
        bits = quotient if opcode == _UDIV else a - quotient * b
    elif opcode in (_SDIV, _SREM, _SMOD) and b != 0 and not overflows:
        modulus = signed_a % signed_b
        remainder = modulus - signed_b if modulus and (signed_a < 0) != (signed_b < 0) else modulus
        quotient = (signed_a - remainder) // signed_b
        bits = quotient if opcode == _SDIV else remainder if opcode == _SREM else modulus
    elif _SMIN <= opcode <= _UMAX:
        is_less = a ^ _SIGN < b ^ _SIGN if opcode in (_UMIN, _UMAX) else signed_a < signed_b
        bits = a if is_less == (opcode <= _UMIN) else b
    elif opcode == _SABS:
        bits = abs(signed_a)
    elif opcode in (_UCONVERT, _SCONVERT):
        bits = a if opcode == _UCONVERT else signed_a
    elif opcode in (_F_TO_U, _F_TO_S):
        limit = math.ldexp(1.0, min(result_width - (opcode == _F_TO_S), 63))
        is_known = reads_float and (-1 if opcode == _F_TO_U else -limit - 1) < x < limit
        bits = np.int64(x) if is_known else 0
    elif opcode in (_U_TO_F, _S_TO_F):
        is_float, is_known = True, width <= 32
        value = np.float64(a if opcode == _U_TO_F else signed_a)
    else:
        is_float, is_known = True, reads_float
        if opcode == _FADD:
            value = x + y
        elif opcode == _FSUB:
            value = x - y
        elif opcode in (_FMUL, _SCALE_VECTOR, _SCALE_MATRIX):
            value = x * y
        elif opcode == _FDIV and y != 0:
            value = x / y
        elif opcode in (_FNEGATE, _FCONVERT):
            value = x if opcode == _FCONVERT else -x
        elif _FABS <= opcode <= _CEIL:
            value = abs(x) if opcode == _FABS else np.floor(x) if opcode == _FLOOR else np.ceil(x)
        else:
            is_known = False
    if is_float:
        return is_known and gives_float, _from_float(value, result_width)
    return is_known, bits & -1 << result_width - 1 << 1 ^ bits


KEEPS_OTHER, DECIDES = 1, 2


@subkernel
def identity(opcode: Index, constant: Index, is_second: bool, width: Index) -> Index:
    """What one constant operand does: the result is the other operand, or that constant, or 0."""
    if constant == 0 and opcode in (_MULTIPLY, _AND, _BOTH):
        return DECIDES
    if constant == 1 and opcode == _EITHER:
        return DECIDES
    if constant == 0:
        is_neutral = opcode in (_ADD, _FADD, _OR, _XOR, _EITHER)
        is_neutral |= is_second and opcode in (_SUBTRACT, _FSUB, _LEFT, _RIGHT, _SIGNED_RIGHT)
    elif constant == 1:
        is_neutral = opcode in (_MULTIPLY, _BOTH) or (is_second and opcode in (_UDIV, _SDIV))
    else:
        is_neutral = opcode in (_FMUL, _SCALE_VECTOR, _SCALE_MATRIX) or (
            is_second and opcode == _FDIV
        )
        is_neutral &= width % 32 == 0 and _to_float(constant, width) == 1
    return KEEPS_OTHER if is_neutral else 0
