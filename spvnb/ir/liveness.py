"""Which instructions are live, given those that must stay."""

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.opcodes import constant_opcodes, type_opcodes
from spvnb.grammar.rewritable import DESCRIPTIVE_DECORATIONS
from spvnb.ir.annotations import continuations, direct_links, group_links
from spvnb.ir.decorations import among, applied_decorations, decorated
from spvnb.ir.located import located_uses
from spvnb.support.arrays import Indices, Mask
from spvnb.support.graphs import Adjacency, adjacency, reach


@per_batch
def function_rows(batch: Batch) -> Indices:
    """For each row, that of its `OpFunction`; -1 outside functions."""
    heads = np.full(len(batch.opcodes), -1, np.int32)
    rows = batch.rows_of(Op.Function)
    heads[rows] = rows
    return np.where(batch.scopes.function != 0, np.maximum.accumulate(heads), np.int32(-1))


@per_batch
def is_type_or_constant(batch: Batch) -> Mask:
    """The results outside functions that declare a type or a constant, or are undefined."""
    rows = batch.rows_of(*type_opcodes(batch.grammar), *constant_opcodes(batch.grammar), Op.Undef)
    return batch.mask_at(rows[batch.scopes.function[rows] == 0])


def is_pinned(batch: Batch) -> Mask:
    """What the world outside the module may reach, though nothing in it does."""
    applied, links = applied_decorations(batch), among(batch, "LinkageAttributes")
    linkages = batch.operand_words(applied.operands[links] + 2)
    exported = applied.targets[links][linkages != enumerant("LinkageType", "Import")]
    reachable = decorated(batch, *DESCRIPTIVE_DECORATIONS, others=True)  # such as by a SpecId
    built_in = decorated(batch, "BuiltIn") & is_type_or_constant(batch)
    return batch.mask_at(exported) | reachable | built_in


def live_rows(batch: Batch, roots: Mask, optional: Mask) -> Mask:
    """The roots, and all that they need, however indirectly.

    A row needs the definitions of its operands, the variables that it names by location, and its
    function. A definition needs its annotations, and a function its body, except for the rows that
    are `optional`.
    """
    direct, grouped, located = direct_links(batch), group_links(batch), located_uses(batch)
    uses = batch.definitions.copy() if len(grouped.operands) else batch.definitions
    uses[grouped.operands] = -1  # a group's other targets may go
    functions = function_rows(batch)
    body = np.flatnonzero(functions >= 0)
    body = body[~(roots[body] & roots[functions[body]])]  # between two roots, no edge matters
    tails, heads = continuations(batch)
    owners = np.concatenate([direct.targets, grouped.targets, heads, functions[body]])
    parts = np.concatenate([direct.rows, grouped.rows, tails, body])
    wanted = (owners >= 0) & ~optional[parts]
    sources = np.concatenate([owners[wanted], located.instructions, body], dtype=np.int32)
    targets = np.concatenate([parts[wanted], located.variables, functions[body]], dtype=np.int32)
    others = adjacency(len(roots), sources, targets)
    return reach(Adjacency(batch.operand_starts, uses), np.flatnonzero(roots), others)
