#version 460
// Hard sun shadows from a ray query.
// spirv: 1.5
#extension GL_EXT_ray_query : require
layout(set = 0, binding = 0) uniform accelerationStructureEXT world;
layout(push_constant) uniform Sun { vec3 toward; float ambient; } sun;
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 0) out float outLight;

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, world, gl_RayFlagsTerminateOnFirstHitEXT, 0xFF, worldPosition, 0.01, sun.toward, 1000.0);
    while (rayQueryProceedEXT(query)) {
        if (rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionTriangleEXT) {
            rayQueryConfirmIntersectionEXT(query);
        }
    }
    bool lit = rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT;
    outLight = sun.ambient + float(lit) * max(dot(normalize(worldNormal), sun.toward), 0.0);
}
