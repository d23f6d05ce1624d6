"""The names that spirv-dis gives to ids: `main`, `v4float`, `_ptr_Input_float`, `uint_1`.

They are unique in their module, and hold only ASCII letters, digits and underscores. An id takes
the first name that is suggested for it, and a name that is taken gets `_0`, `_1` and so on.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.byte_texts import Bytes, ByteTexts, put_byte, put_decimal, put_text, string_byte
from spvnb.binary.distinct import distinct
from spvnb.grammar.machine import HAS_TYPE
from spvnb.ir.name_templates import PLACEHOLDERS, Templates, name_templates
from spvnb.support.arrays import Indices, Mask, Words, indices
from spvnb.support.kernels import Index, inlined_subkernel, kernel

LONGEST = 4096
"""An id with a longer name keeps its number: nested arrays could double a name at every level."""

_LONGEST_SUFFIX = 11
_UNDERSCORE = np.uint8(ord("_"))
_IN_A_NAME = np.array([b if bytes([b]).isalnum() else _UNDERSCORE for b in range(256)], np.uint8)


@dataclass(frozen=True, eq=False)
class FriendlyNames:
    """An id that has none of these names, which come without `%`, is spelt as its number."""

    texts: ByteTexts
    ids: NDArray[np.int64]
    """For each text, `module << 32 | id`; -1 for one that no id has."""
    codes: Indices
    """For each operand, the index of its id's text, or -1."""

    def of(self, any_id: int) -> str:
        """In a batch of one module."""
        order, ordered = self._by_id
        place = ordered.searchsorted(any_id)
        is_named = place < len(ordered) and ordered[place] == any_id
        return self.texts.string(order[place]) if is_named else str(any_id)

    @cached_property
    def _by_id(self) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        order = self.ids.argsort()
        return order, self.ids[order]


class _Operands(NamedTuple):
    words: Words
    starts: Indices
    """By row."""
    offsets: Indices
    roles: NDArray[np.uint16]
    is_string: Mask
    """By role."""
    symbols: Indices
    """See `_symbols`."""


class _Naming(NamedTuple):
    """The state of the work. A name has the index of the suggestion that it was made from."""

    by_symbol: Indices
    """Each symbol's name, or -1."""
    taken: Indices
    """A hash table of names. Those of earlier modules count as free, so it is never cleared."""
    next_suffixes: Words
    """By name."""


@per_batch
def friendly_names(batch: Batch) -> FriendlyNames:
    templates, (symbols, symbol_count) = name_templates(batch), _symbols(batch)
    rows, count = templates.rows, len(templates.rows)
    targets = batch.operand_starts[rows] + (batch.machine.flags[batch.opcodes[rows]] & HAS_TYPE)
    module_starts = indices(np.searchsorted(rows, batch.instruction_starts))
    operands = _Operands(
        batch.words,
        batch.operand_starts,
        batch.operand_offsets,
        batch.roles,
        batch.machine.is_string,
        symbols,
    )
    by_symbol = np.empty(symbol_count + 1, np.int32)  # symbol -1 lands in the spare last entry
    taken = np.empty(4 << int(np.diff(module_starts).max(initial=0)).bit_length(), np.int32)

    def write(out: ByteTexts) -> Index:
        by_symbol[:], taken[:] = -1, -1
        naming = _Naming(by_symbol, taken, np.zeros(count, np.uint32))
        return _give_names(templates, targets, module_starts, operands, naming, out)

    texts = ByteTexts.written(count, 24 * count + 2 * LONGEST, write)
    ids = batch.modules_at(rows).astype(np.int64) << 32 | batch.operand_words(targets)
    ids[np.diff(texts.starts) == 0] = -1
    return FriendlyNames(texts, ids, by_symbol[symbols])


def _symbols(batch: Batch) -> tuple[Indices, int]:
    """For each operand a number that stands for its id, or -1; and how many such numbers there are.

    It is the row that defines the id. An undefined id can have a name too, so it gets a later one.
    """
    symbols, count = batch.definitions, len(batch.opcodes)
    undefined = np.flatnonzero(symbols < 0)
    undefined = undefined[batch.machine.is_id[batch.roles[undefined]]]
    if len(undefined):
        modules = batch.modules_at(batch.operand_rows[undefined]).astype(np.int64)
        symbols = symbols.copy()
        symbols[undefined] = count + distinct(modules << 32 | batch.operand_words(undefined)).codes
    return symbols, count + len(undefined)


@kernel
def _give_names(
    templates: Templates,
    targets: Indices,
    module_starts: Indices,
    operands: _Operands,
    naming: _Naming,
    out: ByteTexts,
) -> Index:
    """Write a name for each suggestion; an empty one if its target operand's id has one already."""
    for module in range(len(module_starts) - 1):
        first = np.int64(module_starts[module])
        for name in range(first, module_starts[module + 1]):
            start = out.starts[name + 1] = out.starts[name]
            target = targets[name]
            if naming.by_symbol[operands.symbols[target]] >= 0:
                continue
            if start + LONGEST + _LONGEST_SUFFIX > len(out.data):
                return len(out.data) + 1
            end = _put_suggestion(out, start, templates, name, operands, naming.by_symbol)
            if not 0 < end - start <= LONGEST:
                end = put_decimal(out.data, start, operands.words[operands.offsets[target]])
            out.starts[name + 1] = end
            slot = _slot_of(naming.taken, out, first, name)
            namesake = naming.taken[slot]
            while naming.taken[slot] >= first:
                suffix, at = naming.next_suffixes[namesake], put_byte(out.data, end, _UNDERSCORE)
                naming.next_suffixes[namesake] += 1
                out.starts[name + 1] = put_decimal(out.data, at, suffix)
                slot = _slot_of(naming.taken, out, first, name)
            naming.taken[slot] = naming.by_symbol[operands.symbols[target]] = name
    return out.starts[-1]


@inlined_subkernel
def _put_suggestion(
    out: ByteTexts,
    at: Index,
    templates: Templates,
    name: Index,
    operands: _Operands,
    by_symbol: Indices,
) -> Index:
    code, first_operand = templates.codes[name], operands.starts[templates.rows[name]]
    for place in range(templates.texts.starts[code], templates.texts.starts[code + 1]):
        byte = templates.texts.data[place]
        if byte >= PLACEHOLDERS:
            at = put_byte(out.data, at, byte)
            continue
        operand = first_operand + np.int64(byte)
        offset, known = np.int64(operands.offsets[operand]), by_symbol[operands.symbols[operand]]
        if known >= 0:
            at = put_text(out.data, at, out, np.int64(known))
        elif operands.is_string[operands.roles[operand]]:
            at = _put_identifier(out.data, at, operands.words, offset)
        else:
            at = put_decimal(out.data, at, operands.words[offset])
    return at


@inlined_subkernel
def _put_identifier(out: Bytes, at: Index, words: Words, offset: Index) -> Index:
    for index in range(LONGEST + 1):
        byte = string_byte(words, offset, index)
        if byte == 0:
            return at if index else put_byte(out, at, _UNDERSCORE)
        at = put_byte(out, at, _IN_A_NAME[byte])
    return at


@inlined_subkernel
def _slot_of(taken: Indices, names: ByteTexts, first_of_module: Index, name: Index) -> Index:
    """The slot that holds an equal name of this module, or else the free one where it belongs."""
    start, size = names.starts[name], names.starts[name + 1] - names.starts[name]
    digest = 0
    for place in range(start, start + size):
        digest = (digest ^ names.data[place]) * 0x100000001B3  # FNV-1a
    slot = (digest ^ digest >> 32) & len(taken) - 1
    while taken[slot] >= first_of_module:
        other, alike = names.starts[taken[slot]], 0
        if names.starts[taken[slot] + 1] - other == size:
            while alike < size and names.data[other + alike] == names.data[start + alike]:
                alike += 1
        if alike == size:
            break
        slot = (slot + 1) & len(taken) - 1
    return slot
