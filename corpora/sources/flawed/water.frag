#version 460
// A lake: four layers of ripples, and foam along the shore.

layout(binding = 0) uniform Lake { vec4 ripples[4]; vec3 tint; float time; } lake;
layout(binding = 1) uniform sampler2D rippleMap;
layout(binding = 2) uniform sampler2D foamMap;
layout(binding = 3) uniform samplerCube sky;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 view;
layout(location = 2) in float depth;
layout(location = 0) out vec4 colour;

void main() {
    vec3 normal = vec3(0.0, 1.0, 0.0);
    for (int i = 0; i < 4; i++) {
        vec4 layer = lake.ripples[i];
        normal.xz += layer.w * texture(rippleMap, uv * layer.z + layer.xy * lake.time).xy;
    }
    vec3 water = lake.tint * texture(sky, reflect(view, normalize(normal))).rgb;
    float shore = 1.0 - depth / 0.4;
    if (shore > 0.0) {
        water += shore * texture(foamMap, uv * 8.0).rgb;
    }
    colour = vec4(water, 1.0);
}
