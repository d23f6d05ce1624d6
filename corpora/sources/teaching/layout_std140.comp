#version 450
// One struct under the std140 rules: compare its offsets and strides with the other layouts'.
layout(local_size_x = 1) in;

struct Particle {
    float mass;
    vec3 position;
    vec2 uv;
    float weights[3];
    mat3 rotation;
    uint flags;
};

layout(set = 0, binding = 0, std140) buffer Data {
    Particle particle;
} data;

void main() {
    data.particle.mass = data.particle.weights[1];
}
