#version 450
// A switch in which case 1 falls through to case 2.
layout(location = 0) flat in int mode;
layout(location = 1) in float x;
layout(location = 0) out float result;

void main() {
    float y = x;
    switch (mode) {
    case 0:
        y = sin(y);
        break;
    case 1:
        y = abs(y);
    case 2:
        y = sqrt(y);
        break;
    default:
        y = 0.0;
    }
    result = y;
}
