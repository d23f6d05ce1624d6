"""The `decorations` table: a row for each decoration of each id or member, through groups too."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.interning import literal_texts
from spvnb.binary.literals import TEXT
from spvnb.binary.series import id_column, key_columns, name_column, text_column
from spvnb.grammar import Op
from spvnb.ir.names import member_names, result_names
from spvnb.support.arrays import Rows, spans_of_length
from spvnb.support.errors import SpirvWarning

MAX_GROUP_ROWS = 1_000_000
"""Groups multiply decorations by targets, so a small module could otherwise fill the memory."""
_ON_MEMBERS = (Op.MemberDecorate, Op.MemberDecorateString, Op.MemberDecorateIdEXT)


class Applied(NamedTuple):
    """Each decoration of each target, as indices of operands."""

    targets: NDArray[np.int64]
    members: NDArray[np.int64]
    """The member's number itself, or -1."""
    decorations: NDArray[np.int64]
    """The parameters are the operands that follow, up to the instruction's end."""


@per_batch
def applied_decorations(batch: Batch) -> Applied:
    """In the order of the operands that name the targets."""
    rows = batch.rows_of(Op.Decorate, Op.DecorateId, Op.DecorateString, *_ON_MEMBERS)
    on_member = np.isin(batch.opcodes[rows], _ON_MEMBERS)
    targets = batch.operand_starts[rows].astype(np.int64)
    members = np.where(on_member, batch.word_at(rows, 2).astype(np.int64), -1)
    direct = Applied(targets, members, targets + 1 + on_member)
    columns = [np.concatenate(pair) for pair in zip(direct, _grouped(batch, direct), strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return Applied(*(column[order] for column in columns))


def _grouped(batch: Batch, direct: Applied) -> Applied:
    rows = batch.rows_of(Op.GroupDecorate, Op.GroupMemberDecorate)
    rows = rows[batch.definition_at(rows, 0) >= 0]
    firsts = batch.operand_starts[rows] + 1
    targets, owners, _ = spans_of_length(firsts, batch.operand_starts[rows + 1] - firsts)
    is_target = batch.machine.is_id[batch.roles[targets]]
    targets, rows = targets[is_target], rows[owners[is_target]]
    members = np.full(len(targets), -1, np.int64)
    paired = batch.opcodes[rows] == Op.GroupMemberDecorate
    members[paired] = batch.operand_words(targets[paired] + 1)

    decorated = batch.definitions[direct.targets]
    order = np.argsort(decorated, kind="stable")
    groups = batch.definition_at(rows, 0)
    low = np.searchsorted(decorated[order], groups)
    counts = np.searchsorted(decorated[order], groups, side="right") - low
    modules = batch.modules_at(rows)
    for module in np.flatnonzero(np.bincount(modules, counts) > MAX_GROUP_ROWS).tolist():
        counts[modules == module] = 0
        cause = f"groups apply over {MAX_GROUP_ROWS:,} decorations, which are left out"
        warnings.warn(f"{batch.names[module]}: {cause}", SpirvWarning, stacklevel=2)
    sources, owners, _ = spans_of_length(low, counts)
    return Applied(targets[owners], members[owners], direct.decorations[order[sources]])


def _parameter_texts(batch: Batch, decorations: Rows) -> pa.Array:
    distinct, codes = np.unique(decorations, return_inverse=True)
    ends = batch.operand_starts[batch.operand_rows[distinct] + 1]
    parameters = spans_of_length(distinct + 1, ends - distinct - 1)
    is_id = batch.machine.is_id[batch.roles[parameters.items]]
    literal_codes, literals = literal_texts(batch, parameters.items[~is_id])
    ids = [f"%{word}" for word in batch.operand_words(parameters.items[is_id]).tolist()]
    places = np.empty(len(is_id), np.int64)
    places[~is_id], places[is_id] = literal_codes, len(literals) + np.arange(len(ids))
    texts = parameters.join(pa.concat_arrays([literals, pa.array(ids, TEXT)]).take(places), " ")
    return pc.if_else(ends > distinct + 1, texts, None).take(codes)


def _values(batch: Batch, decorations: Rows) -> pd.arrays.IntegerArray:
    """The first parameter, where that is a literal integer."""
    present = batch.operand_starts[batch.operand_rows[decorations] + 1] > decorations + 1
    first = decorations + present
    is_integer = batch.machine.roles_of_kind("LiteralInteger")[batch.roles[first]]
    return pd.arrays.IntegerArray(batch.operand_words(first).astype(np.int64), ~is_integer)


def decorations_frame(batch: Batch) -> pd.DataFrame:
    targets, members, decorations = applied_decorations(batch)
    rows, definitions = batch.operand_rows[targets], batch.definitions[targets]
    kind = batch.grammar.kinds["Decoration"]
    through_group = rows != batch.operand_rows[decorations]
    return pd.DataFrame(
        {
            **key_columns(batch, rows),
            "id": id_column(batch.operand_words(targets)),
            "name": text_column(result_names(batch).at(definitions)),
            "member": pd.arrays.IntegerArray(members.copy(), members < 0),
            "member_name": text_column(member_names(batch, definitions, members)),
            "decoration": name_column(batch.operand_words(decorations), kind.name_of),
            "value": _values(batch, decorations),
            "text": text_column(_parameter_texts(batch, decorations)),
            "group": id_column(batch.word_at(rows, 1) * through_group),
        },
        copy=False,
    )
