/* The arithmetic of dynamic chunking, in float32 or float64. Items are rows. */
#include "cl/common/params/chunking.h"
#include "cl/cpu/kernel.h"

/* Runs BODY(Real) for the type `dtype`. */
#if RG_FP64
#define WITH_REAL(dtype, BODY)                                                                     \
    if ((dtype) == RG_FLOAT64) {                                                                   \
        BODY(double)                                                                               \
    } else {                                                                                       \
        BODY(float)                                                                                \
    }
#else
#define WITH_REAL(dtype, BODY)                                                                     \
    {                                                                                              \
        BODY(float)                                                                                \
    }
#endif

#define WRITE_LOGPROB(Real)                                                                        \
    ((GLOBAL Real *)output)[row] =                                                                 \
        !operands.query ? (Real)operands.logprob                                                   \
                        : rg_compute_logprob_##Real(                                               \
                              rg_compute_dot_products_##Real((const GLOBAL Real *)operands.query,  \
                                                             (const GLOBAL Real *)operands.key,    \
                                                             params->feature_count, 1),            \
                              (Real)rg_to_widest_float(params->min_prob, DTYPE));

/* `previous` holds the query before each sequence, or is null. */
typedef rg_cosine_params compute_cosine_logprobs_params;
#define compute_cosine_logprobs_buffers(ARRAY, INTEGERS)                                           \
    ARRAY(u8, output)                                                                              \
    ARRAY(const u8, queries) ARRAY(const u8, keys) INTEGERS(offsets) ARRAY(const u8, previous)
RG_CPU_KERNEL(compute_cosine_logprobs, DTYPE, RG_REAL_TYPES)
{
    i64 next = rg_lower_bound(offsets, 0, params->sequence_count + 1, task->begin + 1);
    for (i64 row = task->begin; row < task->end; row++) {
        while (next <= params->sequence_count && rg_load_integer(offsets, next) <= row)
            next++;
        const rg_cosine_operands operands = rg_find_cosine_operands(
            params, queries, keys, previous, offsets, row, next, rg_element_size(DTYPE));
        WITH_REAL(DTYPE, WRITE_LOGPROB)
    }
}

#define AVERAGE_ROW(Real)                                                                          \
    GLOBAL Real *averages = (GLOBAL Real *)output + row * column_count;                            \
    const GLOBAL Real *inputs = (const GLOBAL Real *)values + row * column_count;                  \
    const GLOBAL Real *last = row > start ? averages - column_count                                \
                              : initial   ? (const GLOBAL Real *)initial + sequence * column_count \
                                          : 0;                                                       \
    const Real p = ((const GLOBAL Real *)weights)[row];                                            \
    for (i64 column = column_begin; column < column_end; column++)                                 \
        averages[column] = RG_UPDATE_AVERAGE(last ? last[column] : 0, inputs[column], p);

/* A task averages the sequences that start in it, and zeroes its rows outside the offsets. Columns
 * are a row's elements. `initial` may be null. */
typedef rg_ema_params compute_segment_ema_params;
#define compute_segment_ema_buffers(ARRAY, INTEGERS)                                               \
    ARRAY(u8, output)                                                                              \
    ARRAY(const u8, values) ARRAY(const u8, weights) INTEGERS(offsets) ARRAY(const u8, initial)
RG_CPU_KERNEL(compute_segment_ema, DTYPE, RG_REAL_TYPES)
{
    const i64 column_count = params->column_count, column_begin = task->column_begin,
              column_end = task->column_end;
    const rg_range sequences =
        rg_find_segment_range(offsets, params->sequence_count, task->begin, task->end);
    for (i64 sequence = sequences.begin; sequence < sequences.end; sequence++) {
        const i64 start = rg_load_integer(offsets, sequence),
                  end = rg_load_integer(offsets, sequence + 1);
        for (i64 row = start; start >= task->begin && row < end; row++)
            WITH_REAL(DTYPE, AVERAGE_ROW)
    }
    const i64 first_row = rg_load_integer(offsets, 0),
              end_row = rg_load_integer(offsets, params->sequence_count);
    for (i64 row = task->begin; row < task->end; row++) {
        for (i64 column = column_begin; (row < first_row || row >= end_row) && column < column_end;
             column++)
            rg_store(output, row * column_count + column, rg_element_size(DTYPE), 0);
    }
}
