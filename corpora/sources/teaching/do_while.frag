#version 450
// A loop that tests after its body, in the continue block.
layout(location = 0) in float x;
layout(location = 0) out float result;

void main() {
    float y = x;
    do {
        y *= 0.5;
    } while (y > 1.0);
    result = y;
}
