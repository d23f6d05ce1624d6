"""Random but tame values, each a hash of the seed and of the place that it fills."""

from hashlib import blake2b
from typing import Any

import numpy as np

from spvnb.analysis.reflect.objects import Type, first_parameter
from spvnb.execution.composites import mapped
from spvnb.execution.variables import Variable
from spvnb.grammar.enumerants import Decoration, Storage
from spvnb.ir.hashing import mix
from spvnb.ir.semantics.values import Array

Place = tuple[str | int, ...]
"""What the application would call a variable, such as its set and binding; never an id or name."""
_LOCATION_BYTES = 16


def place_of(variable: Variable, element: int) -> Place | None:
    """None for what the application cannot set."""
    if variable.argument is not None:
        return None if variable.storage == Storage.Workgroup else ("argument", variable.argument)
    if variable.binding:
        return "binding", *variable.binding, element
    if variable.storage == Storage.Input:
        return ("built-in", variable.built_in) if variable.built_in else ("location",)
    if variable.storage == Storage.PushConstant:
        return ("push constant",)
    if variable.storage == Storage.UniformConstant and variable.initializer is None:
        return "uniform", first_parameter(variable.decorations, Decoration.Location) or 0, element
    return None


def hashes(seed: int | None, place: Place, offsets: Array) -> Array:
    digest = blake2b(repr((seed, place)).encode(), digest_size=8).digest()
    first = np.full(offsets.size, int.from_bytes(digest, "little"), np.uint64)
    return mix(mix(first, offsets.reshape(-1)), first.view(np.int64)).reshape(offsets.shape)


def tame(seed: int, place: Place, offsets: Array, dtype: np.dtype[Any]) -> Array:
    """Floats between 0.1 and 1, even at half precision, integers from 0 to 7, or Booleans."""
    bits = hashes(seed, place, offsets) >> np.uint64(40)
    if dtype.kind == "f":
        return np.asarray(0.101 + bits * (0.898 / (1 << 24)), dtype)
    return np.asarray(bits % (2 if dtype.kind == "b" else 8), dtype)


def location_offsets(of: Type, decorations: dict[int, list[int]], location: int = 0) -> Any:
    """For each scalar of an input, its byte in the row of all locations; nested as its value is."""
    own = first_parameter(decorations, Decoration.Location)
    location = location if own is None else own
    if of.form == "struct":
        parts = []
        for member in of.members:
            parts.append(location_offsets(member.type, member.decorations, location))
            own = first_parameter(member.decorations, Decoration.Location)
            location = (location if own is None else own) + (member.type.locations or 0)
        return tuple(parts)
    if of.element is None:
        component = first_parameter(decorations, Decoration.Component) or 0
        return np.array(location * _LOCATION_BYTES + 4 * component)
    step = (of.element.locations or 0) * _LOCATION_BYTES
    if of.form == "vector":
        step = max(of.element.size or 0, 4)
    starts = np.arange(of.length or 0) * step
    inner = location_offsets(of.element, decorations, location)
    return mapped(lambda offsets: np.add.outer(starts, offsets), inner)
