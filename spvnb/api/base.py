"""How `Module`, `Corpus` and `Scan` reach their batches. No public member is defined here."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any, TypeVar

import pandas as pd

from spvnb.api.tables import Frame, Table, Tables
from spvnb.binary.batch import Batch
from spvnb.io.loading.contents import Contents, LoadError, pipeline_errors
from spvnb.io.loading.pipelines import Pipelines
from spvnb.support.pandas_compat import STR, lazy_copy
from spvnb.support.parallel import map_threads

Result = TypeVar("Result")


def chained(parts: Sequence[list[Any]]) -> list[Any]:
    """The `merge` of `Modules._reduce` for work that gives lists."""
    return list(chain.from_iterable(parts))


class Modules(Tables[Frame]):
    """Modules that can be worked on a batch at a time, in memory or on a cluster."""

    @property
    @abstractmethod
    def _headers(self) -> str | None:
        """The SPIRV-Headers that they are decoded with."""

    @property
    @abstractmethod
    def _pipelines(self) -> Pipelines:
        """What Fossilize recorded of them."""

    @property
    @abstractmethod
    def _names(self) -> "pd.Index[str]":
        """In the order of the batches."""

    @property
    @abstractmethod
    def _own_columns(self) -> list[str]:
        """The columns of `modules` that the source or the user gave."""

    @abstractmethod
    def _frame(self, name: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """Built once. Each caller gets a copy, which is theirs to change."""

    @abstractmethod
    def _reduce(
        self,
        work: Callable[[Batch, pd.DataFrame], Result],
        merge: Callable[[Sequence[Result]], Result],
    ) -> Result:
        """Merge, in order, what `work` gives for each batch and its `Contents.extras`.

        Both functions can be pickled, and `merge` takes its own results.
        """

    @abstractmethod
    def _batch_named(self, name: str) -> Batch:
        """The batch of this one module."""


class Loaded(Modules[pd.DataFrame]):
    """Modules in memory. They are immutable, so whatever is built from them can be kept."""

    def __init__(self, contents: Contents) -> None:
        if not isinstance(contents, Contents):
            raise TypeError(
                f"a {type(self).__name__} is not made directly: spvnb.read gives a module, "
                "spvnb.load a corpus, and spvnb.concat joins modules into a corpus"
            )
        self._contents = contents
        self._kept: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"_contents": self._contents, "_kept": {}}

    @property
    def _batches(self) -> list[Batch]:
        return self._contents.batches

    @property
    def _errors(self) -> list[LoadError]:
        """The rows of `errors`."""
        return [*self._contents.errors, *pipeline_errors(self._contents.pipelines)]

    @property
    def _headers(self) -> str | None:
        return self._batches[0].headers

    @property
    def _pipelines(self) -> Pipelines:
        return self._contents.own_pipelines

    @property
    def _names(self) -> "pd.Index[str]":
        names: pd.Index[str] = pd.Index(self._contents.names, dtype=STR)
        return names

    @property
    def _own_columns(self) -> list[str]:
        return list(self._contents.extras.columns)

    def _reduce(
        self,
        work: Callable[[Batch, pd.DataFrame], Result],
        merge: Callable[[Sequence[Result]], Result],
    ) -> Result:
        return merge(map_threads(lambda part: work(*part), self._contents.parts))

    def _table(self, table: Table) -> pd.DataFrame:
        return self._frame(table.name, lambda: table.rows(*self._batches))

    def _frame(self, name: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        if name not in self._kept:
            self._kept[name] = build()
        frame: pd.DataFrame = self._kept[name]
        return lazy_copy(frame)


class OneModule(Loaded):
    """What the members that take a `Module` need of it."""

    @property
    def _batch(self) -> Batch:
        return self._batches[0]
