#version 450
// Resolves multisampled HDR colour and depth, so that bright samples do not swamp an edge.
layout(set = 0, binding = 0) uniform sampler2DMS colorSamples;
layout(set = 0, binding = 1) uniform sampler2DMS depthSamples;
layout(location = 0) out vec4 outColor;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 sum = vec4(0.0);
    float nearest = 1.0;
    for (int i = 0; i < textureSamples(colorSamples); i++) {
        vec3 c = texelFetch(colorSamples, pixel, i).rgb;
        sum += vec4(c, 1.0) / (1.0 + max(c.r, max(c.g, c.b)));
        nearest = min(nearest, texelFetch(depthSamples, pixel, i).r);
    }
    outColor = sum / sum.a;
    gl_FragDepth = nearest;
}
