#version 460
// Parallax mapping: step along the view ray until it is under the height field.

layout(binding = 0) uniform sampler2D heightMap;
layout(binding = 1) uniform sampler2D albedoMap;
layout(push_constant) uniform Surface { float relief; } surface;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 tangentView;
layout(location = 0) out vec4 colour;

const int STEPS = 24;

void main() {
    vec2 stride = tangentView.xy / tangentView.z * surface.relief / STEPS;
    vec2 place = uv;
    for (int i = 0; i < STEPS; i++) {
        float height = texture(heightMap, place).r;
        if (height >= 1.0 - float(i) / STEPS) break;
        place -= stride;
    }
    colour = texture(albedoMap, place);
}
