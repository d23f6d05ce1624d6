"""An image's texels: made from a user's array, found by integer coordinates, read and written.

A coordinate is a sequence of arrays that broadcast together, in the shader's order: x, y, z, layer.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from spvnb.execution.composites import exact_array
from spvnb.execution.images.formats import format_named, rounded
from spvnb.ir.semantics.values import Array

Coordinate = Array | Sequence[Array]

ZERO = np.zeros(1, np.int64)
"""The first level, layer or sample, for all lanes."""
_DIMENSIONS = {"1D": 1, "Buffer": 1, "3D": 3}
_WITH_LEVELS = ("1D", "2D", "3D", "Cube")
_MISSING_CHANNELS = (0, 0, 0, 1)
_DEFAULT_LENGTHS = {"layers": 3, "faces": 6, "samples": 4, "depth": 8, "height": 8, "width": 8}


class ImageType(NamedTuple):
    """The operands of an `OpTypeImage` that decide how it is read, with enumerants by name."""

    dim: str
    arrayed: bool
    multisampled: bool
    dtype: np.dtype[Any]
    format: str

    @property
    def dimensions(self) -> int:
        """How many axes one layer or face has."""
        return _DIMENSIONS.get(self.dim, 2)

    @property
    def axes(self) -> tuple[str, ...]:
        """The axes of a user's array, before that of the channels."""
        layers = ("faces",) if self.dim == "Cube" else ("layers",) * self.arrayed
        space = ("depth", "height", "width")[-self.dimensions :]
        return layers + space + ("samples",) * self.multisampled


class Texture:
    """An image with its mip chain. `texels` has a row of four channels for each sample of each
    texel, level after level, so that lanes can read different levels at once."""

    def __init__(self, image_type: ImageType, levels: Sequence[Array], tiled: bool = False) -> None:
        axes = image_type.axes
        shapes = [dict(zip(axes, level.shape, strict=False)) for level in levels]
        counts = [math.prod(shape.values()) for shape in shapes]
        rows = np.concatenate([v.reshape(n, -1) for v, n in zip(levels, counts, strict=True)])
        space = ("width", "height", "depth")[: image_type.dimensions]

        self.type = image_type
        self.dimensions = image_type.dimensions
        self.levels = len(levels)
        self.layers: int = shapes[0].get("layers", shapes[0].get("faces", 1))
        """Each face of a cube counts as a layer."""
        self.samples: int = shapes[0].get("samples", 1)
        self.sizes = np.array([[shape[axis] for shape in shapes] for axis in space], np.int64)
        """A row for x, y and z, as far as the image has them, and a column for each level."""
        self._starts = np.cumsum([0, *counts])
        self._shape = levels[0].shape
        self._tiled = tiled
        self._format = format_named(image_type.format)
        self._channels = len(self._format.bits) if self._format else rows.shape[1]

        self.texels = np.empty((len(rows), 4), image_type.dtype)
        self.texels[:] = _MISSING_CHANNELS
        kept = min(self._channels, rows.shape[1])
        self.texels[:, :kept] = rows[:, :kept]
        self.flat = self.texels[: counts[0]].reshape(-1)
        """A writable view of the scalars of level 0."""

    @classmethod
    def of(cls, image_type: ImageType, given: Any) -> "Texture":
        """Copies an array or nested lists, or a list of them that is a mip chain."""
        levels = [_scalars(level, image_type.dtype) for level in _levels(image_type, given)]
        _check_shape(image_type, levels[0].shape)
        _check_chain(image_type, [level.shape for level in levels])
        return cls(image_type, levels)

    @classmethod
    def filled(cls, image_type: ImageType, make: Callable[[int], Array]) -> "Texture":
        """A small texture of one level, whose scalars come from `make(count)`."""
        shape = [_DEFAULT_LENGTHS[axis] for axis in image_type.axes]
        if image_type.dim == "Cube" and image_type.arrayed:
            shape[0] *= _DEFAULT_LENGTHS["layers"]
        scalars = make(4 * math.prod(shape)).reshape(*shape, 4)
        # An input attachment lies under every fragment, so one that nobody gave repeats.
        return cls(image_type, [scalars], tiled=image_type.dim == "SubpassData")

    def array(self) -> Array:
        """A copy of level 0, in the shape in which it was given."""
        count = self._starts[1]
        return self.texels[:count, : math.prod(self._shape) // count].reshape(self._shape).copy()

    def border(self, color: Sequence[float]) -> Array:
        """What is read for a border color: it replaces only the channels that the image has."""
        channels = (*color[: self._channels], *_MISSING_CHANNELS[self._channels :])
        return np.array(channels).astype(self.texels.dtype)

    def rows(self, place: Coordinate, layer: Array, level: Array) -> Array:
        """The row in `texels` of the first sample at each place, which is taken to exist."""
        sizes = self.sizes.take(level, axis=1)
        row = layer
        for axis in reversed(range(self.dimensions)):
            row = row * sizes[axis] + place[axis]
        if self.samples > 1:
            row = row * self.samples
        return row if level is ZERO else row + self._starts[level]

    def at(self, rows: Array) -> Array:
        """A new array of the texels in these rows, with the channels on its first axis."""
        return self.texels.take(rows, axis=0).transpose(rows.ndim, *range(rows.ndim)).copy()

    def locate(
        self, coordinate: Array, level: Array = ZERO, sample: Array = ZERO, offset: Array = ZERO
    ) -> tuple[Array, Array]:
        """The row that each lane means, and whether there is no such row. Then it is 0."""
        coordinate = np.atleast_2d(signed(coordinate))
        place = coordinate[: self.dimensions]
        layered = self.type.arrayed or self.type.dim == "Cube"
        layer = coordinate[self.dimensions] if layered else ZERO
        if offset is not ZERO:
            place = place + np.atleast_2d(signed(offset))[: self.dimensions]
        if self._tiled:
            place = place % self.sizes
        outside = _beyond(layer, self.layers)
        if level is not ZERO:
            level = signed(level)
            outside = outside | _beyond(level, self.levels)
            level = np.where(outside, 0, level)
        outside = outside | _beyond(place, self.sizes.take(level, axis=1)).any(axis=0)
        rows = self.rows(place, layer, level)
        if self.type.multisampled:
            sample = signed(sample)
            rows, outside = rows + sample, outside | _beyond(sample, self.samples)
        return np.where(outside, 0, rows), outside

    def texel_pointer(self, coordinate: Array, sample: Array) -> tuple[Array, Array]:
        """Where each lane's first channel is in `flat`, and whether it is out of bounds."""
        rows, outside = self.locate(coordinate, sample=sample)
        return 4 * rows, outside

    def write(self, rows: Array, outside: Array, texel: Array) -> None:
        """Stores each lane's texel, rounded to the format. Of lanes that collide, the last wins."""
        for number, channel in enumerate(np.atleast_2d(texel)[: self._channels]):
            if self._format:
                channel = rounded(channel, self._format.bits[number], self._format.kind)
            rows, inside, channel = np.broadcast_arrays(rows, ~outside, channel)
            self.texels[rows[inside], number] = channel[inside]


def signed(integers: Array) -> Array:
    """Integers as int64, read as signed whatever their type says."""
    return integers.view(f"i{integers.itemsize}").astype(np.int64, copy=False)


def _beyond(index: Array, length: Array | int) -> Array:
    return np.asarray((index < 0) | (index >= length))


def _levels(image_type: ImageType, given: Any) -> list[Array]:
    try:
        if isinstance(given, list | tuple) and given:
            items = [exact_array(item) for item in given]
            alone = len(given) == 1 and isinstance(given[0], np.ndarray)
            is_chain = alone or len({item.shape for item in items}) > 1
            if is_chain and all(item.ndim >= len(image_type.axes) for item in items):
                return items
        return [exact_array(given)]
    except ValueError:
        raise ValueError("the rows of an image must all have the same length") from None


def _scalars(given: Array, dtype: np.dtype[Any]) -> Array:
    if given.dtype.kind not in "biuf":
        raise ValueError(f"an image must be an array of numbers, not of {given.dtype.name}")
    with np.errstate(all="ignore"):
        if dtype.kind == "f":
            return (given / 255 if given.dtype == np.uint8 else given).astype(dtype)
        scalars = given.astype(dtype)
    if (wrong := scalars != given).any():
        raise ValueError(f"an image of {dtype.name} cannot hold {given[wrong][0]}")
    return scalars


def _check_shape(image_type: ImageType, shape: tuple[int, ...]) -> None:
    axes = image_type.axes
    if len(shape) - len(axes) not in (0, 1) or math.prod(shape[len(axes) :]) > 4 or 0 in shape:
        raise ValueError(
            f"this {image_type.dim} image needs the axes ({', '.join(axes)}), and may have one "
            f"more of 1 to 4 channels, but the shape is {shape}"
        )
    if image_type.dim == "Cube":
        faces, height, width = shape[:3]
        if height != width or (faces % 6 if image_type.arrayed else faces != 6):
            each = " for each layer" * image_type.arrayed
            raise ValueError(f"a cube needs 6 square faces{each}, but the shape is {shape}")


def _check_chain(image_type: ImageType, shapes: Sequence[tuple[int, ...]]) -> None:
    if len(shapes) > 1 and (image_type.multisampled or image_type.dim not in _WITH_LEVELS):
        kind = "multisampled" if image_type.multisampled else image_type.dim
        raise ValueError(f"a {kind} image cannot have a mip chain")
    halved = [n for n, axis in enumerate(image_type.axes) if axis in ("depth", "height", "width")]
    for level, shape in enumerate(shapes):
        wanted = tuple(max(1, n >> level) if a in halved else n for a, n in enumerate(shapes[0]))
        if shape != wanted:
            raise ValueError(
                f"level {level} of the mip chain needs the shape {wanted}, not {shape}"
            )
