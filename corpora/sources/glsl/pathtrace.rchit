#version 460
// Interpolates the hit triangle's normal, and asks a callable shader for its colour.
// spirv: 1.4
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
struct Hit {
    vec3 color;
    float t;
    vec3 normal;
};
struct Surface {
    vec3 position;
    vec3 color;
};

layout(buffer_reference, std430) readonly buffer Normals { vec3 at[]; };
layout(buffer_reference, std430) readonly buffer Indices { uvec3 at[]; };
layout(shaderRecordEXT) buffer Geometry { Normals normals; Indices indices; uint material; } geometry;
layout(location = 0) rayPayloadInEXT Hit hit;
layout(location = 0) callableDataEXT Surface surface;
hitAttributeEXT vec2 weights;

void main() {
    uvec3 corner = geometry.indices.at[gl_PrimitiveID];
    vec3 n = geometry.normals.at[corner.x] * (1.0 - weights.x - weights.y)
           + geometry.normals.at[corner.y] * weights.x + geometry.normals.at[corner.z] * weights.y;
    n = normalize((n * gl_WorldToObjectEXT).xyz);
    surface.position = gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * gl_HitTEXT;
    executeCallableEXT(geometry.material, 0);
    hit = Hit(surface.color, gl_HitTEXT, faceforward(n, gl_WorldRayDirectionEXT, n));
}
