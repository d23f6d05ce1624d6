"""A function's variable that is stored once gives way to the stored value.

The store (or the initializer) must dominate every load, and the variable's address may go nowhere
else: not into an access chain, a call, an atomic or debug information. As the value dominates the
store, no path can compute it anew and reach a load without storing it again, even in a loop.
"""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators
from spvnb.binary.batch import Batch
from spvnb.binary.numbers import SIGNED
from spvnb.grammar import Op
from spvnb.support.arrays import Mask, Rows
from spvnb.transform.annotations import decorated, is_annotation
from spvnb.transform.rewrite import Rewrite, marks_at, marks_of
from spvnb.transform.values import ALL_CHAINS, final_values, give_way, is_handle, plain_accesses


def forward_single_stores(batch: Batch) -> Rewrite:
    loads, stores = plain_accesses(batch, Op.Load), plain_accesses(batch, Op.Store)
    chosen = _private_variables(batch, loads, stores)
    stored = batch.definition_at(stores, 0)
    counts = np.bincount(stored, minlength=len(chosen))
    initialized = np.flatnonzero(chosen & (np.diff(batch.operand_starts) > 3))
    chosen &= (counts == 1) | (marks_at(batch, initialized) & (counts == 0))

    writers, contents = np.zeros((2, len(chosen)), np.intp)
    writers[initialized], contents[initialized] = initialized, batch.definition_at(initialized, 3)
    writers[stored], contents[stored] = stores, batch.definition_at(stores, 1)

    loads = loads[chosen[batch.definition_at(loads, 2)]]
    variables = batch.definition_at(loads, 2)
    writes, values, types = writers[variables], contents[variables], batch.scopes.type_id
    blocks = cfg.blocks(batch)
    sound = dominators(batch).dominates(blocks.at(writes), blocks.at(loads))
    sound &= (values < writes) & (writes < loads) & (types[values] == types[loads])
    chosen[variables[~sound | is_handle(batch, loads)]] = False

    going = chosen[variables]
    chosen[variables[going][_becomes_negative_index(batch, loads[going], values[going])]] = False
    going, gone = chosen[variables], np.flatnonzero(chosen)
    return give_way(batch, loads[going], values[going], np.r_[gone, writers[gone]])


def _private_variables(batch: Batch, loads: Rows, stores: Rows) -> Mask:
    """The local variables that are only the pointers of these loads and stores."""
    other_uses = batch.machine.is_use[batch.roles] & ~is_annotation(batch)[batch.operand_rows]
    other_uses[batch.operand_starts[loads] + 2] = other_uses[batch.operand_starts[stores]] = False
    local: Mask = marks_of(batch, Op.Variable) & (batch.scopes.block != 0)
    special = decorated(batch, ["RelaxedPrecision", "Alignment"], others=True)
    return local & ~special & ~marks_at(batch, batch.definitions[other_uses])


def _becomes_negative_index(batch: Batch, loads: Rows, values: Rows) -> Mask:
    """An index may be negative in code that never runs, but is invalid as a negative constant."""
    constants = batch.rows_of(Op.Constant)
    constants = constants[batch.contexts[constants] >> 16 == SIGNED]
    last_words = batch.offsets[constants] + (batch.word_at(constants, 0) >> 16) - 1
    negative = marks_at(batch, constants[batch.words[last_words] >> 31 == 1])
    indexing = marks_at(batch, batch.definitions[marks_of(batch, *ALL_CHAINS)[batch.operand_rows]])
    return indexing[loads] & negative[final_values(batch, loads, values)]
