"""Statistics of what modules declare about themselves."""

from typing import Any

import numpy as np
import pyarrow as pa

from spvnb.binary.batch import Batch
from spvnb.binary.literals import decode_texts, strings_in
from spvnb.binary.series import name_column
from spvnb.grammar import Grammar, Op
from spvnb.ir.tables import version_name
from spvnb.stats.counting import Occurrences, Statistic
from spvnb.support.arrays import indices


def _header_word(batch: Batch, index: int) -> Occurrences:
    words = batch.header_words[:, index].astype(np.int64)
    return Occurrences(words, np.arange(len(batch) + 1), lambda at: {"word": words[at]})


class Versions(Statistic):
    keys = ("word",)

    def occurrences(self, batch: Batch) -> Occurrences:
        return _header_word(batch, 1)

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        return {"version": name_column(table["word"], version_name)}


class Generators(Statistic):
    keys = ("word",)

    def occurrences(self, batch: Batch) -> Occurrences:
        return _header_word(batch, 2)

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        words = table["word"].to_numpy()
        return {
            "generator": name_column(words, grammar.generator_name),
            "generator_id": words >> 16,
            "generator_version": words & 0xFFFF,
        }


class Capabilities(Statistic):
    keys = ("word",)

    def occurrences(self, batch: Batch) -> Occurrences:
        rows = np.flatnonzero(batch.mask_of(Op.Capability))
        words = batch.word_at(rows, 1).astype(np.int64)
        starts = np.searchsorted(rows, batch.instruction_starts)
        return Occurrences(words, starts, lambda at: {"word": words[at]})

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        return {"capability": name_column(table["word"], grammar.kinds["Capability"].name_of)}


class Extensions(Statistic):
    keys = ("extension",)

    def occurrences(self, batch: Batch) -> Occurrences:
        rows = np.flatnonzero(batch.mask_of(Op.Extension))
        most_words = indices(batch.word_at(rows, 0) >> 16)
        names = decode_texts(strings_in(batch.words, batch.offsets.take(rows) + 1, most_words))
        keys = names.dictionary_encode().indices.to_numpy().astype(np.int64)
        starts = np.searchsorted(rows, batch.instruction_starts)
        return Occurrences(keys, starts, lambda at: {"extension": names.take(at)})
