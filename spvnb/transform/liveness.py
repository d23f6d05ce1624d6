"""Which instructions are still needed, given those that must stay."""

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.ir.located import located_uses
from spvnb.support.arrays import Indices, Mask
from spvnb.support.kernels import kernel
from spvnb.transform.annotations import continuations, direct_links, group_links
from spvnb.transform.rewrite import marks_of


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
    prefixes = ("OpType", "OpConstant", "OpSpecConstant", "OpUndef")
    core = batch.grammar.core.by_value
    marks = marks_of(batch, *(n for n, spec in core.items() if spec.name.startswith(prefixes)))
    marks &= (batch.scopes.result_id != 0) & (batch.scopes.function == 0)
    return marks


def needed(batch: Batch, roots: Mask, optional: Mask) -> Mask:
    """The roots, and all that they need, however indirectly.

    A row needs the definitions of its operands, the variables that it names by location, and its
    function. A definition needs its annotations, and a function its body, except for the rows that
    are `optional`.
    """
    direct, grouped = direct_links(batch), group_links(batch)
    uses = batch.definitions.copy()
    uses[grouped.operands] = -1  # a group's other targets may go
    functions = function_rows(batch)
    body = np.flatnonzero(functions >= 0)
    tails, heads = continuations(batch)
    owners = np.concatenate([direct.targets, grouped.targets, heads, functions[body]])
    parts = np.concatenate([direct.rows, grouped.rows, tails, body])
    wanted = (owners >= 0) & ~optional[parts]
    marks = roots.copy()
    firsts, stack = np.full((2, len(marks)), -1, np.int32)
    located = located_uses(batch)
    owners = np.concatenate([owners[wanted], located.instructions], dtype=np.int32)
    parts = np.concatenate([parts[wanted], located.variables], dtype=np.int32)
    _spread(marks, batch.operand_starts, uses, functions, owners, parts, firsts, stack)
    return marks


@kernel
def _spread(
    marks: Mask,
    operand_starts: Indices,
    uses: Indices,
    functions: Indices,
    owners: Indices,
    parts: Indices,
    firsts: Indices,
    stack: Indices,
) -> None:
    following = owners  # each link's owner gives way to the owner's next link
    for link in range(len(owners)):
        owner = owners[link]
        following[link], firsts[owner] = firsts[owner], link
    depth = 0
    for row in range(len(marks)):
        if marks[row]:
            stack[depth] = row
            depth += 1
    while depth:
        depth -= 1
        row = stack[depth]
        operand, end, link = np.int64(operand_starts[row]), operand_starts[row + 1], firsts[row]
        while operand <= end or link >= 0:
            if operand <= end:
                other = uses[operand] if operand < end else functions[row]
                operand += 1
            else:
                other, link = parts[link], following[link]
            if other >= 0 and not marks[other]:
                marks[other], stack[depth] = True, other
                depth += 1
