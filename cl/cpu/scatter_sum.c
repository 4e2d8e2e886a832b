/* Float scatter sums that keep their accumulators outside the target. */
#include "cl/common/accumulator.h"
#include "cl/common/params/scatter.h"
#include "cl/cpu/kernel.h"

RG_INLINE void add_to_bin(GLOBAL u8 *sums, i64 position, const GLOBAL u8 *value, int dtype)
{
    const int sum_size = rg_get_sum_size(dtype);
    rg_store(sums, position, sum_size,
             rg_accumulate(rg_load(sums, position, sum_size),
                           rg_load(value, 0, rg_element_size(dtype)), RG_REDUCE_SUM, dtype));
}

/* One task, for rows of one element and a small axis. It checks the indices as it sums, and stores
 * the selected elements only if all are valid. `sums` is scratch for an accumulator at each
 * position. A signalling NaN, which no addition returns, marks those that have had no update. */
typedef rg_cpu_scatter_params sum_into_bins_params;
#define sum_into_bins_buffers(ARRAY, INTEGERS)                                                     \
    ARRAY(u8, target) ARRAY(const u8, values) INTEGERS(indices) ARRAY(u8, sums)
RG_CPU_KERNEL(sum_into_bins, DTYPE, RG_FLOAT_TYPES)
{
    const int size = rg_element_size(DTYPE), sum_size = rg_get_sum_size(DTYPE);
    const u64 unselected = sum_size == 8 ? 0x7ff0000000000001 : 0x7f800001;
    const rg_index_axis axis = {params->axis.size, params->axis.stride, params->axis.dimension, 0};
    const i64 value_stride = params->value_stride, end = params->update_count;
    for (i64 position = 0; position < axis.size; position++)
        rg_store(sums, position, sum_size, unselected);
        /* The inner loop leaves a negative or invalid index, and a bin's first update, to the
         * outer. */
#define SUM_UPDATES                                                                                \
    for (i64 i = 0, position; i < end; i++, values += value_stride) {                              \
        for (bool is_plain = true; is_plain && i + 8 < end;) {                                     \
            rg_prefetch(indices.data + i * (indices.is_int32 ? 4 : 8) + RG_PREFETCH_DISTANCE);     \
            rg_prefetch(values + RG_PREFETCH_DISTANCE);                                            \
            RG_UNROLLED                                                                            \
            for (int k = 0; k < 8; k++, i++, values += value_stride) {                             \
                const i64 index = rg_load_integer(indices, i);                                     \
                is_plain =                                                                         \
                    (u64)index < (u64)axis.size && rg_load(sums, index, sum_size) != unselected;   \
                if (__builtin_expect(!is_plain, 0))                                                \
                    break;                                                                         \
                add_to_bin(sums, index, values, DTYPE);                                            \
            }                                                                                      \
        }                                                                                          \
        if (!rg_load_position(&task->status, axis, indices, i, &position))                         \
            return;                                                                                \
        if (rg_load(sums, position, sum_size) == unselected)                                       \
            rg_store(sums, position, sum_size,                                                     \
                     rg_begin_accumulator(rg_load(target + position * axis.stride, 0, size),       \
                                          RG_REDUCE_SUM, DTYPE));                                  \
        add_to_bin(sums, position, values, DTYPE);                                                 \
    }
    RG_WITH_INTEGER_TYPE(indices, SUM_UPDATES)
    for (i64 position = 0; position < axis.size; position++) {
        const u64 sum = rg_load(sums, position, sum_size);
        if (sum != unselected)
            rg_store(target + position * axis.stride, 0, size,
                     rg_end_accumulator(sum, RG_REDUCE_SUM, DTYPE));
    }
}

/* Adds the updates order[begin] to order[end - 1] to `count` columns of a row. */
RG_INLINE void sum_columns(GLOBAL u8 *row, const GLOBAL u8 *values, rg_integers order, i64 begin,
                           i64 end, i64 value_stride, i64 count, i64 row_step, i64 value_step,
                           int dtype)
{
    u32 sums[RG_CHUNK_LENGTH];
    for (i64 i = 0; i < count; i++)
        sums[i] =
            (u32)rg_begin_accumulator(rg_load(row + i * row_step, 0, 2), RG_REDUCE_SUM, dtype);
    for (i64 j = begin; j < end; j++) {
        const GLOBAL u8 *update = values + rg_load_integer(order, j) * value_stride;
        for (i64 i = 0; i < count; i++)
            sums[i] = (u32)rg_accumulate(sums[i], rg_load(update + i * value_step, 0, 2),
                                         RG_REDUCE_SUM, dtype);
    }
    for (i64 i = 0; i < count; i++)
        rg_store(row + i * row_step, 0, 2, rg_end_accumulator(sums[i], RG_REDUCE_SUM, dtype));
}

/* Items are batches times updates, in the `order` of their sorted `keys`. Columns are the elements
 * of a row. The task that has the first update of a row applies them all. */
typedef rg_cpu_scatter_params sum_sorted_params;
#define sum_sorted_buffers(ARRAY, INTEGERS)                                                        \
    ARRAY(u8, target) ARRAY(const u8, values) INTEGERS(keys) INTEGERS(order)
RG_CPU_KERNEL(sum_sorted, DTYPE, 1U << RG_FLOAT16 | 1U << RG_BFLOAT16)
{
    const i64 update_count = params->update_count, value_stride = params->value_stride;
    const rg_offsets strides = params->column_strides;
    rg_strided_iterator batches;
    RG_COPY_ITERATOR(batches, params->batches);
    for (i64 batch = task->begin / update_count; batch * update_count < task->end; batch++) {
        const rg_offsets offsets = rg_seek_iterator(&batches, 0, batch);
        const i64 task_end = rg_min(task->end - batch * update_count, update_count);
        i64 begin = rg_max(task->begin - batch * update_count, 0);
        if (begin > 0)
            begin =
                rg_lower_bound_near(keys, begin, task_end, rg_load_integer(keys, begin - 1) + 1);
        for (i64 end; begin < task_end; begin = end) {
            const i64 key = rg_load_integer(keys, begin);
            end = rg_lower_bound_near(keys, begin + 1, update_count, key + 1);
            for (i64 column = task->column_begin; column < task->column_end;
                 column += RG_CHUNK_LENGTH) {
                const i64 count = rg_min(task->column_end - column, RG_CHUNK_LENGTH);
                GLOBAL u8 *row =
                    target + offsets.a + key * params->axis.stride + column * strides.a;
                const GLOBAL u8 *first = values + offsets.b + column * strides.b;
                if (count == 1)
                    sum_columns(row, first, order, begin, end, value_stride, 1, 0, 0, DTYPE);
                else if (strides.a == 2 && strides.b == 2)
                    sum_columns(row, first, order, begin, end, value_stride, count, 2, 2, DTYPE);
                else
                    sum_columns(row, first, order, begin, end, value_stride, count, strides.a,
                                strides.b, DTYPE);
            }
        }
    }
}
