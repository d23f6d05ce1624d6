"""The `instructions` and `operands` tables. Each batch fills its stretch of the final columns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import columns
from spvnb.binary.batch import Batch
from spvnb.binary.literals import literal_texts
from spvnb.binary.series import from_codes, id_column
from spvnb.parallel import kernel, map_threads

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


def _module_column(batches: Sequence[Batch], lengths: NDArray[Any]) -> pd.Categorical:
    names = [name for batch in batches for name in batch.names]
    held = np.flatnonzero(lengths)
    codes = np.arange(len(held), dtype=np.min_scalar_type(-len(held) - 2))
    categories = names if len(held) == len(names) else [names[index] for index in held]
    return from_codes(np.repeat(codes, lengths[held]), categories)


def instructions_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    grammar = batches[0].grammar
    stretches = _stretches([len(batch.opcodes) for batch in batches])
    present = [columns.present(batch.opcodes) for batch in batches]
    opcodes, classes = _naming(present, grammar.opcode_name), _naming(present, grammar.opclass)
    total = stretches[-1].stop
    opcode, opclass = np.empty(total, opcodes.codes.dtype), np.empty(total, np.int8)
    counts, ids = np.empty((4, total), np.int32), np.empty((4, total), np.uint32)

    def fill(index: int) -> None:
        batch, here = batches[index], stretches[index]
        scopes = columns.Scopes(*ids[:, here])
        columns.fill_scopes(batch.words, batch.offsets, batch.machine.flags, scopes)
        _fill_instructions(
            (batch.words, batch.instruction_starts, batch.word_starts),
            (batch.offsets, batch.operand_starts, opcodes.codes, classes.codes),
            (opcode[here], opclass[here], *counts[:, here]),
        )

    map_threads(fill, range(len(batches)))
    lengths = np.concatenate([np.diff(batch.instruction_starts) for batch in batches])
    table = {
        "module": _module_column(batches, lengths),
        "position": counts[0],
        "offset": counts[1],
        "opcode": from_codes(opcode, opcodes.categories),
        "opclass": from_codes(opclass, classes.categories),
        "word_count": counts[2],
        "num_operands": counts[3],
        **dict(zip(columns.Scopes._fields, map(id_column, ids), strict=True)),
    }
    return pd.DataFrame(table, copy=False)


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
    stretches = _stretches([len(batch.roles) for batch in batches])

    def survey(batch: Batch) -> tuple[Any, ...]:
        literals = batch.operands_of(~machine.is_id)
        with_operands = batch.opcodes[batch.operand_starts[1:] != batch.operand_starts[:-1]]
        present = columns.present(with_operands), columns.present(batch.roles)
        return *present, literals, *literal_texts(batch, literals)

    present_opcodes, roles, literals, codes, texts = zip(*map_threads(survey, batches), strict=True)
    opcodes = _naming(present_opcodes, grammar.opcode_name)
    kinds = _naming(roles, machine.role_kinds.__getitem__)
    names = _naming(roles, machine.role_names.__getitem__)
    merged = pa.concat_arrays(texts).dictionary_encode()
    text_codes = [merged.indices.to_numpy()[here] for here in _stretches(list(map(len, texts)))]

    total = stretches[-1].stop
    opcode, kind = np.empty(total, opcodes.codes.dtype), np.empty(total, np.int8)
    name, word = np.empty(total, np.int16), np.empty(total, np.uint32)
    position, slot, num_words, text = np.empty((4, total), np.int32)

    def fill(index: int) -> None:
        batch, here = batches[index], stretches[index]
        _fill_operands(
            (batch.words, batch.instruction_starts, batch.offsets, batch.operand_starts),
            (batch.operand_offsets, batch.roles, opcodes.codes, kinds.codes, names.codes),
            tuple(c[here] for c in (position, opcode, slot, kind, name, word, num_words)),
        )
        text[here] = -1
        text[here][literals[index]] = text_codes[index].take(codes[index])

    map_threads(fill, range(len(batches)))
    lengths = [np.diff(batch.operand_starts[batch.instruction_starts]) for batch in batches]
    table = {
        "module": _module_column(batches, np.concatenate(lengths)),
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


@kernel
def _fill_operands(rows: tuple[Any, ...], operands: tuple[Any, ...], out: tuple[Any, ...]) -> None:
    words, instruction_starts, offsets, operand_starts = rows
    operand_offsets, roles, opcode_codes, kind_codes, name_codes = operands
    position, opcode, slot, kind, name, word, num_words = out
    for module in range(len(instruction_starts) - 1):
        first = instruction_starts[module]
        for row in range(first, instruction_starts[module + 1]):
            head = words[offsets[row]]
            end, code = offsets[row] + (head >> 16), opcode_codes[head & 0xFFFF]
            for at in range(operand_starts[row + 1] - 1, operand_starts[row] - 1, -1):
                position[at], opcode[at], slot[at] = row - first, code, at - operand_starts[row]
                kind[at], name[at] = kind_codes[roles[at]], name_codes[roles[at]]
                word[at], num_words[at] = words[operand_offsets[at]], end - operand_offsets[at]
                end = operand_offsets[at]
