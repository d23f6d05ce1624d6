#version 450
// A selection: two arms that meet in a merge block.
layout(location = 0) in float x;
layout(location = 0) out float result;

void main() {
    if (x > 0.0) {
        result = sqrt(x);
    } else {
        result = -x;
    }
}
