"""Relational and logical operations."""

from typing import Any

import numpy as np

from spvnb.ir.semantics.makers import UNSIGNED, Evaluator, Reading, plain, signed, unsigned
from spvnb.ir.semantics.values import Array


def _as(reading: Reading, test: np.ufunc) -> Evaluator:
    return lambda a, b: test(reading(a), reading(b))


def _of_bits(test: np.ufunc) -> Evaluator:
    return lambda a, b: test(a, b if a.dtype is b.dtype else b.view(a.dtype))


def _unless(test: Evaluator) -> Evaluator:
    return lambda a, b: ~test(a, b)


def _less_or_greater(a: Array, b: Array) -> Array:
    return (a < b) | (a > b)


def _ordered(a: Array, b: Array) -> Any:
    return np.logical_and(a == a, b == b)


def _is_normal(x: Array) -> Any:
    exponent = np.array(np.inf, x.dtype).view(UNSIGNED[x.itemsize])
    return np.logical_and(np.isfinite(x), x.view(exponent.dtype) & exponent)


_ORDERS = {
    "LessThan": np.less,
    "LessThanEqual": np.less_equal,
    "GreaterThan": np.greater,
    "GreaterThanEqual": np.greater_equal,
}
OPERATIONS = {
    **plain("OpS", **{name: _as(signed, test) for name, test in _ORDERS.items()}),
    **plain("OpU", **{name: _as(unsigned, test) for name, test in _ORDERS.items()}),
    **plain("OpFOrd", Equal=np.equal, NotEqual=_less_or_greater, **_ORDERS),
    **plain(
        "OpFUnord",
        Equal=_unless(_less_or_greater),
        NotEqual=np.not_equal,
        LessThan=_unless(np.greater_equal),
        LessThanEqual=_unless(np.greater),
        GreaterThan=_unless(np.less_equal),
        GreaterThanEqual=_unless(np.less),
    ),
    **plain(
        "Op",
        IEqual=_of_bits(np.equal),
        INotEqual=_of_bits(np.not_equal),
        LessOrGreater=_less_or_greater,
        Ordered=_ordered,
        Unordered=_unless(_ordered),
        IsNan=np.isnan,
        IsInf=np.isinf,
        IsFinite=np.isfinite,
        IsNormal=_is_normal,
        SignBitSet=np.signbit,
        Any=np.logical_or.reduce,
        All=np.logical_and.reduce,
        LogicalEqual=np.equal,
        LogicalNotEqual=np.not_equal,
        LogicalOr=np.logical_or,
        LogicalAnd=np.logical_and,
        LogicalNot=np.logical_not,
    ),
}
