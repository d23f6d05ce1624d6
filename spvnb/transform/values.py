"""What the two passes over loads share: which loads may go, and how they give way to values."""

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.memory.pointers import CHAINS
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.support.arrays import Mask, Rows, chain_ends
from spvnb.transform.annotations import decorated, is_annotation, without
from spvnb.transform.refusals import is_unfamiliar
from spvnb.transform.rewrite import Rewrite, marks_at, marks_of

_HINTS = enumerant("MemoryAccess", "Aligned") | enumerant("MemoryAccess", "Nontemporal")


def plain_accesses(batch: Batch, opcode: int) -> NDArray[np.intp]:
    """The loads or stores in blocks that are not volatile, synchronizing or decorated to matter."""
    rows = batch.rows_of(opcode)
    mask_word = 4 if opcode == Op.Load else 3
    has_mask = batch.word_at(rows, 0) >> 16 > mask_word
    masks = batch.words[batch.offsets[rows] + mask_word * has_mask] * has_mask
    is_plain: Mask = ((masks | _HINTS) == _HINTS) & (batch.scopes.block[rows] != 0)
    is_plain &= ~decorated(batch, ["RelaxedPrecision"], others=True)[rows]
    return rows[is_plain]


def has_type(batch: Batch, rows: Rows, types: tuple[int, ...]) -> Mask:
    """Is the result type of each of these rows declared by one of these opcodes?"""
    return np.isin(batch.opcodes[batch.definition_at(rows, 0)], types)


def has_unfamiliar_use(batch: Batch) -> Mask:
    """For each row: is its result used by an instruction that may care where it comes from?"""
    users = np.flatnonzero(is_unfamiliar(batch))
    return marks_at(batch, batch.definitions[batch.operands_in(users)])


def final_values(batch: Batch, loads: Rows, values: Rows) -> Rows:
    """For each load, its value; or that value's, if it is one of the loads too."""
    steps = np.arange(len(batch.opcodes))
    steps[loads] = values
    return chain_ends(steps)[loads]


def give_way(batch: Batch, loads: Rows, values: Rows, also: Rows) -> Rewrite:
    """Replace loads by values from earlier rows, and drop `also` and the chains left unused."""
    dropped = marks_at(batch, loads) | marks_at(batch, also)
    uses = batch.operands_of(batch.machine.is_use)
    users, used = batch.operand_rows[uses], batch.definitions[uses]
    finals = final_values(batch, loads, values)
    wanted = marks_at(batch, used[~(dropped | is_annotation(batch))[users]]) | marks_at(
        batch, finals
    )
    dropped |= marks_of(batch, *CHAINS) & marks_at(batch, used[dropped[users]]) & ~wanted
    rewrite = without(batch, dropped)
    rewrite.substitute(loads, batch.scopes.result_id[finals])
    return rewrite
