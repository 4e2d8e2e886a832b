/* The example's own kernels. Arguments named after a parameter are its index in `parameters`. */
#ifndef GENERATE_KERNELS_H
#define GENERATE_KERNELS_H

#define STRINGIFY(...) #__VA_ARGS__

/* clang-format off */
static const char *const kernel_source = STRINGIFY(

float sum_over_group(float value, __local float *partials)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    partials[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int i = 0; i < HEAD_WIDTH; i++)
        sum += partials[i];
    return sum;
}

/* residual += update + update_bias, unless that is -1; out = layer_norm(residual).
 * One work-group for each token. */
__kernel void add_and_normalize(__global float *out, __global float *residual,
                                __global const float *update, __global const float *parameters,
                                long update_bias, long weight, long bias)
{
    __local float partials[HEAD_WIDTH];
    const size_t row = get_global_id(1) * WIDTH;
    float sum = 0, squares = 0;
    for (int i = get_local_id(0); i < WIDTH; i += HEAD_WIDTH) {
        residual[row + i] += update[row + i] + (update_bias < 0 ? 0 : parameters[update_bias + i]);
        sum += residual[row + i];
    }
    const float mean = sum_over_group(sum, partials) / WIDTH;
    for (int i = get_local_id(0); i < WIDTH; i += HEAD_WIDTH)
        squares += (residual[row + i] - mean) * (residual[row + i] - mean);
    const float scale = rsqrt(sum_over_group(squares, partials) / WIDTH + 1e-5f);
    for (int i = get_local_id(0); i < WIDTH; i += HEAD_WIDTH)
        out[row + i] = (residual[row + i] - mean) * scale * parameters[weight + i] + parameters[bias + i];
}

/* x += bias, then optionally GELU in its tanh form. One work-item for each element. */
__kernel void add_bias(__global float *x, __global const float *parameters, long bias, long apply_gelu)
{
    const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    const float v = x[i] + parameters[bias + get_global_id(0)];
    x[i] = apply_gelu ? 0.5f * v * (1 + tanh(0.7978845608f * (v + 0.044715f * v * v * v))) : v;
}

/* Causal attention over the paged cache, whose rows are a key followed by a value.
 * One work-group for each head of each token. */
__kernel void attend(__global float *out, __global const float *qkv, __global const float *cache,
                     __global const int *offsets, __global const int *positions,
                     __global const int *block_table, long table_width)
{
    __local float scores[MAX_POSITIONS];
    const size_t token = get_global_id(1), head_start = get_group_id(0) * HEAD_WIDTH;
    int sequence = 0;
    while (offsets[sequence + 1] <= token)
        sequence++;
    __global const int *pages = block_table + sequence * table_width;
    const int length = positions[token] + 1;

    for (int p = get_local_id(0); p < length; p += HEAD_WIDTH) {
        const size_t slot = pages[p / PAGE_SIZE] * PAGE_SIZE + p % PAGE_SIZE;
        float product = 0;
        for (size_t i = head_start; i < head_start + HEAD_WIDTH; i++)
            product += qkv[token * 3 * WIDTH + i] * cache[slot * 2 * WIDTH + i];
        scores[p] = product * rsqrt((float)HEAD_WIDTH);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float maximum = -INFINITY, total = 0, sum = 0;
    for (int p = 0; p < length; p++)
        maximum = fmax(maximum, scores[p]);
    for (int p = 0; p < length; p++) {
        const size_t slot = pages[p / PAGE_SIZE] * PAGE_SIZE + p % PAGE_SIZE;
        const float weight = exp(scores[p] - maximum);
        total += weight;
        sum += weight * cache[slot * 2 * WIDTH + WIDTH + get_global_id(0)];
    }
    out[token * WIDTH + get_global_id(0)] = sum / total;
}

);
/* clang-format on */

#endif
