"""What operation each instruction is, whether core or extended, so that one rule covers both."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.grammar.opcodes import EXTENDED
from spvnb.support.arrays import Indices, Mask, Rows


class Operations(NamedTuple):
    codes: Indices
    """By row; indexes `names`."""
    names: list[str]
    """As "class:OpName" or "set:Name". An opcode that the grammar lacks has no class."""


def _name(batch: Batch, row: int) -> str:
    grammar, opcode, index = batch.grammar, int(batch.opcodes[row]), int(batch.contexts[row])
    if opcode in EXTENDED and index >= 0:
        number = int(batch.words[batch.offsets[row] + 4])
        return f"{grammar.sets[index].name}:{grammar.sets[index].name_of(number)}"
    spec = grammar.core.by_value.get(opcode)
    return f"{spec.opclass if spec else ''}:{grammar.opcode_name(opcode)}"


def operation_names(batch: Batch, rows: Rows) -> list[str]:
    """Of a few rows, without the class or set: "OpFAdd", "Sin"."""
    return [_name(batch, row).partition(":")[2] for row in rows.tolist()]


@per_batch
def operations(batch: Batch) -> Operations:
    keys, extended = batch.opcodes.astype(np.int64), batch.rows_of(*EXTENDED)
    keys[extended] = (batch.contexts[extended] + np.int64(2)) << 32 | batch.word_at(extended, 4)
    codes, firsts = distinct(keys)
    return Operations(codes, [_name(batch, row) for row in firsts.tolist()])


@cache
def _answer(rule: Callable[[str], Any], operation: str) -> Any:
    return rule(operation)


def by_operation(batch: Batch, rule: Callable[[str], Any], dtype: DTypeLike) -> NDArray[Any]:
    """For each row, what a rule says of its operation. Answers are kept, so pass no lambda."""
    codes, names = operations(batch)
    return np.array([_answer(rule, name) for name in names], dtype).take(codes, axis=0)


def operations_that(batch: Batch, test: Callable[[str], bool]) -> Mask:
    return by_operation(batch, test, np.bool_)
