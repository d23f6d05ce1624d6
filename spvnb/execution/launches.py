"""Which invocation each lane stands for, and the built-ins that follow from that.

Invocations are numbered as users see them: workgroup after workgroup, or pixel rows from the top.
A *helper* lane stands for none. It only completes a quad, so that derivatives can be taken.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spvnb.execution.subgroups import lane_mask
from spvnb.ir.semantics.values import Array, Lanes

Size = tuple[int, int, int]


@dataclass(frozen=True)
class Launch:
    """A row of vertices or fragments, of which four in a row are a quad."""

    count: int
    """Of invocations."""
    subgroup_size: int
    needs_quads: bool = False

    @property
    def lanes(self) -> int:
        return self.count + (-self.count % 4 if self.needs_quads else 0)

    @property
    def together(self) -> int:
        """How many lanes in a row may work with one another, and so are never run apart."""
        return self.subgroup_size

    def lane_of(self, invocation: int) -> int:
        return invocation

    def invocations(self, lanes: Lanes) -> Array:
        """-1 for a helper."""
        return np.where(lanes < self.count, lanes, -1)

    def sources(self, lanes: Lanes) -> Array:
        """The invocation whose inputs each lane gets."""
        return np.minimum(lanes, self.count - 1)

    def slots(self, lanes: Lanes) -> Lanes:
        """Numbers for the lanes in which every subgroup begins at a multiple of its size."""
        return lanes

    def built_in(self, name: str, lanes: Lanes) -> Array | None:
        """None for one that the launch does not decide."""
        if name in ("SubgroupSize", "SubgroupMaxSize"):
            return np.array([self.subgroup_size])
        if name == "SubgroupLocalInvocationId":
            return self.slots(lanes) % self.subgroup_size
        if name.startswith("Subgroup") and name.endswith("Mask"):
            return lane_mask(name, self.slots(lanes), self.subgroup_size)
        if name == "HelperInvocation":
            return self.invocations(lanes) < 0
        return lanes if name in ("VertexIndex", "VertexId") and self.count > 1 else None


@dataclass(frozen=True)
class Dispatch(Launch):
    """Workgroups of a compute shader or a kernel."""

    groups: Size = (1, 1, 1)
    group_size: Size = (1, 1, 1)

    @property
    def together(self) -> int:
        return math.prod(self.group_size)

    @property
    def subgroups(self) -> int:
        """In one workgroup."""
        return -(-self.together // self.subgroup_size)

    def slots(self, lanes: Lanes) -> Lanes:
        slots: Lanes = lanes + lanes // self.together * (-self.together % self.subgroup_size)
        return slots

    def built_in(self, name: str, lanes: Lanes) -> Array | None:
        group, index = np.divmod(lanes, self.together)
        size, groups = np.array(self.group_size)[:, None], np.array(self.groups)[:, None]
        match name:
            case "LocalInvocationIndex":
                return np.asarray(index)
            case "LocalInvocationId":
                return _coordinates(index, self.group_size)
            case "WorkgroupId":
                return _coordinates(group, self.groups)
            case "GlobalInvocationId" | "GlobalLinearId":
                ids = _coordinates(group, self.groups) * size + _coordinates(index, self.group_size)
                width, height, _ = size * groups
                is_linear = name == "GlobalLinearId"
                return np.asarray((ids[2] * height + ids[1]) * width + ids[0] if is_linear else ids)
            case "SubgroupId":
                return np.asarray(index // self.subgroup_size)
        fixed = {
            **dict.fromkeys(("WorkgroupSize", "EnqueuedWorkgroupSize"), size),
            **dict.fromkeys(("NumSubgroups", "NumEnqueuedSubgroups"), np.array([self.subgroups])),
            "NumWorkgroups": groups,
            "GlobalSize": size * groups,
            "GlobalOffset": 0 * size,
            "WorkDim": np.array([np.flatnonzero(size * groups > 1).max(initial=0) + 1]),
        }
        return fixed[name] if name in fixed else super().built_in(name, lanes)


def _coordinates(index: Array, size: Size) -> Array:
    return np.array(np.unravel_index(index, size[::-1])[::-1])


@dataclass(frozen=True)
class Raster(Launch):
    """The pixels of a picture. Quads go in strips of four rows, so a subgroup of 32 is 8 by 4."""

    width: int = 1
    height: int = 1

    @cached_property
    def _pixels(self) -> Array:
        """The column and the row of each lane."""
        rows, columns = np.indices((-(-self.height // 2), -(-self.width // 2))).reshape(2, -1)
        corners = 2 * np.array([columns, rows], np.int32)[:, np.lexsort((rows, columns, rows // 2))]
        in_quad = np.array([[0, 1, 0, 1], [0, 0, 1, 1]], np.int32)
        return np.asarray(corners[:, :, None] + in_quad[:, None, :]).reshape(2, -1)

    @property
    def lanes(self) -> int:
        return int(self._pixels.shape[1])

    def lane_of(self, invocation: int) -> int:
        y, x = divmod(invocation, self.width)
        return int(np.argmax((self._pixels[0] == x) & (self._pixels[1] == y)))

    def invocations(self, lanes: Lanes) -> Array:
        x, y = self._pixels[:, lanes]
        return np.where((x < self.width) & (y < self.height), self.sources(lanes), -1)

    def sources(self, lanes: Lanes) -> Array:
        x, y = self._pixels[:, lanes].astype(np.intp)
        return np.asarray(y.clip(max=self.height - 1) * self.width + x.clip(max=self.width - 1))

    def places(self, lanes: Lanes) -> Array:
        """The centre of each lane's pixel, from (0, 0) at the top left to (1, 1)."""
        return np.asarray((self._pixels[:, lanes] + 0.5) / [[self.width], [self.height]])

    def built_in(self, name: str, lanes: Lanes) -> Array | None:
        if name == "FragCoord":
            return np.vstack([self._pixels[:, lanes] + 0.5, np.outer([0, 1], np.ones(len(lanes)))])
        fixed = {"FrontFacing": [True], "SamplePosition": [[0.5], [0.5]], "SampleMask": [[1]]}
        return np.array(fixed[name]) if name in fixed else super().built_in(name, lanes)
