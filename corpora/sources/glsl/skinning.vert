#version 450
// Linear blend skinning with four joints for each vertex.
// debug: -g
layout(set = 0, binding = 0) uniform Camera { mat4 viewProjection; } camera;
layout(set = 1, binding = 0) readonly buffer Skeleton { mat4 joints[]; } skeleton;
layout(push_constant) uniform Draw { mat4 model; uint firstJoint; } draw;

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;
layout(location = 3) in uvec4 inJoints;
layout(location = 4) in vec4 inWeights;
layout(location = 0) out vec3 worldNormal;
layout(location = 1) out vec2 uv;

void main() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        skin += skeleton.joints[draw.firstJoint + inJoints[i]] * inWeights[i];
    }
    mat4 world = draw.model * skin;
    worldNormal = normalize(mat3(world) * inNormal);
    uv = inUV;
    gl_Position = camera.viewProjection * (world * vec4(inPosition, 1.0));
}
