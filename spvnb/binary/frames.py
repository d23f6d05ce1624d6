"""The `instructions` and `operands` tables. Each batch fills its stretch of the final columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, compress
from operator import call
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import columns, frame_kernels
from spvnb.binary.batch import Batch
from spvnb.binary.frame_kernels import MAX_LITERALS, Codes, InstructionColumns, Values
from spvnb.binary.interning import LITERAL, Interner, spell
from spvnb.binary.texts import from_codes
from spvnb.support.arrays import Indices, pooled_empty, unsigned
from spvnb.support.parallel import map_threads

Result = TypeVar("Result")


class _Categories(NamedTuple):
    """The names present in some column, and the code of the name that each number has."""

    names: list[str]
    codes: Codes


def _categories(present: Sequence[NDArray[np.intp]], name_of: Callable[[int], str]) -> _Categories:
    numbers = np.flatnonzero(np.bincount(np.concatenate(present)))
    names = list(map(name_of, numbers.tolist()))
    ranks = {name: rank for rank, name in enumerate(sorted(set(names)))}
    codes: Codes = np.zeros(1 << 16, np.int16 if len(ranks) < 1 << 15 else np.int32)
    codes[numbers] = [ranks[name] for name in names]
    return _Categories(list(ranks), codes)


def _stretches(lengths: Sequence[int]) -> list[slice]:
    ends = np.cumsum(lengths).tolist()
    return [slice(end - length, end) for end, length in zip(ends, lengths, strict=True)]


def _slot_type(batches: Sequence[Batch]) -> type[np.integer[Any]]:
    """16 bits, unless some instruction has more operands than that holds."""
    return np.int32 if any(map(_has_many_operands, batches)) else np.int16


def _has_many_operands(batch: Batch) -> bool:
    starts = batch.operand_starts
    # Such an instruction also shows in every 64th start, and those are far quicker to look through.
    samples = np.append(starts[::64], starts[-1]), starts
    return all(np.diff(each).max(initial=0) >= 1 << 15 for each in samples)


class _ModuleColumn:
    """The `module` column of a table that has so many rows for each module of each batch."""

    def __init__(self, batches: Sequence[Batch], starts: Sequence[Indices]) -> None:
        self._starts = starts
        names = list(chain.from_iterable(batch.names for batch in batches))
        held = np.concatenate([np.diff(each) > 0 for each in starts])
        self._names = names if held.all() else list(compress(names, held))
        self._numbers = np.split(np.cumsum(held) - 1, np.cumsum([len(batch) for batch in batches]))
        self.stretches = _stretches([int(each[-1]) for each in starts])
        dtype = np.int16 if len(self._names) < (1 << 15) - 1 else np.int32
        self._codes = pooled_empty(self.stretches[-1].stop, dtype)

    def fill(self, index: int) -> None:
        out = self._codes[self.stretches[index]]
        frame_kernels.fill_runs(self._numbers[index], unsigned(self._starts[index]), out)

    def finish(self) -> pd.Categorical:
        return from_codes(self._codes, self._names)


def instructions_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    grammar = batches[0].grammar
    module = _ModuleColumn(batches, [batch.instruction_starts for batch in batches])
    present = map_threads(lambda batch: columns.present(batch.opcodes), batches)
    opcodes = _categories(present, grammar.opcode_name)
    classes = _categories(present, grammar.opclass)
    total = module.stretches[-1].stop
    dtypes = np.int32, np.int32, opcodes.codes.dtype, np.int8, np.int32, _slot_type(batches)
    own = InstructionColumns._make(pooled_empty(total, dtype) for dtype in dtypes)
    ids = columns.Scopes._make(pooled_empty(total, np.uint32) for _ in columns.Scopes._fields)
    nulls = [pooled_empty(total, np.bool_) for _ in ids]

    def fill(index: int) -> None:
        batch, here = batches[index], module.stretches[index]
        module.fill(index)
        frame_kernels.fill_instructions(
            batch.instructions,
            unsigned(batch.instruction_starts),
            batch.word_starts,
            batch.opcodes,
            opcodes.codes,
            classes.codes,
            InstructionColumns._make(column[here] for column in own),
        )
        scopes = columns.Scopes._make(column[here] for column in ids)
        columns.fill_scopes(batch.words, unsigned(batch.offsets), batch.machine.flags, scopes)
        for values, is_null in zip(scopes, nulls, strict=True):
            np.equal(values, 0, out=is_null[here])

    map_threads(fill, range(len(batches)))
    table = {
        "module": module.finish(),
        **own._asdict(),
        "opcode": from_codes(own.opcode, opcodes.names),
        "opclass": from_codes(own.opclass, classes.names),
        **dict(zip(ids._fields, map(pd.arrays.IntegerArray, ids, nulls), strict=True)),
    }
    return pd.DataFrame(table, copy=False)


class _Survey(NamedTuple):
    """What must be known of every batch before the categorical columns can be numbered."""

    opcodes: NDArray[np.intp]
    """The distinct opcodes that have operands."""
    roles: NDArray[np.intp]
    """The distinct roles."""
    text_places: Indices
    """For each code of the batch's literals, where its text is in `texts`, as `spell` has it."""
    texts: list[pa.Array]


def operands_frame(batches: Sequence[Batch]) -> pd.DataFrame:
    """In three rounds over the batches, as categories are known only once all have been read."""
    grammar, machine = batches[0].grammar, batches[0].machine
    module = _ModuleColumn(batches, [b.operand_starts[b.instruction_starts] for b in batches])
    total, stretches, indices = module.stretches[-1].stop, module.stretches, range(len(batches))
    values = Values._make(pooled_empty(total, dtype) for dtype in (np.uint32, np.int32, np.int32))

    def read_values(index: int) -> _Survey:
        return _read_values(batches[index], Values._make(c[stretches[index]] for c in values))

    surveys = map_threads(read_values, indices)
    opcodes = _categories([survey.opcodes for survey in surveys], grammar.opcode_name)
    position, opcode = pooled_empty(total, np.int32), pooled_empty(total, opcodes.codes.dtype)
    slot = pooled_empty(total, _slot_type(batches))
    kind, name, text = pooled_empty(total, np.int8), pooled_empty(total, np.int16), values.text
    if len(batches) > 1:  # These columns are not touched yet, so this lowers the peak.
        pa.default_memory_pool().release_unused()

    def fill_places(index: int) -> None:
        batch, here = batches[index], stretches[index]
        module.fill(index)
        starts = unsigned(batch.instruction_starts), unsigned(batch.operand_starts)
        frame_kernels.fill_places(
            *starts, batch.opcodes, opcodes.codes, position[here], opcode[here], slot[here]
        )

    # All strings come first, and so on, so that the categories' order does not depend on batching.
    texts = list(chain.from_iterable(zip(*(survey.texts for survey in surveys), strict=True)))
    merged = _beside(lambda: pa.concat_arrays(texts).dictionary_encode(), fill_places, indices)
    text_codes = np.split(merged.indices.to_numpy(), np.cumsum(list(map(len, texts)))[:-1])
    roles = [survey.roles for survey in surveys]
    kinds = _categories(roles, machine.role_kinds.__getitem__)
    names = _categories(roles, machine.role_names.__getitem__)

    def fill_labels(index: int) -> None:
        roles, here = batches[index].roles, stretches[index]
        codes = np.concatenate(text_codes[index :: len(batches)])
        renumbering = np.append(np.int32(-1), codes.take(surveys[index].text_places))
        frame_kernels.fill_labels(
            roles, kinds.codes, names.codes, renumbering, kind[here], name[here], text[here]
        )

    map_threads(fill_labels, indices)
    table = {
        "module": module.finish(),
        "position": position,
        "opcode": from_codes(opcode, opcodes.names),
        "slot": slot,
        "kind": from_codes(kind, kinds.names),
        "name": from_codes(name, names.names),
        "word": values.word,
        "num_words": values.num_words,
        "text": from_codes(text, merged.dictionary),
    }
    return pd.DataFrame(table, copy=False)


def _beside(job: Callable[[], Result], fill: Callable[[int], None], indices: range) -> Result:
    """The result of a job that cannot be shared out, while other threads fill each batch."""
    jobs: list[Callable[[], Any]] = [job, *(partial(fill, index) for index in indices)]
    results = map_threads(call, jobs) if len(indices) > 1 else list(map(call, jobs))
    return cast(Result, results[0])


def _read_values(batch: Batch, out: Values) -> _Survey:
    interner, has_operands = Interner(batch, out.text), np.zeros(1 << 16, np.bool_)
    rows, sizing, is_id = batch.instructions, batch.sizing, batch.machine.is_id
    literals = pooled_empty(min(len(batch.roles), MAX_LITERALS), LITERAL)
    row = 0
    while row < len(batch.opcodes):
        row, found = frame_kernels.fill_values(
            rows, sizing, is_id, row, out, has_operands, literals
        )
        interner.number(literals[:found])
    present = np.flatnonzero(has_operands), columns.present(batch.roles)
    return _Survey(*present, *spell(batch, interner.distinct))
