"""Modules made by Khronos' tools from short sources."""

import pytest

import spvnb

TEMPLATE = """
OpCapability Shader
{capabilities}
OpMemoryModel {memory}
{entries}
{annotations}
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%c0 = OpConstant %uint 0
%c1 = OpConstant %uint 1
%c2 = OpConstant %uint 2
{globals}
%main = OpFunction %void None %fn
%start = OpLabel
{body}
OpReturn
OpFunctionEnd
{functions}
"""
DEFAULTS = {
    "capabilities": "",
    "memory": "Logical GLSL450",
    "entries": 'OpEntryPoint GLCompute %main "main"\nOpExecutionMode %main LocalSize 1 1 1',
    "annotations": "",
    "globals": "",
    "body": "",
    "functions": "",
}


@pytest.fixture(scope="session")
def assembled():
    """`assembled(**parts)` fills the template, by default as a SPIR-V 1.3 compute shader."""

    def build(version="1.3", **parts):
        text = TEMPLATE.format(**DEFAULTS | parts)
        return spvnb.assemble(text, target_env=f"spv{version}")

    return build


@pytest.fixture(scope="session")
def glsl(tool, tmp_path_factory):
    """`glsl(source, stage, *flags)` is what glslang makes of it; the flag `-D` means HLSL."""
    output = tmp_path_factory.mktemp("glslang") / "out.spv"

    def build(source, stage="comp", *flags):
        source = source if "-D" in flags else f"#version 460\n{source}"
        flags = flags if "-G" in flags else ("-V", *flags)
        tool("glslang", "--stdin", *flags, "-S", stage, "-o", output, data=source.encode())
        return spvnb.read(output.read_bytes())

    return build


@pytest.fixture(scope="session")
def valid(also_validate):
    """`valid(module, *flags)` is the module, once spirv-val has passed it."""

    def check(module, *flags):
        also_validate(module.to_bytes(), *flags)
        return module

    return check


@pytest.fixture(scope="session")
def rows():
    """`rows(frame, "a b")` lists those columns' tuples with None for null; one column's values."""

    def listed(frame, columns):
        chosen = frame[columns.split()].astype(object)
        found = list(chosen.where(chosen.notna(), None).itertuples(index=False, name=None))
        return found if " " in columns else [value for (value,) in found]

    return listed
