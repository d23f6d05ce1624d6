"""One walk over a batch's operands, which sorts them into the lists that the statistics count.

The walk goes forward only and follows an id to a definition that it has passed. That is all that a
descriptor needs, so it does without the batch's columns of every operand's offset, row and
definition, which would take several times as long to fill.

A descriptor is the hash by which `spirv-stats` names an id without its number. It ignores order and
collides easily. It is here so that the figures match; use nothing of it to decide that two things
are the same.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.decoder import number_words, result_id, string_length
from spvnb.binary.distinct import Keys
from spvnb.binary.id_table import IdTable, defining_row, enter_id, new_id_table
from spvnb.grammar.machine import ACTION, NUMBER, STRING, WORD
from spvnb.support.arrays import Indices, Words, pooled_empty, unsigned
from spvnb.support.kernels import inlined_subkernel, kernel, subkernel

Roles = NDArray[np.uint16]
_ID = 0xFF
"""An action of the walk's own, beside those of the grammar's machine."""


class Results(NamedTuple):
    """The ids that are defined. A second definition of one is left out."""

    starts: Indices
    """Here and below: where each module's entries begin, then their number."""
    rows: Indices
    descriptors: Keys
    mentions: Indices
    """How many operands name it, from its own instruction on."""


class Mentions(NamedTuple):
    """The id operands that are defined in their own instruction or before it."""

    starts: Indices
    keys: Keys
    """`opcode << 48 | slot << 32 | descriptor`."""


class WordLiterals(NamedTuple):
    """The operands of one word that are not ids."""

    starts: Indices
    keys: Keys
    """`opcode << 48 | slot << 32 | word`."""
    roles: Roles


class SizedLiterals(NamedTuple):
    """The strings and typed numbers, of whatever size."""

    starts: Indices
    rows: Indices
    offsets: Indices
    sizes: Indices
    roles: Roles


class Operands(NamedTuple):
    results: Results
    mentions: Mentions
    word_literals: WordLiterals
    sized_literals: SizedLiterals


class _Input(NamedTuple):
    """The columns of these names in `Batch` and `Machine`."""

    words: Words
    instruction_starts: Words
    offsets: Words
    contexts: Indices
    operand_starts: Words
    roles: Roles
    flags: NDArray[np.uint8]
    actions: NDArray[np.uint8]
    """By role: `_ID`, `STRING`, `NUMBER`, or else `WORD`."""


@per_batch
def walk_operands(batch: Batch) -> Operands:
    machine, rows, operands = batch.machine, len(batch.opcodes), len(batch.roles)
    actions = np.full(1 << 16, WORD, np.uint8)
    for action in (STRING, NUMBER):
        actions[np.flatnonzero(machine.steps[:, ACTION] == action)] = action
    actions[np.flatnonzero(machine.is_id)] = _ID
    source = _Input(
        batch.words,
        unsigned(batch.instruction_starts),
        unsigned(batch.offsets),
        batch.contexts,
        unsigned(batch.operand_starts),
        batch.roles,
        machine.flags,
        actions,
    )

    def columns(most: int, *dtypes: Any) -> list[NDArray[Any]]:
        return [np.zeros(len(batch) + 1, np.int32), *(pooled_empty(most, each) for each in dtypes)]

    out = Operands(
        Results(*columns(rows, np.int32, np.int64, np.int32)),
        Mentions(*columns(operands, np.int64)),
        WordLiterals(*columns(operands, np.int64, np.uint16)),
        SizedLiterals(*columns(operands, np.int32, np.int32, np.int32, np.uint16)),
    )
    _walk(source, new_id_table(int(np.diff(batch.instruction_starts).max(initial=0))), out)
    return Operands(*map(_trimmed, out))


def _trimmed(entries: Any) -> Any:
    starts, *columns = entries
    return type(entries)(starts, *(column[: starts[-1]] for column in columns))


@kernel
def _walk(source: _Input, id_table: IdTable, out: Operands) -> None:
    """Indices are kept unsigned, which spares numba testing each for counting from the end.

    `id_table` leads to entries of `results` rather than to rows.
    """
    words, operand_starts = source.words, source.operand_starts
    results, mentions, word_literals, sized_literals = out
    assert len(source.flags) == len(source.actions) == 1 << 16
    assert len(results.rows) == len(results.descriptors) == len(results.mentions)
    assert len(word_literals.keys) == len(word_literals.roles)
    result_count = mention_count = word_count = sized_count = np.uint32(0)
    for module in range(len(source.instruction_starts) - 1):
        first_result = result_count
        for row in range(source.instruction_starts[module], source.instruction_starts[module + 1]):
            at = source.offsets[row]
            head = words[at]
            own = result_id(words, at, source.flags[head & 0xFFFF])
            own_count, last_own = 0, mention_count  # of the mentions of a result that is new
            total, items = np.int64(head), 1  # of what goes into the descriptor
            at, place = np.uint32(at + 1), np.int64(head) << 48
            for operand in range(operand_starts[row], operand_starts[np.uint32(row + 1)]):
                role, word, size = source.roles[operand], words[at], 1
                action = source.actions[role]
                if action == _ID:
                    entry = defining_row(id_table, first_result, word)
                    if entry >= 0:
                        descriptor = results.descriptors[np.uint32(entry)]
                        results.mentions[np.uint32(entry)] += 1
                        mentions.keys[mention_count] = place | descriptor
                        mention_count = np.uint32(mention_count + 1)
                        total, items = total + descriptor, items + 1
                    elif word == own and own:  # its descriptor is filled in below
                        mentions.keys[mention_count] = place
                        own_count, last_own = own_count + 1, mention_count
                        mention_count = np.uint32(mention_count + 1)
                else:
                    word_literals.keys[word_count] = place | word
                    word_literals.roles[word_count] = role
                    if action != WORD:
                        size = _literal_size(source, row, at, action)
                        _list_sized(sized_literals, sized_count, row, at, size, role)
                        sized_count = np.uint32(sized_count + 1)
                        if own:
                            total += _sum(words, at + 1, at + size)
                    word_count = np.uint32(word_count + (size == 1))
                    total, items = total + word, items + size
                at, place = np.uint32(at + size), place + (1 << 32)

            if own_count:
                enter_id(id_table, first_result, result_count, own)
                results.descriptors[result_count] = descriptor = _descriptor(total, items)
                results.rows[result_count], results.mentions[result_count] = row, own_count
                _fill_in(mentions.keys, last_own, own_count, descriptor)
                result_count = np.uint32(result_count + 1)

        results.starts[module + 1], mentions.starts[module + 1] = result_count, mention_count
        word_literals.starts[module + 1] = word_count
        sized_literals.starts[module + 1] = sized_count


@inlined_subkernel
def _literal_size(source: _Input, row: Any, at: Any, action: Any) -> Any:
    """The words of the string or number at `at`."""
    head = source.words[source.offsets[row]]
    end = np.int64(source.offsets[row]) + (head >> 16)
    if action == NUMBER:
        return number_words(source.contexts[row], source.flags[head & 0xFFFF], end - at)
    return string_length(source.words, at, end)


@subkernel
def _sum(words: Words, start: Any, stop: Any) -> Any:
    total, at = np.int64(0), np.uint32(start)
    while at < stop:
        total, at = total + words[at], np.uint32(at + 1)
    return total


@subkernel
def _list_sized(out: SizedLiterals, entry: Any, row: Any, at: Any, size: Any, role: Any) -> None:
    out.rows[entry], out.offsets[entry], out.sizes[entry], out.roles[entry] = row, at, size, role


@subkernel
def _descriptor(total: Any, items: Any) -> Any:
    """The sum of `(item + index + 123) * 2654435761` over the items, in closed form; never 0."""
    descriptor = (total + (items * (items - 1) >> 1) + 123 * items) * 2654435761 & 0xFFFFFFFF
    return descriptor + (descriptor == 0)


@subkernel
def _fill_in(keys: Keys, mention: Any, lacking: Any, descriptor: Any) -> None:
    """Give an instruction's descriptor to its mentions of itself, from the last one backward."""
    while lacking:
        is_own = keys[mention] & 0xFFFFFFFF == 0
        keys[mention] |= descriptor * is_own
        mention, lacking = np.uint32(mention - 1), lacking - is_own
