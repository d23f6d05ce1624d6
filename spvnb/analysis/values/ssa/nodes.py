"""The nodes of the value graph, and how a kernel adds one.

A node is one scalar, or one effect. Equal computations share a node if the first dominates the
second. A value that changes in a loop is seen from outside that loop only through an `EXIT` node.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.support.arrays import Indices
from spvnb.support.kernels import Index, inlined_subkernel, numpy_integers, subkernel

(
    UNKNOWN,  # node 0 alone: what invalid code uses, and what is not followed
    KNOWN,  # a constant, with its `bits`
    UNDEFINED,  # an `OpUndef`, or what a variable holds before any store
    SCALAR,  # a whole instruction or one component of it, with the operands that it needs
    WHOLE,  # an instruction with several components that each need all operands
    PART,  # component `bits` of a `WHOLE`
    EFFECT,  # an instruction that must run, with all operands
    BRANCH,  # a choice of the next block, by its one operand
    PHI,  # of the cell `bits`, with an operand for each edge; -1 if that is never taken
    LOOP_PHI,  # the same where a back edge leads
    EXIT,  # its operand as it was when a loop was left
    NON_UNIFORM,  # its operand, decorated NonUniform
    PICK,  # an index, and the cells among which it chooses
    PUT,  # an index, a cell's old value, and what is stored if the index chooses that cell
) = numpy_integers(14)

ZERO, ONE = numpy_integers(2)
NONE = -ONE
PURE, DISTINCT = np.True_, np.False_
"""Whether a node may be shared by equal computations."""

GOLDEN = -0x61C8864680B583EB
"""The multiplier of Fibonacci hashing."""

NODE = np.dtype(
    [
        ("bits", np.int64),  # or what tells it from nodes with the same operands
        ("first", np.int32),  # of its operands
        ("count", np.int32),
        ("row", np.int32),  # of the instruction, or of the block's start for a phi or an exit
        ("block", np.int32),
        ("loop", np.int32),  # the header of the innermost loop in which it may change, or -1
        ("next", np.int32),  # in its chain of the hash table
        ("bit_width", np.int32),
        ("kind", np.int32),
    ],
    align=True,
)
BLOCK = np.dtype(
    [
        ("enter", np.int32),  # as in `DominatorTree`
        ("size", np.int32),
        ("loop", np.int32),  # as in `Blocks`
        ("outer", np.int32),
        ("depth", np.int32),
        ("left_at", np.int32),  # for a header: the block at which the walk last left its loop
    ],
    align=True,
)
CURSOR = np.dtype(
    [
        ("nodes", np.int32),  # how many there are
        ("operands", np.int32),
        ("module_start", np.int32),  # the first node of the module
        ("block", np.int32),
        ("row", np.int32),
        ("bit_width", np.int32),  # of the row's result
        ("is_full", np.bool_),
    ],
    align=True,
)


class Builder(NamedTuple):
    nodes: Any
    operands: Indices
    pending: Indices
    """The operands of the next node, from place 1 on. Place 0 is for an `EXIT` made meanwhile."""
    chains: Indices
    """A hash table of the newest node in each chain."""
    blocks: Any
    cursor: Any
    """One record."""


@inlined_subkernel
def is_inside(blocks: Any, block: Index, loop: Index) -> Any:
    around = blocks[block].loop
    while loop >= 0 and around >= 0 and blocks[around].depth > blocks[loop].depth:
        around = blocks[around].outer
    return loop < 0 or around == loop


@subkernel
def add_node(graph: Builder, kind: Index, bits: Index, count: Index, is_pure: Any) -> Index:
    """A node with `count` pending operands. It is node 0 if the arrays are full."""
    start = 0 if kind == EXIT else 1
    end = start + count
    nodes, blocks, cursor = graph.nodes, graph.blocks, graph.cursor[0]
    mixed, loop = bits * GOLDEN + kind, -1
    for place in range(start, end):
        operand = graph.pending[place]
        mixed = (mixed ^ mixed >> 29 ^ operand) * GOLDEN
        other = nodes[operand].loop
        if other >= 0 and (loop < 0 or blocks[other].depth > blocks[loop].depth):
            loop = other
    chain = (mixed ^ mixed >> 32) * GOLDEN >> 32 & len(graph.chains) - 1
    before, number = NONE, np.int64(graph.chains[chain])
    while is_pure and number >= cursor.module_start:
        node = nodes[number]
        is_equal = node.kind == kind and node.bits == bits and node.count == count
        for place in range(node.count if is_equal else 0):
            is_equal &= graph.operands[node.first + place] == graph.pending[start + place]
        if is_equal:
            distance = blocks[cursor.block].enter - blocks[node.block].enter
            if kind == KNOWN or 0 <= distance < blocks[node.block].size:
                return number
            # The walk has left its block for good, so no later instruction can share it.
            if before < 0:
                graph.chains[chain] = node.next
            else:
                nodes[before].next = node.next
            break
        before, number = number, np.int64(node.next)

    number = np.int64(cursor.nodes)
    if number == len(nodes) or cursor.operands + count > len(graph.operands):
        cursor.is_full = True
        return 0
    node = nodes[number]
    node.kind, node.bits, node.first, node.count = kind, bits, cursor.operands, count
    node.row, node.block, node.bit_width = cursor.row, cursor.block, cursor.bit_width
    node.loop = loop if is_pure else blocks[cursor.block].loop
    for place in range(start, end):
        graph.operands[cursor.operands] = graph.pending[place]
        cursor.operands += 1
    if is_pure:
        node.next, graph.chains[chain] = graph.chains[chain], number
    cursor.nodes += 1
    return number


@subkernel
def _leave_loops(graph: Builder, number: Index) -> Index:
    nodes, blocks, cursor = graph.nodes, graph.blocks, graph.cursor[0]
    block = cursor.block
    while not is_inside(blocks, block, nodes[number].loop):
        loop, width = nodes[number].loop, nodes[number].bit_width
        if blocks[loop].left_at < 0:  # only if the use is not dominated by its definition
            return 0
        graph.pending[0], cursor.block = number, blocks[loop].left_at
        number = add_node(graph, EXIT, np.int64(cursor.block), ONE, PURE)
        cursor.block = block
        if number:
            nodes[number].loop, nodes[number].bit_width = blocks[loop].outer, width
    return number


@inlined_subkernel
def seen_here(graph: Builder, number: Index) -> Index:
    """A node as the current block sees it. Number -1, of what was never set, gives node 0."""
    number = np.int64(max(number, 0))
    loop = graph.nodes[number].loop
    if loop < 0 or loop == graph.blocks[graph.cursor[0].block].loop:
        return number
    return _leave_loops(graph, number)


def new_records(length: int, dtype: np.dtype[np.void], **columns: Any) -> NDArray[np.void]:
    records = np.zeros(length, dtype)
    for name, values in columns.items():
        records[name] = values
    return records
