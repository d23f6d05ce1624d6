"""Every read, write and atomic through a pointer, and of a storage image's texels."""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.memory.pointers import holders, pointer_uses, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.grammar import Op
from spvnb.grammar.effects import ESCAPE, operand_mode
from spvnb.ir.names import is_debug, is_non_semantic
from spvnb.support.arrays import Indices, indices, lookup


class Accesses(NamedTuple):
    """One entry per operand that is accessed, or escapes, inside a block; in file order."""

    rows: Indices
    entries: Indices
    """The pointer or image, as an entry of `Pointers`."""
    modes: Indices
    """Bits of `modes.READ`, `WRITE`, `ATOMIC` and `ESCAPE`."""


@per_batch
def accesses(batch: Batch) -> Accesses:
    """What a call does to its arguments is not here, but in `effects.touches`."""
    every, (rows, slots, entries) = pointers(batch), pointer_uses(batch)
    counted = (batch.scopes.block[rows] != 0) & ~is_debug(batch)[rows]
    counted &= ~is_non_semantic(batch)[rows]
    rows, slots, entries = rows[counted], slots[counted], entries[counted]

    # A role belongs to one operand of one instruction, or is a parameter of an enumerant.
    roles, is_image = batch.roles[batch.operand_starts[rows] + slots], every.is_image[entries]
    codes, firsts = distinct(roles.astype(np.int64) << 1 | is_image)
    known = [
        operand_mode(
            _name(batch, rows[at]), batch.machine.role_names[roles[at]], bool(is_image[at])
        )
        for at in firsts.tolist()
    ]
    modes = indices(known)[codes]

    escaping = np.flatnonzero(modes == ESCAPE)
    users = rows[escaping]
    is_cast = (batch.opcodes[users] == Op.Bitcast) & (every.at(users) >= 0)
    is_held = lookup(holders(batch), every.at(batch.definition_at(users, 0)), False)
    modes[escaping[is_cast | is_held]] = 0
    return Accesses(rows[modes != 0], entries[modes != 0], modes[modes != 0])


def _name(batch: Batch, row: int) -> str:
    if batch.opcodes[row] == Op.ExtInst and batch.contexts[row] >= 0:
        number = int(batch.words[batch.offsets[row] + 4])
        return batch.grammar.sets[int(batch.contexts[row])].name_of(number)
    return batch.grammar.opcode_name(int(batch.opcodes[row]))
