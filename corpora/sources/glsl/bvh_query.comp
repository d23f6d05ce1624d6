#version 460
// Counts the leaves that hold each point, in a tree whose nodes point at each other.
// spirv: 1.6
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 32) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) readonly buffer Node {
    vec3 low;
    vec3 high;
    Node child;
    Node skip;
};

layout(push_constant) uniform Tree { Node root; } tree;
layout(set = 0, binding = 0) readonly buffer Points { vec3 points[]; };
layout(set = 0, binding = 1) writeonly buffer Counts { uint counts[]; };

void main() {
    vec3 p = points[gl_GlobalInvocationID.x];
    uint count = 0u;
    Node node = tree.root;
    while (uint64_t(node) != 0ul) {
        if (all(greaterThanEqual(p, node.low)) && all(lessThanEqual(p, node.high))) {
            if (uint64_t(node.child) != 0ul) {
                node = node.child;
                continue;
            }
            count++;
        }
        node = node.skip;
    }
    counts[gl_GlobalInvocationID.x] = count;
}
