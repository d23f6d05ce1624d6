"""Which modules `cover` and `sample` take, of a corpus or a scan alike."""

import hashlib
import heapq
import secrets
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.api.base import Loaded, Modules, chained
from spvnb.api.results.statistics import STATISTICS, Statistics
from spvnb.binary.batch import Batch
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.summary import module_labels
from spvnb.ir.tables import MODULE_COLUMNS
from spvnb.similarity import covering
from spvnb.similarity.features import GROUPS, Part, Tally, count_features
from spvnb.similarity.holdings import gather, tally_rows
from spvnb.support.arguments import check_count
from spvnb.support.errors import NotFoundError, SpirvError, hint_at

_NAMING_COLUMNS = {
    "constants": ["type", "text"],
    "generators": ["generator", "generator_version"],
    "id_descriptors": ["descriptor"],
    "requirements": ["kind", "name"],
}
"""For the statistics that have more columns before `count` than tell their rows apart."""


def cover(modules: Modules[Any], features: str | Iterable[str]) -> "pd.Series[str]":
    """By the name of each module that is taken, what it is taken for."""
    if isinstance(features, pd.Series):
        raise SpirvError("cover takes names; to cover a Series' values, join it and give its name")
    wanted = [features] if isinstance(features, str) else list(dict.fromkeys(features))
    if not wanted:
        raise SpirvError("name at least one kind of feature to cover, such as 'opcodes'")
    parts, sizes = zip(*modules._reduce(partial(_features, wanted), chained), strict=True)
    return covering.cover(gather(parts), np.concatenate(sizes))


class _OneBatch(Loaded):
    """Statistics by module are taken a batch at a time, as a whole corpus' would be huge."""

    def _batch_named(self, name: str) -> Batch:
        return self._batches[0].module(self._contents.names.index(name))


def _features(
    wanted: list[str], batch: Batch, extras: pd.DataFrame
) -> list[tuple[Part, NDArray[np.int64]]]:
    batch = batch.bare()  # so that the corpus does not hold on to our columns
    tallies = {name: _tally(name, batch, extras) for name in wanted}
    return [(Part(batch.names, tallies), batch.sizes)]


def _tally(name: str, batch: Batch, extras: pd.DataFrame) -> Tally:
    if name in STATISTICS:
        table = Statistics(_OneBatch(Contents.of(batch)))._named(name)(by="module")
        columns = list(table.columns)
        keys = _NAMING_COLUMNS.get(name, columns[1 : columns.index("count")])
        return tally_rows(batch, table, keys)
    if name in GROUPS:
        return count_features([name], False, False, batch, extras)[0].tallies[name]
    if name in (*MODULE_COLUMNS, *extras.columns):
        return tally_rows(batch, module_labels(batch, extras, ["module", name]).dropna(), [name])
    choices = [*STATISTICS, *GROUPS, *MODULE_COLUMNS, *map(str, extras.columns)]
    hint = hint_at(name, choices)
    raise NotFoundError(f"there are no features called {name!r}{hint}")


def sample(names: Sequence[str], n: int, seed: int | None) -> list[str]:
    """Each name draws its own lot, so the choice depends on no library's random numbers."""
    check_count("n", n, 0)
    seed = secrets.randbits(64) if seed is None else seed
    check_count("seed", seed, 0)
    if n > len(names):
        raise SpirvError(f"cannot take a sample of {n:,} from {len(names):,} modules")
    return heapq.nsmallest(
        n, names, key=lambda name: hashlib.sha256(f"{seed:d} {name}".encode()).digest()
    )
