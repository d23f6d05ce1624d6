#version 460
// spirv: 1.5
// Leaves with a cut-out, and a texture for each species. Nothing is wrong with this one.
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 1, binding = 0) uniform sampler2D images[];
layout(push_constant) uniform Season { vec3 sun; uint palette; } season;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 2) flat in uint species;
layout(location = 0) out vec4 colour;

void main() {
    vec4 leaf = texture(images[nonuniformEXT(species)], uv);
    if (leaf.a < 0.5) demote;
    vec3 tint = texture(images[season.palette], leaf.rg).rgb;
    colour = vec4(tint * (0.3 + 0.7 * abs(dot(normalize(normal), season.sun))), 1.0);
}
