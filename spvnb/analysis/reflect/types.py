"""Types with their layouts. Each is built once, from its parts, so sharing costs nothing.

A pointer is a leaf. A matrix's stride and majorness belong to the member that holds it, so each
member has its own copy of the matrix type, and of the arrays around it.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from spvnb.analysis.reflect.declarations import Declarations, Decoration
from spvnb.binary import numbers
from spvnb.grammar import Op, enumerant
from spvnb.ir.folding import Constants
from spvnb.ir.index import Decorations, Instruction
from spvnb.support.errors import MAX_BLOCK_MEMBERS, MAX_TYPE_DEPTH

Form = Literal["scalar", "vector", "matrix", "array", "struct", "pointer", "opaque"]
_PHYSICAL_32 = enumerant("AddressingModel", "Physical32")
_OPENCL = enumerant("MemoryModel", "OpenCL")
_TOO_LARGE = 1 << 62


class Member(NamedTuple):
    name: str
    type: "Type"
    offset: int | None
    decorations: Decorations
    rank: int
    """How many members, nested ones included, come before it in its struct."""
    is_anonymous: bool


@dataclass(eq=False, repr=False, slots=True)
class Type:
    """A vector, a matrix and an array all are `length` of `element`, `stride` bytes apart."""

    id: int
    form: Form
    size: int | None = None
    """By the module's decorations; None if it lacks one."""
    data_bytes: int = 0
    """`size` without padding."""
    number_format: int = 0
    element: "Type | None" = None
    length: int | None = None
    stride: int | None = None
    members: tuple[Member, ...] = ()
    matrix_stride: int | None = None
    row_major: bool | None = None
    runtime: bool = False
    """It is a runtime array, or holds one."""
    specializable: bool = False
    """A specialization constant sets a length in it."""
    locations: int | None = 1
    depth: int = 0
    num_members: int = 0
    """At every depth, counting each array's first element only."""
    fault: str | None = None

    def peel(self) -> tuple[list["Type"], "Type"]:
        """The arrays around this type's core, outermost first, and the core."""
        arrays, core = [], self
        while core.form == "array" and core.element:
            arrays.append(core)
            core = core.element
        return arrays, core

    @property
    def is_runtime_array(self) -> bool:
        return self.form == "array" and self.length is None and self.size == 0

    def parts(self) -> list["Type"]:
        return [self.element] if self.element else [member.type for member in self.members]


def times(a: int | None, b: int | None) -> int | None:
    return None if a is None or b is None or a * b >= _TOO_LARGE else a * b


def plus(a: int | None, b: int | None) -> int | None:
    return None if a is None or b is None else a + b


def align(offset: int, alignment: int) -> int:
    return offset + -offset % max(alignment, 1)


def first(decorations: Decorations, decoration: int) -> int | None:
    """A decoration's first parameter."""
    words = decorations.get(decoration)
    return words[0] if words else None


def bottom_up(root: Type, known: Container[Type] = ()) -> list[Type]:
    """`root` and the types in it that are not `known`, once each, every one after its parts."""
    found, seen = [root], {root}
    for each in found:
        fresh = [x for x in dict.fromkeys(each.parts()) if x not in seen and x not in known]
        seen.update(fresh)
        found += fresh
    return sorted(found, key=lambda each: each.depth)


class Types:
    """A module's types by id. An id that is no type that we know is opaque and has no size."""

    def __init__(self, index: Declarations, constants: Constants) -> None:
        self._index, self._constants = index, constants
        self._types: dict[int, Type] = {}
        self._matrices: dict[tuple[Type, int | None, bool], Type] = {}
        self._implicit: dict[Type, tuple[int | None, int]] = {}
        for declared in index.all_of(*_BUILDERS):
            if index.positions.get(declared.words[1]) == declared.position:
                self._types[declared.words[1]] = _BUILDERS[declared.opcode](self, declared)

    def __getitem__(self, type_id: int) -> Type:
        if type_id in self._types:
            return self._types[type_id]
        declared = self._index.definition(type_id)
        if declared and declared.opcode in _BUILDERS:
            return Type(type_id, "opaque", fault=f"type %{type_id} is used before it is declared")
        made = Type(type_id, "opaque")
        if declared and declared.opcode in (Op.TypePointer, Op.TypeUntypedPointerKHR):
            size = 4 if self._memory_model[0] == _PHYSICAL_32 else 8
            made = Type(type_id, "pointer", size, size, numbers.int_format(8 * size, 0))
        self._types[type_id] = made
        return made

    @cached_property
    def _memory_model(self) -> list[int]:
        models = self._index.all_of(Op.MemoryModel)
        return models[0].words[1:3] if models else [0, 0]

    @property
    def is_opencl(self) -> bool:
        return self._memory_model[1] == _OPENCL

    def _scalar(self, declared: Instruction) -> Type:
        _, opcode, words = declared
        if opcode == Op.TypeBool:
            return Type(words[1], "scalar")
        format_of = numbers.int_format if opcode == Op.TypeInt else numbers.float_format
        size = (words[2] + 7) // 8
        return Type(words[1], "scalar", size, size, format_of(*words[2:4]))

    def _sequence(self, declared: Instruction) -> Type:
        _, opcode, words = declared
        element, specializable = self[words[2]], False
        length: int | None = None
        if opcode in (Op.TypeArray, Op.TypeVectorIdEXT):
            length = self._constants.count(words[3])
            specializable = self._constants.is_specializable(words[3])
        elif opcode != Op.TypeRuntimeArray:
            length = words[3]
        made = Type(
            words[1],
            "matrix" if opcode == Op.TypeMatrix else "array",
            number_format=element.number_format,
            element=element,
            length=length,
            runtime=opcode == Op.TypeRuntimeArray or element.runtime,
            specializable=specializable or element.specializable,
            locations=times(length, element.locations),
            depth=element.depth + 1,
            num_members=element.num_members,
            fault=element.fault,
        )
        if opcode in (Op.TypeVector, Op.TypeVectorIdEXT):
            made.form, made.stride = "vector", element.size
            made.locations = 2 if (times(length, element.size) or 0) > 16 else 1
        elif opcode != Op.TypeMatrix:
            decorations = self._index.decorations.get(words[1], {})
            made.stride = self._number(
                decorations, Decoration.ArrayStride, Decoration.ArrayStrideIdEXT
            )
        made.size = 0 if opcode == Op.TypeRuntimeArray else times(length, made.stride)
        made.data_bytes = _data_bytes(made)
        return _within_limits(made)

    def _number(self, decorations: Decorations, literal: int, by_id: int) -> int | None:
        if words := decorations.get(by_id):
            return self._constants.count(words[0])
        return first(decorations, literal)

    def _struct(self, declared: Instruction) -> Type:
        struct = declared.words[1]
        made = Type(struct, "struct", locations=0)
        members, last, placed = [], (0, 0), True
        for place, type_id in enumerate(declared.words[2:]):
            decorations = self._index.member_decorations.get((struct, place), {})
            part = self[type_id]
            if Decoration.MatrixStride in decorations and not part.fault:
                stride = first(decorations, Decoration.MatrixStride)
                part = self._with_matrix_layout(part, stride, Decoration.RowMajor in decorations)
            offset = self._number(decorations, Decoration.Offset, Decoration.OffsetIdEXT)
            name, rank = self._index.member_names.get((struct, place)), made.num_members
            members.append(Member(name or f"_m{place}", part, offset, decorations, rank, not name))
            if offset is None:
                placed = False
            else:
                last = max(last, (offset, _TOO_LARGE if part.size is None else part.size))
            made.data_bytes += part.data_bytes
            made.num_members += 1 + part.num_members
            made.depth = max(made.depth, part.depth + 1)
            made.runtime |= part.runtime
            made.specializable |= part.specializable
            made.fault = made.fault or part.fault
            made.locations = plus(made.locations, part.locations)
        made.members = tuple(members)
        made.size = times(1, sum(last)) if placed else None
        made.data_bytes = min(made.data_bytes, made.size or 0)
        return _within_limits(made)

    def _with_matrix_layout(self, held: Type, stride: int | None, row_major: bool) -> Type:
        key = held, stride, row_major
        if key not in self._matrices:
            arrays, made = held.peel()
            column = made.element
            if made.form != "matrix" or column is None:
                return held
            made = replace(made, matrix_stride=stride, row_major=row_major, stride=stride)
            made.size = times(column.length if row_major else made.length, stride)
            if row_major:  # a column's components are a stride apart, and columns are neighbours
                span = times(column.length, stride)
                span = span and span - (stride or 0) + (column.stride or 0)
                made.stride, made.element = column.stride, replace(column, stride=stride, size=span)
            made.data_bytes = _data_bytes(made)
            for array in reversed(arrays):
                made = replace(array, element=made, matrix_stride=stride, row_major=row_major)
                made.data_bytes = _data_bytes(made)
            self._matrices[key] = made
        return self._matrices[key]

    def implicit_layout(self, root: Type) -> tuple[int | None, int]:
        """Size and alignment where the module gives none: by OpenCL C's rules, or else std430's."""
        if root not in self._implicit:
            for each in bottom_up(root, self._implicit):
                self._implicit[each] = self._implicit_layout(each)
        return self._implicit[root]

    def _implicit_layout(self, of: Type) -> tuple[int | None, int]:
        if of.form == "opaque":
            return None, 1
        if of.form in ("scalar", "pointer"):
            return of.size or 4, of.size or 4  # Vulkan counts a Boolean as 32 bits
        if of.element:
            size, alignment = self._implicit[of.element]
            if of.form != "vector":
                return times(of.length, size and align(size, alignment)), alignment
            slots = 4 if of.length == 3 else of.length
            return times(slots if self.is_opencl else of.length, size), times(slots, size) or 1
        packed = Decoration.CPacked in self._index.decorations.get(of.id, {})
        end, widest = 0, 1
        for member in of.members:
            size, alignment = self._implicit[member.type]
            if size is None:
                return None, 1
            alignment = 1 if packed else alignment
            end, widest = align(end, alignment) + size, max(widest, alignment)
        return align(end, widest), widest


def _data_bytes(sequence: Type) -> int:
    each = sequence.element.data_bytes if sequence.element else 0
    return min(each * (sequence.length or 0), sequence.size or 0)


def _within_limits(made: Type) -> Type:
    if made.depth > MAX_TYPE_DEPTH:
        made.fault = f"types are nested over {MAX_TYPE_DEPTH} deep, which is the limit"
    elif made.num_members > MAX_BLOCK_MEMBERS:
        made.fault = f"it flattens to over {MAX_BLOCK_MEMBERS:,} members, which is the limit"
    if made.fault:  # so that counts do not go on doubling in the types that hold this one
        made.num_members = made.data_bytes = made.locations = 0
    return made


_BUILDERS = {
    **dict.fromkeys((Op.TypeBool, Op.TypeInt, Op.TypeFloat), Types._scalar),
    **dict.fromkeys((Op.TypeVector, Op.TypeVectorIdEXT, Op.TypeMatrix), Types._sequence),
    **dict.fromkeys((Op.TypeArray, Op.TypeRuntimeArray), Types._sequence),
    Op.TypeStruct: Types._struct,
}
