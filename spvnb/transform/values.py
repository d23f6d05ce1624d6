"""What the two passes over loads share: which loads may go, and how they give way to values."""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar.opcodes import CHAINS
from spvnb.ir.annotations import is_annotation
from spvnb.support.arrays import Mask, Rows, chain_ends
from spvnb.transform.refusals import is_unfamiliar
from spvnb.transform.rewrite import Rewrite, without


def has_type(batch: Batch, rows: Rows, types: tuple[int, ...]) -> Mask:
    """Is the result type of each of these rows declared by one of these opcodes?"""
    return batch.has_opcode(batch.definition_at(rows, 0), *types)


def has_unfamiliar_use(batch: Batch) -> Mask:
    """For each row: is its result used by an instruction that may care where it comes from?"""
    users = np.flatnonzero(is_unfamiliar(batch))
    return batch.mask_at(batch.definitions[batch.operands_in(users)])


def final_values(batch: Batch, loads: Rows, values: Rows) -> Rows:
    """For each load, its value; or that value's, if it is one of the loads too."""
    steps = np.arange(len(batch.opcodes))
    steps[loads] = values
    return chain_ends(steps)[loads]


def give_way(batch: Batch, loads: Rows, values: Rows, also: Rows) -> Rewrite:
    """Replace loads by values from earlier rows, and drop `also` and the chains left unused."""
    dropped = batch.mask_at(loads) | batch.mask_at(also)
    uses = batch.operands_of(batch.machine.is_use)
    users, used = batch.operand_rows[uses], batch.definitions[uses]
    finals = final_values(batch, loads, values)
    wanted = batch.mask_at(used[~(dropped | is_annotation(batch))[users]]) | batch.mask_at(finals)
    dropped |= batch.mask_of(*CHAINS) & batch.mask_at(used[dropped[users]]) & ~wanted
    rewrite = without(batch, dropped)
    rewrite.substitute(loads, batch.scopes.result_id[finals])
    return rewrite
