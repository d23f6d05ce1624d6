"""The compilers that come with pip, held to spirv-val, to glslang and to the committed examples."""

import itertools
import os
import re
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest
from helpers.compilers import need_slang

import spvnb
from spvnb import SpirvError
from spvnb.text.compilers import slang, slang_process

ROOT = Path(__file__).parents[2]
SOURCES = ROOT / "corpora" / "sources"
GLSL = """#version 450
layout(location = 0) in float weight;
layout(location = 0) out vec4 colour;
float scaled(float x) { return x * LEVEL; }
void main() {
    colour = vec4(scaled(weight));
}
"""
SLANG = """RWStructuredBuffer<float> values;
[shader("compute")] [numthreads(8, 1, 1)]
void total(uint3 id : SV_DispatchThreadID) { values[id.x] = WaveActiveSum(values[id.x]); }
[shader("fragment")]
float4 paint() : SV_Target { return 1; }
"""
LEVEL = {"LEVEL": 0.25}
BOTH = ["slang-glslang", "slang"]


@pytest.fixture
def build(monkeypatch):
    """`spvnb.compile` with nothing on PATH, though the test's own tools stay there."""
    need_slang()

    def build(*given, **options):
        with monkeypatch.context() as patch:
            patch.setenv("PATH", os.devnull)
            return spvnb.compile(*given, **options)

    return build


def test_glsl_of_every_stage_has_the_code_that_glslang_gave(build, examples):
    sources = {path.suffix: path for path in sorted(SOURCES.glob("glsl/*"))}
    assert len(sources) == 14
    for path in sources.values():
        expected = examples[f"glsl/{path.name}.spv"]
        module = build(path, debug=False, target_env=f"spv{expected.version}")
        ours, theirs = (
            each.instructions.query("opclass != 'Debug'") for each in (module, expected)
        )
        assert sorted(ours["opcode"]) == sorted(theirs["opcode"]), path.name


def test_slang_gives_the_committed_examples(build, examples):
    for path in SOURCES / "hlsl/normals.geom.hlsl", SOURCES / "slang/materials.frag.slang":
        module = build(path, debug=False, flags="-O1")
        expected = examples[f"slang/{path.stem}.spv"]
        assert module.entry_points["stage"].item() == expected.entry_points["stage"].item()
        if slang.version() == "Slang 2026.12":  # the release that corpora/README.md names
            assert module.to_bytes() == expected.to_bytes()


@pytest.mark.parametrize("compiler", BOTH)
def test_debug_information_and_optimisation(build, also_validate, compiler, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for debug, optimize in itertools.product([False, True, "nonsemantic"], [False, True]):
        options = {"compiler": compiler, "defines": LEVEL, "debug": debug, "optimize": optimize}
        module = build(GLSL, "frag", **options)
        also_validate(module.to_bytes(), "--target-env", "vulkan1.2")
        assert "0.25" in module.constants["text"].tolist()
        assert ("OpFunctionCall" in set(module.instructions["opcode"])) != optimize
        assert (b"NonSemantic" in module.to_bytes()) == (debug == "nonsemantic")
        lines = module.source_lines.merge(module.instructions).query("opcode == 'OpFMul'")
        expected = [["shader.frag", 4, GLSL.splitlines()[3]]] * bool(debug)
        assert lines[["file", "line", "text"]].to_numpy().tolist() == expected
        assert tmp_path.name.encode() not in module.to_bytes()
    assert module == build(GLSL, "frag", **options)
    assert list(tmp_path.iterdir()) == []


def test_targets(build):
    def version(compiler, target):
        return build(GLSL, "frag", defines=LEVEL, compiler=compiler, target_env=target).version

    assert [version("slang", each) for each in (None, "vulkan1.1")] == ["1.5", "1.3"]
    assert [version("slang-glslang", each) for each in (None, "vulkan1.3")] == ["1.0", "1.6"]


@pytest.mark.filterwarnings("error::spvnb.SpirvWarning")
def test_slang_finds_its_entry_points(build, also_validate):
    def found(*stage, **options):
        module = build(SLANG, *stage, language="slang", **options)
        also_validate(module.to_bytes())
        return module.entry_points["entry_point"].tolist()

    assert found() == ["total", "paint"]
    assert found(entry_point="total") == ["total"]
    assert found("pixel", entry_point="paint") == ["paint"]
    with pytest.raises(SpirvError, match=r"^shader.comp: no function is named 'main', [^\n]*\nThe"):
        found("comp")
    with pytest.raises(SpirvError, match=r"line 5.*'paint' being compiled for the 'compute'"):
        found("comp", entry_point="paint")
    with pytest.raises(SpirvError, match="there is no entry point; give a stage"):
        build("float f() { return 1; }", language="slang")


def test_what_slangs_glslang_lacks_goes_to_slang(build, tmp_path):
    renamed = build(GLSL, "frag", defines=LEVEL, entry_point="paint")
    assert renamed.entry_points["entry_point"].item() == "paint"
    (tmp_path / "level.h").write_text("#define LEVEL 0.5\n")
    source = GLSL.replace("layout", '#include "level.h"\nlayout', 1)
    module = build(source, "frag", include=tmp_path)
    assert module.modules["generator"].item() == "Khronos Slang Compiler"
    assert "0.5" in module.constants["text"].tolist()


def test_an_import_is_embedded_and_named_in_errors(build, tmp_path):
    path, library = tmp_path / "a.frag.slang", tmp_path / "tones.slang"
    path.write_text("import tones;\nfloat4 main(float x : X) : SV_Target { return dim(x); }")
    library.write_text("public float dim(float x) {\n  return x * 0.5;\n}")
    module = build(path)
    lines = module.source_lines.merge(module.instructions).query("opcode == 'OpFMul'")
    assert lines["text"].item() == "  return x * 0.5;"
    library.write_text("public float dim(float x) {\n  return y;\n}")
    with pytest.raises(SpirvError, match=r"tones\.slang: line 2, column 10: undefined .* 'y'"):
        build(path)


def test_a_long_source_from_windows_is_embedded_whole(build, also_validate):
    source = f"{GLSL}// {'é' * 140_000}\n".replace("\n", "\r\n")
    module = build(f"\ufeff{source}", "frag", defines=LEVEL)
    assert module.sources["text"].item() == source
    also_validate(module.to_bytes())


def test_mistakes_and_warnings_have_their_lines(build):
    for compiler in BOTH:
        with pytest.raises(SpirvError, match=r"'LEVEL'(.|\n)*The compiler was .*Slang") as caught:
            build(GLSL, "frag", name="my shader", defines={"OTHER": None}, compiler=compiler)
        assert (caught.value.source, caught.value.line) == ("my shader", 4)
    with pytest.raises(SpirvError, match="line 3: 'y'"):  # `#line` counts otherwise in old GLSL
        build("#version 150\nvoid main() {\n  y = 1;\n}", "vert", defines=LEVEL)
    with pytest.warns(spvnb.SpirvWarning, match="line 2, column 9: implicit conversion"):
        build(
            "int main(float x : X) : SV_Target {\nint k = x; return k; }", "frag", language="hlsl"
        )


def test_options_that_a_compiler_lacks_are_refused_in_words(build):
    for options, message in [
        ({"optimize": "size"}, "not for size; use glslang"),
        ({"target_env": "opengl4.5"}, "only for Vulkan; use glslang"),
        ({"compiler": "slang", "target_env": "vulkan1.0"}, "SPIR-V 1.3 or later"),
        ({"compiler": "slang-glslang", "entry_point": "paint"}, "cannot rename the entry point"),
        ({"compiler": "slang-glslang", "language": "hlsl"}, "for hlsl, compiler must be one of"),
        ({"flags": "--auto-map-bindings"}, "shader.frag: unknown .* '--auto-map-bindings'"),
        ({"compiler": "slang", "flags": "-E"}, "Slang .* gave no module"),
    ]:
        with pytest.raises(SpirvError, match=message):
            build(GLSL, "frag", defines=LEVEL, **options)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
@pytest.mark.parametrize(
    ("script", "seconds", "cause"),
    [
        ("import os; os.kill(os.getpid(), 11)", 60, "Slang crashed (SIGSEGV)"),
        ("import time; time.sleep(60)", 0.2, "Slang did not finish within 0.2 s"),
        ("raise SystemExit('no session')", 60, "Slang failed with status 1: no session"),
    ],
)
def test_a_crash_or_a_hang_is_one_error(script, seconds, cause, monkeypatch, tmp_path):
    (tmp_path / "process.py").write_text(script)
    monkeypatch.setattr(slang_process, "__file__", str(tmp_path / "process.py"))
    monkeypatch.setattr(slang, "find_library", lambda: tmp_path)
    monkeypatch.setattr(slang, "_SECONDS", seconds)
    with pytest.raises(SpirvError) as caught:
        spvnb.compile(SLANG, language="slang")
    assert str(caught.value) == f"shader.slang: {cause}"


def test_the_advice_names_the_version_that_the_extra_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (requirement,) = project["optional-dependencies"]["slang"]
    assert re.match(r"[^,]*", requirement)[0] in slang.INSTALL_COMMAND
