import pytest
from helpers.building import source

import spvnb

EXTENSIONS = """EXT_nonuniform_qualifier EXT_demote_to_helper_invocation KHR_shader_subgroup_ballot
    KHR_shader_subgroup_arithmetic KHR_shader_subgroup_quad KHR_memory_scope_semantics"""
HEAD = "".join(f"#extension GL_{name} : require\n" for name in EXTENSIONS.split())
HEAD += """
layout(binding = 0) uniform Settings { int count; float scale; vec4 tint; mat4 view; } u;
layout(binding = 1) uniform sampler2D image;
layout(binding = 2) uniform sampler2D images[8];
layout(binding = 3) buffer Results { float results[]; };
layout(binding = 4) readonly buffer Given { float given[]; };
"""
BY_STAGE = {
    "frag": """layout(location = 0) in vec2 uv; layout(location = 1) flat in int id;
        layout(location = 2) in vec4 shade; layout(location = 0) out vec4 color;\n""",
    "comp": """layout(local_size_x = 64) in; shared float tile[64];
        #define lane int(gl_LocalInvocationID.x)\n#define group int(gl_WorkGroupID.x)\n""",
}


@pytest.fixture
def build():
    """`build(body, top=, notes=, rest=, model=)` is a module. " | " stands for a line break."""
    return lambda body, **parts: spvnb.assemble(source(body, **parts))


@pytest.fixture
def both_forms(glsl, tool):
    """`both_forms(body, stage, top=)` is a shader from glslang, and after `spirv-opt -O`."""

    def build(body, stage="frag", top=""):
        plain = glsl(f"{HEAD}{BY_STAGE[stage]}{top}\nvoid main() {{ {body} }}", stage)
        return plain, spvnb.read(tool("spirv-opt", "-O", "-", "-o", "-", data=plain.to_bytes()))

    return build
