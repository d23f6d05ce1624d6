"""Values that may be structs: building them, taking them apart, and choosing among their lanes."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from spvnb.analysis.reflect.objects import Type
from spvnb.ir.semantics.values import Array, Value, ValueType


def mapped(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """The function applied to the leaves of values, or of anything that is nested like them."""
    if type(first) is not tuple:
        return function(first, *others)
    return tuple(mapped(function, *parts) for parts in zip(first, *others, strict=True))


def leaves(tree: Any) -> Iterator[Any]:
    if type(tree) is not tuple:
        yield tree
    else:
        for part in tree:
            yield from leaves(part)


def zero(of: ValueType) -> Value:
    value: Value = mapped(lambda leaf: np.zeros((*leaf.shape, 1), leaf.dtype), of)
    return value


def take(value: Any, chosen: Array) -> Any:
    """The entries of some lanes. What all lanes share stays shared."""
    if isinstance(value, tuple):
        return tuple(take(part, chosen) for part in value)
    return value if value.shape[-1] == 1 else value.take(chosen, axis=-1)


def exact_array(given: Any) -> Array:
    """Of a user's numbers. NumPy alone rounds integers from 2 ** 63 on that stand beside others."""
    array = np.asarray(given)
    if array.dtype == np.float64 and isinstance(given, list | tuple) and (array >= 1 << 63).any():
        numbers = np.array(given, object)
        if all(isinstance(each, Integral) and int(each) >= 0 for each in numbers.flat):
            return numbers.astype(np.uint64)
    return array


def spread(array: Array, lanes: int) -> Array:
    """With an entry for each lane."""
    return array if array.shape[-1] == lanes else np.broadcast_to(array, (*array.shape[:-1], lanes))


def _stack(*parts: Array) -> Array:
    lanes = max(part.shape[-1] for part in parts)
    stacked = np.empty((len(parts), *parts[0].shape[:-1], lanes), parts[0].dtype)
    for place, part in enumerate(parts):
        stacked[place] = part
    return stacked


def construct(of: Type, parts: Sequence[Any]) -> Value:
    if of.form == "struct":
        return tuple(parts)
    if of.form == "vector":
        parts = [component for part in parts for component in (part if part.ndim > 1 else [part])]
    if len(parts) != of.length:
        raise ValueError(f"it has {len(parts)} constituents for a type of {of.length}")
    value: Value = mapped(_stack, *parts)
    return value


def part_type(whole: Type, index: int) -> Type:
    return whole.element or whole.members[index].type


def extract(of: Type, value: Any, path: Sequence[int]) -> Value:
    for index in path:
        value = _element(value, index) if of.element else value[index]
        of = part_type(of, index)
    part: Value = value
    return part


def _element(value: Any, index: int) -> Any:
    return tuple(_element(part, index) for part in value) if type(value) is tuple else value[index]


def insert(of: Type, value: Any, path: Sequence[int], new: Value) -> Value:
    if not path:
        return new
    index = path[0]
    part = insert(part_type(of, index), extract(of, value, path[:1]), path[1:], new)
    if not of.element:
        return (*value[:index], part, *value[index + 1 :])

    def replaced(whole: Array, element: Array) -> Array:
        copy = np.array(spread(whole, max(whole.shape[-1], element.shape[-1])), order="C")
        copy[index] = element
        return copy

    changed: Value = mapped(replaced, value, part)
    return changed
