#version 450
// Cuts leaves out by alpha, and fades them with an ordered dither.
// debug: -g
layout(constant_id = 0) const float CUTOFF = 0.5;
layout(constant_id = 1) const bool DITHER = true;
layout(set = 1, binding = 0) uniform sampler2D leafMap;
layout(location = 0) in vec2 uv;
layout(location = 1) centroid in vec3 normal;
layout(location = 2) flat in float fade;
layout(location = 0) out vec4 outAlbedo;
layout(location = 1) out vec4 outNormal;

const float THRESHOLDS[4] = float[](0.125, 0.625, 0.875, 0.375);

void main() {
    vec4 leaf = texture(leafMap, uv);
    ivec2 cell = ivec2(gl_FragCoord.xy) & 1;
    if (leaf.a < CUTOFF || (DITHER && fade < THRESHOLDS[cell.y * 2 + cell.x])) {
        discard;
    }
    outAlbedo = vec4(leaf.rgb, 1.0);
    outNormal = vec4(normalize(gl_FrontFacing ? normal : -normal) * 0.5 + 0.5, 0.0);
}
