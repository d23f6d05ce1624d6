"""How dxc is chosen, called and understood, seen through a stand-in that notes its arguments."""

import os
import sys

import pytest
from helpers.compilers import hide_slang

import spvnb
from spvnb import SpirvError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are scripts")
HLSL = "float4 Paint() : SV_Target { return 1; }"


@pytest.fixture
def install(tmp_path, monkeypatch, examples):
    """Puts a program on PATH that says something, and writes a module if its status is 0."""
    monkeypatch.setenv("PATH", str(tmp_path))
    hide_slang(monkeypatch)
    (tmp_path / "answer").write_bytes(examples["hlsl/pbr.frag.spv"].to_bytes())

    def install(name, said="", status=0):
        (tmp_path / name).write_text(f"""#!{sys.executable} -S
import shutil, sys
open({str(tmp_path / "call")!r}, "w").write(" ".join([{name!r}, *sys.argv[1:]]))
sys.stderr.write({said!r})
sys.exit({status}) if {status} else shutil.copy({str(tmp_path / "answer")!r}, sys.argv[-1])
""")
        (tmp_path / name).chmod(0o755)

    return install


@pytest.fixture
def call(tmp_path):
    def call(stage="frag", **options):
        spvnb.compile(HLSL, stage, **{"language": "hlsl", "entry_point": "Paint", **options})
        return (tmp_path / "call").read_text()

    return call


def test_the_options_become_its_arguments(install, call, tmp_path):
    install("dxc")
    assert call(defines={"A": 1}, include=tmp_path, flags="-HV 2021") == (
        "dxc -spirv -fspv-target-env=vulkan1.0 -T ps_6_5 -E Paint -O0 -fspv-debug=line "
        f"-DA=1 -I{tmp_path.resolve()} -HV 2021 shader.frag -Fo compiled.spv"
    )
    assert "=vulkan1.2 -T lib_6_5 -E Paint -O3 shader" in call("rgen", optimize=True, debug=False)
    arguments = call("mesh", target_env="spv1.4", debug="nonsemantic")
    assert "=vulkan1.1spirv1.4 -T ms_6_5" in arguments and "=vulkan-with-source" in arguments
    for options in {"optimize": "size"}, {"target_env": "opengl4.5"}, {"target_env": "spv1.1"}:
        with pytest.raises(SpirvError, match=r"dxc cannot .*; use glslang"):
            call(**options)


def test_it_comes_first_for_hlsl_but_leaves_glslang_what_only_that_can_do(install, call):
    install("dxc")
    install("glslang")
    assert call().startswith("dxc")
    assert call(compiler="dxc", flags="-HV 2021").startswith("dxc")
    for options in [
        {"compiler": "glslang"},
        {"language": "glsl"},
        {"optimize": "size"},
        {"flags": "--auto-map-bindings"},
    ]:
        assert call(**options).startswith("glslang")
    install("dxc", "dxc failed : SPIR-V CodeGen not available. Please recompile.", status=1)
    assert call().startswith("glslang")
    with pytest.raises(SpirvError, match="built without SPIR-V"):
        call(compiler="dxc")


def test_its_messages_have_their_places(install, call):
    said = "shader.frag:1:37: error: use of undeclared identifier 'x'\n  return x;\n         ^\n"
    install("dxc", said, status=5)
    with pytest.raises(SpirvError, match="The compiler was dxc") as caught:
        call(name="mine")
    assert str(caught.value) == "mine: line 1, column 37: use of undeclared identifier 'x'"
    install("dxc", "error: missing entry point definition\n", status=5)
    with pytest.raises(SpirvError, match="no function is named 'Paint'"):
        call()
    install("dxc", "shader.frag:1:8: warning: implicit truncation of vector type\n")
    with pytest.warns(spvnb.SpirvWarning, match="line 1, column 8: implicit truncation"):
        call()
