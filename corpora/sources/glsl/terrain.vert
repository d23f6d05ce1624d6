#version 450
// Places the corners of terrain patches on a grid.
layout(push_constant) uniform Grid { uint patchesPerSide; } grid;
layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 uv;

void main() {
    uint index = uint(gl_InstanceIndex);
    uv = (vec2(index % grid.patchesPerSide, index / grid.patchesPerSide) + corner) / float(grid.patchesPerSide);
}
