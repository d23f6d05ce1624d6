"""Which part of its origin each pointer selects, and which parts the code reads and writes.

A *place* is an origin, or a member or element of a place, so places form a forest. An index that is
not constant, or is out of range, selects `ANY` element. Places spread along the derivations that
`pointers` finds. Where a pointer is seen as another type, it may lead anywhere in its origin.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.memory.pointer_flow import (
    EXTRACTS,
    LOSES_TYPE,
    MOVES,
    PHYSICAL,
    SELECTED,
    Flow,
    access_flow,
    derivation_flow,
)
from spvnb.analysis.memory.pointers import origins, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.ir.types import Types, pointee_types, types
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    chain_ends,
    indices,
    lookup,
    numbering,
    pooled_empty,
)
from spvnb.support.kernels import kernel, subkernel
from spvnb.support.pair_set import PairSet, add_pair, contents, has_space, new_pair_set

ANY = -1
MAX_PLACES = 1024
"""A pointer that may select more places than this may lead anywhere in their origins."""

Path = tuple[int | None, ...]
"""The indices that select a place in its origin; None for any element."""


class Roots(NamedTuple):
    """The origins to follow. Root `n` is place `n`."""

    type_rows: Indices
    """What each holds."""
    merged_depths: Indices
    """How many of its first indices count as `ANY`, as those into an array of descriptors may."""
    pointer_rows: Indices
    """The results that point to a whole root."""
    pointer_roots: Indices


class Places(NamedTuple):
    """By place. Each comes after its parent."""

    parents: Indices
    """-1 for a root."""
    steps: NDArray[np.int64]
    """Its member's or its element's index, or `ANY`."""
    roots: Indices
    depths: Indices
    is_extracted: Mask
    """Is it taken from a value that was loaded whole?"""

    def path(self, place: int) -> Path:
        steps = []
        while self.parents[place] >= 0:
            steps.append(None if self.steps[place] == ANY else int(self.steps[place]))
            place = self.parents[place]
        return tuple(steps[::-1])


class PlaceUses(NamedTuple):
    """What is done to places. A part that is selected, but never accessed, has only `SELECTED`."""

    places: Indices
    functions: Indices
    """The one that names the root. Whatever runs it runs the callees that make the access."""
    modes: Indices


class _Work(NamedTuple):
    places: PairSet
    """Each a parent and a step."""
    place_roots: Indices
    place_depths: Indices
    place_types: Indices
    is_extracted: Mask
    arrivals: PairSet
    """Each a row with a function, and a place with a flag that says that its type is lost."""
    arrivals_at: Indices
    """By row: how many it has."""
    uses: PairSet
    """Each a place, and a function with a mode."""


def place_uses(batch: Batch, roots: Roots) -> tuple[Places, PlaceUses]:
    """Through calls, and through loaded aggregates to the parts that are taken from them.

    An index that depends on specialization has its default.
    """
    places, work = _follow(batch, access_flow(batch), roots)
    used, packed = contents(work.uses)
    return places, PlaceUses(indices(used), indices(packed >> 8), indices(packed & 0xFF))


def index_path(batch: Batch, entry: int) -> Path:
    """The indices that lead to an entry of `Pointers` from its root, whatever is specialized.

    It is empty after a cast. A choice between pointers is a root of its own.
    """
    places, by_row = _local_places(batch)
    place = by_row[pointers(batch).rows[entry]]
    return places.path(place) if place >= 0 else ()


def first_members(batch: Batch, entries: Rows) -> NDArray[np.int64]:
    """The first index of each entry's `index_path`, or `ANY`."""
    places, by_row = _local_places(batch)
    steps = np.where(places.depths > 1, places.parents, np.arange(len(places.parents)))
    firsts = lookup(chain_ends(steps), by_row[pointers(batch).rows[entries]])
    return np.where(lookup(places.depths, firsts, 0) > 0, lookup(places.steps, firsts), ANY)


def may_overlap(batch: Batch, entries: Rows, path: Path) -> Mask:
    """For each entry: may its `index_path` and this path share a part, if they have one root?

    Entry -1 selects the whole root.
    """
    places, by_row = _local_places(batch)
    selected = by_row[lookup(pointers(batch).rows, entries)]
    codes, firsts = distinct(selected.astype(np.int64) + 1)
    current = selected[firsts]
    depths, overlaps = lookup(places.depths, current, 0), np.ones(len(current), np.bool_)
    for depth in range(depths.max(initial=0), 0, -1):
        deep = np.flatnonzero(depths >= depth)
        if depth <= len(path) and path[depth - 1] is not None:
            steps = places.steps[current[deep]]
            overlaps[deep] &= (steps == ANY) | (steps == path[depth - 1])
        current[deep] = places.parents[current[deep]]
    return overlaps[codes]


@per_batch
def _local_places(batch: Batch) -> tuple[Places, Indices]:
    parents = origins(batch).parents
    rows = pointers(batch).rows[parents == np.arange(len(parents))]
    roots = Roots(pointee_types(batch, rows), np.zeros_like(rows), rows, indices(range(len(rows))))
    places, work = _follow(batch, derivation_flow(batch), roots)
    arrived, selected = contents(work.arrivals)
    return places, indices(
        np.append(selected >> 1, -1)[numbering(len(batch.opcodes), arrived >> 32)]
    )


def _follow(batch: Batch, flow: Flow, roots: Roots) -> tuple[Places, _Work]:
    every, capacity = types(batch), len(roots.type_rows) + len(roots.pointer_rows) + len(flow.edges)
    root_types = every.numbers[roots.type_rows]
    while True:
        by_place = pooled_empty((3, capacity), np.int32)
        arrivals_at = pooled_empty(len(batch.opcodes), np.int32)
        arrivals_at.fill(0)
        places, arrivals, uses = (new_pair_set(capacity) for _ in range(3))
        extracted = np.zeros(capacity, np.bool_)
        work = _Work(
            places, by_place[0], by_place[1], by_place[2], extracted, arrivals, arrivals_at, uses
        )
        if _spread(flow, every, roots, root_types, work):
            parents, steps = contents(places)
            own_roots, depths = by_place[:2, : len(steps)].copy()
            return Places(indices(parents), steps, own_roots, depths, extracted[: len(steps)]), work
        capacity = 4 * capacity + 256


@kernel
def _spread(flow: Flow, every: Types, roots: Roots, root_types: Indices, work: _Work) -> bool:
    """Whether there was space for it all."""
    for root in range(len(root_types)):
        add_pair(work.places, np.int64(-1), root)
        work.place_roots[root], work.place_depths[root] = root, 0
        work.place_types[root] = root_types[root]
    for seed in range(len(roots.pointer_rows)):
        at = np.int64(roots.pointer_rows[seed]) << 32
        add_pair(work.arrivals, at, 2 * np.int64(roots.pointer_roots[seed]))
    done = 0
    while done < work.arrivals.size[0]:
        row, selected = work.arrivals.firsts[done] >> 32, work.arrivals.seconds[done]
        naming = (work.arrivals.firsts[done] & 0xFFFFFFFF) - 1
        first, end = flow.leaving.starts[row], flow.leaving.starts[row + 1]
        done += 1
        if not has_space(work.uses, np.int64(end - first + 1)):
            return False
        if first == end and naming >= 0:
            add_pair(work.uses, selected >> 1, naming << 8 | SELECTED)
        for leaving in range(first, end):
            edge = flow.edges[flow.leaving.nodes[leaving]]
            most_steps = np.int64(edge.end_step - edge.first_step + 1)
            if not has_space(work.places, most_steps) or not has_space(work.arrivals, np.int64(1)):
                return False
            function = naming if naming >= 0 else np.int64(edge.function)
            reached = _cross(edge, flow.steps, selected, every, roots.merged_depths, work)
            if edge.target >= 0:
                if work.arrivals_at[edge.target] >= MAX_PLACES:
                    reached = 2 * np.int64(work.place_roots[reached >> 1]) + 1
                known = work.arrivals.size[0]
                add_pair(work.arrivals, np.int64(edge.target) << 32 | function + 1, reached)
                work.arrivals_at[edge.target] += work.arrivals.size[0] - known
            elif function >= 0:
                add_pair(work.uses, reached >> 1, function << 8 | edge.mode | SELECTED)
    return True


@subkernel
def _cross(
    edge: Any, steps: Rows, selected: Any, every: Types, merged_depths: Indices, work: _Work
) -> Any:
    """What is selected beyond an edge: twice the place, plus one if its type is lost."""
    if selected & 1:
        return selected
    place = selected >> 1
    root, parent = np.int64(work.place_roots[place]), work.places.firsts[place]
    if edge.seen_as >= 0 and edge.seen_as != work.place_types[place]:
        return 2 * root + 1
    if edge.flags & MOVES and parent >= 0:
        if not every.is_struct[work.place_types[parent]]:
            place = _part(parent, np.int64(ANY), every, work)
        elif edge.flags & PHYSICAL:  # only a logical pointer is bound to stay in its member
            return 2 * root + 1
    for at in range(edge.first_step, edge.end_step):
        held, step = work.place_types[place], steps[at]
        if held < 0 or every.parts.starts[held] == every.parts.starts[held + 1]:
            return 2 * place + 1
        is_known = step >= 0 and not 0 <= every.lengths[held] <= step
        if every.is_struct[held] and not is_known:
            return 2 * place + 1
        if not is_known or work.place_depths[place] < merged_depths[root]:
            step = ANY
        place = _part(place, step, every, work)
        work.is_extracted[place] |= edge.flags & EXTRACTS != 0
    return 2 * place + (edge.flags & LOSES_TYPE != 0)


@subkernel
def _part(whole: Any, step: Any, every: Types, work: _Work) -> Any:
    place, held = add_pair(work.places, whole, step), work.place_types[whole]
    work.place_roots[place] = work.place_roots[whole]
    work.place_depths[place] = work.place_depths[whole] + 1
    part = every.parts.starts[held] + step * every.is_struct[held]
    work.place_types[place] = every.parts.nodes[part]
    return place
