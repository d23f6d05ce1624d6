"""A buffer's block as a NumPy structured dtype, with exactly its offsets and strides."""

from typing import Any

import numpy as np

from spvnb.analysis.reflect.objects import Resource, Type
from spvnb.binary.numbers import format_dtype
from spvnb.support.errors import SpirvError

DType = np.dtype[Any]
WRAPPER_FIELD = "value"
_MAX_BYTES = (1 << 31) - 1


def block_dtype(resource: Resource, length: int | None) -> DType:
    """`length` is that of the runtime array. Errors give the cause alone."""
    block = resource.type if resource.kind == "buffer_reference" else resource.core
    if block.form != "struct" and resource.kind != "buffer_reference":
        raise SpirvError("it is not a block")
    if block.has_runtime_array and length is None:
        raise SpirvError("it ends in a runtime array, so give its number of elements as length=")
    if length is not None and not block.has_runtime_array:
        raise SpirvError("it has no runtime array for length= to apply to")
    if length is not None and (not isinstance(length, int | np.integer) or length < 0):
        raise SpirvError(f"length must be a whole number that is not negative, not {length!r}")
    return type_dtype(block, int(length or 0))


def type_dtype(block: Type, runtime_length: int) -> DType:
    made: dict[Type, DType] = {}
    for each in _bottom_up(block):
        try:
            made[each] = _dtype(each, made, runtime_length)
        except ValueError as error:
            raise SpirvError(f"NumPy cannot describe type %{each.id}: {error}") from error
    return made[block]


def _bottom_up(root: Type) -> list[Type]:
    """`root` and the types in it, once each, every one after its parts."""
    found = {root: None}
    for each in (pending := [root]):
        parts = [each.element] if each.element else [member.type for member in each.members]
        pending += [part for part in dict.fromkeys(parts) if part not in found]
        found |= dict.fromkeys(parts)
    return sorted(found, key=lambda each: each.depth)


def _dtype(of: Type, made: dict[Type, DType], runtime_length: int) -> DType:
    if of.form == "struct":
        return _struct(of, made)
    if of.element is None:
        scalar = format_dtype(of.number_format)
        if scalar is None:
            raise SpirvError(f"type %{of.id} has no defined bytes")
        return scalar
    element = made[of.element]
    length = runtime_length if of.is_runtime_array else of.length
    if length is None:
        raise SpirvError(f"the length of type %{of.id} is not known")
    if of.form == "vector":  # its own stride is that of a row-major matrix, which sees to it
        return _repeat(element, length, element.itemsize)
    if of.form == "matrix" and of.row_major and of.matrix_stride is not None:
        row = _repeat(element.base, length, element.base.itemsize)
        return _repeat(row, of.element.length or 0, of.matrix_stride)
    if of.stride is None:
        raise SpirvError(f"type %{of.id} has no {of.form.title()}Stride")
    return _repeat(element, length, of.stride, is_struct=of.element.form == "struct")


def _repeat(element: DType, length: int, stride: int, *, is_struct: bool = False) -> DType:
    if element.itemsize > stride:
        raise ValueError(f"its elements of {element.itemsize} bytes overlap at stride {stride}")
    _check_size(max(length, 1) * stride)
    if element.itemsize < stride:
        fields = element.fields if is_struct else {WRAPPER_FIELD: (element, 0)}
        element = _record({name: field[:2] for name, field in (fields or {}).items()}, stride)
    return np.dtype((element.base, (length, *element.shape)))


def _struct(of: Type, made: dict[Type, DType]) -> DType:
    fields: dict[str, tuple[Any, ...]] = {}
    for name, member in zip(of.field_names, of.members, strict=True):
        if member.offset is None:
            raise SpirvError(f"member {member.name!r} has no Offset")
        fields[name] = made[member.type], member.offset
    return _record(fields, max((at + each.itemsize for each, at in fields.values()), default=0))


def _record(fields: dict[str, tuple[Any, ...]], size: int) -> DType:
    _check_size(size)
    formats, offsets = ([field[part] for field in fields.values()] for part in (0, 1))
    return np.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    )


def _check_size(size: int) -> None:
    if size > _MAX_BYTES:
        raise ValueError(f"it has {size:,} bytes, and a dtype must have under 2 GiB")
