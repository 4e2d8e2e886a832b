/* Reducing scatters of updates that are stably sorted by key.
 *
 * A work-group stages a tile of updates by columns in local memory. The work-item that has the
 * first update of a row applies them all, so a dominant row costs the latency of an addition for
 * each update, and not that of a load. */
#include "cl/common/params/scatter.h"
#include "cl/gpu/index_space.h"
#include "cl/gpu/word_accumulator.h"

#define STAGED_COUNT RG_GPU_SCATTER_STAGED_WORDS(IS_VECTOR)
#define STAGE_LENGTH (STAGED_COUNT * GROUP_SIZE)
#define UNROLL_COUNT 16

/* Stages this work-item's column of the updates order[begin] to order[end - 1]. */
RG_INLINE void stage_updates(__local rg_word *stage, __global const uchar *values,
                             rg_integers order, const rg_gpu_scatter_params *params,
                             __global const rg_space_dimension *outer_updates, uint begin, uint end)
{
    uint updates[STAGED_COUNT];
    rg_word words[STAGED_COUNT];
    RG_EACH_ITEM (k, STAGED_COUNT) {
        const uint i = begin + ((k * GROUP_SIZE + LOCAL_ID) >> params->column_shift);
        updates[k] = i < end ? (uint)rg_load_integer(order, i) : UINT_MAX;
    }
    RG_EACH_ITEM (k, STAGED_COUNT) {
        words[k] = 0;
        if (updates[k] != UINT_MAX)
            words[k] = rg_load_word(
                values + rg_locate(&params->updates, outer_updates, updates[k]).value_offset);
    }
    RG_EACH_ITEM (k, STAGED_COUNT)
        stage[k * GROUP_SIZE + LOCAL_ID] = words[k];
}

/* Applies `count` staged words that are 2^shift apart. */
RG_INLINE void reduce_staged(rg_word_accumulator *accumulator, __local const rg_word *words,
                             uint count, uint shift, int op)
{
    uint i = 0;
    for (; op == RG_REDUCE_SUM && i + UNROLL_COUNT <= count; i += UNROLL_COUNT) {
        RG_EACH_ITEM (k, UNROLL_COUNT)
            rg_accumulate_word(accumulator, words[(i + k) << shift], RG_REDUCE_SUM);
    }
    for (; i < count; i++)
        rg_accumulate_word(accumulator, words[i << shift], op);
}

RG_GPU_KERNEL reduce_sorted(RG_BUFFER(uchar, target), RG_BUFFER(const uchar, values),
                            RG_INTEGER_BUFFER(keys), RG_INTEGER_BUFFER(order),
                            RG_OUTER_DIMENSIONS(outer_updates), RG_OUTER_DIMENSIONS(outer_columns),
                            const rg_gpu_scatter_params params, RG_STATUS_PARAMETERS)
{
    __local rg_word stage[STAGE_LENGTH];
    __local uchar is_first_update[STAGE_LENGTH];
    RG_BIND(target);
    RG_BIND(values);
    RG_BIND_INTEGERS(keys);
    RG_BIND_INTEGERS(order);
    RG_BIND(outer_updates);
    RG_BIND(outer_columns);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const int op = rg_get_reduction(params.op);
    const uint shift = params.column_shift, tile_length = STAGE_LENGTH >> shift;
    const uint tile = GROUP_ID / params.tile_count, tile_column = LOCAL_ID & ((1U << shift) - 1);
    const uint column = ((GROUP_ID - tile * params.tile_count) << shift) + tile_column;
    const uint begin = tile * tile_length;
    const uint end = status.is_skipped ? begin : min(begin + tile_length, params.updates.count);
    const rg_location location = rg_locate(&params.columns, outer_columns, column);
    target += location.offset;
    values += location.value_offset;

    /* The tile's last row continues up to `row_end`, if this work-group has its first update. */
    uint row_end = end;
    if (begin < end) {
        const long last_key = rg_load_integer(keys, end - 1);
        if (begin == 0 || rg_load_integer(keys, begin - 1) != last_key)
            row_end = (uint)rg_lower_bound_near(keys, end, params.updates.count, last_key + 1);
    }
    for (uint i = begin + LOCAL_ID; i < end; i += GROUP_SIZE)
        is_first_update[i - begin] =
            i == 0 || rg_load_integer(keys, i) != rg_load_integer(keys, i - 1);
    stage_updates(stage, values, order, &params, outer_updates, begin, end);
    barrier(CLK_LOCAL_MEM_FENCE);

    rg_word_accumulator accumulator = rg_begin_word(0, op);
    long last_row_offset = 0;
    bool has_last_row = false;
    const uint count = column < params.columns.count ? end - begin : 0;
    for (uint first = LOCAL_ID >> shift; first < count; first += GROUP_SIZE >> shift) {
        if (is_first_update[first]) {
            last_row_offset = rg_load_integer(keys, begin + first) * params.terms.axes[0].stride;
            accumulator = rg_begin_word(rg_load_word(target + last_row_offset), op);
            uint i = first;
            do {
                rg_accumulate_word(&accumulator, stage[(i << shift) + tile_column], op);
            } while (++i < count && !is_first_update[i]);
            has_last_row = i == count;
            if (!has_last_row)
                rg_store_word(target + last_row_offset, accumulator, op);
        }
    }
    for (uint next = end; next < row_end; next += tile_length) {
        barrier(CLK_LOCAL_MEM_FENCE);
        stage_updates(stage, values, order, &params, outer_updates, next, row_end);
        barrier(CLK_LOCAL_MEM_FENCE);
        reduce_staged(&accumulator, stage + tile_column,
                      has_last_row ? min(row_end - next, tile_length) : 0, shift, op);
    }
    if (has_last_row)
        rg_store_word(target + last_row_offset, accumulator, op);
    rg_end_kernel(&status);
}
