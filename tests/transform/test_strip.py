import pytest
from helpers.shaders import compute, count

from spvnb import Remap

PRINTING = """#version 450
#extension GL_EXT_debug_printf : enable
layout(binding = 0) buffer Data { float lightLevel; float secret; };
float halve(float x) { return x / 2.0; }
void main() { float lightSum = halve(lightLevel); debugPrintfEXT("sum %f", lightSum + secret); }
"""


def strings(module):
    return set(module.operands.query("kind == 'LiteralString'").text)


@pytest.mark.parametrize("debug", ["-g", "-gVS"])
def test_no_source_is_left_and_printf_still_works(glsl, remap, debug):
    stripped = remap(glsl(PRINTING, debug), Remap.STRIP)
    assert strings(stripped) == {
        "SPV_KHR_non_semantic_info",
        "GLSL.std.450",
        "NonSemantic.DebugPrintf",
        "main",
        "sum %f",
    }
    assert count(stripped, "OpExtInst") == 1
    assert stripped.fingerprint == glsl(PRINTING).fingerprint


def test_what_only_debug_information_used_goes_with_it(examples, remap):
    debug, plain = (
        remap(examples[f"{folder}/pbr.frag.spv"], Remap.STRIP) for folder in ("glsl-debug", "glsl")
    )
    assert count(debug, "OpExtension") == 0
    assert len(debug.words) <= len(plain.words)


def test_it_removes_what_spirv_opt_removes(examples, tool):
    for name in ("teaching/call.frag.spv", "opencl/blas.cl.spv", "slang/pbr.frag.spv"):
        theirs = tool("spirv-opt", "--strip-debug", "-", "-o", "-", data=examples[name].to_bytes())
        assert examples[name].remap(Remap.STRIP).to_bytes()[20:] == theirs[20:]


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        (["secret", "light"], {"secret"}),
        (["light*"], {"lightLevel", "lightSum"}),
        ("halve", {"halve(f1;"}),
        (["halve(f1;"], {"halve(f1;"}),
    ],
)
def test_names_can_be_kept(glsl, remap, patterns, kept):
    module = glsl(PRINTING)
    with_names = remap(module, Remap.STRIP, keep_names=patterns)
    assert strings(with_names) - strings(module.remap(Remap.STRIP)) == kept


def test_clspv_reflection_keeps_its_strings_and_constants(build, remap):
    text = compute(
        head='OpExtension "SPV_KHR_non_semantic_info"\n'
        '%set = OpExtInstImport "NonSemantic.ClspvReflection.5"',
        notes='%file = OpString "a.cl"\n%kernel_name = OpString "main"\n%name = OpString "input"',
        globals_="%uint = OpTypeInt 32 0\n%slot = OpConstant %uint 0\nOpLine %file 1 1",
        functions="""
        %kernel = OpExtInst %void %set Kernel %main %kernel_name
        %info = OpExtInst %void %set ArgumentInfo %name
        %argument = OpExtInst %void %set ArgumentStorageBuffer %kernel %slot %slot %slot %info
        """,
    )
    small = remap(build(text))
    assert count(small, "OpExtInst") == 3
    assert strings(small) & {"a.cl", "input"} == {"input"}


@pytest.mark.parametrize(
    ("name", "instructions"),
    [
        ("DebugInfo", "%unit = OpExtInst %void %set DebugCompilationUnit %file 1 4"),
        (
            "OpenCL.DebugInfo.100",
            """%source = OpExtInst %void %set DebugSource %file %text
            %unit = OpExtInst %void %set DebugCompilationUnit 1 4 %source HLSL""",
        ),
    ],
)
def test_the_older_debug_sets(build, remap, name, instructions):
    text = compute(
        head=f'%set = OpExtInstImport "{name}"',
        notes='%file = OpString "a"\n%text = OpString "b"\nOpName %unit "unit"',
        globals_=instructions,
    )
    module = build(text)
    assert count(remap(module, Remap.ALL_BUT_STRIP), "OpExtInst") == count(module, "OpExtInst")
    assert remap(module, keep_names=["unit"]) == build(compute()).remap()
