#version 450
// Divides terrain patches more finely near the eye.
layout(vertices = 4) out;
layout(set = 0, binding = 0) uniform Terrain {
    mat4 viewProjection;
    vec3 eye;
    float size;
    float height;
    float detail;
} terrain;

layout(location = 0) in vec2 uv[];
layout(location = 0) out vec2 patchUV[];

float edgeLevel(int a, int b) {
    vec2 middle = 0.5 * (uv[a] + uv[b]) * terrain.size;
    return clamp(terrain.detail / distance(vec3(middle.x, 0.0, middle.y), terrain.eye), 1.0, 64.0);
}

void main() {
    patchUV[gl_InvocationID] = uv[gl_InvocationID];
    if (gl_InvocationID == 0) {
        vec4 levels = vec4(edgeLevel(0, 2), edgeLevel(0, 1), edgeLevel(1, 3), edgeLevel(2, 3));
        for (int i = 0; i < 4; i++) {
            gl_TessLevelOuter[i] = levels[i];
        }
        gl_TessLevelInner[0] = max(levels.y, levels.w);
        gl_TessLevelInner[1] = max(levels.x, levels.z);
    }
}
