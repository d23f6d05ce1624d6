#version 450
// Frustum culling that writes indirect draws, with one atomic for each subgroup.
// spirv: 1.4
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
struct Object {
    vec4 sphere;
    uint firstIndex;
    uint indexCount;
};
struct Command {
    uint indexCount;
    uint instanceCount;
    uint firstIndex;
    int vertexOffset;
    uint firstInstance;
};

layout(set = 0, binding = 0) uniform Frustum { vec4 planes[6]; uint objectCount; } frustum;
layout(set = 0, binding = 1) readonly buffer Objects { Object objects[]; };
layout(set = 0, binding = 2) buffer Draws { uint count; Command commands[]; } draws;

bool inside(vec4 sphere) {
    for (int i = 0; i < 6; i++) {
        if (dot(frustum.planes[i], vec4(sphere.xyz, 1.0)) < -sphere.w) {
            return false;
        }
    }
    return true;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    bool visible = index < frustum.objectCount && inside(objects[index].sphere);
    uvec4 votes = subgroupBallot(visible);
    uint first = 0u;
    if (subgroupElect()) {
        first = atomicAdd(draws.count, subgroupBallotBitCount(votes));
    }
    uint slot = subgroupBroadcastFirst(first) + subgroupBallotExclusiveBitCount(votes);
    if (visible) {
        Object o = objects[index];
        draws.commands[slot] = Command(o.indexCount, 1u, o.firstIndex, 0, index);
    }
}
