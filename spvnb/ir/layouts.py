"""Where the parts of a type lie in memory, for all types of a batch at once.

A *layout* is a type under one rule. A pointer is a leaf. A matrix's stride and majorness belong to
the member that holds it, so such a member has its own layouts of the matrix and of the arrays
around it. A number that is not known, or is absurdly large, is -1.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import IMAGE_AND_SAMPLER_TYPES, POINTER_TYPES, VECTOR_TYPES
from spvnb.ir.constants import is_specializable, natural_numbers
from spvnb.ir.decorations import DecorationColumns, decorations_of
from spvnb.ir.environment import has_32_bit_pointers
from spvnb.ir.folding import type_format
from spvnb.ir.types import member_decorations, types
from spvnb.support.arrays import Indices, Rows, indices, spans_of_length
from spvnb.support.errors import MAX_BLOCK_MEMBERS, MAX_TYPE_DEPTH
from spvnb.support.graphs import reach
from spvnb.support.kernels import kernel, subkernel

RULES = EXPLICIT, STD430, OPENCL_C, SCALAR_BLOCK = range(4)
"""By the module's decorations, or else by one of three standard rules."""
FORMS = ("opaque", "scalar", "pointer", "vector", "matrix", "array", "struct")
OPAQUE, SCALAR, POINTER, VECTOR, MATRIX, ARRAY, STRUCT = range(len(FORMS))
FAULTS = (
    None,
    "a type in it is used before it is declared",
    f"types are nested over {MAX_TYPE_DEPTH} deep, which is the limit",
    f"it flattens to over {MAX_BLOCK_MEMBERS:,} members, which is the limit",
)
_UNDECLARED, _TOO_DEEP, _TOO_MANY_MEMBERS = 1, 2, 3
_UNKNOWN_LAYOUT, _UNDECLARED_LAYOUT = 0, 1
_TOO_LARGE = 1 << 62

LAYOUT = np.dtype(
    [
        ("length", np.int64),  # of a vector, a matrix or an array; a struct's number of members
        ("stride", np.int64),  # from one element to the next
        ("size", np.int64),  # under explicit layout, a struct ends with its last member
        ("data_bytes", np.int64),  # the size without padding
        ("alignment", np.int64),
        ("locations", np.int64),
        ("matrix_stride", np.int64),
        ("runtime_stride", np.int64),  # of the runtime array that it is or holds
        ("type_row", np.int32),
        ("element", np.int32),
        ("core", np.int32),  # the layout without the arrays around it
        ("dimensions", np.int32),  # how many those are
        ("first_member", np.int32),
        ("num_members", np.int32),  # at every depth, counting each array's first element only
        ("depth", np.int32),
        ("number_format", np.int32),  # of its scalars, if they all have one
        ("form", np.int8),
        ("rule", np.int8),
        ("fault", np.int8),
        ("row_major", np.int8),  # 1, 0, or -1 where no matrix says
        ("is_packed", np.bool_),
        ("is_runtime_array", np.bool_),
        ("has_runtime_array", np.bool_),
        ("specializable", np.bool_),  # a specialization constant sets a length in it
    ],
    align=True,
)
MEMBER = np.dtype(
    [
        ("offset", np.int64),
        ("matrix_stride", np.int64),
        ("location", np.int64),  # its own or the nearest earlier member's decoration, or -1
        ("locations_before", np.int64),  # since that member, or else since the first
        ("number", np.int32),  # as in `Types.parts`
        ("struct", np.int32),
        ("layout", np.int32),
        ("rank", np.int32),  # how many members, nested ones included, come before it
        ("row_major", np.bool_),
    ],
    align=True,
)


class Layouts(NamedTuple):
    """Records of `LAYOUT` and of `MEMBER`, which name one another by their places here."""

    nodes: NDArray[np.void]
    members: NDArray[np.void]


def lay_out(
    batch: Batch, type_rows: Rows, rules: Rows, *, handle_size: int = -1
) -> tuple[Layouts, Indices]:
    """The layouts of these types under these rules and of all their parts, and which each has.

    The specification gives an image or a sampler no size, but an interpreter must store them.
    """
    every = types(batch)
    roots = every.numbers[type_rows]
    by_rule = [
        np.flatnonzero(reach(every.parts, roots[(rules == rule) & (roots >= 0)])) for rule in RULES
    ]
    laid, laid_rules = np.concatenate(by_rule), np.repeat(RULES, list(map(len, by_rule)))
    places = np.full((len(RULES), len(every.rows) + 1), _UNKNOWN_LAYOUT, np.int32)
    places[laid_rules, laid] = np.arange(len(laid)) + 2

    counts = np.diff(every.parts.starts)[laid]
    parts, owners, starts = spans_of_length(every.parts.starts[laid], counts)
    part_layouts = places[laid_rules[owners], every.parts.nodes[parts]]
    is_late = (every.parts.nodes[parts] < 0) & (every.numbers[every.part_rows[parts]] >= 0)
    part_layouts[is_late] = _UNDECLARED_LAYOUT
    is_member = every.is_struct[laid][owners]
    declared = _declared_layouts(batch, laid, laid_rules)
    if handle_size > 0:
        handles = np.flatnonzero(batch.has_opcode(every.rows[laid], *IMAGE_AND_SAMPLER_TYPES)) + 2
        declared["size"][handles] = declared["alignment"][handles] = handle_size
    declared["element"][owners[~is_member] + 2] = part_layouts[~is_member]
    declared["first_member"][2:] = np.append(0, np.cumsum(is_member))[starts[:-1]]
    members = _declared_members(batch, parts[is_member])
    members["struct"], members["layout"] = owners[is_member] + 2, part_layouts[is_member]

    spare = 3 * int(np.count_nonzero(members["matrix_stride"] >= 0))
    while True:
        layouts = Layouts(np.zeros(len(declared) + spare, LAYOUT), members.copy())
        layouts.nodes[: len(declared)] = declared
        if (count := _fill(layouts, len(declared))) >= 0:
            return Layouts(layouts.nodes[:count], layouts.members), indices(places[rules, roots])
        spare *= 4


def declared_number(batch: Batch, decorations: DecorationColumns, name: str, by_id: str) -> Rows:
    """The parameter of a decoration, or of its twin that takes a constant; else -1."""
    values, constants = decorations.values(name), decorations.definitions(by_id)
    if (given := constants >= 0).any():
        values[given] = natural_numbers(batch, constants[given])
    return values


def _declared_layouts(batch: Batch, laid: Rows, rules: Rows) -> NDArray[np.void]:
    """What each type says of itself, after the two layouts that stand for no type."""
    every, blank = types(batch), np.zeros(1, LAYOUT)
    unknown = "length stride size matrix_stride runtime_stride type_row element row_major"
    for name in unknown.split():
        blank[name] = -1
    blank["alignment"] = blank["locations"] = 1
    nodes = np.repeat(blank, len(laid) + 2)
    nodes["core"], nodes["fault"][_UNDECLARED_LAYOUT] = np.arange(len(nodes)), _UNDECLARED
    own, rows, decorations = nodes[2:], every.rows[laid], decorations_of(batch, every.rows)
    own["type_row"], own["rule"], own["length"] = rows, rules, every.lengths[laid]
    own["form"] = _FORMS_OF_OPCODES.take(batch.opcodes[rows])
    own["is_runtime_array"] = batch.has_opcode(rows, Op.TypeRuntimeArray)
    own["specializable"] = is_specializable(batch, every.length_rows[laid])
    own["is_packed"] = decorations.has("CPacked")[laid]
    strides = declared_number(batch, decorations, "ArrayStride", "ArrayStrideIdEXT")[laid]
    own["stride"] = np.where(own["form"] == ARRAY, strides, -1)

    counted = np.flatnonzero(batch.has_opcode(rows, Op.TypeInt, Op.TypeFloat))
    own["size"][counted] = (batch.word_at(rows[counted], 2).astype(np.int64) + 7) // 8
    own["number_format"][counted] = _number_formats(batch, rows[counted])
    pointing = np.flatnonzero(own["form"] == POINTER)
    own["size"][pointing] = sizes = np.where(has_32_bit_pointers(batch, rows[pointing]), 4, 8)
    own["number_format"][pointing] = numbers.UNSIGNED << 16 | 8 * sizes
    is_boolean = batch.has_opcode(rows, Op.TypeBool)
    own["size"][is_boolean & (rules != EXPLICIT)] = 4  # as Vulkan counts one
    is_leaf = (own["form"] == SCALAR) | (own["form"] == POINTER)
    own["data_bytes"][is_leaf] = np.maximum(own["size"][is_leaf], 0)
    own["alignment"][is_leaf] = np.maximum(own["size"][is_leaf], 1)
    return nodes


_FORMS_OF_OPCODES = np.zeros(1 << 16, np.int8)
_FORMS_OF_OPCODES[[Op.TypeBool, Op.TypeInt, Op.TypeFloat]] = SCALAR
_FORMS_OF_OPCODES[[*POINTER_TYPES]], _FORMS_OF_OPCODES[[*VECTOR_TYPES]] = POINTER, VECTOR
_FORMS_OF_OPCODES[[Op.TypeMatrix, Op.TypeArray, Op.TypeRuntimeArray]] = MATRIX, ARRAY, ARRAY
_FORMS_OF_OPCODES[Op.TypeStruct] = STRUCT


def _number_formats(batch: Batch, rows: Rows) -> Rows:
    """Of integer and float types, each distinct one worked out once."""
    second = np.where(
        batch.operand_counts(rows) > 2,
        batch.words.take(batch.offsets[rows] + 3, mode="clip").astype(np.int64) + 1,
        0,
    )
    widths = np.minimum(batch.word_at(rows, 2), 1 << 16)
    keys = (second << 17 | widths) << 1 | batch.has_opcode(rows, Op.TypeInt)
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    formats = [type_format(batch, row) for row in rows[firsts].tolist()]
    return indices(formats)[codes]


def _declared_members(batch: Batch, chosen: Rows) -> NDArray[np.void]:
    members, decorations = np.zeros(len(chosen), MEMBER), member_decorations(batch)
    members["number"] = chosen
    members["offset"] = declared_number(batch, decorations, "Offset", "OffsetIdEXT")[chosen]
    members["matrix_stride"] = decorations.values("MatrixStride")[chosen]
    members["row_major"] = decorations.has("RowMajor")[chosen]
    members["location"] = decorations.values("Location")[chosen]
    return members


@subkernel
def times(first: Any, second: Any) -> Any:
    if first < 0 or second < 0 or float(first) * float(second) >= _TOO_LARGE:
        return -1
    return first * second


@subkernel
def plus(first: Any, second: Any) -> Any:
    return -1 if first < 0 or second < 0 or first + second >= _TOO_LARGE else first + second


@subkernel
def aligned(offset: Any, alignment: Any) -> Any:
    return plus(offset, -offset % max(alignment, 1))


@kernel
def _fill(layouts: Layouts, declared: int) -> int:
    """How many layouts there are with those of matrices, or -1 if there is no space for them."""
    nodes, count = layouts.nodes, declared + 0
    for index in range(declared):
        node = nodes[index]
        if node.form == STRUCT:
            for member in layouts.members[node.first_member : node.first_member + node.length]:
                held = nodes[member.layout]
                is_matrix = nodes[held.core].form == MATRIX and not held.fault
                if node.rule == EXPLICIT and member.matrix_stride >= 0 and is_matrix:
                    if count + held.dimensions + 2 > len(nodes):
                        return -1
                    count = _lay_out_matrix(nodes, member, count)
            _fill_struct(layouts, node)
        elif node.form >= VECTOR:
            _fill_sequence(node, nodes[node.element])
        if node.depth > MAX_TYPE_DEPTH:
            node.fault = _TOO_DEEP
        elif node.num_members > MAX_BLOCK_MEMBERS:
            node.fault = _TOO_MANY_MEMBERS
        if node.fault:  # so that counts do not go on doubling in the types that hold this one
            node.num_members = node.data_bytes = node.locations = 0
    return count


@subkernel
def _fill_sequence(node: Any, element: Any) -> None:
    node.number_format, node.num_members = element.number_format, element.num_members
    node.depth, node.fault, node.alignment = element.depth + 1, element.fault, element.alignment
    node.specializable |= element.specializable
    node.locations = times(node.length, element.locations)
    if node.form == ARRAY:
        node.core, node.dimensions = element.core, element.dimensions + 1
    if node.form == VECTOR:
        node.stride = element.size
        node.locations = 2 if times(node.length, element.size) > 16 else 1
    elif node.rule != EXPLICIT:
        node.stride = aligned(element.size, element.alignment)
    node.size = times(node.length, node.stride)
    if node.form == VECTOR and node.rule != SCALAR_BLOCK:
        node.alignment = max(times(node.length + (node.length == 3), element.size), 1)
        if node.rule == OPENCL_C and node.size >= 0:
            node.size = node.alignment
    node.has_runtime_array = node.is_runtime_array or element.has_runtime_array
    if node.is_runtime_array:
        node.size, node.runtime_stride = 0 if node.rule == EXPLICIT else -1, node.stride
    _count_data(node, element)


@subkernel
def _count_data(node: Any, element: Any) -> None:
    node.data_bytes = max(min(times(node.length, element.data_bytes), node.size), 0)


@subkernel
def _fill_struct(layouts: Layouts, node: Any) -> None:
    last_offset = end = locations_before = node.locations = 0
    location, is_placed = -1, True
    for member in layouts.members[node.first_member : node.first_member + node.length]:
        held = layouts.nodes[member.layout]
        if node.rule != EXPLICIT:
            member.offset = aligned(end, 1 if node.is_packed else held.alignment)
        is_placed &= member.offset >= 0
        own_end = plus(member.offset, held.size)
        if member.offset > last_offset or (member.offset == last_offset and not -1 < own_end < end):
            last_offset, end = member.offset, own_end
        if member.location >= 0:
            location, locations_before = member.location, 0
        member.location, member.locations_before = location, locations_before
        locations_before = plus(locations_before, held.locations)
        member.rank = node.num_members
        node.num_members = min(node.num_members + 1 + held.num_members, MAX_BLOCK_MEMBERS + 1)
        node.data_bytes = min(node.data_bytes + held.data_bytes, _TOO_LARGE - 1)
        node.depth, node.fault = max(node.depth, held.depth + 1), node.fault or held.fault
        node.alignment = 1 if node.is_packed else max(node.alignment, held.alignment)
        node.locations = plus(node.locations, held.locations)
        node.specializable |= held.specializable
        if held.has_runtime_array and not node.has_runtime_array:
            node.has_runtime_array, node.runtime_stride = True, held.runtime_stride
    if is_placed:
        node.size = end if node.rule == EXPLICIT else aligned(end, node.alignment)
    node.data_bytes = max(min(node.data_bytes, node.size), 0)


@subkernel
def _lay_out_matrix(nodes: NDArray[np.void], member: Any, free: Any) -> Any:
    """Give a member copies of its arrays, matrix and column. Returns the next free place."""
    stride, source = member.matrix_stride, member.layout
    core = free + nodes[source].dimensions
    member.layout = free
    for copy in range(free, core + 2):
        nodes[copy] = nodes[source]
        source = nodes[copy].element
        nodes[copy].core = max(core, copy)
        if copy <= core:
            nodes[copy].element, nodes[copy].matrix_stride = copy + 1, stride
            nodes[copy].row_major = member.row_major
    matrix, column = nodes[core], nodes[core + 1]
    matrix.stride, matrix.size = stride, times(matrix.length, stride)
    if member.row_major:  # a column's components are a stride apart, and columns are neighbours
        matrix.stride, matrix.size = column.stride, times(column.length, stride)
        column.size = plus(times(column.length - 1, stride), column.stride)
        column.stride = stride
    for copy in range(core, free - 1, -1):
        _count_data(nodes[copy], nodes[copy + 1])
    return core + 2
