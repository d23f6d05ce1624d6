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
from spvnb.support.arrays import Mask, Rows, place_in, spans
from spvnb.support.graphs import adjacency, reach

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
        found = dict.fromkeys(self._inputs(np.array([position]))[1].tolist(), False)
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
        found = dict.fromkeys(self._takers(position), False)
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
        accesses = every.at(np.array([position]))
        accesses = accesses[every.modes[accesses] & mode != 0]
        return list(zip(accesses.tolist(), every.bases[accesses].tolist(), strict=True))

    def _is_local(self, base: int) -> bool:
        return bool(self.is_variable[base] and self._batch.scopes.function[base])

    def _has_outside_value(self, base: int) -> bool:
        has_initializer = len(self._operands(np.array([base]))[1]) > 0
        return has_initializer or not self._is_local(base)

    def _accessing(self, base: int, mode: int) -> Neighbours:
        every = self._accesses
        rows = every.rows[(every.bases == base) & (every.modes & mode != 0)]
        return dict.fromkeys(rows.tolist(), True)

    def _operands(self, rows: Rows) -> tuple[Rows, Rows]:
        """Pairs of an index into `rows`, and a value that that row uses."""
        batch = self._batch
        owners, operands = spans(batch.operand_starts[rows], batch.operand_starts[rows + 1])
        values = batch.definitions[operands]
        is_use = batch.machine.is_use[batch.roles[operands]] & self.is_value[values]
        return owners[is_use], values[is_use]

    def _inputs(self, rows: Rows) -> tuple[Rows, Rows]:
        """Pairs of one of these rows and an operand, with an accessed pointer's indices for it."""
        every = self._accesses
        accesses = every.at(rows)
        accessing, steps = every.steps_of(accesses)
        owners, sources = self._operands(np.append(rows, steps))
        users = np.append(rows, accessing).astype(np.int64)[owners]

        stored = accesses[self._is_storage[every.bases[accesses]]]
        skipping = np.append(accessing, every.rows[stored]).astype(np.int64)
        skipped = np.sort(skipping << 32 | np.append(steps, every.bases[stored]))
        kept = self._is_drawn[sources] & (place_in(skipped, users << 32 | sources) < 0)
        return users[kept], sources[kept]

    def _candidates(self, rows: Rows) -> Rows:
        """The rows that may have one of these as an input: users, and the accesses through them."""
        (_, users), (accessing, steps) = self._batch.users_of(rows), self._steps
        candidates = self._batch.mask_at(users)
        candidates[accessing[candidates[steps]]] = True
        return np.flatnonzero(candidates & self._counts)

    def _takers(self, position: int) -> list[int]:
        """The inverse of `_inputs`, without the access chains that are only parts of accesses."""
        users, sources = self._inputs(self._candidates(np.array([position])))
        users = np.unique(users[sources == position])
        if self._is_step[users].any():
            users = users[self._is_taker[users]]
        takers: list[int] = users.tolist()
        return takers

    @cached_property
    def _steps(self) -> tuple[Rows, Rows]:
        return self._accesses.steps_of(np.arange(len(self._accesses.rows)))

    @cached_property
    def _is_step(self) -> Mask:
        return self._batch.mask_at(self._steps[1])

    @cached_property
    def _is_taker(self) -> Mask:
        """By row. A chain that leads to an access is one only as the input of a later one."""
        is_step = self._is_step
        users, sources = self._inputs(self._candidates(np.flatnonzero(is_step)))
        keeps = is_step[sources] & (users > sources)
        return reach(
            adjacency(len(is_step), users[keeps], sources[keeps]), np.flatnonzero(~is_step)
        )

    @cached_property
    def _counts(self) -> Mask:
        """By row: does it compute or do something? Names and decorations do not."""
        batch = self._batch
        acts = (batch.scopes.block != 0) | self.is_value[:-1]
        is_note = is_debug(batch) | (is_non_semantic(batch) & (batch.scopes.block == 0))
        counts: Mask = acts & ~is_note
        return counts


@per_batch
def data_flow(batch: Batch) -> DataFlow:
    return DataFlow(batch)
