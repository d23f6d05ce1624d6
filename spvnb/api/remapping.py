"""`Remapping`: the record of a remap.

It holds only what went in and what was asked. The passes are deterministic, so they run again for
the tables, and a remap whose record nobody reads costs no memory for it.
"""

import warnings
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.errors import SpirvError, SpirvWarning
from spvnb.loading.contents import Contents, LoadError
from spvnb.parallel import map_threads
from spvnb.transform import record
from spvnb.transform.flags import Remap
from spvnb.transform.passes import Run, run_passes

Result = TypeVar("Result")
_EVERY_FLAG = int(Remap.DO_EVERYTHING | Remap.OPT_FWD_LS)


class Remapping:
    """What `remap` did to a module or a corpus; its result has this as `remapping`."""

    def __init__(
        self, source: Contents, flags: Remap | int, keep_names: Iterable[str], dense: bool
    ) -> None:
        if not isinstance(flags, int | np.integer) or not 0 <= flags <= _EVERY_FLAG:
            raise SpirvError(f"{flags!r} is not a combination of spvnb.Remap's flags")
        self.flags = Remap(int(flags))
        """The passes that were asked for."""
        self._source, self._dense = source, dense
        self._keep_names = [keep_names] if isinstance(keep_names, str) else list(keep_names)
        self._only: str | None = None

    def _of_module(self, name: str) -> "Remapping":
        part = Remapping(self._source, self.flags, self._keep_names, self._dense)
        part._only = name
        return part

    def _run(self, batch: Batch) -> Run:
        return run_passes(batch, self.flags, keep_names=self._keep_names, dense=self._dense)

    def _result(self) -> tuple[Contents, list[SpirvError]]:
        """The remapped modules, and the errors of those that were refused."""

        def outcome(batch: Batch) -> tuple[Batch, np.ndarray, list[SpirvError]]:
            run = self._run(batch)
            return run.batch, run.modules, run.errors

        source = self._source
        batches, places, refused = zip(*map_threads(outcome, source.batches), strict=True)
        errors = [error for part in refused for error in part]
        extras = source.extras
        if errors:
            kept = [start + part for start, part in zip(source.starts, places, strict=False)]
            extras = extras.iloc[np.concatenate(kept)].reset_index(drop=True)
        rows = [LoadError.of(str(error.source), error) for error in errors]
        filled = [batch for batch in batches if len(batch)] or [batches[0]]
        return Contents(filled, extras, [*source.errors, *rows]), errors

    def _each(self, read: Callable[[Run], Result]) -> list[Result]:
        batches = self._source.batches
        if self._only is not None:
            batch, place = self._source.locate(self._source.names.index(self._only))
            batches = [batch.module(place)]
        return map_threads(lambda batch: read(self._run(batch)), batches)

    @cached_property
    def _ids(self) -> pd.DataFrame:
        return concat_frames(self._each(record.ids_frame))

    @cached_property
    def _losses(self) -> tuple[pd.DataFrame, list[int]]:
        """`removed`, and the number of modules with their bytes before and after."""

        def read(run: Run) -> tuple[pd.DataFrame, list[int]]:
            sizes = [run.source.sizes[run.modules].sum(), run.batch.sizes.sum()]
            return record.removed_frame(run), [len(run.batch), *sizes]

        frames, totals = zip(*self._each(read), strict=True)
        return concat_frames(frames), np.sum(totals, axis=0).tolist()

    @property
    def ids(self) -> pd.DataFrame:
        """One row per id that went in: `module`, `position`, `opcode`, `old_id` and `new_id`.

        `new_id` is null for what was removed.
        """
        return self._ids.copy(deep=False)

    @property
    def removed(self) -> pd.DataFrame:
        """One row per removed instruction, by its `module` and old `position`.

        Further columns: the `flag` that removed it, `opcode`, `result_id` and `size_bytes`.
        """
        return self._losses[0].copy(deep=False)

    @property
    def passes(self) -> pd.DataFrame:
        """What each removing pass took: `flag`, `num_instructions`, `size_bytes`, `modules`."""
        return record.passes_frame(self.flags, self.removed)

    def _repr_html_(self) -> str:
        from spvnb.views.compression import remapping_html

        count, before, after = self._losses[1]
        name = self._only or (self._source.names[0] if len(self._source.names) == 1 else None)
        return remapping_html(name, count, self.flags, (before, after), self.passes, self.removed)

    def __repr__(self) -> str:
        _, before, after = self._losses[1]
        head = f"<Remapping {self.flags.name}: {before:,} to {after:,} bytes>"
        passes = self.passes
        return f"{head}\n{passes.to_string(index=False)}" if len(passes) else head


def warn_of_refusals(errors: list[SpirvError], total: int) -> None:
    if errors:
        count = f"{len(errors):,} of {total:,} modules"
        message = f"{count} could not be remapped (see .errors), such as {errors[0]}"
        warnings.warn(message, SpirvWarning, stacklevel=3)
