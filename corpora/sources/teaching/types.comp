#version 450
// Types are built from smaller ones: scalar, vector, matrix, array, struct, pointer.
layout(local_size_x = 1) in;

struct Body {
    vec3 position;
    float mass;
    mat3 inertia;
    int neighbours[4];
};

layout(set = 0, binding = 0) buffer Bodies {
    uint count;
    Body bodies[];
} scene;

void main() {
    bool heavy = scene.bodies[0].mass > 10.0;
    scene.count = heavy ? 1u : 0u;
}
