#version 450
// Moves particles under gravity, bounces them off the floor and lists the living.
// debug: -gVS
layout(local_size_x = 64) in;

struct Particle {
    vec3 position;
    float life;
    vec3 velocity;
    uint seed;
};

layout(set = 0, binding = 0) buffer Particles { Particle particles[]; };
layout(set = 0, binding = 1) buffer Alive { uint count; uint indices[]; } alive;
layout(set = 0, binding = 2) uniform Simulation {
    vec3 gravity;
    float dt;
    vec3 emitter;
    float restitution;
} simulation;

float random(inout uint state) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return float(state >> 8) / 16777216.0;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= uint(particles.length())) {
        return;
    }
    Particle p = particles[index];
    p.life -= simulation.dt;
    if (p.life <= 0.0) {
        float angle = 6.2831853 * random(p.seed);
        p.position = simulation.emitter;
        p.velocity = vec3(cos(angle), 4.0, sin(angle));
        p.life = 1.0 + 2.0 * random(p.seed);
    } else {
        p.velocity += simulation.gravity * simulation.dt;
        p.position += p.velocity * simulation.dt;
        if (p.position.y < 0.0) {
            p.position.y = 0.0;
            p.velocity = reflect(p.velocity, vec3(0.0, 1.0, 0.0)) * simulation.restitution;
        }
        alive.indices[atomicAdd(alive.count, 1u)] = index;
    }
    particles[index] = p;
}
