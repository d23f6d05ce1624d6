"""Subgroup operations and atomics in compute shaders give what they give on lavapipe."""

import numpy as np
import pytest
from vulkan import run_compute

import spvnb

LANES = 64
# The lavapipe of Mesa 22 has no clustered operations, so only test_subgroups.py tries those.
EXTENSIONS = "vote ballot arithmetic shuffle shuffle_relative quad".split()


@pytest.fixture(autouse=True)
def _compiler(need):
    need("glslang")


def shader(expressions, condition):
    """Where the condition holds, an invocation fills its row with the expressions of `u`."""
    enabled = "".join(
        f"#extension GL_KHR_shader_subgroup_{each} : require\n" for each in EXTENSIONS
    )
    stores = "".join(f"row[{at}] = uvec4({each});\n" for at, each in enumerate(expressions))
    source = f"""#version 450
        {enabled}
        #extension GL_EXT_shader_atomic_float : require
        #define row rows[gl_LocalInvocationIndex]
        #define me gl_SubgroupInvocationID
        layout(local_size_x = {LANES}) in;
        layout(binding = 0) buffer Rows {{ uvec4 rows[{LANES}][{len(expressions)}]; }};
        layout(binding = 1) buffer Cells {{ uint us[8][4]; int is[2][4]; float fs[4]; }};
        void main() {{
            uvec4 u = row[0];
            ivec4 i = ivec4(u);
            vec4 f = vec4(u % 4 + 1);
            bool b = u.y % 4 != 0;
            if ({condition}) {{ {stores} }}
        }}"""
    return spvnb.compile(source, "comp", target_env="vulkan1.2")


def on_lavapipe(module, columns):
    rows = np.random.default_rng(0).integers(0, 2**32, (LANES, columns, 4), "u4")
    given = {0: rows, 1: np.uint32([*range(40), 0, 0, 0, 0])}
    return given, run_compute(module, given)


def compare(expressions, condition):
    size = on_lavapipe(shader(["gl_SubgroupSize"], "true"), 1)[1][0][0, 0, 0]
    module = shader(expressions, condition)
    given, expected = on_lavapipe(module, len(expressions))
    run = module.run({(0, at): given[at].tobytes() for at in given}, subgroup_size=int(size))
    rows = np.array(run.value("Rows")["rows"])
    for at, expression in enumerate(expressions):
        np.testing.assert_array_equal(rows[:, at], expected[0][:, at], expression)
    cells = run.value("Cells")
    assert np.ravel(cells["us"]).tolist() == expected[1][:32].tolist()
    assert np.ravel(cells["is"]).tolist() == expected[1][32:40].view("i4").tolist()
    assert cells["fs"] == expected[1][40:].view("f4").tolist()


def test_votes_and_ballots_under_a_branch():
    expressions = ["subgroupElect()", "subgroupAll(b)", "subgroupAny(!b)", "subgroupAllEqual(b)"]
    expressions += [
        "subgroupBallot(b)",
        "subgroupBroadcastFirst(u)",
        "subgroupBallotBitExtract(u, 3)",
    ]
    expressions += ["subgroupInverseBallot(subgroupBroadcastFirst(u))"]
    expressions += [f"gl_Subgroup{word}Mask" for word in ("Eq", "Ge", "Gt", "Le", "Lt")]
    for word in ("BitCount", "InclusiveBitCount", "ExclusiveBitCount", "FindLSB", "FindMSB"):
        expressions.append(f"subgroupBallot{word}(u | 4)")
    compare(expressions, "u.x % 3 != 0")


def test_arithmetic_under_a_branch():
    operands = {"Add": "u f.x", "Mul": "i.x", "Min": "u.x i.x f.x", "Max": "u.x i.x f.x"}
    operands |= dict.fromkeys(("And", "Or", "Xor"), "u.x b")
    expressions = []
    for operation, names in operands.items():
        for name in names.split():
            calls = [
                f"subgroup{scan}{operation}({name})" for scan in ("", "Inclusive", "Exclusive")
            ]
            expressions += [f"floatBitsToUint({call})" if name == "f.x" else call for call in calls]
    compare(expressions, "u.x % 3 != 0")


def test_shuffles():
    expressions = [
        "subgroupShuffle(u, u.x % gl_SubgroupSize)",
        "subgroupShuffleXor(u, 3)",
        "subgroupShuffleUp(u, 1) * uint(me >= 1)",
        "subgroupShuffleDown(u, 2) * uint(me + 2 < gl_SubgroupSize)",
        "subgroupBroadcast(u, 2)",
        "subgroupQuadBroadcast(u, 1)",
        *(f"subgroupQuadSwap{way}(u)" for way in ("Horizontal", "Vertical", "Diagonal")),
    ]
    compare(expressions, "true")


def test_atomics():
    """lavapipe, too, takes the invocations of one workgroup in ascending order."""
    words = ("Add", "Min", "Max", "And", "Or", "Xor", "Exchange")
    expressions = [f"atomic{word}(us[{at}][u.x % 4], u.y)" for at, word in enumerate(words)]
    expressions += [
        "atomicCompSwap(us[7][0], 28 + u.y % 2, 28 + u.z % 2)",
        "atomicMin(is[0][u.x % 4], i.y)",
        "atomicMax(is[1][u.x % 4], i.y)",
        "floatBitsToUint(atomicAdd(fs[u.x % 4], f.y * 0.1))",
    ]
    compare(expressions, "u.w % 3 != 0")
