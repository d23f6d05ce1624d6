#version 450
// Metallic-roughness shading with point lights, a normal map and an irradiance cube.
// debug: -g
const float PI = 3.14159265;

struct Light {
    vec3 position;
    float range;
    vec3 color;
    float intensity;
};

layout(set = 0, binding = 0) uniform Scene {
    mat4 view;
    mat4 projection;
    mat4 previousViewProjection;
    vec3 eye;
    float time;
    Light lights[8];
    int lightCount;
    float exposure;
} scene;

layout(push_constant) uniform Draw {
    mat4 model;
    vec4 baseColor;
    float metallic;
    float roughness;
    uint objectId;
} draw;

layout(set = 0, binding = 1) uniform samplerCube irradianceMap;
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D normalMap;
layout(set = 1, binding = 2) uniform sampler2D materialMap;

layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec4 worldTangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 outColor;

float distribution(float nh, float roughness) {
    float a2 = pow(roughness, 4.0);
    float d = nh * nh * (a2 - 1.0) + 1.0;
    return a2 / (PI * d * d);
}

float masking(float cosine, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return cosine / mix(cosine, 1.0, k);
}

vec3 fresnel(float cosine, vec3 f0) {
    return f0 + (1.0 - f0) * pow(1.0 - cosine, 5.0);
}

vec3 mappedNormal() {
    vec3 n = normalize(worldNormal);
    vec3 t = normalize(worldTangent.xyz);
    vec3 bump = texture(normalMap, uv).xyz * 2.0 - 1.0;
    return normalize(mat3(t, cross(n, t) * worldTangent.w, n) * bump);
}

vec3 brdf(vec3 n, vec3 v, vec3 l, vec3 albedo, float metallic, float roughness) {
    vec3 h = normalize(v + l);
    float nv = max(dot(n, v), 0.001);
    float nl = max(dot(n, l), 0.001);
    vec3 f = fresnel(max(dot(h, v), 0.0), mix(vec3(0.04), albedo, metallic));
    float g = masking(nv, roughness) * masking(nl, roughness);
    vec3 specular = f * distribution(max(dot(n, h), 0.0), roughness) * g / (4.0 * nv * nl);
    return ((1.0 - f) * (1.0 - metallic) * albedo / PI + specular) * nl;
}

void main() {
    vec4 albedo = texture(albedoMap, uv) * draw.baseColor;
    vec3 material = texture(materialMap, uv).rgb;
    float roughness = clamp(material.g * draw.roughness, 0.05, 1.0);
    float metallic = material.b * draw.metallic;
    vec3 n = mappedNormal();
    vec3 v = normalize(scene.eye - worldPosition);

    vec3 color = texture(irradianceMap, n).rgb * albedo.rgb * material.r;
    for (int i = 0; i < scene.lightCount; i++) {
        vec3 toLight = scene.lights[i].position - worldPosition;
        float dist = length(toLight);
        if (dist > scene.lights[i].range) {
            continue;
        }
        vec3 radiance = scene.lights[i].color * scene.lights[i].intensity / (dist * dist);
        color += radiance * brdf(n, v, toLight / dist, albedo.rgb, metallic, roughness);
    }
    outColor = vec4(color * scene.exposure, albedo.a);
}
