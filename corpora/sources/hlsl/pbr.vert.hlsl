// Vertex stage of a forward metallic-roughness renderer; the partner of pbr.frag.
struct Light {
    float3 position;
    float range;
    float3 color;
    float intensity;
};
struct Scene {
    float4x4 view;
    float4x4 projection;
    float4x4 previousViewProjection;
    float3 eye;
    float time;
    Light lights[8];
    int lightCount;
    float exposure;
};
struct Draw {
    float4x4 model;
    float4 baseColor;
    float metallic;
    float roughness;
    uint objectId;
};
struct Varyings {
    float4 clip : SV_Position;
    float3 worldPosition : POSITION;
    float3 worldNormal : NORMAL;
    float4 worldTangent : TANGENT;
    float2 uv : TEXCOORD;
};

[[vk::binding(0, 0)]] ConstantBuffer<Scene> scene;
[[vk::push_constant]] ConstantBuffer<Draw> draw;

// HLSL has no inverse(); the cofactors over the determinant are the inverse transposed.
float3x3 normalMatrix(float3x3 m) {
    return float3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) / determinant(m);
}

Varyings main(float3 position : POSITION, float3 normal : NORMAL, float4 tangent : TANGENT, float2 uv : TEXCOORD) {
    float4 world = mul(draw.model, float4(position, 1.0));
    Varyings result;
    result.worldPosition = world.xyz;
    result.worldNormal = normalize(mul(normalMatrix((float3x3)draw.model), normal));
    result.worldTangent = float4(normalize(mul((float3x3)draw.model, tangent.xyz)), tangent.w);
    result.uv = uv;
    result.clip = mul(scene.projection, mul(scene.view, world));
    return result;
}
