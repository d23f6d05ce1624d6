// Edge strength of an image.
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant float weights[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

kernel void sobel(read_only image2d_t source, write_only image2d_t edges) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float4 across = 0.0f, down = 0.0f;
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++) {
            float4 color = read_imagef(source, nearest, pixel + (int2)(x - 1, y - 1));
            across += color * weights[y][x];
            down += color * weights[x][y];
        }
    }
    write_imagef(edges, pixel, hypot(across, down));
}
