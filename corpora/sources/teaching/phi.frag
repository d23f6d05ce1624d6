#version 450
// && needs an OpPhi at once; y gets one when the optimiser removes the variable.
layout(location = 0) in float x;
layout(location = 0) out float result;

void main() {
    float y;
    if (x > 0.0 && sin(x) > 0.5) {
        y = log(x);
    } else {
        y = x * x;
    }
    result = y;
}
