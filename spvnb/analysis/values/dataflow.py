"""What each value of one module is made from, and what it feeds. Values are named by position.

Values flow along operands, and from a write to the reads that may see it. An access chain counts as
part of the load or store that uses it, and a plain scalar constant as part of its user. Which way a
branch goes is not a flow of data.
"""

from collections import defaultdict
from functools import cached_property

import numpy as np

from spvnb.analysis.memory.reaching import Memory
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.effects import READ, WRITE
from spvnb.grammar.opcodes import PLAIN_SCALAR_CONSTANTS, VARIABLES
from spvnb.ir.debug import is_debug, is_non_semantic

Neighbours = dict[int, bool]
"""Positions, each with whether the value passes through memory on the way."""


class DataFlow:
    """Get one from `data_flow`, which keeps it."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self.memory = batch, Memory(batch)
        # Each has a spare last entry, in which row -1 lands.
        self.is_value = np.append(batch.scopes.type_id != 0, False)
        self.is_value[batch.rows_of(Op.Function)] = False
        self._is_drawn = self.is_value & ~np.append(is_debug(batch), False)
        self._is_drawn[batch.rows_of(*PLAIN_SCALAR_CONSTANTS)] = False
        self.is_variable = np.append(np.isin(batch.opcodes, VARIABLES), False)
        parameters = batch.rows_of(Op.FunctionParameter)
        self._is_storage = self.is_variable.copy()
        self._is_storage[parameters] = np.isin(parameters, list(self.memory.by_base))

    def sources(self, position: int, *, is_start: bool = False) -> Neighbours:
        """A variable is where a trace ends, unless it starts there: then all writes are sources."""
        found = dict.fromkeys(self._inputs(position), False)
        if is_start and self._is_storage[position]:
            return found | self._accessing(position, WRITE)
        for access in self.memory.by_row.get(position, ()):
            if access.mode & READ:
                writes, is_initial = self.memory.reached(access, forward=False)
                if is_initial and (not writes or self._has_outside_value(access.base)):
                    found.setdefault(access.base, True)
                found |= dict.fromkeys(writes, True)
        return found

    def users(self, position: int, *, is_start: bool = False) -> Neighbours:
        """A variable is where a trace ends, unless it starts there: then all reads are users."""
        if self.is_variable[position] and not is_start:
            return {}
        found = dict.fromkeys(self._takers.get(position, ()), False)
        if self._is_storage[position]:
            return found | self._accessing(position, READ) if is_start else {}
        if is_start and not found:  # a constant or an access chain, which is part of its users
            users = self._batch.operand_rows[self._batch.definitions == position]
            found = {row: False for row in users.tolist() if self._counts[row] and row != position}
        for access in self.memory.by_row.get(position, ()):
            if access.mode & WRITE:
                reads, is_final = self.memory.reached(access, forward=True)
                found |= dict.fromkeys(reads, True)
                if is_final and self._is_storage[access.base] and not self._is_local(access.base):
                    found[access.base] = True
        return found

    def _is_local(self, base: int) -> bool:
        return bool(self.is_variable[base] and self._batch.scopes.function[base])

    def _has_outside_value(self, base: int) -> bool:
        has_initializer = bool(self._operands(base))
        return has_initializer or not self._is_local(base)

    def _accessing(self, base: int, mode: int) -> Neighbours:
        by_block = self.memory.by_base.get(base, {}).values()
        return {each.row: True for block in by_block for each in block if each.mode & mode}

    def _operands(self, position: int) -> list[int]:
        start, end = self._batch.operand_starts[position : position + 2]
        is_use = self._batch.machine.is_use[self._batch.roles[start:end]]
        rows = self._batch.definitions[start:end][is_use]
        operands: list[int] = rows[self.is_value[rows]].tolist()
        return operands

    def _inputs(self, position: int) -> list[int]:
        """Its operands, with the indices of an accessed pointer in place of the pointer."""
        accesses = self.memory.by_row.get(position, ())
        steps = [step for access in accesses for step in access.steps]
        skipped = {*steps, *(access.base for access in accesses if self._is_storage[access.base])}
        rows = (row for user in (position, *steps) for row in self._operands(user))
        return [row for row in rows if self._is_drawn[row] and row not in skipped]

    @cached_property
    def _counts(self) -> list[bool]:
        """By row: does it compute or do something? Names and decorations do not."""
        batch = self._batch
        acts = (batch.scopes.block != 0) | self.is_value[:-1]
        is_note = is_debug(batch) | (is_non_semantic(batch) & (batch.scopes.block == 0))
        counts: list[bool] = (acts & ~is_note).tolist()
        return counts

    @cached_property
    def _takers(self) -> dict[int, list[int]]:
        """The inverse of `_inputs`, without the access chains that are only parts of accesses."""
        steps = {step for row in self.memory.by_row.values() for each in row for step in each.steps}
        takers = defaultdict(list)
        for position in reversed(range(len(self._counts))):
            if self._counts[position] and (position not in steps or position in takers):
                for source in self._inputs(position):
                    takers[source].append(position)
        return {source: sorted(positions) for source, positions in takers.items()}


@per_batch
def data_flow(batch: Batch) -> DataFlow:
    return DataFlow(batch)
