"""One module in plain Python: instructions, names, decorations and constants, by id.

Each part is built on first use. This makes an object for each instruction that it touches, so a
path over a whole corpus should keep to a module's globals, or use the batch's columns.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import decode_text, string_bytes
from spvnb.binary.numbers import number_value
from spvnb.grammar import Op
from spvnb.ir.type_names import type_names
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


class EntryPoint(NamedTuple):
    position: int
    model: int
    function: int
    name: str
    interface: list[int]


class ModuleIndex:
    """Get one from `module_index`, which keeps it."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.words: list[int] = batch.words.tolist()
        self.offsets: list[int] = batch.offsets.tolist()

    def at(self, position: int) -> Instruction:
        start = self.offsets[position]
        head = self.words[start]
        return Instruction(position, head & 0xFFFF, self.words[start : start + (head >> 16)])

    def all_of(self, *opcodes: int) -> list[Instruction]:
        return [self.at(position) for position in self.batch.rows_of(*opcodes).tolist()]

    def error(self, position: int, cause: str) -> SpirvError:
        return SpirvError(cause, source=self.batch.names[0], offset=self.offsets[position])

    @cached_property
    def positions(self) -> dict[int, int]:
        """Where each id is first defined."""
        results = self.batch.scopes.result_id
        rows = np.flatnonzero(results)[::-1]
        return dict(zip(results[rows].tolist(), rows.tolist(), strict=True))

    def definition(self, result_id: int) -> Instruction | None:
        position = self.positions.get(result_id)
        return None if position is None else self.at(position)

    @cached_property
    def names(self) -> dict[int, str]:
        """The first `OpName` of each id that is not empty."""
        named = reversed(self.all_of(Op.Name))
        return {each.words[1]: name for each in named if (name := each.string(2))}

    @cached_property
    def member_names(self) -> dict[tuple[int, int], str]:
        named = reversed(self.all_of(Op.MemberName))
        return {(each.words[1], each.words[2]): name for each in named if (name := each.string(3))}

    @cached_property
    def decorations(self) -> dict[int, Decorations]:
        """By id, with those applied through groups."""
        found: dict[int, Decorations] = defaultdict(dict)
        for _, _, words in self.all_of(Op.Decorate, Op.DecorateId, Op.DecorateString):
            found[words[1]][words[2]] = words[3:]
        for _, _, words in self.all_of(Op.GroupDecorate):
            for target in words[2:]:
                found[target].update(found[words[1]])
        return dict(found)

    @cached_property
    def member_decorations(self) -> dict[tuple[int, int], Decorations]:
        """By struct and member, with those applied through groups."""
        found: dict[tuple[int, int], Decorations] = defaultdict(dict)
        direct = self.all_of(Op.MemberDecorate, Op.MemberDecorateString, Op.MemberDecorateIdEXT)
        for _, _, words in direct:
            found[words[1], words[2]][words[3]] = words[4:]
        for _, _, words in self.all_of(Op.GroupMemberDecorate):
            for target in zip(words[2::2], words[3::2], strict=True):
                found[target].update(self.decorations.get(words[1], {}))
        return dict(found)

    @cached_property
    def entry_points(self) -> list[EntryPoint]:
        entries = []
        for position, _, words in self.all_of(Op.EntryPoint):
            name = string_bytes(words[3:])
            interface = words[4 + len(name) // 4 :]
            entries.append(EntryPoint(position, words[1], words[2], decode_text(name), interface))
        return entries

    def scalar(self, result_id: int) -> bool | int | float | None:
        """The value of a scalar constant, or a specialization constant's default."""
        constant = self.definition(result_id)
        if constant is None:
            return None
        if constant.opcode in (Op.Constant, Op.SpecConstant):
            bits = join_words(constant.words[3:])
            return number_value(int(self.batch.contexts[constant.position]), bits)
        if constant.opcode in (Op.ConstantTrue, Op.SpecConstantTrue):
            return True
        return False if constant.opcode in (Op.ConstantFalse, Op.SpecConstantFalse) else None

    def type_name(self, type_id: int) -> str:
        """Such as `vec4<f32>`; `?` if the id is not a type."""
        codes, texts = self._type_names
        code = codes[self.positions[type_id]] if type_id in self.positions else -1
        return texts[code] if code >= 0 else "?"

    @cached_property
    def _type_names(self) -> tuple[list[int], list[str]]:
        codes, texts = type_names(self.batch)
        return codes.tolist(), texts.to_pylist()


def join_words(words: Iterable[int]) -> int:
    """The bits of a literal number, whose low word comes first."""
    return int.from_bytes(np.fromiter(words, "<u4").tobytes(), "little")


@per_batch
def module_index(batch: Batch) -> ModuleIndex:
    """The index of a batch of one module."""
    return ModuleIndex(batch)
