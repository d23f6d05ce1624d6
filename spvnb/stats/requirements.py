"""How many modules declare each version, capability and extension, and what Vulkan needs."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from spvnb.analysis.vulkan.requirements import declared, field_columns
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT
from spvnb.binary.series import text_column
from spvnb.grammar import Grammar
from spvnb.grammar.vulkan import Requirement, any_of, ways_to_meet
from spvnb.stats.counting import Occurrences, Statistic
from spvnb.support.arrays import Indices


class Requirements(Statistic):
    keys = ("kind", "name")

    def occurrences(self, batch: Batch) -> Occurrences:
        modules, codes, requirements = declared(batch)

        def describe(at: Indices) -> dict[str, Any]:
            columns = field_columns(self.keys, requirements, codes[at])
            return {name: texts.array() for name, texts in columns.items()}

        starts = np.searchsorted(modules, np.arange(len(batch) + 1))
        return Occurrences(codes.astype(np.int64), starts, describe)

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        requirements = map(Requirement, table["kind"].to_pylist(), table["name"].to_pylist())
        needs = pa.array([_needs(each) for each in requirements], TEXT)
        return super().present(table, grammar) | {"needs": text_column(needs)}


@lru_cache(1024)
def _needs(requirement: Requirement) -> str:
    return any_of(way.parts() for way in ways_to_meet(requirement))
