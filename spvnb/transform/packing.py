"""How small sets of modules get under general-purpose compressors."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads, stream_threads
from spvnb.support.progress import with_progress
from spvnb.transform.codecs import UNPACKED, Builtin, Codecs, Own, checked_codecs
from spvnb.transform.flags import Remap
from spvnb.transform.request import Request

COLUMNS = ("form", "codec", "size_bytes", "share")
"""Those of the table, after the ones that it is grouped by."""
_STEP_BYTES = 1 << 19
"""What a compressor takes between two chances to stop: under a second for the slowest."""

Sizes = NDArray[np.int64]


class _Form(NamedTuple):
    """The modules in one form, group after group."""

    binaries: list[bytes]
    groups: list[int]
    starts: list[int]
    """Where each group begins, then the number of modules."""
    sizes: Sizes
    """Each group's bytes."""


def sizes_frame(
    batches: Sequence[Batch],
    codecs: Codecs,
    flags: Remap | int,
    together: bool,
    labels: pd.DataFrame | None,
) -> tuple[pd.DataFrame, dict[str, SpirvError]]:
    """A row per group, form and codec, and by name the errors of the modules that no form counts.

    `labels` has a row for each module, with the columns to group by.
    """
    chosen = checked_codecs(codecs)
    passes = {"raw": Remap.NONE, "stripped": Remap.STRIP, "remapped": flags}
    requests = [Request.checked(each) for each in passes.values()]
    parts = map_threads(partial(_binaries, requests), batches, "Remapping")
    refused = {name: error for _, errors in parts for name, error in errors.items()}
    kept = np.array([name not in refused for batch in batches for name in batch.names], np.bool_)
    groups, keys = _groups(labels, kept)
    forms = [
        _grouped([data for part, _ in parts for data in part[at]], groups, len(keys))
        for at in range(len(requests))
    ]

    sizes = _packed_sizes(forms, list(chosen.values()), together)
    whole = np.where(sizes[:, :1, :1], sizes[:, :1, :1], np.nan)
    group, form, codec = np.indices(sizes.shape).reshape(3, -1)
    columns = (
        pd.Categorical.from_codes(form, pd.Index(list(passes), dtype=STR), True),
        pd.Categorical.from_codes(codec, pd.Index([UNPACKED, *chosen], dtype=STR), True),
        sizes.ravel(),
        (sizes / whole).ravel(),
    )
    table = keys.iloc[group].reset_index(drop=True)
    return pd.DataFrame(dict(table.items()) | dict(zip(COLUMNS, columns, strict=True))), refused


def _binaries(
    requests: Sequence[Request], batch: Batch
) -> tuple[list[list[bytes]], dict[str, SpirvError]]:
    """For each request, the binaries of the modules that none refuses."""
    runs = [request.run(batch) for request in requests]
    refused = {str(error.source): error for run in runs for error in run.errors}
    forms = [
        [run.batch.to_bytes(at) for at, name in enumerate(run.batch.names) if name not in refused]
        for run in runs
    ]
    return forms, refused


def _groups(labels: pd.DataFrame | None, kept: NDArray[np.bool_]) -> tuple[Sizes, pd.DataFrame]:
    """The group of each module that is kept, and a row of labels for each group."""
    if labels is None:
        return np.zeros(kept.sum(), np.int64), pd.DataFrame(index=[0])
    labels = labels[kept]
    groups = labels.groupby(list(labels.columns), dropna=False, observed=True).ngroup()
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return numbers, labels.iloc[firsts]


def _grouped(binaries: list[bytes], groups: Sizes, num_groups: int) -> _Form:
    order = np.argsort(groups, kind="stable")
    binaries, groups = [binaries[at] for at in order], groups[order]
    starts = np.searchsorted(groups, np.arange(num_groups + 1))
    sizes = np.diff(np.cumsum([0, *map(len, binaries)])[starts])
    return _Form(binaries, groups.tolist(), starts.tolist(), sizes)


def _packed_sizes(forms: list[_Form], codecs: list[Builtin | Own], together: bool) -> Sizes:
    """By group, form and codec, with the unpacked size as codec 0."""
    sizes = np.zeros((len(forms[0].sizes), len(forms), 1 + len(codecs)), np.int64)
    steps = int(forms[0].sizes.sum()) // _STEP_BYTES + 1
    threaded: list[Iterator[None]] = []
    own: list[Iterator[None]] = []
    for row, form in enumerate(forms):
        sizes[:, row, 0] = form.sizes
        for column, codec in enumerate(codecs, 1):
            out = sizes[:, row, column]
            if isinstance(codec, Own):
                own.append(_pack_own(form, codec, together, steps, out))
            else:
                threaded.append(
                    (_pack_together if together else _pack_each)(form, codec, steps, out)
                )
    for _ in with_progress(range(steps), "Compressing", "steps"):
        list(stream_threads(next, threaded))
        for packer in own:  # A user's function may not be safe on threads.
            next(packer)
    return sizes


def _shares(form: _Form, steps: int) -> Iterator[range]:
    """`steps` runs of modules, of about equal size."""
    ends = np.cumsum([0, *map(len, form.binaries)])
    bounds = np.searchsorted(ends, np.linspace(0, ends[-1], steps + 1))
    return (range(start, stop) for start, stop in pairwise(bounds))


def _pack_each(form: _Form, codec: Builtin, steps: int, out: Sizes) -> Iterator[None]:
    """Add to `out`, a step at a time, what each module takes alone, as in a .zip."""
    pack = codec.packer()
    for share in _shares(form, steps):
        for at in share:
            out[form.groups[at]] += len(pack(form.binaries[at]))
        yield


def _pack_together(form: _Form, codec: Builtin, steps: int, out: Sizes) -> Iterator[None]:
    """The same for one stream of each group, as in a .tar.zst."""
    for share in _shares(form, steps):
        at = share.start
        while at < share.stop:
            group = form.groups[at]
            if at == form.starts[group]:
                stream = codec.stream(int(form.sizes[group]))
            stop = min(share.stop, form.starts[group + 1])
            out[group] += len(stream.compress(b"".join(form.binaries[at:stop])))
            if stop == form.starts[group + 1]:
                out[group] += len(stream.flush())
            at = stop
        yield


def _pack_own(form: _Form, codec: Own, together: bool, steps: int, out: Sizes) -> Iterator[None]:
    """A function is no stream, so it gets a whole group in the step that reaches its end."""
    for share in _shares(form, steps):
        for at in share:
            group = form.groups[at]
            if not together:
                out[group] += codec.size_of(form.binaries[at])
            elif at + 1 == form.starts[group + 1]:
                out[group] = codec.size_of(b"".join(form.binaries[form.starts[group] : at + 1]))
        yield
