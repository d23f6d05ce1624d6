"""What is constant and what its value is, by the column, and how specialization changes that.

An integer instruction in a function whose operands are all constant is a constant too, as in the
byte addresses of HLSL. A specialization constant has its default.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import typed_bits
from spvnb.grammar import Op
from spvnb.grammar.opcodes import (
    FALSE_CONSTANTS,
    NUMBER_CONSTANTS,
    SETTABLE_CONSTANTS,
    TRUE_CONSTANTS,
    constant_opcodes,
)
from spvnb.ir.decorations import decorations_of
from spvnb.ir.folding import INTEGER_OPERATIONS, Folder, Scalar, number_bits
from spvnb.ir.names import names_at
from spvnb.support.arrays import Indices, Mask, Rows, indices
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.support.kernels import kernel

Specialization = Mapping[int, Scalar] | Mapping[str, Scalar] | Mapping[int | str, Scalar]

_VARIES, _FIXED, _SPECIALIZABLE = range(3)
_LISTED = 20


@per_batch
def _constness(batch: Batch) -> NDArray[np.int8]:
    """By row, and for row -1."""
    constants = constant_opcodes(batch.grammar)
    levels = np.full(len(batch.opcodes) + 1, _VARIES, np.int8)
    levels[batch.rows_of(*constants)] = _FIXED
    levels[batch.rows_of(*SETTABLE_CONSTANTS)] = _SPECIALIZABLE
    rows = indices(batch.rows_of(*{*constants} - {Op.Constant}, *INTEGER_OPERATIONS))
    operands = batch.operand_starts, batch.roles, batch.definitions
    _propagate(rows, *operands, batch.machine.is_id, levels)
    return levels


@kernel
def _propagate(
    rows: Indices,
    operand_starts: Indices,
    roles: NDArray[np.uint16],
    definitions: Indices,
    is_id: Mask,
    levels: NDArray[np.int8],
) -> None:
    for row in rows:
        level = max(levels[row], _FIXED)
        for operand in range(operand_starts[row] + 2, operand_starts[row + 1]):
            if is_id[roles[operand]]:
                if levels[definitions[operand]] == levels[row] == _VARIES:
                    break
                level = max(level, levels[definitions[operand]])
        else:
            levels[row] = level


def is_specializable(batch: Batch, rows: Rows) -> Mask:
    """For each of these rows: does a specialization constant set its value?"""
    return np.equal(_constness(batch)[rows], _SPECIALIZABLE)


def natural_numbers(batch: Batch, rows: Rows) -> NDArray[np.int64]:
    """The value of each of these rows, if it is a constant integer and not negative; else -1."""
    values = np.full(len(rows), -1, np.int64)
    is_literal = batch.has_opcode(rows, *NUMBER_CONSTANTS)
    formats, bits = typed_bits(batch, batch.operand_starts[rows[is_literal]] + 2)
    families, widths = formats >> 16, formats & 0xFFFF
    digits = np.clip(widths - (families == numbers.SIGNED), 0, 63).astype(np.uint64)
    fits = (bits >> digits == 0) & (families < numbers.FLOAT) & (widths <= 64)
    values[is_literal] = np.where(fits, bits.view(np.int64), -1)

    others = np.flatnonzero(~is_literal & (_constness(batch)[rows] != _VARIES))
    distinct, codes = np.unique(rows[others], return_inverse=True)
    folded = map(Folder(batch).value, distinct.tolist())
    values[others] = np.fromiter(map(as_natural, folded), np.int64)[codes]
    return values


def as_natural(value: object) -> int:
    """A folded value, if it is an integer that is not negative and fits an int64; else -1."""
    return value if type(value) is int and 0 <= value < 1 << 63 else -1


def fixed_naturals(batch: Batch, rows: Rows) -> NDArray[np.int64]:
    """`natural_numbers`, but -1 for one that specialization may change."""
    return natural_numbers(batch, np.where(is_specializable(batch, rows), -1, rows))


def scalar_values(batch: Batch, rows: Rows) -> NDArray[np.float64]:
    """The value of each of these constants as a float; NaN for a composite and an unknown."""
    values = np.full(len(rows), np.nan)
    values[batch.has_opcode(rows, *TRUE_CONSTANTS)] = 1
    values[batch.has_opcode(rows, *FALSE_CONSTANTS)] = 0
    literals = np.flatnonzero(batch.has_opcode(rows, *NUMBER_CONSTANTS))
    formats, bits = typed_bits(batch, batch.operand_starts[rows[literals]] + 2)
    is_folded = batch.has_opcode(rows, Op.ConstantNull, Op.SpecConstantOp)
    for number_format in np.unique(formats).tolist():
        chosen = formats == number_format
        if (typed := numbers.typed_values(number_format, bits[chosen])) is not None:
            with np.errstate(invalid="ignore"):
                values[literals[chosen]] = typed.astype(np.float64)
        elif number_format & 0xFFFF <= 64:
            is_folded[literals[chosen]] = True
    folded = map(Folder(batch).value, rows[is_folded].tolist())
    values[is_folded] = [each if _fits_float(each) else np.nan for each in folded]
    return values


def _fits_float(value: object) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1000)


def spec_constants(batch: Batch) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The rows of the constants that an application can set, and their SpecIds."""
    rows = batch.rows_of(*SETTABLE_CONSTANTS)
    spec_ids = decorations_of(batch, rows).values("SpecId")
    return rows[spec_ids >= 0], spec_ids[spec_ids >= 0]


def specialized(batch: Batch, given: Specialization) -> Batch:
    """One module with these defaults, given by SpecId or name. Every row stays where it is."""
    rows, spec_ids = spec_constants(batch)
    by_key: dict[int | str, list[int]] = {}
    names = names_at(batch, rows).to_pylist()
    for row, spec_id, name in zip(rows.tolist(), spec_ids.tolist(), names, strict=True):
        by_key.setdefault(spec_id, []).append(row)
        if name:
            by_key[name] = by_key[spec_id]
    changed = replace(batch, words=batch.words.copy(), opcodes=batch.opcodes.copy(), cache={})
    for key, value in given.items():
        if key not in by_key:
            hint = did_you_mean(str(key), [name for name in by_key if isinstance(name, str)])
            hint = hint or f"; it has {_listed(spec_ids.tolist(), names)}"
            raise NotFoundError(f"no specialization constant {key!r}{hint}", source=batch.names[0])
        for row in by_key[key]:
            try:
                _set_default(changed, row, value)
            except (ValueError, OverflowError) as error:
                is_number = batch.opcodes[row] == Op.SpecConstant
                held = numbers.format_name(int(batch.contexts[row])) if is_number else "bool"
                cause = f"specialization constant {key!r} is {held} and cannot be {value!r}"
                raise SpirvError(cause, source=batch.names[0]) from error
    return changed


def _listed(spec_ids: list[int], names: list[str | None]) -> str:
    """Such as `SpecId 0, 1 (COUNT), 2 (SCALE)`. Constants that share an id are listed once."""
    named = {spec_id: f" ({name})" for spec_id, name in zip(spec_ids, names, strict=True) if name}
    shown = [f"{spec_id}{named.get(spec_id, '')}" for spec_id in sorted(set(spec_ids))]
    more = ", ..." * (len(shown) > _LISTED)
    return f"SpecId {', '.join(shown[:_LISTED])}{more}" if shown else "none"


def _set_default(batch: Batch, row: int, value: object) -> None:
    """Raises `ValueError` for a value that the constant's type cannot hold."""
    if not isinstance(value, Real | np.bool_):
        raise ValueError(value)
    number = int(value) if isinstance(value, Integral | np.bool_) else float(value)
    start, size = int(batch.offsets[row]), len(batch.instruction_words(row))
    if batch.opcodes[row] != Op.SpecConstant:
        if number not in (0, 1):
            raise ValueError(value)
        batch.opcodes[row] = opcode = Op.SpecConstantTrue if number else Op.SpecConstantFalse
        batch.words[start] = size << 16 | opcode
        return
    number_format = int(batch.contexts[row])
    bits = number_bits(number_format, number)
    stored = numbers.number_value(number_format, bits)
    is_rounded = isinstance(stored, float) and math.isfinite(stored) == math.isfinite(number)
    if not number_format or not (stored == number or is_rounded):
        raise ValueError(value)
    if number_format >> 16 == numbers.SIGNED:  # a narrow one is sign-extended to the whole word
        bits = int(stored)
    batch.words[start + 3 : start + size] = [bits >> 32 * n & 0xFFFFFFFF for n in range(size - 3)]
