"""Which results count as alike when they are numbered. No id's number enters into it.

A compressor gains where a run of instructions comes again with the same ids. A kind that is too
wide lets one more instruction shift every later id; one that is too narrow makes each id a fresh
random number, which costs bytes of its own. So only what most modules share (`vec4`, `1.0`) is
known by its whole structure, and what is particular to a module (a struct) by its opcode.
"""

from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.numbers import SIGNED, UNSIGNED
from spvnb.grammar import Op
from spvnb.ir.debug import is_debug
from spvnb.ir.decorations import decorated
from spvnb.ir.hashing import Hashes, hash_in_order, mix
from spvnb.ir.liveness import is_type_or_constant
from spvnb.support.arrays import Mask, Rows
from spvnb.support.graphs import Adjacency, reach

SMALL_INTEGERS = 16

_AGGREGATES = (Op.TypeStruct, Op.TypeFunction, Op.TypeArray, Op.TypeRuntimeArray)
_KNOWN_BY_USE = (Op.Load, Op.CompositeExtract, Op.Label, Op.Variable)


class Kinds(NamedTuple):
    """One entry per row."""

    hashes: Hashes
    is_common: Mask
    """Is it a simple type or constant, whose hash is of its whole structure?"""
    places: np.typing.NDArray[np.uint32]
    """Where it belongs among those of its kind: a small integer's value, and otherwise 0."""


def kinds(batch: Batch) -> Kinds:
    is_local, is_aggregate = batch.scopes.function != 0, batch.mask_of(*_AGGREGATES)
    typed = np.flatnonzero(batch.scopes.type_id)
    types, is_import = batch.definition_at(typed, 0), batch.mask_of(Op.ExtInstImport)
    shapes = _shapes(batch, batch.mask_at(types) | is_type_or_constant(batch) | is_import)
    details = np.zeros_like(shapes)
    details[typed] = shapes[types]
    details[batch.rows_of(Op.Function, Op.ConstantComposite, Op.Load, Op.CompositeExtract)] = 0

    rows = np.flatnonzero(batch.mask_of(*_KNOWN_BY_USE) & is_local)
    details[rows] = mix(details[rows], _first_uses(batch, rows))
    rows = np.flatnonzero(batch.mask_of(Op.Variable) & ~is_local)
    details[rows] = mix(batch.word_at(rows, 3), decorated(batch, "BuiltIn")[rows])
    rows = batch.rows_of(Op.ExtInst)
    rows = rows[is_debug(batch)[rows]]
    details[rows] = batch.word_at(rows, 4)

    rows = batch.rows_of(Op.Constant)
    integers = rows[np.isin(batch.contexts[rows] >> 16, (SIGNED, UNSIGNED))]
    small = integers[batch.word_at(integers, 3) < SMALL_INTEGERS]
    places = np.zeros(len(shapes), np.uint32)
    places[small] = batch.word_at(small, 3)
    details[small] += np.uint64(1)

    pointers = batch.rows_of(Op.TypePointer)
    particular = is_aggregate | batch.mask_of(Op.ConstantComposite) | batch.mask_at(integers)
    particular[pointers] = is_aggregate[batch.definition_at(pointers, 2)]
    is_common = (is_type_or_constant(batch) & ~particular) | is_import
    return Kinds(np.where(is_common, shapes, mix(batch.opcodes, details)), is_common, places)


def _shapes(batch: Batch, wanted: Mask) -> Hashes:
    """By row: for those that are wanted, a hash of the whole structure down to any aggregate."""
    operands = Adjacency(batch.operand_starts, batch.definitions)
    rows = np.flatnonzero(reach(operands, np.flatnonzero(wanted)))
    rows, shapes = rows[~batch.has_opcode(rows, *_AGGREGATES)], mix(batch.opcodes)
    hash_in_order(batch, rows, shapes, np.zeros(len(rows), np.uint64), np.ones(len(rows), np.bool_))
    return shapes


def _first_uses(batch: Batch, rows: Rows) -> np.typing.NDArray[np.int64]:
    """For each of these rows, the opcode and slot of the first code that uses it, as one number."""
    uses, users = batch.users_of(rows)
    is_code = ((batch.scopes.function != 0) & ~is_debug(batch)).take(users)
    firsts = np.full(len(batch.opcodes), -1, np.int32)
    firsts[batch.definitions.take(uses[is_code][::-1])] = uses[is_code][::-1]
    firsts = firsts[rows]
    owners = batch.operand_rows[firsts]
    slots = firsts - batch.operand_starts[owners].astype(np.int64)
    return np.where(firsts < 0, 0, slots << 16 | batch.opcodes[owners])
