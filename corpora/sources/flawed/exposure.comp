#version 460
// Adds up the frame's luminance, a tile to each workgroup.
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba16f) readonly uniform image2D frame;
layout(binding = 1) buffer Meter { uint total; } meter;

shared float partial[256];

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(frame)))) return;

    float luminance = dot(imageLoad(frame, pixel).rgb, vec3(0.2126, 0.7152, 0.0722));
    float sum = subgroupAdd(log2(1.0 + luminance));
    if (subgroupElect()) partial[gl_SubgroupID] = sum;
    barrier();

    if (gl_LocalInvocationIndex == 0) {
        float tile = 0.0;
        for (uint i = 0; i < gl_NumSubgroups; i++) tile += partial[i];
        atomicAdd(meter.total, uint(tile * 16.0));
    }
}
