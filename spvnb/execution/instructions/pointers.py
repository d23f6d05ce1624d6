"""Instructions that make or compare addresses.

An index out of range gives a *poisoned* address: that of the base, with the highest bit of its
offset set. No region is that large, so every access through it is out of bounds.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.reflect.objects import Type
from spvnb.execution.code import Compute
from spvnb.execution.images.textures import signed
from spvnb.execution.instructions.sites import Builder, Site
from spvnb.execution.layout import ADDRESS
from spvnb.execution.variables import MAX_DESCRIPTORS
from spvnb.execution.wave import Access, Wave
from spvnb.grammar import enumerant
from spvnb.grammar.enumerants import Storage
from spvnb.ir.semantics.table import evaluator
from spvnb.ir.semantics.values import Array, Numeric


class _Index(NamedTuple):
    """An index of an access chain, which is in range from `lowest` up to `lowest + span`."""

    slot: int
    stride: int
    lowest: int
    span: int


def _indices(site: Site, poison: int) -> tuple[int, list[_Index], Type]:
    """The offset that members add, the indices into sequences, and the type that is reached."""
    types, pointer, held = site.types, site.operand_type(0), site.pointee(0)
    offset, found, slots = 0, [], list(range(1, len(site.operands)))

    def unbounded(slot: int, stride: int) -> _Index:
        reach = poison // max(stride, 1)
        return _Index(slot, stride, -reach, 2 * reach)

    if "Ptr" in site.name:
        found.append(unbounded(slots.pop(0), types.pointer_stride(pointer)))
    for slot in slots:
        if held.element is None:
            member = site.required_constant(slot)
            offset, held = offset + types.offsets(held)[member], held.members[member].type
            continue
        arrays, core = held.peel()
        if arrays and types.is_descriptor(core, types.storage(pointer)):
            stride = 2 * poison * math.prod(array.length or 0 for array in arrays[1:])
            found.append(_Index(slot, stride, 0, held.length or MAX_DESCRIPTORS))
        elif types.is_kernel:  # C lets a pointer leave an inner array, and come back.
            found.append(unbounded(slot, types.stride(held)))
        else:
            stride = types.stride(held)
            found.append(_Index(slot, stride, 0, held.length or poison // max(stride, 1)))
        held = held.element
    return offset, found, held


def _access_chain(site: Site) -> Compute:
    poison = 1 << site.context.variables.offset_bits - 1
    offset, indices, site.context.pointees[site.position] = _indices(site, poison)
    varying, flags = [], 0
    for index in indices:
        if (value := site.constant(index.slot)) is None:
            varying.append(index)
        elif 0 <= value - index.lowest < index.span:
            offset += value * index.stride
        else:
            flags = poison
    site.operands = [site.operands[0], *(site.operands[index.slot] for index in varying)]
    moved, mark = np.uint64(offset % (1 << 64)), np.uint64(poison)

    def compute(_: Any, base: Array, *values: Array) -> Array:
        address, outside = base + moved, np.array([bool(flags)])
        for (_, stride, lowest, span), value in zip(varying, values, strict=True):
            index = signed(value)
            outside = outside | ((index - lowest).view(ADDRESS) >= span)
            address = address + (index * stride).view(ADDRESS)
        return np.where(outside, base | mark, address) if outside.any() else address

    if not varying and (base := site.context.constants[site.operands[0]]) is not None:
        site.context.constants[site.position] = known = compute(None, base)
        return lambda *_: known
    return compute


def _variable(site: Site) -> Compute:
    """In a function. Each call has it anew."""
    variable = site.context.variables.by_position[site.position]
    address = site.context.constants[site.position]
    access = Access.of(site.types.plan(variable.type))

    def compute(wave: Wave, *initializer: Any) -> Any:
        if initializer:
            wave.store(access, address, initializer[0])
        elif not wave.memory.is_untouched(variable.number):
            allocation = wave.memory.at(variable.number)
            assert allocation
            allocation.region.clear(wave.columns(allocation))
        return address

    return compute


def _integer_dtype(site: Site) -> np.dtype[Any]:
    of = site.value_type
    assert isinstance(of, Numeric)
    return of.dtype


def _convert(site: Site) -> Compute:
    dtype = _integer_dtype(site)
    return lambda _, value: value.view(f"u{value.itemsize}").astype(dtype)


def _bitcast(site: Site) -> Compute:
    source, of = site.operand_type(0), site.value_type
    if source.form == site.type.form == "pointer":
        return lambda _, pointer: pointer
    narrow = np.dtype(np.uint32) if site.types.has_32_bit_pointers else ADDRESS
    is_from, is_to = source.form == "pointer", site.type.form == "pointer"
    cast: Any = evaluator("OpBitcast", Numeric(narrow) if is_to else of)
    if is_to:
        return lambda _, value: cast(value).astype(ADDRESS)
    return lambda _, value: cast(value.astype(narrow) if is_from else value)


def _storage_of(site: Site) -> Compute:
    """For a generic pointer, the storage class of the variable that it leads to."""
    variables = site.context.variables

    def compute(_: Wave, pointer: Array) -> Array:
        numbers, codes = np.unique(pointer >> np.uint64(variables.offset_bits), return_inverse=True)
        found = map(variables.at, numbers.tolist())
        storage = [each[0].storage if each else Storage.CrossWorkgroup for each in found]
        return np.array(storage)[codes]

    return compute


def _explicit_cast(site: Site) -> Compute:
    storage_of, wanted = _storage_of(site), site.literals[0]
    return lambda wave, pointer: np.where(storage_of(wave, pointer) == wanted, pointer, 0)


def _memory_semantics(site: Site) -> Compute:
    storage_of, dtype = _storage_of(site), _integer_dtype(site)
    bits = {
        getattr(Storage, name): enumerant("MemorySemantics", f"{name}Memory")
        for name in ("Workgroup", "CrossWorkgroup")
    }
    return lambda wave, pointer: np.array(
        [bits.get(storage, 0) for storage in storage_of(wave, pointer).tolist()], dtype
    )


def _difference(site: Site) -> Compute:
    stride, dtype = max(site.types.pointer_stride(site.operand_type(0)), 1), _integer_dtype(site)
    return lambda _, first, second: (signed(first - second) // stride).astype(dtype)


def _size_of(site: Site) -> Compute:
    size = np.array([site.types.size(site.pointee(0))], _integer_dtype(site))
    return lambda *_: size


def _array_length(site: Site) -> Compute:
    types, block, dtype = site.types, site.pointee(0), _integer_dtype(site)
    bits = site.context.variables.offset_bits

    def compute(wave: Wave, pointer: Array) -> Array:
        addresses, codes = np.unique(pointer, return_inverse=True)
        lengths = []
        for number, offset in (divmod(address, 1 << bits) for address in addresses.tolist()):
            allocation = wave.memory.at(number)
            size = allocation.region.size - offset if allocation else 0
            lengths.append(types.runtime_length(block, size))
        return np.array(lengths, dtype)[codes]

    return compute


BUILDERS: dict[str, Builder] = {
    r"Op(InBounds)?(Ptr)?AccessChain": _access_chain,
    r"OpVariable": _variable,
    r"OpConvert(PtrToU|UToPtr)|OpPtrCastToGeneric|OpGenericCastToPtr": _convert,
    r"OpBitcast": _bitcast,
    r"OpGenericCastToPtrExplicit": _explicit_cast,
    r"OpGenericPtrMemSemantics": _memory_semantics,
    r"OpPtrEqual": lambda site: lambda _, first, second: first == second,
    r"OpPtrNotEqual": lambda site: lambda _, first, second: first != second,
    r"OpPtrDiff": _difference,
    r"OpSizeOf": _size_of,
    r"OpArrayLength": _array_length,
}
