"""How many modules repeat the bytes of another, quickly enough for a summary card."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.support.arrays import Words
from spvnb.support.parallel import map_threads


def count_copies(batches: Sequence[Batch]) -> int:
    """How many `unique` would drop. Only modules whose size and sum of words repeat are hashed."""
    sketches = map_threads(_sketches, batches)
    repeats = pd.Series(np.concatenate(sketches)).duplicated(keep=False).to_numpy()
    masks = np.split(repeats, np.cumsum([len(batch) for batch in batches[:-1]]))
    digests = map_threads(lambda part: _digests(*part), list(zip(batches, masks, strict=True)))
    return int(repeats.sum()) - len(set[bytes]().union(*digests))


def _sketches(batch: Batch) -> NDArray[np.int64]:
    words = batch.words[: batch.word_starts[-1]]
    sums: Words = np.add.reduceat(words, batch.word_starts[:-1], dtype=np.uint32)
    return batch.sizes << 32 | sums


def _digests(batch: Batch, wanted: NDArray[np.bool_]) -> set[bytes]:
    return {hashlib.sha256(batch.to_bytes(at)).digest() for at in np.flatnonzero(wanted).tolist()}
