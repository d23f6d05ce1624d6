#version 450
// Draws each vertex's normal as a short line.
layout(triangles) in;
layout(line_strip, max_vertices = 6) out;
layout(set = 0, binding = 0) uniform Camera { mat4 viewProjection; float lineLength; } camera;

layout(location = 0) in vec3 worldPosition[];
layout(location = 1) in vec3 worldNormal[];
layout(location = 0) out vec3 color;

void main() {
    for (int i = 0; i < 3; i++) {
        for (int end = 0; end < 2; end++) {
            vec3 p = worldPosition[i] + worldNormal[i] * camera.lineLength * float(end);
            gl_Position = camera.viewProjection * vec4(p, 1.0);
            color = worldNormal[i] * 0.5 + 0.5;
            EmitVertex();
        }
        EndPrimitive();
    }
}
