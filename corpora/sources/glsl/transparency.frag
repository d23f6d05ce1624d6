#version 450
// Links each transparent fragment into its pixel's list, to be sorted later.
layout(early_fragment_tests) in;
struct Node {
    uint color;
    float depth;
    uint next;
};

layout(set = 0, binding = 0, r32ui) coherent uniform uimage2D heads;
layout(set = 0, binding = 1) buffer Pool { uint used; Node nodes[]; } pool;
layout(location = 0) in vec4 color;

void main() {
    uint index = atomicAdd(pool.used, 1u);
    if (index < uint(pool.nodes.length())) {
        uint next = imageAtomicExchange(heads, ivec2(gl_FragCoord.xy), index);
        pool.nodes[index] = Node(packUnorm4x8(color), gl_FragCoord.z, next);
    }
}
