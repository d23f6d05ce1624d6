"""The `instructions` and `operands` tables. Each batch fills its stretch of the final columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from operator import call
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import columns
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.interning import intern, spell
from spvnb.binary.lanes import LANES, copy_lanes, ramp_lanes
from spvnb.binary.series import from_codes
from spvnb.grammar.machine import OPTIONAL
from spvnb.support.arrays import Indices, Words, pooled_empty, unsigned
from spvnb.support.kernels import kernel
from spvnb.support.parallel import map_threads

Codes = NDArray[Any]


class _Naming(NamedTuple):
    """The names present in some column, and the code of the name that each number has."""

    categories: list[str]
    codes: Codes


def _naming(present: Sequence[NDArray[np.intp]], name_of: Callable[[int], str]) -> _Naming:
    numbers = np.flatnonzero(np.bincount(np.concatenate(present)))
    names = list(map(name_of, numbers.tolist()))
    ranks = {name: rank for rank, name in enumerate(sorted(set(names)))}
    codes: Codes = np.zeros(1 << 16, np.int16 if len(ranks) < 1 << 15 else np.int32)
    codes[numbers] = [ranks[name] for name in names]
    return _Naming(list(ranks), codes)


def _stretches(lengths: Sequence[int]) -> list[slice]:
    ends = np.cumsum(lengths).tolist()
    return [slice(end - length, end) for end, length in zip(ends, lengths, strict=True)]


def _slot_type(batches: Sequence[Batch]) -> type[np.integer[Any]]:
    """16 bits, unless some instruction has more operands than that holds."""
    return np.int32 if any(map(_has_many_operands, batches)) else np.int16


def _has_many_operands(batch: Batch) -> bool:
    starts = batch.operand_starts
    # Such an instruction also shows in every 64th start, and those are far quicker to look through.
    samples = np.append(starts[::64], starts[-1]), starts
    return all(np.diff(each).max(initial=0) >= 1 << 15 for each in samples)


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
        self._codes = pooled_empty(self.stretches[-1].stop, dtype)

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
    opcode, opclass = pooled_empty(total, opcodes.codes.dtype), pooled_empty(total, np.int8)
    counts = [
        *(pooled_empty(total, np.int32) for _ in range(3)),
        pooled_empty(total, _slot_type(batches)),
    ]
    ids = [
        (pooled_empty(total, np.uint32), pooled_empty(total, np.bool_))
        for _ in columns.Scopes._fields
    ]

    def fill(index: int) -> None:
        batch, here = batches[index], module.stretches[index]
        module.fill(index)
        offsets, scopes = unsigned(batch.offsets), columns.Scopes._make(id_[here] for id_, _ in ids)
        columns.fill_scopes(batch.words, offsets, batch.machine.flags, scopes)
        for values, absent in ids:
            np.equal(values[here], 0, out=absent[here])
        position, offset, word_count, num_operands = (column[here] for column in counts)
        np.subtract(batch.offsets[1:], batch.offsets[:-1], out=word_count[:-1])
        np.subtract(
            batch.operand_starts[1:], batch.operand_starts[:-1], out=num_operands, casting="unsafe"
        )
        _fill_instructions(
            (batch.words, unsigned(batch.instruction_starts), batch.word_starts),
            (offsets, batch.opcodes, opcodes.codes, classes.codes),
            (opcode[here], opclass[here], position, offset, word_count),
        )
        np.subtract(batch.offsets, offset, out=offset)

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
    """Leaves in `offset` where each module starts, and mends the word count that ends it."""
    words, instruction_starts, word_starts = modules
    offsets, opcodes, opcode_codes, class_codes = rows
    opcode, opclass, position, offset, word_count = out
    for row in range(len(opcodes)):
        opcode[row], opclass[row] = opcode_codes[opcodes[row]], class_codes[opcodes[row]]
    for module in range(len(word_starts) - 1):
        first, end = np.int64(instruction_starts[module]), np.int64(instruction_starts[module + 1])
        for row in range(first, end, LANES):
            ramp_lanes(position, row, row - first, 1)
            ramp_lanes(offset, row, word_starts[module], 0)
        if end > first:
            word_count[end - 1] = words[offsets[end - 1]] >> 16


def operands_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    grammar, machine = batches[0].grammar, batches[0].machine
    module = _ModuleColumn(batches, [b.operand_starts[b.instruction_starts] for b in batches])
    total = module.stretches[-1].stop
    present_opcodes, roles = zip(*map_threads(_present_in_operands, batches), strict=True)
    opcodes = _naming(present_opcodes, grammar.opcode_name)
    kinds = _naming(roles, machine.role_kinds.__getitem__)
    names = _naming(roles, machine.role_names.__getitem__)
    kind_codes = kinds.codes.astype(np.int8)
    openings = machine.opening_starts, machine.openings
    lookups = *openings, kind_codes[machine.openings], names.codes[machine.openings]
    opcode, kind, name = (
        pooled_empty(total, opcodes.codes.dtype),
        pooled_empty(total, np.int8),
        pooled_empty(total, np.int16),
    )
    position, num_words, text = (pooled_empty(total, np.int32) for _ in range(3))
    word, slot = pooled_empty(total, np.uint32), pooled_empty(total, _slot_type(batches))

    def fill_values(index: int) -> tuple[Any, ...]:
        batch, here = batches[index], module.stretches[index]
        offsets = text[here]  # that column is not needed yet
        out = offsets, num_words[here], word[here], kind[here], name[here]
        _fill_values(*batch.layout_inputs, (*lookups, kind_codes, names.codes), out)
        literals = columns.chosen(batch.roles, ~machine.is_id, np.int32)
        interned = intern(batch, literals, offsets, num_words[here])
        offsets.fill(0)  # now codes of this batch's texts, from 1
        _scatter(interned.codes, unsigned(literals), offsets)
        return spell(batch, interned)

    places, texts = zip(*map_threads(fill_values, range(len(batches))), strict=True)
    if len(batches) > 1:  # the other columns are not touched yet, so this lowers the peak
        pa.default_memory_pool().release_unused()

    def fill_places(index: int) -> None:
        batch, here = batches[index], module.stretches[index]
        module.fill(index)
        starts = unsigned(batch.instruction_starts), unsigned(batch.operand_starts)
        _fill_places(
            *starts, batch.opcodes, opcodes.codes, (position[here], opcode[here], slot[here])
        )

    # Merging the texts cannot be shared out, so it runs beside other work.
    jobs: list[Callable[[], Any]] = [pa.concat_arrays(texts).dictionary_encode]
    jobs += [partial(fill_places, index) for index in range(len(batches))]
    merged, *_ = map_threads(call, jobs) if len(batches) > 1 else map(call, jobs)
    merged_codes = np.split(merged.indices.to_numpy(), np.cumsum(list(map(len, texts))))

    def fill_text(index: int) -> None:
        lookup = np.append(np.int32(-1), merged_codes[index].take(places[index]))
        _translate(lookup, unsigned(text[module.stretches[index]]))

    map_threads(fill_text, range(len(batches)))
    table = {
        "module": module.finish(),
        "position": position,
        "opcode": from_codes(opcode, opcodes.categories),
        "slot": slot,
        "kind": from_codes(kind, kinds.categories),
        "name": from_codes(name, names.categories),
        "word": word,
        "num_words": num_words,
        "text": from_codes(text, merged.dictionary),
    }
    return pd.DataFrame(table, copy=False)


def _present_in_operands(batch: Batch) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The opcodes and the roles that operands have. Few opcodes can do without operands."""
    machine, present = batch.machine, _present_opcodes(batch)
    first_steps = machine.openings[machine.opening_starts[present] + 1]
    doubtful = present[machine.steps[first_steps, OPTIONAL] != 0]
    is_doubtful = np.zeros(1 << 16, np.bool_)
    is_doubtful[doubtful] = True
    rows = columns.chosen(batch.opcodes, is_doubtful)  # `rows_of` would keep an index in memory
    rows = rows[batch.operand_starts[rows + 1] > batch.operand_starts[rows]]
    certain = np.setdiff1d(present, doubtful, assume_unique=True)
    return np.concatenate([certain, batch.opcodes[rows]]), columns.present(batch.roles)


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
def _fill_values(rows: Any, grammar: Any, lookups: tuple[Any, ...], out: tuple[Any, ...]) -> None:
    words, row_offsets, operand_starts, _, roles = rows
    opening_starts, openings, opening_kinds, opening_names, kinds, names = lookups
    offsets, sizes, word, kind, name = out
    for row in range(len(row_offsets)):
        at, first, end = row_offsets[row], operand_starts[row], operand_starts[row + 1]
        opening, count = opening_starts[words[at] & 0xFFFF], np.int64(end) - first
        if 0 < count <= min(openings[opening] + 1, LANES):  # only the last operand can be long
            ramp_lanes(offsets, first, at + 1, 1)
            ramp_lanes(sizes, first, 1, 0)
            copy_lanes(word, first, words, at + 1)
            copy_lanes(kind, first, opening_kinds, opening + 1)
            copy_lanes(name, first, opening_names, opening + 1)
            sizes[np.uint32(end - 1)] = (words[at] >> 16) - count
        elif count:
            columns.lay_out_row(rows, grammar, row, offsets, sizes)
            for operand in range(np.int64(first), np.int64(end)):
                word[operand] = words[np.uint32(offsets[operand])]
                kind[operand], name[operand] = kinds[roles[operand]], names[roles[operand]]


@kernel
def _scatter(codes: Indices, places: Words, out: Indices) -> None:
    for index in range(len(places)):
        out[places[index]] = codes[index] + 1


@kernel
def _translate(lookup: Indices, codes: Words) -> None:
    for index in range(len(codes)):
        codes[index] = lookup[codes[index]]
