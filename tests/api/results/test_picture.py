"""Pictures, read back from their PNGs, against colours worked out by hand."""

import base64
import io

import ipywidgets
import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.image import imread

import spvnb

COPY = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %given %drop %color
OpExecutionMode %main OriginUpperLeft
OpName %given "given"
OpName %drop "drop"
OpName %color "<color>"
OpDecorate %given Location 0
OpDecorate %given Flat
OpDecorate %drop Location 8
OpDecorate %color Location 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%int = OpTypeInt 32 1
%zero = OpConstant %float 0
%five = OpConstant %int 5
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%ivec2 = OpTypeVector %int 2
%array = OpTypeArray %float %five
%in = OpTypePointer Input TYPE
%flag = OpTypePointer Input %float
%out = OpTypePointer Output TYPE
%given = OpVariable %in Input
%drop = OpVariable %flag Input
%color = OpVariable %out Output
%main = OpFunction %void None %signature
%entry = OpLabel
%value = OpLoad TYPE %given
OpStore %color %value
%wish = OpLoad %float %drop
%drops = OpFOrdGreaterThan %bool %wish %zero
OpSelectionMerge %end None
OpBranchConditional %drops %kill %end
%kill = OpLabel
OpKill
%end = OpLabel
OpReturn
OpFunctionEnd
"""
BLACK, WHITE, MAGENTA = [0, 0, 0, 255], [255] * 4, [255, 0, 255, 255]


@pytest.fixture(autouse=True)
def _close_widgets():
    yield
    ipywidgets.Widget.close_all()


def picture_of(kind, rows, **inputs):
    module = spvnb.assemble(COPY.replace("TYPE", f"%{kind}"), name="<copy>")
    return module.render(len(rows[0]), len(rows), {"given": np.array(rows), **inputs})


def pixels(file):
    return np.rint(imread(file) * 255).astype(int)


@pytest.mark.parametrize(
    ("kind", "row", "colours", "note"),
    [
        ("float", [0, 0.2], [BLACK, [51, 51, 51, 255]], "gray"),
        ("float", [-np.inf, 7], [BLACK, WHITE], "clamped"),
        ("vec2", [[1, 0.2]], [[255, 51, 0, 255]], "red and green"),
        ("vec3", [[1, 1, 1], [0, np.nan, 0]], [WHITE, MAGENTA], "1 pixel with NaN"),
        ("vec4", [[1, 0, 0, 0.2], [1, 1, 1, 0]], [[255, 0, 0, 51], [255, 255, 255, 0]], "pixels>"),
        ("vec4", [[1, 1, 1, 0]], [WHITE], "alpha is nowhere above 0"),
        ("int", [-2, -1, 3], [BLACK, [51, 51, 51, 255], WHITE], "from -2 (dark) to 3"),
        ("ivec2", [[-1, 4]], [[0, 255, 0, 255]], "from -1 (dark) to 4"),
    ],
)
def test_values_become_colours(tmp_path, kind, row, colours, note):
    picture = picture_of(kind, [row])
    picture.save(tmp_path / "out.png")
    assert pixels(tmp_path / "out.png").tolist() == [colours]
    assert note in repr(picture)
    np.testing.assert_array_equal(np.asarray(picture), np.array([row], picture.array.dtype))


def test_it_is_shown_enlarged_with_discarded_pixels_on_a_chequerboard():
    def bundle():
        drop = np.array([[0, 0], [0, 1.0]])
        return picture_of("float", [[1.0, 0], [0, 1]], drop=drop)._repr_mimebundle_()

    first = bundle()
    shown = pixels(io.BytesIO(base64.b64decode(first["image/png"])))
    assert shown.shape == (384, 384, 4)
    assert (shown[:192, :192] == WHITE).all() and (shown[:192, 192:] == BLACK).all()
    assert np.unique(shown[192:, 192:, :3]).tolist() == [150, 200]
    assert "2 × 2 pixels" in first["text/plain"] and "1 pixel discarded" in first["text/html"]
    assert "<color>" not in first["text/html"] and "<copy>" not in first["text/html"]
    with rc_context({"image.origin": "lower"}):
        assert bundle()["text/html"] == first["text/html"]


def test_what_makes_no_picture(examples, tmp_path):
    picture = picture_of("array", [[[1.0] * 5]])
    assert "image/png" not in picture._repr_mimebundle_()
    with pytest.raises(spvnb.SpirvError, match="only 1 to 4 numbers make a color"):
        picture.save(tmp_path / "out.png")
    with pytest.raises(spvnb.SpirvError, match=r"saved as \.png"):
        picture_of("float", [[0.0]]).save(tmp_path / "out.jpg")
    with pytest.raises(spvnb.SpirvError, match="all pixels share frame"):
        examples["glsl/raymarch.frag.spv"].render(1, 1, output="frame")
    assert list(tmp_path.iterdir()) == []


def test_a_problem_names_its_pixel():
    chosen = "%index = OpConvertFToS %int %wish\n%at = OpAccessChain %flag %given %index\n"
    text = COPY.replace("%drops =", chosen + "%read = OpLoad %float %at\n%drops =")
    module = spvnb.assemble(text.replace("TYPE", "%array"))
    picture = module.render(3, 2, {"drop": np.array([[0, 0, 0], [0, 0, 9.0]])}, output="drop")
    assert "At pixel (2, 1), instruction" in picture._repr_html_()
    assert repr(picture).endswith("1 problem>")


def test_a_pixel_opens_in_the_stepper():
    picture = picture_of("float", [[0, 0.1, 0.2], [0.3, 0.4, 0.5]])
    stepper = picture.explore(x=2, y=1)
    stepper.step = 1
    assert "pixel (2, 1)" in repr(stepper) and repr(stepper).endswith("→ 0.5>")
    assert picture.explore().invocation == 4
    with pytest.raises(spvnb.SpirvError, match=r"has no pixel \(3, 0\)"):
        picture.explore(3, 0)
