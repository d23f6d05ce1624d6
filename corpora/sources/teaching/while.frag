#version 450
// A loop that tests before its body.
layout(location = 0) in float x;
layout(location = 0) out float result;

void main() {
    float y = x;
    while (y > 1.0) {
        y *= 0.5;
    }
    result = y;
}
