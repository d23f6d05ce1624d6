#version 450
// An exclusive prefix sum within each workgroup, built on subgroup sums.
// spirv: 1.3
// debug: -gVS
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(set = 0, binding = 0) buffer Data { uint values[]; } data;
layout(set = 0, binding = 1) writeonly buffer Totals { uint sums[]; } totals;

shared uint subgroupTotals[128];

void main() {
    uint value = data.values[gl_GlobalInvocationID.x];
    uint before = subgroupExclusiveAdd(value);
    uint total = subgroupAdd(value);
    if (subgroupElect()) {
        subgroupTotals[gl_SubgroupID] = total;
    }
    barrier();
    for (uint i = 0u; i < gl_SubgroupID; i++) {
        before += subgroupTotals[i];
    }
    data.values[gl_GlobalInvocationID.x] = before;
    if (gl_LocalInvocationIndex == gl_WorkGroupSize.x - 1u) {
        totals.sums[gl_WorkGroupID.x] = before + value;
    }
}
