#version 450
// The lighting subpass of a deferred renderer, with lights listed by screen tile.
// spirv: 1.1
struct Light {
    vec4 sphere;
    vec4 color;
};

layout(input_attachment_index = 0, set = 0, binding = 0) uniform subpassInput albedoInput;
layout(input_attachment_index = 1, set = 0, binding = 1) uniform subpassInput normalInput;
layout(input_attachment_index = 2, set = 0, binding = 2) uniform subpassInput depthInput;
layout(set = 1, binding = 0) uniform View { mat4 clipToWorld; vec3 eye; uint tilesPerRow; } view;
layout(set = 1, binding = 1) readonly buffer Lights { Light lights[]; };
layout(set = 1, binding = 2) uniform usamplerBuffer tileMasks;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

void main() {
    vec4 albedo = subpassLoad(albedoInput);
    vec3 n = normalize(subpassLoad(normalInput).xyz * 2.0 - 1.0);
    vec4 world = view.clipToWorld * vec4(uv * 2.0 - 1.0, subpassLoad(depthInput).r, 1.0);
    vec3 p = world.xyz / world.w;
    vec3 v = normalize(view.eye - p);
    uvec2 tile = uvec2(gl_FragCoord.xy) / 16u;
    uint mask = texelFetch(tileMasks, int(tile.y * view.tilesPerRow + tile.x)).r;
    vec3 color = vec3(0.0);
    for (; mask != 0u; mask &= mask - 1u) {
        Light light = lights[findLSB(mask)];
        vec3 l = light.sphere.xyz - p;
        float falloff = max(1.0 - length(l) / light.sphere.w, 0.0);
        l = normalize(l);
        float shine = pow(max(dot(n, normalize(l + v)), 0.0), 64.0) * albedo.a;
        color += light.color.rgb * falloff * falloff * (albedo.rgb * max(dot(n, l), 0.0) + shine);
    }
    outColor = vec4(color, 1.0);
}
