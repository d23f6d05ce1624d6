"""What the explorers need of a module and a corpus, which lie in the layer above."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

import pandas as pd

from spvnb.analysis.reflect.objects import ReflectedModule
from spvnb.binary.batch import Batch
from spvnb.execution.running import Execution
from spvnb.io.loading.contents import Contents
from spvnb.views.pages.reflection_text import Tables


class Shown(Protocol):
    def _repr_html_(self) -> str: ...


class Markable(Shown, Protocol):
    def highlight(self, positions: Iterable[int]) -> Shown: ...


class Reflected(Tables, Protocol):
    @property
    def _module(self) -> ReflectedModule: ...


class RunLike(Protocol):
    @property
    def _module(self) -> Any: ...

    @property
    def _execution(self) -> Execution: ...

    @property
    def instructions(self) -> pd.DataFrame: ...


class ModuleLike(Shown, Protocol):
    @property
    def _batch(self) -> Batch: ...

    @property
    def name(self) -> str: ...

    @property
    def accesses(self) -> Any: ...  # mypy cannot match a `Table` against a DataFrame.

    def disassemble(self, *, limit: int) -> Markable: ...

    def word_view(self, *, limit: int) -> Markable: ...

    def cfg(self, function: int, *, highlight_positions: Iterable[int]) -> Shown: ...

    def reflect(self) -> Reflected: ...

    def explain(self, position: int) -> Shown: ...

    def run(self, *, entry_point: str | None, stage: str | None, seed: int) -> RunLike: ...


class CorpusLike(Protocol):
    _contents: Contents

    def __len__(self) -> int: ...

    def _index_of(self, name: str) -> int: ...

    def _module_at(self, index: int) -> Any: ...

    def _take(self, indices: Iterable[int]) -> Any: ...


ModuleT = TypeVar("ModuleT", bound=ModuleLike)
CorpusT = TypeVar("CorpusT", bound=CorpusLike)
