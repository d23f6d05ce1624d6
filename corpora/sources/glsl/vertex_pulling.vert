#version 460
// Fetches packed vertices through buffer addresses, for indirect draws.
// spirv: 1.5
#extension GL_EXT_buffer_reference : require
struct Vertex {
    vec3 position;
    uint normal;
    uint uv;
    uint tangent;
    uint color;
};

layout(buffer_reference, std430, buffer_reference_align = 16) readonly buffer Vertices { Vertex at[]; };
struct Object {
    mat4x3 model;
    Vertices vertices;
    uint material;
};
layout(buffer_reference, std430) readonly buffer Objects { Object at[]; };
layout(push_constant) uniform Frame { mat4 viewProjection; Objects objects; } frame;

layout(location = 0) out vec2 uv;
layout(location = 1) flat out uint materialIndex;
layout(location = 2) out vec3 normal;

void main() {
    mat4x3 model = frame.objects.at[gl_DrawID].model;
    Vertex v = frame.objects.at[gl_DrawID].vertices.at[gl_VertexIndex];
    uv = unpackHalf2x16(v.uv);
    materialIndex = frame.objects.at[gl_DrawID].material;
    normal = mat3(model) * unpackSnorm4x8(v.normal).xyz;
    gl_Position = frame.viewProjection * vec4(model * vec4(v.position, 1.0), 1.0);
}
