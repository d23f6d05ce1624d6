#version 450
// Reports the cells of a simulation's volume that are no longer finite.
// spirv: 1.3
#extension GL_EXT_debug_printf : require
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;
layout(set = 0, binding = 0, rgba32f) readonly uniform image3D velocity;
layout(push_constant) uniform Frame { uint number; } frame;

void main() {
    ivec3 cell = ivec3(gl_GlobalInvocationID);
    vec3 v = imageLoad(velocity, cell).xyz;
    if (any(isnan(v)) || any(isinf(v))) {
        debugPrintfEXT("frame %u: cell %v3d holds %v3f", frame.number, cell, v);
    }
}
