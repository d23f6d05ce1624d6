"""The `types` table, in which types of equal structure are marked.

Types start out told apart by their own words, and each round also tells apart those whose parts
differed in the round before, until nothing changes. That is right for recursive types too.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.series import id_column, text_column
from spvnb.grammar import Op
from spvnb.ir.decoration_table import applied_decorations
from spvnb.ir.type_names import type_names, type_opcodes
from spvnb.ir.uses import definition_columns, use_counts
from spvnb.support.arrays import Rows, Spans, spans_of_length
from spvnb.support.errors import MAX_TYPE_DEPTH

Hashes = NDArray[np.int64]


def _mix(values: Hashes) -> Hashes:
    for _ in range(2):
        values = (values ^ values >> 32 & 0xFFFFFFFF) * -0x61C8864680B583EB
    return values


def _hash_runs(runs: Spans, values: Hashes) -> Hashes:
    """A hash of the values of each run, in their order. No run may be empty."""
    places = runs.items - runs.items[runs.starts[:-1]][runs.owners]
    return _mix(np.add.reduceat(_mix(_mix(values) + places + 1), runs.starts[:-1]))


def _decoration_hashes(batch: Batch) -> Hashes:
    """For each row, a hash of its result's decorations in any order; then one spare entry."""
    targets, members, decorations = applied_decorations(batch)
    operands, codes = np.unique(decorations, return_inverse=True)
    rows, firsts = batch.operand_rows[operands], batch.operand_offsets[operands]
    runs = spans_of_length(firsts, batch.offsets[rows] + batch.word_counts[rows] - firsts)
    each = _hash_runs(runs, batch.words[runs.items].astype(np.int64))
    hashes = np.zeros(len(batch.opcodes) + 1, np.int64)
    np.add.at(hashes, batch.definitions[targets], _mix(each[codes] + members))
    return hashes


def _first_equals(batch: Batch, rows: Rows, seeds: Hashes) -> Rows:
    """For each of these rows, the first in its module that has the same structure and seeds.

    In a module whose types nest beyond the limit, each row is equal only to itself.
    """
    runs = spans_of_length(batch.offsets[rows], batch.word_counts[rows])
    firsts = batch.operand_starts[rows]
    operands, owners, _ = spans_of_length(firsts, batch.operand_starts[rows + 1] - firsts)
    places = runs.starts[owners] + batch.operand_offsets[operands] - batch.offsets[rows][owners]
    numbers = np.full(len(batch.opcodes) + 1, -1, np.int32)
    numbers[rows] = np.arange(len(rows))
    parts = numbers[batch.definitions[operands]]
    links, parts = places[parts >= 0], parts[parts >= 0]
    results = places[batch.machine.is_result[batch.roles[operands]]]

    values = batch.words[runs.items].astype(np.int64)
    modules = batch.modules_at(rows)
    hashes = np.zeros(len(rows), np.int64)
    equals = before = np.full(len(rows), -1, np.int32)
    for _ in range(MAX_TYPE_DEPTH + 2):
        values[links] = hashes[parts]
        values[results] = _mix(seeds) + modules
        hashes = _hash_runs(runs, values)
        codes, leaders = distinct(hashes & 0x7FFFFFFFFFFFFFFF)
        before, equals = equals, leaders[codes]
        if np.array_equal(before, equals):
            break
    unsettled = np.isin(modules, modules[before != equals])
    return np.where(unsettled, rows, rows[equals])


def types_frame(batch: Batch) -> pd.DataFrame:
    opcodes = type_opcodes(batch.grammar)
    # Plain constants are equal by value. A specialization constant is equal only to itself.
    parts = batch.rows_of(*opcodes, Op.Constant, Op.ConstantTrue, Op.ConstantFalse)
    is_type = np.isin(batch.opcodes[parts], opcodes)
    rows = parts[is_type]

    def earlier_equals(seeds: Hashes) -> pd.arrays.IntegerArray:
        equals = _first_equals(batch, parts, seeds)[is_type]
        return id_column(batch.scopes.result_id[equals] * (equals != rows))

    return pd.DataFrame(
        {
            **definition_columns(batch, rows),
            "type": text_column(type_names(batch).at(rows)),
            "same_as": earlier_equals(np.zeros(len(parts), np.int64)),
            "duplicate_of": earlier_equals(_decoration_hashes(batch)[parts]),
            "num_uses": use_counts(batch)[rows],
        },
        copy=False,
    )
