#version 450
// A histogram of log luminance, for automatic exposure.
layout(local_size_x = 16, local_size_y = 16) in;
layout(set = 0, binding = 0, rgba16f) readonly uniform image2D hdrImage;
layout(set = 0, binding = 1) buffer Histogram { uint bins[256]; } histogram;
layout(push_constant) uniform Range { float minimum; float scale; } range;

shared uint localBins[256];

void main() {
    localBins[gl_LocalInvocationIndex] = 0u;
    barrier();
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(pixel, imageSize(hdrImage)))) {
        float luminance = dot(imageLoad(hdrImage, pixel).rgb, vec3(0.2126, 0.7152, 0.0722));
        float level = clamp((log2(luminance + 1e-6) - range.minimum) * range.scale, 0.0, 1.0);
        atomicAdd(localBins[uint(level * 255.0)], 1u);
    }
    barrier();
    atomicAdd(histogram.bins[gl_LocalInvocationIndex], localBins[gl_LocalInvocationIndex]);
}
