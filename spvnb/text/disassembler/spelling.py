"""The text of opcodes and operands, at a cost that follows the instructions asked for.

What the grammar does not know is spelt so that it assembles back: an unknown enumerant as `!N`,
and an unknown opcode, or one with words left over, as `OpUnknown(opcode, word count) words...`.
A number whose unused high bits are not as the specification asks is `!N` too.
Bytes of a string that are not UTF-8 stay as surrogate escapes.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.numbers import F32, SIGNED, join_words
from spvnb.grammar import grammar_at, machine_at
from spvnb.grammar.machine import TYPED_NUMBER
from spvnb.ir.friendly import friendly_names
from spvnb.ir.number_spelling import spell_number
from spvnb.support.arrays import Rows

Positions = Sequence[int] | Rows
UNKNOWN_OPCODE = "OpUnknown("
_UNNAMED_SETS = ("NonSemantic.DebugPrintf", "NonSemantic.DebugBreak")


class Spelling(NamedTuple):
    """Some instructions. The operands of the n-th lie from `starts[n]` to `starts[n + 1]`."""

    opcodes: list[str]
    results: list[int]
    """For each instruction, the operand that stands before `=`; -1 if there is none."""
    starts: list[int]
    texts: list[str]
    operands: Rows
    """Each operand's number in the batch."""


def spell(
    batch: Batch, positions: Positions, *, raw_ids: bool = False, for_spirv_as: bool = False
) -> Spelling:
    """These instructions of a batch of one module.

    `for_spirv_as` gives as numbers the extended instructions that the Khronos tools cannot name.
    """
    rows = np.asarray(positions, np.intp)
    firsts = batch.operand_starts[rows]
    counts = batch.operand_starts[rows + 1] - firsts
    starts = np.concatenate(([0], counts.cumsum()))
    owners = np.repeat(np.arange(len(rows)), counts)
    operands = np.arange(starts[-1]) + (firsts - starts[:-1])[owners]
    roles, words = batch.roles[operands], batch.operand_words(operands)
    machine = batch.machine

    is_id = machine.is_id[roles] & (words != 0)
    texts = np.empty(len(operands), object)
    ids = words[is_id].tolist()
    if raw_ids:
        texts[is_id] = [f"%{number}" for number in ids]
    else:
        names = listed_names(batch)
        texts[is_id] = [f"%{names.get(number, number)}" for number in ids]
    results = np.full(len(rows), -1)
    defining = np.flatnonzero(machine.is_result[roles])[::-1]
    results[owners[defining]] = defining

    known, opcodes = batch.grammar.core.by_value, batch.opcodes[rows].tolist()
    opnames = [known[opcode].name if opcode in known else "" for opcode in opcodes]
    literals = np.flatnonzero(~is_id)
    spelt, wordy = _spell_literals(batch, operands[literals], rows[owners[literals]], for_spirv_as)
    texts[literals] = spelt
    spelling = Spelling(opnames, results.tolist(), starts.tolist(), texts.tolist(), operands)
    if wordy or "" in opnames:
        for index, row in enumerate(rows.tolist()):
            if row in wordy or not opnames[index]:
                _spell_as_words(batch, spelling, index, row)
    return spelling


@per_batch
def listed_names(batch: Batch) -> dict[int, str]:
    """Friendly names, but for ids that words of unknown meaning may refer to.

    Assembling gives a named id a new number, which would leave such words behind.
    """
    names = friendly_names(batch)
    pinned = set(batch.operand_words(np.flatnonzero(batch.roles == 0)).tolist())
    if not pinned:
        return names
    numerals = set(map(str, pinned))
    if any(name in numerals and name != str(number) for number, name in names.items()):
        return {}
    return {number: name for number, name in names.items() if number not in pinned}


def _spell_literals(
    batch: Batch, operands: Rows, rows: Rows, for_spirv_as: bool
) -> tuple[list[str], set[int]]:
    """Their texts, and the rows that have words for which the grammar has no place."""
    kinds, headers, words = batch.machine.role_kinds, batch.headers, batch.words.data
    offsets = batch.operand_offsets[operands]
    columns = rows, batch.roles[operands], offsets, offsets + batch.operand_sizes(operands)
    texts: list[str] = []
    wordy = set()
    raw_row = -1  # after one `!`, an assembler no longer knows what kind of operand comes next
    for row, role, start, end in zip(*(column.tolist() for column in columns), strict=True):
        kind, text = kinds[role], None
        if kind == "LiteralString":
            data = words[start:end].tobytes().partition(b"\0")[0]
            text = data.decode(errors="surrogateescape").replace("\\", "\\\\").replace('"', '\\"')
            text = f'"{text}"'
        elif row == raw_row:
            pass
        elif kind == "LiteralInteger":
            text = str(words[start])
        elif kind == TYPED_NUMBER:
            text = _spell_typed(int(batch.contexts[row]), words[start:end].tolist())
        elif kind == "LiteralExtInstInteger":
            text = _extended_name(batch, row, words[start], for_spirv_as)
        elif role:
            text = _spell_word(headers, role, words[start])
        else:
            wordy.add(row)
        if text is None:
            raw_row = row
            text = " ".join(f"!{word}" for word in words[start:end])
        texts.append(text)
    return texts, wordy


def _spell_typed(number_format: int, words: list[int]) -> str | None:
    """None unless the bits above the type's width are zero, or extend a signed integer's sign."""
    width, bits = number_format & 0xFFFF, join_words(words)
    if not 0 < width <= 32 * len(words):
        return None
    is_negative = number_format >> 16 == SIGNED and bits >> width - 1 & 1
    padding = (1 << 32 * len(words) - width) - 1 if is_negative else 0
    return spell_number(number_format, words) if bits >> width == padding else None


def _extended_name(batch: Batch, row: int, number: int, for_spirv_as: bool) -> str | None:
    if batch.contexts[row] < 0:
        return None
    vocabulary = batch.grammar.sets[int(batch.contexts[row])]
    if number in vocabulary.by_value and not (for_spirv_as and vocabulary.name in _UNNAMED_SETS):
        return vocabulary.by_value[number].name
    return str(number) if vocabulary.name.startswith("NonSemantic.") else None


@lru_cache(maxsize=4096)
def _spell_word(headers: str | None, role: int, word: int) -> str | None:
    grammar = grammar_at(headers)
    kind = grammar.kinds[machine_at(headers).role_kinds[role]]
    if kind.name == "LiteralFloat":
        return spell_number(F32, [word])
    if kind.name == "LiteralSpecConstantOpInteger":
        spec = grammar.core.by_value.get(word)
        return spec.name.removeprefix("Op") if spec else None
    values = [word]
    if kind.category == "BitEnum" and word:
        values = [1 << place for place in range(32) if word >> place & 1]
    if all(value in kind.by_value for value in values):
        return "|".join(kind.by_value[value].name for value in values)
    return None


def _spell_as_words(batch: Batch, spelling: Spelling, index: int, row: int) -> None:
    count, opcode = divmod(int(batch.words[batch.offsets[row]]), 1 << 16)
    spelling.opcodes[index] = f"{UNKNOWN_OPCODE}{opcode}, {count})"
    spelling.results[index] = -1
    first = spelling.starts[index]
    operands = spelling.operands[first : spelling.starts[index + 1]]
    spans = batch.operand_offsets[operands].tolist(), batch.operand_sizes(operands).tolist()
    for place, (start, size) in enumerate(zip(*spans, strict=True), first):
        if spelling.texts[place][0] != "%":
            spelling.texts[place] = " ".join(map(str, batch.words.data[start : start + size]))
