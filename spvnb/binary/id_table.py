"""A hash table from one module's ids to numbers, sized by the module and never by its bound."""

import numpy as np
from numpy.typing import NDArray

from spvnb.parallel import subkernel

IdTable = NDArray[np.uint32]
"""Rows of (id, value). Id 0 marks a free row."""


def new_id_table(most_ids: int) -> IdTable:
    return np.empty((4 * most_ids + 4, 2), np.uint32)


@subkernel
def clear_ids(table: IdTable, most_ids: int) -> int:
    """Empty as much of the table as a module needs, and return the mask for `id_row`."""
    size = 2
    while size <= most_ids + (most_ids >> 1):
        size *= 2
    for row in range(size):
        table[row, 0] = 0
    return size - 1


@subkernel
def id_row(table: IdTable, mask: int, wanted: int) -> int:
    """The row that holds an id, or the free row where it belongs."""
    row, unused_bits = wanted & mask, wanted  # small ids, the usual ones, never collide
    while table[row, 0] != wanted and table[row, 0] != 0:
        unused_bits >>= 5
        row = (5 * row + 1 + unused_bits) & mask
    return row
