#version 450
// Adds bloom, maps HDR colour to the display's range and encodes it as sRGB.
layout(set = 0, binding = 0) uniform texture2D hdrImage;
layout(set = 0, binding = 1) uniform texture2D bloomImage;
layout(set = 0, binding = 2) uniform sampler linearSampler;
layout(push_constant) uniform Grading { float exposure; float bloom; float white; int curve; } grading;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

vec3 encodeSrgb(vec3 c) {
    return mix(c * 12.92, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}

void main() {
    vec3 c = texture(sampler2D(hdrImage, linearSampler), uv).rgb;
    c += texture(sampler2D(bloomImage, linearSampler), uv).rgb * grading.bloom;
    c *= exp2(grading.exposure);
    switch (grading.curve) {
    case 0:
        c = c / (1.0 + c);
        break;
    case 1:
        c = c * (1.0 + c / (grading.white * grading.white)) / (1.0 + c);
        break;
    default:
        c = 1.0 - exp(-c);
        break;
    }
    outColor = vec4(encodeSrgb(clamp(c, 0.0, 1.0)), 1.0);
}
