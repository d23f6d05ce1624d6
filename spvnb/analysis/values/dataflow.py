"""What each value of one module is made from, and what it feeds. Values are named by position.

Values flow along operands, and from a write to the reads that may see it. An access chain counts as
part of the load or store that uses it, and a plain scalar constant as part of its user. Which way a
branch goes is not a flow of data.
"""

from functools import cached_property

import numpy as np

from spvnb.analysis.memory.reaching import based_accesses, reached
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.effects import READ, WRITE
from spvnb.grammar.opcodes import PLAIN_SCALAR_CONSTANTS, VARIABLES
from spvnb.ir.debug import is_debug, is_non_semantic
from spvnb.support.arrays import Mask, Rows, place_in
from spvnb.support.graphs import Adjacency, adjacency, reach

Neighbours = dict[int, bool]
"""Positions, each with whether the value passes through memory on the way."""


class DataFlow:
    """Get one from `data_flow`, which keeps it."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._accesses = batch, based_accesses(batch)
        # Each has a spare last entry, in which row -1 lands.
        self.is_value = np.append(batch.scopes.type_id != 0, False)
        self.is_value[batch.rows_of(Op.Function)] = False
        self._is_drawn = self.is_value & ~np.append(is_debug(batch), False)
        self._is_drawn[batch.rows_of(*PLAIN_SCALAR_CONSTANTS)] = False
        self.is_variable = np.append(batch.mask_of(*VARIABLES), False)
        bases = self._accesses.bases
        self._is_storage = self.is_variable.copy()
        self._is_storage[bases[batch.has_opcode(bases, Op.FunctionParameter)]] = True

    def sources(self, position: int, *, is_start: bool = False) -> Neighbours:
        """A variable is where a trace ends, unless it starts there: then all writes are sources."""
        found = dict.fromkeys(self._inputs.of(position), False)
        if is_start and self._is_storage[position]:
            return found | self._accessing(position, WRITE)
        for access, base in self._accesses_at(position, READ):
            writes, is_initial = reached(self._batch, access, forward=False)
            if is_initial and (not writes or self._has_outside_value(base)):
                found.setdefault(base, True)
            found |= dict.fromkeys(writes, True)
        return found

    def users(self, position: int, *, is_start: bool = False) -> Neighbours:
        """A variable is where a trace ends, unless it starts there: then all reads are users."""
        if self.is_variable[position] and not is_start:
            return {}
        found = dict.fromkeys(self._takers.of(position), False)
        if self._is_storage[position]:
            return found | self._accessing(position, READ) if is_start else {}
        if is_start and not found:  # a constant or an access chain, which is part of its users
            users = self._batch.operand_rows[self._batch.definitions == position]
            found = dict.fromkeys(users[self._counts[users] & (users != position)].tolist(), False)
        for access, base in self._accesses_at(position, WRITE):
            reads, is_final = reached(self._batch, access, forward=True)
            found |= dict.fromkeys(reads, True)
            if is_final and self._is_storage[base] and not self._is_local(base):
                found[base] = True
        return found

    def _accesses_at(self, position: int, mode: int) -> list[tuple[int, int]]:
        """Each with its base."""
        every = self._accesses
        return [(n, int(every.bases[n])) for n in every.at(position) if every.modes[n] & mode]

    def _is_local(self, base: int) -> bool:
        return bool(self.is_variable[base] and self._batch.scopes.function[base])

    def _has_outside_value(self, base: int) -> bool:
        has_initializer = self.is_value[self._operands.of(base)].any()
        return bool(has_initializer) or not self._is_local(base)

    def _accessing(self, base: int, mode: int) -> Neighbours:
        every = self._accesses
        rows = every.rows[(every.bases == base) & (every.modes & mode != 0)]
        return dict.fromkeys(rows.tolist(), True)

    @cached_property
    def _operands(self) -> Adjacency:
        """By row: the rows that define the values that it uses."""
        batch = self._batch
        uses = batch.operands_of(batch.machine.is_use)
        uses = uses[self.is_value[batch.definitions[uses]]]
        return adjacency(len(batch.opcodes), batch.operand_rows[uses], batch.definitions[uses])

    @cached_property
    def _steps(self) -> tuple[Rows, Rows]:
        """Pairs of rows: an access, and a chain or cast that leads to what it accesses."""
        every = self._accesses
        owners, steps = every.steps.of_each(every.entries[every.entries >= 0])
        return every.rows[every.entries >= 0][owners], steps

    @cached_property
    def _edges(self) -> tuple[Rows, Rows]:
        """Pairs of a row and an operand, with the indices of an accessed pointer in its place."""
        every, (accessing, steps) = self._accesses, self._steps
        owners, of_steps = self._operands.of_each(steps)
        own_users = np.repeat(np.arange(len(self._batch.opcodes)), np.diff(self._operands.starts))
        users = np.append(own_users, accessing[owners])
        sources = np.append(self._operands.nodes, of_steps)

        is_stored = self._is_storage[every.bases]
        skipping = np.append(accessing, every.rows[is_stored]).astype(np.int64)
        skipped = np.sort(skipping << 32 | np.append(steps, every.bases[is_stored]))
        kept = self._is_drawn[sources] & (place_in(skipped, users << 32 | sources) < 0)
        return users[kept], sources[kept]

    @cached_property
    def _inputs(self) -> Adjacency:
        return adjacency(len(self._batch.opcodes), *self._edges)

    @cached_property
    def _counts(self) -> Mask:
        """By row: does it compute or do something? Names and decorations do not."""
        batch = self._batch
        acts = (batch.scopes.block != 0) | self.is_value[:-1]
        is_note = is_debug(batch) | (is_non_semantic(batch) & (batch.scopes.block == 0))
        counts: Mask = acts & ~is_note
        return counts

    @cached_property
    def _takers(self) -> Adjacency:
        """The inverse of `_inputs`, without the access chains that are only parts of accesses."""
        size, (users, sources) = len(self._batch.opcodes), self._edges
        is_step = self._batch.mask_at(self._steps[1])
        keeps = is_step[sources] & self._counts[sources] & (users > sources)
        chains_used = adjacency(size, users[keeps], sources[keeps])
        is_taker = reach(chains_used, np.flatnonzero(self._counts & ~is_step))
        taking = np.flatnonzero(is_taker[users])
        taking = taking[users[taking].argsort(kind="stable")]
        return adjacency(size, sources[taking], users[taking])


@per_batch
def data_flow(batch: Batch) -> DataFlow:
    return DataFlow(batch)
