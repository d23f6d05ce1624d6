#version 450
// Sums 256 values for each workgroup, as a tree in shared memory.
// debug: -g
layout(local_size_x = 256) in;
layout(set = 0, binding = 0) readonly buffer Source { float values[]; } source;
layout(set = 0, binding = 1) writeonly buffer Result { float sums[]; } result;
layout(push_constant) uniform Range { uint count; } range;

shared float partial[256];

void main() {
    uint lane = gl_LocalInvocationID.x;
    uint index = gl_GlobalInvocationID.x;
    partial[lane] = index < range.count ? source.values[index] : 0.0;
    barrier();
    for (uint stride = 128u; stride > 0u; stride >>= 1) {
        if (lane < stride) {
            partial[lane] += partial[lane + stride];
        }
        barrier();
    }
    if (lane == 0u) {
        result.sums[gl_WorkGroupID.x] = partial[0];
    }
}
