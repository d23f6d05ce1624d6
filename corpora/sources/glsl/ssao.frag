#version 450
// Ambient occlusion from the depth buffer, sampled along a spiral.
// spirv: 1.2
layout(constant_id = 0) const int SAMPLES = 16;
layout(set = 0, binding = 0) uniform sampler2D depthMap;
layout(set = 0, binding = 1) uniform Occlusion { mat4 clipToView; float radius; float bias; float power; } ao;
layout(location = 0) in vec2 uv;
layout(location = 0) out float outOcclusion;

vec3 viewPosition(vec2 at) {
    vec4 p = ao.clipToView * vec4(at * 2.0 - 1.0, textureLod(depthMap, at, 0.0).r, 1.0);
    return p.xyz / p.w;
}

void main() {
    vec3 p = viewPosition(uv);
    vec3 n = normalize(cross(dFdyFine(p), dFdxFine(p)));
    float turn = 6.2831853 * fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)));
    float hidden = 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        float angle = turn + 2.3999632 * float(i);
        float reach = sqrt((float(i) + 0.5) / float(SAMPLES)) * ao.radius / -p.z;
        vec3 d = viewPosition(uv + reach * vec2(cos(angle), sin(angle))) - p;
        hidden += max(dot(d, n) - ao.bias, 0.0) * inversesqrt(dot(d, d) + 1e-4) * step(length(d), ao.radius);
    }
    outOcclusion = pow(1.0 - hidden / float(SAMPLES), ao.power);
}
