// Sunlight through cascaded shadow maps, filtered over 3 by 3 texels.
[[vk::binding(0, 0)]] cbuffer Sun {
    float4x4 cascades[4];
    float4 splits;
    float3 direction;
    float bias;
};
[[vk::binding(1, 0)]] Texture2DArray<float> shadowMap;
[[vk::binding(2, 0)]] SamplerComparisonState shadowSampler;

float visibility(float3 worldPosition, int cascade) {
    float4 projected = mul(cascades[cascade], float4(worldPosition, 1.0));
    float3 p = projected.xyz / projected.w;
    uint width, height, layers;
    shadowMap.GetDimensions(width, height, layers);
    float2 texel = 1.0 / float2(width, height);
    float lit = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float2 at = p.xy * 0.5 + 0.5 + float2(x, y) * texel;
            lit += shadowMap.SampleCmp(shadowSampler, float3(at, cascade), p.z - bias);
        }
    }
    return lit / 9.0;
}

float main(float3 worldPosition : POSITION, float3 worldNormal : NORMAL, float viewDepth : TEXCOORD) : SV_Target {
    int cascade = 0;
    while (cascade < 3 && viewDepth > splits[cascade]) {
        cascade++;
    }
    return visibility(worldPosition, cascade) * max(dot(normalize(worldNormal), -direction), 0.0);
}
