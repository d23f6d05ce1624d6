"""The functions, blocks and edges of a batch, as arrays.

Every `OpLabel` inside a function is a block, whatever ends it. An edge whose target is not a block
of the same function has target -1, and no analysis follows it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.machine import ENDS_BLOCK
from spvnb.support.arrays import Indices, Mask, Rows, Words, indices, lookup, place_in, spans
from spvnb.support.graphs import Adjacency, adjacency

EDGE_KINDS = ("branch", "true", "false", "case", "default", "merge", "continue")
BRANCH, TRUE, FALSE, CASE, DEFAULT, MERGE, CONTINUE = range(len(EDGE_KINDS))


class Functions(NamedTuple):
    """One entry per function."""

    ids: Words
    rows: Indices
    """Of its `OpFunction`."""
    end_rows: Indices
    """Of its `OpFunctionEnd`."""
    block_starts: Indices
    """One more entry than there are functions. A function's first block is its entry."""

    def blocks_of(self, function: int) -> range:
        return range(self.block_starts[function], self.block_starts[function + 1])

    def at(self, rows: Rows) -> Indices:
        """The function that each of these rows is in, or -1."""
        return _range_at(self.rows, self.end_rows, rows)

    @property
    def has_body(self) -> Mask:
        return np.diff(self.block_starts) > 0

    @property
    def entry_blocks(self) -> Indices:
        return self.block_starts[:-1][self.has_body]


class Blocks(NamedTuple):
    """One entry per block."""

    ids: Words
    rows: Indices
    """Of its `OpLabel`."""
    end_rows: Indices
    """Of its terminator."""
    functions: Indices

    def at(self, rows: Rows) -> Indices:
        """The block that each of these rows is in, or -1."""
        return _range_at(self.rows, self.end_rows, rows)


class Edges(NamedTuple):
    """One entry per target operand of a branch or a merge instruction, in file order."""

    sources: Indices
    targets: Indices
    kinds: NDArray[np.int8]
    """Indexes `EDGE_KINDS`."""
    rows: Indices
    operands: Indices
    """The operand that names the target. A case's value is the operand before it."""
    starts: Indices
    """By block, and one more: where its edges begin."""

    @property
    def is_jump(self) -> Mask:
        """Can control pass along it? Not along merge and continue edges, which only declare."""
        return (self.kinds < MERGE) & (self.targets >= 0)


class Merges(NamedTuple):
    """By block: what its merge instruction says."""

    opcodes: NDArray[np.uint16]
    """`OpSelectionMerge`, `OpLoopMerge` or 0."""
    merges: Indices
    continues: Indices


class Jumps(NamedTuple):
    """The graph that control follows. A block that is named twice is a neighbour twice."""

    successors: Adjacency
    predecessors: Adjacency


def _range_at(firsts: Indices, lasts: Indices, rows: Rows) -> Indices:
    found = np.searchsorted(firsts, rows, side="right") - 1
    return indices(np.where(rows <= lookup(lasts, found), found, -1))


@per_batch
def functions(batch: Batch) -> Functions:
    rows, ends = batch.rows_of(Op.Function), batch.rows_of(Op.FunctionEnd)
    block_starts = np.searchsorted(_label_rows(batch), np.append(rows, len(batch.opcodes)))
    ends = ends[np.searchsorted(ends, rows)]
    return Functions(batch.word_at(rows, 2), indices(rows), indices(ends), indices(block_starts))


@per_batch
def _label_rows(batch: Batch) -> Indices:
    rows = batch.rows_of(Op.Label)
    return indices(rows[batch.scopes.function[rows] != 0])


@per_batch
def blocks(batch: Batch) -> Blocks:
    rows, flags = _label_rows(batch), batch.machine.flags
    stops = batch.rows_of(Op.Label, Op.FunctionEnd, *np.flatnonzero(flags & ENDS_BLOCK).tolist())
    ends = stops[np.searchsorted(stops, rows, side="right")]
    # A terminator that is newer than the grammar shows only by what follows it.
    for block in np.flatnonzero(flags[batch.opcodes[ends]] & ENDS_BLOCK == 0).tolist():
        ends[block] -= 1
        while batch.opcodes[ends[block]] in (Op.Line, Op.NoLine):
            ends[block] -= 1
    return Blocks(batch.word_at(rows, 1), rows, indices(ends), functions(batch).at(rows))


@per_batch
def edges(batch: Batch) -> Edges:
    every = blocks(batch)
    rows = batch.rows_of(
        Op.Branch, Op.BranchConditional, Op.Switch, Op.SelectionMerge, Op.LoopMerge
    )
    sources = every.at(rows)
    rows, sources = rows[sources >= 0], sources[sources >= 0]
    owners, operands = spans(batch.operand_starts[rows], batch.operand_starts[rows + 1])
    slots, opcodes = operands - batch.operand_starts[rows][owners], batch.opcodes[rows][owners]

    kinds = np.full(len(operands), -1, np.int8)
    kinds[(opcodes == Op.Switch) & (slots > 1) & batch.machine.is_id[batch.roles[operands]]] = CASE
    for opcode, slot, kind in (
        (Op.Branch, 0, BRANCH),
        (Op.BranchConditional, 1, TRUE),
        (Op.BranchConditional, 2, FALSE),
        (Op.Switch, 1, DEFAULT),
        (Op.SelectionMerge, 0, MERGE),
        (Op.LoopMerge, 0, MERGE),
        (Op.LoopMerge, 1, CONTINUE),
    ):
        kinds[(opcodes == opcode) & (slots == slot)] = kind
    owners, operands, kinds = owners[kinds >= 0], operands[kinds >= 0], kinds[kinds >= 0]

    sources, targets = sources[owners], place_in(every.rows, batch.definitions[operands])
    targets[lookup(every.functions, targets) != every.functions[sources]] = -1
    starts = np.searchsorted(sources, np.arange(len(every.rows) + 1))
    return Edges(sources, targets, kinds, indices(rows[owners]), indices(operands), indices(starts))


@per_batch
def merges(batch: Batch) -> Merges:
    every, size = edges(batch), len(blocks(batch).rows)
    out = Merges(
        np.zeros(size, np.uint16), np.full(size, -1, np.int32), np.full(size, -1, np.int32)
    )
    merging, continuing = every.kinds == MERGE, every.kinds == CONTINUE
    out.opcodes[every.sources[merging]] = batch.opcodes[every.rows[merging]]
    out.merges[every.sources[merging]] = every.targets[merging]
    out.continues[every.sources[continuing]] = every.targets[continuing]
    return out


@per_batch
def jumps(batch: Batch) -> Jumps:
    every, size = edges(batch), len(blocks(batch).rows)
    sources, targets = every.sources[every.is_jump], every.targets[every.is_jump]
    return Jumps(adjacency(size, sources, targets), adjacency(size, targets, sources))


def exit_blocks(batch: Batch) -> Mask:
    """For each block: does it jump nowhere, as after a return, a discard or `OpUnreachable`?"""
    return np.equal(np.diff(jumps(batch).successors.starts), 0)
