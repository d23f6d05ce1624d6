"""The `instructions` and `operands` tables. Each batch fills its stretch of the final columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import columns
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.decoder import Indices, Words
from spvnb.binary.interning import intern, spell
from spvnb.binary.lanes import LANES, ramp_lanes
from spvnb.binary.series import from_codes
from spvnb.grammar.machine import OPTIONAL
from spvnb.parallel import kernel, map_threads, room, unsigned

Codes = NDArray[np.int16]


class _Naming(NamedTuple):
    """The names present in some column, and the code of the name that each number has."""

    categories: list[str]
    codes: Codes


def _naming(present: Sequence[NDArray[np.intp]], name_of: Callable[[int], str]) -> _Naming:
    numbers = np.unique(np.concatenate(present))
    categories, ranks = np.unique([name_of(n) for n in numbers.tolist()], return_inverse=True)
    codes = np.zeros(1 << 16, np.int16 if len(categories) < 1 << 15 else np.int32)
    codes[numbers] = ranks
    return _Naming(categories.tolist(), codes)


def _stretches(lengths: Sequence[int]) -> list[slice]:
    ends = np.cumsum(lengths).tolist()
    return [slice(end - length, end) for end, length in zip(ends, lengths, strict=True)]


class _ModuleColumn:
    """The `module` column of a table that has so many rows for each module of each batch."""

    def __init__(self, batches: Sequence[Batch], starts: Sequence[Indices]) -> None:
        self._starts = starts
        names = [name for batch in batches for name in batch.names]
        held = np.concatenate([np.diff(each) > 0 for each in starts])
        self._names = names if held.all() else list(compress(names, held))
        self._numbers = np.split(np.cumsum(held) - 1, np.cumsum([len(batch) for batch in batches]))
        self.stretches = _stretches([int(each[-1]) for each in starts])
        dtype = np.int16 if len(self._names) < (1 << 15) - 1 else np.int32
        self._codes = room(self.stretches[-1].stop, dtype)

    def fill(self, index: int) -> None:
        out = self._codes[self.stretches[index]]
        _fill_runs(self._numbers[index], unsigned(self._starts[index]), out)

    def finish(self) -> pd.Categorical:
        return from_codes(self._codes, self._names)


@kernel
def _fill_runs(values: NDArray[np.int64], starts: Words, out: NDArray[Any]) -> None:
    for run in range(len(values)):
        for at in range(np.int64(starts[run]), np.int64(starts[run + 1]), LANES):
            ramp_lanes(out, at, values[run], 0)


def instructions_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    grammar = batches[0].grammar
    module = _ModuleColumn(batches, [batch.instruction_starts for batch in batches])
    present = [_present_opcodes(batch) for batch in batches]
    opcodes, classes = _naming(present, grammar.opcode_name), _naming(present, grammar.opclass)
    total = module.stretches[-1].stop
    opcode, opclass = room(total, opcodes.codes.dtype), room(total, np.int8)
    counts = [room(total, np.int32) for _ in range(4)]
    ids = [(room(total, np.uint32), room(total, np.bool_)) for _ in columns.Scopes._fields]

    def fill(index: int) -> None:
        batch, here = batches[index], module.stretches[index]
        module.fill(index)
        offsets, scopes = unsigned(batch.offsets), columns.Scopes._make(id_[here] for id_, _ in ids)
        columns.fill_scopes(batch.words, offsets, batch.machine.flags, scopes)
        for values, absent in ids:
            np.equal(values[here], 0, out=absent[here])
        _fill_instructions(
            (batch.words, unsigned(batch.instruction_starts), batch.word_starts),
            (offsets, batch.operand_starts, opcodes.codes, classes.codes),
            tuple(column[here] for column in (opcode, opclass, *counts)),
        )

    map_threads(fill, range(len(batches)))
    table = {
        "module": module.finish(),
        "position": counts[0],
        "offset": counts[1],
        "opcode": from_codes(opcode, opcodes.categories),
        "opclass": from_codes(opclass, classes.categories),
        "word_count": counts[2],
        "num_operands": counts[3],
    }
    for name, (values, absent) in zip(columns.Scopes._fields, ids, strict=True):
        table[name] = pd.arrays.IntegerArray(values, absent)
    return pd.DataFrame(table, copy=False)


@per_batch
def _present_opcodes(batch: Batch) -> NDArray[np.intp]:
    return columns.present(batch.opcodes)


@kernel
def _fill_instructions(
    modules: tuple[Any, ...], rows: tuple[Any, ...], out: tuple[Any, ...]
) -> None:
    words, instruction_starts, word_starts = modules
    offsets, operand_starts, opcode_codes, class_codes = rows
    opcode, opclass, position, offset, word_count, num_operands = out
    for module in range(len(word_starts) - 1):
        first, base = instruction_starts[module], word_starts[module]
        for row in range(first, instruction_starts[module + 1]):
            word = words[offsets[row]]
            opcode[row], opclass[row] = opcode_codes[word & 0xFFFF], class_codes[word & 0xFFFF]
            position[row], offset[row] = row - first, offsets[row] - base
            word_count[row] = word >> 16
            num_operands[row] = operand_starts[row + 1] - operand_starts[row]


def operands_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    grammar, machine = batches[0].grammar, batches[0].machine
    module = _ModuleColumn(batches, [b.operand_starts[b.instruction_starts] for b in batches])
    total = module.stretches[-1].stop
    word, num_words = room(total, np.int32), room(total, np.int32)

    def survey(index: int) -> tuple[Any, ...]:
        batch, here = batches[index], module.stretches[index]
        batch.fill_layout(word[here], num_words[here])  # offsets, until `fill` fetches the words
        literals = columns.chosen(batch.roles, ~machine.is_id, np.int32)
        interned = intern(batch, literals, word[here], num_words[here])
        present = _opcodes_with_operands(batch), columns.present(batch.roles)
        return *present, literals, interned.codes, spell(batch, interned)

    surveys = map_threads(survey, range(len(batches)))
    present_opcodes, roles, literals, codes, texts = zip(*surveys, strict=True)
    opcodes = _naming(present_opcodes, grammar.opcode_name)
    kinds = _naming(roles, machine.role_kinds.__getitem__)
    names = _naming(roles, machine.role_names.__getitem__)
    opcode, kind, name = (
        room(total, opcodes.codes.dtype),
        room(total, np.int8),
        room(total, np.int16),
    )
    position, slot, text = (room(total, np.int32) for _ in range(3))

    def fill(index: int) -> None:
        batch, here = batches[index], module.stretches[index]
        module.fill(index)
        starts = unsigned(batch.instruction_starts), unsigned(batch.operand_starts)
        _fill_places(
            *starts, batch.opcodes, opcodes.codes, (position[here], opcode[here], slot[here])
        )
        out = kind[here], name[here], unsigned(word[here])
        _fill_roles(batch.words, batch.roles, kinds.codes, names.codes, out)

    def fill_text() -> pd.Categorical:
        merged = pa.concat_arrays(texts).dictionary_encode()
        lookups = np.split(merged.indices.to_numpy().copy(), np.cumsum(list(map(len, texts))))
        for index, here in enumerate(module.stretches):
            text[here] = -1
            _scatter(lookups[index], codes[index], unsigned(literals[index]), text[here])
        return from_codes(text, merged.dictionary)

    jobs = [fill_text, *(partial(fill, index) for index in range(len(batches)))]
    text_column, *_ = (
        map_threads(lambda job: job(), jobs) if len(batches) > 1 else [j() for j in jobs]
    )
    table = {
        "module": module.finish(),
        "position": position,
        "opcode": from_codes(opcode, opcodes.categories),
        "slot": slot,
        "kind": from_codes(kind, kinds.categories),
        "name": from_codes(name, names.categories),
        "word": unsigned(word),
        "num_words": num_words,
        "text": text_column,
    }
    return pd.DataFrame(table, copy=False)


def _opcodes_with_operands(batch: Batch) -> NDArray[np.intp]:
    """Only an opcode that can stand alone needs looking at."""
    machine, present = batch.machine, _present_opcodes(batch)
    first_steps = machine.openings[machine.opening_starts[present] + 1]
    doubtful = present[machine.steps[first_steps, OPTIONAL] != 0]
    rows = batch.rows_of(*doubtful.tolist())
    rows = rows[batch.operand_starts[rows + 1] > batch.operand_starts[rows]]
    return np.r_[np.setdiff1d(present, doubtful, assume_unique=True), batch.opcodes[rows]]


@kernel
def _fill_places(
    instruction_starts: Words, starts: Words, opcodes: Any, codes: Codes, out: tuple[Any, ...]
) -> None:
    position, opcode, slot = out
    for module in range(len(instruction_starts) - 1):
        first = instruction_starts[module]
        for row in range(first, instruction_starts[module + 1]):
            at = np.int64(starts[row])
            while True:
                ramp_lanes(position, at, row - first, 0)
                ramp_lanes(opcode, at, codes[opcodes[row]], 0)
                ramp_lanes(slot, at, at - starts[row], 1)
                at += LANES
                if at >= starts[row + 1]:
                    break


@kernel
def _fill_roles(words: Words, roles: Any, kinds: Codes, names: Codes, out: tuple[Any, ...]) -> None:
    kind, name, word = out
    for at in range(len(roles)):
        kind[at], name[at], word[at] = kinds[roles[at]], names[roles[at]], words[word[at]]


@kernel
def _scatter(lookup: Indices, codes: Words, places: Words, out: Indices) -> None:
    for index in range(len(places)):
        out[places[index]] = lookup[codes[index]]
