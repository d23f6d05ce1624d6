#version 450
// Sends each triangle to the six faces of a point light's shadow cube.
layout(triangles, invocations = 6) in;
layout(triangle_strip, max_vertices = 3) out;
layout(set = 0, binding = 0, row_major) uniform Light { mat4 faces[6]; vec3 position; } light;
layout(location = 0) out vec3 fromLight;

void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Layer = gl_InvocationID;
        fromLight = gl_in[i].gl_Position.xyz - light.position;
        gl_Position = light.faces[gl_InvocationID] * gl_in[i].gl_Position;
        EmitVertex();
    }
    EndPrimitive();
}
