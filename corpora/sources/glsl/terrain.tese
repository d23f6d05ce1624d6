#version 450
// Lifts tessellated vertices by a height map.
layout(quads, fractional_odd_spacing, cw) in;
layout(set = 0, binding = 0) uniform Terrain {
    mat4 viewProjection;
    vec3 eye;
    float size;
    float height;
    float detail;
} terrain;
layout(set = 0, binding = 1) uniform sampler2D heightMap;

layout(location = 0) in vec2 patchUV[];
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;

void main() {
    vec2 uv = mix(mix(patchUV[0], patchUV[1], gl_TessCoord.x),
                  mix(patchUV[2], patchUV[3], gl_TessCoord.x), gl_TessCoord.y);
    float here = textureLod(heightMap, uv, 0.0).r;
    float east = textureLodOffset(heightMap, uv, 0.0, ivec2(1, 0)).r;
    float north = textureLodOffset(heightMap, uv, 0.0, ivec2(0, 1)).r;
    float spacing = terrain.size / float(textureSize(heightMap, 0).x);
    worldNormal = normalize(vec3(here - east, spacing / terrain.height, here - north));
    worldPosition = vec3(uv.x * terrain.size, here * terrain.height, uv.y * terrain.size);
    gl_Position = terrain.viewProjection * vec4(worldPosition, 1.0);
}
