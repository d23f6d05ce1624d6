#version 450
// A 256-point fast Fourier transform of each row of an image.
// spirv: 1.2
layout(local_size_x = 128) in;
layout(set = 0, binding = 0, rg32f) uniform image2D spectrum;

shared vec2 row[256];

vec2 multiply(vec2 a, vec2 b) {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

void main() {
    uint lane = gl_LocalInvocationID.x;
    for (uint i = lane; i < 256u; i += 128u) {
        row[bitfieldReverse(i) >> 24] = imageLoad(spectrum, ivec2(i, gl_WorkGroupID.x)).xy;
    }
    barrier();
    for (int level = 0; level < 8; level++) {
        uint span = 1u << level;
        uint k = bitfieldExtract(lane, 0, level);
        uint even = (lane - k) * 2u + k;
        float angle = -3.14159265 * float(k) / float(span);
        vec2 turned = multiply(row[even + span], vec2(cos(angle), sin(angle)));
        row[even + span] = row[even] - turned;
        row[even] += turned;
        barrier();
    }
    for (uint i = lane; i < 256u; i += 128u) {
        imageStore(spectrum, ivec2(i, gl_WorkGroupID.x), vec4(row[i], 0.0, 0.0));
    }
}
