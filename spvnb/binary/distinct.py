"""Numbering the distinct values of an integer column, without the GIL."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.lanes import prefetch
from spvnb.support.arrays import Indices, Words, pooled_empty
from spvnb.support.kernels import kernel, subkernel

Keys = NDArray[np.int64]
SKIP = -1
"""The key, and the code, of an item that is left out."""
_AHEAD = 24


class Distinct(NamedTuple):
    codes: Indices
    """For each item, the number of its key; keys are numbered as they first appear."""
    firsts: Indices
    """For each number, the first item that has it."""


def distinct(keys: Keys) -> Distinct:
    codes, firsts = pooled_empty(len(keys), np.int32), pooled_empty(len(keys) + 1, np.int32)
    known = pooled_empty(len(keys) + 1, np.int64)
    known[0] = SKIP  # entry n is the key with code n - 1, and a free slot holds entry 0
    done = found = 0
    expected = min(len(keys), 1 << 13)
    while done < len(keys):  # a small table stays in the cache, so it grows only when it must
        table = pooled_empty(2 << expected.bit_length(), np.uint32)
        table.fill(0)
        done, found = _number(keys, done, found, (table, known, codes, firsts))
        expected = min(found * len(keys) // done, 16 * found)
    return Distinct(codes, firsts[1 : found + 1].copy())


@subkernel
def _home(table: Words, key: Any) -> Any:
    return np.uint32((key ^ key >> 29) * -0x61C8864680B583EB >> 32) & np.uint32(len(table) - 1)


@kernel
def _number(keys: Keys, done: int, found: int, state: tuple[Any, ...]) -> tuple[int, int]:
    """Enter the keys found so far, then go on from `done` until the table is half full."""
    table, known, codes, firsts = state
    mask, large = np.uint32(len(table) - 1), len(table) > 1 << 15
    for earlier in range(1, found + 1):
        slot = _home(table, known[earlier])
        while table[slot]:
            slot = (slot + np.uint32(1)) & mask
        table[slot] = earlier
    for item in range(max(done, 0), len(keys)):
        if large and item + _AHEAD < len(keys):
            prefetch(table, _home(table, keys[item + _AHEAD]))
            prefetch(known, table[_home(table, keys[item + _AHEAD // 2])])
        key = keys[item]
        slot = _home(table, key)
        entry = np.int64(table[slot]) * (key != SKIP)
        while known[np.uint32(entry)] != key:
            if entry == 0:
                if 2 * found >= len(table):
                    return item, found
                found += 1
                table[slot], known[found], firsts[found] = found, key, item
            else:
                slot = (slot + np.uint32(1)) & mask
            entry = np.int64(table[slot])
        codes[item] = entry - 1
    return len(keys), found
