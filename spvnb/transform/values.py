"""What the two passes over loads share: which loads may go, and how they give way to values."""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar.opcodes import CHAINS
from spvnb.ir.annotations import is_annotation
from spvnb.support.arrays import Mask, Rows, chain_ends, lookup, numbering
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
    places = numbering(len(batch.opcodes), loads)[values]
    ends = chain_ends(np.where(places < 0, np.arange(len(loads)), places))
    return lookup(values, ends)


def give_way(batch: Batch, loads: Rows, values: Rows, also: Rows) -> Rewrite:
    """Replace loads by values from earlier rows, and drop `also` and the chains left unused."""
    dropped = batch.mask_at(loads) | batch.mask_at(also)
    finals = final_values(batch, loads, values)
    chains = batch.definitions[batch.operands_in(np.flatnonzero(dropped))]
    chains = chains[batch.has_opcode(chains, *CHAINS)]
    uses, users = batch.users_of(chains)
    wanted = batch.definitions[uses[~(dropped | is_annotation(batch))[users]]]
    dropped |= batch.mask_at(chains) & ~batch.mask_at(np.append(wanted, finals))
    rewrite = without(batch, dropped)
    rewrite.substitute(loads, batch.scopes.result_id[finals])
    return rewrite
