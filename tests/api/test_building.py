"""`spvnb.compile` gives what the compilers give, and locates their complaints."""

import tempfile

import pytest
from helpers.compilers import hide_slang

import spvnb
from spvnb.support.errors import SpirvError

GLSL = """#version 450
layout(location = 0) out vec4 colour;
void main() {
    float level = LEVEL;
    colour = vec4(level);
}
"""
HLSL = "float4 Paint(float2 uv : TEXCOORD) : SV_Target { return uv.xyxy; }"
LEVEL = {"LEVEL": 0.25}


@pytest.fixture(params=["glslang", "glslc"])
def build(request, need):
    need(request.param)
    return lambda *given, **options: spvnb.compile(*given, compiler=request.param, **options)


def opcodes(module):
    return set(module.instructions["opcode"])


def test_same_words_as_the_compilers_own_command(tool, tmp_path):
    path = tmp_path / "a.frag"
    path.write_text(GLSL)
    tool("glslang", "-V", "-DLEVEL=0.25", path, "-o", tmp_path / "a.spv")
    options = {"defines": LEVEL, "debug": False}
    assert spvnb.compile(path, **options) == spvnb.read(tmp_path / "a.spv")
    by_glslc = tool("glslc", "-DLEVEL=0.25", path, "-o", "-")
    assert spvnb.compile(GLSL, "Fragment", compiler="glslc", **options).to_bytes() == by_glslc


def test_debug_information_and_optimisation(build):
    module = build(GLSL, "frag", defines=LEVEL)
    assert module.source_view().table.query("opcode == 'OpLoad'")["line"].tolist() == [5]
    assert module == build(GLSL, "frag", defines=LEVEL)
    assert "OpLine" not in opcodes(build(GLSL, "frag", defines=LEVEL, debug=False))
    for level in True, "size":
        assert "OpLoad" not in opcodes(build(GLSL, "frag", defines=LEVEL, optimize=level))


@pytest.mark.parametrize(
    ("target", "version"),
    [(None, "1.0"), ("vulkan1.2", "1.5"), ("spv1.4", "1.4"), ("opengl4.5", "1.0")],
)
def test_target_environment(build, target, version):
    assert build(GLSL, "frag", defines=LEVEL, target_env=target).version == version


def test_ray_stages_get_a_target_that_has_them(build):
    source = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}"
    assert build(source, "miss").modules["stages"].item() == "MissKHR"


def test_hlsl(build):
    module = build(HLSL, "ps_5_0", language="hlsl", entry_point="Paint")
    assert 'OpEntryPoint Fragment %Paint "Paint"' in str(module.disassemble())
    assert "OpModuleProcessed" not in repr(module.source_view())
    with pytest.raises(SpirvError, match="no function is named 'main'"):
        build(HLSL, "frag", language="hlsl")


def test_glsl_entry_point_is_renamed(need):
    need("glslang")
    module = spvnb.compile(GLSL, "frag", defines=LEVEL, entry_point="paint")
    assert '"paint"' in module.explain("OpEntryPoint").text


@pytest.mark.parametrize("debug", [True, "nonsemantic"])
def test_no_temporary_path_is_kept(debug, need, tmp_path, monkeypatch):
    need("glslang")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    module = spvnb.compile(GLSL, "frag", defines=LEVEL, debug=debug)
    assert tmp_path.name.encode() not in module.to_bytes()
    assert module.validate()["valid"].all()
    assert list(tmp_path.iterdir()) == []


def test_an_error_has_its_line(build):
    with pytest.raises(SpirvError) as caught:
        build(GLSL, "frag", name="my shader")
    assert (caught.value.source, caught.value.line) == ("my shader", 4)
    assert str(caught.value).startswith("my shader: line 4: 'LEVEL': undeclared identifier")


def test_includes_are_found_beside_the_file_and_named_in_errors(build, tmp_path):
    header = '#extension GL_GOOGLE_include_directive : require\n#include "level.h"\nlayout'
    path = tmp_path / "a.frag.glsl"
    path.write_text(GLSL.replace("layout", header))
    (tmp_path / "level.h").write_text("const float LEVEL = 0.5;\n")
    assert "0.5" in build(path).constants["text"].tolist()
    (tmp_path / "level.h").write_text("\nconst float LEVEL = nothing;\n")
    with pytest.raises(SpirvError, match=r"level\.h: line 2: 'nothing'"):
        build(path)


def test_a_warning_is_passed_on(build):
    source = "#version 450\n#extension GL_no_such : enable\nvoid main() {}"
    with pytest.warns(spvnb.SpirvWarning, match="line 2: .*GL_no_such"):
        build(source, "comp")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (GLSL, {"stage": "fragmant"}, "did you mean 'fragment'"),
        (GLSL, {"stage": None}, "the stage is needed"),
        (GLSL, {"target_env": "vulkan9"}, "target_env must be one of"),
        (GLSL, {"defines": {"": 1}}, "cannot be the name of a macro"),
        (GLSL, {"flags": "--no-such-flag"}, "no-such-flag"),
        ("void main() {}", {}, "must start with a line such as `#version 450`"),
        ("shaders/blur.frag", {}, "pathlib.Path"),
    ],
)
def test_mistakes(build, source, options, message):
    with pytest.raises(SpirvError, match=message):
        build(source, **{"stage": "frag", **options})


def test_without_a_compiler_it_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    hide_slang(monkeypatch)
    with pytest.raises(
        SpirvError, match=r"neither glslang nor glslc.*conda-forge glslang.*slangpy"
    ):
        spvnb.compile(GLSL, "frag")
    with pytest.raises(SpirvError, match=r"Slang is not installed; `pip install .slangpy"):
        spvnb.compile("", language="slang")
    with pytest.raises(SpirvError, match="dxc was not found on PATH"):
        spvnb.compile(HLSL, "frag", language="hlsl", compiler="dxc")


def test_a_source_in_utf_16_is_refused_with_the_cause(tmp_path):
    (path := tmp_path / "a.comp").write_text("#version 450\nvoid main() {}", encoding="utf-16")
    with pytest.raises(spvnb.SpirvError, match=r"a\.comp: this is UTF-16 text; save it as UTF-8"):
        spvnb.compile(path)
