"""A hash table from one module's ids to the rows that define them, never sized by the bound.

A slot holds a row plus one. Rows of earlier modules count as free, so nothing needs clearing.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spvnb.support.kernels import subkernel

IdTable = NDArray[np.uint32]


def new_id_table(most_ids: int) -> IdTable:
    return np.zeros(2 << most_ids.bit_length(), np.uint32)


@subkernel
def id_slot(table: IdTable, result_ids: NDArray[np.uint32], first_row: Any, wanted: Any) -> Any:
    """The slot that holds an id, or else the free one where it belongs."""
    mask = len(table) - 1
    # Small ids, the usual ones, never collide.
    slot, unused_bits = np.uint32(wanted & mask), np.int64(wanted)
    while table[slot] > first_row and result_ids[np.uint32(table[slot] - 1)] != wanted:
        unused_bits >>= 5
        slot = np.uint32(5 * slot + 1 + unused_bits & mask)
    return slot


@subkernel
def enter_ids(
    table: IdTable, result_ids: NDArray[np.uint32], first_row: Any, start: Any, stop: Any
) -> None:
    """Enter the results of rows `start` to `stop`. Of two definitions the first stays."""
    for row in range(start, stop):
        if result_ids[row]:
            slot = id_slot(table, result_ids, first_row, result_ids[row])
            if table[slot] <= first_row:
                table[slot] = row + 1
