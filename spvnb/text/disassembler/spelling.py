"""The text of opcodes and operands, for a few instructions of a module or for all of a batch.

What the grammar does not know is spelt so that it assembles back: an unknown enumerant as `!N`,
and an unknown opcode, or one with words left over, as `OpUnknown(opcode, word count) words...`.
A number whose unused high bits are not as the specification asks is `!N` too.
Bytes of a string that are not UTF-8 stay as surrogate escapes.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.byte_texts import Bytes, ByteTexts, put_byte, put_decimal, put_text, string_byte
from spvnb.binary.distinct import distinct
from spvnb.grammar import grammar_at, machine_at
from spvnb.ir.friendly import FriendlyNames, friendly_names
from spvnb.support.arrays import Indices, Mask, Rows, Words, lookup, pooled_empty, run_starts
from spvnb.support.kernels import Index, kernel, subkernel
from spvnb.text.disassembler.literal_spelling import spell_literals

Positions = Sequence[int] | Rows

_ID, _RESULT, _STRING, _INTEGER, _LOOKED_UP = range(5)
"""The forms that an operand is spelt in."""
_SPACE, _PERCENT, _EXCLAMATION, _QUOTE, _BACKSLASH = np.frombuffer(b' %!"\\', np.uint8)


class Spelling(NamedTuple):
    """Some instructions. The operands of the n-th lie from `starts[n]` to `starts[n + 1]`."""

    opcodes: list[str]
    results: list[int]
    """For each instruction, the operand that stands before `=`; -1 if there is none."""
    starts: list[int]
    texts: list[str]
    operands: Rows
    """Each operand's number in the batch."""


class SpeltColumns(NamedTuple):
    """A `Spelling` without an object for each instruction."""

    opcodes: Indices
    """For each instruction an index into `opcode_names`."""
    opcode_names: ByteTexts
    is_unknown: Mask
    """For each instruction: is it spelt as `OpUnknown`?"""
    results: Indices
    starts: Indices
    texts: ByteTexts

    def as_lists(self, batch: Batch, rows: Rows) -> Spelling:
        """Of the rows that were spelt."""
        names = self.opcode_names.strings()
        opcodes = [names[code] for code in self.opcodes.tolist()]
        results, starts = self.results.tolist(), self.starts.tolist()
        return Spelling(opcodes, results, starts, self.texts.strings(), batch.operands_in(rows))


class _Lines(NamedTuple):
    """The instructions that are to be spelt. A *place* numbers an operand among theirs."""

    first_operands: Indices
    starts: Indices
    """Each one's first place; with one more entry."""
    forms: NDArray[np.uint8]
    """By place."""


class _Operands(NamedTuple):
    """A batch's words, and its columns by operand."""

    words: Words
    roles: NDArray[np.uint16]
    offsets: Indices
    sizes: Indices


class _LookedUp(NamedTuple):
    """The operands of form `_LOOKED_UP`, in order."""

    operands: Indices
    lines: Indices


class _Lexicon(NamedTuple):
    """Texts, and each item's index among them; -1 for an item that has none."""

    codes: Indices
    texts: ByteTexts


def spell(batch: Batch, positions: Positions, *, raw_ids: bool = False) -> Spelling:
    """These instructions of a batch of one module, as a view shows them."""
    rows = np.asarray(positions, np.intp)
    return spell_columns(batch, rows, raw_ids=raw_ids).as_lists(batch, rows)


def spell_columns(
    batch: Batch, rows: Rows, *, raw_ids: bool, for_spirv_as: bool = False
) -> SpeltColumns:
    """`for_spirv_as` gives as numbers the extended instructions that Khronos' tools cannot name."""
    starts = np.zeros(len(rows) + 1, np.int32)
    np.cumsum(batch.operand_counts(rows), out=starts[1:])
    count = int(starts[-1])
    lines = _Lines(batch.operand_starts[rows], starts, pooled_empty(count, np.uint8))
    operands = _Operands(batch.words, batch.roles, *batch.operand_layout)
    looked_up = _LookedUp(*pooled_empty((2, count), np.int32))
    found = _choose_forms(lines, operands, _forms(batch.headers), looked_up)

    codes, spelt = spell_literals(batch, looked_up.operands[:found], for_spirv_as)
    literals, names = _Lexicon(codes, ByteTexts.of(spelt)), _Lexicon(codes[:0], ByteTexts.of([]))
    if not raw_ids:
        names = _Lexicon(listed_names(batch).codes, listed_names(batch).texts)

    # After a `!` any words assemble. Without one, words of no role need `OpUnknown`.
    unspelt = np.flatnonzero(codes < 0)
    firsts = unspelt[run_starts(looked_up.lines[unspelt])]
    is_unknown = ~_is_known(batch.headers)[batch.opcodes[rows]]
    is_unknown[looked_up.lines[firsts]] |= batch.roles[looked_up.operands[firsts]] == 0

    results = np.empty(len(rows), np.int32)
    write = partial(_spell, lines, is_unknown, operands, names, literals, results)
    texts = ByteTexts.written(count, 12 * count, write)
    opcodes, opcode_names = _spell_opcodes(batch, rows, is_unknown)
    return SpeltColumns(opcodes, opcode_names, is_unknown, results, starts, texts)


@per_batch
def listed_names(batch: Batch) -> FriendlyNames:
    """Friendly names, but for ids that words of unknown meaning may refer to.

    Assembling gives a named id a new number, which would leave such words behind. A module in which
    such a number is the name of another id has no names at all.
    """
    names, unknown = friendly_names(batch), np.flatnonzero(batch.roles == 0)
    if not len(unknown):
        return names
    modules = batch.modules_at(batch.operand_rows[unknown]).astype(np.int64)
    pinned = modules << 32 | batch.operand_words(unknown)
    is_dropped = np.isin(names.ids, pinned)
    numerals = {(each >> 32, str(each & 0xFFFFFFFF)): each for each in pinned.tolist()}
    owners = names.ids >> 32
    clashing = set()
    for code in np.flatnonzero(np.isin(owners, modules)).tolist():
        owner, named = int(owners[code]), names.ids[code]
        if numerals.get((owner, names.texts.string(code)), named) != named:
            clashing.add(owner)
    is_dropped |= np.isin(owners, list(clashing))
    codes = np.where(lookup(is_dropped, names.codes, False), -1, names.codes)
    return FriendlyNames(names.texts, np.where(is_dropped, -1, names.ids), codes)


@cache
def _forms(headers: str | None) -> NDArray[np.uint8]:
    """By role."""
    machine = machine_at(headers)
    kinds = machine.is_result, machine.is_id, machine.is_string
    is_integer = machine.roles_of_kind("LiteralInteger")
    forms = np.select([*kinds, is_integer], [_RESULT, _ID, _STRING, _INTEGER], _LOOKED_UP)
    return forms.astype(np.uint8)


@cache
def _is_known(headers: str | None) -> Mask:
    """By opcode."""
    return np.isin(np.arange(1 << 16), list(grammar_at(headers).core.by_value))


def _spell_opcodes(batch: Batch, rows: Rows, is_unknown: Mask) -> tuple[Indices, ByteTexts]:
    heads = np.where(is_unknown, batch.word_at(rows, 0), batch.opcodes[rows]).astype(np.int64)
    codes, firsts = distinct(heads)
    names = [
        f"OpUnknown({opcode}, {count})" if count else batch.grammar.opcode_name(opcode)
        for count, opcode in (divmod(head, 1 << 16) for head in heads[firsts].tolist())
    ]
    return codes, ByteTexts.of(names)


@kernel
def _choose_forms(
    lines: _Lines, operands: _Operands, by_role: NDArray[np.uint8], out: _LookedUp
) -> int:
    """Fill in `lines.forms`, and list the operands that are looked up. Gives how many those are."""
    found = 0
    for line in range(len(lines.first_operands)):
        for place in range(lines.starts[line], lines.starts[line + 1]):
            operand = lines.first_operands[line] + place - lines.starts[line]
            form = by_role[operands.roles[operand]]
            if (form <= _RESULT) & (operands.words[operands.offsets[operand]] == 0):  # 0 is no id
                form = _LOOKED_UP
            lines.forms[place], out.operands[found], out.lines[found] = form, operand, line
            found += form == _LOOKED_UP
    return found


@kernel
def _spell(
    lines: _Lines,
    is_unknown: Mask,
    operands: _Operands,
    names: _Lexicon,
    literals: _Lexicon,
    results: Indices,
    out: ByteTexts,
) -> Index:
    """Write each operand's text, and note the place of each instruction's result.

    `names` goes by operand, and may be empty; `literals` by the operands that are looked up.
    """
    at, words, literal = out.starts[0], operands.words, -1
    for line in range(len(results)):
        results[line] = -1
        is_raw = is_unknown[line]  # after one `!`, an assembler no longer knows what comes next
        for place in range(lines.starts[line], lines.starts[line + 1]):
            operand = lines.first_operands[line] + place - lines.starts[line]
            form, offset = lines.forms[place], np.int64(operands.offsets[operand])
            literal += form == _LOOKED_UP
            if form <= _RESULT:
                at = put_byte(out.data, at, _PERCENT)
                if len(names.codes) and names.codes[operand] >= 0:
                    at = put_text(out.data, at, names.texts, np.int64(names.codes[operand]))
                else:
                    at = put_decimal(out.data, at, words[offset])
                if form == _RESULT and results[line] < 0 and not is_unknown[line]:
                    results[line] = place
            elif form == _STRING and not is_unknown[line]:
                at = _put_quoted(out.data, at, words, offset)
            elif form == _INTEGER and not is_raw:
                at = put_decimal(out.data, at, words[offset])
            elif form == _LOOKED_UP and literals.codes[literal] >= 0 and not is_raw:
                at = put_text(out.data, at, literals.texts, np.int64(literals.codes[literal]))
            else:
                is_raw = True
                for word in range(offset, offset + operands.sizes[operand]):
                    if word > offset:
                        at = put_byte(out.data, at, _SPACE)
                    if not is_unknown[line]:
                        at = put_byte(out.data, at, _EXCLAMATION)
                    at = put_decimal(out.data, at, words[word])
            out.starts[place + 1] = at
    return at


@subkernel
def _put_quoted(out: Bytes, at: Index, words: Words, offset: Index) -> Index:
    at, index = put_byte(out, at, _QUOTE), np.int64(0)
    while string_byte(words, offset, index) != 0:
        byte = string_byte(words, offset, index)
        if (byte == _QUOTE) | (byte == _BACKSLASH):
            at = put_byte(out, at, _BACKSLASH)
        at, index = put_byte(out, at, byte), index + 1
    return put_byte(out, at, _QUOTE)
