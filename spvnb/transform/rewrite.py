"""Changes to the instructions and ids of a batch, collected and then made at once.

Rows and operands are always those of the unchanged batch, so changes can be asked for in any
order. Nothing here keeps a module valid: that is the caller's part.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from spvnb.binary.batch import Batch
from spvnb.binary.decoder import MAX_WORD_COUNT
from spvnb.binary.decoding import decode_words
from spvnb.binary.lanes import add
from spvnb.grammar import Op
from spvnb.ir.annotations import direct_links, group_links
from spvnb.support.arrays import Indices, Mask, Rows, Words, indices, pooled_empty
from spvnb.support.errors import SpirvError
from spvnb.support.kernels import kernel

BOUND = 3
"""The word of the header that holds the bound."""
MAX_BOUND = 0x3FFFFF
"""Section 2.17 of the specification, which `spirv-val` holds modules to."""


def encode(opcode: int, *operands: int) -> list[int]:
    """The words of one instruction."""
    if len(operands) >= MAX_WORD_COUNT:
        raise SpirvError(f"an instruction cannot have more than {MAX_WORD_COUNT:,} words")
    return [(len(operands) + 1) << 16 | opcode, *operands]


class Rewrite:
    def __init__(self, batch: Batch) -> None:
        self.source = batch
        self.dropped: Mask = np.zeros(len(batch.opcodes), np.bool_)
        self._words = batch.words
        self._cut_words = np.empty(0, np.int32)
        self._inserts: list[tuple[int, int, Sequence[int]]] = []

    def _own_words(self) -> Words:
        """Words to write to. Most rewrites only drop, and need no copy."""
        if self._words is self.source.words:
            self._words = pooled_empty(len(self._words), np.uint32)
            self._words[:] = self.source.words
        return self._words

    def drop(self, rows: Rows | Mask | Sequence[int] | int) -> None:
        self.dropped[rows] = True

    def drop_operands(self, operands: Rows) -> None:
        """Take operands of one word out of their instructions."""
        self._cut_words = np.union1d(self._cut_words, self.source.operand_offsets[operands])

    def insert(self, row: int, instructions: Iterable[Sequence[int]]) -> None:
        """Put instructions (see `encode`) before a row, behind those put there earlier."""
        module = int(self.source.row_modules[row])
        self._inserts += [(module, int(self.source.offsets[row]), each) for each in instructions]

    def append(self, instructions: Iterable[Sequence[int]]) -> None:
        """Put instructions at the end of the first module."""
        self._inserts += [(0, int(self.source.word_starts[1]), each) for each in instructions]

    def replace(self, row: int, instructions: Iterable[Sequence[int]]) -> None:
        self.insert(row, instructions)
        self.drop(row)

    def set_operands(self, operands: Rows | int, words: ArrayLike) -> None:
        """Overwrite the first word of each of these operands."""
        self._own_words()[self.source.operand_offsets[operands]] = words

    def substitute(self, rows: Rows, ids: ArrayLike) -> None:
        """Make every use of the results of `rows` (names and decorations too) a use of `ids`."""
        batch = self.source
        wanted = np.zeros(len(batch.opcodes) + 1, np.uint32)
        wanted[rows] = ids
        uses, _ = batch.users_of(np.flatnonzero(wanted))
        self.set_operands(uses, wanted[batch.definitions[uses]])

    def new_id(self) -> int:
        """An id that a batch of one module does not have yet. Its bound grows to hold it."""
        batch, fresh = self.source, int(self._words[BOUND])
        if fresh == batch.words[BOUND]:  # the header's claim is not trusted
            fresh = max(fresh, int(batch.scopes.result_id.max(initial=0)) + 1)
        if fresh >= 0xFFFFFFFF:
            raise SpirvError("no id is left below 2**32", source=batch.names[0], offset=BOUND)
        self._own_words()[BOUND] = fresh + 1
        return fresh

    def words(self) -> list[Words]:
        """Each module's words, with all changes made."""
        words, ends = self._joined()
        return [words[start:end] for start, end in pairwise(ends.tolist())]

    def _joined(self) -> tuple[Words, Rows]:
        """The changed modules in a new array, with where each starts and where the last ends."""
        batch, words = self.source, self._words
        if len(self._cut_words):
            words = words.copy()
            owners = np.searchsorted(batch.offsets, self._cut_words) - 1
            np.subtract.at(words, batch.offsets[owners], 1 << 16)
        rows = np.flatnonzero(self.dropped)
        starts = batch.offsets[rows]
        stops = starts + indices(batch.word_at(rows, 0) >> 16)
        if len(self._cut_words):
            cuts = indices(self._cut_words[~self.dropped[owners]])
            starts, stops = np.sort(np.r_[starts, cuts]), np.sort(np.r_[stops, cuts + 1])
        lost = np.append(0, np.cumsum(stops - starts))
        whole, words = words, pooled_empty(len(words) - lost[-1], np.uint32)
        _copy_between(whole, indices(np.r_[0, stops]), indices(np.r_[starts, len(whole)]), words)
        ends = batch.word_starts - lost[np.searchsorted(starts, batch.word_starts)]
        if self._inserts:
            modules, places, added = zip(
                *sorted(self._inserts, key=lambda each: each[:2]), strict=True
            )
            sizes = [len(each) for each in added]
            moved = np.array(places) - lost[np.searchsorted(starts, places)]
            flat = np.array([word for each in added for word in each], np.uint32)
            words = np.insert(words, np.repeat(moved, sizes), flat)
            ends[1:] += np.bincount(np.repeat(modules, sizes), minlength=len(batch)).cumsum()
        return words, ends

    def decode(self) -> tuple[Batch, dict[int, SpirvError]]:
        """The changed modules that still decode, and the errors of the others by their index."""
        (words, ends), originals = self._joined(), cache(self.words)
        names, headers = self.source.names, self.source.headers
        return decode_words(names, words, np.diff(ends), lambda at: originals()[at], headers)

    def batch(self) -> Batch:
        """The changed modules, or the first error raised."""
        batch, errors = self.decode()
        for error in errors.values():
            raise error
        return batch


@kernel
def _copy_between(words: Words, starts: Indices, stops: Indices, out: Words) -> None:
    """Put these stretches of the words one after another."""
    done = 0
    for stretch in range(len(starts)):
        kept = words[starts[stretch] : stops[stretch]]
        add(kept, 0, out[done : done + len(kept)])
        done += len(kept)


def without(batch: Batch, dropped: Mask) -> Rewrite:
    """A rewrite that drops these rows, with their names and decorations."""
    rewrite = Rewrite(batch)
    rewrite.drop(dropped)
    direct, grouped = direct_links(batch), group_links(batch)
    rewrite.drop(direct.rows[dropped[direct.targets] & (direct.targets >= 0)])
    lost = dropped[grouped.targets] & (grouped.targets >= 0)
    with_member = batch.opcodes[grouped.rows] == Op.GroupMemberDecorate
    rewrite.drop_operands(np.r_[grouped.operands[lost], grouped.operands[lost & with_member] + 1])
    rewrite.drop(np.setdiff1d(grouped.rows, grouped.rows[~lost]))
    return rewrite
