"""`Remapping`: the record of a remap.

It holds only what was asked and the bytes that went in, not their columns. The passes
are deterministic, so they run again for the tables.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.binary.series import concat_frames
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.remapped import remapped
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import lazy_copy
from spvnb.support.parallel import map_threads
from spvnb.transform import record
from spvnb.transform.flags import Remap
from spvnb.transform.passes import Run
from spvnb.transform.request import Request
from spvnb.views.core.saving import Savable

Result = TypeVar("Result")


class _Input(NamedTuple):
    """A batch as bytes by name, so that one module can be had without the rest."""

    binaries: dict[str, bytes]
    headers: str | None

    @classmethod
    def of(cls, batch: Batch) -> "_Input":
        return cls({name: batch.to_bytes(at) for at, name in enumerate(batch.names)}, batch.headers)

    def batch(self) -> Batch:
        return decode(list(self.binaries), list(self.binaries.values()), self.headers)[0]


class Remapping(Savable):
    """What `remap` did to a module or a corpus; its result has this as `remapping`.

    Examples
    --------
    >>> remapping = spvnb.examples()["glsl/pbr.frag.spv"].remap().remapping
    >>> remapping.passes
                flag  num_instructions  size_bytes  modules
    0          STRIP                87        1564        1
    1      DCE_FUNCS                 0           0        0
    2       DCE_VARS                 0           0        0
    3      DCE_TYPES                 0           0        0
    4  OPT_LOADSTORE                71        1060        1
    """

    def __init__(self, request: Request, inputs: list[_Input]) -> None:
        self.flags = request.flags
        """The passes that were asked for."""
        self._request, self._inputs = request, inputs

    def _of_module(self, name: str) -> "Remapping":
        binaries, headers = next(part for part in self._inputs if name in part.binaries)
        return Remapping(self._request, [_Input({name: binaries[name]}, headers)])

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

        Examples
        --------
        >>> remapping = spvnb.examples()["glsl/pbr.frag.spv"].remap().remapping
        >>> remapping.ids[["opcode", "old_id", "new_id"]].head(3)
                    opcode  old_id  new_id
        0  OpExtInstImport       1      88
        1       OpTypeVoid       2     158
        2   OpTypeFunction       3   17664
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
        from spvnb.views.core.text_tables import table_lines

        _, before, after = self._losses[1]
        asked = f"{self.flags.name}{', dense' * self._request.dense}"
        head = f"<Remapping {asked}: {before:,} to {after:,} bytes>"
        passes = self.passes
        return "\n".join([head, *(table_lines(passes, 0) if len(passes) else ())])


def remap(
    source: Contents, flags: Remap | int, keep_names: Iterable[str], dense: bool
) -> tuple[Contents, list[SpirvError], Remapping]:
    """The remapped modules, the errors of those that were refused, and the record of it."""
    request = Request.checked(flags, keep_names, dense)
    contents, errors = remapped(source, request)
    return contents, errors, Remapping(request, list(map(_Input.of, source.batches)))
