#version 450
// A sum of trochoidal waves, drawn for both eyes at once.
// spirv: 1.3
#extension GL_EXT_multiview : require
#extension GL_EXT_control_flow_attributes : require
struct Wave {
    vec2 direction;
    float steepness;
    float wavelength;
};

layout(set = 0, binding = 0) uniform Ocean { mat4 eyes[2]; vec4 shore; Wave waves[4]; float time; } ocean;
layout(location = 0) in vec2 gridPosition;
layout(location = 0) out Surface { vec3 position; vec3 normal; } surface;
out float gl_ClipDistance[1];

void main() {
    vec3 p = vec3(gridPosition.x, 0.0, gridPosition.y);
    vec3 n = vec3(0.0, 1.0, 0.0);
    [[unroll]] for (int i = 0; i < 4; i++) {
        Wave w = ocean.waves[i];
        float k = 6.2831853 / w.wavelength;
        float phase = k * dot(w.direction, gridPosition) - sqrt(9.81 * k) * ocean.time;
        vec3 swing = w.steepness * vec3(w.direction * cos(phase), sin(phase)).xzy;
        p += swing / k;
        n -= swing;
    }
    surface.position = p;
    surface.normal = normalize(n);
    gl_ClipDistance[0] = dot(ocean.shore, vec4(p, 1.0));
    gl_Position = ocean.eyes[gl_ViewIndex] * vec4(p, 1.0);
}
