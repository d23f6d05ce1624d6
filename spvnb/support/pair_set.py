"""A set of pairs of integers that a kernel can add to. Pairs are numbered as they come."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.support.arrays import Indices, pooled_empty
from spvnb.support.kernels import subkernel


class PairSet(NamedTuple):
    firsts: NDArray[np.int64]
    seconds: NDArray[np.int64]
    slots: Indices
    """A hash table of the pairs' numbers; -1 where it is free."""
    size: NDArray[np.int64]
    """How many pairs there are, in an array so that a kernel can change it."""


def new_pair_set(capacity: int) -> PairSet:
    slots = pooled_empty(2 << capacity.bit_length(), np.int32)
    slots.fill(-1)
    firsts, seconds = pooled_empty((2, capacity), np.int64)
    return PairSet(firsts, seconds, slots, np.zeros(1, np.int64))


def contents(pairs: PairSet) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return pairs.firsts[: pairs.size[0]].copy(), pairs.seconds[: pairs.size[0]].copy()


@subkernel
def has_space(pairs: PairSet, count: Any) -> Any:
    return pairs.size[0] + count <= len(pairs.firsts)


@subkernel
def add_pair(pairs: PairSet, first: Any, second: Any) -> Any:
    """The pair's number, which is the former size if it is new. There must be space for it."""
    mixed = (first ^ first >> 29) * -0x61C8864680B583EB + second
    slot = (mixed ^ mixed >> 32) * -0x61C8864680B583EB >> 32 & len(pairs.slots) - 1
    while pairs.slots[slot] >= 0:
        number = np.int64(pairs.slots[slot])
        if pairs.firsts[number] == first and pairs.seconds[number] == second:
            return number
        slot = slot + 1 & len(pairs.slots) - 1
    number = pairs.size[0]
    pairs.firsts[number], pairs.seconds[number], pairs.slots[slot] = first, second, number
    pairs.size[0] += 1
    return number
