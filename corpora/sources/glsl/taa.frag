#version 450
// Temporal anti-aliasing: blends in last frame's colour, clamped to this frame's neighbours.
layout(set = 0, binding = 0) uniform sampler2D current;
layout(set = 0, binding = 1) uniform sampler2D history;
layout(set = 0, binding = 2) uniform sampler2D motion;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec2 last = textureSize(current, 0) - 1;
    vec3 centre = texelFetch(current, pixel, 0).rgb;
    vec3 low = centre, high = centre;
    for (int i = 0; i < 9; i++) {
        vec3 c = texelFetch(current, clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), last), 0).rgb;
        low = min(low, c);
        high = max(high, c);
    }
    vec2 before = uv - texelFetch(motion, pixel, 0).xy;
    vec3 old = textureLod(history, before, 0.0).rgb;
    if (any(notEqual(before, clamp(before, 0.0, 1.0))) || any(isnan(old))) {
        outColor = vec4(centre, 1.0);
        return;
    }
    outColor = vec4(mix(clamp(old, low, high), centre, 0.1), 1.0);
}
