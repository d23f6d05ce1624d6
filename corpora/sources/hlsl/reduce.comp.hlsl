// Sums 256 values for each workgroup, as a tree in shared memory.
// debug: -g
struct Range {
    uint count;
};

[[vk::binding(0, 0)]] StructuredBuffer<float> values;
[[vk::binding(1, 0)]] RWStructuredBuffer<float> sums;
[[vk::push_constant]] ConstantBuffer<Range> range;

groupshared float partial[256];

[numthreads(256, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID, uint3 group : SV_GroupID, uint lane : SV_GroupIndex) {
    partial[lane] = 0.0;
    if (thread.x < range.count) {
        partial[lane] = values[thread.x];
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint stride = 128; stride > 0; stride >>= 1) {
        if (lane < stride) {
            partial[lane] += partial[lane + stride];
        }
        GroupMemoryBarrierWithGroupSync();
    }
    if (lane == 0) {
        sums[group.x] = partial[0];
    }
}
