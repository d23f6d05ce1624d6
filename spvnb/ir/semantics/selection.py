"""Choosing among values and components. Past a vector's end, a read gives 0 and a write is lost."""

from typing import Any

import numpy as np

from spvnb.ir.semantics.makers import OPENCL, UNSIGNED, plain, signed
from spvnb.ir.semantics.values import Array


def _shuffle(a: Array, b: Array, *components: int) -> Array:
    size = len(a)
    if max(components) < size:
        return a.take(components, 0)
    result = np.zeros((len(components), max(a.shape[1], b.shape[1])), a.dtype)
    for place, at in enumerate(components):
        if at < size + len(b):
            result[place] = a[at] if at < size else b[at - size]
    return result


def _extract(vector: Array, index: Array) -> Any:
    if index.shape == (1,) and 0 <= (at := index.item()) < len(vector):
        return vector[at]
    result = np.zeros(1, vector.dtype)
    for at, component in enumerate(vector):
        result = np.where(index == at, component, result)
    return result


def _insert(vector: Array, component: Array, index: Array) -> Array:
    return np.where(index == np.arange(len(vector))[:, None], component, vector)


def _select_bits(a: Array, b: Array, c: Array) -> Any:
    x, y, mask = (each.view(UNSIGNED[a.itemsize]) for each in (a, b, c))
    return (x & ~mask | y & mask).view(a.dtype)


def _shuffle_by_mask(vector: Array, mask: Array) -> Any:
    return _extract(vector, mask & len(vector) - 1)


OPERATIONS = {
    **plain(
        "Op",
        Select=np.where,
        VectorShuffle=_shuffle,
        VectorExtractDynamic=_extract,
        VectorInsertDynamic=_insert,
        ExpectKHR=lambda value, expected: value,
    ),
    **plain(
        OPENCL,
        select=lambda a, b, c: np.where(c if c.ndim == 1 else signed(c) < 0, b, a),
        bitselect=_select_bits,
        shuffle=_shuffle_by_mask,
        shuffle2=lambda a, b, mask: _shuffle_by_mask(np.vstack(np.broadcast_arrays(a, b)), mask),
    ),
}
