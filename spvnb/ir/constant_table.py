"""The `constants` table: every constant and specialization constant, with its value as text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.interning import literal_texts
from spvnb.binary.literals import TEXT, joined
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns
from spvnb.grammar import Op
from spvnb.grammar.opcodes import (
    FALSE_CONSTANTS,
    NUMBER_CONSTANTS,
    TRUE_CONSTANTS,
    constant_opcodes,
    spec_constant_opcodes,
)
from spvnb.ir.constants import scalar_values
from spvnb.ir.decorations import decorations_of
from spvnb.ir.names import RowTexts, names_at, row_texts
from spvnb.ir.type_names import LONGEST, type_names
from spvnb.ir.uses import definition_columns, use_counts
from spvnb.support.arrays import Mask, Rows, Spans, lookup, spans_of_length

_MAX_NESTING = 8
_PREFIXES = {
    **dict.fromkeys(TRUE_CONSTANTS, "true"),
    **dict.fromkeys(FALSE_CONSTANTS, "false"),
    **dict.fromkeys(NUMBER_CONSTANTS, ""),
    Op.ConstantNull: "null",
    Op.ConstantComposite: "(",
    Op.SpecConstantComposite: "(",
    Op.SpecConstantOp: "(",
}


def _is_specialized(batch: Batch, rows: Rows) -> Mask:
    return batch.has_opcode(rows, *spec_constant_opcodes(batch.grammar))


def _cut(texts: pa.Array) -> pa.Array:
    if (pc.max(pc.binary_length(texts)).as_py() or 0) <= LONGEST:
        return texts
    cut = pc.utf8_replace_slice(texts, LONGEST - 1, 1 << 40, "…")
    return pc.if_else(pc.greater(pc.utf8_length(texts), LONGEST), cut, texts)


@per_batch
def constant_texts(batch: Batch) -> RowTexts:
    """Such as `1.5`, `(0.0, 1.0)` and `(OpIMul, size, 2)`. Specialized parts go by their names."""
    return _texts_of(batch, batch.rows_of(*constant_opcodes(batch.grammar)))


def constant_texts_at(batch: Batch, rows: Rows) -> pa.Array:
    """`constant_texts(batch).at(rows)`, at a cost that follows these rows and their parts."""
    needed, found = np.empty(0, np.intp), rows
    for _ in range(_MAX_NESTING):
        found = found[batch.has_opcode(found, *constant_opcodes(batch.grammar))]
        found = np.setdiff1d(found, needed)
        if not len(found):
            break
        needed, found = np.append(needed, found), batch.definitions[_parts(batch, found).items]
    return _texts_of(batch, needed).at(rows) if len(needed) else pa.nulls(len(rows), TEXT)


def _parts(batch: Batch, rows: Rows) -> Spans:
    """The operands after the result, as many as a text has space for."""
    firsts = batch.operand_starts[rows] + 2
    counts = np.minimum(batch.operand_starts[rows + 1] - firsts, LONGEST // 2)
    return spans_of_length(firsts, counts)


def _texts_of(batch: Batch, rows: Rows) -> RowTexts:
    """A part that is not among these constants is spelt as an ellipsis."""
    parts = _parts(batch, rows)
    is_id = batch.machine.is_id[batch.roles[parts.items]]
    codes, literals = literal_texts(batch, parts.items[~is_id])
    definitions = batch.definitions[parts.items]
    names = names_at(batch, np.where(_is_specialized(batch, definitions), definitions, -1))
    fixed = _cut(pc.replace_with_mask(names, pa.array(~is_id), literals.take(codes)))

    opcodes, kinds = np.unique(batch.opcodes[rows], return_inverse=True)
    prefixes = [
        _PREFIXES.get(opcode, batch.grammar.opcode_name(opcode).partition("Constant")[2] + "(")
        for opcode in opcodes.tolist()
    ]
    before = pa.array(prefixes, TEXT)
    after = pa.array([")" * text.endswith("(") for text in prefixes], TEXT)
    found = row_texts(batch, rows, np.arange(len(rows)), pa.nulls(len(rows), TEXT))
    places = np.where(fixed.is_null().to_numpy(False), lookup(found.codes, definitions), -1)
    is_due = np.ones(len(rows) + 1, np.bool_)
    for _ in range(_MAX_NESTING):  # each round spells again those that have a part just spelt
        due = np.flatnonzero(is_due[:-1])
        own = spans_of_length(parts.starts[due], np.diff(parts.starts)[due])
        pieces = pc.coalesce(fixed.take(own.items), found.at(definitions[own.items]))
        inner = own.join(pieces.fill_null("…"), ", ")
        texts = _cut(joined(before.take(kinds[due]), inner, after.take(kinds[due])))
        found = found._replace(texts=pc.replace_with_mask(found.texts, is_due[:-1], texts))
        is_due[-1] = False
        is_due = np.bincount(parts.owners[is_due[places]], minlength=len(is_due)) > 0
        if not is_due.any():
            break
    return found


def constants_frame(batch: Batch) -> Columns:
    rows = batch.rows_of(*constant_opcodes(batch.grammar))
    return {
        **definition_columns(batch, rows),
        "type_id": id_column(batch.scopes.type_id[rows]),
        "type": type_names(batch).column(batch.definition_at(rows, 0)),
        "value": scalar_values(batch, rows),
        "text": constant_texts(batch).column(rows),
        "specialized": _is_specialized(batch, rows),
        "spec_id": integer_column(decorations_of(batch, rows).values("SpecId")),
        "num_uses": use_counts(batch)[rows],
    }
