import pytest

import spvnb


@pytest.fixture(scope="session")
def build(also_validate):
    """`build(text, version)` is a module that `spirv-val` accepts."""

    def run(text, version="1.3"):
        data = spvnb.assemble(text, target_env=f"spv{version}").to_bytes()
        also_validate(data)
        return spvnb.read(data)

    return run


@pytest.fixture(scope="session")
def remap(also_validate):
    """`module.remap`, with the result held to `spirv-val`."""

    def run(module, *flags, **options):
        result = module.remap(*flags, **options)
        also_validate(result.to_bytes())
        return result

    return run


@pytest.fixture(scope="session")
def glsl(tool, tmp_path_factory):
    """`glsl(source, *flags)` is a compute shader as glslang compiles it."""
    path = tmp_path_factory.mktemp("glsl") / "shader.spv"

    def run(source, *flags):
        tool("glslang", "-V", *flags, "--stdin", "-S", "comp", "-o", path, data=source.encode())
        return spvnb.read(path.read_bytes())

    return run
