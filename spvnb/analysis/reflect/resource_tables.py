"""The tables of resources, members and active ranges. docs/columns.md has the columns.

What is true of a resource is worked out once, and repeated for each entry point by indexing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from spvnb.analysis.control import cfg
from spvnb.analysis.memory.parameters import parameters
from spvnb.analysis.memory.pointer_flow import SELECTED
from spvnb.analysis.reflect import members as flat
from spvnb.analysis.reflect import regions
from spvnb.analysis.reflect import resources as declared
from spvnb.analysis.reflect.reflected import NAMED, Reflected
from spvnb.analysis.reflect.resources import BUFFERS, INTERFACE, KINDS, PAYLOADS
from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_or_nulls
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns, Texts
from spvnb.grammar import Op, enumerant
from spvnb.grammar.effects import ATOMIC, READ, WRITE
from spvnb.ir.decorations import DecorationColumns
from spvnb.ir.entry_points import entry_points
from spvnb.ir.folding import Folder
from spvnb.ir.layouts import ARRAY, Layouts, declared_number
from spvnb.ir.names import debug_names
from spvnb.ir.types import count_members, member_decorations
from spvnb.support.arrays import Indices, Rows, lookup, marked, numbering, spans_of_length

_INTERPOLATIONS = ("NoPerspective", "Flat", "ExplicitInterpAMD", "PerVertexKHR")
_SAMPLINGS = ("Centroid", "Sample")
_FRAGMENT = enumerant("ExecutionModel", "Fragment")


def _leading_columns(found: Reflected, listed: Rows) -> dict[str, Any]:
    """Of a table that has a row for each of these listed resources."""
    batch, picks = found.batch, found.listed.resources[listed]
    return {
        **found.entries.key_columns(batch, found.listed.entries[listed]),
        "id": id_column(batch.scopes.result_id[found.resources.rows][picks]),
        "name": debug_names(batch).column(declared.named_rows(batch, found.resources)[picks]),
        "kind": Texts(found.resources.kinds[picks], KINDS),
    }


def _last_present(decorations: DecorationColumns, names: tuple[str, ...]) -> Rows:
    """The index of the last of these names that each has as a decoration; else -1."""
    latest: Rows = np.maximum.reduce(
        [np.where(decorations.has(name), at, -1) for at, name in enumerate(names)]
    )
    return latest


def _interpolation_columns(
    found: Reflected, listed: Rows, inherited: Callable[[Rows], Rows] | None = None
) -> dict[str, Texts]:
    """A member has its own decorations, or else those of what holds it.

    A table of members gives `inherited`, which takes values by member to its rows.
    """
    batch, resources, picks = found.batch, found.resources, found.listed.resources[listed]

    def codes(names: tuple[str, ...]) -> Rows:
        own = _last_present(resources.decorations, names)[picks]
        if inherited:
            of_members = inherited(_last_present(member_decorations(batch), names))
            own = np.where(of_members < 0, own, of_members)
        return np.where(resources.are(*INTERFACE)[picks], own, -1)

    interpolations, models = codes(_INTERPOLATIONS), entry_points(batch).models
    is_smooth = resources.are("input")[picks] & (interpolations < 0)
    is_smooth &= lookup(models, found.entries.points)[found.listed.entries[listed]] == _FRAGMENT
    if not inherited:  # A block whose members have their own says nothing for them all.
        has_own = _last_present(member_decorations(batch), _INTERPOLATIONS) >= 0
        is_smooth &= count_members(batch, resources.core_rows, has_own)[picks] == 0
    interpolations[is_smooth] = len(_INTERPOLATIONS)
    return {
        "interpolation": Texts(interpolations, (*_INTERPOLATIONS, "Smooth")),
        "sampling": Texts(codes(_SAMPLINGS), _SAMPLINGS),
    }


def _semantics(batch: Batch, operands: Rows) -> Texts:
    present, codes = np.unique(operands[operands >= 0], return_inverse=True)
    picks = np.full(len(operands), -1)
    picks[operands >= 0] = codes
    return Texts(picks, strings_or_nulls(batch, present))


def array_lengths(layouts: Layouts, nodes: Indices) -> tuple[Rows, Any]:
    """The elements of each over all dimensions, or -1, and whether one is a runtime array."""
    lengths, is_runtime = np.full(len(nodes), -1.0), np.zeros(len(nodes), np.bool_)
    arrays = np.flatnonzero(layouts.nodes["form"][nodes] == ARRAY)
    lengths[arrays], current = 1, nodes[arrays]
    while len(arrays):
        level = layouts.nodes[current]
        lengths[arrays] = np.minimum(
            lengths[arrays] * np.where(level["length"] < 0, np.nan, level["length"]), 2.0**53
        )
        is_runtime[arrays] |= level["is_runtime_array"]
        deeper = (level["dimensions"] > 1) & (level["fault"] == 0)
        arrays, current = arrays[deeper], level["element"][deeper]
    return np.where(lengths < 2.0**53, lengths, -1).astype(np.int64), is_runtime


def sizes(found: Reflected) -> Rows:
    """By resource. That of a buffer is of one element of an array of blocks."""
    size, resources = found.layouts.nodes["size"], found.resources
    whole = resources.are("shared", "task_payload", "kernel_argument", *PAYLOADS)
    return np.select([resources.are(*BUFFERS), whole], [size[found.cores], size[found.nodes]], -1)


def _tensor_shapes(batch: Batch, cores: Rows, picks: Rows) -> Texts:
    """The shape of each tensor type that has one, with the specialization in force."""
    tensors = np.flatnonzero(batch.has_opcode(cores, Op.TypeTensorARM))
    tensors = tensors[batch.operand_counts(cores[tensors]) > 3]
    shapes = map(Folder(batch).value, batch.definition_at(cores[tensors], 3).tolist())
    texts = [str(list(shape)) if isinstance(shape, tuple) else "?" for shape in shapes]
    return Texts(numbering(len(cores), tensors)[picks], texts)


def resources_frame(found: Reflected) -> Columns:
    batch, resources, nodes = found.batch, found.resources, found.layouts.nodes
    listed = np.flatnonzero(~resources.are("buffer_reference")[found.listed.resources])
    picks, modes = found.listed.resources[listed], found.listed.modes[listed]
    kinds, decorations, size = batch.grammar.kinds, resources.decorations, sizes(found)
    sets, bindings = declared.slots(resources)
    descriptors = declared.descriptor_types(batch, resources)
    is_bound, is_sized = (bindings >= 0) & (descriptors >= 0), resources.are(*BUFFERS) & (size >= 0)
    lengths, is_runtime = array_lengths(found.layouts, found.nodes)
    counted = is_sized[found.listed.resources[found.uses.listed]]
    read_bytes = regions.read_bytes(found, regions.regions(found), counted)[listed]
    arguments = numbering(len(batch.opcodes), parameters(batch).rows)[resources.rows]
    firsts = lookup(parameters(batch).starts, cfg.functions(batch).at(resources.rows), 0)
    counters = declared.counter_ids(batch, resources, is_bound)

    def numbers(by_resource: Rows) -> pd.arrays.IntegerArray:
        return integer_column(by_resource[picks])

    return {
        **_leading_columns(found, listed),
        "descriptor_type": Texts(descriptors[picks], declared.DESCRIPTOR_TYPES),
        "type": found.type_texts.column(resources.type_rows[picks]),
        "block_name": debug_names(batch).column(declared.block_rows(batch, resources)[picks]),
        "set": numbers(sets),
        "binding": numbers(bindings),
        "location": numbers(decorations.values("Location")),
        "array_length": numbers(lengths),
        "size_bytes": numbers(size),
        "used": modes & NAMED != 0,
        "read_bytes": integer_column(np.where(is_sized[picks], read_bytes, -1)),
        "padding_bytes": numbers(np.where(is_sized, size - nodes["data_bytes"][found.cores], -1)),
        "runtime_stride": numbers(nodes["runtime_stride"][found.cores]),
        "runtime_array": is_runtime[picks],
        "specializable": nodes["specializable"][found.nodes][picks],
        "storage_class": Texts.enumerants(resources.storage[picks], kinds["StorageClass"]),
        "component": numbers(decorations.values("Component")),
        "built_in": Texts.enumerants(decorations.values("BuiltIn")[picks], kinds["BuiltIn"]),
        "input_attachment_index": numbers(decorations.values("InputAttachmentIndex")),
        "access": Texts(found.accesses[picks], declared.ACCESSES),
        "image_format": Texts.enumerants(
            declared.image_formats(batch, resources)[picks], kinds["ImageFormat"]
        ),
        "semantic": _semantics(batch, decorations.parameters("UserSemantic")[picks]),
        "argument": numbers(arguments - firsts * (arguments >= 0)),
        "counter_id": id_column(counters[picks]),
        "shares_binding": declared.shares_binding(resources, is_bound)[picks],
        "read": modes & READ != 0,
        "written": modes & WRITE != 0,
        "atomic": modes & ATOMIC != 0,
        **_interpolation_columns(found, listed),
        "tensor_shape": _tensor_shapes(batch, resources.core_rows, picks),
    }


def flattened(found: Reflected, *, references: bool) -> flat.Flattened:
    """The members of all that buffer references point to, or else of all the other resources."""
    resources = found.resources
    is_listed = marked(len(resources.rows), found.listed.resources)
    counts = np.maximum(found.layouts.nodes["num_members"][found.nodes], references)
    counts *= is_listed & (resources.are("buffer_reference") == references)
    locations = np.where(resources.are(*INTERFACE), resources.decorations.values("Location"), -1)
    return flat.flatten(found.layouts, found.nodes, counts, locations)


def members_frame(found: Reflected, *, references: bool = False) -> Columns:
    batch, layouts, decorations = found.batch, found.layouts, member_decorations(found.batch)
    placed, starts = flattened(found, references=references)
    chosen = found.listed.resources
    picks, listed, row_starts = spans_of_length(starts[chosen], np.diff(starts)[chosen])
    own, members = placed["layout"][picks], lookup(layouts.members["number"], placed["member"])

    # A use is of the last member that it passes, and a use of the whole is of them all.
    ranks, uses = regions.regions(found)["rank"][found.uses.places], found.uses
    direct, of_whole = np.zeros(len(picks), np.int32), np.zeros(len(chosen), np.int32)
    inside = (ranks >= 0) & (np.diff(row_starts)[uses.listed] > 0)
    np.bitwise_or.at(direct, row_starts[uses.listed[inside]] + ranks[inside], uses.modes[inside])
    np.bitwise_or.at(of_whole, uses.listed[ranks < 0], uses.modes[ranks < 0])
    parents = placed["parent"][picks]
    modes = flat.spread_modes(
        np.where(parents < 0, -1, parents - picks + np.arange(len(picks))), direct
    )
    modes |= of_whole[listed]

    def of_layout(field: str) -> Any:
        return layouts.nodes[field][own]

    def inherited(by_member: Rows) -> Rows:
        values = lookup(by_member, members)
        for depth in range(1, placed["depth"].max(initial=0) + 1):
            heirs = np.flatnonzero((placed["depth"] == depth) & (values < 0))
            values[heirs] = values[placed["parent"][heirs]]
        return values[picks]

    is_array, (shapes, strides) = of_layout("form") == ARRAY, flat.array_texts(layouts)
    built_ins = lookup(decorations.values("BuiltIn"), members)[picks]
    columns = {
        **_leading_columns(found, listed),
        "path": Texts(picks, flat.member_paths(batch, layouts, placed)),
        "depth": integer_column(placed["depth"][picks]),
        "type": found.type_texts.column(of_layout("type_row")),
        "offset": integer_column(placed["offset"][picks]),
        "size_bytes": integer_column(of_layout("size")),
        "used": modes & SELECTED != 0,
        "padding_bytes": integer_column(flat.paddings(layouts, placed)[picks]),
        "array_length": integer_column(np.where(is_array, of_layout("length"), -1)),
        "array_stride": integer_column(np.where(is_array, of_layout("stride"), -1)),
        "array_shape": Texts(own, shapes),
        "array_strides": Texts(own, strides),
        "matrix_stride": integer_column(of_layout("matrix_stride")),
        "majorness": Texts(of_layout("row_major"), ("ColMajor", "RowMajor")),
        "runtime_array": of_layout("is_runtime_array"),
        "specializable": of_layout("specializable"),
        "read": modes & READ != 0,
        "written": modes & WRITE != 0,
    }
    if references:
        strides_of_types = declared_number(
            batch, found.resources.decorations, "ArrayStride", "ArrayStrideIdEXT"
        )
        del columns["kind"]
        return columns | {"reference_stride": integer_column(strides_of_types[chosen[listed]])}
    uses_of_member = {name: columns.pop(name) for name in ("read", "written")}
    columns |= {
        "location": integer_column(placed["location"][picks]),
        "built_in": Texts.enumerants(built_ins, batch.grammar.kinds["BuiltIn"]),
        "semantic": _semantics(
            batch, lookup(decorations.parameters("UserSemantic"), members)[picks]
        ),
        **uses_of_member,
        **_interpolation_columns(found, listed, inherited),
    }
    return columns


def active_ranges_frame(found: Reflected) -> Columns:
    located = regions.regions(found)
    in_buffer = found.resources.are(*BUFFERS)[found.listed.resources[found.uses.listed]]
    listed, places, modes = regions.active_uses(found, located, in_buffer)
    distinct, codes = np.unique(places, return_inverse=True)
    paths = regions.labels(found, located, distinct)
    ranks = np.argsort(pc.sort_indices(paths).to_numpy())
    order = np.lexsort((ranks[codes], np.maximum(located["offset"][places], 0), listed))
    chosen = located[places[order]]
    return {
        **_leading_columns(found, listed[order]),
        "path": Texts(codes[order], paths),
        "offset": integer_column(chosen["offset"]),
        "size_bytes": integer_column(chosen["size"]),
        "stride": integer_column(chosen["stride"]),
        "repeats": integer_column(chosen["repeats"]),
        "read": modes[order] & READ != 0,
        "written": modes[order] & WRITE != 0,
    }
