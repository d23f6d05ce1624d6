import pytest
from helpers.building import source

import spvnb


@pytest.fixture
def build():
    """`build(body, top=, notes=, rest=, model=)` is a module. " | " stands for a line break."""
    return lambda body, **parts: spvnb.assemble(source(body, **parts))


@pytest.fixture
def glsl(tool, tmp_path):
    """`glsl(text, stage)` is what glslang makes of it."""

    def run(text, stage="comp", *flags):
        output = tmp_path / "out.spv"
        flags = "--stdin", *flags, "-S", stage, "--target-env", "vulkan1.2", "-o", output
        tool("glslang", *flags, data=f"#version 460\n{text}".encode())
        return spvnb.read(output.read_bytes())

    return run
