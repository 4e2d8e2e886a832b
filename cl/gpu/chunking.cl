/* The arithmetic of dynamic chunking. Build option: DTYPE, RG_FLOAT32 or RG_FLOAT64. */
#include "cl/common/params/chunking.h"
#include "cl/common/tuning.h"
#include "cl/gpu/kernel.h"

#if DTYPE == 12 /* RG_FLOAT64 */
typedef double real;
#define AS_REAL(bits) as_double(bits)
#define FOR_REAL(name) name##_double
#else
typedef float real;
#define AS_REAL(bits) as_float((uint)(bits))
#define FOR_REAL(name) name##_float
#endif

#define ROW_GROUP_SIZE                                                                             \
    (GROUP_SIZE < RG_GPU_COSINE_ROW_GROUP_SIZE ? GROUP_SIZE : RG_GPU_COSINE_ROW_GROUP_SIZE)
#define ITEM_COUNT RG_GPU_EMA_ITEM_COUNT

typedef FOR_REAL(rg_dot_products) dot_products;

/* Adds the row group's partial sums, each rescaled to the largest exponents among them. */
RG_INLINE dot_products merge_partials(__local const dot_products *partials)
{
    dot_products total = {0, 0, 0, INT_MIN, INT_MIN};
    for (uint i = 0; i < ROW_GROUP_SIZE; i++) {
        total.a_exponent = max(total.a_exponent, partials[i].a_exponent);
        total.b_exponent = max(total.b_exponent, partials[i].b_exponent);
    }
#pragma unroll 1
    for (uint i = 0; i < ROW_GROUP_SIZE; i++) {
        const int a_shift = partials[i].a_exponent - total.a_exponent,
                  b_shift = partials[i].b_exponent - total.b_exponent;
        total.ab += ldexp(partials[i].ab, a_shift + b_shift);
        total.aa += ldexp(partials[i].aa, 2 * a_shift);
        total.bb += ldexp(partials[i].bb, 2 * b_shift);
    }
    return total;
}

/* ROW_GROUP_SIZE work-items share a row. `previous` holds the query before each sequence, or is
 * null. */
RG_GPU_KERNEL compute_cosine_logprobs(RG_BUFFER(real, output), RG_BUFFER(const uchar, queries),
                                      RG_BUFFER(const uchar, keys), RG_INTEGER_BUFFER(offsets),
                                      RG_BUFFER(const uchar, previous),
                                      const rg_cosine_params params, RG_STATUS_PARAMETERS)
{
    __local dot_products partials[GROUP_SIZE];
    RG_BIND(output);
    RG_BIND(queries);
    RG_BIND(keys);
    RG_BIND_INTEGERS(offsets);
    RG_BIND_OPTIONAL(previous);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long row = (long)GROUP_ID * (GROUP_SIZE / ROW_GROUP_SIZE) + LOCAL_ID / ROW_GROUP_SIZE;
    const uint first_feature = LOCAL_ID % ROW_GROUP_SIZE;
    const bool has_row = !status.is_skipped && row < params.row_count;
    const long next = has_row ? rg_lower_bound(offsets, 0, params.sequence_count + 1, row + 1) : 0;
    const rg_cosine_operands operands =
        rg_find_cosine_operands(&params, queries, keys, previous, offsets, row, next, sizeof(real));
    if (operands.query)
        partials[LOCAL_ID] = FOR_REAL(rg_compute_dot_products)(
            (__global const real *)operands.query + first_feature,
            (__global const real *)operands.key + first_feature,
            (params.feature_count + ROW_GROUP_SIZE - 1 - first_feature) / ROW_GROUP_SIZE,
            ROW_GROUP_SIZE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_row && first_feature == 0)
        output[row] = operands.query
                          ? FOR_REAL(rg_compute_logprob)(merge_partials(partials + LOCAL_ID),
                                                         AS_REAL(params.min_prob))
                          : (real)operands.logprob;
    rg_end_kernel(&status);
}

RG_INLINE void write_zeros(__global real *output, long begin, long end)
{
    for (long i = begin + LOCAL_ID; i < end; i += GROUP_SIZE)
        output[i] = 0;
}

/* A work-item averages one column of one sequence, which is serial. Each work-group also zeroes the
 * elements of its span that lie outside the offsets. `initial` may be null. */
RG_GPU_KERNEL compute_segment_ema(RG_BUFFER(real, output), RG_BUFFER(const real, values),
                                  RG_BUFFER(const real, weights), RG_INTEGER_BUFFER(offsets),
                                  RG_BUFFER(const real, initial), const rg_ema_params params,
                                  RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND(values);
    RG_BIND(weights);
    RG_BIND_INTEGERS(offsets);
    RG_BIND_OPTIONAL(initial);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    const long column_count = params.column_count, span_begin = GROUP_ID * params.zeros_per_group;
    const long span_end =
        rg_min(span_begin + params.zeros_per_group, params.row_count * column_count);
    write_zeros(output, span_begin, rg_min(span_end, rg_load_integer(offsets, 0) * column_count));
    write_zeros(output,
                rg_max(span_begin, rg_load_integer(offsets, params.sequence_count) * column_count),
                span_end);

    const long index = (long)GROUP_ID * GROUP_SIZE + LOCAL_ID, sequence = index / column_count;
    if (sequence < params.sequence_count) {
        const long column = index - sequence * column_count,
                   end = rg_load_integer(offsets, sequence + 1);
        real average = initial ? initial[index] : 0;
        for (long row = rg_load_integer(offsets, sequence); row < end; row += ITEM_COUNT) {
            const uint count = (uint)rg_min(end - row, ITEM_COUNT);
            const long first = row * column_count + column;
            real inputs[ITEM_COUNT], p[ITEM_COUNT];
            RG_EACH_ITEM (k, ITEM_COUNT) {
                inputs[k] = values[first + min(k, count - 1) * column_count];
                p[k] = weights[row + min(k, count - 1)];
            }
            RG_EACH_ITEM (k, ITEM_COUNT) {
                if (k < count)
                    output[first + k * column_count] = average =
                        RG_UPDATE_AVERAGE(average, inputs[k], p[k]);
            }
        }
    }
    rg_end_kernel(&status);
}
