"""The `modules` table, a column at a time, and what `detailed_instructions` adds."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.frames import instructions_frame
from spvnb.binary.oddities import module_warnings
from spvnb.binary.series import name_column, text_column
from spvnb.grammar import Op
from spvnb.ir.entry_points import entry_points, stage_name
from spvnb.ir.mutability import is_assignable, is_immutable
from spvnb.ir.names import ext_instructions, names_at
from spvnb.ir.type_names import result_types, type_names
from spvnb.support.pandas_compat import STR


def version_name(word: int) -> str:
    return f"{word >> 16 & 0xFF}.{word >> 8 & 0xFF}" if word & 0xFF0000FF == 0 else str(word)


def _names(values: Iterable[str]) -> pd.Categorical:
    return pd.Categorical(pd.array(list(values), dtype=STR))


def _source_word(batch: Batch, index: int) -> np.typing.NDArray[np.int64]:
    """A word of each module's first `OpSource`, or -1."""
    rows = batch.rows_of(Op.Source)[::-1]
    words = np.full(len(batch), -1, np.int64)
    words[batch.modules_at(rows)] = batch.word_at(rows, index)
    return words


def _language(batch: Batch) -> pd.Categorical:
    kind = batch.grammar.kinds["SourceLanguage"]
    return name_column(_source_word(batch, 1), lambda word: kind.name_of(max(word, 0)))


def _language_version(batch: Batch) -> pd.arrays.IntegerArray:
    words = _source_word(batch, 2)
    return pd.arrays.IntegerArray(words, words < 0)


def _stages(batch: Batch) -> pd.Categorical:
    entries = entry_points(batch)
    stages: list[set[str]] = [set() for _ in batch.names]
    pairs = zip(batch.modules_at(entries.rows).tolist(), entries.models.tolist(), strict=True)
    for module, model in pairs:
        stages[module].add(stage_name(batch, model))
    return _names("+".join(sorted(names)) for names in stages)


def _sha256(batch: Batch) -> Any:
    digests = [hashlib.sha256(batch.to_bytes(index)).hexdigest() for index in range(len(batch))]
    return pd.array(digests, dtype=STR)


MODULE_COLUMNS: dict[str, Callable[[Batch], Any]] = {
    "folder": lambda batch: _names(n.partition("/")[0] if "/" in n else "." for n in batch.names),
    "version": lambda batch: name_column(batch.header_words[:, 1], version_name),
    "generator": lambda batch: name_column(batch.header_words[:, 2], batch.grammar.generator_name),
    "language": _language,
    "language_version": _language_version,
    "stages": _stages,
    "bound": lambda batch: batch.header_words[:, 3].astype(np.int64),
    "size_bytes": lambda batch: batch.sizes,
    "num_instructions": lambda batch: np.diff(batch.instruction_starts).astype(np.int64),
    "sha256": _sha256,
    "warnings": lambda batch: pd.array(list(map("; ".join, module_warnings(batch))), dtype=STR),
}


def modules_frame(batch: Batch, names: Iterable[str] = MODULE_COLUMNS) -> pd.DataFrame:
    """The named columns, with one row per module."""
    columns = {name: MODULE_COLUMNS[name](batch) for name in names}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(batch)), copy=False)


def detailed_instructions_frame(batch: Batch) -> pd.DataFrame:
    rows, is_untyped = np.arange(len(batch.opcodes)), batch.scopes.type_id == 0
    return instructions_frame([batch]).assign(
        type=result_types(batch, type_names(batch)).column(rows).categorical(),
        ext_instruction=ext_instructions(batch).instructions.column(rows).categorical(),
        name=text_column(names_at(batch, rows)),
        assignable=pd.arrays.BooleanArray(is_assignable(batch, rows), is_untyped),
        immutable=pd.arrays.BooleanArray(is_immutable(batch, rows), is_untyped.copy()),
    )
