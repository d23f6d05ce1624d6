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
_AHEAD = 32
"""How many keys ahead a slot is fetched, from a table that is too large to cache."""
_SLOTS_PER_KEY = 4
"""At least. Slots are small, and a key that is not at home costs a mispredicted branch."""
_CACHED_SLOTS = 1 << 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Distinct(NamedTuple):
    codes: Indices
    """For each item, the number of its key; keys are numbered as they first appear."""
    firsts: Indices
    """For each number, the first item that has it."""


class _Table(NamedTuple):
    """A hash table of entries. Entry n is the key with code n - 1, so entry 0 is `SKIP`."""

    slots: Words
    """Entries, of which 0 marks a free slot. The length is a power of two."""
    shift: np.uint64
    """How many bits of a hash are left over when it has chosen a slot."""
    keys: Keys
    """By entry."""


def distinct(keys: Keys) -> Distinct:
    """Number the keys. Those that are `SKIP` have that code."""
    codes, firsts = pooled_empty(len(keys), np.int32), pooled_empty(len(keys), np.int32)
    known = pooled_empty(len(keys) + 1, np.int64)
    known[0] = SKIP
    done = found = 0
    expected = min(len(keys), _CACHED_SLOTS // 2 // _SLOTS_PER_KEY)
    while done < len(keys):  # a small table stays in the cache, so it grows only when it must
        bits = (_SLOTS_PER_KEY * expected - 1).bit_length()
        table = _Table(pooled_empty(1 << bits, np.uint32), np.uint64(64 - bits), known)
        table.slots.fill(0)
        done, found = _number(keys, done, found, table, Distinct(codes, firsts))
        expected = min(found * len(keys) // done + 1, 32 * found)
    return Distinct(codes, firsts[:found].copy())


@subkernel
def _home(table: _Table, key: Any) -> Any:
    return np.uint64(key) * _GOLDEN >> table.shift


@subkernel
def _slot(table: _Table, key: Any) -> Any:
    """The slot that holds a key, or else the free one where it belongs."""
    slot = _home(table, key)
    while table.slots[slot] and table.keys[table.slots[slot]] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table.slots) - 1)
    return slot


@kernel
def _number(keys: Keys, done: int, found: int, table: _Table, out: Distinct) -> tuple[int, int]:
    """Enter the keys found so far, then go on from `done` until the table has too many."""
    for entry in range(1, found + 1):
        table.slots[_slot(table, table.keys[entry])] = entry
    assert len(keys) == len(out.codes) and done >= 0
    ahead_until = len(keys) - _AHEAD if len(table.slots) > _CACHED_SLOTS else 0
    for item in range(done, len(keys)):
        if item < ahead_until:
            prefetch(table.slots, _home(table, keys[item + _AHEAD]))
        key = keys[item]
        entry = table.slots[_home(table, key)]
        if table.keys[entry] != key:  # most keys are at home, and this test is all they need
            slot = _slot(table, key)
            if key != SKIP and not table.slots[slot]:
                if _SLOTS_PER_KEY * found >= len(table.slots):
                    return item, found
                table.keys[found + 1], out.firsts[found] = key, item
                table.slots[slot] = found = found + 1
            entry = table.slots[slot]
        out.codes[item] = entry - 1
    return len(keys), found
