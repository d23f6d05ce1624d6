// Moves particles under gravity, bounces them off the floor and lists the living.
// debug: -g
struct Particle {
    float3 position;
    float life;
    float3 velocity;
    uint seed;
};

// Binding 0 of set 0 stays free: glslang puts the counter of the append buffer there.
[[vk::binding(1, 0)]] RWStructuredBuffer<Particle> particles;
[[vk::binding(0, 1)]] AppendStructuredBuffer<uint> alive;
[[vk::binding(2, 0)]] cbuffer Simulation {
    float3 gravity;
    float dt;
    float3 emitter;
    float restitution;
};

float random(inout uint state) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return float(state >> 8) / 16777216.0;
}

[numthreads(64, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID) {
    uint count, stride;
    particles.GetDimensions(count, stride);
    if (thread.x >= count) {
        return;
    }
    Particle p = particles[thread.x];
    p.life -= dt;
    if (p.life <= 0.0) {
        float angle = 6.2831853 * random(p.seed);
        p.position = emitter;
        p.velocity = float3(cos(angle), 4.0, sin(angle));
        p.life = 1.0 + 2.0 * random(p.seed);
    } else {
        p.velocity += gravity * dt;
        p.position += p.velocity * dt;
        if (p.position.y < 0.0) {
            p.position.y = 0.0;
            p.velocity = reflect(p.velocity, float3(0.0, 1.0, 0.0)) * restitution;
        }
        alive.Append(thread.x);
    }
    particles[thread.x] = p;
}
