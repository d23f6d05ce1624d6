"""The `instructions` and `operands` tables. Each batch fills its stretch of the final columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from operator import call
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import columns
from spvnb.binary.batch import Batch
from spvnb.binary.columns import Instructions, Sizing, operand_size
from spvnb.binary.interning import LITERAL, Interner, Records, spell
from spvnb.binary.lanes import LANES, add, copy_lanes, differences, ramp_lanes
from spvnb.binary.series import from_codes
from spvnb.support.arrays import Indices, Mask, Words, pooled_empty, unsigned
from spvnb.support.kernels import kernel
from spvnb.support.parallel import map_threads

Codes = NDArray[np.signedinteger[Any]]
Result = TypeVar("Result")
MAX_OPERANDS = 0xFFFE
_CACHED_LITERALS = 1 << 14
"""So few that the list of them is still in the processor's cache when the interner reads it."""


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


class _InstructionColumns(NamedTuple):
    position: Indices
    offset: Indices
    opcode: Codes
    opclass: Codes
    word_count: Indices
    num_operands: Codes


def instructions_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    grammar = batches[0].grammar
    module = _ModuleColumn(batches, [batch.instruction_starts for batch in batches])
    present = map_threads(lambda batch: columns.present(batch.opcodes), batches)
    opcodes, classes = _naming(present, grammar.opcode_name), _naming(present, grammar.opclass)
    total = module.stretches[-1].stop
    dtypes = np.int32, np.int32, opcodes.codes.dtype, np.int8, np.int32, _slot_type(batches)
    own = _InstructionColumns._make(pooled_empty(total, dtype) for dtype in dtypes)
    ids = columns.Scopes._make(pooled_empty(total, np.uint32) for _ in columns.Scopes._fields)
    nulls = [pooled_empty(total, np.bool_) for _ in ids]

    def fill(index: int) -> None:
        batch, here = batches[index], module.stretches[index]
        module.fill(index)
        _fill_instructions(
            batch.instructions,
            unsigned(batch.instruction_starts),
            batch.word_starts,
            batch.opcodes,
            opcodes.codes,
            classes.codes,
            _InstructionColumns._make(column[here] for column in own),
        )
        scopes = columns.Scopes._make(column[here] for column in ids)
        columns.fill_scopes(batch.words, unsigned(batch.offsets), batch.machine.flags, scopes)
        for values, is_null in zip(scopes, nulls, strict=True):
            np.equal(values, 0, out=is_null[here])

    map_threads(fill, range(len(batches)))
    table = {
        "module": module.finish(),
        **own._asdict(),
        "opcode": from_codes(own.opcode, opcodes.categories),
        "opclass": from_codes(own.opclass, classes.categories),
        **dict(zip(ids._fields, map(pd.arrays.IntegerArray, ids, nulls), strict=True)),
    }
    return pd.DataFrame(table, copy=False)


@kernel
def _fill_instructions(
    rows: Instructions,
    instruction_starts: Words,
    word_starts: Indices,
    opcodes: NDArray[np.uint16],
    opcode_codes: Codes,
    class_codes: Codes,
    out: _InstructionColumns,
) -> None:
    assert len(opcode_codes) == len(class_codes) == 1 << 16
    assert len(opcodes) == len(out.opcode) == len(out.opclass)
    for row in range(len(opcodes)):
        opcode = opcodes[row]
        out.opcode[row], out.opclass[row] = opcode_codes[opcode], class_codes[opcode]
    differences(rows.operand_starts, out.num_operands)
    for module in range(len(word_starts) - 1):
        first, end = np.int64(instruction_starts[module]), np.int64(instruction_starts[module + 1])
        if first < end:
            add(rows.offsets[first:end], -word_starts[module], out.offset[first:end])
            differences(rows.offsets[first:end], out.word_count[first : end - 1])
            out.word_count[end - 1] = word_starts[module + 1] - rows.offsets[end - 1]
            for row in range(first, end, LANES):
                ramp_lanes(out.position, row, row - first, 1)


class _Survey(NamedTuple):
    """What must be known of every batch before the categorical columns can be numbered."""

    opcodes: NDArray[np.intp]
    """The distinct opcodes that have operands."""
    roles: NDArray[np.intp]
    """The distinct roles."""
    text_places: Indices
    """For each code of the batch's literals, where its text is in `texts`."""
    texts: pa.Array


class _Values(NamedTuple):
    """The columns that are read from the operands' words."""

    word: Words
    num_words: Indices
    text: Indices
    """Codes, with -1 for an id. Each batch has its own, until `_fill_labels` renumbers them."""


def operands_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    grammar, machine = batches[0].grammar, batches[0].machine
    module = _ModuleColumn(batches, [b.operand_starts[b.instruction_starts] for b in batches])
    total, stretches, indices = module.stretches[-1].stop, module.stretches, range(len(batches))
    values = _Values._make(pooled_empty(total, dtype) for dtype in (np.uint32, np.int32, np.int32))

    def read_values(index: int) -> _Survey:
        return _read_values(batches[index], _Values._make(c[stretches[index]] for c in values))

    surveys = map_threads(read_values, indices)
    opcodes = _naming([survey.opcodes for survey in surveys], grammar.opcode_name)
    position, opcode = pooled_empty(total, np.int32), pooled_empty(total, opcodes.codes.dtype)
    slot = pooled_empty(total, _slot_type(batches))

    def fill_places(index: int) -> None:
        batch, here = batches[index], stretches[index]
        module.fill(index)
        starts = unsigned(batch.instruction_starts), unsigned(batch.operand_starts)
        _fill_places(
            *starts, batch.opcodes, opcodes.codes, position[here], opcode[here], slot[here]
        )

    texts = [survey.texts for survey in surveys]
    merged = _beside(lambda: pa.concat_arrays(texts).dictionary_encode(), fill_places, indices)
    text_codes = np.split(merged.indices.to_numpy(), np.cumsum(list(map(len, texts))))
    roles = [survey.roles for survey in surveys]
    kinds = _naming(roles, machine.role_kinds.__getitem__)
    names = _naming(roles, machine.role_names.__getitem__)
    kind, name, text = pooled_empty(total, np.int8), pooled_empty(total, np.int16), values.text

    def fill_labels(index: int) -> None:
        roles, here = batches[index].roles, stretches[index]
        renumbering = np.append(np.int32(-1), text_codes[index].take(surveys[index].text_places))
        _fill_labels(
            roles, kinds.codes, names.codes, renumbering, kind[here], name[here], text[here]
        )

    # pandas takes a while to check that the categories are distinct.
    no_texts = _beside(lambda: from_codes(text[:0], merged.dictionary), fill_labels, indices)
    table = {
        "module": module.finish(),
        "position": position,
        "opcode": from_codes(opcode, opcodes.categories),
        "slot": slot,
        "kind": from_codes(kind, kinds.categories),
        "name": from_codes(name, names.categories),
        "word": values.word,
        "num_words": values.num_words,
        "text": pd.Categorical.from_codes(text, dtype=no_texts.dtype, validate=False),
    }
    return pd.DataFrame(table, copy=False)


def _beside(job: Callable[[], Result], fill: Callable[[int], None], indices: range) -> Result:
    """The result of a job that cannot be shared out, while other threads fill each batch."""
    jobs: list[Callable[[], Any]] = [job, *(partial(fill, index) for index in indices)]
    results = map_threads(call, jobs) if len(indices) > 1 else list(map(call, jobs))
    return cast(Result, results[0])


def _read_values(batch: Batch, out: _Values) -> _Survey:
    interner, has_operands = Interner(batch, len(batch.roles)), np.zeros(1 << 16, np.bool_)
    rows, sizing, is_id = batch.instructions, batch.sizing, batch.machine.is_id
    literals = pooled_empty(min(len(batch.roles), _CACHED_LITERALS + MAX_OPERANDS), LITERAL)
    row = 0
    while row < len(batch.opcodes):
        row, found = _fill_values(rows, sizing, is_id, row, out, has_operands, literals)
        interner.number(literals[:found], out.text)
    present = np.flatnonzero(has_operands), columns.present(batch.roles)
    return _Survey(*present, *spell(batch, interner.distinct))


@kernel
def _fill_values(
    rows: Instructions,
    sizing: Sizing,
    is_id: Mask,
    first_row: int,
    out: _Values,
    has_operands: Mask,
    literals: Records,
) -> tuple[int, int]:
    """Fill rows and list their literals, until those are many. Gives the next row and their count.

    The literals' `text` is left to the interner. `has_operands` is by opcode.
    """
    assert len(out.word) == len(out.num_words) == len(out.text) == len(rows.roles)
    assert len(has_operands) == len(sizing.leading_ids) == 1 << 16
    found = np.uint32(0)
    for row in range(np.uint32(first_row), np.uint32(len(rows.offsets))):
        at, first, end = rows.offsets[row], rows.operand_starts[row], rows.operand_starts[row + 1]
        if first == end:
            continue
        opcode = rows.words[at] & 0xFFFF
        has_operands[opcode] = True
        copy_lanes(out.word, first, rows.words, at + 1)
        ramp_lanes(out.num_words, first, 1, 0)
        ramp_lanes(out.text, first, -1, 0)

        # Those three are right for the ids that an instruction starts with, often all it has.
        ids = sizing.leading_ids[opcode]
        at = np.uint32(at + 1 + ids)
        for operand in range(np.uint32(first + ids), end):
            size, role = operand_size(rows, sizing, row, operand, at), rows.roles[operand]
            out.word[operand], out.num_words[operand], out.text[operand] = rows.words[at], size, -1
            literal = literals[found]
            literal["offset"], literal["size"], literal["role"] = at, size, role
            literal["context"], literal["place"] = rows.contexts[row], operand
            found, at = np.uint32(found + (not is_id[role])), np.uint32(at + size)
        if found >= _CACHED_LITERALS:
            return np.int64(row) + 1, int(found)
    return len(rows.offsets), int(found)


@kernel
def _fill_places(
    instruction_starts: Words,
    operand_starts: Words,
    opcodes: NDArray[np.uint16],
    opcode_codes: Codes,
    position: Indices,
    opcode: Codes,
    slot: Codes,
) -> None:
    assert len(position) == len(opcode) == len(slot) and len(opcode_codes) == 1 << 16
    for module in range(len(instruction_starts) - 1):
        first = instruction_starts[module]
        for row in range(first, instruction_starts[module + 1]):
            start, end = operand_starts[row], operand_starts[row + 1]
            code = opcode_codes[opcodes[row]]
            ramp_lanes(position, start, row - first, 0)
            ramp_lanes(opcode, start, code, 0)
            ramp_lanes(slot, start, 0, 1)
            for operand in range(np.uint32(start + LANES), end):
                position[operand], opcode[operand] = row - first, code
                slot[operand] = operand - start


@kernel
def _fill_labels(
    roles: NDArray[np.uint16],
    kind_codes: Codes,
    name_codes: Codes,
    renumbering: Indices,
    kind: Codes,
    name: Codes,
    text: Indices,
) -> None:
    """`renumbering` has the new code of each text, after that of null."""
    assert len(roles) == len(kind) == len(name) == len(text)
    assert len(kind_codes) == len(name_codes) == 1 << 16
    for operand in range(len(roles)):
        role = roles[operand]
        kind[operand], name[operand] = kind_codes[role], name_codes[role]
        text[operand] = renumbering[np.uint32(text[operand] + 1)]
