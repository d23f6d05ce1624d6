"""The one table of what each pure operation computes.

An evaluator takes the operands of a well-typed instruction in order: ids as values, and literal
words as integers. It writes to none of them, and raises for no values. Where the specification
leaves a result undefined it gives a fixed one. A lane's result does not depend on the other lanes.
Callers silence NumPy's warnings with `np.errstate(all="ignore")`.

The opcode, not the dtype, says whether integers are signed. The integer operations that a constant
may use also take Python's integers (the dtype `object`), which stand for any other width.

The evaluator of one of `effects.RESULT_BY_POINTER` leaves the pointer out and gives both results,
so ask for it with both types.
"""

from collections.abc import Callable

from spvnb.ir.semantics import (
    bits,
    comparisons,
    conversions,
    floats,
    integers,
    linear_algebra,
    opencl_math,
    selection,
)
from spvnb.ir.semantics.values import Value, ValueType

_MAKERS = {
    **integers.OPERATIONS,
    **bits.OPERATIONS,
    **comparisons.OPERATIONS,
    **conversions.OPERATIONS,
    **floats.OPERATIONS,
    **opencl_math.OPERATIONS,
    **linear_algebra.OPERATIONS,
    **selection.OPERATIONS,
}
NAMES = frozenset((*_MAKERS, *conversions.DECORATED))


def evaluator(
    name: str, result: ValueType, *, rounding: str | None = None, saturated: bool = False
) -> Callable[..., Value] | None:
    """The function that computes an operation, or None if the table does not know it.

    `name` is as in "OpFAdd" or "GLSL.std.450:Sin", and `result` is the type to give. A conversion
    follows `rounding` ("RTE", "RTZ", "RTP" or "RTN") and `saturated`, its decorations.
    """
    if name in conversions.DECORATED:
        return conversions.DECORATED[name](result, rounding, saturated)
    return _MAKERS[name](result) if name in _MAKERS else None
