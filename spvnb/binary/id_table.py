"""A hash table from one module's ids to the rows that define them, never sized by the bound.

A slot holds `row + 1 << 32 | id`. Rows of earlier modules count as free, so nothing needs clearing.
"""

import numpy as np
from numpy.typing import NDArray

from spvnb.support.arrays import Words
from spvnb.support.kernels import Index, subkernel

IdTable = NDArray[np.int64]


def new_id_table(most_ids: int) -> IdTable:
    return np.zeros(2 << most_ids.bit_length(), np.int64)


@subkernel
def id_slot(table: IdTable, first_row: Index, wanted: Index) -> Index:
    """The slot that holds an id, or else the free one where it belongs."""
    mask = len(table) - 1
    # Small ids, the usual ones, never collide.
    slot, unused_bits = np.uint32(wanted & mask), np.int64(wanted)
    while np.uint32(table[slot]) != wanted and table[slot] >> 32 > first_row:
        unused_bits >>= 5
        slot = np.uint32(5 * slot + 1 + unused_bits & mask)
    return slot


@subkernel
def defining_row(table: IdTable, first_row: Index, wanted: Index) -> Index:
    """The row that was entered for an id, or -1."""
    entry = table[id_slot(table, first_row, wanted)] >> 32
    return entry - 1 if entry > first_row else -1


@subkernel
def enter_id(table: IdTable, first_row: Index, row: Index, result_id: Index) -> None:
    """Of two definitions the first stays."""
    slot = id_slot(table, first_row, result_id)
    if table[slot] >> 32 <= first_row:
        table[slot] = np.int64(row) + 1 << 32 | result_id


@subkernel
def enter_ids(
    table: IdTable, result_ids: Words, first_row: Index, start: Index, stop: Index
) -> None:
    """Enter the results of rows `start` to `stop`."""
    for row in range(start, stop):
        if result_ids[row]:
            enter_id(table, first_row, row, result_ids[row])


@subkernel
def forget_ids(table: IdTable, result_ids: Words, first_row: Index, stop: Index) -> None:
    """Last in, first out, so that each id is still found where it was put."""
    for row in range(np.int64(stop) - 1, np.int64(first_row) - 1, -1):
        slot = id_slot(table, first_row, result_ids[row])
        if table[slot] >> 32 == row + 1:
            table[slot] = 0
