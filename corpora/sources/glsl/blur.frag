#version 450
// One pass of a separable Gaussian blur.
// debug: -gVS
layout(constant_id = 0) const int RADIUS = 4;
layout(set = 0, binding = 0) uniform sampler2D source;
layout(push_constant) uniform Pass {
    vec2 direction;
    float sigma;
} pass;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

float gaussian(float x) {
    return exp(-0.5 * x * x / (pass.sigma * pass.sigma));
}

void main() {
    vec2 texel = pass.direction / vec2(textureSize(source, 0));
    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int i = -RADIUS; i <= RADIUS; i++) {
        float weight = gaussian(float(i));
        sum += texture(source, uv + texel * float(i)) * weight;
        total += weight;
    }
    outColor = sum / total;
}
