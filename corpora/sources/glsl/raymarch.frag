#version 450
// Marches rays through a distance field, with soft shadows and fog.
layout(push_constant) uniform Frame { vec2 resolution; float time; } frame;
layout(location = 0) out vec4 outColor;

float field(vec3 p) {
    float ground = p.y + 1.0;
    p.xz = mod(p.xz + 2.0, 4.0) - 2.0;
    float c = cos(frame.time), s = sin(frame.time);
    p.xy = mat2(c, s, -s, c) * p.xy;
    float ring = length(vec2(length(p.xz) - 0.7, p.y)) - 0.2;
    return min(ground, ring);
}

bool march(vec3 origin, vec3 direction, out float travelled, out float clearance) {
    travelled = 0.02;
    clearance = 1.0;
    int steps = 0;
    do {
        float d = field(origin + direction * travelled);
        if (d < 0.001) {
            return true;
        }
        clearance = min(clearance, 8.0 * d / travelled);
        travelled += d;
    } while (++steps < 96 && travelled < 40.0);
    return false;
}

vec3 gradient(vec3 p) {
    vec2 e = vec2(0.001, 0.0);
    return normalize(vec3(field(p + e.xyy), field(p + e.yxy), field(p + e.yyx)) - field(p));
}

void main() {
    const vec3 sun = normalize(vec3(1.0, 2.0, -1.0));
    vec2 screen = (2.0 * gl_FragCoord.xy - frame.resolution) / frame.resolution.y;
    vec3 eye = vec3(2.0, 0.5, frame.time);
    vec3 ray = normalize(vec3(screen.x, -screen.y, 1.5));
    vec3 color = vec3(0.6, 0.7, 0.9) - 0.3 * ray.y;
    float depth, toBlocker, clearance;
    if (march(eye, ray, depth, clearance)) {
        vec3 p = eye + ray * depth;
        float light = march(p, sun, toBlocker, clearance) ? 0.0 : clearance;
        color = mix(color, vec3(0.1 + light * max(dot(gradient(p), sun), 0.0)), exp(-0.06 * depth));
    }
    outColor = vec4(color, 1.0);
}
