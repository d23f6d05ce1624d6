"""What the entries of the table are made from.

An entry is a *maker*: given the type of the result, it returns the function that computes it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from spvnb.ir.semantics.values import Array, Numeric

Evaluator = Callable[..., Any]
Maker = Callable[[Any], Evaluator]
Reading = Callable[[Array], Array]
"""`signed` or `unsigned`."""

GLSL, OPENCL, TRINARY = "GLSL.std.450:", "OpenCL.std:", "SPV_AMD_shader_trinary_minmax:"
SIGNED = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def signed(a: Array) -> Array:
    return a.view(SIGNED[a.itemsize]) if a.dtype.kind == "u" else a


def unsigned(a: Array) -> Array:
    return a.view(UNSIGNED[a.itemsize]) if a.dtype.kind == "i" else a


def named(prefix: str, **makers: Maker) -> dict[str, Maker]:
    return {prefix + name: maker for name, maker in makers.items()}


def plain(prefix: str, **functions: Evaluator) -> dict[str, Maker]:
    """Entries whose result has the right type as it is."""
    return {prefix + name: _always(function) for name, function in functions.items()}


def _always(function: Evaluator) -> Maker:
    return lambda result: function


def on(reading: Reading, function: Evaluator) -> Maker:
    """A function of integers that are read with one sign. Its result is wrapped to the type."""

    def make(result: Numeric) -> Evaluator:
        dtype = result.dtype
        return lambda *operands: function(*map(reading, operands)).astype(dtype, copy=False)

    return make


def in_pairs(function: Evaluator) -> Maker:
    """A function with two results, which are wrapped or rounded to their types."""

    def make(result: tuple[Numeric, Numeric]) -> Evaluator:
        def evaluate(*operands: Array) -> tuple[Array, Array]:
            a, b = function(*operands)
            return a.astype(result[0].dtype, copy=False), b.astype(result[1].dtype, copy=False)

        return evaluate

    return make


def total(terms: Array) -> Array:
    """The sum over the first axis, in order. NumPy's own order depends on the number of lanes."""
    result: Array = terms[0]
    for at in range(1, len(terms)):
        result = result + terms[at]
    return result
