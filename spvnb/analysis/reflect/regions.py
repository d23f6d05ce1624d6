"""The bytes that each place covers: a layout at an offset, repeated for each index that varies."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.analysis.memory.places import ANY, Places
from spvnb.analysis.reflect.members import own_names
from spvnb.analysis.reflect.reflected import Reflected, Uses
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, joined
from spvnb.grammar.effects import READ, WRITE
from spvnb.ir.layouts import STRUCT, VECTOR, Layouts, plus, times
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    Spans,
    indices,
    lookup,
    merge_bits,
    place_in,
    sorted_set,
)
from spvnb.support.graphs import adjacency, lineages
from spvnb.support.kernels import kernel, subkernel

MAX_OVERLAPS = 1 << 16
"""How many combinations of indices are told apart to count the bytes that one buffer has read."""

REGION = np.dtype(
    [
        ("offset", np.int64),  # from the start of its block, as an array of blocks has no stride
        ("outer_stride", np.int64),  # of the outermost index that varies
        ("outer_count", np.int64),
        ("inner_extent", np.int64),  # what the other indices that vary add to one run
        ("size", np.int64),  # these three are the columns of `active_ranges`
        ("stride", np.int64),
        ("repeats", np.int64),
        ("layout", np.int32),
        ("member", np.int32),  # in `Layouts.members`, if the last step selects one; else -1
        ("rank", np.int32),  # the last member that it passes, as flattened; else -1
        ("depth", np.int32),  # below its block
        ("varies", np.bool_),
    ],
    align=True,
)


def regions(found: Reflected) -> NDArray[np.void]:
    """By place."""
    out = np.zeros(len(found.places.parents), REGION)
    _locate(found.layouts, found.nodes, found.places, out)
    return out


@kernel
def _locate(layouts: Layouts, roots: Indices, places: Places, out: NDArray[np.void]) -> None:
    nodes = layouts.nodes
    for place in range(len(out)):
        region, root = out[place], nodes[roots[places.roots[place]]]
        if places.depths[place] <= root.dimensions:
            region.layout, region.member, region.rank = root.core, -1, -1
        else:
            out[place] = out[places.parents[place]]
            whole, step = nodes[region.layout], places.steps[place]
            region.depth, region.member = region.depth + 1, -1
            if whole.form == STRUCT:
                region.member = whole.first_member + step
                member = layouts.members[region.member]
                region.layout, region.rank = member.layout, region.rank + 1 + member.rank
                region.offset = plus(region.offset, member.offset)
            elif step == ANY:
                region.layout = whole.element
                _repeat(region, whole.stride, whole.length)
            else:
                region.layout = whole.element
                region.offset = plus(region.offset, times(step, whole.stride))
        _measure(region, nodes[region.layout], nodes[nodes[region.layout].element].size)


@subkernel
def _repeat(region: np.void, stride: int, count: int) -> None:
    if region["varies"]:
        region["inner_extent"] = plus(
            region["inner_extent"], times(stride, max(count - 1, min(count, 0)))
        )
    else:
        region["varies"], region["outer_stride"], region["outer_count"] = True, stride, count


@subkernel
def _measure(region: np.void, node: np.void, element_size: int) -> None:
    """Gaps are left out at the outermost level only."""
    size = -1 if node["has_runtime_array"] else node["size"]
    stride, count = (region["outer_stride"], region["outer_count"]) if region["varies"] else (-1, 1)
    is_spread = node["form"] == VECTOR and node["stride"] != element_size  # a row-major column
    if is_spread and not region["varies"]:
        size, stride, count = element_size, node["stride"], node["length"]
    size = plus(size, region["inner_extent"])
    if count >= 0 and size == stride:
        size, stride, count = times(size, count), -1, 1
    region["size"], region["stride"], region["repeats"] = size, stride, count


def steps_to(found: Reflected, located: NDArray[np.void], places: Rows) -> Spans:
    """For each of these places, those that lead from its block down to it."""
    return lineages(found.places.parents, located["depth"], places)


def labels(found: Reflected, located: NDArray[np.void], places: Rows) -> pa.Array:
    """Such as `lights[].position`, `m[1]` and `eye.y`; empty for a whole block."""
    runs = steps_to(found, located, places)
    members, steps = located["member"][runs.items], found.places.steps[runs.items]
    forms = found.layouts.nodes["form"][located["layout"][found.places.parents[runs.items]]]
    is_letter = (forms == VECTOR) & (steps >= 0) & (steps < 4)
    names = own_names(found.batch, found.layouts).take(pa.array(members, mask=members < 0))
    names = pc.coalesce(names, pa.array(list("xyzw"), TEXT).take(pa.array(steps, mask=~is_letter)))
    dots = pa.array(["", "."], TEXT).take(indices(located["depth"][runs.items] > 1))
    numbers = pa.array(steps, mask=steps == ANY).cast(TEXT).fill_null("")
    return runs.join(pc.coalesce(joined(dots, names), joined("[", numbers, "]")), "")


def active_uses(found: Reflected, located: NDArray[np.void], chosen: Mask) -> Uses:
    """The `chosen` uses that read or write, unless a part around one is used in the same way."""
    uses, size = _rejoined(found, located, chosen), len(found.places.parents)
    modes, keys = uses.modes & (READ | WRITE), uses.listed.astype(np.int64) * size + uses.places
    kept = np.flatnonzero(modes)
    around, places, rising = np.zeros(len(kept), np.int32), uses.places[kept], np.arange(len(kept))
    while len(rising):
        places = found.places.parents[places]
        rising, places = rising[places >= 0], places[places >= 0]
        wholes = place_in(keys, uses.listed[kept[rising]].astype(np.int64) * size + places)
        around[rising] |= lookup(modes, wholes, 0)
    kept = kept[modes[kept] & ~around != 0]
    return Uses(uses.listed[kept], uses.places[kept], modes[kept])


def _rejoined(found: Reflected, located: NDArray[np.void], chosen: Mask) -> Uses:
    """The `chosen` uses. A loaded value that is taken apart entirely counts as read whole too."""
    parents, size = found.places.parents, len(found.places.parents)
    listed, places, modes = (column[chosen] for column in found.uses)
    keys, depths = listed.astype(np.int64) * size + places, located["depth"]
    parts = keys[(modes & READ != 0) & found.places.is_extracted[places]]
    for depth in range(depths[parts % size].max(initial=0), 0, -1):
        level = sorted_set(parts[depths[parts % size] == depth])
        wholes, counts = np.unique(level - level % size + parents[level % size], return_counts=True)
        wholes = wholes[counts == found.layouts.nodes["length"][located["layout"][wholes % size]]]
        keys, modes = np.append(keys, wholes), np.append(modes, np.full(len(wholes), READ))
        parts = np.append(parts, wholes[found.places.is_extracted[wholes % size]])
    keys, modes = merge_bits(keys, modes)
    return Uses(indices(keys // size), indices(keys % size), modes)


class _Overlaps(NamedTuple):
    """Reads that have gone the same way so far. A *group* stands for `weights` like elements."""

    reads: Rows
    groups: Rows
    owners: Rows
    """By group: the listed resource."""
    weights: NDArray[np.float64]


def read_bytes(found: Reflected, located: NDArray[np.void], chosen: Mask) -> Rows:
    """By listed resource: how many bytes of data its `chosen` uses read, within its size.

    A constant index and one that varies overlap, so the reads go down their paths together: the
    elements that no constant names form one group, and each that one names forms another.
    """
    nodes, size = found.layouts.nodes, len(found.listed.entries)
    kept = chosen & (found.uses.modes & READ != 0)
    listed, places = found.uses.listed[kept], found.uses.places[kept]
    paths, depths = steps_to(found, located, places), located["depth"][places]
    sizes = nodes["data_bytes"][located["layout"][places]]
    totals, is_lost = np.zeros(size), np.zeros(size, np.bool_)
    state = _Overlaps(np.arange(len(places)), listed, np.arange(size), np.ones(size))
    for depth in range(depths.max(initial=-1) + 1):
        reads, groups, owners, weights = state
        whole, ends = np.full(len(owners), -1, np.int64), depths[reads] == depth
        whole[groups[ends]] = sizes[reads[ends]]
        totals += np.bincount(owners, weights * np.maximum(whole, 0), size)
        going = whole[groups] < 0
        reads, groups = reads[going], groups[going]
        reached = paths.items[paths.starts[reads] + depth]
        wholes = nodes[located["layout"][found.places.parents[reached]]]
        state, too_many = _split(
            state._replace(reads=reads, groups=groups),
            found.places.steps[reached],
            wholes["length"],
        )
        is_lost[too_many] = True
    data_bytes = nodes["data_bytes"][found.cores[found.listed.resources]]
    return np.where(is_lost, -1, np.minimum(totals, data_bytes)).astype(np.int64)


def _split(state: _Overlaps, steps: Rows, lengths: Rows) -> tuple[_Overlaps, Rows]:
    """Take each read's next step. Also gives the owners that are given up for their overlaps."""
    reads, groups, owners, weights = state
    codes, firsts = distinct(
        groups.astype(np.int64) << 32 | distinct(steps.astype(np.int64) + 1).codes
    )
    parents, is_any = groups[firsts], steps[firsts] == ANY
    named = adjacency(len(owners), parents[~is_any], np.flatnonzero(~is_any))
    counts, lengths = np.diff(named.starts), lengths[firsts]
    shares = np.where(is_any, np.maximum(lengths - counts[parents], 0), lengths >= 0)

    varying = np.flatnonzero(steps == ANY)
    copies = np.bincount(owners[groups[varying]], counts[groups[varying]])
    too_many = np.flatnonzero(copies > MAX_OVERLAPS)
    varying = varying[~np.isin(owners[groups[varying]], too_many)]
    copied, joining = named.of_each(groups[varying])
    reads, groups = np.append(reads, reads[varying[copied]]), np.append(codes, joining)
    return _Overlaps(reads, groups, owners[parents], weights[parents] * shares), too_many
