"""The values of constants, with specialization constants and their expressions folded.

An integer has the sign of its type, a float is rounded to its type, and a composite is a tuple.
What the specification leaves undefined (dividing by zero, shifting too far) and what only a driver
knows (pointers, the length of a cooperative matrix) is None.
"""

import math
import operator
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from spvnb.binary import numbers
from spvnb.grammar import Op, enumerant
from spvnb.ir.index import Instruction, ModuleIndex, join_words
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean

Scalar = bool | int | float
Value = Scalar | tuple["Value", ...] | None
Specialization = Mapping[int, Scalar] | Mapping[str, Scalar] | Mapping[int | str, Scalar]

_SPEC_ID = enumerant("Decoration", "SpecId")
_SETTABLE = (Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse)
_COMPOSITES = (Op.ConstantComposite, Op.SpecConstantComposite)
_REPLICATED = (Op.ConstantCompositeReplicateEXT, Op.SpecConstantCompositeReplicateEXT)
_COMPOUND = frozenset((*_COMPOSITES, *_REPLICATED, Op.SpecConstantOp))
_ID_OPERANDS = {Op.CompositeExtract: 1, Op.CompositeInsert: 2, Op.VectorShuffle: 2}
"""How many ids come before the literals, for the operations that have any."""
_LONGEST_FILL = 1 << 12
_SMALLEST_HALF = 2.0**-14


def _divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _quantize(value: float) -> float:
    return math.copysign(0, value) if abs(value) < _SMALLEST_HALF else float(np.float16(value))


def _operations(**functions: Callable[..., Any]) -> dict[int, Callable[..., Any]]:
    return {getattr(Op, name): function for name, function in functions.items()}


_ORDERS = {
    "LessThan": operator.lt,
    "GreaterThan": operator.gt,
    "LessThanEqual": operator.le,
    "GreaterThanEqual": operator.ge,
}
_ON_SIGNED = _operations(
    SConvert=int,
    ConvertSToF=float,
    SNegate=operator.neg,
    SDiv=_divide,
    SRem=lambda a, b: a - b * _divide(a, b),
    SMod=operator.mod,
    ShiftRightArithmetic=operator.rshift,
    **{f"S{name}": test for name, test in _ORDERS.items()},
)
_ON_UNSIGNED = _operations(
    UConvert=int,
    ConvertUToF=float,
    Not=operator.invert,
    IAdd=operator.add,
    ISub=operator.sub,
    IMul=operator.mul,
    UDiv=operator.floordiv,
    UMod=operator.mod,
    ShiftRightLogical=operator.rshift,
    ShiftLeftLogical=operator.lshift,
    BitwiseOr=operator.or_,
    BitwiseXor=operator.xor,
    BitwiseAnd=operator.and_,
    IEqual=operator.eq,
    INotEqual=operator.ne,
    **{f"U{name}": test for name, test in _ORDERS.items()},
)
_ON_OTHERS = _operations(
    LogicalOr=operator.or_,
    LogicalAnd=operator.and_,
    LogicalNot=operator.not_,
    LogicalEqual=operator.eq,
    LogicalNotEqual=operator.ne,
    Select=lambda condition, a, b: a if condition else b,
    FConvert=float,
    QuantizeToF16=_quantize,
    ConvertFToS=int,
    ConvertFToU=int,
    FNegate=operator.neg,
    FAdd=operator.add,
    FSub=operator.sub,
    FMul=operator.mul,
    FDiv=lambda a, b: float(np.float64(a) / b),
    FRem=math.fmod,
    FMod=operator.mod,
)
_SHIFTS = (Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic)


def number_bits(number_format: int, value: Scalar) -> int:
    """The bits that stand for `value`, wrapped or rounded to the format."""
    if number_format >> 16 < numbers.FLOAT:
        return int(value) & (1 << (number_format & 0xFFFF)) - 1
    dtype = numbers.format_dtype(number_format)
    if dtype is None:
        raise ValueError("the float's encoding is not known")
    with np.errstate(over="ignore"):
        return int(np.array(float(value)).astype(dtype).view(f"u{dtype.itemsize}"))


def number_format_of(index: ModuleIndex, type_id: int) -> int:
    """The format of a scalar type or of a vector's components; 0 if they are not numbers."""
    declared = index.definition(type_id)
    if declared and declared.opcode in (Op.TypeVector, Op.TypeVectorIdEXT):
        declared = index.definition(declared.words[2])
    if declared and declared.opcode == Op.TypeInt:
        return numbers.int_format(*declared.words[2:4])
    if declared and declared.opcode == Op.TypeFloat:
        return numbers.float_format(*declared.words[2:4])
    return 0


def spec_constants(index: ModuleIndex) -> list[tuple[int, Instruction]]:
    """The constants that an application can set, each after its SpecId."""
    return [
        (spec_id[0], constant)
        for constant in index.all_of(*_SETTABLE)
        if (spec_id := index.decorations.get(constant.words[2], {}).get(_SPEC_ID))
    ]


def specialized(index: ModuleIndex, given: Specialization) -> dict[int, Scalar]:
    """By result id, the values given by SpecId or name. Refuses one that its type cannot hold."""
    by_key: dict[int | str, list[Instruction]] = {}
    for spec_id, constant in spec_constants(index):
        by_key.setdefault(spec_id, []).append(constant)
        if name := index.names.get(constant.words[2]):
            by_key[name] = by_key[spec_id]
    values = {}
    for key, value in given.items():
        if key not in by_key:
            hint = did_you_mean(str(key), [name for name in by_key if isinstance(name, str)])
            hint = hint or f"; it has {', '.join(map(repr, list(by_key)[:20])) or 'none'}"
            raise NotFoundError(
                f"no specialization constant {key!r}{hint}", source=index.batch.names[0]
            )
        for constant in by_key[key]:
            try:
                values[constant.words[2]] = _checked(index, constant, value)
            except (ValueError, OverflowError) as error:
                wanted = f"specialization constant {key!r} is {index.type_name(constant.words[1])}"
                raise SpirvError(
                    f"{wanted} and cannot be {value!r}", source=index.batch.names[0]
                ) from error
    return values


def _checked(index: ModuleIndex, constant: Instruction, value: object) -> Scalar:
    if isinstance(value, np.bool_):
        value = bool(value)
    if isinstance(value, Real):
        number = int(value) if isinstance(value, Integral) else float(value)
        if constant.opcode != Op.SpecConstant:
            if number in (0, 1):
                return bool(number)
        elif number_format := number_format_of(index, constant.words[1]):
            stored = numbers.number_value(number_format, number_bits(number_format, number))
            rounded = isinstance(stored, float) and math.isfinite(stored) == math.isfinite(number)
            if stored == number or rounded:
                return stored
    raise ValueError(value)


class Constants:
    """Folds each constant once, on demand. `given` replaces defaults, by result id."""

    def __init__(self, index: ModuleIndex, given: Mapping[int, Scalar] | None = None) -> None:
        self._index = index
        self._values: dict[int, Value] = dict(given or {})
        self._specializable: set[int] = set(self._values)

    def value(self, result_id: int) -> Value:
        values, pending, opened = self._values, [result_id], set()
        while result_id not in values:
            current = pending[-1]
            constant = self._index.definition(current)
            operands = _operand_ids(constant) if constant and constant.opcode in _COMPOUND else ()
            if operands and current not in opened:  # opened once only, so that a cycle ends
                opened.add(current)
                pending += [operand for operand in operands if operand not in values]
                continue
            pending.pop()
            if current not in values:
                values[current] = constant and self._fold(constant, operands)
                settable = constant and constant.opcode in _SETTABLE
                if settable or not self._specializable.isdisjoint(operands):
                    self._specializable.add(current)
        return values[result_id]

    def count(self, result_id: int) -> int | None:
        """The value, if it is an integer that is not negative."""
        value = self._values[result_id] if result_id in self._values else self.value(result_id)
        return value if type(value) is int and value >= 0 else None

    def is_specializable(self, result_id: int) -> bool:
        """Whether the value depends on a specialization constant."""
        self.value(result_id)
        return result_id in self._specializable

    def _fold(self, constant: Instruction, operands: tuple[int, ...]) -> Value:
        _, opcode, words = constant
        if opcode in (Op.Constant, Op.SpecConstant):
            bits = words[3] if len(words) == 4 else join_words(words[3:])
            return numbers.number_value(int(self._index.batch.contexts[constant.position]), bits)
        if opcode == Op.ConstantNull:
            return self._zero(words[1])
        if opcode not in _COMPOUND:
            return self._index.scalar(words[2]) if len(words) > 2 else None
        values = tuple(map(self._values.get, operands))
        if opcode in _COMPOSITES:
            return values
        if opcode in _REPLICATED:
            return self._filled(words[1], values[0])
        try:
            with np.errstate(all="ignore"):
                return self._operate(words, operands, values)
        except (ArithmeticError, LookupError, TypeError, ValueError):  # undefined, or ill-typed
            return None

    def _filled(self, type_id: int, part: Value) -> Value:
        declared = self._index.definition(type_id)
        length: Value = None
        if declared and declared.opcode in (Op.TypeVector, Op.TypeMatrix):
            length = declared.words[3]
        elif declared and declared.opcode in (Op.TypeArray, Op.TypeVectorIdEXT):
            length = self._values.get(declared.words[3], self._index.scalar(declared.words[3]))
        return (part,) * length if isinstance(length, int) and length <= _LONGEST_FILL else None

    def _zero(self, type_id: int) -> Value:
        """Of a scalar or a vector. Larger null constants are only ever extracted from."""
        declared = self._index.definition(type_id)
        zero = numbers.number_value(number_format_of(self._index, type_id), 0)
        if declared and declared.opcode in (Op.TypeBool, Op.TypeInt, Op.TypeFloat):
            return False if declared.opcode == Op.TypeBool else zero
        return (
            self._filled(type_id, zero) if declared and declared.opcode == Op.TypeVector else None
        )

    def _operate(self, words: list[int], operands: tuple[int, ...], values: Any) -> Value:
        opcode, literals = words[3], words[4 + len(operands) :]
        sources: list[Any] = [self._index.definition(operand) for operand in operands]
        if None in sources:
            return None
        result: Value
        if opcode == Op.CompositeExtract:
            if sources[0].opcode == Op.ConstantNull:
                return self._zero(words[1])
            result = _descend(values[0], literals)[-1]
        elif opcode == Op.CompositeInsert:
            result, holders = values[0], _descend(values[1], literals)[:-1]
            for holder, at in zip(reversed(holders), reversed(literals), strict=True):
                result = (*holder[:at], result, *holder[at + 1 :])
        elif opcode == Op.VectorShuffle:
            both = (*values[0], *values[1])
            result = tuple(both[at] if at < len(both) else None for at in literals)
        elif opcode == Op.Select and isinstance(values[0], bool):
            result = values[1] if values[0] else values[2]
        else:
            formats = [number_format_of(self._index, source.words[1]) for source in sources]
            target = number_format_of(self._index, words[1])
            if not isinstance(values[0], tuple):
                return _apply(opcode, values, formats, target)
            result = tuple(_apply(opcode, x, formats, target) for x in zip(*values, strict=True))
        return result


def _operand_ids(constant: Instruction) -> tuple[int, ...]:
    if constant.opcode != Op.SpecConstantOp:
        return tuple(constant.words[3:])
    return tuple(constant.words[4:][: _ID_OPERANDS.get(constant.words[3])])


def _descend(composite: Any, path: list[int]) -> list[Any]:
    parts = [composite]
    for at in path:
        parts.append(parts[-1][at])
    return parts


def _apply(opcode: int, values: Any, formats: list[int], target: int) -> Value:
    """One operation on scalars. The opcode, not the type, says whether they are signed."""
    if not all(isinstance(value, Scalar) for value in values):
        return None
    if opcode == Op.Bitcast and formats[0] & 0xFFFF == target & 0xFFFF:
        return numbers.number_value(target, number_bits(formats[0], values[0]))
    if opcode in _SHIFTS and not 0 <= values[1] < formats[0] & 0xFFFF:
        return None
    if function := _ON_SIGNED.get(opcode) or _ON_UNSIGNED.get(opcode):
        views = [numbers.int_format(each & 0xFFFF, opcode in _ON_SIGNED) for each in formats]
        result = function(*map(numbers.number_value, views, values))
    else:
        result = _ON_OTHERS[opcode](*values)
    return numbers.number_value(target, number_bits(target, result)) if target else bool(result)
