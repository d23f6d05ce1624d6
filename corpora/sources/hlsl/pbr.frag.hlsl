// Metallic-roughness shading with point lights, a normal map and an irradiance cube.
// debug: -g
static const float PI = 3.14159265;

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
    float3 worldPosition : POSITION;
    float3 worldNormal : NORMAL;
    float4 worldTangent : TANGENT;
    float2 uv : TEXCOORD;
};

[[vk::binding(0, 0)]] ConstantBuffer<Scene> scene;
[[vk::push_constant]] ConstantBuffer<Draw> draw;
[[vk::binding(1, 0)]] TextureCube irradianceMap;
[[vk::binding(2, 0)]] SamplerState linearSampler;
[[vk::binding(0, 1)]] Texture2D albedoMap;
[[vk::binding(1, 1)]] Texture2D normalMap;
[[vk::binding(2, 1)]] Texture2D materialMap;

float distribution(float nh, float roughness) {
    float a2 = pow(roughness, 4.0);
    float d = nh * nh * (a2 - 1.0) + 1.0;
    return a2 / (PI * d * d);
}

float masking(float cosine, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return cosine / lerp(cosine, 1.0, k);
}

float3 fresnel(float cosine, float3 f0) {
    return f0 + (1.0 - f0) * pow(1.0 - cosine, 5.0);
}

float3 mappedNormal(Varyings input) {
    float3 n = normalize(input.worldNormal);
    float3 t = normalize(input.worldTangent.xyz);
    float3 bump = normalMap.Sample(linearSampler, input.uv).xyz * 2.0 - 1.0;
    return normalize(mul(bump, float3x3(t, cross(n, t) * input.worldTangent.w, n)));
}

float3 brdf(float3 n, float3 v, float3 l, float3 albedo, float metallic, float roughness) {
    float3 h = normalize(v + l);
    float nv = max(dot(n, v), 0.001);
    float nl = max(dot(n, l), 0.001);
    float3 f = fresnel(max(dot(h, v), 0.0), lerp((float3)0.04, albedo, metallic));
    float g = masking(nv, roughness) * masking(nl, roughness);
    float3 specular = f * distribution(max(dot(n, h), 0.0), roughness) * g / (4.0 * nv * nl);
    return ((1.0 - f) * (1.0 - metallic) * albedo / PI + specular) * nl;
}

float4 main(Varyings input) : SV_Target {
    float4 albedo = albedoMap.Sample(linearSampler, input.uv) * draw.baseColor;
    float3 material = materialMap.Sample(linearSampler, input.uv).rgb;
    float roughness = clamp(material.g * draw.roughness, 0.05, 1.0);
    float metallic = material.b * draw.metallic;
    float3 n = mappedNormal(input);
    float3 v = normalize(scene.eye - input.worldPosition);

    float3 color = irradianceMap.Sample(linearSampler, n).rgb * albedo.rgb * material.r;
    for (int i = 0; i < scene.lightCount; i++) {
        float3 toLight = scene.lights[i].position - input.worldPosition;
        float dist = length(toLight);
        if (dist > scene.lights[i].range) {
            continue;
        }
        float3 radiance = scene.lights[i].color * scene.lights[i].intensity / (dist * dist);
        color += radiance * brdf(n, v, toLight / dist, albedo.rgb, metallic, roughness);
    }
    return float4(color * scene.exposure, albedo.a);
}
