#version 450
// Calls: glslang passes each argument through a variable.
layout(location = 0) in vec2 point;
layout(location = 0) out float result;

float square(float x) {
    return x * x;
}

float hypotenuse(float a, float b) {
    return sqrt(square(a) + square(b));
}

void main() {
    result = hypotenuse(point.x, point.y);
}
