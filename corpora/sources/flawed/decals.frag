#version 460
// spirv: 1.5
// Blends the decals of this pixel's tile, each with a texture of its own.
#extension GL_EXT_nonuniform_qualifier : require

struct Decal { mat4 projection; uint image; float opacity; };

layout(set = 0, binding = 0) readonly buffer Decals { Decal decals[]; };
layout(set = 0, binding = 1) uniform usampler2D tiles;
layout(set = 1, binding = 0) uniform sampler2D images[];

layout(location = 0) in vec3 world;
layout(location = 0) out vec4 colour;

void main() {
    uvec2 range = texelFetch(tiles, ivec2(gl_FragCoord.xy) / 16, 0).xy;
    colour = vec4(0.0);
    for (uint i = range.x; i < range.y; i++) {
        vec2 uv = (decals[i].projection * vec4(world, 1.0)).xy;
        vec4 paint = textureLod(images[decals[i].image], uv, 0.0);
        colour = mix(colour, paint, paint.a * decals[i].opacity);
    }
}
