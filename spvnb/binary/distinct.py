"""Numbering the distinct values of an integer column, without the GIL."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.decoder import Indices
from spvnb.parallel import kernel, room, subkernel

Keys = NDArray[np.int64]
SKIP = -1
"""The key, and the code, of an item that is left out."""


class Distinct(NamedTuple):
    codes: Indices
    """For each item, the number of its key; keys are numbered as they first appear."""
    firsts: Indices
    """For each number, the first item that has it."""


def distinct(keys: Keys) -> Distinct:
    codes, firsts = room(len(keys), np.int32), room(len(keys), np.int32)
    done = found = 0
    size = min(1 << 14, 4 << len(keys).bit_length())
    while done < len(keys):  # a small table stays in the cache, so it grows only when it must
        table = room(2 * size, np.int64)
        table.fill(SKIP)
        done, found = _number(keys, done, found, table, codes, firsts)
        size *= 8
    return Distinct(codes, firsts[:found].copy())


@subkernel
def _slot(table: Keys, key: Any) -> Any:
    """Where the key is or belongs; its code stands after it. SKIP finds a free slot, so SKIP."""
    mask = np.uint32(len(table) - 2)
    slot = np.uint32((key ^ key >> 29) * -0x61C8864680B583EB >> 32) & mask
    while (table[slot] != key) & (table[slot] != SKIP):
        slot = np.uint32(slot + 2) & mask
    return np.int64(slot)


@kernel
def _number(
    keys: Keys, done: int, found: int, table: Keys, codes: Indices, firsts: Indices
) -> tuple[int, int]:
    """Enter the keys found so far, then go on from `done` until the table is a third full."""
    for code in range(found):
        slot = _slot(table, keys[firsts[code]])
        table[slot], table[slot + 1] = keys[firsts[code]], code
    for item in range(max(done, 0), len(keys)):
        key = keys[item]
        slot = _slot(table, key)
        if table[slot] != key:
            if 6 * found > len(table):
                return item, found
            table[slot], table[slot + 1], firsts[found] = key, found, item
            found += 1
        codes[item] = table[slot + 1]
    return len(keys), found
