"""The variables of a module, their addresses, and finding one by what a user calls it.

An address has the number of a region in its high bits and a byte offset in the low ones. Each
variable has a number, and so has each element of an array of descriptors. Number 0 is no region.
A handle has the number of an image in its high word, and that of a sampler in its low one.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Literal, NamedTuple

import numpy as np

from spvnb.analysis.reflect.objects import ResourceKey, Type, first_parameter, reflect_module
from spvnb.analysis.reflect.reflected import reflect_all
from spvnb.analysis.reflect.resources import READ_WRITE, WRITE_ONLY
from spvnb.binary.batch import Batch
from spvnb.execution.images.samplers import Sampler, literal_sampler
from spvnb.execution.layout import Types
from spvnb.execution.limits import unsupported
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Decoration, Storage
from spvnb.ir.friendly import friendly_names
from spvnb.ir.id_lookup import find_among
from spvnb.ir.index import Decorations, Instruction, module_index
from spvnb.ir.semantics.values import Array
from spvnb.support.errors import NotFoundError, SpirvError

Scope = Literal["invocation", "workgroup", "device"]
"""Who shares one copy of a variable."""
MAX_DESCRIPTORS = 1 << 16
"""The numbers that a runtime array of descriptors reserves."""
FIRST_REFERENCE = 1 << 30
"""The numbers from here on are those of the buffers behind buffer references."""
_OWN_STORAGE = (Storage.Function, Storage.Private, Storage.Input, Storage.Output)


def handle_of(numbers: Array) -> Array:
    return np.asarray(numbers << np.uint64(32) | numbers)


@dataclass(eq=False)
class Variable:
    """An `OpVariable`, an `OpConstantSampler`, or an argument of the kernel that is run."""

    declaration: Instruction
    name: str
    storage: int | None
    """None for an argument that is no pointer."""
    type: Type
    """What one region holds, so without the arrays around a descriptor."""
    shape: tuple[int | None, ...]
    """The lengths of those arrays."""
    decorations: Decorations
    built_in: str | None
    argument: int | None
    """Its place among the arguments."""
    slot: object = None
    """Equal for variables that are the same memory or descriptor, as they have one binding."""
    sampler: Sampler | None = None
    """What a constant sampler is."""
    number: int = 0

    @property
    def id(self) -> int:
        return self.declaration.words[2]

    @property
    def scope(self) -> Scope:
        if self.storage in _OWN_STORAGE:
            return "invocation"
        return "workgroup" if self.storage == Storage.Workgroup else "device"

    @property
    def count(self) -> int:
        return math.prod(length or MAX_DESCRIPTORS for length in self.shape)

    @property
    def binding(self) -> tuple[int, int] | None:
        binding = first_parameter(self.decorations, Decoration.Binding)
        group = first_parameter(self.decorations, Decoration.DescriptorSet)
        return None if binding is None else (group or 0, binding)

    @property
    def initializer(self) -> int | None:
        """Its id."""
        _, opcode, words = self.declaration
        return words[4] if opcode == Op.Variable and len(words) > 4 else None


class Found(NamedTuple):
    variable: Variable
    member: str | None = None
    """If the key names a member of the variable's block."""


class Variables:
    def __init__(self, batch: Batch, types: Types, arguments: list[int], named: set[int]) -> None:
        """`arguments` are positions. `named` has those of all that the entry point's code names."""
        self._batch, self._types, self._index = batch, types, module_index(batch)
        self._named = named
        self.offset_bits = 22 if types.has_32_bit_pointers else 32
        self.by_position: dict[int, Variable] = {}
        self._starts, end = list[int](), 1
        places = {position: place for place, position in enumerate(arguments)}
        for position in [*arguments, *batch.rows_of(Op.Variable, Op.ConstantSampler).tolist()]:
            is_global = not batch.scopes.function[position]
            if is_global or position in named or position in places:
                variable = self._declare(self._index.at(position), places.get(position))
                self.by_position[position], variable.number = variable, end
                self._starts.append(end)
                end += variable.count
        self._all, self._end = list(self.by_position.values()), end
        if end > (1 << 32 - self.offset_bits if types.has_32_bit_pointers else FIRST_REFERENCE):
            raise unsupported(f"a module with {end - 1:,} variables and descriptors")

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._all)

    def at(self, number: int) -> tuple[Variable, int] | None:
        """The variable that has a region, and which of its elements that is."""
        if not 0 < number < self._end:
            return None
        variable = self._all[bisect_right(self._starts, number) - 1]
        return variable, number - variable.number

    def is_named(self, variable: Variable) -> bool:
        return variable.declaration.position in self._named or variable.argument is not None

    def aliases(self, variable: Variable) -> list[Variable]:
        """Those in its slot that the code names, or else itself."""
        return self._named_by_slot.get(variable.slot, [variable])

    @cached_property
    def _named_by_slot(self) -> dict[object, list[Variable]]:
        found: dict[object, list[Variable]] = {}
        for each in filter(self.is_named, self._all):
            found.setdefault(each.slot, []).append(each)
        return found

    def written_keys(self) -> list[ResourceKey]:
        """A key for each output, and each resource that is not read-only, that the code names."""
        found, keys = reflect_all(self._batch), list[ResourceKey]()
        storage = found.resources.storage
        is_written = np.isin(found.accesses, (WRITE_ONLY, READ_WRITE)) | (storage == Storage.Output)
        for position in found.resources.rows[is_written & (storage != Storage.Workgroup)].tolist():
            if (variable := self.by_position.get(position)) and self.is_named(variable):
                names = [name for name in (variable.name, variable.built_in) if name]
                finds = (key for key in names if self._claimants(key) == [Found(variable)])
                keys.append(next(finds, variable.id))
        return keys

    def first_output(self) -> Variable:
        """The one with the lowest location."""
        outputs = [
            each for each in self._all if each.storage == Storage.Output and not each.built_in
        ]
        outputs = [each for each in outputs if self.is_named(each)]
        if not outputs:
            cause = "it writes no color; give output= to show another variable"
            raise SpirvError(cause, source=self._batch.names[0])
        return min(outputs, key=lambda each: each.decorations.get(Decoration.Location, []))

    def _claimants(self, key: ResourceKey) -> list[Found]:
        """Those with the strongest claim to a key. Of these, what the code names comes first."""
        found = next((table[key] for table in self._keys if key in table), [])
        return [each for each in found if self.is_named(each.variable)] or found

    def find(self, key: ResourceKey) -> Found:
        """A resource, else a built-in, else a member of a block, else any other variable."""
        if isinstance(key, bool) or not isinstance(key, str | Integral | tuple):
            raise TypeError(f"a variable is given by its name, id or (set, binding), not {key!r}")
        if found := self._claimants(key):
            if len({each.variable.slot for each in found}) == 1:
                return found[0]
            ids = ", ".join(str(each.variable.id) for each in found[:10])
            cause = f"several variables match {key!r}; give one of their ids: {ids}"
            raise SpirvError(cause, source=self._batch.names[0])
        if isinstance(key, tuple):
            cause = f"nothing is bound to the set and binding {key!r}"
            raise NotFoundError(cause, source=self._batch.names[0])
        positions = np.array(list(self.by_position), np.intp)
        return Found(self._all[find_among(self._batch, positions, key, "variable")])

    @cached_property
    def _keys(self) -> list[dict[object, list[Found]]]:
        """From the strongest claim to the weakest."""
        own, blocks, built_ins, members = tables = [dict[object, list[Found]]() for _ in range(4)]
        for resource in reflect_module(self._batch).resources:
            variable = self.by_position.get(self._index.positions[resource.id])
            if variable is None:
                continue
            for key in {resource.id, resource.name, variable.binding} - {None}:
                own.setdefault(key, []).append(Found(variable))
            blocks.setdefault(resource.block_name, []).append(Found(variable))
            built_ins.setdefault(variable.built_in, []).append(Found(variable))
            parts = zip(variable.type.field_names, variable.type.members, strict=True)
            for name, member in () if variable.shape else parts:
                found = Found(variable, name)
                members.setdefault(name, []).append(found)
                built_ins.setdefault(self._built_in(member.decorations), []).append(found)
        return tables

    def _built_in(self, decorations: Decorations) -> str | None:
        value = first_parameter(decorations, Decoration.BuiltIn)
        return None if value is None else self._batch.grammar.kinds["BuiltIn"].name_of(value)

    def _declare(self, declaration: Instruction, argument: int | None) -> Variable:
        types, (_, _, (_, type_id, result_id, *_)) = self._types, declaration
        held, decorations = types.of(type_id), self._index.decorations(result_id)
        storage, shape = None, list[int | None]()
        if held.form == "pointer":
            storage = types.storage(held)
            is_buffer = argument is not None and storage != Storage.Function
            held = types.buffer_behind(held) if is_buffer else types.pointee(held)
            arrays, core = held.peel()
            if types.is_descriptor(core, storage):
                held, shape = core, [array.length for array in arrays]
        names = self._index.names
        name = names.get(result_id) or names.get(held.id)
        name = name or f"%{friendly_names(self._batch).of(result_id)}"
        built_in = self._built_in(decorations)
        if built_in and storage == Storage.UniformConstant:  # Early OpenCL compilers write this.
            storage = Storage.Input
        variable = Variable(
            declaration, name, storage, held, tuple(shape), decorations, built_in, argument
        )
        # OpenGL, and HLSL that nobody has mapped, number each of these kinds on its own.
        is_block = Decoration.Block in self._index.decorations(held.id)
        kind = held.form, is_block and storage == Storage.Uniform
        variable.slot = (variable.binding, kind) if variable.binding else variable
        if declaration.opcode == Op.ConstantSampler:
            kinds, (address, normalized, filter) = self._batch.grammar.kinds, declaration.words[3:]
            variable.sampler = literal_sampler(
                kinds["SamplerAddressingMode"].name_of(address),
                normalized,
                kinds["SamplerFilterMode"].name_of(filter),
            )
        return variable
