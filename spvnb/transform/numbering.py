"""New ids that give like things like numbers in different modules, whatever the old ones were.

Ids are cut into pages of 256. The first holds the common types and constants, each at a place that
its hash picks. Every other kind of result (see `kinds`) has a page that its hash picks, and counts
up in it: so the high byte of an id follows from its opcode and type, and the low byte is small.
Names pack worse than kinds do, so they number only what the other flags leave. What no flag maps
takes the lowest free ids, in order.

Drivers allocate by the bound, so the pages end at 65,536. A kind that fills its page runs on into
the next, and only what runs over the last page lies beyond.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.ir.hashing import Hashes, hash_in_order, mix
from spvnb.ir.names import naming_rows
from spvnb.support.arrays import Indices, Rows, Words
from spvnb.support.kernels import kernel
from spvnb.transform.flags import Remap
from spvnb.transform.kinds import kinds
from spvnb.transform.rewrite import BOUND, MAX_BOUND

PAGE = 256
SPAN = PAGE * PAGE
_COMMON_SALT, _PAGE_SALT = 3, 2
"""Of a few dozen, those under which the most frequent kinds got in each other's way the least."""
_BOUND_STEP = 4096
"""A bound that is rounded up to this is one that other modules have too."""
_TYPES, _COMMON, _GLOBALS, _LOCALS, _NAMED, _REST = range(6)
"""The turns in which results choose. Who comes first is never displaced."""


def renumber(batch: Batch, flags: Remap) -> Batch:
    """With no MAP flag, ids count from 1 in order of definition."""
    rows = np.flatnonzero(batch.scopes.result_id)
    modules = batch.row_modules[rows]
    wishes, turns = np.ones(len(rows), np.int32), np.full(len(rows), _REST)
    if flags & Remap.MAP_ALL:
        fits = (np.bincount(modules) < MAX_BOUND - SPAN - _BOUND_STEP)[modules]
        wishes[fits], turns[fits] = _wishes(batch, rows[fits], flags)
    ids = np.zeros(len(batch.opcodes), np.uint32)
    ids[rows] = _grant(modules, wishes, turns)
    bounds = np.ones(len(batch), np.uint32)
    np.maximum.at(bounds, modules, ids[rows] + np.uint32(1))
    paged = modules[turns != _REST]
    bounds[paged] = (bounds[paged] + _BOUND_STEP - 1) // _BOUND_STEP * _BOUND_STEP
    words = batch.words.copy()
    _write_ids(batch.definitions, batch.operand_offsets, ids, words)
    words[batch.word_starts[:-1] + BOUND] = bounds
    # Every instruction keeps its place and its shape, so there is nothing to decode again.
    swapped, padding = np.zeros_like(batch.swapped), np.zeros_like(batch.padding)
    return replace(batch, words=words, swapped=swapped, padding=padding, cache={})


@kernel
def _write_ids(definitions: Indices, offsets: Indices, ids: Words, words: Words) -> None:
    for operand in range(len(definitions)):
        if definitions[operand] >= 0:
            words[offsets[operand]] = ids[definitions[operand]]


def _wishes(batch: Batch, rows: Rows, flags: Remap) -> tuple[Rows, Rows]:
    """For each of these results, the id that it would like, and its turn."""
    every = kinds(batch)
    hashes, is_common, places = every.hashes[rows], every.is_common[rows], every.places[rows]
    is_local, is_type = batch.scopes.function[rows] != 0, batch.scopes.type_id[rows] == 0
    turns = np.where(is_common, np.where(is_type, _TYPES, _COMMON), _GLOBALS)
    turns[is_local] = _LOCALS
    picks = 1 + mix(hashes, np.where(is_common, _COMMON_SALT, _PAGE_SALT)) % (PAGE - 1)
    wishes = np.where(is_common, picks, picks * PAGE + places)

    unmapped = np.where(is_local, not flags & Remap.MAP_FUNCS, not flags & Remap.MAP_TYPES)
    wishes[unmapped], turns[unmapped] = 1, _REST
    if flags & Remap.MAP_NAMES and unmapped.any():
        names = _name_hashes(batch)[rows]
        named = unmapped & (names != 0)
        wishes[named], turns[named] = PAGE + names[named] % (SPAN - PAGE), _NAMED
    return wishes, turns


def _name_hashes(batch: Batch) -> Hashes:
    """For each row, a hash of its first name that is not empty; or 0."""
    naming, tokens = naming_rows(batch)[:-1], np.zeros(len(batch.opcodes), np.uint64)
    hashes, blank = tokens.copy(), tokens[naming >= 0]
    hashes[naming >= 0] = hash_in_order(batch, naming[naming >= 0], tokens, blank, blank != 0)
    return hashes


def _grant(modules: Indices, wishes: Rows, turns: Rows) -> Words:
    """Each takes its module's first free number from its wish upward: by turn, then in order."""
    order = np.argsort(modules.astype(np.int64) << 3 | turns, kind="stable")
    counts = np.bincount(modules)
    onward = np.zeros(int(wishes.max(initial=0)) + int(counts.max(initial=0)) + 1, np.int32)
    numbers = np.empty(len(order), np.uint32)
    _take_numbers(order, counts, wishes.astype(np.int32), onward, numbers)
    return numbers


@kernel
def _take_numbers(
    order: NDArray[np.intp], counts: NDArray[np.intp], wishes: Indices, onward: Indices, out: Words
) -> None:
    """`onward` is 0 at a free number, and at a taken one leads past more that are taken."""
    start = 0
    for count in counts:
        for at in range(start, start + count):
            free = wish = wishes[order[at]]
            while onward[free]:
                free = onward[free]
            while wish != free:
                following = onward[wish]
                onward[wish] = free
                wish = following
            onward[free], out[order[at]] = free + 1, free
        for at in range(start, start + count):
            onward[out[order[at]]] = 0
        start += count
