"""Which modules have which stage, generator, capability and opcode.

Built in one pass over the instructions. After that, no question reads an instruction again.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.io.loading.contents import Contents
from spvnb.support.arrays import Indices, pooled_empty
from spvnb.support.kernels import kernel
from spvnb.support.parallel import map_threads

Mask = NDArray[np.bool_]
OPCODES = 1 << 16


class Facet(NamedTuple):
    """Pairs of a module and a value that it has."""

    modules: Indices
    values: NDArray[Any]
    choices: dict[str, list[int]]
    """The values that occur, under their names, in alphabetical order."""

    def modules_with(self, name: str, count: int) -> Mask:
        first, *others = self.choices[name]
        hits = self.values == first
        for value in others:
            hits |= self.values == value
        marks = np.zeros(count, np.bool_)
        marks[self.modules[hits]] = True
        return marks


class CorpusIndex:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self.names = contents.names
        self.grammar = grammar = contents.batches[0].grammar
        self._lower_names = pc.utf8_lower(pa.array(self.names, pa.large_string()))
        tallies = map_threads(_opcode_tallies, contents.batches)
        modules, opcodes = self._joined([(owners, values) for owners, values, _ in tallies])
        self._counts = np.concatenate([counts for _, _, counts in tallies])
        self._opcodes = modules, opcodes
        self._overall = self._totals(np.ones(len(self.names), np.bool_))
        present = np.flatnonzero(self._overall[:, 0])
        self.facets = {
            "stage": self._declared(Op.EntryPoint, grammar.kinds["ExecutionModel"].name_of),
            "generator": self._facet(_generators, grammar.generator_name),
            "capability": self._declared(Op.Capability, grammar.kinds["Capability"].name_of),
            "opcode": Facet(modules, opcodes, _named(present, grammar.opcode_name)),
        }

    def matching(self, name: str, chosen: Mapping[str, str]) -> Mask:
        """The modules that have every chosen value, and each word of `name` in their name."""
        marks = np.ones(len(self.names), np.bool_)
        for word in pc.utf8_lower(pa.scalar(name)).as_py().split():
            marks &= pc.match_substring(self._lower_names, word).to_numpy(zero_copy_only=False)
        for facet, value in chosen.items():
            marks &= self.facets[facet].modules_with(value, len(marks))
        return marks

    def histogram(self, marks: Mask) -> pd.DataFrame:
        """The opcodes of the marked modules, commonest first, with their `overall` share too."""
        totals = self._overall if marks.all() else self._totals(marks)
        present = np.flatnonzero(totals[:, 0])
        counts = totals[present, 0]
        table = pd.DataFrame(
            {
                "opcode": [self.grammar.opcode_name(opcode) for opcode in present.tolist()],
                "opclass": [self.grammar.opclass(opcode) for opcode in present.tolist()],
                "count": counts,
                "share": counts / counts.sum(),
                "modules": totals[present, 1],
                "overall": self._overall[present, 0] / self._overall[:, 0].sum(),
            }
        )
        return table.sort_values(["count", "opcode"], ascending=[False, True], ignore_index=True)

    def _totals(self, marks: Mask) -> NDArray[np.int64]:
        totals = np.zeros((OPCODES, 2), np.int64)
        _add_up(marks, *self._opcodes, self._counts, totals)
        return totals

    def _joined(self, parts: list[tuple[Any, Any]]) -> tuple[Indices, NDArray[Any]]:
        starts = self._contents.starts.tolist()
        modules = [owners + start for (owners, _), start in zip(parts, starts, strict=False)]
        return np.concatenate(modules, dtype=np.int32), np.concatenate([part[1] for part in parts])

    def _facet(
        self, pairs: Callable[[Batch], tuple[Any, Any]], name_of: Callable[[int], str]
    ) -> Facet:
        modules, values = self._joined(map_threads(pairs, self._contents.batches))
        return Facet(modules, values, _named(np.unique(values), name_of))

    def _declared(self, opcode: int, name_of: Callable[[int], str]) -> Facet:
        def pairs(batch: Batch) -> tuple[Any, Any]:
            rows = batch.rows_of(opcode)
            return batch.modules_at(rows), batch.word_at(rows, 1)

        return self._facet(pairs, name_of)


def _generators(batch: Batch) -> tuple[Any, Any]:
    """Without the tool's version, which is no part of its name."""
    return np.arange(len(batch)), batch.header_words[:, 2] & np.uint32(0xFFFF0000)


def _named(values: NDArray[Any], name_of: Callable[[int], str]) -> dict[str, list[int]]:
    choices: dict[str, list[int]] = {}
    for value in values.tolist():
        choices.setdefault(name_of(value), []).append(value)
    return dict(sorted(choices.items(), key=lambda choice: choice[0].lower()))


def _opcode_tallies(batch: Batch) -> tuple[Indices, NDArray[np.uint16], Indices]:
    """A module, an opcode and a count, for each opcode of each module."""
    out = pooled_empty((len(batch.opcodes), 3), np.int32)
    used = _tally(batch.opcodes, batch.instruction_starts, np.full(OPCODES, -1, np.int32), out)
    return out[:used, 0].copy(), out[:used, 1].astype(np.uint16), out[:used, 2].copy()


@kernel
def _tally(opcodes: NDArray[np.uint16], starts: Indices, latest: Indices, out: Indices) -> int:
    """`latest` has each opcode's last row of `out`, which is stale if an earlier module made it."""
    used = 0
    for module in range(len(starts) - 1):
        first = used
        for row in range(starts[module], starts[module + 1]):
            opcode = opcodes[row]
            if latest[opcode] < first:
                latest[opcode] = used
                out[used, 0], out[used, 1], out[used, 2] = module, opcode, 0
                used += 1
            out[latest[opcode], 2] += 1
    return used


@kernel
def _add_up(
    marks: Mask,
    modules: Indices,
    opcodes: NDArray[np.uint16],
    counts: Indices,
    totals: NDArray[np.int64],
) -> None:
    for entry in range(len(modules)):
        if marks[modules[entry]]:
            totals[opcodes[entry], 0] += counts[entry]
            totals[opcodes[entry], 1] += 1
