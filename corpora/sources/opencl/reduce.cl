// Sums the values of each work-group, as a tree in local memory.
kernel void reduce(global const float *values, global float *sums, local float *partial, uint count) {
    size_t lane = get_local_id(0), index = get_global_id(0);
    partial[lane] = index < count ? values[index] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
        if (lane < stride) {
            partial[lane] += partial[lane + stride];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) {
        sums[get_group_id(0)] = partial[0];
    }
}
