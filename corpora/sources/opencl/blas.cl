// Three kernels of basic linear algebra in one module.
kernel void saxpy(float a, global const float4 *restrict x, global float4 *restrict y) {
    size_t i = get_global_id(0);
    y[i] = fma((float4)a, x[i], y[i]);
}

kernel void scale(float a, global float *x, uint count) {
    size_t i = get_global_id(0);
    if (i < count) {
        x[i] *= a;
    }
}

kernel void transpose(global const float *source, global float *result, uint rows, uint columns) {
    size_t column = get_global_id(0), row = get_global_id(1);
    if (row < rows && column < columns) {
        result[column * rows + row] = source[row * columns + column];
    }
}
