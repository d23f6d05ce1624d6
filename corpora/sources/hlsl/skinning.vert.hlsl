// Linear blend skinning with four joints for each vertex.
struct Draw {
    float4x4 model;
    uint firstJoint;
};
struct Vertex {
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD;
    uint4 joints : BLENDINDICES;
    float4 weights : BLENDWEIGHT;
};
struct Varyings {
    float4 clip : SV_Position;
    float3 worldNormal : NORMAL;
    float2 uv : TEXCOORD;
};

[[vk::binding(0, 0)]] cbuffer Camera { float4x4 viewProjection; };
[[vk::binding(0, 1)]] StructuredBuffer<float4x4> joints;
[[vk::push_constant]] ConstantBuffer<Draw> draw;

Varyings main(Vertex input) {
    float4x4 skin = (float4x4)0.0;
    for (int i = 0; i < 4; i++) {
        skin += joints[draw.firstJoint + input.joints[i]] * input.weights[i];
    }
    float4x4 world = mul(draw.model, skin);
    Varyings result;
    result.worldNormal = normalize(mul((float3x3)world, input.normal));
    result.uv = input.uv;
    result.clip = mul(viewProjection, mul(world, float4(input.position, 1.0)));
    return result;
}
