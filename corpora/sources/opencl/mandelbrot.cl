// Colours each point by how soon it escapes the Mandelbrot set.
kernel void mandelbrot(global uchar4 *pixels, float2 corner, float spacing, int limit) {
    size_t x = get_global_id(0), y = get_global_id(1);
    float2 c = corner + spacing * (float2)(x, y);
    float2 z = 0.0f;
    int n = 0;
    while (n < limit && dot(z, z) < 4.0f) {
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        n++;
    }
    float4 color = 0.5f + 0.5f * native_cos(0.2f * n + (float4)(0.0f, 1.0f, 2.0f, 0.0f));
    color.w = 1.0f;
    pixels[y * get_global_size(0) + x] = convert_uchar4_sat_rte(color * 255.0f);
}
