"""Decoded modules as NumPy columns. Every layer above takes a `Batch`; a module is a batch of one.

A *row* numbers an instruction in its batch, and a *position* in its module. Offsets here count
words from the start of the batch. Nobody writes to a batch's arrays; they are left writable only
because numba would compile every kernel a second time for read-only ones.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from spvnb.binary import columns
from spvnb.binary.decoder import HEADER_WORDS
from spvnb.binary.id_table import new_id_table
from spvnb.grammar import Grammar, Machine, grammar_at, machine_at
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    Words,
    indices,
    marked,
    pooled_empty,
    spans_of_length,
    unsigned,
)

Result = TypeVar("Result")


@lru_cache(256)
def _opcode_set(opcodes: tuple[int, ...]) -> Mask:
    wanted = np.zeros(1 << 16, np.bool_)
    wanted[list(opcodes)] = True
    return wanted


def per_batch(build: Callable[["Batch"], Result]) -> Callable[["Batch"], Result]:
    """Build on first use, and keep the result for as long as the batch lives.

    A result for many modules should not hold its batch, or only the garbage collector frees both.
    """

    @wraps(build)
    def cached(batch: "Batch") -> Result:
        if cached not in batch.cache:
            batch.cache[cached] = build(batch)
        result: Result = batch.cache[cached]
        return result

    return cached


@dataclass(eq=False, repr=False)
class Batch:
    """Modules that decoded. Each `*_starts` array has one more entry than there are things."""

    headers: str | None
    """The SPIRV-Headers that it was decoded with; None for the bundled grammar."""
    words: Words

    # One entry per module
    names: list[str]
    word_starts: Indices
    instruction_starts: Indices
    swapped: NDArray[np.bool_]
    padding: NDArray[np.int64]
    """How many zero bytes followed the last instruction."""

    # One entry per instruction
    offsets: Indices
    opcodes: NDArray[np.uint16]
    contexts: Indices
    """The format of a constant's or switch's numbers; an OpExtInst's index in `grammar.sets`."""
    operand_starts: Indices

    # One entry per operand
    roles: NDArray[np.uint16]
    """Indexes `machine.role_kinds`, `machine.is_id` and the like."""

    cache: dict[object, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"cache": {}}

    @property
    def grammar(self) -> Grammar:
        return grammar_at(self.headers)

    @property
    def machine(self) -> Machine:
        return machine_at(self.headers)

    def module(self, index: int) -> "Batch":
        """One module as a batch of its own."""
        if len(self) == 1:
            return self
        base, end = self.word_starts[index : index + 2]
        rows = slice(*self.instruction_starts[index : index + 2])
        operands = slice(self.operand_starts[rows.start], self.operand_starts[rows.stop])
        return Batch(
            self.headers,
            self.words[base:end],
            [self.names[index]],
            self.word_starts[index : index + 2] - base,
            self.instruction_starts[index : index + 2] - rows.start,
            self.swapped[index : index + 1],
            self.padding[index : index + 1],
            self.offsets[rows] - base,
            self.opcodes[rows],
            self.contexts[rows],
            self.operand_starts[rows.start : rows.stop + 1] - operands.start,
            self.roles[operands],
        )

    def lent(self) -> "Batch":
        """With the columns that it has, but not keeping new ones, which far outweigh its words."""
        return replace(self, cache=dict(self.cache))

    def bare(self) -> "Batch":
        """With none of the columns built so far, and not keeping new ones in this batch."""
        return replace(self, cache={})

    def module_words(self, index: int) -> Words:
        return self.words[self.word_starts[index] : self.word_starts[index + 1]]

    def to_bytes(self, index: int) -> bytes:
        """A module as it was read: in its byte order, with its padding."""
        words = self.module_words(index)
        stored = words.byteswap() if self.swapped[index] else words
        return stored.tobytes() + bytes(int(self.padding[index]))

    @property
    def header_words(self) -> Words:
        """One row per module: magic, version, generator, bound, schema."""
        return self.words.take(np.add.outer(self.word_starts[:-1], np.arange(HEADER_WORDS)))

    @property
    def sizes(self) -> NDArray[np.int64]:
        """Each module's bytes, padding included."""
        return np.diff(self.word_starts).astype(np.int64) * 4 + self.padding

    def rows_of(self, *opcodes: int) -> NDArray[np.intp]:
        """The rows that have one of these opcodes, in order."""
        by_opcode = self._rows_by_opcode
        found = [by_opcode[opcode] for opcode in by_opcode.keys() & opcodes]
        if len(found) == 1:
            return found[0].astype(np.intp)
        rows = np.concatenate(found) if found else np.empty(0, np.int32)
        rows.sort()
        return rows.astype(np.intp)

    @property
    @per_batch
    def _rows_by_opcode(self) -> dict[int, Indices]:
        return columns.places_by_code(self.opcodes)

    def mask_at(self, rows: Rows) -> Mask:
        """A flag for each row, set at these. Row -1, an undefined id's, is passed over."""
        return marked(len(self.opcodes), rows)

    def mask_of(self, *opcodes: int) -> Mask:
        """For each row: has it one of these opcodes?"""
        out = np.empty(len(self.opcodes), np.bool_)
        columns.fill_marks(self.opcodes, _opcode_set(opcodes), out)
        return out

    def has_opcode(self, rows: Rows, *opcodes: int) -> Mask:
        """For each of these rows: has it one of these opcodes? Row -1 has none."""
        out = np.empty(len(rows), np.bool_)
        columns.fill_has_code(self.opcodes, unsigned(indices(rows)), _opcode_set(opcodes), out)
        return out

    def users_of(self, rows: Rows) -> tuple[Indices, Indices]:
        """Each operand that uses the result of one of these rows, and that operand's own row."""
        if not len(rows):
            return np.empty(0, np.int32), np.empty(0, np.int32)
        is_used = np.zeros(len(self.opcodes) + 1, np.bool_)
        is_used[rows + 1], is_used[0] = True, False
        operands = columns.naming(self.definitions, is_used)
        operands = operands[self.machine.is_use.take(self.roles.take(operands))]
        return operands, self.operand_rows.take(operands)

    def operands_of(self, roles: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The operands whose role is marked, such as by `machine.is_use`, in order."""
        return columns.chosen(self.roles, roles)

    def operands_in(self, rows: Rows) -> NDArray[np.intp]:
        """All operands of these instructions."""
        starts, ends = self.operand_starts.take(rows), self.operand_starts.take(rows + 1)
        return spans_of_length(starts, ends - starts).items

    def modules_at(self, rows: Rows) -> NDArray[np.intp]:
        if len(rows) > len(self.opcodes) >> 6:  # enough to pay for the whole column
            return self.row_modules.take(rows).astype(np.intp)
        return np.searchsorted(self.instruction_starts, rows, side="right") - 1

    def positions_at(self, rows: Rows) -> Indices:
        return (rows - self.instruction_starts[self.modules_at(rows)]).astype(np.int32)

    def word_at(self, rows: Rows, index: int) -> Words:
        """Word `index` of each of these instructions, which must have that many."""
        return self.words.take(self.offsets.take(rows) + index)

    def instruction_words(self, row: int) -> list[int]:
        """All words of one instruction, numbered as in the specification."""
        start = self.offsets.item(row)
        words: list[int] = self.words[start : start + (self.words.item(start) >> 16)].tolist()
        return words

    def operand_counts(self, rows: Rows) -> Indices:
        return self.operand_starts.take(rows + 1) - self.operand_starts.take(rows)

    def operand_words(self, operands: Rows) -> Words:
        """The first word of each of these operands."""
        return self.words.take(self.operand_offsets.take(operands))

    def operand_sizes(self, operands: Rows) -> Indices:
        """How many words each of these operands has."""
        return self.operand_layout[1].take(operands)

    @property
    def operand_offsets(self) -> Indices:
        return self.operand_layout[0]

    @property
    @per_batch
    def operand_layout(self) -> columns.Layout:
        """Each operand's offset and size."""
        out = columns.Layout(*pooled_empty((2, len(self.roles)), np.int32))
        columns.fill_layout(self.instructions, self.sizing, out)
        return out

    @property
    def instructions(self) -> columns.Instructions:
        offsets, operand_starts = unsigned(self.offsets), unsigned(self.operand_starts)
        return columns.Instructions(self.words, offsets, self.contexts, operand_starts, self.roles)

    @property
    def sizing(self) -> columns.Sizing:
        return columns.Sizing(self.machine.leading_ids, self.machine.steps, self.machine.flags)

    @property
    def word_counts(self) -> Indices:
        counts = pooled_empty(len(self.offsets), np.int32)
        np.subtract(self.offsets[1:], self.offsets[:-1], out=counts[:-1])
        lasts = self.instruction_starts[1:][self.instruction_starts[1:] > 0] - 1
        counts[lasts] = self.word_at(lasts, 0) >> 16
        return counts

    @property
    @per_batch
    def row_modules(self) -> Indices:
        """For each instruction, the index of its module."""
        return columns.owners(self.instruction_starts)

    @property
    @per_batch
    def operand_rows(self) -> Indices:
        """For each operand, the row of its instruction."""
        return columns.owners(self.operand_starts)

    @property
    @per_batch
    def scopes(self) -> columns.Scopes:
        out = columns.Scopes(*pooled_empty((4, len(self.offsets)), np.uint32))
        columns.fill_scopes(self.words, unsigned(self.offsets), self.machine.flags, out)
        return out

    @property
    @per_batch
    def definitions(self) -> Indices:
        """For each operand, the first row that defines it; -1 for a literal or an undefined id."""
        out = pooled_empty(len(self.roles), np.int32)
        starts = unsigned(self.instruction_starts)
        columns.fill_definitions(
            self.instructions,
            starts,
            self.scopes.result_id,
            unsigned(self.operand_offsets),
            self.machine.is_id,
            new_id_table(int(np.diff(starts).max(initial=0))),
            out,
        )
        return out

    def definition_at(self, rows: Rows, slot: int) -> Indices:
        """The row that defines operand `slot` of each of these instructions, or -1."""
        return self.definitions.take(self.operand_starts.take(rows) + slot)
