"""Removing the functions, variables, types and constants that nothing needs.

What is needed spreads out from what must stay, so one round reaches the fixed point, cycles of
dead code included. Debug instructions of an extended set keep what they describe.
"""

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.memory.pointers import VARIABLES
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.rewritable import DESCRIPTIVE_DECORATIONS, ORDINARY_STORAGE
from spvnb.support.arrays import Mask
from spvnb.transform.annotations import (
    decorated,
    direct_links,
    group_links,
    is_annotation,
    targets_of,
    without,
)
from spvnb.transform.flags import Remap
from spvnb.transform.liveness import function_rows, is_type_or_constant, needed
from spvnb.transform.refusals import is_unfamiliar
from spvnb.transform.rewrite import Rewrite, marks_of


def is_pinned(batch: Batch) -> Mask:
    """What the world outside the module may reach, though nothing in it does."""
    rows = batch.rows_of(Op.Decorate)
    rows = rows[batch.word_at(rows, 2) == enumerant("Decoration", "LinkageAttributes")]
    linkages = batch.operand_words(batch.operand_starts[rows] + 3)
    exported = targets_of(batch, rows[linkages != enumerant("LinkageType", "Import")])
    reachable = decorated(batch, DESCRIPTIVE_DECORATIONS, others=True)  # such as by a SpecId
    return exported | reachable | (decorated(batch, ["BuiltIn"]) & is_type_or_constant(batch))


def _removable_variables(batch: Batch) -> NDArray[np.intp]:
    """An unfamiliar instruction might name a global variable by other means than its id."""
    rows = batch.rows_of(*VARIABLES)
    in_doubt = np.isin(batch.row_modules[rows], batch.row_modules[is_unfamiliar(batch)])
    in_doubt &= batch.scopes.function[rows] == 0
    return rows[np.isin(batch.word_at(rows, 3), ORDINARY_STORAGE) & ~in_doubt]


def remove_dead(batch: Batch, flags: Remap) -> Rewrite:
    optional = np.zeros(len(batch.opcodes), np.bool_)
    if flags & Remap.DCE_FUNCS:
        optional |= marks_of(batch, Op.Function)
    if flags & Remap.DCE_VARS:
        optional[_removable_variables(batch)] = True
    if flags & Remap.DCE_TYPES:
        optional |= is_type_or_constant(batch) & ~is_unfamiliar(batch)
    optional[batch.definition_at(group_links(batch).rows, 0)] = True
    optional &= ~is_pinned(batch) | marks_of(batch, Op.DecorationGroup)
    in_body = (function_rows(batch) >= 0) & (batch.opcodes != Op.Function)
    roots = ~(optional | in_body | is_annotation(batch))
    return without(batch, ~needed(batch, roots, optional))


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
