// Gradients for fitting a damped wave to samples, by automatic differentiation.
StructuredBuffer<float2> samples;
RWStructuredBuffer<float3> gradients;
[[vk::push_constant]] ConstantBuffer<float3> guess;

[Differentiable]
float squaredError(float3 wave, no_diff float2 measured) {
    let error = wave.x * exp(-wave.y * measured.x) * sin(wave.z * measured.x) - measured.y;
    return error * error;
}

[numthreads(64, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID) {
    float3 start = guess;
    var wave = diffPair(start);
    bwd_diff(squaredError)(wave, samples[thread.x], 1.0);
    gradients[thread.x] = wave.d;
}
