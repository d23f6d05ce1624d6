#version 450
// The least that a shader can be.
layout(local_size_x = 1) in;

void main() {
}
