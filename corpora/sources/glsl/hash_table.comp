#version 450
// Counts 64-bit keys in an open-addressed table, under the Vulkan memory model.
// spirv: 1.5
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
struct Slot {
    uint64_t key;
    uint count;
};

layout(set = 0, binding = 0) readonly buffer Keys { uint64_t keys[]; };
layout(set = 0, binding = 1) buffer Table { uint longestProbe; Slot slots[]; } table;

const uint64_t EMPTY = 0xFFFFFFFFFFFFFFFFul;

void main() {
    uint64_t key = keys[gl_GlobalInvocationID.x];
    uint size = uint(table.slots.length());
    uint home = uint((key * 0x9E3779B97F4A7C15ul) >> 32);
    for (uint probe = 0u; probe < size; probe++) {
        uint at = (home + probe) % size;
        uint64_t found = atomicCompSwap(table.slots[at].key, EMPTY, key);
        if (found == EMPTY || found == key) {
            atomicAdd(table.slots[at].count, 1u, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
            atomicMax(table.longestProbe, probe);
            break;
        }
    }
}
