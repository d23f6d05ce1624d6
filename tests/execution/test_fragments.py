"""Fragment shaders, against values worked out from the specifications of SPIR-V and Vulkan."""

import numpy as np
import pytest

import spvnb

HEAD = """#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) in float x; layout(location = 0) out vec4 color;
layout(binding = 0) buffer Counts { uint before, after; };
layout(binding = 1) uniform sampler2D image;
"""
QUAD = [1, 2, 4, 8]


@pytest.fixture
def fragment(glsl):
    return lambda body, top="": glsl(f"{HEAD}{top}\nvoid main() {{ {body} }}", "frag")


def test_derivatives_over_a_quad(fragment):
    module = fragment("color = vec4(dFdxFine(x), dFdyFine(x), dFdxCoarse(x), fwidthCoarse(x));")
    colors = module.run({"x": QUAD}).outputs["color"]
    assert colors.tolist() == [[1, 3, 1, 4], [1, 6, 1, 4], [4, 3, 1, 4], [4, 6, 1, 4]]


def test_helpers_fill_a_quad_and_leave_nothing(fragment):
    module = fragment("atomicAdd(before, 1); color = vec4(dFdx(x), dFdy(x), 0, 0);")
    run = module.run({"x": [*QUAD, 3, 5]})
    assert run.value("color", 4) == [2, 2, 0, 0]
    assert run.value("before") == run.invocations == 6
    assert run.blocks["count"].tolist() == [6]
    assert run.blocks.active_share.tolist() == [1]
    assert run.problems.empty


def test_a_picture_without_derivatives_has_no_helpers(fragment):
    module = fragment("""uint seen;
        do { seen = atomicAdd(before, 0); } while (atomicCompSwap(before, seen, seen + 1) != seen);
        while (atomicAdd(after, 1) == 0); color.x = 1;""")
    assert module.render(3, 3, max_steps=2000).run.value("before") == 9


def test_a_demoted_fragment_helps_but_writes_nothing(fragment):
    module = fragment("""atomicAdd(before, 1); if (x == 2) demote; atomicAdd(after, 1);
        color = vec4(dFdxFine(x), dFdxFine(float(helperInvocationEXT())), 0, 0);""")
    run = module.run({"x": QUAD})
    assert run.discarded.tolist() == [False, True, False, False]
    assert run.value("Counts") == {"before": 4, "after": 3}
    assert run.value("color", 0) == [1, 1, 0, 0]
    assert run.problems.empty


def test_a_discard_in_a_call_ends_the_fragment(fragment):
    top = "float checked(float v) { if (v == 2) discard; return v * 10; }"
    module = fragment("color.y = x + checked(x); atomicAdd(after, 1); color.x = dFdx(x);", top)
    run = module.run({"x": QUAD})
    assert run.discarded.tolist() == [False, True, False, False]
    assert run.outputs["color"][:, 1].tolist() == [11, 0, 44, 88]
    assert run.value("after") == 3
    assert run.trace(1).opcode.iloc[-1] in ("OpKill", "OpTerminateInvocation")
    assert run.problems[["kind", "count"]].values.tolist() == [["divergent_derivative", 3]]
    assert module.run({"x": 2}).discarded.all()


def test_the_level_of_detail_follows_the_derivatives(fragment):
    module = fragment("color = texture(image, gl_FragCoord.xy * x);")
    chain = [np.full((8 >> level, 8 >> level), level, np.float32) for level in range(4)]
    for step, level in ((1 / 16, 0), (1 / 8, 0), (1 / 4, 1), (2**-1.5, 1.5), (4, 3)):
        picture = module.render(3, 3, {"image": chain, "x": step})
        assert picture.array[..., 0] == pytest.approx(np.full((3, 3), level), abs=1e-5)


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (16, 10)])
def test_every_pixel_is_at_its_centre(glsl, size):
    module = glsl(
        """layout(location = 0) in vec2 uv; layout(location = 1) out vec4 second;
        layout(location = 0) out vec4 first;
        void main() { first = vec4(gl_FragCoord.xy, uv); second.xy = fwidth(gl_FragCoord.xy); }""",
        "frag",
    )
    picture, (y, x) = module.render(*size), np.indices(size[::-1]) + 0.5
    assert picture.array == pytest.approx(np.dstack([x, y, x / size[0], y / size[1]]))
    assert (picture.run.outputs["second"][:, :2] == 1).all()
    assert picture.trace(size[0] - 1, 0).value.tolist().count([size[0] - 0.5, 0.5]) >= 1
    given = np.random.default_rng(0).random((size[1], size[0], 2), np.float32)
    assert (module.render(*size, {"uv": given}).array[..., 2:] == given).all()


def test_an_input_attachment_lies_under_the_fragment(glsl):
    module = glsl(
        """layout(input_attachment_index = 0, binding = 0) uniform subpassInput below;
        layout(location = 0) out vec4 color; void main() { color = subpassLoad(below) * 2; }""",
        "frag",
    )
    below = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    assert (module.render(3, 2, {"below": below}).array == 2 * below).all()


def test_interpolation_at_an_offset(fragment):
    module = fragment("color.x = interpolateAtOffset(x, vec2(0.25, -0.5));")
    assert module.run({"x": [0, 4, 2, 6]}).outputs["color"][:, 0].tolist() == [0, 4, 2, 6]
    assert module.run({"x": [0, 8, 2, 10]}).outputs["color"][:, 0].tolist() == [1, 9, 3, 11]


def test_a_picture_is_its_single_runs():
    module = spvnb.examples()["glsl/raymarch.frag.spv"]
    inputs = {"frame": {"resolution": [12, 8], "time": 1}}
    picture = module.render(12, 8, inputs)
    assert len(np.unique(picture.array[..., 0])) > 20
    for x, y in ((0, 0), (5, 4), (11, 7), (2, 6)):
        single = module.run(inputs | {"FragCoord": [x + 0.5, y + 0.5, 0, 1]})
        assert single.value("outColor") == pytest.approx(picture.array[y, x].tolist(), abs=1e-6)
        assert single.trace().position.tolist() == picture.trace(x, y).position.tolist()
