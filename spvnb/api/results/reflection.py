"""`Reflection` and `CorpusReflection`: the results of `reflect()`."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from spvnb.analysis.reflect.analysis import ResourceKey, analyse, gather
from spvnb.analysis.reflect.columns import records
from spvnb.analysis.reflect.dtypes import block_dtype
from spvnb.analysis.reflect.tables import TABLES, batch_tables, module_table
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.io.loading.contents import LoadError, errors_frame
from spvnb.ir.folding import Specialization
from spvnb.support.errors import SpirvError, warn_of_refusals
from spvnb.support.pandas_compat import lazy_copy
from spvnb.support.parallel import map_threads


class _Tables:
    _build: Callable[[str], pd.DataFrame]

    def _table(self, name: str) -> pd.DataFrame:
        return lazy_copy(self._build(name))

    @property
    def entry_points(self) -> pd.DataFrame:
        """One row per entry point: its modes, workgroup size and shared memory."""
        return self._table("entry_points")

    @property
    def resources(self) -> pd.DataFrame:
        """One row per entry point and variable: its kind, binding, size and whether it is used."""
        return self._table("resources")

    @property
    def members(self) -> pd.DataFrame:
        """One row per entry point and member of a block, nested ones after their parent."""
        return self._table("members")

    @property
    def spec_constants(self) -> pd.DataFrame:
        """One row per constant that has a SpecId, with its default and the value in force."""
        return self._table("spec_constants")

    @property
    def active_ranges(self) -> pd.DataFrame:
        """One row per part of a buffer that an entry point may read or write, with its bytes."""
        return self._table("active_ranges")

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        """Every table as a list of rows of plain values, ready for `json.dumps`."""
        return {name: records(self._table(name)) for name in TABLES}


class Reflection(_Tables):
    """What one module asks of the application, from `module.reflect()`."""

    def __init__(
        self,
        batch: Batch,
        entry_point: str | None,
        specialize: Specialization | None,
        stage: str | None,
    ) -> None:
        self._arguments = batch, entry_point, dict((specialize or {}).items()), stage
        self._analysis = analysis = analyse(next(gather(batch)), entry_point, specialize, stage)
        self._build = cache(lambda name: module_table(name, analysis))

    def __reduce__(self) -> tuple[Any, ...]:
        return Reflection, self._arguments

    def dtype(self, buffer: ResourceKey, *, length: int | None = None) -> np.dtype[Any]:
        """A structured dtype with the offsets and strides of a buffer or push constant block.

        `buffer` is its name, its block's name, its id, or `(set, binding)`. `length` is the number
        of elements in its runtime array, if it has one. Fill `np.zeros((), dtype)`, or read with
        `np.frombuffer`. Where a stride leaves a gap after an element that is not a struct, each
        element is a struct with the one field `value`. A matrix is in memory order: its columns
        come first, or its rows if it is RowMajor.
        """
        resource = self._analysis.find(buffer)
        try:
            return block_dtype(resource.core, length)
        except SpirvError as error:
            cause = f"{resource.label} has no dtype: {error.cause}"
            raise SpirvError(cause, source=self._analysis.index.name) from None

    def __repr__(self) -> str:
        from spvnb.views.pages.reflection_text import reflection_text

        return reflection_text(self._analysis.index.name, self, limit=40)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.reflection import reflection_html

        return reflection_html(self._analysis, self)


class CorpusReflection(_Tables):
    """The tables of `Reflection` for every module of a corpus, from `corpus.reflect()`."""

    def __init__(self, tables: dict[str, pd.DataFrame], num_modules: int) -> None:
        self._build, self._num_modules = tables.__getitem__, num_modules

    @property
    def errors(self) -> pd.DataFrame:
        """One row per module that could not be reflected: `module`, `offset` and `message`."""
        return self._table("errors")

    def __repr__(self) -> str:
        from spvnb.views.pages.reflection_corpus import corpus_text

        return corpus_text(self._num_modules, self, self.errors)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.reflection_corpus import corpus_html

        return corpus_html(self._num_modules, self, self.errors)


def reflect_corpus(batches: Sequence[Batch]) -> CorpusReflection:
    parts, total = map_threads(batch_tables, batches, "Reflecting"), sum(map(len, batches))
    tables = {name: concat_frames([frames[name] for frames, _ in parts]) for name in TABLES}
    refused = {name: error for _, errors in parts for name, error in errors.items()}
    warn_of_refusals(list(refused.values()), total, "reflected (see reflect().errors)")
    errors = errors_frame(LoadError.of(*each) for each in refused.items())
    return CorpusReflection(tables | {"errors": errors}, total - len(refused))
