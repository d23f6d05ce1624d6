// Multiplies a vector by a sparse matrix of half-precision values in compressed rows.
kernel void multiply(global const uint *starts, global const ushort *columns, global const half *values,
                     global const float *x, global float *y) {
    size_t row = get_global_id(0);
    float sum = 0.0f;
    for (uint i = starts[row]; i < starts[row + 1]; i++) {
        sum += vload_half(i, values) * x[columns[i]];
    }
    if (isnan(sum)) {
        printf("row %u is not a number\n", (uint)row);
    }
    y[row] = sum;
}
