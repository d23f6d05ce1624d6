"""Numbering the distinct values of an integer column, without the GIL."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.decoder import Indices
from spvnb.parallel import kernel

Keys = NDArray[np.int64]
SKIP = -1
"""The key, and the code, of an item that is left out."""


class Distinct(NamedTuple):
    codes: Indices
    """For each item, the number of its key; keys are numbered as they first appear."""
    firsts: Indices
    """For each number, the first item that has it."""


def distinct(keys: Keys) -> Distinct:
    codes, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    done = found = 0
    size = min(1 << 14, 4 << len(keys).bit_length())
    while done < len(keys):  # a small table stays in the cache, so it grows only when it must
        table = np.full((size, 2), SKIP, np.int64)
        done, found = _number(keys, done, found, table, codes, firsts)
        size *= 8
    return Distinct(codes, firsts[:found].copy())


@kernel
def _number(
    keys: Keys, done: int, found: int, table: Keys, codes: Indices, firsts: Indices
) -> tuple[int, int]:
    """Enter the keys found so far, then go on from `done` until the table is half full."""
    mask, known = len(table) - 1, found
    for turn in range(done - known, len(keys)):
        again = turn < done
        item = firsts[turn - done + known] if again else turn
        key = keys[item]
        mixed = (key ^ key >> 29) * -0x61C8864680B583EB
        row = (mixed >> 32) & mask
        while table[row, 0] != key and table[row, 0] != SKIP:
            row = (row + 1) & mask
        if key == SKIP or table[row, 0] == key:
            codes[item] = table[row, 1]
        elif again:
            table[row, 0], table[row, 1] = key, codes[item]
        elif 2 * found > mask:
            return turn, found
        else:
            table[row, 0], table[row, 1] = key, found
            codes[item], firsts[found] = found, item
            found += 1
    return len(keys), found
