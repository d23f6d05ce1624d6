"""What each type is made of, and which types are equal.

A type's *number* is its place among the types of a batch, and a member's number its place in
`Types.parts`. A part that is declared after its whole counts as unknown, unless it is a pointer,
so the parts never form a cycle.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.grammar import Op
from spvnb.grammar.opcodes import (
    ARRAY_TYPES,
    PLAIN_SCALAR_CONSTANTS,
    POINTER_TYPES,
    VECTOR_TYPES,
    type_opcodes,
)
from spvnb.ir.annotations import continuations
from spvnb.ir.constants import natural_numbers
from spvnb.ir.decorations import DecorationColumns, applied_decorations
from spvnb.ir.hashing import Hashes, decoration_hashes, hash_in_order, mix
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    chain_ends,
    indices,
    lookup,
    numbering,
    spans,
)
from spvnb.support.errors import MAX_TYPE_DEPTH
from spvnb.support.graphs import Adjacency, adjacency


class Types(NamedTuple):
    """By number. A type is given by its number, and is -1 where it is not known."""

    rows: Indices
    numbers: Indices
    """By row, and for row -1: the number of the type that it declares."""
    is_struct: Mask
    parts: Adjacency
    """A struct's members, or the one element type of a vector, a matrix or an array."""
    part_rows: Indices
    """For each part, the row that defines it, wherever that stands."""
    lengths: NDArray[np.int64]
    """How many members or elements it has; -1 for a runtime array, and where it is not known."""
    length_rows: Indices
    """The constant that gives the length, or -1."""

    def part(self, wholes: Rows, selectors: Rows) -> Indices:
        """The type of a member of each, or of an element whichever its index is."""
        slots = np.where(lookup(self.is_struct, wholes, False), selectors, 0)
        places = self.parts.starts[wholes] + slots
        exists = (wholes >= 0) & (slots >= 0) & (places < self.parts.starts[wholes + 1])
        return lookup(self.parts.nodes, np.where(exists, places, -1))

    def member_numbers(self, structs: Rows, members: Rows) -> Rows:
        """-1 for what is no member of a struct."""
        exists = lookup(self.is_struct, structs, False) & (members >= 0)
        exists &= members < lookup(self.lengths, structs)
        return np.where(exists, self.parts.starts[structs] + members, -1)


@per_batch
def types(batch: Batch) -> Types:
    rows = batch.rows_of(*type_opcodes(batch.grammar))
    numbers, is_struct = numbering(len(batch.opcodes), rows), batch.has_opcode(rows, Op.TypeStruct)
    sequences = batch.rows_of(*VECTOR_TYPES, Op.TypeMatrix, *ARRAY_TYPES)
    tails, heads = continuations(batch)
    continues = batch.has_opcode(heads, Op.TypeStruct)
    structs, tails, heads = rows[is_struct], tails[continues], heads[continues]

    starts = batch.operand_starts
    firsts = np.concatenate([starts[sequences] + 1, starts[structs] + 1, starts[tails]])
    ends = np.concatenate([starts[sequences] + 2, starts[structs + 1], starts[tails + 1]])
    owners, operands = spans(firsts, ends)
    wholes = numbers[np.concatenate([sequences, structs, heads])[owners]]
    part_starts, part_rows = adjacency(len(rows), wholes, batch.definitions[operands])
    is_declared = part_rows < np.repeat(rows, np.diff(part_starts))
    is_declared |= batch.has_opcode(part_rows, *POINTER_TYPES)
    parts = Adjacency(part_starts, numbers[np.where(is_declared, part_rows, -1)])

    lengths = np.where(is_struct, np.diff(part_starts), np.int64(-1))
    length_rows = np.full(len(rows), -1, np.int32)
    counted = batch.rows_of(Op.TypeVector, Op.TypeMatrix)
    sized = batch.rows_of(Op.TypeArray, Op.TypeVectorIdEXT)
    lengths[numbers[counted]] = batch.word_at(counted, 3)
    length_rows[numbers[sized]] = batch.definition_at(sized, 2)
    lengths[numbers[sized]] = natural_numbers(batch, length_rows[numbers[sized]])
    return Types(indices(rows), numbers, is_struct, parts, part_rows, lengths, length_rows)


@per_batch
def member_decorations(batch: Batch) -> DecorationColumns:
    """By member number."""
    every, applied = types(batch), applied_decorations(batch)
    owners = every.member_numbers(every.numbers[applied.targets], applied.members)
    return DecorationColumns(batch, owners, len(every.part_rows))


def count_members(batch: Batch, type_rows: Rows, chosen: Mask) -> Rows:
    """For rows of types, or -1: how many of the members that are `chosen` by number each has."""
    every = types(batch)
    counts = np.diff(np.append(0, np.cumsum(chosen))[every.parts.starts])
    return lookup(counts, every.numbers[type_rows], 0)


def all_members_have(batch: Batch, type_rows: Rows, decoration: str) -> Mask:
    """glslang puts a block's `restrict` or `readonly` on each of its members."""
    counts = count_members(batch, type_rows, member_decorations(batch).has(decoration))
    every = types(batch)
    mask: Mask = (counts > 0) & (counts == lookup(every.lengths, every.numbers[type_rows]))
    return mask


def result_type_rows(batch: Batch, rows: Rows) -> Indices:
    """The row of each one's result type; -1 if it has none, and for row -1."""
    is_typed = lookup(batch.scopes.type_id, rows, 0) != 0
    return lookup(batch.definitions, np.where(is_typed, batch.operand_starts[rows], -1))


def pointee_types(batch: Batch, rows: Rows) -> Indices:
    """For rows that give pointers, the row of the type that each points to; else -1."""
    pointer_types = result_type_rows(batch, rows)
    is_typed = batch.has_opcode(pointer_types, Op.TypePointer)
    operands = np.where(is_typed, batch.operand_starts[pointer_types] + 2, -1)
    untyped = np.flatnonzero(batch.has_opcode(rows, Op.UntypedVariableKHR))
    untyped = untyped[batch.operand_counts(rows[untyped]) > 3]
    operands[untyped] = batch.operand_starts[rows[untyped]] + 3
    return lookup(batch.definitions, operands)


@per_batch
def _innermost_elements(batch: Batch) -> Indices:
    every = types(batch)
    arrays, steps = every.numbers[batch.rows_of(*ARRAY_TYPES)], np.arange(len(every.rows) + 1)
    steps[arrays] = every.parts.nodes[every.parts.starts[arrays]]
    steps[steps < 0] = len(every.rows)
    return indices(np.append(every.rows, -1)[chain_ends(steps)])


def below_arrays(batch: Batch, type_rows: Rows) -> Indices:
    """For rows of types, or -1: the row of the type without the arrays around it."""
    return _innermost_elements(batch)[types(batch).numbers[type_rows]]


def first_equal_types(batch: Batch, *, decorations: bool) -> Rows:
    """For each type, the row of the first in its module with the same structure.

    Plain constants are equal by value, and a specialization constant is equal only to itself.
    """
    rows = types(batch).rows
    tails, heads = continuations(batch)
    operands = batch.operands_in(np.append(rows, tails))
    users, used = batch.operand_rows[operands], batch.definitions[operands]
    hashed = batch.mask_at(rows) | batch.mask_at(tails)
    hashed[used[batch.has_opcode(used, *PLAIN_SCALAR_CONSTANTS)]] = True
    parts = np.flatnonzero(hashed)
    seeds = decoration_hashes(batch, parts) if decorations else np.zeros(len(parts), np.uint64)
    seeds += batch.modules_at(parts).astype(np.uint64)

    tokens = np.arange(1, len(batch.opcodes) + 1, dtype=np.uint64)
    hash_in_order(batch, parts, tokens, seeds, np.ones(len(parts), np.bool_))
    looking_ahead = batch.modules_at(np.append(users[used > users], tails))
    if len(looking_ahead):
        again = np.isin(batch.modules_at(parts), looking_ahead)
        _refine(batch, parts[again], tokens, seeds[again], tails[heads >= 0], heads[heads >= 0])
    return rows[_first_equals(tokens[rows])]


def _first_equals(hashes: Hashes) -> Indices:
    codes, firsts = distinct((hashes >> np.uint64(1)).view(np.int64))
    return firsts[codes]


def _refine(
    batch: Batch, rows: Rows, tokens: Hashes, seeds: Hashes, tails: Rows, heads: Rows
) -> None:
    """Hash rows that may name later ones, such as a struct that points to itself.

    Each round tells apart those whose parts differed in the round before, until nothing changes.
    In a module whose types nest beyond the limit, each is equal only to itself.
    """
    tokens[rows] = 0
    before = equals = np.full(len(rows), -1, np.int32)
    for _ in range(MAX_TYPE_DEPTH + 2):
        tokens[rows] = hash_in_order(batch, rows, tokens, seeds, np.zeros(len(rows), np.bool_))
        np.add.at(tokens, heads, mix(tokens[tails], tails - heads))
        before, equals = equals, _first_equals(tokens[rows])
        if np.array_equal(before, equals):
            return
    modules = batch.modules_at(rows)
    unsettled = rows[np.isin(modules, modules[before != equals])]
    tokens[unsettled] = mix(unsettled)
