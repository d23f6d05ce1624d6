"""Whole compute shaders give what Mesa's software Vulkan driver gives."""

import random
import struct

import numpy as np
from helpers import tools
from helpers.dispatches import dispatch_of
from helpers.promises import Promises
from helpers.random_shaders import GROUPS, random_buffers, random_shader
from hypothesis import given, settings
from hypothesis import strategies as st
from vulkan import run_compute, subgroup_size

import spvnb


def scalars(value):
    if isinstance(value, dict):
        return scalars([*value.values()])
    if isinstance(value, np.ndarray):
        return scalars(value.tolist())
    if isinstance(value, list | tuple):
        return [scalar for part in value for scalar in scalars(part)]
    return [value]


def assert_alike(ours, theirs, tolerance, what):
    """Integers must be equal."""
    floats = [[x for x in each if isinstance(x, float)] for each in (ours, theirs)]
    others = [[x for x in each if not isinstance(x, float)] for each in (ours, theirs)]
    assert others[0] == others[1], what
    allowed = tolerance * np.abs(floats[1]).max(initial=0)
    np.testing.assert_allclose(*floats, rtol=0, atol=allowed, equal_nan=False, err_msg=what)


def test_the_compute_examples(examples):
    names = examples.entry_points.query("stage == 'GLCompute'")["module"].tolist()
    dispatches = {name: each for name in names if (each := dispatch_of(name))}
    for name, dispatch in dispatches.items():
        module, (groups, storage, results, uniforms, push, tolerance) = examples[name], dispatch
        theirs = run_compute(module, storage, uniforms=uniforms, push=push, groups=groups)
        run = module.run(dispatch.inputs(module), groups=groups, subgroup_size=subgroup_size())
        assert run.problems.empty, name
        for key, defined in results.items():
            sides = run.value(key), theirs[key], storage[key]
            ours, expected, before = (scalars(defined(scalars(each))) for each in sides)
            assert expected != before, name
            assert_alike(ours, expected, tolerance, f"{name} {key}")

    # The driver is given no images. A tree of references has the next test.
    with_images = examples.resources.query("kind in ('storage_image', 'sampled_image')")["module"]
    left_out = {*names} - {*dispatches} - {*with_images}
    assert left_out == {"glsl/bvh_query.comp.spv", "glsl-opt/bvh_query.comp.spv"}


def test_a_tree_of_buffer_references(examples):
    # In the order of a walk, the root, its two children and their two leaves each. 0 is for none.
    children, skips = [1, 2, 0, 0, 5, 0, 0], [0, 4, 3, 4, 0, 6, 0]
    chance = np.random.default_rng(2)
    lows, highs = chance.uniform([[[0]], [[0.7]]], [[[0.3]], [[1]]], (2, 7, 3)).astype("f4")
    points, counts = chance.random((96, 4), "f4"), np.zeros(96, "u4")

    def nested(n):
        links = {"child": children[n], "skip": skips[n]}
        return {"low": lows[n], "high": highs[n]} | {k: v and nested(v) for k, v in links.items()}

    def packed(start):
        links = [[n and start + 48 * n for n in pair] for pair in zip(children, skips, strict=True)]
        nodes = [struct.pack("3f4x3f4x2Q", *lows[n], *highs[n], *links[n]) for n in range(7)]
        return np.frombuffer(b"".join(nodes), "u1")

    for folder in ("glsl", "glsl-opt"):
        module = examples[f"{folder}/bvh_query.comp.spv"]
        theirs = run_compute(
            module,
            {0: points, 1: counts, 2: packed(0)},
            push=lambda addresses: struct.pack("Q", addresses[2]),
            link=lambda addresses: {2: packed(addresses[2])},
            groups=(3, 1, 1),
        )
        inputs = {"points": points[:, :3], "counts": counts, "tree": {"root": nested(0)}}
        run = module.run(inputs, groups=3)
        assert run.problems.empty
        assert run.value("counts") == theirs[1].tolist()
        assert {*theirs[1]} == {0, 1, 2, 3, 4}


def test_random_shaders():
    """The driver gets only the plain build.

    Mesa 22.3 gets about one plain build in 400 wrong, and one optimised build in 60. So after a
    change to the shaders, try a failing one on a third implementation before blaming the engine.
    """
    opcodes = set()

    @settings(max_examples=12)
    @given(st.integers(0, 1 << 32))
    def check(seed):
        plain, buffers = (
            spvnb.compile(random_shader(random.Random(seed)), "comp"),
            random_buffers(seed),
        )
        optimised = spvnb.read(tools.run("spirv-opt", ["-O", "-", "-o", "-"], plain.to_bytes()))
        theirs = run_compute(plain, buffers, groups=(GROUPS, 1, 1))[1].tolist()
        for module in (plain, optimised):
            inputs = {(0, binding): array.tobytes() for binding, array in buffers.items()}
            run = module.run(inputs, groups=GROUPS, subgroup_size=subgroup_size())
            assert run.problems.empty
            assert run.value("results") == theirs
            assert not Promises(module).hold(run).broken
            opcodes.update(run.trace().opcode)

    tools.need("glslang")
    check()
    assert opcodes >= {"OpPhi", "OpSwitch", "OpFunctionCall", "OpControlBarrier", "OpReturnValue"}
