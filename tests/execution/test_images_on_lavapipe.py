"""Compute shaders that use images give what they give on lavapipe."""

import numpy as np
import pytest
from vulkan_images import ADDRESSES, COMPARISONS, Image, run_with_images

import spvnb
from spvnb import Sampler

LANES = 64
SHAPES = {
    "1D": (8,),
    "2D": (6, 12),
    "3D": (4, 5, 8),
    "Cube": (6, 4, 4),
    "1DArray": (3, 7),
    "2DArray": (2, 8, 4),
    "CubeArray": (12, 8, 8),
}
SAMPLERS = [
    Sampler(filter, address, mipmap, border=(1, 1, 1, 1))
    for filter, mipmap in [("linear", "linear"), ("nearest", "nearest")]
    for address in ADDRESSES
]


@pytest.fixture(autouse=True)
def _compiler(need):
    need("glslang")


def shader(declaration, expressions):
    """Each invocation takes `p`, `q` and `r` from its row, and fills that with the expressions."""
    stores = "".join(f"row[{at}] = vec4({each});\n" for at, each in enumerate(expressions))
    source = f"""#version 450
        #define row rows[gl_LocalInvocationIndex]
        layout(local_size_x = {LANES}) in;
        layout(binding = 0) buffer Rows {{ vec4 rows[{LANES}][16]; }};
        {declaration}
        void main() {{ vec4 p = row[0], q = row[1], r = row[2]; ivec4 n = ivec4(q * 3.9);
        {stores} }}"""
    return spvnb.compile(source, "comp")


def random_rows():
    rows = np.zeros((LANES, 16, 4), "f4")
    rows[:, :3] = np.random.default_rng(1).random((LANES, 3, 4))
    rows[:, 0] = rows[:, 0] * 4 - 1.5
    return rows


def chain(view, channels, dtype="f4"):
    rng, layered = np.random.default_rng(2), view not in ("1D", "2D", "3D")
    shapes = [
        [n if layered and axis == 0 else n >> level for axis, n in enumerate(SHAPES[view])]
        for level in range(3)
    ]
    scale = 1 if dtype == "f4" else 99
    return [(rng.random((*shape, channels)) * scale).astype(dtype) for shape in shapes]


def compare(module, image, expressions, tolerance=1e-5):
    rows = random_rows()
    expected = run_with_images(module, {0: rows}, {1: image})[0]
    run = module.run({"Rows": rows.tobytes(), "image": (image.levels, image.sampler)})
    assert run.problems.empty
    got = np.array(run.value("Rows")["rows"])
    for at, expression in enumerate(expressions):
        message = f"{expression} of {image.view} with {image.sampler}"
        np.testing.assert_allclose(got[:, at], expected[:, at], atol=tolerance, err_msg=message)


def swizzles(view):
    """The components of a coordinate, and those of a gradient."""
    count = 3 if "Cube" in view else int(view[0])
    return "xyzw"[: count + ("Array" in view)], "xyz"[:count]


def test_sampling_fetching_and_gathering():
    for view in SHAPES:
        place, along = swizzles(view)
        offset = f"ivec3(-2, 1, 3).{along}"
        expressions = [f"textureLod(image, p.{place}, q.x * 4 - 1)", "textureQueryLevels(image)"]
        size = "textureSize(image, 1)"  # lavapipe takes one level for the whole subgroup.
        expressions += [{"1D": size}.get(view, f"{size}.xyxy"), f"{size}.{place[-1]}"]
        if "Cube" in view:
            expressions[-1] = f"{size}.{place[-2]}"
        else:
            expressions += [
                f"textureLodOffset(image, p.{place}, q.x * 2, {offset})",
                f"texelFetch(image, n.{place} / 2, n.w / 2)",
            ]
        if view in ("1D", "2D", "3D"):
            expressions.append("textureProjLod(image, vec4(p.xyz, q.w + 0.5), q.x * 2)")
        if view not in ("1D", "3D", "1DArray"):
            expressions.append(f"textureGather(image, p.{place}, 2)")
        if view.startswith("2D"):
            offsets = "ivec2[](ivec2(0, 1), ivec2(-3, 2), ivec2(1, -1), ivec2(4, 0))"
            expressions += [
                f"textureGatherOffset(image, p.{place}, n.xy - 2, 1)",
                f"textureGatherOffsets(image, p.{place}, {offsets})",
            ]
        module = shader(f"layout(binding = 1) uniform sampler{view} image;", expressions)
        for sampler in SAMPLERS[::4] if view != "2D" else SAMPLERS:
            compare(module, Image(view, "rgba32f", chain(view, 4), sampler), expressions)


def test_gradients():
    for view in ("1DArray", "2D", "3D", "Cube"):
        place, along = swizzles(view)
        expressions = [f"textureGrad(image, p.{place}, q.{along} / 2, (r.{along} - 0.5) / 2)"]
        module = shader(f"layout(binding = 1) uniform sampler{view} image;", expressions)
        # lavapipe's logarithm is piecewise linear, so its level is up to 0.043 too low.
        compare(module, Image(view, "rgba32f", chain(view, 4), Sampler()), expressions, 0.045)


def test_depth_comparisons():
    expressions = [
        "textureLod(image, vec3(p.xy, r.x), q.x * 2)",
        "textureProjLod(image, vec4(p.xy, r.x, r.y + 1), q.x * 2)",
        "textureGather(image, p.xy, r.x)",
    ]
    module = shader("layout(binding = 1) uniform sampler2DShadow image;", expressions)
    for name in COMPARISONS:
        compare(module, Image("2D", "depth", chain("2D", 1), Sampler(compare=name)), expressions)


def test_missing_channels_and_integers():
    expressions = ["textureLod(image, p.xy, q.x * 2)", "textureGather(image, p.xy, 3)"]
    module = shader("layout(binding = 1) uniform sampler2D image;", expressions)
    compare(module, Image("2D", "rg32f", chain("2D", 2), SAMPLERS[3]), expressions)
    module = shader("layout(binding = 1) uniform isampler2D image;", expressions)
    compare(module, Image("2D", "rgba32i", chain("2D", 4, "i4"), SAMPLERS[4]), expressions)


def test_writes_round_to_the_format():
    for format, dtype, prefix, scale, tolerance in [
        ("rgba8", "u1", "", 255, 1e-7),
        ("rgba8_snorm", "i1", "", 127, 1e-7),
        ("rgba16", "u2", "", 65535, 1e-7),
        ("rgba16f", "f2", "", 1, 2**-9),  # Vulkan allows either neighbour; lavapipe truncates.
        ("rgba8ui", "u1", "u", 1, 0),
    ]:
        declaration = f"""layout(binding = 1, {format}) uniform {prefix}image2DArray image;
            float store(vec4 p) {{
                ivec3 place = ivec3(gl_LocalInvocationIndex) / ivec3(1, 4, 32) % ivec3(4, 8, 2);
                imageStore(image, place, {"uvec4(abs(p) * 99)" if prefix else "p"});
                return 0;
            }}"""
        module, rows = shader(declaration, ["store(p)"]), random_rows()
        if scale == 65535:  # lavapipe scales in 32 bits, which is exact only for short fractions.
            rows = np.round(rows * 128) / 128
        image = Image("2DArray", format, [np.zeros((2, 8, 4, 4), dtype)])
        expected = run_with_images(module, {0: rows}, {1: image})[1] / scale
        run = module.run({"Rows": rows.tobytes(), "image": image.levels[0]})
        np.testing.assert_allclose(run.outputs["image"], expected, 0, tolerance, err_msg=format)


def test_image_atomics():
    expressions = ["imageAtomicAdd(image, n.xy, n.z)", "imageAtomicMin(image, n.zw + 4, n.x - 2)"]
    module = shader("layout(binding = 1, r32i) uniform iimage2D image;", expressions)
    rows, texels = random_rows(), np.ones((8, 8, 1), "i4")
    expected = run_with_images(module, {0: rows}, {1: Image("2D", "r32i", [texels])})
    run = module.run({"Rows": rows.tobytes(), "image": texels})
    assert np.array_equal(run.outputs["image"], expected[1])
    assert np.array_equal(run.value("Rows")["rows"], expected[0])
