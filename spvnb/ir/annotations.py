"""Names, decorations and continuations, which belong to another instruction and go when it goes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import (
    CONTINUATIONS,
    GROUP_DECORATIONS,
    MEMBER_DECORATIONS,
    NAMES,
    WHOLE_DECORATIONS,
)
from spvnb.support.arrays import Indices, Mask, spans

_WITH_ONE_TARGET = (*NAMES, *WHOLE_DECORATIONS, *MEMBER_DECORATIONS, Op.TypeForwardPointer)


class Links(NamedTuple):
    """Pairs of an annotation and the definition that it is about; -1 for an undefined one."""

    rows: NDArray[np.intp]
    targets: Indices
    operands: NDArray[np.intp]
    """The operand that names the target."""


@per_batch
def direct_links(batch: Batch) -> Links:
    """Names, decorations and forward declarations, each of which has one target."""
    rows = batch.rows_of(*_WITH_ONE_TARGET)
    operands = batch.operand_starts[rows].astype(np.intp)
    return Links(rows, batch.definitions[operands], operands)


@per_batch
def group_links(batch: Batch) -> Links:
    """Each target of each `OpGroupDecorate` and `OpGroupMemberDecorate`."""
    rows = batch.rows_of(*GROUP_DECORATIONS)
    owners, operands = spans(batch.operand_starts[rows] + 1, batch.operand_starts[rows + 1])
    is_target = batch.machine.is_id[batch.roles[operands]]
    return Links(
        rows[owners[is_target]], batch.definitions[operands[is_target]], operands[is_target]
    )


def grouped_members(batch: Batch) -> NDArray[np.int64]:
    """For each of `group_links`, the member that it names, or -1."""
    rows, _, operands = group_links(batch)
    is_paired = batch.opcodes[rows] == Op.GroupMemberDecorate
    return np.where(is_paired, batch.operand_words(operands + is_paired).astype(np.int64), -1)


def continuations(batch: Batch) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows that carry on a long type or constant, and the row that each carries on."""
    rows = batch.rows_of(*CONTINUATIONS)
    results = np.append(-1, np.flatnonzero(batch.scopes.result_id) if len(rows) else rows)
    return rows, results[np.searchsorted(results, rows) - 1]


@per_batch
def is_annotation(batch: Batch) -> Mask:
    return batch.mask_of(*_WITH_ONE_TARGET, *GROUP_DECORATIONS, *CONTINUATIONS)
