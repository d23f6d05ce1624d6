"""Removing the functions, variables, types and constants that nothing needs.

What is needed spreads out from what must stay, so one round reaches the fixed point, cycles of
dead code included. Debug instructions of an extended set keep what they describe.
"""

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES
from spvnb.grammar.rewritable import ORDINARY_STORAGE
from spvnb.ir.annotations import direct_links, group_links, is_annotation
from spvnb.ir.liveness import function_rows, is_pinned, is_type_or_constant, live_rows
from spvnb.support.arrays import Mask
from spvnb.transform.flags import Remap
from spvnb.transform.refusals import is_unfamiliar
from spvnb.transform.rewrite import Rewrite, without


def _removable_variables(batch: Batch) -> NDArray[np.intp]:
    """An unfamiliar instruction might name a global variable by other means than its id."""
    rows = batch.rows_of(*VARIABLES)
    in_doubt = np.isin(batch.row_modules[rows], batch.row_modules[is_unfamiliar(batch)])
    in_doubt &= batch.scopes.function[rows] == 0
    return rows[np.isin(batch.word_at(rows, 3), ORDINARY_STORAGE) & ~in_doubt]


def removable(batch: Batch, flags: Remap, pinned: Mask) -> Mask:
    """The definitions that may go if nothing needs them."""
    optional = np.zeros(len(batch.opcodes), np.bool_)
    if flags & Remap.DCE_FUNCS:
        optional |= batch.mask_of(Op.Function)
    if flags & Remap.DCE_VARS:
        optional[_removable_variables(batch)] = True
    if flags & Remap.DCE_TYPES:
        optional |= is_type_or_constant(batch) & ~is_unfamiliar(batch)
    optional[batch.definition_at(group_links(batch).rows, 0)] = True
    optional &= ~pinned | batch.mask_of(Op.DecorationGroup)
    return optional


def roots_beside(batch: Batch, optional: Mask) -> Mask:
    """What stays for its own sake: neither these rows, nor what belongs to another."""
    in_body = (function_rows(batch) >= 0) & (batch.opcodes != Op.Function)
    roots: Mask = ~(optional | in_body | is_annotation(batch))
    return roots


def remove_dead(batch: Batch, flags: Remap) -> Rewrite:
    optional = removable(batch, flags, is_pinned(batch))
    return without(batch, ~live_rows(batch, roots_beside(batch, optional), optional))


def causes(batch: Batch, dropped: Mask) -> NDArray[np.int16]:
    """For each row that `remove_dead` dropped, the flag that it went by."""
    flags = np.full(len(dropped), Remap.DCE_TYPES, np.int16)
    flags[batch.rows_of(*VARIABLES)] = Remap.DCE_VARS
    functions = function_rows(batch)
    flags[(functions >= 0) & dropped[functions]] = Remap.DCE_FUNCS
    grouped, direct = group_links(batch), direct_links(batch)
    flags[grouped.rows] = flags[batch.definition_at(grouped.rows, 0)] = flags[grouped.targets]
    flags[direct.rows] = flags[direct.targets]
    return flags[dropped]
