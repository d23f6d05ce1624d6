"""Between what users write and read, and the scalars of a type.

A struct is a dict by member name, or a list in member order. A matrix is a list of columns. Members
and trailing elements of arrays may be left out.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from spvnb.analysis.reflect.dtypes import WRAPPER_FIELD, type_dtype
from spvnb.analysis.reflect.objects import Type
from spvnb.execution.composites import exact_array, leaves, spread
from spvnb.execution.layout import Leaf, Types
from spvnb.execution.limits import check_bytes
from spvnb.ir.semantics.values import Array, Value
from spvnb.support.errors import SpirvError, did_you_mean

_BYTES = bytes | bytearray | memoryview
_BY_VALUE = {"spvnb": "values"}
"""Marks the dtypes of results, whose matrices are lists of columns whatever their layout."""


@dataclass
class Packed:
    """What a user gave for one region. It shares no memory with the user's objects."""

    raw: Array | None = None
    """Its first bytes."""
    writes: list[tuple[Leaf, Array]] = field(default_factory=list)
    references: list[tuple[Leaf, "Packed"]] = field(default_factory=list)
    """Single pointers, each with the contents of the buffer that it is to lead to."""
    size: int | None = None
    """In bytes, where what is given decides it."""

    def grow(self, size: int) -> None:
        """Two keys may lead to one buffer, which then has room for what either gives."""
        self.size = max(self.size or 0, size)

    @property
    def invocations(self) -> set[int]:
        return {value.shape[-1] for _, value in self.writes} - {1}


class Packer:
    """`leading` has the shapes that may stand before a value's own, to give one to each invocation.

    A length of -1 there stands for any.
    """

    def __init__(
        self, types: Types, packed: Packed, leading: Sequence[tuple[int, ...]] = ()
    ) -> None:
        self._types, self._packed, self._leading = types, packed, leading

    def pack(self, of: Type, given: Any, path: str) -> None:
        """A whole region, which may also be given as bytes, or as its only member."""
        if isinstance(given, np.ndarray | np.void):
            raw = self._as_bytes(of, given, path)
            given = given if raw is None else raw
        if isinstance(given, _BYTES):
            self._packed.raw = np.frombuffer(bytes(given), np.uint8)
            self._packed.grow(len(self._packed.raw))
            return
        if self._has_dict_each(given) and set(given[0]) <= set(of.field_names):
            given = _by_member(given, path)
        at = np.zeros((), np.int64)
        while len(of.members) == 1 and not _names_members(of, given):
            at, of = at + self._types.offsets(of)[0], of.members[0].type
        self._put(of, at, given, path)

    def _has_dict_each(self, given: Any) -> bool:
        """Is it a list with a dict for each invocation?"""
        may_be = self._leading and _is_list(given) and given
        return bool(may_be) and all(isinstance(each, Mapping) for each in given)

    def _as_bytes(self, of: Type, given: Array | np.void, path: str) -> bytes | None:
        """None for an array that is to be taken by its values, as it can be matched to the type."""
        if self._leading or given.dtype.metadata == _BY_VALUE:
            return None
        if given.dtype.names:
            with suppress(SpirvError):
                length = self._types.runtime_length(of, given.itemsize)
                if given.size == 1 and given.dtype == type_dtype(of, length):
                    return given.tobytes()
            return None
        if given.dtype == np.uint8 and given.ndim == 1:
            return given.tobytes()
        found = list(leaves(self._types.plan(of, 1)))
        if len(found) == 1 and not _holds_structs(of):
            is_shaped = given.shape[1:] == found[0].offsets.shape[1:]
            if is_shaped or not given.ndim or not (of.members or of.is_runtime_array):
                return None
        if len({leaf.stored for leaf in found}) == 1:
            return _numbers(given, found[0], path).astype(found[0].stored).tobytes()
        if given.dtype.kind not in "iuf" or all(
            given.itemsize > leaf.stored.itemsize for leaf in found
        ):
            cause = f"holds several types, so an array of {given.dtype} cannot be its bytes"
            raise SpirvError(f"{path} {cause}; give a dict, a structured array or .tobytes()")
        return given.tobytes()

    def _put(self, of: Type, at: Array, given: Any, path: str) -> None:
        """`at` has the offset of each of the values that are given along the first axes."""
        core = of.peel()[1]
        if of.form == "struct":
            self._put_struct(of, at, given, path)
        elif of.form == "pointer" and not at.ndim and not isinstance(given, Integral):
            behind, leaf = Packed(), self._types.plan(of)
            Packer(self._types, behind).pack(self._types.buffer_behind(of), given, path)
            assert isinstance(leaf, Leaf)
            self._packed.references.append((leaf.at(at), behind))
        elif of.element and core.form in ("struct", "pointer"):
            self._put_elements(of, of.element, at, given, path)
        else:
            self._put_numbers(of, at, given, path)

    def _put_struct(self, of: Type, at: Array, given: Any, path: str) -> None:
        names = of.field_names
        if self._has_dict_each(given):
            given = _by_member(given, path)
        elif fields := _fields(given):
            given = {name: given[name] for name in fields}
        elif _is_list(given) and len(given) == len(names):
            given = dict(zip(names, given, strict=True))
        if not isinstance(given, Mapping):
            raise SpirvError(f"{path} is a struct, so give a dict with any of {', '.join(names)}")
        offsets = self._types.offsets(of)
        for name, part in given.items():
            if name not in names:
                hint = did_you_mean(str(name), names) or f"; it has {', '.join(names)}"
                raise SpirvError(f"{path} has no member {name!r}{hint}")
            place = names.index(name)
            self._put(of.members[place].type, at + offsets[place], part, f"{path}.{name}")

    def _put_elements(self, of: Type, element: Type, at: Array, given: Any, path: str) -> None:
        is_array = isinstance(given, np.ndarray) and given.ndim > at.ndim
        if not is_array and not _is_list(given):
            raise SpirvError(f"{path} is an array of {self._types.name(element)}, so give a list")
        count, stride = given.shape[at.ndim] if is_array else len(given), self._types.stride(of)
        self._check_length(of, at, count, path)
        if is_array:
            self._put(element, np.add.outer(at, np.arange(count) * stride), given, f"{path}[]")
        else:
            for index, part in enumerate(given):
                self._put(element, at + index * stride, part, f"{path}[{index}]")

    def _check_length(self, array: Type, at: Array, count: int, path: str) -> None:
        if array.is_runtime_array:
            size = int(at) + count * self._types.stride(array)
            check_bytes(size, path)
            self._packed.grow(size)
        elif count > (array.length or 0):
            raise SpirvError(f"{path} has {array.length} elements, and {count} are given")

    def _put_numbers(self, of: Type, at: Array, given: Any, path: str) -> None:
        leaf = self._types.plan(of, 1)
        assert isinstance(leaf, Leaf)
        while _fields(given) == (WRAPPER_FIELD,):
            given = given[WRAPPER_FIELD]
        numbers, shape = _numbers(given, leaf, path), at.shape + leaf.offsets.shape
        if of.is_runtime_array and numbers.ndim and (len(shape) == 1 or not numbers.size):
            numbers = numbers.reshape(numbers.size, *shape[1:])
        axes = numbers.shape[: max(numbers.ndim - len(shape), 0)]
        if axes and any(_fits(axes, allowed) for allowed in self._leading):
            numbers = np.moveaxis(numbers.reshape(-1, *numbers.shape[len(axes) :]), 0, -1)
        elif not numbers.ndim and not of.is_runtime_array:
            numbers = np.broadcast_to(numbers, (*shape, 1))
        else:
            numbers = numbers[..., None]
        if of.form == "array" and numbers.ndim > len(shape):
            self._check_length(of, at, count := numbers.shape[at.ndim], path)
            leaf = self._types.plan(of, count)
            assert isinstance(leaf, Leaf)
            leaf = Leaf(leaf.type, leaf.dtype, leaf.stored, leaf.offsets[:count])
        leaf = leaf.at(at)
        if numbers.shape[:-1] != leaf.offsets.shape or not numbers.shape[-1]:
            wanted = str(shape).replace("(1", "(n", of.is_runtime_array)
            cause = f"needs the shape {wanted}, and what is given has {np.shape(given)}"
            raise SpirvError(f"{path}, of type {self._types.name(of)}, {cause}")
        self._packed.writes.append((leaf, numbers))


def _by_member(dicts: Sequence[Mapping[str, Any]], path: str) -> dict[str, list[Any]]:
    if any(each.keys() != dicts[0].keys() for each in dicts):
        raise SpirvError(f"{path} must be given the same members for every invocation")
    return {name: [each[name] for each in dicts] for name in dicts[0]}


def _holds_structs(of: Type) -> bool:
    while len(of.members) == 1:
        of = of.members[0].type
    return bool(of.peel()[1].members)


def _is_list(given: Any) -> bool:
    return isinstance(given, list | tuple)


def _fields(given: Any) -> tuple[str, ...]:
    return (given.dtype.names or ()) if isinstance(given, np.ndarray | np.void) else ()


def _fits(shape: tuple[int, ...], allowed: tuple[int, ...]) -> bool:
    return len(shape) == len(allowed) and all(map(lambda a, b: b in (a, -1), shape, allowed))


def _names_members(struct: Type, given: Any) -> bool:
    """Is it given for the whole of a struct of one member, and not for that member?"""
    names = given if isinstance(given, Mapping) else _fields(given)
    is_only_reading = isinstance(given, Mapping) and not struct.members[0].type.members
    return is_only_reading or struct.field_names[0] in names


def _numbers(given: Any, leaf: Leaf, path: str) -> Array:
    try:
        numbers = exact_array(given)
    except ValueError as error:
        raise SpirvError(f"{path} is given lists of different lengths") from error
    if numbers.dtype.kind not in "biuf":
        raise SpirvError(f"{path} takes numbers, not {given!r:.60}")
    with np.errstate(all="ignore"):
        converted = numbers.astype(leaf.dtype)
        if leaf.dtype.kind in "iu":
            # OpenCL's integers have no sign, so both readings of the bits are allowed.
            signed, unsigned = (converted.view(f"{kind}{converted.itemsize}") for kind in "iu")
            if (wrong := (signed != numbers) & (unsigned != numbers)).any():
                raise SpirvError(f"{path} holds {leaf.dtype}, which {numbers[wrong][0]} is not")
    return converted


def as_numpy(of: Type, value: Value, lanes: int) -> Array:
    """With the lanes first. A struct becomes a structured array."""
    return _as_numpy(of, value, lanes, ())


def _as_numpy(of: Type, value: Value, lanes: int, outer: tuple[int, ...]) -> Array:
    if not isinstance(value, tuple):
        return np.array(np.moveaxis(spread(value, lanes), -1, 0), order="C")
    arrays, core = of.peel()
    first = next(leaves(value), None)
    outer = first.shape[: len(outer) + len(arrays)] if first is not None else outer
    parts = [
        _as_numpy(member.type, part, lanes, outer)
        for member, part in zip(core.members, value, strict=True)
    ]
    fields = [
        (name, part.dtype, part.shape[1 + len(outer) :])
        for name, part in zip(core.field_names, parts, strict=True)
    ]
    packed = np.zeros((lanes, *outer), np.dtype(fields, metadata=_BY_VALUE))
    for name, part in zip(core.field_names, parts, strict=True):
        packed[name] = part
    return packed


def as_python(array: Any) -> Any:
    """Dicts in member order, lists and numbers."""
    if not hasattr(array, "dtype"):
        return list(map(as_python, array)) if isinstance(array, list) else array
    if array.dtype.names is None:
        return array.tolist()
    if array.ndim:
        return [as_python(element) for element in array]
    return {name: as_python(array[name]) for name in array.dtype.names}
