#version 460
// Skins many characters in one indirect draw, with four bones to a vertex.

layout(binding = 0) uniform Camera { mat4 viewProjection; } camera;
layout(binding = 1) readonly buffer Bones { mat4 bones[]; };
layout(binding = 2) readonly buffer Skeletons { uint firstBone[]; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;
layout(location = 0) out vec3 worldNormal;
layout(location = 1) out vec2 motion;

void main() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        skin += weights[i] * bones[firstBone[gl_DrawID] + joints[i]];
    }
    worldNormal = normalize(mat3(skin) * normal);
    gl_Position = camera.viewProjection * (skin * vec4(position, 1.0));
}
