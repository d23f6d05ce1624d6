"""Matching a pattern's steps one after another: at most one match from each instruction.

Each run of neighbouring steps is matched on its own. Runs are then joined across the gaps by
sorting, on the block and the variables that they share, so a long block costs no more than its
length unless a middle run brings a variable that a later one needs.
"""

from functools import cached_property

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED
from spvnb.ir.debug import is_debug
from spvnb.search.pattern import Names, Pattern, Run, Term, heads
from spvnb.search.term_matching import Options, Shapes, combined, is_named, joint_codes
from spvnb.support.arrays import Indices, Rows, spans

_MOST_AT_ONCE = 1 << 18


def find_matches(batch: Batch, pattern: Pattern, options: Options) -> Indices:
    """For each instruction from which the pattern matches, the match that ends soonest."""
    return _Sequences(batch, pattern, options).matches()


class _Sequences:
    def __init__(self, batch: Batch, pattern: Pattern, options: Options) -> None:
        self._batch, self._pattern = batch, pattern
        self._shapes = Shapes(batch, pattern, options)
        self._is_hidden = np.zeros(len(batch.opcodes), np.bool_)
        if not options.debug:
            rows = np.flatnonzero(is_debug(batch))
            steps = [step for run in pattern.runs for step in run.steps]
            for names in filter(None, (each for step in steps for each in heads(step.term))):
                core = tuple(opcode for opcode in names.opcodes if opcode not in EXTENDED)
                rows = rows[~is_named(batch, Names(core, names.extended), rows)]
            self._is_hidden[rows] = True

    @cached_property
    def _visible(self) -> Rows:
        return np.append(np.flatnonzero(~self._is_hidden), len(self._is_hidden))

    @cached_property
    def _stretch_starts(self) -> Rows:
        """The rows that a gap does not reach."""
        rows = self._batch.rows_of(Op.Label, Op.Function, Op.FunctionEnd)
        return np.sort(np.r_[rows, self._batch.instruction_starts])

    def matches(self) -> Indices:
        tables = [self._match_run(run) for run in self._pattern.runs]
        return self._join(tables[0], tables, 1)

    def _candidates(self, term: Term) -> Rows:
        opcodes: list[int] = []
        for names in heads(term):
            if names is None:
                return self._visible[:-1]
            opcodes += [*names.opcodes, *(EXTENDED if names.extended else ())]
        rows = self._batch.rows_of(*opcodes)
        return rows[~self._is_hidden[rows]]

    def _match_run(self, run: Run) -> Indices:
        batch, rows = self._batch, self._candidates(run.steps[0].term)
        matches = np.full((len(rows), self._pattern.width), -1, np.int32)
        for number, (term, place) in enumerate(run.steps):
            if number:
                ends = batch.instruction_starts[batch.modules_at(rows) + 1]
                rows = self._visible[np.searchsorted(self._visible, rows, side="right")]
                rows, matches = rows[rows < ends], matches[rows < ends]
            owners, matches = self._shapes.at_rows(term, matches, rows)
            matches[:, place] = rows = rows[owners]
        return matches

    def _join(self, matches: Indices, tables: list[Indices], number: int) -> Indices:
        """Complete these matches of the runs before run `number`."""
        runs = self._pattern.runs
        ends = matches[:, runs[number - 1].steps[-1].place]
        if number == len(runs):
            return self._soonest(matches)
        table, run = tables[number], runs[number]
        known = {column for earlier in runs[:number] for column in earlier.variables}
        starts = table[:, run.steps[0].place]
        columns = [np.searchsorted(self._stretch_starts, np.append(ends, starts), side="right")]
        for column in sorted(known & run.variables):
            columns.append(self._shapes.identities(np.r_[matches[:, column], table[:, column]]))
        wanted, offered = np.split(joint_codes(columns) << 32, [len(matches)])
        order = np.argsort(offered | starts, kind="stable")
        keys = (offered | starts)[order]
        lows = np.searchsorted(keys, wanted | ends, side="right")
        highs = np.searchsorted(keys, wanted + (1 << 32))
        if not any((run.variables - known) & later.variables for later in runs[number + 1 :]):
            highs = np.minimum(highs, lows + 1)  # whatever follows a later one follows the first

        cuts = np.flatnonzero(np.diff(np.cumsum(highs - lows) // _MOST_AT_ONCE)) + 1
        done = []
        for chunk in np.split(np.arange(len(matches)), cuts):
            owners, partners = spans(lows[chunk], highs[chunk])
            joined = combined(matches[chunk[owners]], table[order[partners]])
            done.append(self._join(joined, tables, number + 1))
        return self._soonest(np.concatenate(done))

    def _soonest(self, matches: Indices) -> Indices:
        runs = self._pattern.runs
        starts, ends = matches[:, runs[0].steps[0].place], matches[:, runs[-1].steps[-1].place]
        order = np.argsort(starts.astype(np.int64) << 32 | ends, kind="stable")
        return matches[order[np.diff(starts[order], prepend=-1) > 0]]
