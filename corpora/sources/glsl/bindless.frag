#version 460
// Materials that index one unbounded array of textures.
// spirv: 1.6
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
struct Material {
    uint tint;
    uint albedoTexture;
    int emissiveTexture;
    float cutoff;
};

layout(set = 0, binding = 0) readonly buffer Materials { Material materials[]; };
layout(set = 0, binding = 1) uniform sampler samplers[2];
layout(set = 1, binding = 0) uniform texture2D textures[];
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint materialIndex;
layout(location = 0) out vec4 outColor;

void main() {
    Material m = materials[materialIndex];
    vec4 color = texture(nonuniformEXT(sampler2D(textures[m.albedoTexture], samplers[0])), uv);
    color *= unpackUnorm4x8(m.tint);
    if (color.a < m.cutoff) {
        demote;
    }
    vec2 dx = dFdx(uv), dy = dFdy(uv);
    if (m.emissiveTexture >= 0) {
        color.rgb += textureGrad(nonuniformEXT(sampler2D(textures[m.emissiveTexture], samplers[1])), uv, dx, dy).rgb;
    }
    outColor = color;
}
