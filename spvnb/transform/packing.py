"""How small sets of modules get under general-purpose compressors."""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import zstandard

from spvnb.binary.batch import Batch
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads, stream_threads
from spvnb.support.progress import with_progress
from spvnb.transform.flags import Remap
from spvnb.transform.request import Request

UNPACKED = "none"
_LEVELS = {"zlib": range(1, 10), "zstd": range(1, 23)}
_STEP_BYTES = 1 << 19
"""What a compressor takes between two chances to stop: under a second for the slowest."""


def _parse_codec(codec: str) -> tuple[str, int]:
    """The family and level of a name such as "zstd-19"."""
    found = re.fullmatch(r"(zlib|zstd)-([0-9]{1,2})", codec)
    if not found or int(found[2]) not in _LEVELS[found[1]]:
        raise SpirvError(f"there is no codec {codec!r}; there are zlib-1 to 9 and zstd-1 to 22")
    return found[1], int(found[2])


def sizes_frame(
    batches: Sequence[Batch], codecs: Sequence[str], flags: Remap | int, together: bool
) -> tuple[pd.DataFrame, dict[str, SpirvError]]:
    """A row per form and codec, and by name the errors of the modules that no form counts."""
    codecs = list(dict.fromkeys([UNPACKED, *([codecs] if isinstance(codecs, str) else codecs)]))
    compressors = [_parse_codec(codec) for codec in codecs[1:]]
    passes = {"raw": Remap.NONE, "stripped": Remap.STRIP, "remapped": flags}
    requests = [Request.checked(each) for each in passes.values()]
    parts = map_threads(partial(_forms, requests), batches, "Remapping")
    refused = {name: error for _, errors in parts for name, error in errors.items()}
    forms = [[data for part, _ in parts for data in part[at]] for at in range(len(requests))]

    steps = sum(map(len, forms[0])) // _STEP_BYTES + 1
    pack = _pack_together if together else _pack_each
    packers = [pack(form, *each, steps) for form in forms for each in compressors]
    packed = np.zeros(len(packers), np.int64)
    for _ in with_progress(range(steps), "Compressing", "steps"):
        packed += np.fromiter(stream_threads(next, packers), np.int64)
    sizes = np.c_[[sum(map(len, form)) for form in forms], packed.reshape(len(forms), -1)].ravel()
    table = {
        "form": pd.Categorical(
            np.repeat(list(passes), len(codecs)), pd.Index(list(passes), dtype=STR), True
        ),
        "codec": pd.Categorical(codecs * len(passes), pd.Index(codecs, dtype=STR), True),
        "size_bytes": sizes,
        "share": sizes / (sizes[0] or np.nan),
    }
    return pd.DataFrame(table), refused


def _forms(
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


def _shares(binaries: list[bytes], steps: int) -> Iterator[list[bytes]]:
    """`steps` runs of modules, of about equal size."""
    ends = np.cumsum([0, *map(len, binaries)])
    bounds = np.searchsorted(ends, np.linspace(0, ends[-1], steps + 1))
    return (binaries[start:stop] for start, stop in pairwise(bounds))


def _pack_each(binaries: list[bytes], family: str, level: int, steps: int) -> Iterator[int]:
    """The bytes that each step adds when every module is packed alone, as in a .zip."""
    pack = (
        zstandard.ZstdCompressor(level).compress
        if family == "zstd"
        else partial(zlib.compress, level=level)
    )
    return (sum(len(pack(data)) for data in share) for share in _shares(binaries, steps))


def _pack_together(binaries: list[bytes], family: str, level: int, steps: int) -> Iterator[int]:
    """The bytes that each step adds to one stream, as in a .tar.zst."""
    size = sum(map(len, binaries))
    stream = (
        zstandard.ZstdCompressor(level).compressobj(size)
        if family == "zstd"
        else zlib.compressobj(level)
    )
    for step, share in enumerate(_shares(binaries, steps), 1):
        packed = stream.compress(b"".join(share)) + (stream.flush() if step == steps else b"")
        yield len(packed) if binaries else 0
