"""The `decorations` table: a row for each decoration of each id or member, through groups too."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch
from spvnb.binary.interning import literal_texts
from spvnb.binary.literals import TEXT
from spvnb.binary.series import id_column
from spvnb.binary.texts import Columns, Texts, instruction_keys
from spvnb.ir.decorations import applied_decorations
from spvnb.ir.names import debug_names, member_names
from spvnb.support.arrays import Rows, spans_of_length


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


def decorations_frame(batch: Batch) -> Columns:
    definitions, members, kinds, decorations, targets = applied_decorations(batch)
    rows = batch.operand_rows[targets]
    kind = batch.grammar.kinds["Decoration"]
    through_group = rows != batch.operand_rows[decorations]
    return {
        **instruction_keys(batch, rows),
        "id": id_column(batch.operand_words(targets)),
        "name": debug_names(batch).column(definitions),
        "member": pd.arrays.IntegerArray(members.copy(), members < 0),
        "member_name": Texts.of(member_names(batch, definitions, members)),
        "decoration": Texts.named(kinds, kind.name_of),
        "value": _values(batch, decorations),
        "text": Texts.of(_parameter_texts(batch, decorations)),
        "group": id_column(batch.word_at(rows, 1) * through_group),
    }
