"""A function's variable that is stored once gives way to the stored value.

The store (or the initializer) must dominate every load, and the variable's address may go nowhere
else: not into an access chain, a call, an atomic or debug information. As the value dominates the
store, no path can compute it anew and reach a load without storing it again, even in a loop.
A constant goes only into operands that are known to take it, since some rules bind constants alone.
"""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators
from spvnb.analysis.values.equal_loads import plain_accesses
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import POINTER_TYPES
from spvnb.grammar.rewritable import (
    DATA_TYPES,
    MATH_SETS,
    TAKES_ANY_CONSTANT,
    TAKES_CONSTANT_INDICES,
)
from spvnb.ir.annotations import is_annotation
from spvnb.ir.debug import is_debug, is_non_semantic
from spvnb.ir.decorations import decorated
from spvnb.ir.liveness import is_type_or_constant
from spvnb.ir.types import pointee_types
from spvnb.support.arrays import Mask, Rows
from spvnb.transform.rewrite import Rewrite
from spvnb.transform.values import (
    final_values,
    give_way,
    has_type,
    has_unfamiliar_use,
)


def forward_single_stores(batch: Batch) -> Rewrite:
    loads, stores = plain_accesses(batch, Op.Load), plain_accesses(batch, Op.Store)
    chosen = _private_variables(batch, loads, stores)
    stored = batch.definition_at(stores, 0)
    counts = np.bincount(stored, minlength=len(chosen))
    candidates = np.flatnonzero(chosen)
    initialized = candidates[batch.operand_counts(candidates) > 3]
    chosen &= (counts == 1) | (batch.mask_at(initialized) & (counts == 0))

    writers, contents = np.zeros((2, len(chosen)), np.intp)
    writers[initialized], contents[initialized] = initialized, batch.definition_at(initialized, 3)
    writers[stored], contents[stored] = stores, batch.definition_at(stores, 1)

    loads = loads[chosen[batch.definition_at(loads, 2)]]
    variables = batch.definition_at(loads, 2)
    writes, values, types = writers[variables], contents[variables], batch.scopes.type_id
    blocks = cfg.blocks(batch)
    is_safe = dominators(batch).dominates(blocks.at(writes), blocks.at(loads))
    is_safe &= (values < writes) & (writes < loads) & (types[values] == types[loads])
    is_safe &= has_type(batch, loads, DATA_TYPES) & ~has_unfamiliar_use(batch)[loads]
    chosen[variables[~is_safe]] = False

    going = chosen[variables]
    chosen[variables[going][_misplaces_constant(batch, loads[going], values[going])]] = False
    going, gone = chosen[variables], np.flatnonzero(chosen)
    return give_way(batch, loads[going], values[going], np.r_[gone, writers[gone]])


def frees_addresses(batch: Batch, dropped: Mask) -> bool:
    """Did a variable that went hold a pointer? Only then may a second round find another."""
    variables = batch.rows_of(Op.Variable)
    held = pointee_types(batch, variables[dropped[variables]])
    return bool(batch.has_opcode(held, *POINTER_TYPES).any())


def _private_variables(batch: Batch, loads: Rows, stores: Rows) -> Mask:
    """The local variables that are only the pointers of these loads and stores."""
    rows = batch.rows_of(Op.Variable)
    special = decorated(batch, "RelaxedPrecision", "Alignment", others=True)
    rows = rows[(batch.scopes.block[rows] != 0) & ~special[rows]]
    uses, users = batch.users_of(rows)
    slots = uses - batch.operand_starts.take(users)
    is_plain = batch.mask_at(loads).take(users) & (slots == 2)
    is_plain |= batch.mask_at(stores).take(users) & (slots == 0)
    others = uses[~is_plain & ~is_annotation(batch).take(users)]
    return batch.mask_at(rows) & ~batch.mask_at(batch.definitions[others])


def _misplaces_constant(batch: Batch, loads: Rows, values: Rows) -> Mask:
    """For each load: would a constant take its place in an operand that may not have it?"""
    finals = final_values(batch, loads, values)
    is_constant = is_type_or_constant(batch)[finals] | (batch.opcodes[finals] == Op.Undef)
    constants = np.full(len(batch.opcodes) + 1, -1)
    constants[loads[is_constant]] = finals[is_constant]
    uses, users = batch.users_of(loads[is_constant])
    used = batch.definitions[uses]

    opcodes = batch.opcodes[users]
    math_sets = [n for n, entry in enumerate(batch.grammar.sets) if entry.name in MATH_SETS]
    takes = np.isin(opcodes, TAKES_ANY_CONSTANT)
    takes |= (opcodes == Op.ExtInst) & np.isin(batch.contexts[users], math_sets)
    takes |= np.isin(opcodes, TAKES_CONSTANT_INDICES) & _is_natural(batch)[constants[used]]
    takes &= ~batch.machine.roles_of_kind("IdScope")[batch.roles[uses]]
    takes &= ~batch.machine.roles_of_kind("IdMemorySemantics")[batch.roles[uses]]
    takes &= ~has_type(batch, used, POINTER_TYPES)
    takes |= (is_annotation(batch) | is_debug(batch) | is_non_semantic(batch))[users]
    return batch.mask_at(used[~takes])[loads]


def _is_natural(batch: Batch) -> Mask:
    """The constants whose highest bit is clear. An index counts as signed, whatever its type."""
    constants = batch.rows_of(Op.Constant)
    last_words = batch.words[batch.offsets[constants] + (batch.word_at(constants, 0) >> 16) - 1]
    highest_bits = ((batch.contexts[constants] & 0xFFFF) - 1) % 32
    return batch.mask_at(constants[last_words >> highest_bits == 0])
