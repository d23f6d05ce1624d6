#version 460
// One direction of a blur, summed in half precision.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

layout(binding = 0) uniform sampler2D bright;
layout(binding = 1) uniform Kernel { vec2 texel; float weights[6]; } kernel;
layout(binding = 2) uniform sampler2D lensDirt;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    f16vec3 sum = f16vec3(0.0);
    for (int i = 0; i <= 6; i++) {
        vec2 offset = kernel.texel * (float(i) + 0.5);
        f16vec3 pair = f16vec3(texture(bright, uv + offset).rgb + texture(bright, uv - offset).rgb);
        sum += pair * float16_t(kernel.weights[i]);
    }
    colour = vec4(sum, 1.0);
}
