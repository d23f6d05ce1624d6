"""Which instructions are live, given those that must stay."""

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.opcodes import constant_opcodes, type_opcodes
from spvnb.grammar.rewritable import DESCRIPTIVE_DECORATIONS
from spvnb.ir.annotations import continuations, direct_links, group_links
from spvnb.ir.decorations import among, applied_decorations, decorated
from spvnb.ir.located import located_uses
from spvnb.support.arrays import Indices, Mask, indices, pooled_empty
from spvnb.support.graphs import Adjacency, adjacency
from spvnb.support.kernels import Index, kernel, subkernel


@per_batch
def function_rows(batch: Batch) -> Indices:
    """For each row, that of its `OpFunction`; -1 outside functions."""
    rows = batch.rows_of(Op.Function)
    latest = np.repeat(indices(np.r_[-1, rows]), np.diff(np.r_[0, rows, len(batch.opcodes)]))
    latest[batch.scopes.function == 0] = -1
    return latest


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
    tails, heads = continuations(batch)
    owners = np.concatenate([direct.targets, grouped.targets, heads])
    parts = np.concatenate([direct.rows, grouped.rows, tails])
    wanted = (owners >= 0) & ~optional[parts]
    sources = np.concatenate([owners[wanted], located.instructions], dtype=np.int32)
    targets = np.concatenate([parts[wanted], located.variables], dtype=np.int32)
    graphs = Adjacency(batch.operand_starts, uses), adjacency(len(roots), sources, targets)
    live = np.append(True, roots)
    stack = pooled_empty(len(live), np.int32)
    _spread(*graphs, function_rows(batch), optional, live.view(np.uint8), stack)
    return live[1:]


@kernel
def _spread(
    uses: Adjacency,
    others: Adjacency,
    functions: Indices,
    optional: Mask,
    live: NDArray[np.uint8],
    stack: Indices,
) -> None:
    """Row `n` is `live[n + 1]`. As edges, functions and bodies would double the graph's size."""
    depth = np.uint32(0)
    for row in range(len(functions)):
        stack[depth] = row
        depth = np.uint32(depth + live[row + 1])
    while depth:
        depth = np.uint32(depth - 1)
        needing = np.uint32(stack[depth])
        for edge in range(np.uint32(uses.starts[needing]), np.uint32(uses.starts[needing + 1])):
            depth = _push(uses.nodes[edge], live, stack, depth)
        for edge in range(np.uint32(others.starts[needing]), np.uint32(others.starts[needing + 1])):
            depth = _push(others.nodes[edge], live, stack, depth)
        depth = _push(functions[needing], live, stack, depth)
        if functions[needing] == needing:
            for row in range(np.int64(needing), len(functions)):
                if functions[row] != needing:
                    break
                if not optional[row]:
                    depth = _push(np.int32(row), live, stack, depth)


@subkernel
def _push(row: Index, live: NDArray[np.uint8], stack: Indices, depth: Index) -> Index:
    """Make a row live. Gives the stack's depth, which grows only if it was not."""
    if live[np.uint32(row + 1)]:
        return depth
    live[np.uint32(row + 1)], stack[depth] = 1, row
    return np.uint32(depth + 1)
