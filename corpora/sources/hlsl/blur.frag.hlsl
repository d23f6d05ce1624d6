// One pass of a separable Gaussian blur.
// debug: -gVS
struct Blur {
    float2 direction;
    float sigma;
};

[[vk::constant_id(0)]] const int RADIUS = 4;
[[vk::binding(0, 0)]] Texture2D source;
[[vk::binding(1, 0)]] SamplerState linearSampler;
[[vk::push_constant]] ConstantBuffer<Blur> blur;

float gaussian(float x) {
    return exp(-0.5 * x * x / (blur.sigma * blur.sigma));
}

float4 main(float2 uv : TEXCOORD) : SV_Target {
    uint width, height;
    source.GetDimensions(width, height);
    float2 texel = blur.direction / float2(width, height);
    float4 sum = 0.0;
    float total = 0.0;
    for (int i = -RADIUS; i <= RADIUS; i++) {
        float weight = gaussian(float(i));
        sum += source.Sample(linearSampler, uv + texel * float(i)) * weight;
        total += weight;
    }
    return sum / total;
}
