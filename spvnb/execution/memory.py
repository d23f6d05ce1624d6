"""All regions and images of a run. Each is made when it is first used.

It then holds zeros, or else in turn: seeded values, what the launch decides, the variable's
initializer, and what the user gave.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spvnb.analysis.reflect.objects import Type
from spvnb.execution.composites import leaves, mapped
from spvnb.execution.images.samplers import Sampler
from spvnb.execution.images.textures import Texture
from spvnb.execution.inputs import Inputs, slot_of
from spvnb.execution.launches import Launch, Raster
from spvnb.execution.layout import ADDRESS, Leaf, Types
from spvnb.execution.limits import RUNTIME_LENGTH, check_bytes, unsupported
from spvnb.execution.packing import Packed, as_numpy
from spvnb.execution.regions import Region
from spvnb.execution.seeding import Place, hashes, location_offsets, place_of, tame
from spvnb.execution.variables import FIRST_REFERENCE, Scope, Variable, Variables
from spvnb.grammar.enumerants import Storage
from spvnb.ir.semantics.values import Array, Lanes, Value
from spvnb.support.errors import SpirvError

_DEFAULT_SAMPLER = Sampler()
_BEHIND = "behind the reference at"
_SEEDED_DEPTH = 4
"""After so many seeded references in a row comes a null one, so that a linked list ends."""


class Allocation(NamedTuple):
    region: Region
    scope: Scope
    name: str
    type: Type
    variable: Variable | None
    """None for a buffer that only a reference leads to."""


class Setting(NamedTuple):
    """All that decides what memory holds before a run."""

    types: Types
    variables: Variables
    initializers: Mapping[Variable, Value]
    launch: Launch
    inputs: Inputs
    seed: int | None


class _Reference(NamedTuple):
    pointer: Type
    place: Place
    packed: Packed


class Memory:
    def __init__(self, setting: Setting) -> None:
        self._types, self._variables, self._initializers = setting[:3]
        self._launch, self._inputs, self._seed = setting[3:]
        self._lanes: Lanes = np.zeros(1, np.intp)
        self._allocations: dict[int, Allocation | None] = {}
        self._shared: dict[object, Region] = {}
        """What outlives a wave: the device's regions, and the inputs of all invocations."""
        self._textures: dict[int, Texture | None] = {}
        self._images: dict[object, Texture] = {}
        """Variables of one type on one binding are one image."""
        self._used_textures: set[int] = set()
        self._references: dict[int, _Reference] = {}
        self._device_bytes = self._wave_bytes = 0

    def begin(self, lanes: Lanes) -> None:
        """Drops what the lanes of the last wave owned."""
        self._lanes, self._wave_bytes = lanes, 0
        kept = self._allocations.items()
        self._allocations = {n: each for n, each in kept if each and each.scope == "device"}

    def at(self, number: int) -> Allocation | None:
        if number not in self._allocations:
            self._allocations[number] = self._allocate(number)
        return self._allocations[number]

    def is_untouched(self, number: int) -> bool:
        return number not in self._allocations

    def name(self, number: int) -> str | None:
        found = self._variables.at(number)
        if found is None:
            reference = self._references.get(number)
            return reference and self._types.name(self._types.pointee(reference.pointer))
        return found[0].name + (f"[{found[1]}]" if found[0].shape else "")

    def read(self, allocation: Allocation, columns: Array | None = None) -> Array:
        """All of a region as NumPy, with an entry for each copy, or for those chosen."""
        region, held = allocation.region, allocation.type
        plan = self._types.plan(held, self._types.runtime_length(held, region.size))
        value = mapped(lambda leaf: region.read(leaf, 0, columns), plan)
        return as_numpy(held, value, region.copies if columns is None else len(columns))

    def texture(self, number: int, *, as_integers: bool | None = None) -> Texture | None:
        """The first read or write says what an OpenCL image holds. A query, with None, does not."""
        is_first_use = as_integers is not None and number not in self._used_textures
        if is_first_use:
            self._used_textures.add(number)
        if number not in self._textures or (is_first_use and as_integers and self._types.is_kernel):
            self._textures[number] = None
            if found := self._descriptor(number):
                key = slot_of(*found), found[0].type.id, self._types.is_kernel and bool(as_integers)
                if key not in self._images:
                    self._images[key] = self._new_texture(*found, bool(as_integers))
                    self._reserve(self._images[key].texels.nbytes, "device", found[0].name)
                self._textures[number] = self._images[key]
        return self._textures[number]

    def sampler(self, number: int) -> Sampler:
        if not (found := self._descriptor(number)):
            return _DEFAULT_SAMPLER
        return self._inputs.samplers.get(slot_of(*found), found[0].sampler or _DEFAULT_SAMPLER)

    def frag_coord(self) -> Array:
        """For all lanes of the wave, whether or not the shader declares it."""
        for variable in self._variables:
            if variable.built_in == "FragCoord" and slot_of(variable, 0) in self._inputs.buffers:
                allocation, leaf = self.at(variable.number), self._types.plan(variable.type)
                assert allocation and isinstance(leaf, Leaf)
                return allocation.region.read(leaf, 0, None)
        known = self._launch.built_in("FragCoord", self._lanes)
        return np.zeros((4, 1)) if known is None else known

    def _descriptor(self, number: int) -> tuple[Variable, int] | None:
        found = self._variables.at(number)
        return found if found and found[1] < self._inputs.descriptors(found[0]) else None

    def _new_texture(self, variable: Variable, element: int, as_integers: bool) -> Texture:
        image_type = self._types.image_type(variable.type, as_integers=as_integers)
        slot = slot_of(variable, element)
        if slot in self._inputs.images:
            try:
                return Texture.of(image_type, self._inputs.images[slot])
            except ValueError as error:
                raise SpirvError(f"{variable.name}: {error}") from error
        place, dtype, seed = place_of(variable, element), image_type.dtype, self._seed
        if seed is None or place is None:
            return Texture.filled(image_type, lambda count: np.zeros(count, dtype))
        return Texture.filled(image_type, lambda n: tame(seed, place, 4 * np.arange(n), dtype))

    def _allocate(self, number: int) -> Allocation | None:
        if number in self._references:
            pointer, place, packed = self._references[number]
            held, name = self._types.buffer_behind(pointer), self.name(number) or ""
            return Allocation(self._region([held], name, place, packed), "device", name, held, None)
        if not (found := self._descriptor(number)):
            return None
        variable, name = found[0], self.name(number) or ""
        if self._types.is_handle(variable.type) and variable.scope == "device":
            texture = self.texture(number)
            assert texture
            units = texture.flat.view(f"u{texture.flat.itemsize}").reshape(-1, 1)
            region = Region(units.nbytes, 1, units)
        elif variable.scope == "device" or place_of(*found):
            region = self._shared_region(*found, name)
        else:
            region = self._variable_region(*found, name)
        if variable.scope != "device":
            region = self._for_wave(variable, region)
        return Allocation(region, variable.scope, name, variable.type, variable)

    def _shared_region(self, variable: Variable, element: int, name: str) -> Region:
        slot = slot_of(variable, element)
        if slot not in self._shared:
            self._shared[slot] = self._variable_region(variable, element, name)
        return self._shared[slot]

    def _variable_region(self, variable: Variable, element: int, name: str) -> Region:
        packed = self._inputs.buffers.get(slot_of(variable, element), Packed())
        if variable in self._initializers:
            plan = self._types.plan(variable.type)
            first = zip(leaves(plan), leaves(self._initializers[variable]), strict=True)
            packed = replace(packed, writes=[*first, *packed.writes])
        if variable.storage == Storage.Workgroup and packed.size is None:
            length = max(RUNTIME_LENGTH, self._launch.together)
            packed = replace(packed, size=self._types.size(variable.type, length))
        held = [each.type for each in self._variables.aliases(variable)]
        return self._region(held, name, place_of(variable, element), packed, variable)

    def _for_wave(self, variable: Variable, first: Region) -> Region:
        """A copy for each lane or workgroup."""
        launch, lanes = self._launch, self._lanes
        owners = lanes[:: launch.together] if variable.scope == "workgroup" else lanes
        self._reserve(first.size * len(owners), variable.scope, variable.name)
        region = first.chosen(launch.sources(owners))
        if variable.storage == Storage.Input and slot_of(variable, 0) not in self._inputs.buffers:
            value, leaf = None, self._types.plan(variable.type)
            if variable.built_in:
                value = launch.built_in(variable.built_in, lanes)
            elif isinstance(launch, Raster) and self._types.name(variable.type) == "vec2<f32>":
                value = launch.places(lanes)
            if value is not None and isinstance(leaf, Leaf):
                fitted = np.atleast_2d(value)[: leaf.offsets.size]
                region.write(leaf, 0, None, fitted.reshape(*leaf.offsets.shape, -1))
        return region

    def _region(
        self,
        held: list[Type],
        name: str,
        place: Place | None,
        packed: Packed,
        variable: Variable | None = None,
    ) -> Region:
        """`held` has the types through which it is seen."""
        types, raw = self._types, packed.raw
        length = RUNTIME_LENGTH if packed.size is None else 0
        size = max(types.size(each, length) for each in held)
        size = max(size, packed.size or 0)
        copies = max(packed.invocations, default=1)
        if size >= 1 << self._variables.offset_bits - 1 and types.has_32_bit_pointers:
            raise unsupported(f"a kernel with 32-bit pointers on the {size:,} bytes of {name}")
        is_device = variable is None or variable.scope == "device"
        self._reserve(size * copies, "device" if is_device else "invocation", name)
        region = Region(size, copies)
        if raw is not None:
            region.units.view(np.uint8).reshape(-1)[: len(raw)] = raw
        elif self._seed is not None and place is not None:
            for leaf, offsets in self._scalars(held, size, place, variable):
                region.write(leaf, 0, None, self._seeded(self._seed, place, leaf, offsets))
        for leaf, value in packed.writes:
            region.write(leaf, 0, None, value)
        for leaf, behind in packed.references:
            region.write(leaf, 0, None, self._refer(leaf, place or (name,), behind))
        return region

    def _scalars(
        self, held: list[Type], size: int, place: Place, variable: Variable | None
    ) -> Iterator[tuple[Leaf, Array]]:
        """Each leaf, with the offsets that its seeded values depend on."""
        plans = [self._types.plan(each, self._types.runtime_length(each, size)) for each in held]
        found = list(leaves(tuple(plans)))
        if variable and place == ("location",):
            offsets = location_offsets(variable.type, variable.decorations)
            return zip(found, leaves(offsets), strict=True)
        # Where types overlap, the last stays. A small integer is a tame float, but not the reverse.
        found.sort(key=lambda leaf: (leaf.dtype.kind != "f", leaf.stored.str))
        return ((leaf, leaf.offsets) for leaf in found)

    def _seeded(self, seed: int, place: Place, leaf: Leaf, offsets: Array) -> Array:
        if leaf.type.form != "pointer":
            return tame(seed, place, offsets, leaf.dtype)[..., None]
        if self._types.has_32_bit_pointers or place.count(_BEHIND) >= _SEEDED_DEPTH:
            return np.zeros((*offsets.shape, 1), ADDRESS)
        return self._refer(leaf, place, Packed())

    def _refer(self, leaf: Leaf, place: Place, packed: Packed) -> Array:
        """Addresses of new buffers. Like seeded values, they do not depend on ids."""
        numbers = hashes(None, place, leaf.offsets) % FIRST_REFERENCE + FIRST_REFERENCE
        for number, offset in zip(numbers.flat, leaf.offsets.flat, strict=True):
            self._references[int(number)] = _Reference(
                leaf.type, (*place, _BEHIND, int(offset)), packed
            )
        return np.asarray(numbers << np.uint64(self._variables.offset_bits))[..., None]

    def _reserve(self, count: int, scope: Scope, name: str) -> None:
        if scope == "device":
            self._device_bytes += count
        else:
            self._wave_bytes += count
        check_bytes(self._device_bytes + self._wave_bytes, f"with {name}, the run's memory")
