"""What results, members and extended instructions are called, for whole batches."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, strings_at, strings_or_nulls
from spvnb.binary.texts import Texts
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED
from spvnb.ir.decorations import among, applied_decorations
from spvnb.ir.entry_points import entry_point_names, entry_points
from spvnb.support.arrays import Indices, Rows, lookup, numbering, place_in, pooled_empty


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

    def column(self, rows: Rows) -> Texts:
        """The same texts as a column of a table."""
        return Texts(lookup(self.codes, rows), self.texts)


def row_texts(batch: Batch, rows: Rows, codes: Rows, texts: pa.Array) -> RowTexts:
    every = pooled_empty(len(batch.opcodes), np.int32)
    every.fill(-1)
    every[rows] = codes
    return RowTexts(every, texts)


@per_batch
def naming_rows(batch: Batch) -> Indices:
    """By row, and for row -1: the row of its result's first `OpName` that is not empty, or -1."""
    rows = batch.rows_of(Op.Name)[::-1]
    rows = rows[batch.word_at(rows, 2) & 0xFF != 0]
    naming = pooled_empty(len(batch.opcodes) + 1, np.int32)
    naming.fill(-1)
    naming[batch.definition_at(rows, 0)] = rows
    naming[-1] = -1
    return naming


@per_batch
def debug_names(batch: Batch) -> RowTexts:
    naming, rows = naming_rows(batch)[:-1], batch.rows_of(Op.Name)
    named = batch.definition_at(rows, 0)
    counts = lookup(naming, named) == rows
    texts = strings_or_nulls(batch, batch.operand_starts[rows[counts]] + 1)
    return row_texts(batch, named[counts], np.arange(len(texts)), texts)


def names_at(batch: Batch, rows: Rows) -> pa.Array:
    """The debug name of each of these rows' results, or null."""
    return debug_names(batch).at(rows)


def demangled(names: pa.Array) -> pa.Array:
    """Without the parameter types that glslang adds, so `shade` for `shade(vf3;`."""
    return pc.replace_substring_regex(names, r"(?s)^([^(]+)\(.*", r"\1")


def external_names(batch: Batch) -> list[tuple[Indices, pa.Array]]:
    """The rows that entry points name, with those names; then the same for linkage."""
    applied, links = applied_decorations(batch), among(batch, "LinkageAttributes")
    return [
        (entry_points(batch).targets, entry_point_names(batch)),
        (applied.targets[links], strings_or_nulls(batch, applied.operands[links] + 1)),
    ]


def full_names(batch: Batch, rows: Rows) -> pa.Array:
    """The debug name of each, else its entry point's name, else its linkage name, else null."""
    names = names_at(batch, rows)
    for named, texts in external_names(batch):
        places = numbering(len(batch.opcodes), named[::-1])[rows]
        names = pc.coalesce(names, texts.take(pa.array(len(named) - 1 - places, mask=places < 0)))
    return names


@per_batch
def _named_members(batch: Batch) -> tuple[Rows, pa.Array]:
    """Each struct's row and member as one key, in order, and its names in the order given."""
    rows = batch.rows_of(Op.MemberName)
    rows = rows[(batch.definition_at(rows, 0) >= 0) & (batch.word_at(rows, 3) & 0xFF != 0)]
    keys = batch.definition_at(rows, 0).astype(np.int64) << 32 | batch.word_at(rows, 2)
    order = np.argsort(keys, kind="stable")
    return keys[order], strings_at(batch, rows[order], 2)


def member_names(batch: Batch, structs: Rows, members: Rows) -> pa.Array:
    """The first `OpMemberName` that is not empty, or null, for each struct's row and member."""
    keys, names = _named_members(batch)
    return Texts(place_in(keys, structs.astype(np.int64) << 32 | members), names).array()


class ExtInstructions(NamedTuple):
    sets: RowTexts
    """The name that the set was imported under."""
    instructions: RowTexts


@per_batch
def ext_instructions(batch: Batch) -> ExtInstructions:
    rows = batch.rows_of(*EXTENDED)
    imports = batch.rows_of(Op.ExtInstImport)
    names = pc.dictionary_encode(strings_at(batch, imports, 1))
    imported = row_texts(batch, imports, names.indices.to_numpy(), names.dictionary)
    set_codes = lookup(imported.codes, batch.definition_at(rows, 2))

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
