"""The example modules: enough of them, small, valid, varied, and made from the sources."""

import re
import struct
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "corpora" / "sources"
MODULES = ROOT / "corpora" / "modules"
BINARIES = {path.relative_to(MODULES).as_posix(): path.read_bytes() for path in MODULES.glob("*/*")}


def built(folder):
    return {path.name.removesuffix(".spv") for path in (MODULES / folder).iterdir()}


def written(language):
    return {path.name.removesuffix(f".{language}") for path in (SOURCES / language).iterdir()}


def test_there_are_enough_and_they_are_small():
    assert len(written("glsl") | written("hlsl") | written("opencl")) >= 40
    assert len(BINARIES) >= 120
    assert sum(map(len, BINARIES.values())) < 3_000_000


def test_every_binary_has_a_source_and_every_source_a_binary():
    expected = {"slang": written("slang") | written("hlsl")}
    for language in ("glsl", "hlsl", "opencl", "teaching"):
        expected[language] = expected[f"{language}-opt"] = written(language)
    for language in ("glsl", "hlsl"):
        expected[f"{language}-debug"] = {
            path.name.removesuffix(".hlsl")
            for path in (SOURCES / language).iterdir()
            if b"\n// debug: " in path.read_bytes()
        }
    assert {folder.name: built(folder.name) for folder in MODULES.iterdir()} == expected


def test_compilers_can_be_compared_on_the_same_shaders():
    assert len(built("glsl") & built("hlsl") & built("slang")) >= 10


def test_every_version_is_there():
    versions = {struct.unpack_from("<I", binary, 4)[0] for binary in BINARIES.values()}
    assert versions == {0x10000 | minor << 8 for minor in range(7)}


def test_every_stage_is_there(tool):
    text = b"".join(tool("spirv-dis", path) for path in (MODULES / "glsl").iterdir()).decode()
    assert set(re.findall(r"OpEntryPoint (\w+)", text)) == {
        *("Vertex", "TessellationControl", "TessellationEvaluation", "Geometry", "Fragment"),
        *("GLCompute", "TaskEXT", "MeshEXT", "RayGenerationKHR", "IntersectionKHR"),
        *("AnyHitKHR", "ClosestHitKHR", "MissKHR", "CallableKHR"),
    }


@pytest.mark.parametrize("folder", sorted({name.partition("/")[0] for name in BINARIES}))
def test_every_module_is_valid(tool, folder):
    for path in (MODULES / folder).iterdir():
        assert tool("spirv-val", path) == b"", path.name


def test_no_binary_holds_an_absolute_path():
    absolute = re.compile(rb"/(home|Users|root|tmp|var|usr|opt|work)/")
    assert [name for name, binary in BINARIES.items() if absolute.search(binary)] == []


def test_teaching_modules_embed_their_current_source():
    for path in (SOURCES / "teaching").iterdir():
        for folder in ("teaching", "teaching-opt"):
            assert path.read_bytes() in BINARIES[f"{folder}/{path.name}.spv"], path.name


def test_the_script_gives_the_same_bytes_twice(need, tool, tmp_path):
    need("glslang")
    need("spirv-val")
    name = "glsl-debug/blur.frag.spv"
    for output in ("first", "second"):
        tool(sys.executable, ROOT / "scripts/build_corpora.py", "--output", tmp_path / output, name)
    assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


def test_flawed_modules_embed_their_current_source_and_stay_out_of_the_examples(flawed, examples):
    assert {module.name.removesuffix(".spv") for module in flawed} == written("flawed")
    for path in (SOURCES / "flawed").iterdir():
        assert path.read_bytes() in flawed[f"{path.name}.spv"].to_bytes(), path.name
    assert not flawed.modules["sha256"].isin(examples.modules["sha256"]).any()


def test_flawed_modules_have_the_mistakes_that_their_page_lists(flawed):
    page = (ROOT / "corpora" / "README.md").read_text(encoding="utf-8")
    listed = {
        (f"{name}.spv", rule)
        for rule, names in re.findall(r"^\| `(\w+_\w+)` \| (.*?) \|", page, re.MULTILINE)
        for name in re.findall("`(.*?)`", names)
    }
    assert set(flawed.lint()[["module", "rule"]].itertuples(index=False, name=None)) == listed
