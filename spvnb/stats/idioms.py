"""Instructions that go together: runs of neighbours, and results with what uses them.

Instructions are named here as search patterns name them, so an extended one is `Sqrt` rather than
`OpExtInst`, and a row of these statistics can be searched for.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import SKIP, distinct
from spvnb.binary.literals import TEXT
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED
from spvnb.ir.debug import is_debug
from spvnb.stats.counting import CodeStatistic, Occurrences, SequenceStatistic
from spvnb.support.arrays import Indices, Rows, lookup
from spvnb.support.errors import SpirvError

LONGEST_NGRAM = 64


@per_batch
def _named(batch: Batch) -> tuple[Indices, pa.Array]:
    grammar, rows = batch.grammar, batch.rows_of(*EXTENDED)
    keys = batch.opcodes.astype(np.int64)
    keys[rows] |= (batch.contexts[rows].astype(np.int64) + 1) << 48
    keys[rows] |= batch.word_at(rows, 4).astype(np.int64) << 16
    codes, firsts = distinct(keys)
    names = []
    for key in keys[firsts].tolist():
        spec = key >> 48 and grammar.sets[(key >> 48) - 1].by_value.get(key >> 16 & 0xFFFFFFFF)
        names.append(spec.name if spec else grammar.opcode_name(key & 0xFFFF))
    encoded = pa.array(names, TEXT).dictionary_encode()  # two sets may have one name
    return lookup(encoded.indices.to_numpy().copy(), codes), encoded.dictionary


def instruction_codes(batch: Batch) -> Indices:
    """For each row, an index into `instruction_names`."""
    return _named(batch)[0]


def instruction_names(batch: Batch) -> pa.Array:
    """The batch's distinct names. An extended instruction that is not known is `OpExtInst`."""
    return _named(batch)[1]


@dataclass
class Ngrams(SequenceStatistic):
    """Runs of `length` instructions. They overlap, and lie within one module."""

    length: int
    debug: bool
    declarations: bool
    keys = ("ngram",)

    def __post_init__(self) -> None:
        if not isinstance(self.length, int | np.integer) or not 1 <= self.length <= LONGEST_NGRAM:
            cause = f"n must be a whole number from 1 to {LONGEST_NGRAM}, not {self.length!r}"
            raise SpirvError(cause)

    @property
    def span(self) -> int:
        return int(self.length)

    def rows(self, batch: Batch) -> Rows:
        counted = np.ones(len(batch.opcodes), np.bool_) if self.debug else ~is_debug(batch)
        if not self.declarations:
            counted &= batch.scopes.function != 0
        return np.flatnonzero(counted)

    def along(self, batch: Batch, rows: Rows | slice, starts: Rows) -> Occurrences:
        length, names, codes = self.span, instruction_names(batch), instruction_codes(batch)[rows]
        keys, width = codes.astype(np.int64), len(names).bit_length()
        used = width
        for ahead in range(1, min(length, len(keys))):
            if used + width > 62:  # the key is full, so renumber it
                keys, used = distinct(keys).codes.astype(np.int64), 31
            keys <<= width
            keys[:-ahead] |= codes[ahead:]
            used += width
        tails = starts[1:, None] - np.arange(1, length)
        keys[tails[tails >= starts[:-1, None]]] = SKIP

        def describe(firsts: Indices) -> dict[str, Any]:
            parts = [names.take(codes[firsts + ahead]) for ahead in range(length)]
            return {"ngram": pc.binary_join_element_wise(*parts, pa.scalar(" ", TEXT))}

        return Occurrences(keys, starts, describe)


@dataclass
class Producers(CodeStatistic):
    """Operands in functions, by the instruction that made the value and the one that takes it."""

    declarations: bool
    keys = ("producer", "consumer")

    def _uses(self, batch: Batch) -> tuple[Indices, Indices]:
        """The operands, and the instruction of each."""
        scopes, counted = batch.scopes, ~is_debug(batch)
        takes = counted & (scopes.function != 0)
        # Only a value has a type: this leaves out types, labels and imported sets.
        gives = counted & (scopes.type_id != 0) & (batch.opcodes != Op.Function)
        if not self.declarations:
            gives &= scopes.function != 0
        operands, users = batch.users_of(np.flatnonzero(gives))
        is_taken = lookup(takes, users)
        return operands[is_taken], users[is_taken]

    def rows(self, batch: Batch) -> Rows:
        return self._uses(batch)[1]

    def occurrences(self, batch: Batch) -> Occurrences:
        (operands, users), codes = self._uses(batch), instruction_codes(batch)
        producers, consumers = lookup(codes, batch.definitions.take(operands)), lookup(codes, users)

        def describe(firsts: Indices) -> dict[str, Any]:
            names = instruction_names(batch)
            return {
                "producer": names.take(producers[firsts]),
                "consumer": names.take(consumers[firsts]),
            }

        starts = np.searchsorted(operands, batch.operand_starts[batch.instruction_starts])
        return Occurrences(producers.astype(np.int64) << 32 | consumers, starts, describe)
