// Adds bloom, maps HDR colour to the display's range and encodes it as sRGB.
struct Grading {
    float exposure;
    float bloom;
    float white;
    int curve;
};

[[vk::binding(0, 0)]] Texture2D hdrImage;
[[vk::binding(1, 0)]] Texture2D bloomImage;
[[vk::binding(2, 0)]] SamplerState linearSampler;
[[vk::push_constant]] ConstantBuffer<Grading> grading;

float3 encodeSrgb(float3 c) {
    return lerp(c * 12.92, 1.055 * pow(c, 1.0 / 2.4) - 0.055, step(0.0031308, c));
}

float4 main(float2 uv : TEXCOORD) : SV_Target {
    float3 c = hdrImage.Sample(linearSampler, uv).rgb;
    c += bloomImage.Sample(linearSampler, uv).rgb * grading.bloom;
    c *= exp2(grading.exposure);
    switch (grading.curve) {
    case 0:
        c = c / (1.0 + c);
        break;
    case 1:
        c = c * (1.0 + c / (grading.white * grading.white)) / (1.0 + c);
        break;
    default:
        c = 1.0 - exp(-c);
        break;
    }
    return float4(encodeSrgb(saturate(c)), 1.0);
}
