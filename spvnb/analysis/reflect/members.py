"""The members of each resource, flattened: in declaration order, nested ones after their parent.

An array shows its first element's members. Offsets count from the start of the block.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT, joined
from spvnb.ir.layouts import STRUCT, Layouts, plus
from spvnb.ir.names import member_names
from spvnb.ir.types import types
from spvnb.support.arrays import Indices, Rows, indices, lookup, place_in, sorted_set
from spvnb.support.graphs import lineages
from spvnb.support.kernels import kernel

PLACED = np.dtype(
    [
        ("offset", np.int64),
        ("location", np.int64),
        ("extent", np.int64),  # how many bytes the struct that holds it takes, with any gap after
        ("member", np.int32),  # in `Layouts.members`; -1 stands for a whole that has no members
        ("layout", np.int32),
        ("parent", np.int32),  # or -1
        ("depth", np.int32),
    ]
)


class Flattened(NamedTuple):
    placed: NDArray[np.void]
    starts: Rows
    """By block, and one more: where its members begin."""


def flatten(layouts: Layouts, blocks: Indices, counts: Rows, locations: Rows) -> Flattened:
    """A block gets `counts` records: none, its `num_members`, or one that stands for the whole.

    Each block's first member is at the location given, unless that is -1.
    """
    starts = np.append(0, np.cumsum(counts, dtype=np.int64))
    placed = np.empty(starts[-1], PLACED)
    _flatten(layouts, indices(blocks), starts, locations.astype(np.int64), placed)
    return Flattened(placed, starts)


@kernel
def _flatten(
    layouts: Layouts, blocks: Indices, starts: Rows, locations: Rows, out: NDArray[np.void]
) -> None:
    nodes = layouts.nodes
    for block in range(len(blocks)):
        first, end = starts[block], starts[block + 1]
        if first < end:
            whole = out[first]
            whole.offset, whole.location, whole.extent, whole.depth = 0, -1, -1, 0
            whole.member, whole.layout, whole.parent = -1, blocks[block], -1
        # Each record is filled before its turn comes, by its parent.
        for at in range(first - 1, end if first < end else first - 1):
            is_block = at < first
            node = nodes[blocks[block] if is_block else out[at].layout]
            struct = nodes[node.core]
            if struct.form != STRUCT:
                continue
            while node.dimensions > 1:
                node = nodes[node.element]
            base, location = (
                (0, locations[block]) if is_block else (out[at].offset, out[at].location)
            )
            for index in range(struct.first_member, struct.first_member + struct.length):
                member = layouts.members[index]
                child = out[at + 1 + member.rank]
                child.member, child.layout = index, member.layout
                child.parent, child.depth = (-1, 0) if is_block else (at, out[at].depth + 1)
                child.offset = plus(base, member.offset)
                child.extent = node.stride if node.dimensions and not is_block else struct.size
                start = member.location if member.location >= 0 else location
                child.location = plus(start, member.locations_before)


def paddings(layouts: Layouts, placed: NDArray[np.void]) -> Rows:
    """The gap after each, up to the next greater offset or the end of its struct; else -1."""
    members, own = layouts.members, placed["member"]
    keys = members["struct"].astype(np.int64) << 40 | np.clip(members["offset"], -1, (1 << 40) - 1)
    ordered = sorted_set(keys[keys >= 0])
    following = np.append(ordered, -1)[place_in(ordered, keys) + 1]
    ends = lookup(np.where(following >> 40 == keys >> 40, following & (1 << 40) - 1, -1), own)
    ends = np.where(ends < 0, placed["extent"], ends)
    offsets, sizes = lookup(members["offset"], own), layouts.nodes["size"][placed["layout"]]
    is_known = (offsets >= 0) & (sizes >= 0) & (ends >= 0)
    return np.where(is_known, np.maximum(ends - offsets - sizes, 0), -1)


def given_names(batch: Batch, layouts: Layouts) -> tuple[pa.Array, Rows]:
    """By member: its debug name or null, and its index in its struct."""
    every, structs = types(batch), layouts.nodes["type_row"][layouts.members["struct"]]
    places = layouts.members["number"] - every.parts.starts[every.numbers[structs]]
    return member_names(batch, structs, places), places


def own_names(batch: Batch, layouts: Layouts) -> pa.Array:
    """By member. One with no name is `_m0`, `_m1` and so on."""
    names, places = given_names(batch, layouts)
    return pc.coalesce(names, joined("_m", pa.array(places).cast(TEXT)))


def member_paths(batch: Batch, layouts: Layouts, placed: NDArray[np.void]) -> pa.Array:
    """Such as `lights[].position`; null for a whole."""
    names = own_names(batch, layouts)
    dimensions = layouts.nodes["dimensions"][layouts.members["layout"]]
    prefixes = joined(names, pc.binary_repeat(pa.scalar("[]", TEXT), pa.array(dimensions)), ".")
    runs = lineages(indices(placed["parent"]), placed["depth"] + 1, np.arange(len(placed)))
    pieces = placed["member"][runs.items]
    is_last = runs.items == runs.owners
    chosen = pa.array(pieces + len(names) * ~is_last, mask=pieces < 0)
    return runs.join(pa.concat_arrays([names, prefixes]).take(chosen), "")


def array_texts(layouts: Layouts) -> tuple[pa.Array, pa.Array]:
    """By layout: the lengths and the strides of an array's dimensions, as `[2][3]` and `48, 16`."""
    nodes = layouts.nodes
    arrays = np.flatnonzero((nodes["dimensions"] > 0) & (nodes["fault"] == 0))
    runs = lineages(indices(nodes["element"]), nodes["dimensions"], arrays)
    outermost_first = runs.starts[runs.owners] + runs.starts[runs.owners + 1] - 1
    levels = nodes[runs.items[outermost_first - np.arange(len(runs.items))]]
    lengths, strides = (
        pa.array(levels[x], mask=levels[x] < 0).cast(TEXT) for x in ("length", "stride")
    )
    places = place_in(arrays, np.arange(len(nodes)))
    by_layout = pa.array(places, mask=places < 0)
    shapes = runs.join(joined("[", lengths.fill_null(""), "]"), "")
    return shapes.take(by_layout), runs.join(strides, ", ").take(by_layout)


def spread_modes(parents: Rows, direct: Indices) -> Indices:
    """What is done to a member is done to all of its own members, and to part of its parent."""
    modes = direct.copy()
    _spread_modes(indices(parents), modes)
    return modes


@kernel
def _spread_modes(parents: Indices, modes: Indices) -> None:
    for at in range(len(parents)):
        if parents[at] >= 0:
            modes[at] |= modes[parents[at]]
    for at in range(len(parents) - 1, -1, -1):
        if parents[at] >= 0:
            modes[parents[at]] |= modes[at]
