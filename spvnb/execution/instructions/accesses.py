"""Instructions that read and write memory, and those that print."""

import math
import re
from typing import Any

import numpy as np

from spvnb.execution.atomics import atomic_evaluator
from spvnb.execution.code import Compute
from spvnb.execution.composites import spread, take, zero
from spvnb.execution.images.textures import signed
from spvnb.execution.instructions.sites import Builder, Site
from spvnb.execution.layout import ADDRESS, Leaf
from spvnb.execution.limits import MAX_PRINTED_LINES, check_bytes
from spvnb.execution.record import Printing
from spvnb.execution.variables import handle_of
from spvnb.execution.wave import Access, Wave, grouped
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.ir.index import module_index
from spvnb.ir.semantics.table import evaluator
from spvnb.ir.semantics.values import Array, Numeric
from spvnb.support.errors import SpirvError

_BYTE, _HALF = np.dtype(np.uint8), np.dtype(np.float16)
_LONGEST_STRING = 1 << 16


def _access(site: Site, slot: int) -> Access:
    return Access.of(site.types.plan(site.pointee(slot)))


def _leaf(site: Site, slot: int) -> Leaf:
    leaf = site.types.plan(site.pointee(slot))
    assert isinstance(leaf, Leaf)
    return leaf


def _load(site: Site) -> Compute:
    site.operands = site.operands[:1]
    types, held = site.types, site.pointee(0)
    core = held.peel()[1]
    if types.is_handle(core) and types.is_descriptor(core, types.storage(site.operand_type(0))):
        return _load_handles(site)
    access = _access(site, 0)
    return lambda wave, pointer: wave.load(access, pointer)


def _load_handles(site: Site) -> Compute:
    of, bits = site.value_type, np.uint64(site.context.variables.offset_bits)
    assert isinstance(of, Numeric)
    elements = np.arange(math.prod(of.shape), dtype=ADDRESS).reshape(*of.shape, 1)

    def compute(_: Wave, pointer: Array) -> Array:
        numbers = pointer >> bits
        return np.where(numbers << bits == pointer, handle_of(numbers + elements), 0)

    return compute


def _store(site: Site) -> Compute:
    """An atomic store has its value last, and a plain one second."""
    site.operands = [site.operands[0], site.operands[-1 if "Atomic" in site.name else 1]]
    access, held, given = _access(site, 0), site.pointee(0), site.operand_type(1)
    if site.types.value_type(held) != site.types.value_type(given):
        names = site.types.name(given), site.types.name(held)
        raise SpirvError("it stores a value of {} through a pointer to {}".format(*names))

    def compute(wave: Wave, pointer: Array, value: Any) -> Any:
        wave.store(access, pointer, value)
        return value

    return compute


def _clear_flag(site: Site) -> Compute:
    leaf = _leaf(site, 0)
    return lambda wave, pointer, *_: wave.store(Access.of(leaf), pointer, np.zeros(1, leaf.dtype))


def _copy(site: Site) -> Compute:
    target, source = _access(site, 0), _access(site, 1)
    return lambda wave, to, start, *_: wave.store(target, to, wave.load(source, start))


def _bytes(site: Site, count: int) -> Access:
    check_bytes(8 * count, f"the offsets of {site.name}")
    return Access.of(Leaf(site.operand_type(0), _BYTE, _BYTE, np.arange(count)))


def _copy_sized(site: Site) -> Compute:
    def compute(wave: Wave, to: Array, start: Array, sizes: Array, *_: Any) -> None:
        lanes = wave.lanes
        for size, entries in grouped(spread(sizes, len(lanes))):
            access = _bytes(site, size)
            check_bytes(size * len(entries), f"the bytes of {site.name}")
            wave.lanes = lanes if len(entries) == len(lanes) else lanes[entries]
            if size:
                wave.store(access, take(to, entries), wave.load(access, take(start, entries)))
        wave.lanes = lanes

    return compute


def _atomic(site: Site) -> Compute | None:
    leaf, of = _leaf(site, 0), site.value_type
    update, access = atomic_evaluator(site.name, leaf.dtype), Access.of(leaf)
    if update is None or leaf.offsets.ndim or not isinstance(of, Numeric):
        return None
    site.operands = [site.operands[0], *site.operands[4 if "Compare" in site.name else 3 :]]

    def compute(wave: Wave, pointer: Array, *operands: Array) -> Array:
        results = np.zeros(len(wave.lanes), of.dtype)
        for allocation, offsets, columns, entries in wave.parts(access, pointer, is_write=True):
            region = allocation.region
            entries = np.arange(len(results)) if entries is None else entries
            owners = columns if columns is not None else entries * (region.copies > 1)
            before = spread(region.read(leaf, offsets, columns), len(entries))
            values = (take(operand, entries) for operand in operands)
            results[entries], after = update(owners * region.size + offsets, before, *values)
            region.write(leaf, offsets, columns, after)
        return results

    return compute


def _vector_access(site: Site) -> Compute:
    """OpenCL's vloadn and vstoren, and their forms for halves."""
    is_store, scalar = "store" in site.name, _leaf(site, -1)
    of = site.types.value_type(site.operand_type(0)) if is_store else site.value_type
    assert isinstance(of, Numeric)
    count = math.prod(of.shape)
    leaf = scalar.at(np.arange(count).reshape(of.shape) * scalar.stored.itemsize)
    is_padded = count == 3 and re.search("(load|store)a_", site.name)
    access, stride = Access.of(leaf), (4 if is_padded else count) * scalar.stored.itemsize
    if not is_store:
        return lambda wave, index, pointer: wave.load(
            access, pointer + (signed(index) * stride).view(ADDRESS)
        ).astype(of.dtype)
    rounding = site.enumerant("FPRoundingMode", site.literals[0]) if site.literals else None
    narrow = evaluator("OpFConvert", Numeric(_HALF, of.shape), rounding=rounding)

    def store(wave: Wave, value: Array, index: Array, pointer: Array) -> Any:
        stored = narrow(value) if narrow and "half" in site.name else value
        wave.store(access, pointer + (signed(index) * stride).view(ADDRESS), stored)
        return stored

    return store


def _string_at(wave: Wave, site: Site, pointer: Array) -> str:
    number, offset = divmod(int(pointer[0]), 1 << site.context.variables.offset_bits)
    allocation = wave.memory.at(number)
    count = min(allocation.region.size - offset, _LONGEST_STRING) if allocation else 0
    if count <= 0:
        return ""
    text = np.asarray(wave.load(_bytes(site, count), pointer[:1]))[:, 0].tobytes()
    return text.partition(b"\0")[0].decode(errors="replace")


def _print(site: Site) -> Compute:
    index, is_opencl = module_index(site.context.batch), site.name.startswith("OpenCL")
    strings = {
        slot: each.string(2)
        for slot, each in enumerate(map(index.at, site.operands))
        if each.opcode == Op.String
    }
    in_memory = [
        slot
        for slot in range(len(site.operands) * is_opencl)
        if site.operand_type(slot).form == "pointer"
        and site.types.storage(site.operand_type(slot)) == Storage.UniformConstant
    ]
    result = zero(site.value_type) if is_opencl else None

    def compute(wave: Wave, *values: Any) -> Any:
        invocations, record = wave.active_invocations(), wave.record
        texts = strings | {slot: _string_at(wave, site, values[slot]) for slot in in_memory}
        entries = np.flatnonzero(invocations >= 0)
        if len(entries) > (room := MAX_PRINTED_LINES - record.printed_lines):
            message = f"prints more than the {MAX_PRINTED_LINES:,} lines that are kept"
            wave.report("printing", entries[room:], message)
        if len(entries := entries[:room]):
            arguments = [
                texts[slot]
                if slot in texts
                else spread(values[slot], len(invocations))[..., entries]
                for slot in range(1, len(values))
            ]
            record.printings.append(
                Printing(site.position, invocations[entries], texts[0], arguments)
            )
            record.printed_lines += len(entries)
        return result

    return compute


BUILDERS: dict[str, Builder] = {
    r"OpLoad|OpAtomicLoad": _load,
    r"OpStore|OpAtomicStore": _store,
    r"OpAtomicFlagClear": _clear_flag,
    r"OpAtomic\w+": _atomic,
    r"OpCopyMemory": _copy,
    r"OpCopyMemorySized": _copy_sized,
    r"OpenCL\.std:v(load|store)\w+": _vector_access,
    r"OpenCL\.std:printf|NonSemantic\.DebugPrintf:DebugPrintf": _print,
}
