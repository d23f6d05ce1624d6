#version 450
// C = A B for row-major matrices, a 16 by 16 tile at a time.
// debug: -gVS
const uint TILE = 16u;
layout(local_size_x = 16, local_size_y = 16) in;
layout(set = 0, binding = 0) readonly buffer MatrixA { float a[]; };
layout(set = 0, binding = 1) readonly buffer MatrixB { float b[]; };
layout(set = 0, binding = 2) writeonly buffer MatrixC { float c[]; };
layout(push_constant) uniform Shape { uint m; uint n; uint k; } shape;

shared float tileA[TILE][TILE];
shared float tileB[TILE][TILE];

void main() {
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
    float sum = 0.0;
    for (uint base = 0u; base < shape.k; base += TILE) {
        tileA[y][x] = row < shape.m && base + x < shape.k ? a[row * shape.k + base + x] : 0.0;
        tileB[y][x] = column < shape.n && base + y < shape.k ? b[(base + y) * shape.n + column] : 0.0;
        barrier();
        for (uint i = 0u; i < TILE; i++) {
            sum = fma(tileA[y][i], tileB[i][x], sum);
        }
        barrier();
    }
    if (row < shape.m && column < shape.n) {
        c[row * shape.n + column] = sum;
    }
}
