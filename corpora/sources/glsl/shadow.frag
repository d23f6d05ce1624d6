#version 450
// Sunlight through cascaded shadow maps, filtered over 3 by 3 texels.
// debug: -gVS
layout(set = 0, binding = 0) uniform Sun {
    mat4 cascades[4];
    vec4 splits;
    vec3 direction;
    float bias;
} sun;
layout(set = 0, binding = 1) uniform sampler2DArrayShadow shadowMap;

layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in float viewDepth;
layout(location = 0) out float outLight;

float visibility(int cascade) {
    vec4 clip = sun.cascades[cascade] * vec4(worldPosition, 1.0);
    vec3 p = clip.xyz / clip.w;
    vec2 texel = 1.0 / vec2(textureSize(shadowMap, 0).xy);
    float lit = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec2 at = p.xy * 0.5 + 0.5 + vec2(x, y) * texel;
            lit += texture(shadowMap, vec4(at, cascade, p.z - sun.bias));
        }
    }
    return lit / 9.0;
}

void main() {
    int cascade = 0;
    while (cascade < 3 && viewDepth > sun.splits[cascade]) {
        cascade++;
    }
    outLight = visibility(cascade) * max(dot(normalize(worldNormal), -sun.direction), 0.0);
}
