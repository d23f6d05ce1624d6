"""What the mixins of `Module` and `Corpus` can rely on."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode_one
from spvnb.binary.series import concat_frames
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.summary import modules_table
from spvnb.support.arrays import Words
from spvnb.support.errors import NotFoundError, did_you_mean
from spvnb.support.pandas_compat import lazy_copy
from spvnb.support.parallel import map_threads

if TYPE_CHECKING:
    from spvnb.api.module import Module

Result = TypeVar("Result")


class Modules:
    """One module or many. Immutable, so whatever is built from it can be kept."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._kept: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"_contents": self._contents, "_kept": {}}

    @property
    def _batches(self) -> list[Batch]:
        return self._contents.batches

    def _keep(self, key: Hashable, build: Callable[[], Result]) -> Result:
        if key not in self._kept:
            self._kept[key] = build()
        result: Result = self._kept[key]
        return result

    def _frame(self, key: Hashable, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """Built once. Each caller gets a free copy-on-write copy, which is theirs to change."""
        return lazy_copy(self._keep(key, build))

    def _table(self, build: Callable[[Batch], pd.DataFrame]) -> pd.DataFrame:
        """The rows that `build` gives for each batch, as one table that is built once."""
        return self._frame(build, lambda: concat_frames(map_threads(build, self._batches)))

    @property
    def modules(self) -> pd.DataFrame:
        """One row per module, indexed by name: its header, language, stages, size and warnings."""
        return self._frame("modules", lambda: modules_table(self._contents))


class ModuleBase(Modules):
    @property
    def _batch(self) -> Batch:
        return self._batches[0]

    @property
    def name(self) -> str:
        return self._batch.names[0]

    def _with_words(self, words: Words) -> Self:
        """The module of this name that an edit gives."""
        batch = decode_one(self.name, words, self._batch.headers)
        return type(self)(Contents([batch], self._contents.extras))


class CorpusBase(Modules):
    def __len__(self) -> int:
        return int(self._contents.starts[-1])

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self._contents.names)}

    def _index_of(self, name: str) -> int:
        if name in self._indices:
            return self._indices[name]
        for error in self._contents.errors:
            if error.module == name:
                cause = f"failed to load: {error.message}"
                raise NotFoundError(cause, source=name, offset=error.offset)
        ending = [other for other in self._indices if other.endswith(f"/{name}")]
        hint = f"; did you mean {ending[0]!r}?" if ending else ""
        hint = hint or did_you_mean(str(name), self._contents.names[:20_000])
        raise NotFoundError(f"no module is named {name!r}{hint}")

    def _module_at(self, index: int) -> "Module":
        from spvnb.api.module import Module

        batch, place = self._contents.locate(index)
        extras = self._contents.extras.iloc[index : index + 1]
        return Module(Contents([batch.module(place)], extras))
