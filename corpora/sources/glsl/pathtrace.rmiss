#version 460
// Rays that hit nothing see a panorama of the sky.
// spirv: 1.4
#extension GL_EXT_ray_tracing : require
struct Hit {
    vec3 color;
    float t;
    vec3 normal;
};

layout(set = 0, binding = 3) uniform sampler2D sky;
layout(location = 0) rayPayloadInEXT Hit hit;

void main() {
    vec3 d = normalize(gl_WorldRayDirectionEXT);
    hit.color = textureLod(sky, vec2(atan(d.z, d.x) / 6.2831853 + 0.5, acos(d.y) / 3.14159265), 0.0).rgb;
    hit.t = -1.0;
}
