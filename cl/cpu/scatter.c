/* Applies the updates of a scatter in index order. The indices have been checked. */
#include "cl/common/params/scatter.h"
#include "cl/common/accumulator.h"
#include "cl/common/tuning.h"
#include "cl/cpu/kernel.h"

#define LIST_CAPACITY 256
#define UNROLL_COUNT 4

RG_INLINE void update_element(GLOBAL u8 *target, const GLOBAL u8 *values, i64 i, int op, int dtype)
{
    const int size = rg_element_size(dtype);
    rg_store(target, i, size,
             rg_combine(rg_load(target, i, size), rg_load(values, i, size), op, dtype));
}

/* The element that indices[i] selects. A branch is cheaper than arithmetic where none is negative.
 */
RG_INLINE GLOBAL u8 *find_element(GLOBAL u8 *target, rg_index_axis axis, rg_integers indices, i64 i)
{
    const i64 index = rg_load_integer(indices, i);
    return target +
           (__builtin_expect(index < 0, 0) ? rg_wrap_index(axis, index) : index) * axis.stride;
}

/* Consecutive batches along the fastest dimension, whose rows are one element. The axis has no
 * padding. */
RG_INLINE void update_elements(const rg_cpu_scatter_params *params, GLOBAL u8 *target,
                               const GLOBAL u8 *values, rg_integers indices, i64 first_batch,
                               i64 batch_count, int op, int dtype)
{
    const rg_index_axis axis = {params->axis.size, params->axis.stride, 0, 0};
    const rg_iterator_dimension batches = params->batches.dim[0];
    const i64 value_stride = params->value_stride, count = params->update_count;
    const i64 index_stride = params->batch_index_stride;
    const i64 prefetch_count = params->exceeds_cache ? count - RG_GATHER_PREFETCH_ELEMENTS : 0;
    i64 first = first_batch * index_stride;
    for (; batch_count > 0 && count < UNROLL_COUNT;
         batch_count--, first += index_stride, target += batches.a, values += batches.b) {
        for (i64 i = 0; i < count; i++)
            update_element(find_element(target, axis, indices, first + i),
                           values + i * value_stride, 0, op, dtype);
    }
    for (; batch_count > 0;
         batch_count--, first += index_stride, target += batches.a, values += batches.b) {
        const GLOBAL u8 *value = values;
        i64 i = first;
        for (; i < first + prefetch_count; i++, value += value_stride) {
            rg_prefetch(target +
                        rg_load_unchecked_offset(axis, indices, i + RG_GATHER_PREFETCH_ELEMENTS));
            update_element(find_element(target, axis, indices, i), value, 0, op, dtype);
        }
        for (; i + UNROLL_COUNT <= first + count; i += UNROLL_COUNT) {
            rg_prefetch(indices.data + i * (indices.is_int32 ? 4 : 8) + RG_PREFETCH_DISTANCE);
            rg_prefetch(value + RG_PREFETCH_DISTANCE);
            RG_UNROLLED
            for (int k = 0; k < UNROLL_COUNT; k++, value += value_stride)
                update_element(find_element(target, axis, indices, i + k), value, 0, op, dtype);
        }
        for (; i < first + count; i++, value += value_stride)
            update_element(find_element(target, axis, indices, i), value, 0, op, dtype);
    }
}

/* `count` contiguous elements. Since the rows do not overlap, the loop needs no check for that. */
RG_INLINE void update_contiguous_row(GLOBAL u8 *row, const GLOBAL u8 *update, i64 count, int op,
                                     int dtype)
{
#if RG_NATIVE
    if (op == RG_REDUCE_LAST) {
        rg_write_cached(row, update, rg_splat(0), count * rg_element_size(dtype), true);
        return;
    }
#endif
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (i64 column = 0; column < count; column++)
        update_element(row, update, column, op, dtype);
}

/* Each owner reads every index, and lists the updates of the rows that hash to it. */
RG_INLINE void update_rows(const rg_cpu_scatter_params *params, GLOBAL u8 *target,
                           const GLOBAL u8 *values, rg_integers indices, i64 first_index,
                           i64 column_count, i64 owner, int op, int dtype)
{
    const int size = rg_element_size(dtype);
    const rg_index_axis axis = params->axis;
    const rg_offsets strides = params->column_strides;
    const i64 value_stride = params->value_stride, update_count = params->update_count;
    const u64 owner_count = (u64)params->owner_count;
    const i64 row_bytes = column_count * size;
    const i64 lookahead =
        row_bytes < 256 ? RG_GATHER_PREFETCH_ELEMENTS / 4 : RG_GATHER_PREFETCH_ROWS;
    /* A scalar loop over up to three elements costs less than entering a vector loop. */
    const bool uses_vectors = strides.a == size && strides.b == size && column_count > 3;
    for (i64 next = 0; next < update_count;) {
        i64 target_offsets[LIST_CAPACITY], value_offsets[LIST_CAPACITY], count = 0;
        if (owner_count == 1 && !axis.has_padding) {
            count = rg_min(update_count - next, LIST_CAPACITY);
            for (i64 i = 0; i < count; i++, next++) {
                target_offsets[i] = rg_load_unchecked_offset(axis, indices, first_index + next);
                value_offsets[i] = next * value_stride;
            }
        }
        for (; next < update_count && count < LIST_CAPACITY; next++) {
            const i64 position = rg_wrap_index(axis, rg_load_integer(indices, first_index + next));
            const u64 hash = (u64)position * 0x9e3779b97f4a7c15;
            target_offsets[count] = (i64)((u64)position * (u64)axis.stride);
            value_offsets[count] = next * value_stride;
            count += (position >= 0) & ((i64)((hash >> 32) * owner_count >> 32) == owner);
        }
        const i64 prefetch_end = params->exceeds_cache ? count - lookahead : 0;
        for (i64 i = 0; i < count; i++) {
            if (i < prefetch_end && row_bytes <= RG_CACHE_LINE) {
                rg_prefetch(target + target_offsets[i + lookahead]);
            } else if (i < prefetch_end) {
                rg_prefetch_bytes(target + target_offsets[i + lookahead], row_bytes);
                rg_prefetch_bytes(values + value_offsets[i + lookahead], row_bytes);
            }
            const GLOBAL u8 *update = values + value_offsets[i];
            GLOBAL u8 *row = target + target_offsets[i];
            if (uses_vectors) {
                update_contiguous_row(row, update, column_count, op, dtype);
                continue;
            }
            for (i64 column = 0; column < column_count;
                 column++, row += strides.a, update += strides.b)
                update_element(row, update, 0, op, dtype);
        }
    }
}

RG_INLINE void update_batches(const rg_cpu_scatter_params *params, const rg_task *task,
                              GLOBAL u8 *target, const GLOBAL u8 *values, rg_integers indices,
                              int op, int dtype)
{
    if (rg_has_wide_accumulator(op, dtype))
        return;
    rg_strided_iterator batches;
    RG_COPY_ITERATOR(batches, params->batches);
    target += task->column_begin * params->column_strides.a;
    values += task->column_begin * params->column_strides.b;
    for (i64 item = task->begin, count; item < task->end; item += count) {
        const i64 batch = params->owner_count == 1 ? item : item / params->owner_count;
        const rg_offsets offsets = rg_seek_iterator(&batches, 0, batch);
        count = 1;
        if (task->grid->column_count == 1 && !params->axis.has_padding) {
            if (item + 1 < task->end)
                count = rg_min(task->end - item, batches.dim[0].size - item % batches.dim[0].size);
            RG_WITH_INTEGER_TYPE(indices,
                                 update_elements(params, target + offsets.a, values + offsets.b,
                                                 indices, batch, count, op, dtype);)
        } else {
            update_rows(params, target + offsets.a, values + offsets.b, indices,
                        batch * params->batch_index_stride, task->column_end - task->column_begin,
                        item - batch * params->owner_count, op, dtype);
        }
    }
}

/* Items are batches times owners, and columns are the elements of a row. No row has two owners.
 * Sums of 16-bit floats are in scatter_sum.c. */
typedef rg_cpu_scatter_params scatter_in_order_params;
#define scatter_in_order_buffers(ARRAY, INTEGERS)                                                  \
    ARRAY(u8, target) ARRAY(const u8, values) INTEGERS(indices)
RG_CPU_KERNEL(scatter_in_order, DTYPE, RG_ALL_TYPES)
{
    if (DTYPE >= RG_UINT8 && DTYPE <= RG_UINT64 && params->op == RG_REDUCE_LAST)
        update_batches(params, task, target, values, indices, RG_REDUCE_LAST, DTYPE);
    else
        RG_WITH_OP(params->op, update_batches(params, task, target, values, indices, rg_op, DTYPE);)
}
