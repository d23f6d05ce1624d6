"""Modules as rows of numbers, for machine learning.

A batch gives only its counts that are not zero, under names that do not depend on the batch, so
the matrix is allocated once and is the same however the modules were cut.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import constructs
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.grammar import Op
from spvnb.ir.debug import debug_information
from spvnb.stats.idioms import instruction_codes, instruction_names
from spvnb.support.arrays import Indices, Mask, Rows
from spvnb.support.errors import NotFoundError, did_you_mean, hint_at
from spvnb.support.pandas_compat import STR

STRUCTURE = (
    *("instructions", "entry_points", "functions", "calls", "blocks", "branches", "loops"),
    *("max_depth", "max_loop_depth", "global_variables", "local_variables"),
)
_SHARED_OUT = ("opcode", "class")


class Tally(NamedTuple):
    """One group of features on one batch: entry `i` is `values[i]` of `labels[features[i]]`."""

    labels: list[str]
    modules: Indices
    features: Indices
    values: NDArray[np.float32]


class Part(NamedTuple):
    names: list[str]
    tallies: dict[str, Tally]


@per_batch
def is_counted(batch: Batch) -> Mask:
    """By row: would it stay if debug information were stripped?"""
    # On a copy, so that the corpus does not hold on to the columns that this takes.
    return ~debug_information(batch.bare())


def _tally(batch: Batch, rows: Rows, keys: Rows, label: Callable[[int], str]) -> Tally:
    """How often each key, which fits 32 bits, stands at these rows of each module."""
    codes, firsts = distinct(batch.row_modules[rows].astype(np.int64) << 32 | keys)
    features, examples = distinct(keys[firsts].astype(np.int64))
    labels = [label(key) for key in keys[firsts[examples]].tolist()]
    counts = np.bincount(codes, minlength=len(firsts)).astype(np.float32)
    return Tally(labels, batch.row_modules[rows[firsts]], features, counts)


def _opcodes(batch: Batch, rows: Rows) -> Tally:
    names = instruction_names(batch).to_pylist()
    return _tally(batch, rows, instruction_codes(batch)[rows], names.__getitem__)


def _classes(batch: Batch, rows: Rows) -> Tally:
    return _tally(batch, rows, batch.opcodes[rows], batch.grammar.opclass)


def _capabilities(batch: Batch, _: Rows) -> Tally:
    rows, kind = batch.rows_of(Op.Capability), batch.grammar.kinds["Capability"]
    tally = _tally(batch, rows, batch.word_at(rows, 1), kind.name_of)
    return tally._replace(values=np.ones_like(tally.values))


def _stages(batch: Batch, _: Rows) -> Tally:
    rows, kind = batch.rows_of(Op.EntryPoint), batch.grammar.kinds["ExecutionModel"]
    return _tally(batch, rows, batch.word_at(rows, 1), kind.name_of)


def _structure(batch: Batch, rows: Rows) -> Tally:
    blocks, nesting = cfg.blocks(batch).rows, constructs(batch)
    variables = batch.rows_of(Op.Variable, Op.UntypedVariableKHR)
    is_local = batch.scopes.function[variables] != 0

    def count(chosen: Rows) -> Rows:
        return np.diff(np.searchsorted(chosen, batch.instruction_starts))

    def greatest(by_block: Indices) -> Indices:
        out = np.zeros(len(batch), np.int32)
        np.maximum.at(out, batch.modules_at(blocks), by_block)
        return out

    columns = [
        count(rows),
        *(count(batch.rows_of(opcode)) for opcode in (Op.EntryPoint, Op.Function, Op.FunctionCall)),
        count(blocks),
        count(batch.rows_of(Op.BranchConditional, Op.Switch)),
        count(blocks[nesting.is_loop]),
        greatest(nesting.depths),
        greatest(nesting.loop_depths),
        count(variables[~is_local]),
        count(variables[is_local]),
    ]
    features, modules = np.indices((len(columns), len(batch)), np.int32).reshape(2, -1)
    return Tally(list(STRUCTURE), modules, features, np.concatenate(columns, dtype=np.float32))


GROUPS = {
    "structure": _structure,
    "opcode": _opcodes,
    "class": _classes,
    "capability": _capabilities,
    "stage": _stages,
}


def checked_groups(groups: str | Sequence[str]) -> list[str]:
    chosen = [groups] if isinstance(groups, str) else list(dict.fromkeys(groups))
    for group in chosen:
        if group not in GROUPS:
            hint = hint_at(group, GROUPS)
            raise NotFoundError(f"there is no group of features {group!r}{hint}")
    return chosen


def groups_of(columns: Sequence[str]) -> list[str]:
    """The groups that these features are from."""
    for column in columns:
        group, _, label = str(column).partition(":")
        if group not in GROUPS or not label or (group == "structure" and label not in STRUCTURE):
            guesses = [f"opcode:{column}", *(f"structure:{name}" for name in STRUCTURE)]
            hint = did_you_mean(str(column), guesses) or "; features are named like 'opcode:OpLoad'"
            raise NotFoundError(f"there is no feature {column!r}{hint}")
    return list(dict.fromkeys(column.partition(":")[0] for column in columns))


def count_features(
    groups: Sequence[str], shares: bool, debug: bool, batch: Batch, _: pd.DataFrame
) -> list[Part]:
    rows = np.arange(len(batch.opcodes)) if debug else np.flatnonzero(is_counted(batch))
    tallies = {group: GROUPS[group](batch, rows) for group in groups}
    for group, tally in tallies.items():
        if shares and group in _SHARED_OUT:
            tally.values[:] /= np.bincount(tally.modules, tally.values)[tally.modules]
    return [Part(batch.names, tallies)]


def feature_frame(
    parts: Sequence[Part], groups: Sequence[str], columns: Sequence[str] | None
) -> pd.DataFrame:
    """With these columns, or else every feature that some module has."""
    if columns is None:
        columns = []
        for group in groups:
            labels = sorted({label for part in parts for label in part.tallies[group].labels})
            columns += [
                f"{group}:{each}" for each in (STRUCTURE if group == "structure" else labels)
            ]
    places = {name: place for place, name in enumerate(dict.fromkeys(columns))}
    names = [name for part in parts for name in part.names]
    matrix, base = np.zeros((len(places), len(names)), np.float32), 0
    for part in parts:
        for group, (labels, modules, features, values) in part.tallies.items():
            by_label = np.array([places.get(f"{group}:{each}", -1) for each in labels], int)
            targets = by_label[features]
            kept = targets >= 0
            flat = targets[kept] * len(names) + modules[kept] + base
            np.add.at(matrix.reshape(-1), flat, values[kept])
        base += len(part.names)
    index = pd.Index(names, dtype=STR, name="module")
    frame = pd.DataFrame(matrix.T, index, pd.Index(list(places), dtype=STR), copy=False)
    return frame if len(places) == len(columns) else frame[list(columns)]
