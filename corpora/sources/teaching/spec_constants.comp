#version 450
// Constants that the application sets when it creates the pipeline.
layout(local_size_x = 64, local_size_x_id = 0) in;
layout(constant_id = 1) const int COUNT = 4;
layout(constant_id = 2) const float SCALE = 0.5;
layout(constant_id = 3) const bool NEGATE = false;
const int STRIDE = COUNT * 2;

layout(set = 0, binding = 0) buffer Data {
    float values[];
} data;

void main() {
    int i = int(gl_GlobalInvocationID.x) * STRIDE;
    float scaled = data.values[i] * SCALE;
    data.values[i] = NEGATE ? -scaled : scaled;
}
