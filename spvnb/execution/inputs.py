"""What a user gave for a run, checked and copied, by the variable that it is for."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from spvnb.analysis.reflect.objects import ResourceKey
from spvnb.execution.images.samplers import Sampler
from spvnb.execution.images.textures import Texture
from spvnb.execution.layout import Types
from spvnb.execution.limits import RUNTIME_LENGTH
from spvnb.execution.packing import Packed, Packer
from spvnb.execution.variables import MAX_DESCRIPTORS, Variable, Variables
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.support.errors import SpirvError

Given = Mapping[ResourceKey, Any]
Slot = tuple[object, int]
"""A variable's slot, and an element of its array of descriptors."""


def slot_of(variable: Variable, element: int) -> Slot:
    return variable.slot, element


class Inputs:
    def __init__(
        self, types: Types, variables: Variables, given: Given, leading: Sequence[tuple[int, ...]]
    ) -> None:
        """`leading` is that of `Packer`, for variables of the Input storage class."""
        if not isinstance(given, Mapping):
            raise TypeError(f"inputs must be a dict by variable, not a {type(given).__name__}")
        self.buffers: dict[Slot, Packed] = {}
        self.images: dict[Slot, Any] = {}
        self.samplers: dict[Slot, Sampler] = {}
        self._lengths: dict[object, int] = {}
        self._types, self._variables = types, variables
        counts: dict[int, str] = {}
        for key, value in given.items():
            variable, member = variables.find(key)
            is_outside = variable.scope == "device" or variable.argument is not None
            if not is_outside and variable.storage != Storage.Input:
                raise SpirvError(f"{variable.name} is not an input, so it cannot be given")
            whole = value if member is None else {member: value}
            for element, path, part in self._elements(variable, whole):
                if types.is_handle(variable.type):
                    self._bind(variable, element, path, part)
                    continue
                packed = self.buffers.setdefault(slot_of(variable, element), Packed())
                allowed = leading if variable.storage == Storage.Input else ()
                Packer(types, packed, allowed).pack(variable.type, part, path)
                counts |= dict.fromkeys(packed.invocations, path)
        if len(counts) > 1:
            listed = ", ".join(f"{path} for {count}" for count, path in counts.items())
            raise SpirvError(f"inputs are given for different numbers of invocations: {listed}")
        self.invocations = next(iter(counts), 1)

    def descriptors(self, variable: Variable) -> int:
        """How many a variable has, given the length of a runtime array of them."""
        length = self._lengths.get(slot_of(variable, 0), RUNTIME_LENGTH)
        return math.prod(each or length for each in variable.shape)

    def _elements(self, variable: Variable, given: Any) -> Iterator[tuple[int, str, Any]]:
        """An array of descriptors is a list or a dict by index. A sampler may stand for all."""
        pending = [(0, variable.name, given)]
        for length in variable.shape:
            outer, pending = pending, []
            for element, path, whole in outer:
                if isinstance(whole, Sampler):
                    whole = [whole] * (length or RUNTIME_LENGTH)
                if isinstance(whole, list | np.ndarray | tuple):
                    whole = dict(enumerate(whole))
                limit = length or MAX_DESCRIPTORS
                if not isinstance(whole, Mapping) or not all(key in range(limit) for key in whole):
                    cause = f"is an array of {length or 'any number of'} descriptors"
                    raise SpirvError(f"{path} {cause}, so give a list, or a dict by index")
                if length is None:
                    self._lengths[slot_of(variable, 0)] = max(whole, default=-1) + 1
                pending += [(element * limit + n, f"{path}[{n}]", v) for n, v in whole.items()]
        return iter(pending)

    def _bind(self, variable: Variable, element: int, path: str, given: Any) -> None:
        """An image, a sampler, or a tuple of both."""
        slot = slot_of(variable, element)
        is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Sampler)
        for part in given if is_pair else [given]:
            if isinstance(part, Sampler):
                self.samplers[slot] = part
                continue
            sharing = (each for each in self._variables if slot_of(each, element) == slot)
            images = [each for each in (variable, *sharing) if self._is_image(each)]
            if not images:
                raise SpirvError(f"{path} is a sampler, so give a spvnb.Sampler")
            try:
                Texture.of(self._types.image_type(images[0].type), part)
            except ValueError as error:
                raise SpirvError(f"{path}: {error}") from error
            self.images[slot] = copy.deepcopy(part)

    def _is_image(self, variable: Variable) -> bool:
        opcode = self._types.declaration(variable.type).opcode
        return opcode in (Op.TypeImage, Op.TypeSampledImage)
