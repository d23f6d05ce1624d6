"""Every read, write and atomic through a pointer, and of an image's texels."""

from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.memory.pointers import is_plain_local, pointer_uses, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.grammar import Op
from spvnb.grammar.effects import ESCAPE, READ, WRITE, may_sweep, operand_mode
from spvnb.ir.debug import does_work
from spvnb.ir.located import located_uses
from spvnb.ir.operations import operation_names
from spvnb.support.arrays import Indices, Mask, Rows, Words, indices, lookup


class Accesses(NamedTuple):
    """One entry per operand that is accessed, or escapes, inside a block; in file order."""

    rows: Indices
    entries: Indices
    """The pointer or image, as an entry of `Pointers`."""
    modes: Indices
    """Bits of `READ`, `WRITE`, `ATOMIC`, `ESCAPE` and `SAMPLE`."""
    sweeps: Mask
    """May it go on to what lies behind the object that is pointed to?"""


@per_batch
def accesses(batch: Batch) -> Accesses:
    """What a call does to its arguments is not here, but in `effects.touches`."""
    every, (rows, slots, entries) = pointers(batch), pointer_uses(batch)
    counted = does_work(batch)[rows]
    rows, slots, entries = rows[counted], slots[counted], entries[counted]

    # A role belongs to one operand of one instruction, or is a parameter of an enumerant.
    roles, is_handle = batch.roles[batch.operand_starts[rows] + slots], every.is_handle[entries]
    codes, firsts = distinct(roles.astype(np.int64) << 1 | is_handle)
    names = operation_names(batch, rows[firsts])
    operands = map(batch.machine.role_names.__getitem__, roles[firsts].tolist())
    modes = indices(list(map(operand_mode, names, operands, is_handle[firsts].tolist())))[codes]
    sweeps = np.array(list(map(may_sweep, names)), np.bool_)[codes] | (modes == ESCAPE)

    escaping = np.flatnonzero(modes == ESCAPE)
    users = rows[escaping]
    is_cast = (batch.opcodes[users] == Op.Bitcast) & (every.at(users) >= 0)
    is_held = lookup(is_plain_local(batch), every.at(batch.definition_at(users, 0)), False)
    modes[escaping[is_cast | is_held]] = 0
    found = Accesses(*(column[modes != 0] for column in (rows, entries, modes, sweeps)))
    return _with_located(batch, found)


def _with_located(batch: Batch, found: Accesses) -> Accesses:
    """An instruction that names a payload by its location may read and write all of it."""
    rows, variables = located_uses(batch)
    entries = pointers(batch).at(variables)
    counted = does_work(batch)[rows] & (entries >= 0)
    if not (count := int(counted.sum())):
        return found
    more: list[Any] = [
        rows[counted],
        entries[counted],
        np.full(count, READ | WRITE),
        np.zeros(count),
    ]
    columns: list[Any] = [
        np.append(old, new).astype(old.dtype) for old, new in zip(found, more, strict=True)
    ]
    return Accesses(*(column[np.argsort(columns[0], kind="stable")] for column in columns))


def access_masks(batch: Batch, rows: Rows) -> Words:
    """The memory operands of these loads and stores, or 0."""
    places = np.where(batch.opcodes[rows] == Op.Load, 4, 3)
    has_mask = batch.word_at(rows, 0) >> 16 > places
    masks: Words = batch.words[batch.offsets[rows] + places * has_mask] * has_mask
    return masks
