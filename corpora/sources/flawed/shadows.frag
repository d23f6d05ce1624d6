#version 460
// The sun's shadow, filtered over five by five texels. Nothing is wrong with this one.

layout(binding = 0) uniform sampler2DArrayShadow cascades;
layout(binding = 1) uniform Sun { mat4 toCascade[3]; vec2 splits; float texel; } sun;

layout(location = 0) in vec3 world;
layout(location = 1) in float distanceToEye;
layout(location = 0) out float lit;

void main() {
    int cascade = int(distanceToEye > sun.splits.x) + int(distanceToEye > sun.splits.y);
    vec3 p = (sun.toCascade[cascade] * vec4(world, 1.0)).xyz;
    float sum = 0.0;
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            sum += texture(cascades, vec4(p.xy + vec2(x, y) * sun.texel, cascade, p.z));
        }
    }
    lit = sum / 25.0;
}
