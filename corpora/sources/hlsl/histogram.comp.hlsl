// A histogram of log luminance, for automatic exposure.
struct Range {
    float minimum;
    float scale;
};

[[vk::binding(0, 0)]] RWTexture2D<float4> hdrImage;
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> bins;
[[vk::push_constant]] ConstantBuffer<Range> range;

groupshared uint localBins[256];

[numthreads(16, 16, 1)]
void main(uint3 thread : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    localBins[lane] = 0;
    GroupMemoryBarrierWithGroupSync();
    uint width, height;
    hdrImage.GetDimensions(width, height);
    if (all(thread.xy < uint2(width, height))) {
        float luminance = dot(hdrImage[thread.xy].rgb, float3(0.2126, 0.7152, 0.0722));
        float level = saturate((log2(luminance + 1e-6) - range.minimum) * range.scale);
        InterlockedAdd(localBins[uint(level * 255.0)], 1u);
    }
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(bins[lane], localBins[lane]);
}
