"""`Compression`: how large a corpus is raw, stripped and remapped, under several codecs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spvnb.api.remapping import Request, warn_of_refusals
from spvnb.io.loading.contents import Contents, LoadError, errors_frame
from spvnb.support.pandas_compat import lazy_copy
from spvnb.support.parallel import map_threads
from spvnb.transform.flags import Remap
from spvnb.transform.packing import UNPACKED, packed_size, parse_codec
from spvnb.views.core.html import plural

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Compression:
    """The result of `corpus.compression()`."""

    def __init__(
        self, table: pd.DataFrame, subtitle: str, errors: Sequence[LoadError] = ()
    ) -> None:
        self._table, self._subtitle, self._errors = table, subtitle, errors

    @property
    def errors(self) -> pd.DataFrame:
        """The modules that `remap` refused, which no form counts: `module`, `offset`, `message`."""
        return errors_frame(self._errors)

    @property
    def table(self) -> pd.DataFrame:
        """One row per `form` (raw, stripped, remapped) and `codec` ("none" for unpacked).

        `size_bytes` is the packed size, and `share` is that over the raw, unpacked size.
        """
        return lazy_copy(self._table)

    @property
    def sizes(self) -> pd.DataFrame:
        """The bytes of `table` as a grid: a row per form, and a column per codec."""
        return self._table.pivot(index="form", columns="codec", values="size_bytes")

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Bars of the three forms under each codec."""
        from spvnb.views.pages.compression import compression_plot

        return compression_plot(self._table, self._subtitle, ax)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.compression import compression_html

        return compression_html(self._table, self._subtitle)

    def __repr__(self) -> str:
        return f"<Compression of {self._subtitle}, in bytes>\n{self.sizes}"


def measure(
    contents: Contents, codecs: Sequence[str], flags: Remap | int, together: bool
) -> Compression:
    codecs = [codecs] if isinstance(codecs, str) else codecs
    codecs = list(dict.fromkeys([UNPACKED, *codecs]))
    for codec in codecs[1:]:
        parse_codec(codec)
    passes = {"raw": Remap.NONE, "stripped": Remap.STRIP, "remapped": flags}
    requests = [Request.checked(each) for each in passes.values()]
    forms, refused = [], {}
    for request in requests:
        remapped, errors = request.apply(contents)
        forms.append(_binaries(remapped))
        refused |= {str(error.source): error for error in errors}
    warn_of_refusals(list(refused.values()), len(contents.names), stacklevel=4)
    sizes = []
    for form in forms:
        binaries = [binary for name, binary in form.items() if name not in refused]
        sizes += map_threads(partial(packed_size, binaries, together=together), codecs)
    table = pd.DataFrame(
        {
            "form": pd.Categorical(np.repeat(list(passes), len(codecs)), list(passes), True),
            "codec": pd.Categorical(codecs * len(passes), codecs, True),
            "size_bytes": np.array(sizes, np.int64),
            "share": np.array(sizes) / (sizes[0] or np.nan),
        }
    )
    how = "packed together" if together else "packed one by one"
    subtitle = f"{plural(len(contents.names) - len(refused), 'module')}, {how}"
    if refused:
        subtitle += f" ({len(refused):,} left out, which cannot be remapped)"
    return Compression(table, subtitle, [LoadError.of(*each) for each in refused.items()])


def _binaries(contents: Contents) -> dict[str, bytes]:
    batches = contents.batches
    return {name: batch.to_bytes(at) for batch in batches for at, name in enumerate(batch.names)}
