"""The value of one constant, with its expression folded. `constants` has them by the column.

An integer has the sign of its type, a float is rounded to its type, and a composite is a tuple.
What the specification leaves undefined (dividing by zero, shifting too far) and what only a driver
knows (pointers, the length of a cooperative matrix) is None. The arithmetic is `semantics.table`'s.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import (
    COMPOSITE_CONSTANTS,
    FALSE_CONSTANTS,
    NUMBER_CONSTANTS,
    REPLICATED_CONSTANTS,
    TRUE_CONSTANTS,
    VECTOR_TYPES,
)
from spvnb.ir.semantics.values import Numeric


@dataclass(frozen=True)
class Filled:
    """A composite with one value in every part but those `changed`. It may be of any length."""

    part: "Value"
    changed: dict[int, "Value"] = field(default_factory=dict)


class _Zero:
    """A null constant, or a part of one, whose type is not looked at yet."""


Scalar = bool | int | float
Value = Scalar | tuple["Value", ...] | Filled | _Zero | None

_ZERO = _Zero()
_LONGEST_VECTOR = 1 << 12


def _operations(names: str) -> dict[int, str]:
    return {getattr(Op, name): f"Op{name}" for name in names.split()}


_ON_SIGNED = _operations(
    """SConvert ConvertSToF SNegate SDiv SRem SMod ShiftRightArithmetic
    SLessThan SGreaterThan SLessThanEqual SGreaterThanEqual"""
)
_ON_UNSIGNED = _operations(
    """UConvert ConvertUToF Not IAdd ISub IMul UDiv UMod ShiftRightLogical ShiftLeftLogical
    BitwiseOr BitwiseXor BitwiseAnd IEqual INotEqual
    ULessThan UGreaterThan ULessThanEqual UGreaterThanEqual"""
)
_ON_OTHERS = _operations(
    """LogicalOr LogicalAnd LogicalNot LogicalEqual LogicalNotEqual Select FConvert QuantizeToF16
    ConvertFToS ConvertFToU FNegate FAdd FSub FMul FDiv FRem FMod"""
)
_NAMES = _ON_SIGNED | _ON_UNSIGNED | _ON_OTHERS
_SHIFTS = (Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic)
_SIGNED_DIVISIONS = (Op.SDiv, Op.SRem, Op.SMod)
_DIVISIONS = (*_SIGNED_DIVISIONS, Op.UDiv, Op.UMod, Op.FRem, Op.FMod)
_TO_INTEGER = (Op.ConvertFToS, Op.ConvertFToU)
INTEGER_OPERATIONS = (*_ON_SIGNED, *_ON_UNSIGNED, Op.Bitcast, Op.CopyObject)
"""The instructions of functions that are folded, as an index may be made of them."""
_WITH_OPERANDS = frozenset(
    (*COMPOSITE_CONSTANTS, *REPLICATED_CONSTANTS, Op.SpecConstantOp, *INTEGER_OPERATIONS)
)


def number_bits(number_format: int, value: Scalar) -> int:
    """The bits that stand for `value`, wrapped or rounded to the format."""
    if number_format >> 16 < numbers.FLOAT:
        return int(value) & (1 << (number_format & 0xFFFF)) - 1
    dtype = _dtype(number_format)
    with np.errstate(all="ignore"):
        return int(np.array(float(value)).astype(dtype).view(f"u{dtype.itemsize}"))


def type_format(batch: Batch, row: int) -> int:
    """The format of the integer or float type in this row; 0 for any other, and for row -1."""
    if row < 0 or batch.opcodes[row] not in (Op.TypeInt, Op.TypeFloat):
        return 0
    format_of = numbers.int_format if batch.opcodes[row] == Op.TypeInt else numbers.float_format
    return format_of(*batch.instruction_words(row)[2:4])


class Folder:
    """Folds each constant of a batch once, on demand."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._opcodes = batch, batch.opcodes.data
        self._starts, self._definitions = batch.operand_starts.data, batch.definitions.data
        self._is_id, self._roles = batch.machine.is_id.data, batch.roles.data
        self._values, self._formats = _folded(batch), dict[int, int]()

    def value(self, row: int) -> Value:
        values, pending, opened = self._values, [row], set()
        while row not in values:
            current = pending[-1]
            operands = self._operands(current)
            if operands and current not in opened:  # opened once only, so that a cycle ends
                opened.add(current)
                pending += [operand for operand in operands if operand not in values]
            elif pending.pop() not in values:
                values[current] = self._fold(current, operands)
        return values[row]

    def _operands(self, row: int) -> list[int]:
        if self._opcodes[row] not in _WITH_OPERANDS:
            return []
        is_id, roles = self._is_id, self._roles
        operands = range(self._starts[row] + 2, self._starts[row + 1])
        return [self._definitions[each] for each in operands if is_id[roles[each]]]

    def _definition(self, row: int, slot: int) -> int:
        return self._definitions[self._starts[row] + slot]

    def _format(self, row: int) -> int:
        """That of a scalar result or of a vector's components; 0 if they are not numbers."""
        declared = self._definition(row, 0)
        if declared >= 0 and self._opcodes[declared] in VECTOR_TYPES:
            declared = self._definition(declared, 1)
        if declared not in self._formats:
            self._formats[declared] = type_format(self._batch, declared)
        return self._formats[declared]

    def _fold(self, row: int, operands: list[int]) -> Value:
        opcode, words = self._opcodes[row], self._batch.instruction_words(row)
        if opcode in NUMBER_CONSTANTS:
            bits = numbers.join_words(words[3:])
            return numbers.number_value(self._batch.contexts.item(row), bits)
        if opcode in TRUE_CONSTANTS or opcode in FALSE_CONSTANTS:
            return opcode in TRUE_CONSTANTS
        if opcode == Op.ConstantNull:
            return self._spelt_out(row, _ZERO)
        if opcode not in _WITH_OPERANDS:
            return None
        values = tuple(map(self._values.get, operands))
        if opcode in COMPOSITE_CONSTANTS:
            return values
        if opcode in REPLICATED_CONSTANTS:
            return self._spelt_out(row, Filled(values[0]))
        if opcode == Op.SpecConstantOp:
            opcode, words = words[3], words[1:]
        try:
            return self._operate(row, opcode, operands, values, words[3 + len(operands) :])
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            return None  # It is undefined, or ill-typed.

    def _spelt_out(self, row: int, value: Value) -> Value:
        """A scalar or a vector has a plain value. Larger composites are only ever taken apart."""
        declared = self._definition(row, 0)
        if declared < 0 or not isinstance(value, Filled | _Zero):
            return value if declared >= 0 else None
        number_format, opcode = self._format(row), self._opcodes[declared]
        zero = numbers.number_value(number_format, 0) if number_format else False
        if opcode in (Op.TypeBool, Op.TypeInt, Op.TypeFloat):
            return zero if value is _ZERO else None
        if opcode not in VECTOR_TYPES:
            return value
        length: Value = self._batch.instruction_words(declared)[3]
        if opcode == Op.TypeVectorIdEXT:
            constant = self._definition(declared, 2)
            is_literal = constant >= 0 and self._opcodes[constant] in NUMBER_CONSTANTS
            length = self.value(constant) if is_literal else self._values.get(constant)
        if not isinstance(length, int) or length > _LONGEST_VECTOR:
            return None
        parts = (_part(value, at) for at in range(length))
        return tuple(zero if part is _ZERO else part for part in parts)

    def _operate(
        self, row: int, opcode: int, operands: list[int], values: Any, literals: list[int]
    ) -> Value:
        result: Value
        if opcode == Op.CompositeExtract:
            result = self._spelt_out(row, _descend(values[0], literals)[-1])
        elif opcode == Op.CompositeInsert:
            result, wholes = values[0], _descend(values[1], literals)[:-1]
            for whole, at in zip(reversed(wholes), reversed(literals), strict=True):
                result = _with_part(whole, at, result)
        elif opcode == Op.VectorShuffle:
            both = (*values[0], *values[1])
            result = tuple(both[at] if at < len(both) else None for at in literals)
        elif opcode == Op.CopyObject:
            result = values[0]
        elif opcode == Op.Select and isinstance(values[0], bool):
            result = values[1] if values[0] else values[2]
        elif None in values:
            result = None
        else:
            formats, target = list(map(self._format, operands)), self._format(row)
            if not isinstance(values[0], tuple):
                return _apply(opcode, values, formats, target)
            result = tuple(_apply(opcode, x, formats, target) for x in zip(*values, strict=True))
        return result


@per_batch
def _folded(batch: Batch) -> dict[int, Value]:
    return {-1: None}


def _part(whole: Any, at: int) -> Any:
    if isinstance(whole, Filled):
        return whole.changed.get(at, whole.part)
    return whole if whole is _ZERO else whole[at]


def _with_part(whole: Any, at: int, part: Value) -> Value:
    if isinstance(whole, Filled):
        return Filled(whole.part, whole.changed | {at: part})
    return Filled(whole, {at: part}) if whole is _ZERO else (*whole[:at], part, *whole[at + 1 :])


def _descend(composite: Any, path: list[int]) -> list[Any]:
    parts = [composite]
    for at in path:
        parts.append(_part(parts[-1], at))
    return parts


def _dtype(number_format: int) -> np.dtype[Any]:
    """Integers are held as Python's, which serve for every width."""
    if number_format >> 16 < numbers.FLOAT:
        return np.dtype(object if number_format else bool)
    if (dtype := numbers.format_dtype(number_format)) is None:
        raise ValueError("the float's encoding is not known")
    return dtype


@lru_cache(maxsize=1 << 10)
def _on_scalars(opcode: int, formats: tuple[int, ...], target: int) -> Callable[..., Any]:
    from spvnb.ir.semantics.table import evaluator  # Most modules have nothing to fold.

    evaluate: Any = evaluator(_NAMES[opcode], Numeric(_dtype(target)))
    dtypes: list[Any] = list(map(_dtype, formats))
    if opcode in (Op.ConvertSToF, Op.ConvertUToF):
        dtypes = [None]  # NumPy's own integers are rounded once, and Python's twice.

    @np.errstate(all="ignore")
    def on_one_lane(values: Any) -> Any:
        return evaluate(*map(np.array, zip(values), dtypes)).item()

    return on_one_lane


def _is_undefined(opcode: int, values: Any, width: int) -> bool:
    if opcode in _SHIFTS:
        return not 0 <= values[1] < width
    if opcode in _SIGNED_DIVISIONS and values == (-1 << width - 1, -1):
        return True
    return opcode in _DIVISIONS and not values[1]


def _apply(opcode: int, values: Any, formats: Sequence[int], target: int) -> Value:
    """One operation on scalars. The opcode, not the type, says whether they are signed."""
    if not {bool, int, float}.issuperset(map(type, values)):
        return None
    width = formats[0] & 0xFFFF
    if opcode == Op.Bitcast and width == target & 0xFFFF:
        return numbers.number_value(target, number_bits(formats[0], values[0]))
    if opcode not in _ON_OTHERS:
        views = [numbers.int_format(each & 0xFFFF, opcode in _ON_SIGNED) for each in formats]
        values = tuple(map(numbers.number_value, views, values))
    if _is_undefined(opcode, values, width):
        return None
    result = _on_scalars(opcode, tuple(formats), target)(values)
    if opcode in _TO_INTEGER:
        view = numbers.int_format(target & 0xFFFF, opcode == Op.ConvertFToS)
        if numbers.number_value(view, result) != result:
            return None
    return numbers.number_value(target, number_bits(target, result)) if target else bool(result)
