"""The `constants` table: every constant and specialization constant, with its value as text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.interning import literal_texts
from spvnb.binary.literals import TEXT, typed_numbers
from spvnb.binary.series import id_column, text_column
from spvnb.grammar import Op, enumerant
from spvnb.ir.decoration_table import applied_decorations
from spvnb.ir.names import RowTexts, result_names, row_texts
from spvnb.ir.type_names import LONGEST, result_types, type_names
from spvnb.ir.uses import definition_columns, use_counts
from spvnb.support.arrays import Rows, spans_of_length

_MAX_NESTING = 8
_TRUE = (Op.ConstantTrue, Op.SpecConstantTrue)
_FALSE = (Op.ConstantFalse, Op.SpecConstantFalse)
_NUMBERS = (Op.Constant, Op.SpecConstant)
_OPENINGS = {
    **dict.fromkeys(_TRUE, "true"),
    **dict.fromkeys(_FALSE, "false"),
    **dict.fromkeys(_NUMBERS, ""),
    Op.ConstantNull: "null",
    Op.ConstantComposite: "(",
    Op.SpecConstantComposite: "(",
    Op.SpecConstantOp: "(",
}


def constant_rows(batch: Batch) -> NDArray[np.intp]:
    return batch.rows_of(
        *(
            opcode
            for opcode, spec in batch.grammar.core.by_value.items()
            if spec.name.startswith(("OpConstant", "OpSpecConstant"))
            and [operand.kind for operand in spec.operands[:2]] == ["IdResultType", "IdResult"]
        )
    )


def _is_specialized(batch: Batch, rows: Rows) -> NDArray[np.bool_]:
    specs = batch.grammar.core.by_value.values()
    return np.isin(batch.opcodes[rows], [s.value for s in specs if s.name.startswith("OpSpec")])


def _cut(texts: pa.Array) -> pa.Array:
    cut = pc.utf8_replace_slice(texts, LONGEST - 1, 1 << 40, "…")
    return pc.if_else(pc.greater(pc.utf8_length(texts), LONGEST), cut, texts)


@per_batch
def constant_texts(batch: Batch) -> RowTexts:
    """Such as `1.5`, `(0.0, 1.0)` and `(OpIMul, size, 2)`. Specialized parts go by their names."""
    rows = constant_rows(batch)
    firsts = batch.operand_starts[rows] + 2
    parts = spans_of_length(
        firsts, np.minimum(batch.operand_starts[rows + 1] - firsts, LONGEST // 2)
    )
    is_id = batch.machine.is_id[batch.roles[parts.items]]
    codes, literals = literal_texts(batch, parts.items[~is_id])
    definitions = batch.definitions[parts.items]
    names = result_names(batch).at(np.where(_is_specialized(batch, definitions), definitions, -1))
    fixed = _cut(pc.replace_with_mask(names, pa.array(~is_id), literals.take(codes)))

    opcodes, kinds = np.unique(batch.opcodes[rows], return_inverse=True)
    openings = [
        _OPENINGS.get(opcode, batch.grammar.opcode_name(opcode).partition("Constant")[2] + "(")
        for opcode in opcodes.tolist()
    ]
    before = pa.array(openings, TEXT).take(kinds)
    after = pa.array([")" * text.endswith("(") for text in openings], TEXT).take(kinds)
    found = row_texts(batch, rows, np.arange(len(rows)), pa.nulls(len(rows), TEXT))
    for _ in range(_MAX_NESTING):  # each round spells one more level
        inner = parts.join(pc.coalesce(fixed, found.at(definitions)).fill_null("…"), ", ")
        texts = _cut(pc.binary_join_element_wise(before, inner, after, pa.scalar("", TEXT)))
        if texts.equals(found.texts):
            break
        found = found._replace(texts=texts)
    return found


def _values(batch: Batch, rows: Rows) -> NDArray[np.float64]:
    opcodes = batch.opcodes[rows]
    values = np.select([np.isin(opcodes, _TRUE), np.isin(opcodes, _FALSE)], [1.0, 0.0], np.nan)
    places = np.flatnonzero(np.isin(opcodes, _NUMBERS))
    formats, bits, _ = typed_numbers(batch, batch.operand_starts[rows[places]] + 2)
    for number_format in np.unique(formats).tolist():
        chosen = formats == number_format
        typed = numbers.typed_values(number_format, bits[chosen])
        if typed is not None:
            with np.errstate(invalid="ignore"):
                values[places[chosen]] = typed.astype(np.float64)
        elif number_format & 0xFFFF <= 64:
            odd = [numbers.number_value(number_format, each) for each in bits[chosen].tolist()]
            values[places[chosen]] = odd
    return values


def _spec_ids(batch: Batch, rows: Rows) -> pd.arrays.IntegerArray:
    targets, _, decorations = applied_decorations(batch)
    chosen = batch.operand_words(decorations) == enumerant("Decoration", "SpecId")
    spec_ids = np.full(len(batch.opcodes) + 1, -1, np.int64)  # row -1 lands in the spare entry
    spec_ids[batch.definitions[targets[chosen]]] = batch.operand_words(decorations[chosen] + 1)
    return pd.arrays.IntegerArray(spec_ids[rows], spec_ids[rows] < 0)


def constants_frame(batch: Batch) -> pd.DataFrame:
    rows = constant_rows(batch)
    return pd.DataFrame(
        {
            **definition_columns(batch, rows),
            "type_id": id_column(batch.scopes.type_id[rows]),
            "type": text_column(result_types(batch, type_names(batch)).at(rows)),
            "value": _values(batch, rows),
            "text": text_column(constant_texts(batch).at(rows)),
            "specialized": _is_specialized(batch, rows),
            "spec_id": _spec_ids(batch, rows),
            "num_uses": use_counts(batch)[rows],
        },
        copy=False,
    )
