"""A module's types as a run needs them: as arrays in registers, and as scalars in memory.

Memory that the application sees has the layout of its decorations. All other memory has OpenCL C's
in a kernel and the scalar one in a shader. A pointer or a handle is a `uint64` in a register.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spvnb.analysis.reflect.objects import Type, first_parameter, layout_objects
from spvnb.binary.batch import Batch
from spvnb.binary.numbers import format_dtype, format_name
from spvnb.execution.composites import mapped
from spvnb.execution.images.textures import ImageType
from spvnb.execution.limits import check_bytes, unsupported
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Decoration, Storage
from spvnb.grammar.opcodes import IMAGE_AND_SAMPLER_TYPES
from spvnb.ir.environment import has_32_bit_pointers, in_kernel
from spvnb.ir.index import Instruction, module_index
from spvnb.ir.layouts import EXPLICIT, FAULTS, OPENCL_C, SCALAR_BLOCK, lay_out
from spvnb.ir.semantics.values import Array, Numeric, ValueType
from spvnb.ir.types import types
from spvnb.support.errors import SpirvError

ADDRESS = np.dtype(np.uint64)
_EXPLICIT_STORAGE = (
    *(Storage.Uniform, Storage.StorageBuffer),
    *(Storage.PushConstant, Storage.PhysicalStorageBuffer),
)


@dataclass(eq=False)
class Leaf:
    """The scalars in memory that make one array of a value."""

    type: Type
    """Of one scalar."""
    dtype: np.dtype[Any]
    """In a register."""
    stored: np.dtype[Any]
    offsets: Array
    """In bytes, with the shape of the value."""
    units: dict[int, Any] = field(default_factory=dict)
    """What regions have worked out about it, by the size of their unit."""

    def __post_init__(self) -> None:
        self.end = int(self.offsets.max(initial=-self.stored.itemsize)) + self.stored.itemsize
        self.alignment = math.gcd(self.stored.itemsize, int(np.gcd.reduce(self.offsets, axis=None)))

    def at(self, offsets: Array) -> "Leaf":
        """The same again at each of these offsets."""
        return Leaf(
            self.type, self.dtype, self.stored, np.asarray(np.add.outer(offsets, self.offsets))
        )


Plan = Leaf | tuple["Plan", ...]
"""Where each part of a value lies. It is nested as the value is."""


class Types:
    """The types of one module, by id."""

    def __init__(self, batch: Batch) -> None:
        self._index, rows, whole = module_index(batch), types(batch).rows, np.zeros(1, np.intp)
        self.is_kernel = bool(in_kernel(batch, whole)[0])
        self.has_32_bit_pointers = bool(has_32_bit_pointers(batch, whole)[0])
        rules = np.repeat([OPENCL_C if self.is_kernel else SCALAR_BLOCK, EXPLICIT], len(rows))
        layouts, nodes = lay_out(batch, np.tile(rows, 2), rules, handle_size=ADDRESS.itemsize)
        made, ids = layout_objects(batch, layouts)[0], batch.scopes.result_id[rows].tolist()
        self._faults = dict(zip(ids, layouts.nodes["fault"][nodes].tolist(), strict=False))
        self._own: dict[int, Type]
        self._explicit: dict[int, Type]
        self._own, self._explicit = (
            dict(zip(ids, (made[node] for node in half.tolist()), strict=True))
            for half in np.split(nodes, 2)
        )
        self._declarations = dict(zip(ids, map(self._index.at, rows.tolist()), strict=True))
        self._plans: dict[Type, Plan] = {}
        self._value_types: dict[Type, ValueType] = {}

    def of(self, type_id: int, storage: int | None = None) -> Type:
        """With the layout that it has in a storage class."""
        if type_id not in self._own:
            raise SpirvError(f"%{type_id} is not a type")
        if self._faults[type_id]:
            raise SpirvError(f"cannot lay out %{type_id}: {FAULTS[self._faults[type_id]]}")
        return (self._explicit if storage in _EXPLICIT_STORAGE else self._own)[type_id]

    def declaration(self, of: Type) -> Instruction:
        return self._declarations[of.id]

    def name(self, of: Type) -> str:
        return self._index.type_name(of.id)

    def storage(self, pointer: Type) -> int:
        return self.declaration(pointer).words[2]

    def pointee(self, pointer: Type) -> Type:
        if pointer.form != "pointer":
            raise SpirvError(f"it needs a pointer, and is given a value of {self.name(pointer)}")
        if self.declaration(pointer).opcode != Op.TypePointer:
            raise unsupported(f"a pointer of {self._opcode_name(pointer)}")
        return self.of(self.declaration(pointer).words[3], self.storage(pointer))

    def pointer_stride(self, pointer: Type) -> int:
        """How far `OpPtrAccessChain` moves for each element."""
        stride = first_parameter(self._index.decorations(pointer.id), Decoration.ArrayStride)
        if stride is None or self.storage(pointer) not in _EXPLICIT_STORAGE:
            return self.pointee(pointer).size or 0
        return stride

    def buffer_behind(self, pointer: Type) -> Type:
        """What a pointer from outside leads to: a block, or else an array of what it points to."""
        pointee = self.pointee(pointer)
        if self.is_block(pointee) or pointee.has_runtime_array:
            return pointee
        return replace(
            pointee,
            form="array",
            element=pointee,
            members=(),
            length=None,
            size=0,
            stride=self.pointer_stride(pointer),
            is_runtime_array=True,
            has_runtime_array=True,
        )

    def is_block(self, of: Type) -> bool:
        decorations = self._index.decorations(of.id)
        return Decoration.Block in decorations or Decoration.BufferBlock in decorations

    def is_handle(self, of: Type) -> bool:
        return of.form == "opaque" and self.declaration(of).opcode in IMAGE_AND_SAMPLER_TYPES

    def is_descriptor(self, core: Type, storage: int | None) -> bool:
        """Is each element of an array of these a resource of its own?"""
        if storage in (Storage.Uniform, Storage.StorageBuffer):
            return self.is_block(core)
        return storage == Storage.UniformConstant and self.is_handle(core)

    def image_type(self, of: Type, *, as_integers: bool = False) -> ImageType:
        """Of an image, with or without a sampler. In OpenCL only its use says what it holds."""
        _, opcode, words = self.declaration(of)
        if opcode == Op.TypeSampledImage:
            _, opcode, words = self.declaration(self.of(words[2]))
        if opcode != Op.TypeImage:
            raise SpirvError(f"{self.name(of)} is not an image")
        kinds, sampled = self._index.batch.grammar.kinds, self.of(words[2])
        untyped = np.dtype(np.int64 if as_integers else np.float32)
        dtype = self._dtypes(sampled)[0] if sampled.form == "scalar" else untyped
        dim, image_format = kinds["Dim"].name_of(words[3]), kinds["ImageFormat"].name_of(words[8])
        return ImageType(dim, bool(words[5]), bool(words[6]), dtype, image_format)

    def value_type(self, of: Type) -> ValueType:
        if of not in self._value_types:
            check_bytes(of.size or 0, f"a value of {self.name(of)}")
            if of.form == "struct":
                made: ValueType = tuple(self.value_type(member.type) for member in of.members)
            elif of.element:
                length, inner = self._length(of, None), self.value_type(of.element)
                made = mapped(lambda leaf: Numeric(leaf.dtype, (length, *leaf.shape)), inner)
            else:
                made = Numeric(self._dtypes(of)[0])
            self._value_types[of] = made
        return self._value_types[of]

    def plan(self, of: Type, runtime_length: int | None = None) -> Plan:
        if of in self._plans:
            return self._plans[of]
        check_bytes(8 * (of.data_bytes // 4), f"the offsets in {self.name(of)}")
        if of.form == "struct":
            plan: Plan = tuple(
                self._moved(self.plan(member.type, runtime_length), np.array(offset))
                for member, offset in zip(of.members, self.offsets(of), strict=True)
            )
        elif of.element:
            starts = np.arange(self._length(of, runtime_length)) * self.stride(of)
            plan = self._moved(self.plan(of.element), starts)
        else:
            plan = Leaf(of, *self._dtypes(of), np.zeros((), np.int64))
        if not of.has_runtime_array:
            self._plans[of] = plan
        return plan

    def offsets(self, struct: Type) -> list[int]:
        offsets = [member.offset for member in struct.members if member.offset is not None]
        if len(offsets) < len(struct.members):
            self.value_type(struct)  # This names the member's type, if that is what has no size.
            raise SpirvError(f"a member of {self.name(struct)} has no Offset")
        return offsets

    def stride(self, sequence: Type) -> int:
        if sequence.stride is None:
            self.value_type(sequence.element or sequence)
            raise SpirvError(f"{self.name(sequence)} has no {sequence.form.title()}Stride")
        return sequence.stride

    def size(self, of: Type, runtime_length: int = 0) -> int:
        if of.has_runtime_array:
            start, stride = self.runtime_array(of)
            return start + runtime_length * stride
        if of.size is None:
            self.plan(of)
        return of.size or 0

    def runtime_array(self, of: Type) -> tuple[int, int]:
        """The offset and the stride of the runtime array that a type is, or ends in."""
        start = 0
        while of.members:
            start, of = start + self.offsets(of)[-1], of.members[-1].type
        if not of.is_runtime_array:
            raise SpirvError("a runtime array is not the last member of its block")
        return start, max(self.stride(of), 1)

    def runtime_length(self, of: Type, size: int) -> int:
        """How many elements fit in a buffer of `size` bytes."""
        start, stride = self.runtime_array(of) if of.has_runtime_array else (size, 1)
        return max(size - start, 0) // stride

    @staticmethod
    def _moved(plan: Plan, offsets: Array) -> Plan:
        moved: Plan = mapped(lambda leaf: leaf.at(offsets), plan)
        return moved

    def _length(self, sequence: Type, runtime_length: int | None) -> int:
        length = runtime_length if sequence.is_runtime_array else sequence.length
        if length is None:
            raise SpirvError(f"the length of {self.name(sequence)} is not known")
        return length

    def _dtypes(self, scalar: Type) -> tuple[np.dtype[Any], np.dtype[Any]]:
        """In a register, and in memory."""
        if self.declaration(scalar).opcode == Op.TypeBool:
            return np.dtype(np.bool_), np.dtype(np.uint32)
        if self.is_handle(scalar):
            return ADDRESS, ADDRESS
        if scalar.form == "opaque":
            raise unsupported(self._opcode_name(scalar))
        dtype = format_dtype(scalar.number_format)
        if dtype is None or dtype.kind not in "iuf" or dtype.type.__module__ != "numpy":
            raise unsupported(f"numbers of type {format_name(scalar.number_format)}")
        return ADDRESS if scalar.form == "pointer" else dtype, dtype

    def _opcode_name(self, of: Type) -> str:
        return self._index.batch.grammar.opcode_name(self.declaration(of).opcode)
