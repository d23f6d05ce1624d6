"""Array types, memory for kernels to fill, and the index arithmetic that NumPy lacks.

An index of -1 stands for "none" throughout.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, DTypeLike, NDArray

from spvnb.support.kernels import kernel

Words = NDArray[np.uint32]
Indices = NDArray[np.int32]
Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def pooled_empty(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """`np.empty` from Arrow's pool, whose huge and recycled pages fault far less than malloc's."""
    size = math.prod(shape) if isinstance(shape, tuple) else int(shape)
    if size < 1 << 14:
        return np.empty(shape, dtype)
    buffer = pa.allocate_buffer(size * np.dtype(dtype).itemsize)
    return np.frombuffer(buffer, dtype).reshape(shape)


def pooled_columns(lengths: Iterable[int], dtypes: Iterable[DTypeLike]) -> list[NDArray[Any]]:
    """Columns that live and die together, side by side, so that none wastes part of a huge page."""
    layout = [(length, np.dtype(dtype)) for length, dtype in zip(lengths, dtypes, strict=False)]
    starts = np.cumsum([0, *(length * dtype.itemsize + 63 & -64 for length, dtype in layout)])
    whole = pooled_empty(int(starts[-1]), np.uint8)
    spans = zip(starts.tolist(), layout, strict=False)
    return [whole[at : at + length * dtype.itemsize].view(dtype) for at, (length, dtype) in spans]


def unsigned(indices: NDArray[np.int32]) -> NDArray[np.uint32]:
    """For a kernel, which then need not test each index for counting from the end."""
    return indices.view(np.uint32)


def indices(values: ArrayLike) -> Indices:
    """The one integer type that kernels are compiled for."""
    return np.ascontiguousarray(values, np.int32)


def lookup(table: NDArray[Any], at: Rows, absent: int = -1) -> NDArray[Any]:
    """`table[at]`, with `absent` where `at` is -1."""
    if not len(table):
        return np.full(len(at), absent, table.dtype)
    out, bits = np.empty(np.shape(at), table.dtype), f"u{table.itemsize}"
    table, filler = np.ascontiguousarray(table), np.array([absent], table.dtype)
    _look_up(table.view(bits), indices(at).ravel(), filler.view(bits), out.ravel().view(bits))
    return out


@kernel
def _look_up(table: Rows, at: Indices, absent: Rows, out: Rows) -> None:
    """It takes bits, so that one compilation serves all types of a size."""
    assert len(at) == len(out)
    filler = absent[0]
    for item in range(len(at)):
        # A mask, as the compiler would turn a choice into a branch that cannot be predicted.
        is_absent = at[item] >> 31
        out[item] = table[np.uint32(at[item] & ~is_absent)] & ~is_absent | filler & is_absent


def sorted_set(values: NDArray[Any]) -> NDArray[Any]:
    """`np.unique`, which since NumPy 2.3 hashes integers, and takes many times as long."""
    ordered = np.sort(values)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def place_in(ordered: Rows, values: Rows) -> Indices:
    """Where each value stands in a sorted array, or -1."""
    places = np.searchsorted(ordered, values)
    places[places == len(ordered)] = -1
    return indices(np.where(lookup(ordered, places) == values, places, -1))


class Spans(NamedTuple):
    items: NDArray[np.int64]
    owners: NDArray[np.int64]
    """For each item, the number of its run."""
    starts: NDArray[np.int64]
    """Where each run starts in `items`, and where the last one ends."""

    def join(self, texts: pa.Array, separator: str) -> pa.Array:
        """One text for each run, from one for each item."""
        lists = pa.LargeListArray.from_arrays(pa.array(self.starts), texts)
        return pc.binary_join(lists, pa.scalar(separator, texts.type))


def spans_of_length(firsts: Rows, lengths: Rows) -> Spans:
    """The numbers from each of `firsts` on, `lengths` of them."""
    starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    owners = np.repeat(np.arange(len(firsts)), lengths)
    return Spans(np.arange(starts[-1]) + (firsts - starts[:-1])[owners], owners, starts)


def spans(starts: Rows, ends: Rows) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every number in these ranges, as (index of its range, number)."""
    numbers, owners, _ = spans_of_length(starts, ends - starts)
    return owners, numbers


def chain_ends(steps: Rows) -> Indices:
    """Where following `steps` from each node stops, at a node that steps to itself; -1 if never."""
    ends = indices(steps).copy()
    moving = np.flatnonzero(steps[ends] != ends)
    for _ in range(len(steps).bit_length()):  # each round doubles the distance covered
        if not len(moving):
            break
        ends[moving] = ends[ends[moving]]
        moving = moving[steps[ends[moving]] != ends[moving]]
    ends[moving] = -1
    return ends


def numbering(size: int, items: Rows) -> Indices:
    """For each number below `size`, and for -1: its place among the items, or -1."""
    places = pooled_empty(size + 1, np.int32)
    places.fill(-1)
    places[items] = np.arange(len(items), dtype=np.int32)
    places[-1] = -1
    return places


def marked(size: int, items: Rows) -> Mask:
    """For each number below `size`: is it among the items? Item -1 is passed over."""
    mask = np.zeros(size + 1, np.bool_)
    mask[items] = True
    return mask[:-1]


def agreed(size: int, owners: Rows, values: Rows) -> NDArray[np.int64]:
    """For each owner below `size`: the one value that all of its items have; else -1."""
    found = np.full(size, -1, np.int64)
    found[owners] = values
    found[owners[found[owners] != values]] = -1
    return found


def run_starts(ordered: Rows) -> NDArray[np.intp]:
    """Where each run of equal values starts."""
    is_first = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return np.flatnonzero(is_first)


def merge_bits(keys: Rows, bits: Rows) -> tuple[NDArray[np.int64], Indices]:
    """The distinct keys in order, each with the bitwise or of its eight bits."""
    packed = np.sort(keys.astype(np.int64) << 8 | bits)
    starts = run_starts(packed >> 8)
    return packed[starts] >> 8, indices(np.bitwise_or.reduceat(packed, starts) & 0xFF)
