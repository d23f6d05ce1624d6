"""Names and decorations, which belong to another instruction and go when it goes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.support.arrays import Indices, Mask
from spvnb.transform.rewrite import Rewrite, marks_at, marks_of

NAMES = (Op.Name, Op.MemberName)
WHOLE_DECORATIONS = (Op.Decorate, Op.DecorateId, Op.DecorateString)
MEMBER_DECORATIONS = (Op.MemberDecorate, Op.MemberDecorateString, Op.MemberDecorateIdEXT)
_GROUPINGS = (Op.GroupDecorate, Op.GroupMemberDecorate)
_CONTINUATIONS = (
    Op.TypeStructContinuedINTEL,
    Op.ConstantCompositeContinuedINTEL,
    Op.SpecConstantCompositeContinuedINTEL,
)


class Links(NamedTuple):
    """Pairs of an annotation and the definition that it is about; -1 for an undefined one."""

    rows: NDArray[np.intp]
    targets: Indices
    operands: NDArray[np.intp]
    """The operand that names the target."""


@per_batch
def direct_links(batch: Batch) -> Links:
    """Names, decorations and forward declarations, each of which has one target."""
    rows = batch.rows_of(*NAMES, *WHOLE_DECORATIONS, *MEMBER_DECORATIONS, Op.TypeForwardPointer)
    operands = batch.operand_starts[rows].astype(np.intp)
    return Links(rows, batch.definitions[operands], operands)


@per_batch
def group_links(batch: Batch) -> Links:
    """Each target of each `OpGroupDecorate` and `OpGroupMemberDecorate`."""
    operands = np.empty(0, np.intp)
    if len(groupings := batch.rows_of(*_GROUPINGS)):
        listed = marks_at(batch, groupings)[batch.operand_rows] & batch.machine.is_id[batch.roles]
        listed[batch.operand_starts[groupings]] = False
        operands = np.flatnonzero(listed)
    rows = np.searchsorted(batch.operand_starts, operands, side="right") - 1
    return Links(rows, batch.definitions[operands], operands)


def continuations(batch: Batch) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows that carry on a long type or constant, and the row that each carries on."""
    rows = batch.rows_of(*_CONTINUATIONS)
    results = np.r_[-1, np.flatnonzero(batch.scopes.result_id) if len(rows) else rows]
    return rows, results[np.searchsorted(results, rows) - 1]


def decorated(batch: Batch, names: Iterable[str], *, others: bool = False) -> Mask:
    """The results that have one of these decorations, or else any other; through groups too."""
    rows = batch.rows_of(*WHOLE_DECORATIONS)
    wanted = [enumerant("Decoration", name) for name in names]
    return targets_of(batch, rows[np.isin(batch.word_at(rows, 2), wanted, invert=others)])


def targets_of(batch: Batch, decorations: NDArray[np.intp]) -> Mask:
    """The results that the decorations in these rows apply to, through groups too."""
    marks = marks_at(batch, batch.definition_at(decorations, 0))
    links = group_links(batch)
    return marks | marks_at(batch, links.targets[marks[batch.definition_at(links.rows, 0)]])


@per_batch
def is_annotation(batch: Batch) -> Mask:
    marks = marks_of(batch, *_GROUPINGS, *_CONTINUATIONS)
    marks[direct_links(batch).rows] = True
    return marks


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
