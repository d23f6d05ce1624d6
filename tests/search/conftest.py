import pytest
from helpers.brute_force import Listing

SAMPLE = [
    *("glsl/pbr.frag.spv", "glsl-opt/pbr.frag.spv", "glsl-opt/fft.comp.spv", "slang/blur.frag.spv"),
    *("glsl-debug/blur.frag.spv", "hlsl-debug/pbr.frag.spv", "glsl/matmul.comp.spv"),
]


@pytest.fixture(scope="session")
def sample(examples):
    return examples.select(SAMPLE)


@pytest.fixture(scope="session")
def listings(sample, tool):
    flags = "--raw-id", "--no-header", "-"
    return {
        module.name: Listing(tool("spirv-dis", *flags, data=module.to_bytes()).decode())
        for module in sample
    }
