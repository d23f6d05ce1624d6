"""`Remapping`: the record of a remap.

It holds only what was asked and the compressed bytes that went in, not their columns. The passes
are deterministic, so they run again for the tables.
"""

import warnings
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import zstandard

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.binary.series import concat_frames
from spvnb.io.loading.contents import Contents, LoadError
from spvnb.support.errors import SpirvError, SpirvWarning
from spvnb.support.pandas_compat import lazy_copy
from spvnb.support.parallel import map_threads
from spvnb.transform import record
from spvnb.transform.flags import Remap
from spvnb.transform.passes import Run, run_passes

Result = TypeVar("Result")
_EVERY_FLAG = sum(Remap)


class Request(NamedTuple):
    """What a remap is asked to do."""

    flags: Remap
    keep_names: list[str]
    dense: bool

    @classmethod
    def checked(
        cls, flags: Remap | int, keep_names: Iterable[str] = (), dense: bool = False
    ) -> "Request":
        if not isinstance(flags, int | np.integer) or not 0 <= flags <= _EVERY_FLAG:
            raise SpirvError(f"{flags!r} is not a combination of spvnb.Remap's flags")
        names = [keep_names] if isinstance(keep_names, str) else list(keep_names)
        for name in names:
            if not isinstance(name, str):
                raise SpirvError(f"keep_names takes names and patterns, not {name!r}")
        return cls(Remap(int(flags)), names, dense)

    def run(self, batch: Batch) -> Run:
        return run_passes(batch, self.flags, keep_names=self.keep_names, dense=self.dense)

    def apply(self, source: Contents) -> tuple[Contents, list[SpirvError]]:
        """The remapped modules, and the errors of those that were refused."""

        def outcome(batch: Batch) -> tuple[Batch, np.ndarray, list[SpirvError]]:
            run = self.run(batch)
            return run.batch, run.modules, run.errors

        batches, places, refused = zip(*map_threads(outcome, source.batches), strict=True)
        errors = [error for part in refused for error in part]
        extras = source.extras
        if errors:
            kept = [start + part for start, part in zip(source.starts, places, strict=False)]
            extras = extras.iloc[np.concatenate(kept)].reset_index(drop=True)
        rows = [LoadError.of(str(error.source), error) for error in errors]
        filled = [batch for batch in batches if len(batch)] or [batches[0]]
        return Contents(filled, extras, [*source.errors, *rows]), errors


class _Shelved(NamedTuple):
    """A batch as compressed bytes by name, so that one module can be had without the rest."""

    binaries: dict[str, bytes]
    headers: str | None

    @classmethod
    def of(cls, batch: Batch) -> "_Shelved":
        pack = zstandard.ZstdCompressor(level=1).compress
        # The compressor's result keeps the room of its worst case, which a copy gives back.
        packed = (bytes(memoryview(pack(batch.to_bytes(at)))) for at in range(len(batch)))
        return cls(dict(zip(batch.names, packed, strict=True)), batch.headers)

    def batch(self) -> Batch:
        binaries = list(map(zstandard.ZstdDecompressor().decompress, self.binaries.values()))
        return decode(list(self.binaries), binaries, self.headers)[0]


class Remapping:
    """What `remap` did to a module or a corpus; its result has this as `remapping`."""

    def __init__(self, request: Request, inputs: list[_Shelved]) -> None:
        self.flags = request.flags
        """The passes that were asked for."""
        self._request, self._inputs = request, inputs

    @classmethod
    def _of(cls, request: Request, source: Contents) -> "Remapping":
        return cls(request, map_threads(_Shelved.of, source.batches))

    def _of_module(self, name: str) -> "Remapping":
        binaries, headers = next(part for part in self._inputs if name in part.binaries)
        return Remapping(self._request, [_Shelved({name: binaries[name]}, headers)])

    def _each(self, read: Callable[[Run], Result]) -> list[Result]:
        return map_threads(lambda part: read(self._request.run(part.batch())), self._inputs)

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
        return lazy_copy(self._ids)

    @property
    def removed(self) -> pd.DataFrame:
        """One row per removed instruction, by its `module` and old `position`.

        Further columns: the `flag` that removed it, `opcode`, `result_id` and `size_bytes`.
        """
        return lazy_copy(self._losses[0])

    @property
    def passes(self) -> pd.DataFrame:
        """What each removing pass took: `flag`, `num_instructions`, `size_bytes`, `modules`."""
        return record.passes_frame(self.flags, self.removed)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.compression import remapping_html

        count, before, after = self._losses[1]
        names = [name for part in self._inputs for name in part.binaries]
        name = names[0] if len(names) == 1 else None
        return remapping_html(name, count, self.flags, (before, after), self.passes, self.removed)

    def __repr__(self) -> str:
        _, before, after = self._losses[1]
        asked = f"{self.flags.name}{', dense' * self._request.dense}"
        head = f"<Remapping {asked}: {before:,} to {after:,} bytes>"
        passes = self.passes
        return f"{head}\n{passes.to_string(index=False)}" if len(passes) else head


def warn_of_refusals(errors: list[SpirvError], total: int, stacklevel: int = 3) -> None:
    if errors:
        count = f"{len(errors):,} of {total:,} modules"
        message = f"{count} could not be remapped (see .errors), such as {errors[0]}"
        warnings.warn(message, SpirvWarning, stacklevel=stacklevel)
