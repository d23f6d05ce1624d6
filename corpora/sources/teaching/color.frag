#version 450
// Load, compose, store: the partner of triangle.vert.
layout(location = 0) in vec3 vertexColor;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(vertexColor, 1.0);
}
