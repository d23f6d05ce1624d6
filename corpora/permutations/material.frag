#version 450
// An uber-shader for opaque surfaces, and a partner of pbr.vert.
// It is built with every combination of ALPHA_TEST, NORMAL_MAP and SHADOWS.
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

layout(set = 1, binding = 0) uniform Material {
    mat4 toShadowMap;
    vec4 tint;
    vec3 ambient;
    float shininess;
    vec3 fogColor;
    float fogDensity;
    float cutoff;
} material;

layout(set = 1, binding = 1) uniform sampler2D albedoMap;
#ifdef NORMAL_MAP
layout(set = 1, binding = 2) uniform sampler2D normalMap;
#endif
#ifdef SHADOWS
layout(set = 1, binding = 3) uniform sampler2DShadow shadowMap;
#endif

layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec4 worldTangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 outColor;

vec3 shade(int index, vec3 normal, vec3 toEye, vec3 albedo) {
    vec3 toLight = scene.lights[index].position - worldPosition;
    float falloff = clamp(1.0 - length(toLight) / scene.lights[index].range, 0.0, 1.0);
    toLight = normalize(toLight);
    float diffuse = max(dot(normal, toLight), 0.0);
    float specular = pow(max(dot(normal, normalize(toLight + toEye)), 0.0), material.shininess);
    vec3 radiance = scene.lights[index].color * scene.lights[index].intensity;
    return (albedo + specular) * diffuse * falloff * falloff * radiance;
}

void main() {
    vec4 albedo = texture(albedoMap, uv) * material.tint;
    vec3 normal = normalize(worldNormal);
#ifdef NORMAL_MAP
    vec3 bump = texture(normalMap, uv).xyz * 2.0 - 1.0;
    vec3 bitangent = cross(normal, worldTangent.xyz) * worldTangent.w;
    normal = normalize(bump.x * worldTangent.xyz + bump.y * bitangent + bump.z * normal);
#endif
    vec3 toEye = scene.eye - worldPosition;
    vec3 color = vec3(0.0);
    for (int i = 0; i < scene.lightCount; i++) {
        color += shade(i, normal, normalize(toEye), albedo.rgb);
    }
#ifdef SHADOWS
    color *= textureProj(shadowMap, material.toShadowMap * vec4(worldPosition, 1.0));
#endif
#ifdef ALPHA_TEST
    if (albedo.a < material.cutoff) {
        discard;
    }
#endif
    color += material.ambient * albedo.rgb;
    color = mix(material.fogColor, color, exp(-material.fogDensity * length(toEye)));
    outColor = vec4(color * scene.exposure, albedo.a);
}
