"""Buffers filled through `dtype`, as a real compute shader reads them."""

import numpy as np
import pytest
from vulkan import run_compute

import spvnb

SHADER = """
struct Item { vec3 position; float weights[2]; uint tag; };
layout(binding=0, std430) buffer Data {
    float scale;
    vec3 grid[2][3];
    layout(row_major) mat3 rowMajor;
    mat3 columnMajor;
    Item items[];
} data;
layout(binding=1, std140) uniform Settings { int count; vec2 pairs[2][2]; } settings;
layout(binding=2, std430) buffer Result { float values[]; } result;

void main() {
    int n = 0;
    result.values[n++] = data.scale;
    for (int i = 0; i < 18; i++) result.values[n++] = data.grid[i / 9][i / 3 % 3][i % 3];
    vec3 product = data.rowMajor * vec3(1, 10, 100);
    for (int i = 0; i < 3; i++) result.values[n++] = product[i];
    product = data.columnMajor * vec3(1, 10, 100);
    for (int i = 0; i < 3; i++) result.values[n++] = product[i];
    for (int i = 0; i < settings.count; i++) {
        result.values[n++] = data.items[i].position.z;
        result.values[n++] = data.items[i].weights[1];
        result.values[n++] = float(data.items[i].tag);
    }
    for (int i = 0; i < 4; i++) result.values[n++] = settings.pairs[i / 2][i % 2].y;
}
"""


def test_a_shader_reads_what_was_written_through_the_dtype(glsl):
    module = glsl(SHADER)
    reflection = module.reflect()
    grid, pairs = np.arange(18).reshape(2, 3, 3), np.arange(50, 58).reshape(2, 2, 2)
    by_rows, by_columns = np.arange(1, 10).reshape(3, 3), np.arange(11, 20).reshape(3, 3)
    data = np.zeros((), reflection.dtype("data", length=2))
    data["scale"] = 0.5
    data["grid"]["value"] = grid
    data["rowMajor"]["value"] = by_rows
    data["columnMajor"]["value"] = by_columns.T
    data["items"] = [((1, 2, 3), (4, 5), 6), ((7, 8, 9), (10, 11), 12)]
    settings = np.zeros((), reflection.dtype("Settings"))
    settings["count"], settings["pairs"]["value"] = 2, pairs
    expected = [
        *(0.5, *grid.flat, *by_rows @ [1, 10, 100], *by_columns @ [1, 10, 100]),
        *(3, 5, 6, 9, 11, 12, *pairs[..., 1].flat),
    ]
    result = np.zeros((), reflection.dtype((0, 2), length=len(expected)))

    after = run_compute(module, {0: data, 2: result}, uniforms={1: settings})
    assert after[2]["values"].tolist() == expected


@pytest.mark.parametrize(
    ("layout", "offsets", "size"),
    [
        ("std140", [0, 16, 32, 48, 96, 144], 148),
        ("std430", [0, 16, 32, 40, 64, 112], 116),
        ("scalar", [0, 4, 16, 24, 36, 72], 76),
    ],
)
def test_offsets_under_each_layout(examples, layout, offsets, size):
    dtype = examples[f"teaching/layout_{layout}.comp.spv"].reflect().dtype("data")
    assert [offset for _, offset in dtype["particle"].fields.values()] == offsets
    assert dtype.itemsize == size


def test_scalar_types_and_a_padded_row_major_array(glsl):
    dtype = (
        glsl("""#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding=0, std140) buffer B {
            float16_t h; int8_t c; uint64_t u; double d; layout(row_major) mat2x3 m[2]; };
        void main() {}""")
        .reflect()
        .dtype("B")
    )
    assert [dtype[name].name for name in "hcud"] == ["float16", "int8", "uint64", "float64"]
    matrices = np.zeros((), dtype)["m"]["value"]
    assert (matrices.shape, matrices.strides) == ((2, 3, 2), (48, 16, 4))


@pytest.mark.parametrize(
    ("buffer", "length", "message"),
    [
        ("data", None, "data has no dtype: it ends in a runtime array"),
        ("data", -1, "not negative"),
        ("data", 1 << 40, "under 2 GiB"),
        ("dat", 1, "no resource matches 'dat'; did you mean 'data'"),
        ("gl_GlobalInvocationID", None, "not a block"),
    ],
)
def test_refusals(examples, buffer, length, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        examples["teaching/spec_constants.comp.spv"].reflect().dtype(buffer, length=length)
