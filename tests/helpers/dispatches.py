"""Meaningful inputs for the compute examples that use only buffers and push constants.

The layouts are written by hand from the sources, so they owe nothing to our reflection.
"""

import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np


class Dispatch(NamedTuple):
    """Buffers go by (set, binding)."""

    groups: tuple[int, int, int]
    storage: Mapping[tuple[int, int], np.ndarray]
    results: Mapping[tuple[int, int], Callable[[list], Any]]
    """The buffers that change. Each function takes their scalars, and gives what is defined."""
    uniforms: Mapping[tuple[int, int], np.ndarray] = {}
    push: bytes = b""
    tolerance: float = 1e-5
    """Relative to the largest float of a buffer."""

    def inputs(self, module):
        given = {key: array.tobytes() for key, array in {**self.storage, **self.uniforms}.items()}
        pushed = module.resources.query("kind == 'push_constant'")["id"].tolist()
        return given | dict.fromkeys(pushed, self.push)


def _padded(vectors):
    """Vectors of three, each in the room of four."""
    size = 4 * vectors.itemsize
    array = np.zeros(
        len(vectors), {"names": ["v"], "formats": [(vectors.dtype, 3)], "itemsize": size}
    )
    array["v"] = vectors
    return array


def _floats(random, *shape):
    return random.uniform(-1, 1, shape).astype("f4")


def _in_any_order(width):
    """For a count, and then that many rows."""
    return lambda words: [words[0], sorted(np.reshape(words[1:], (-1, width)).tolist())]


def _reduce(random, _):
    storage = {(0, 0): _floats(random, 700), (0, 1): np.zeros(3, "f4")}
    return Dispatch((3, 1, 1), storage, {(0, 1): list}, push=struct.pack("I", 700))


def _scan(random, _):
    storage = {(0, 0): random.integers(0, 1 << 32, 384, "u4"), (0, 1): np.zeros(3, "u4")}
    return Dispatch((3, 1, 1), storage, dict.fromkeys(storage, list))


def _matmul(random, _):
    m, n, k = 20, 35, 37
    storage = {(0, 0): _floats(random, m, k), (0, 1): _floats(random, k, n)}
    storage[0, 2] = np.zeros(m * n, "f4")
    return Dispatch((3, 2, 1), storage, {(0, 2): list}, push=struct.pack("3I", m, n, k))


def _nbody(random, _):
    bodies = random.uniform(0.1, 1, (150, 4)) * [1, 1, 1, 1e9]
    storage = {(0, 0): bodies, (0, 1): _padded(random.uniform(-1, 1, (150, 3)))}
    push = struct.pack("dI", 0.25, 150)
    return Dispatch((2, 1, 1), storage, {(0, 1): list}, push=push, tolerance=1e-12)


def _particles(random, folder):
    particles = np.zeros(150, [("before", "7f4"), ("seed", "u4")])
    particles["before"], particles["seed"] = (
        _floats(random, 150, 7),
        random.integers(1, 1 << 32, 150),
    )
    uniforms = {(0, 2): np.array([0, -9.8, 0, 0.1, 1, 2, 3, 0.6], "f4")}
    if folder.startswith("glsl"):
        storage = {(0, 0): particles, (0, 1): np.zeros(151, "u4")}
        return Dispatch((3, 1, 1), storage, {(0, 0): list, (0, 1): _in_any_order(1)}, uniforms)
    counter = (1, 1) if folder == "slang" else (0, 0)
    storage = {(0, 1): particles, (1, 0): np.zeros(150, "u4"), counter: np.zeros(1, "u4")}
    return Dispatch((3, 1, 1), storage, {(0, 1): list, (1, 0): sorted, counter: list}, uniforms)


def _cull(random, _):
    objects = np.zeros(
        170, {"names": ["sphere", "indices"], "formats": ["4f4", "2u4"], "itemsize": 32}
    )
    objects["sphere"] = _floats(random, 170, 4) * [2, 2, 2, 0.2] + [0, 0, 0, 0.3]
    objects["indices"] = random.integers(1, 1000, (170, 2))
    planes = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), np.ones(6)])
    frustum = np.array([(planes, 170)], [("planes", "f4", (6, 4)), ("count", "4u4")])
    storage = {(0, 1): objects, (0, 2): np.zeros(1 + 5 * 170, "u4")}
    return Dispatch((3, 1, 1), storage, {(0, 2): _in_any_order(5)}, {(0, 0): frustum})


def _hash_table(random, _):
    """Who comes first decides a key's slot and the longest probe, but not which slots are full."""

    def defined(words):
        slots = list(zip(words[1::2], words[2::2], strict=True))
        return [sorted(slots), [count > 0 for _, count in slots]]

    slot = np.dtype([("key", "u8"), ("count", "u4")], align=True)
    table = np.zeros(1, np.dtype([("longest", "u4"), ("slots", slot, 67)], align=True))
    table["slots"]["key"] = (1 << 64) - 1
    keys = random.choice(random.integers(0, 1 << 63, 50, "u8"), 192)
    return Dispatch((3, 1, 1), {(0, 0): keys, (0, 1): table}, {(0, 1): defined})


def _dense_layer(random, _):
    storage = {
        (0, 0): random.integers(-128, 128, (128, 256), "i1"),
        (0, 1): random.uniform([0.001, -1], [0.003, 1], (128, 2)).astype("f2"),
        (0, 2): _floats(random, 256).astype("f2"),
        (0, 3): np.zeros(128, "f2"),
    }
    return Dispatch((2, 1, 1), storage, {(0, 3): list}, tolerance=2e-3)


def _curve_fit(random, _):
    storage = {(0, 0): _floats(random, 128, 2), (0, 1): _padded(np.zeros((128, 3), "f4"))}
    return Dispatch((2, 1, 1), storage, {(0, 1): list}, push=struct.pack("3f", 1.5, 0.4, 3))


def _layout(*_):
    """Each word differs, so the first shows which was copied there."""
    storage = {(0, 0): np.arange(64, dtype="f4")}
    return Dispatch((1, 1, 1), storage, {(0, 0): lambda scalars: scalars[:1]})


def _types(*_):
    scene = np.array([(0, 11)], [("count", "u4"), ("rest", "23f4")])
    return Dispatch((2, 1, 1), {(0, 0): scene}, {(0, 0): lambda scalars: scalars[:1]})


def _spec_constants(random, _):
    return Dispatch((2, 1, 1), {(0, 0): _floats(random, 1024)}, {(0, 0): list})


_MAKERS = {
    "reduce": _reduce,
    "scan": _scan,
    "matmul": _matmul,
    "nbody": _nbody,
    "particles": _particles,
    "cull": _cull,
    "hash_table": _hash_table,
    "dense_layer": _dense_layer,
    "curve_fit": _curve_fit,
    **dict.fromkeys(("layout_scalar", "layout_std140", "layout_std430"), _layout),
    "types": _types,
    "spec_constants": _spec_constants,
    "minimal": lambda *_: Dispatch((2, 1, 1), {}, {}),
}


def dispatch_of(name):
    """For an example's name; None if it has none."""
    folder, _, file = name.partition("/")
    make = _MAKERS.get(file.removesuffix(".comp.spv"))
    return make and make(np.random.default_rng(1), folder)
