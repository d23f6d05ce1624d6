#version 450
// One OpAccessChain walks through a block, an array, a struct and a vector.
struct Light {
    vec4 position;
    vec4 color;
};

layout(set = 0, binding = 0) uniform Scene {
    mat4 transform;
    Light lights[4];
} scene;

layout(location = 0) in vec4 position;
layout(location = 1) in int index;
layout(location = 0) out float green;

void main() {
    green = scene.lights[index].color.g;
    gl_Position = scene.transform * position;
}
