"""One module in plain Python: instructions, names and decorations, by id.

Each part is built on first use. This makes an object for each instruction that it touches, so a
path over a whole corpus must use the batch's columns, from which all of this is read.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import decode_text, string_bytes
from spvnb.grammar import Op
from spvnb.ir.decorations import applied_decorations
from spvnb.ir.names import names_at, naming_rows
from spvnb.ir.type_names import type_names
from spvnb.support.arrays import Words
from spvnb.support.errors import SpirvError

Decorations = dict[int, list[int]]
"""The words of each decoration's parameters, by the decoration's value."""


class Instruction(NamedTuple):
    position: int
    opcode: int
    words: list[int]
    """All of them, so that they are numbered as in the specification: word 0 holds the opcode."""

    def string(self, word: int) -> str:
        return decode_text(string_bytes(self.words[word:]))


class _Positions(Mapping[int, int]):
    """A search in sorted columns, since a dict would cost an object for every id of the module."""

    def __init__(self, result_ids: Words) -> None:
        rows = np.flatnonzero(result_ids)
        self._ids, firsts = np.unique(result_ids[rows].astype(np.int64), return_index=True)
        self._rows = rows[firsts]

    def __getitem__(self, result_id: int) -> int:
        place = self._ids.searchsorted(result_id)
        if place == len(self._ids) or self._ids[place] != result_id:
            raise KeyError(result_id)
        return int(self._rows[place])

    def __iter__(self) -> Iterator[int]:
        return map(int, self._ids)

    def __len__(self) -> int:
        return len(self._ids)


class ModuleIndex:
    """Get one from `module_index`, which keeps it."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    def at(self, position: int) -> Instruction:
        words = self.batch.instruction_words(position)
        return Instruction(position, words[0] & 0xFFFF, words)

    def all_of(self, *opcodes: int) -> list[Instruction]:
        return [self.at(position) for position in self.batch.rows_of(*opcodes).tolist()]

    def error(self, position: int, cause: str) -> SpirvError:
        offset = self.batch.offsets.item(position)
        return SpirvError(cause, source=self.batch.names[0], offset=offset)

    @cached_property
    def positions(self) -> Mapping[int, int]:
        """Where each id is first defined."""
        return _Positions(self.batch.scopes.result_id)

    def definition(self, result_id: int) -> Instruction | None:
        position = self.positions.get(result_id)
        return None if position is None else self.at(position)

    @cached_property
    def names(self) -> dict[int, str]:
        """By id."""
        rows = np.flatnonzero(naming_rows(self.batch) >= 0)
        ids = self.batch.scopes.result_id[rows].tolist()
        return dict(zip(ids, names_at(self.batch, rows).to_pylist(), strict=True))

    @cached_property
    def member_names(self) -> dict[tuple[int, int], str]:
        named = reversed(self.all_of(Op.MemberName))
        return {(each.words[1], each.words[2]): name for each in named if (name := each.string(3))}

    def decorations(self, result_id: int, member: int = -1) -> Decorations:
        """Of an id, or of one of its members."""
        return self._decorations.get((result_id, member), {})

    @cached_property
    def _decorations(self) -> dict[tuple[int, int], Decorations]:
        batch, applied = self.batch, applied_decorations(self.batch)
        rows = batch.operand_rows[applied.operands]
        columns = (
            batch.operand_words(applied.target_operands),
            applied.members,
            batch.operand_offsets[applied.operands],
            batch.offsets[rows] + batch.word_counts[rows],
        )
        found: dict[tuple[int, int], Decorations] = defaultdict(dict)
        for target, member, start, end in zip(*(each.tolist() for each in columns), strict=True):
            decoration, *parameters = batch.words[start:end].tolist()
            found[target, member][decoration] = parameters
        return dict(found)

    def type_name(self, type_id: int) -> str:
        """Such as `vec4<f32>`; `?` if the id is not a type."""
        codes, texts = type_names(self.batch)
        code = codes[self.positions[type_id]] if type_id in self.positions else -1
        return str(texts[code].as_py()) if code >= 0 else "?"


@per_batch
def module_index(batch: Batch) -> ModuleIndex:
    """The index of a batch of one module."""
    return ModuleIndex(batch)
