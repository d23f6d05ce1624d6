#version 450
// Builds one level of a farthest-depth pyramid, for occlusion culling.
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0) uniform sampler2D finer;
layout(set = 0, binding = 1, r32f) writeonly uniform image2D coarser;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(coarser);
    if (any(greaterThanEqual(pixel, size))) {
        return;
    }
    vec4 d = textureGather(finer, (vec2(pixel) + 0.5) / vec2(size));
    imageStore(coarser, pixel, vec4(max(max(d.x, d.y), max(d.z, d.w))));
}
