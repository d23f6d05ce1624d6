#version 450
// A counted loop: header, test, body, continue block, merge block.
layout(location = 0) flat in int count;
layout(location = 0) out float result;

void main() {
    float sum = 0.0;
    for (int i = 0; i < count; i++) {
        sum += float(i);
    }
    result = sum;
}
