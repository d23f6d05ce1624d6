#version 450
// Vertex stage of a forward metallic-roughness renderer; the partner of pbr.frag.
// debug: -g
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

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec4 inTangent;
layout(location = 3) in vec2 inUV;

layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec4 worldTangent;
layout(location = 3) out vec2 uv;

mat3 normalMatrix(mat4 model) {
    return transpose(inverse(mat3(model)));
}

void main() {
    vec4 world = draw.model * vec4(inPosition, 1.0);
    worldPosition = world.xyz;
    worldNormal = normalize(normalMatrix(draw.model) * inNormal);
    worldTangent = vec4(normalize(mat3(draw.model) * inTangent.xyz), inTangent.w);
    uv = inUV;
    gl_Position = scene.projection * scene.view * world;
}
