"""Values as lists of scalars, and the part of such a list that indices select.

A type with more than `MAX_SCALARS` is a *lump*: it counts as one scalar, whose parts are not told
apart. So do pointers, images and all else that has no parts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import CHAINS, VECTOR_TYPES
from spvnb.ir.constants import fixed_naturals, is_specializable
from spvnb.ir.types import pointee_types, result_type_rows, types
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup, spans_of_length
from spvnb.support.errors import MAX_TYPE_DEPTH
from spvnb.support.kernels import kernel

MAX_SCALARS = 128
NO_INDEX, MANY_INDICES = -1, -2


class Shapes(NamedTuple):
    """By the number of a type."""

    counts: Indices
    """How many scalars it has."""
    is_split: Mask
    """Are its parts told apart?"""
    bit_widths: Indices
    """Of a number, or of each in a vector or matrix; 1 for a bool, and 0 for what is no data."""
    member_offsets: Indices
    """By member number: how many scalars come before it."""


@per_batch
def shapes(batch: Batch) -> Shapes:
    every = types(batch)
    lengths = np.where(is_specializable(batch, every.length_rows), -1, every.lengths)
    bit_widths = np.where(np.diff(every.parts.starts) > 0, 32, 0).astype(np.int32)
    bit_widths[every.numbers[batch.rows_of(Op.TypeBool)]] = 1
    numeric = batch.rows_of(Op.TypeInt, Op.TypeFloat)
    bit_widths[every.numbers[numeric]] = np.minimum(batch.word_at(numeric, 2), 1 << 16)
    for opcodes in (VECTOR_TYPES, (Op.TypeMatrix,)):
        wholes = every.numbers[batch.rows_of(*opcodes)]
        bit_widths[wholes] = lookup(bit_widths, every.part(wholes, np.zeros_like(wholes)), 0)
    out = Shapes(
        np.ones(len(lengths), np.int32),
        np.zeros(len(lengths), np.bool_),
        bit_widths,
        np.zeros(len(every.part_rows), np.int32),
    )
    _count(*every.parts, every.is_struct, indices(np.minimum(lengths, MAX_SCALARS + 1)), out)
    out.counts[every.numbers[batch.rows_of(Op.TypeVoid)]] = 0
    return out


@kernel
def _count(starts: Indices, parts: Indices, is_struct: Mask, lengths: Indices, out: Shapes) -> None:
    for whole in range(len(lengths)):
        count = 0
        for member in range(starts[whole], starts[whole + 1]):
            out.member_offsets[member] = count
            count += out.counts[parts[member]] if parts[member] >= 0 else 1
        count *= 1 if is_struct[whole] else lengths[whole]
        if 0 < count <= MAX_SCALARS:
            out.counts[whole], out.is_split[whole] = count, True


@per_batch
def value_types(batch: Batch) -> Indices:
    """By row, and for row -1: the number of its result's type, or -1."""
    rows = np.arange(len(batch.opcodes) + 1)
    rows[-1] = -1
    return types(batch).numbers[result_type_rows(batch, rows)]


@per_batch
def bit_widths(batch: Batch) -> Indices:
    """By row, and for row -1: that of its result's type, as in `Shapes`."""
    return lookup(shapes(batch).bit_widths, value_types(batch), 0)


class Selections(NamedTuple):
    """By row: what an access chain, `OpCompositeExtract` or `OpCompositeInsert` selects.

    With an index that is not constant there are several candidates, `strides` apart.
    """

    offsets: Indices
    candidates: Indices
    strides: Indices
    index_rows: Indices
    """The one index that chooses the candidate; else `NO_INDEX` or `MANY_INDICES`."""
    in_lump: Mask


class Subscripts(NamedTuple):
    """One entry per index of an access chain that goes into an array, a vector or a matrix."""

    rows: Indices
    operands: Indices
    types: Indices
    """The number of the type that it goes into."""
    depths: Indices
    """How many indices come before it."""


def combined(
    candidates: Rows, strides: Rows, index: Rows, more: Rows, more_strides: Rows, more_index: Rows
) -> tuple[Rows, Rows, Rows]:
    """The candidates, strides and index after a further selection. Two indices span it all."""
    is_first, adds = index == NO_INDEX, more_index != NO_INDEX
    both = (candidates - 1) * strides + (more - 1) * more_strides + 1
    return (
        np.where(adds, np.where(is_first, more, both), candidates),
        np.where(adds, np.where(is_first, more_strides, 1), strides),
        np.where(adds, np.where(is_first, more_index, MANY_INDICES), index),
    )


@per_batch
def selections(batch: Batch) -> tuple[Selections, Subscripts]:
    every, shape = types(batch), shapes(batch)
    rows = batch.rows_of(*CHAINS, Op.CompositeExtract, Op.CompositeInsert)
    rows = rows[batch.scopes.function[rows] != 0]
    is_chain = batch.has_opcode(rows, *CHAINS)
    slots = 2 + batch.has_opcode(rows, Op.CompositeInsert)
    bases = batch.definitions[batch.operand_starts[rows] + slots]
    firsts = batch.operand_starts[rows] + slots + 1
    wholes = value_types(batch)[bases]
    wholes[is_chain] = every.numbers[pointee_types(batch, bases[is_chain])]
    depths = batch.operand_starts[rows + 1] - firsts
    operands, owners, starts = spans_of_length(firsts, depths)
    selectors: NDArray[np.int64] = batch.operand_words(operands).astype(np.int64)
    selectors[is_chain[owners]] = fixed_naturals(
        batch, batch.definitions[operands[is_chain[owners]]]
    )

    offsets, candidates, strides = np.zeros(len(rows), np.int32), *np.ones((2, len(rows)), np.int32)
    index, in_lump = np.full(len(rows), NO_INDEX, np.int32), depths > MAX_TYPE_DEPTH
    subscripts, going = [np.empty((4, 0), np.int64)], np.flatnonzero(~in_lump)
    for depth in range(MAX_TYPE_DEPTH):
        if not len(going := going[depths[going] > depth]):
            break
        whole, step = wholes[going], starts[going] + depth
        part, selector = every.part(whole, selectors[step]), selectors[step]
        is_struct, length = lookup(every.is_struct, whole, False), lookup(every.lengths, whole)
        listed = np.stack([rows[going], operands[step], whole, np.full(len(step), depth)])
        subscripts.append(listed[:, is_chain[going] & ~is_struct & (part >= 0)])

        is_fixed = (selector >= 0) & (selector < length)
        in_lump[going] |= ~lookup(shape.is_split, whole, False) | (part < 0)
        in_lump[going] |= ~is_fixed & ~is_chain[going]
        is_split, stride = ~in_lump[going], lookup(shape.counts, part, 1)
        in_struct = lookup(shape.member_offsets, every.member_numbers(whole, selector), 0)
        offsets[going] += np.where(is_struct, in_struct, selector * stride) * (is_split & is_fixed)
        chooser = batch.definitions[operands[step]]
        chooser = np.where(
            is_split & ~is_fixed, np.where(chooser < 0, MANY_INDICES, chooser), NO_INDEX
        )
        candidates[going], strides[going], index[going] = combined(
            candidates[going], strides[going], index[going], length, stride, chooser
        )
        wholes[going] = part

    size = len(batch.opcodes)
    out = Selections(
        np.zeros(size, np.int32),
        np.ones(size, np.int32),
        np.ones(size, np.int32),
        np.full(size, NO_INDEX, np.int32),
        np.zeros(size, np.bool_),
    )
    for column, found in zip(out, (offsets, candidates, strides, index, in_lump), strict=True):
        column[rows] = found
    return out, Subscripts(*indices(np.concatenate(subscripts, axis=1)))
