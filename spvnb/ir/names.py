"""The debug names of results, and the extended instructions, for whole batches."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, strings_at
from spvnb.grammar import Op
from spvnb.grammar.model import NON_SEMANTIC
from spvnb.support.arrays import Indices, Rows, pooled_empty

_DEBUG_SETS = ("DebugInfo", "OpenCL.DebugInfo.", "NonSemantic.Shader.DebugInfo.")


class RowTexts(NamedTuple):
    """A text for some of a batch's instructions."""

    codes: Indices
    """For each row an index into `texts`, or -1."""
    texts: pa.Array

    def at(self, rows: Rows | slice) -> pa.Array:
        """The texts of these rows; null for row -1, and for a row that has none."""
        codes = self.codes[rows]
        if not isinstance(rows, slice):
            codes = np.where(rows < 0, -1, codes)
        return self.texts.take(pa.array(codes, mask=codes < 0))


def row_texts(batch: Batch, rows: Rows, codes: Rows, texts: pa.Array) -> RowTexts:
    every = pooled_empty(len(batch.opcodes), np.int32)
    every.fill(-1)
    every[rows] = codes
    return RowTexts(every, texts)


@per_batch
def result_names(batch: Batch) -> RowTexts:
    """The first `OpName` of each result that is not empty."""
    rows = batch.rows_of(Op.Name)
    targets = batch.definition_at(rows, 0)
    usable = (targets >= 0) & (batch.word_at(rows, 2) & 0xFF != 0)
    texts = strings_at(batch, rows[usable], 1)
    return row_texts(batch, targets[usable][::-1], np.arange(len(texts))[::-1], texts)


def member_names(batch: Batch, structs: Rows, members: Rows) -> pa.Array:
    """The first `OpMemberName` that is not empty, or null, for each struct's row and member."""
    rows = batch.rows_of(Op.MemberName)
    rows = rows[(batch.definition_at(rows, 0) >= 0) & (batch.word_at(rows, 3) & 0xFF != 0)]
    named = batch.definition_at(rows, 0).astype(np.int64) << 32 | batch.word_at(rows, 2)
    wanted = structs.astype(np.int64) << 32 | members
    return strings_at(batch, rows, 2).take(pc.index_in(wanted, value_set=pa.array(named)))


class ExtInstructions(NamedTuple):
    sets: RowTexts
    """The name that the set was imported under."""
    instructions: RowTexts


@per_batch
def ext_instructions(batch: Batch) -> ExtInstructions:
    rows = batch.rows_of(Op.ExtInst, Op.ExtInstWithForwardRefsKHR)
    imports = batch.rows_of(Op.ExtInstImport)
    names = pc.dictionary_encode(strings_at(batch, imports, 1))
    imported = row_texts(batch, imports, names.indices.to_numpy(), names.dictionary)
    definitions = batch.definition_at(rows, 2)
    set_codes = np.where(definitions < 0, -1, imported.codes[definitions])

    sets, numbers = batch.contexts[rows], batch.word_at(rows, 4)
    codes, firsts = distinct((sets.astype(np.int64) + 1) << 32 | numbers)
    texts = [
        batch.grammar.sets[index].name_of(number) if index >= 0 else f"Unknown({number})"
        for index, number in zip(sets[firsts].tolist(), numbers[firsts].tolist(), strict=True)
    ]
    return ExtInstructions(
        row_texts(batch, rows, set_codes, names.dictionary),
        row_texts(batch, rows, codes, pa.array(texts, TEXT)),
    )


def _in_sets(batch: Batch, prefixes: tuple[str, ...]) -> NDArray[np.bool_]:
    wanted = [entry.name.startswith(prefixes) for entry in batch.grammar.sets]
    rows = batch.rows_of(Op.ExtInst, Op.ExtInstWithForwardRefsKHR)
    marks = np.zeros(len(batch.opcodes), np.bool_)
    marks[rows] = np.array([*wanted, False])[batch.contexts[rows]]
    return marks


@per_batch
def is_debug(batch: Batch) -> NDArray[np.bool_]:
    """For each row: is it of the Debug class, or from a set of debug information?

    `DebugPrintf` and other non-semantic instructions that do something are not.
    """
    core = batch.grammar.core.by_value
    marks = _in_sets(batch, _DEBUG_SETS)
    marks[batch.rows_of(*(n for n, spec in core.items() if spec.opclass == "Debug"))] = True
    return marks


@per_batch
def is_non_semantic(batch: Batch) -> NDArray[np.bool_]:
    """For each row: is it from any set whose name starts with `NonSemantic.`?"""
    return _in_sets(batch, (NON_SEMANTIC,))
