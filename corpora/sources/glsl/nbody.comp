#version 450
// Gravity between all pairs of bodies, in double precision.
layout(local_size_x = 128) in;
layout(constant_id = 0) const double SOFTENING = 1.0e-9lf;
layout(set = 0, binding = 0) readonly buffer Bodies { dvec4 bodies[]; };
layout(set = 0, binding = 1) buffer Velocities { dvec3 velocities[]; };
layout(push_constant) uniform Step { double dt; uint count; } simulation;

void main() {
    uint self = gl_GlobalInvocationID.x;
    if (self >= simulation.count) {
        return;
    }
    dvec3 pull = dvec3(0.0);
    for (uint other = 0u; other < simulation.count; other++) {
        dvec3 d = bodies[other].xyz - bodies[self].xyz;
        double r2 = dot(d, d) + SOFTENING;
        pull += d * bodies[other].w / (r2 * sqrt(r2));
    }
    velocities[self] += 6.6743e-11lf * pull * simulation.dt;
}
