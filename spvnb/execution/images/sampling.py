"""Sampling: from a coordinate to a level of detail, to the texels around it, to their blend.

There is no anisotropic filtering, and weights are not rounded to a few bits as in hardware.
"""

from collections.abc import Callable

import numpy as np

from spvnb.execution.images import cubes
from spvnb.execution.images.samplers import COMPARISONS, Sampler
from spvnb.execution.images.textures import ZERO, Coordinate, Texture, signed
from spvnb.ir.semantics.values import Array

Differences = Callable[[Array], tuple[Array, Array]]

_FARTHEST = 2.0**40
_BOTH_SIDES = np.arange(2).reshape(2, 1, 1)


class Lookup:
    """Where each lane samples a texture, and the `reference` that depths are compared with."""

    def __init__(
        self,
        texture: Texture,
        sampler: Sampler,
        coordinate: Array,
        reference: Array | None = None,
        projective: bool = False,
    ) -> None:
        self.texture, self.sampler, self.reference = texture, sampler, reference
        self.is_cube = texture.type.dim == "Cube"
        whole = coordinate.dtype.kind != "f"  # OpenCL can sample at a texel's number.
        self.normalized = sampler.normalized and not whole and texture.type.dim != "Rect"
        self.blends = not whole and texture.texels.dtype.kind == "f"

        coordinate = np.atleast_2d(signed(coordinate) if whole else coordinate)
        coordinate = coordinate.astype(np.float32, copy=False)
        count = 3 if self.is_cube else texture.dimensions
        self.vector = coordinate[:count]
        if projective:
            self.vector = self.vector / coordinate[count]
            self.reference = None if reference is None else reference / coordinate[count]
        self.layer = ZERO
        if texture.type.arrayed:
            layers = texture.layers // 6 if self.is_cube else texture.layers
            self.layer = _clamped(np.rint(coordinate[count]), 0, layers - 1).astype(np.int64)
        self.place = self.vector
        if self.is_cube:
            self.face = cubes.face_of(self.vector)
            turned = cubes.on_face(self.face, self.vector)
            self.place = _clamped(turned[:2] / (2 * turned[2]) + 0.5, 0, 1)

    def level_of_detail(self, *gradients: Array) -> Array:
        """The base 2 logarithm of how many texels one step to the next fragment crosses."""
        squares = []
        for gradient in gradients:
            gradient = np.atleast_2d(gradient)[: len(self.vector)]
            if self.is_cube:
                gradient = cubes.face_gradient(self.face, self.vector, gradient)
            squares.append(np.square(gradient * self.texture.sizes[:, :1]).sum(axis=0))
        return np.asarray(np.log2(np.fmax(*squares)) / 2, np.float32)

    def level(self, level_of_detail: Array) -> Array:
        """The level that is read. A fraction is the weight of the level after it."""
        level = _clamped(level_of_detail, 0, self.texture.levels - 1 if self.normalized else 0)
        return (
            level if self.blends and self.sampler.mipmap == "linear" else np.ceil(level + 0.5) - 1
        )

    def sample(self, level_of_detail: Array | None, offset: Array | None) -> Array:
        """The filtered channels, or the one filtered comparison. None is the first level."""
        if level_of_detail is None:
            return self._filtered(ZERO, offset)
        level = self.level(level_of_detail)
        finer, coarser = np.floor(level), np.ceil(level)
        color = self._filtered(finer.astype(np.int64), offset)
        if (finer == coarser).all():
            return color
        return _blend(color, self._filtered(coarser.astype(np.int64), offset), level - finer)

    def gather(self, component: Array, offset: Array | None, offsets: Array | None) -> Array:
        """One channel of the four texels that linear filtering blends, or of four `offsets`."""

        def footprint(offset: Array | None) -> Array:
            texels = self._footprint(ZERO, offset)[0]
            return np.asarray(np.choose(signed(component), texels, mode="clip"))

        if offsets is not None:
            return np.stack([footprint(each)[0, 0] for each in offsets])
        return np.asarray(footprint(offset)[[1, 1, 0, 0], [0, 1, 1, 0]])

    def _filtered(self, level: Array, offset: Array | None) -> Array:
        if self.blends and self.sampler.filter == "linear":
            texels, weights = self._footprint(level, offset)
            for weight in weights:
                texels = _blend(texels[..., 0, :], texels[..., 1, :], weight)
            return texels
        sizes = self.texture.sizes.take(level, axis=1)
        place = _shifted(np.floor(self._in_texels(sizes)), offset)
        if self.is_cube:
            return self._compared(self._on_faces(self.face, np.clip(place, 0, sizes - 1), level))
        return self._compared(self._addressed(place, sizes, level))

    def _footprint(self, level: Array, offset: Array | None) -> tuple[Array, Array]:
        """The texels around the place, with the axes channel, z, y, x and lane, and for each of
        x, y and z the weight of the second texel."""
        sizes = self.texture.sizes.take(level, axis=1)
        centred = self._in_texels(sizes) - 0.5
        first = np.floor(centred)
        pairs = _shifted(first, offset) + _BOTH_SIDES
        place = [pairs[:, axis].reshape(2, *(1,) * axis, -1) for axis in range(len(sizes))]
        if self.is_cube:
            texels = self._seamless(place[0], place[1], sizes[0], level)
        else:
            texels = self._addressed(place, sizes, level)
        return self._compared(texels), centred - first

    def _in_texels(self, sizes: Array) -> Array:
        scaled = self.normalized or self.is_cube
        place = self.place * sizes.astype(np.float32) if scaled else self.place
        return _clamped(place, -_FARTHEST, _FARTHEST)

    def _addressed(self, place: Coordinate, sizes: Array, level: Array) -> Array:
        address = self.sampler.address
        inside = [_wrapped(address, index, size) for index, size in zip(place, sizes, strict=True)]
        texels = self.texture.at(self.texture.rows(inside, self.layer, level))
        if address == "clamp_to_border":
            border = self.texture.border(self.sampler.border).reshape(4, *(1,) * (texels.ndim - 1))
            for index, clamped in zip(place, inside, strict=True):
                np.copyto(texels, border, where=index != clamped)
        return texels

    def _on_faces(self, face: Array, place: Array, level: Array) -> Array:
        return self.texture.at(self.texture.rows(place, 6 * self.layer + face, level))

    def _seamless(self, x: Array, y: Array, size: Array, level: Array) -> Array:
        texels = self._on_faces(*cubes.across_edges(self.face, x, y, size), level)
        corner = ((x < 0) | (x >= size)) & ((y < 0) | (y >= size))
        if corner.any():
            # Only three texels meet at a corner of the cube, and their mean stands for the fourth.
            mean = np.where(corner, 0, texels).sum((1, 2), np.float64, keepdims=True) / 3
            np.copyto(texels, mean, "unsafe", corner)
        return texels

    def _compared(self, texels: Array) -> Array:
        if self.reference is None:
            return texels
        return COMPARISONS[self.sampler.compare](self.reference, texels[:1]).astype(np.float32)


def _clamped(value: Array, lowest: float, highest: float) -> Array:
    """Unlike `np.clip`, this leaves no NaN, which would make a wild index."""
    return np.asarray(np.fmin(np.fmax(value, lowest), highest))


def _shifted(place: Array, offset: Array | None) -> Array:
    index = place.astype(np.int64)
    return index if offset is None else index + np.atleast_2d(signed(offset))[: len(index)]


def _wrapped(address: str, index: Array, size: Array) -> Array:
    if address == "repeat":
        return np.asarray(index - index // size * size)  # NumPy divides far faster than it takes %.
    if address == "mirrored_repeat":
        index = _wrapped("repeat", index, 2 * size)
        return np.asarray(np.minimum(index, 2 * size - 1 - index))
    return np.asarray(np.minimum(np.maximum(index, 0), size - 1))


def _blend(first: Array, second: Array, weight: Array) -> Array:
    return np.asarray(first + (second - first) * weight)
