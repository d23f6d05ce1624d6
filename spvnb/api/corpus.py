"""`Corpus`: many modules, and the ways to cut, label and join them."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spvnb.api.cards import CorpusCard
from spvnb.api.counting import Counted
from spvnb.api.explore import CorpusExplore
from spvnb.api.flow import FlowTables
from spvnb.api.ids import IdTables
from spvnb.api.module import Module
from spvnb.api.query import CorpusQuery, Searchable
from spvnb.api.reflect import CorpusReflect
from spvnb.api.remap import CorpusRemap
from spvnb.api.selecting import selected_names
from spvnb.api.store import CorpusStore
from spvnb.api.tables import Tables
from spvnb.api.text import CorpusText
from spvnb.io.loading import contents as loaded
from spvnb.io.loading.summary import NAME_COLUMN, labels_table
from spvnb.ir.tables import MODULE_COLUMNS
from spvnb.support.errors import SpirvError

Selection = str | Iterable[str] | Iterable[bool] | Callable[[pd.DataFrame], Any]


class Corpus(
    CorpusCard,
    CorpusExplore,
    CorpusQuery,
    CorpusReflect,
    CorpusRemap,
    CorpusStore,
    CorpusText,
    Counted,
    FlowTables,
    IdTables,
    Searchable,
    Tables,
):
    """An immutable set of modules with unique names, ordered by name. See `spvnb.load`."""

    def __iter__(self) -> Iterator[Module]:
        return map(self._module_at, range(len(self)))

    def __getitem__(self, key: str | int) -> Module:
        """The module of this name, or at this place in the order."""
        if isinstance(key, str):
            return self._module_at(self._index_of(key))
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no module {key} in a corpus of {len(self):,}")
            return self._module_at(int(key) % len(self))
        raise TypeError(f"a corpus is indexed by a name, not a {type(key).__name__}; see select()")

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._indices

    def _ipython_key_completions_(self) -> list[str]:
        return self._contents.names

    def select(self, which: Selection) -> "Corpus":
        """The modules with these names, or those that a mask marks.

        A mask is a Series indexed by name (`corpus.modules.stages == "Vertex"`), a flag for each
        module in order, or a function that makes either from `modules`. Errors are left behind.
        """
        chosen: Any = which(self.modules) if callable(which) else which
        return self._take(map(self._index_of, selected_names(chosen, self._contents.names)))

    def _take(self, indices: Iterable[int]) -> "Corpus":
        return Corpus(replace(self._contents.take(sorted(set(indices))), errors=[]))

    def groupby(self, by: str | Sequence[str]) -> dict[Hashable, "Corpus"]:
        """A corpus for each value of a column of `modules`, or each tuple of several."""
        columns = [by] if isinstance(by, str) else list(by)
        labels = labels_table(self._contents, columns)
        groups = labels.groupby(by if isinstance(by, str) else columns, dropna=False)
        return {key: self._take(rows.index.tolist()) for key, rows in groups}

    def unique(self) -> "Corpus":
        """Without the modules whose bytes repeat those of an earlier one."""
        firsts: dict[bytes, int] = {}
        binaries = (batch.to_bytes(at) for batch in self._batches for at in range(len(batch)))
        for index, data in enumerate(binaries):
            firsts.setdefault(hashlib.sha256(data).digest(), index)
        return self._take(firsts.values())

    def assign(self, **columns: Any) -> "Corpus":
        """With your own columns in `modules`, as `DataFrame.assign` takes them.

        A Series or dict is matched by module name, and a function is given `modules`.
        """
        for name in columns:
            if name in (NAME_COLUMN, *MODULE_COLUMNS):
                raise SpirvError(f"{name!r} is one of spvnb's own columns; choose another name")
        try:
            table = self.modules.assign(**columns)
        except ValueError as error:
            raise SpirvError(f"cannot assign to {len(self):,} modules: {error}") from error
        extras = table.drop(columns=list(MODULE_COLUMNS)).reset_index(drop=True)
        return Corpus(replace(self._contents, extras=extras))

    def join(self, frame: "pd.DataFrame | pd.Series[Any]", *, on: str | None = None) -> "Corpus":
        """With the columns of `frame` in `modules`; null for a module that it lacks.

        Rows are matched by name (the frame's `module` column, or else its index), or by the
        column `on`, which both must have.
        """
        table, key = pd.DataFrame(frame), on or NAME_COLUMN
        table = table.set_index(key) if key in table.columns else table
        if table.index.has_duplicates:
            repeated = table.index[table.index.duplicated()][0]
            raise SpirvError(f"cannot join: the frame has several rows for {repeated!r}")
        keys = labels_table(self._contents, [key])[key].astype(object)
        if len(table) and len(keys) and not keys.isin(table.index).any():
            raise SpirvError(f"cannot join: no row matches a {key!r} such as {keys[0]!r}")
        return self.assign(**{str(name): rows.array for name, rows in table.reindex(keys).items()})


def concat(parts: Iterable[Corpus | Module] | Mapping[str, Corpus | Module]) -> Corpus:
    """One corpus of several, or of modules.

    A mapping's keys go in front of the names, so that they become the `folder` column. Otherwise a
    name that repeats gets `#2`, `#3` and so on.
    """
    if not isinstance(parts, Mapping):
        return Corpus(loaded.join([part._contents for part in parts]))
    return Corpus(loaded.join([part._contents.below(key) for key, part in parts.items()]))
