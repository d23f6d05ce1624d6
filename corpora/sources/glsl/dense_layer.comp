#version 450
// A neural network layer with 8-bit weights and half-precision activations.
// spirv: 1.5
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 64, local_size_x_id = 0) in;
layout(constant_id = 1) const uint INPUTS = 256u;
layout(set = 0, binding = 0) readonly buffer Weights { i8vec4 weights[]; };
layout(set = 0, binding = 1) readonly buffer Rows { f16vec2 scaleAndBias[]; };
layout(set = 0, binding = 2) readonly buffer Inputs { f16vec4 inputs[]; };
layout(set = 0, binding = 3) writeonly buffer Outputs { float16_t outputs[]; };

float16_t gelu(float16_t x) {
    return 0.5hf * x * (1.0hf + tanh(0.7979hf * (x + 0.044715hf * x * x * x)));
}

void main() {
    uint row = gl_GlobalInvocationID.x;
    float sum = 0.0;
    for (uint i = 0u; i < INPUTS / 4u; i++) {
        sum += float(dot(f16vec4(weights[row * (INPUTS / 4u) + i]), inputs[i]));
    }
    outputs[row] = gelu(float16_t(sum * float(scaleAndBias[row].x)) + scaleAndBias[row].y);
}
