"""Matching one term of a pattern at many instructions at once, down through their operands.

Each term is visited once, with every candidate that is still alive as a row of one array. Where a
candidate can match in several ways all are kept, unless no repeated variable tells them apart.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.values.sources import source_rows
from spvnb.analysis.values.uniformity import uniformity
from spvnb.binary.batch import Batch
from spvnb.binary.distinct import Distinct, Keys, distinct
from spvnb.grammar import Machine
from spvnb.grammar.machine import FOLLOWING, HAS_RESULT, HAS_TYPE
from spvnb.grammar.opcodes import EXTENDED
from spvnb.ir.decorations import applied_decorations
from spvnb.search.operand_values import (
    certain_sources,
    constants_equal,
    has_type,
    literals_equal,
    merged_ids,
)
from spvnb.search.pattern import (
    Choice,
    Decorated,
    Every,
    HasType,
    Instruction,
    Names,
    Not,
    Pattern,
    Term,
    Uniformity,
    Value,
    Variable,
)
from spvnb.search.pattern_names import commutative_names
from spvnb.support.arrays import Indices, Mask, Rows, lookup, spans

_FIRST_EXTENDED_OPERAND = 4


class Options(NamedTuple):
    commutative: bool
    debug: bool
    merge_loads: bool
    follow: bool


class Found(NamedTuple):
    """The ways in which candidates match, in the candidates' order and the preferred way first."""

    owners: NDArray[np.intp]
    """The index of the candidate."""
    matches: Indices
    """A row for each way, with the pattern's columns; -1 where nothing is matched yet."""


def _where(fits: Mask, matches: Indices) -> Found:
    return Found(np.flatnonzero(fits), matches[fits])


def joint_codes(columns: Sequence[NDArray[np.integer]]) -> Keys:
    """Numbers that are equal where all these columns, which are not negative, are."""
    codes = columns[0].astype(np.int64)
    for column in columns[1:]:
        pairs = codes << 32 | distinct(column.astype(np.int64)).codes
        codes = distinct(pairs).codes.astype(np.int64)
    return codes


def combined(matches: Indices, more: Indices) -> Indices:
    return np.where(matches < 0, more, matches)


def is_extended(batch: Batch, names: Names | None, rows: Rows) -> Mask:
    """For each row: is it one of the extended instructions named, or any at all for None?"""
    marks = np.isin(batch.opcodes[rows], EXTENDED if names is None or names.extended else ())
    if names is not None:
        chosen = rows[marks]
        keys = batch.contexts[chosen].astype(np.int64) << 32 | batch.word_at(chosen, 4)
        marks[marks] = np.isin(keys, [index << 32 | number for index, number in names.extended])
    return marks


def is_named(batch: Batch, names: Names, rows: Rows) -> Mask:
    return np.isin(batch.opcodes[rows], names.opcodes) | is_extended(batch, names, rows)


@cache
def _starts_list_item(machine: Machine) -> Mask:
    """By role: does it repeat, alone or as half of a pair?"""
    following, roles = machine.steps[:, FOLLOWING], np.arange(len(machine.steps))
    marks: Mask = (following[following] == roles) & (roles > 0)
    return marks


class Shapes:
    """One pattern's terms on one batch."""

    def __init__(self, batch: Batch, pattern: Pattern, options: Options) -> None:
        self._batch, self._pattern, self._options = batch, pattern, options

    def at_rows(self, term: Term, matches: Indices, rows: Rows) -> Found:
        """Go on with each of these matches at one instruction."""
        batch = self._batch
        flags = batch.machine.flags[batch.opcodes[rows]]
        results = batch.operand_starts[rows] + (flags & HAS_TYPE > 0)
        return self._match(term, matches, rows, np.where(flags & HAS_RESULT, results, -1))

    def identities(self, operands: Rows) -> Keys:
        """Equal for operands of one module that a repeated variable takes as the same; 0 for -1."""
        batch, is_bound = self._batch, operands >= 0
        keys, operands = np.zeros(len(operands), np.int64), operands[is_bound]
        words = batch.operand_words(operands)
        if self._options.merge_loads or self._options.follow:
            rows = batch.definitions[operands]
            if self._options.follow:
                rows = lookup(certain_sources(batch), rows)
            ids = merged_ids(batch) if self._options.merge_loads else batch.scopes.result_id
            words = np.where(rows < 0, words, ids[rows])
        keys[is_bound] = 1 + (
            words.astype(np.int64) << 1 | batch.machine.is_id[batch.roles[operands]]
        )
        return keys

    def _definitions(self, operands: Rows) -> Rows:
        rows = self._batch.definitions[operands]
        return lookup(source_rows(self._batch), rows) if self._options.follow else rows

    def _written(self, rows: Rows, operands: Rows) -> Rows:
        """The candidates' own definitions, before any is followed to its source."""
        if not self._options.follow:
            return rows
        return np.where(operands < 0, rows, lookup(self._batch.definitions, operands))

    def _match(self, term: Term, matches: Indices, rows: Rows, operands: Rows) -> Found:
        """A candidate is an operand and the row that defines it, either of which may be -1."""
        if not len(rows):
            return Found(np.arange(0), matches)
        match term:
            case Value(value):
                equal = operands >= 0
                equal[equal] = literals_equal(self._batch, operands[equal], value)
                if not isinstance(value, bytes):
                    equal |= constants_equal(self._batch, value)[rows]
                return _where(equal, matches)
            case Variable():
                return self._bind(term, matches, rows, operands)
            case Choice(terms):
                return self._either([self._match(each, matches, rows, operands) for each in terms])
            case Instruction(names) if names and names.enumerants:
                as_enumerant = _where(self._enumerants(names, operands), matches)
                return self._either([as_enumerant, self._instruction(term, matches, rows)])
            case Instruction():
                return self._instruction(term, matches, rows)
            case Every(terms):
                alive = np.arange(len(rows))
                for each in terms:
                    owners, matches = self._match(each, matches, rows[alive], operands[alive])
                    alive = alive[owners]
                return Found(alive, matches)
            case Not():
                fails = np.ones(len(rows), np.bool_)
                fails[self._match(term.term, matches, rows, operands).owners] = False
                return _where(fails, matches)
            case HasType(expression):
                return _where(has_type(self._batch, rows, expression), matches)
            case Decorated():
                # NonUniform stands on the very copy or load that following passes over.
                either = (self._written(rows, operands), rows)[: 1 + self._options.follow]
                return self._either([self._decorated(term, matches, each) for each in either])
            case Uniformity(levels, of_control):
                found = uniformity(self._batch)
                by_row = found.control if of_control else found.value
                return _where(
                    np.isin(lookup(by_row, self._written(rows, operands)), levels), matches
                )
        return Found(np.arange(len(rows)), matches)

    def _decorated(self, term: Decorated, matches: Indices, rows: Rows) -> Found:
        batch, applied = self._batch, applied_decorations(self._batch)
        ends = batch.operand_starts[batch.operand_rows[applied.operands] + 1]
        fits = np.isin(applied.kinds, term.kinds) & (applied.operands + len(term.parameters) < ends)
        chosen = np.flatnonzero(fits & (applied.targets >= 0) & (applied.members < 0))
        chosen = chosen[np.argsort(applied.targets[chosen], kind="stable")]
        targets = applied.targets[chosen]
        owners, ways = spans(
            np.searchsorted(targets, rows), np.searchsorted(targets, rows, "right")
        )
        operands, matches = applied.operands[chosen[ways]], matches[owners]
        for parameter in term.parameters:
            operands = operands + 1
            kept, matches = self._match(parameter, matches, self._definitions(operands), operands)
            owners, operands = owners[kept], operands[kept]
        return Found(owners, matches)

    def _bind(self, term: Variable, matches: Indices, rows: Rows, operands: Rows) -> Found:
        bound = matches[:, term.column]
        fits = lookup(self._batch.operand_layout[1], operands) == 1
        if term.column in self._pattern.repeated:
            fits &= (bound < 0) | (self.identities(bound) == self.identities(operands))
        alive = np.flatnonzero(fits)
        matches = matches[alive]
        matches[:, term.column] = np.where(bound < 0, operands, bound)[alive]
        owners, matches = self._match(term.term, matches, rows[alive], operands[alive])
        return Found(alive[owners], matches)

    def _enumerants(self, names: Names, operands: Rows) -> Mask:
        batch, equal = self._batch, np.zeros(len(operands), np.bool_)
        roles, words = batch.roles[operands], batch.operand_words(operands)
        for kind, value in names.enumerants:
            is_bit = value and batch.grammar.kinds[kind].category == "BitEnum"
            has_value = (words & np.uint32(value) if is_bit else words) == value
            equal |= batch.machine.roles_of_kind(kind)[roles] & has_value
        return equal

    def _instruction(self, term: Instruction, matches: Indices, rows: Rows) -> Found:
        """Candidates that meet at one row are tried once, or paths would double at each level."""
        alive = np.flatnonzero(rows >= 0)
        if term.names is not None:
            alive = alive[is_named(self._batch, term.names, rows[alive])]
        matches, rows = matches[alive], rows[alive]
        matches[:, term.place] = rows
        if term.is_open and not term.operands:
            return Found(alive, matches)
        codes, firsts = self._alike(rows, matches)
        repeated = list(self._pattern.repeated)
        blank = np.full((len(firsts), self._pattern.width), -1, np.int32)
        blank[:, repeated] = matches[:, repeated][firsts]
        owners, found = self._operands(term, blank, rows[firsts])
        starts = np.r_[0, np.cumsum(np.bincount(owners, minlength=len(firsts)))]
        owners, ways = spans(starts[codes], starts[codes + 1])
        return Found(alive[owners], combined(matches[owners], found[ways]))

    def _operands(self, term: Instruction, matches: Indices, rows: Rows) -> Found:
        batch, count = self._batch, len(term.operands)
        flags = batch.machine.flags[batch.opcodes[rows]]
        leading = (flags & HAS_TYPE > 0).astype(np.int32) + (flags & HAS_RESULT > 0)
        leading[is_extended(batch, term.names, rows)] = _FIRST_EXTENDED_OPERAND
        firsts, ends = batch.operand_starts[rows] + leading, batch.operand_starts[rows + 1]
        fits = firsts + count <= ends
        if not term.is_open:
            longer = firsts + count < ends
            fits[longer] = ~_starts_list_item(batch.machine)[batch.roles[firsts[longer] + count]]
        ways = np.flatnonzero(fits)

        is_exchanged = np.zeros(len(ways), np.bool_)
        if self._options.commutative and count:
            either = is_named(batch, commutative_names(batch.grammar), rows[ways])
            # Under the name OpExtInst, the first two operands are the set and the number.
            is_raw = (leading < _FIRST_EXTENDED_OPERAND) & is_extended(batch, None, rows)
            ways = np.repeat(ways, 1 + (either & ~is_raw[ways] & (ends - firsts > 1)[ways]))
            is_exchanged = np.diff(ways, prepend=-1) == 0
        has_choice = is_exchanged.any()

        matches = matches[ways]
        for slot, operand in enumerate(term.operands):
            operands = firsts[ways] + (slot ^ is_exchanged if slot < 2 else slot)
            kept, matches = self._match(operand, matches, self._definitions(operands), operands)
            ways, is_exchanged = ways[kept], is_exchanged[kept]
        found = Found(ways, matches)
        return self._either([found]) if has_choice else found

    def _alike(self, keys: Rows, matches: Indices) -> Distinct:
        """Numbers the candidates by these keys and by what their repeated variables hold."""
        bindings = [self.identities(matches[:, column]) for column in self._pattern.repeated]
        return distinct(joint_codes([keys, *bindings]))

    def _either(self, alternatives: list[Found]) -> Found:
        owners, matches = (np.concatenate(parts) for parts in zip(*alternatives, strict=True))
        kept = self._alike(owners, matches).firsts
        kept = kept[np.argsort(owners[kept], kind="stable")]
        return Found(owners[kept], matches[kept])
