// C = A B for row-major matrices, a 16 by 16 tile at a time.
// debug: -gVS
#define TILE 16
struct Shape {
    uint m;
    uint n;
    uint k;
};

[[vk::binding(0, 0)]] StructuredBuffer<float> a;
[[vk::binding(1, 0)]] StructuredBuffer<float> b;
[[vk::binding(2, 0)]] RWStructuredBuffer<float> c;
[[vk::push_constant]] ConstantBuffer<Shape> shape;

groupshared float tileA[TILE][TILE];
groupshared float tileB[TILE][TILE];

[numthreads(TILE, TILE, 1)]
void main(uint3 thread : SV_DispatchThreadID, uint3 local : SV_GroupThreadID) {
    uint x = local.x, y = local.y;
    uint column = thread.x, row = thread.y;
    float sum = 0.0;
    for (uint base = 0; base < shape.k; base += TILE) {
        tileA[y][x] = 0.0;
        tileB[y][x] = 0.0;
        if (row < shape.m && base + x < shape.k) {
            tileA[y][x] = a[row * shape.k + base + x];
        }
        if (column < shape.n && base + y < shape.k) {
            tileB[y][x] = b[(base + y) * shape.n + column];
        }
        GroupMemoryBarrierWithGroupSync();
        for (uint i = 0; i < TILE; i++) {
            sum = mad(tileA[y][i], tileB[i][x], sum);
        }
        GroupMemoryBarrierWithGroupSync();
    }
    if (row < shape.m && column < shape.n) {
        c[row * shape.n + column] = sum;
    }
}
