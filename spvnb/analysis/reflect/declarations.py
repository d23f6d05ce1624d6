"""The globals of each module of a batch, as a `ModuleIndex` that is cheap to make.

Whatever can be found for all modules at once is found once, on the batch's columns.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op, grammar_at
from spvnb.ir.index import Instruction, ModuleIndex
from spvnb.ir.names import is_debug, is_non_semantic, result_names
from spvnb.ir.type_names import type_names
from spvnb.support.arrays import Rows
from spvnb.support.errors import SpirvError


def _enumerants(kind: str) -> SimpleNamespace:
    """So that `Decoration.Offset` is that enumerant's value."""
    specs = grammar_at(None).kinds[kind].by_name
    return SimpleNamespace(**{name: spec.value for name, spec in specs.items()})


Decoration, Storage, Dim, Mode, BuiltIn = map(
    _enumerants, ("Decoration", "StorageClass", "Dim", "ExecutionMode", "BuiltIn")
)
_BY_ID_ONLY = (
    *(Op.Constant, Op.ConstantComposite, Op.TypePointer, Op.TypeFunction),
    *(Op.Function, Op.FunctionParameter),
)
"""These are many, and nothing lists them."""


def by_module(batch: Batch, rows: Rows, *columns: Any) -> Iterator[list[Sequence[Any]]]:
    """For each module, its part of each column. The columns run parallel to the ordered rows."""
    # Views make their numbers only as they are read; whole lists would be megabytes of objects.
    views = [each.data if isinstance(each, np.ndarray) else each.to_pylist() for each in columns]
    for start, end in pairwise(np.searchsorted(rows, batch.instruction_starts).tolist()):
        yield [column[start:end] for column in views]


class Declarations(ModuleIndex):
    """Knows a module's globals, functions and parameters. Positions are rows of the batch."""

    def __init__(self, batch: Batch, module: int, type_texts: list[str]) -> None:
        self.batch = batch
        self.name = batch.names[module]
        self._first_word = int(batch.word_starts[module])
        self._words, self._offsets = batch.words.data, batch.offsets.data
        self._type_codes, self._type_texts = type_names(batch).codes.data, type_texts
        self._by_opcode: dict[int, list[Instruction]] = defaultdict(list)
        self._kinds = batch.grammar.kinds

    def at(self, position: int) -> Instruction:
        start = self._offsets[position]
        head = self._words[start]
        words = self._words[start : start + (head >> 16)].tolist()
        return tuple.__new__(Instruction, (position, head & 0xFFFF, words))

    def all_of(self, *opcodes: int) -> list[Instruction]:
        """Of the globals, except debug instructions and `_BY_ID_ONLY`."""
        found: list[Instruction] = []
        for opcode in self._by_opcode.keys() & opcodes:
            found += self._by_opcode[opcode]
        found.sort()
        return found

    def error(self, position: int, cause: str) -> SpirvError:
        offset = self._offsets[position] - self._first_word
        return SpirvError(cause, source=self.name, offset=offset)

    def type_name(self, type_id: int) -> str:
        row = self.positions.get(type_id)
        code = -1 if row is None else self._type_codes[row]
        return self._type_texts[code] if code >= 0 else "?"

    def enumerant_name(self, kind: str, value: int) -> str:
        return self._kinds[kind].name_of(value)

    @cached_property
    def parameter_attributes(self) -> dict[int, set[int]]:
        """By id. Unlike other decorations, `FuncParamAttr` is applied to one id several times."""
        found: dict[int, set[int]] = {}
        for _, _, words in self.all_of(Op.Decorate):
            if words[2] == Decoration.FuncParamAttr:
                found.setdefault(words[1], set()).update(words[3:])
        for _, _, words in self.all_of(Op.GroupDecorate):
            for target in words[2:]:
                found.setdefault(target, set()).update(found.get(words[1], ()))
        return found

    def parameters(self, function: int) -> list[Instruction]:
        found, opcodes = [], self.batch.opcodes.data
        for row in range(self.positions.get(function, len(opcodes)) + 1, len(opcodes)):
            if opcodes[row] == Op.FunctionParameter:
                found.append(self.at(row))
            elif opcodes[row] not in (Op.Line, Op.NoLine, Op.ExtInst):
                break
        return found


def declarations(batch: Batch) -> Iterator[Declarations]:
    """Those of each module in turn."""
    results, opcodes = batch.scopes.result_id, batch.opcodes
    wanted = (batch.scopes.function == 0) & ~is_debug(batch) & ~is_non_semantic(batch)
    wanted[batch.rows_of(Op.Function, Op.FunctionParameter)] = True
    rows = np.flatnonzero(wanted)
    defining = rows[results[rows] != 0]
    names = result_names(batch)
    named = defining[names.codes[defining] >= 0]
    members = batch.rows_of(Op.MemberName)
    members = members[batch.word_at(members, 3) & 0xFF != 0]
    member_keys = batch.word_at(members, 1), batch.word_at(members, 2)
    type_texts = type_names(batch).texts.to_pylist()
    listed = rows[~np.isin(opcodes[rows], _BY_ID_ONLY)]
    starts = batch.offsets[listed]
    ends = starts + (batch.words[starts] >> 16).view(np.int32)
    words, new = batch.words.data, tuple.__new__

    parts = zip(
        by_module(batch, listed, listed, opcodes[listed], starts, ends),
        by_module(batch, defining, results[defining], defining),
        by_module(batch, named, results[named], names.at(named)),
        by_module(batch, members, *member_keys, strings_at(batch, members, 2)),
        strict=True,
    )
    for module, (instructions, definitions, naming, member_naming) in enumerate(parts):
        index = Declarations(batch, module, type_texts)
        by_opcode = index._by_opcode
        for row, opcode, start, end in zip(*instructions, strict=True):
            by_opcode[opcode].append(new(Instruction, (row, opcode, words[start:end].tolist())))
        # Reversed, so that the first definition and the first name stay.
        index.positions = dict(zip(*(part[::-1] for part in definitions), strict=True))
        index.names = dict(zip(*naming, strict=True))
        structs, places, texts = (part[::-1] for part in member_naming)
        index.member_names = dict(zip(zip(structs, places, strict=True), texts, strict=True))
        yield index
