/* The first launch of the segmented reduction, in which a work-item reduces some columns of one
 * block. The first jobs are each segment's first block, and the rest are the windows of
 * RG_REDUCE_BLOCK_ROWS rows, in each of which at most one later block begins. */
#ifndef RG_CL_GPU_REDUCE_BLOCKS_H
#define RG_CL_GPU_REDUCE_BLOCKS_H

#include "cl/common/params/segmented_reduce.h"
#include "cl/common/tuning.h"
#include "cl/gpu/kernel.h"

#define ELEMENT_SIZE                                                                               \
    (DTYPE == RG_BOOL || DTYPE == RG_INT8 || DTYPE == RG_UINT8        ? 1                          \
     : DTYPE == RG_INT32 || DTYPE == RG_UINT32 || DTYPE == RG_FLOAT32 ? 4                          \
     : DTYPE == RG_INT64 || DTYPE == RG_UINT64 || DTYPE == RG_FLOAT64 ? 8                          \
                                                                      : 2)
#define VECTOR_LENGTH (16 / ELEMENT_SIZE)
/* The 16 accumulators of a vector of bytes leave registers for only one load. */
#define LOAD_COUNT (ELEMENT_SIZE == 1 ? 1 : RG_GPU_REDUCE_LOAD_COUNT)

typedef struct {
    bool exists;
    int row_count; /* 0 for an empty segment */
    long segment;
    long item; /* across a row */
    long first_row;
    long partial_row; /* -1 if the block is the whole segment */
} block_job;

/* Checks this work-item's share of the offsets, and finds its block. */
RG_INLINE block_job find_block_job(const rg_segmented_reduce_params *params,
                                   const rg_kernel_status *status, rg_integers offsets)
{
    block_job job = {false};
    if (status->is_skipped)
        return job;
    rg_check_own_value(status, RG_REDUCE_ARGUMENT_OFFSETS, params->row_count, RG_I64_MAX,
                       RG_CHECK_OFFSETS, offsets, params->segment_count + 1);
    const long index = rg_divide_index((long)get_global_id(0), params->item_divisor);
    const long window = index - params->segment_count, window_row = window * RG_REDUCE_BLOCK_ROWS;
    if (window >= params->window_count || params->column_count == 0)
        return job;
    job.item = (long)get_global_id(0) - index * (long)params->item_divisor.value;
    job.segment = window < 0 ? index : rg_find_segment(offsets, params->segment_count, window_row);
    const rg_range rows = rg_load_bounded_range(offsets, job.segment, params->row_count);
    const long block = window < 0 ? 0 : window - (long)((ulong)rows.begin / RG_REDUCE_BLOCK_ROWS);
    job.first_row = rows.begin + block * RG_REDUCE_BLOCK_ROWS;
    job.row_count = (int)rg_clamp(rows.end - job.first_row, 0, RG_REDUCE_BLOCK_ROWS);
    job.exists = window < 0 || (block > 0 && job.row_count > 0);
    job.partial_row =
        rows.end - rows.begin > RG_REDUCE_BLOCK_ROWS ? rg_get_partial_row(rows.begin, block) : -1;
    return job;
}

RG_INLINE void store_column(const rg_segmented_reduce_params *params,
                            const rg_kernel_status *status, __global uchar *output,
                            __global uchar *partials, const block_job *job, long column,
                            rg_partial sum)
{
    sum = rg_close_block(sum, OP, DTYPE);
    if (job->partial_row >= 0)
        rg_store_partial_result(partials, job->partial_row * params->column_count + column, sum, OP,
                                DTYPE);
    else if (job->row_count > 0)
        rg_store_result(params, status, output, job->segment, column, sum, job->row_count, OP,
                        DTYPE);
    else
        rg_store(output, job->segment * params->column_count + column,
                 rg_get_result_size(params, OP, DTYPE), params->empty);
}

RG_INLINE uint get_word(uint4 vector, uint i)
{
    return i == 0 ? vector.x : i == 1 ? vector.y : i == 2 ? vector.z : vector.w;
}

/* Element i of a vector, for a constant i. */
RG_INLINE ulong get_element(uint4 vector, uint i)
{
    if (ELEMENT_SIZE == 8)
        return (ulong)get_word(vector, 2 * i + 1) << 32 | get_word(vector, 2 * i);
    return get_word(vector, i * ELEMENT_SIZE / 4) >> i * ELEMENT_SIZE % 4 * 8 &
           (uint)rg_low_bits(8 * ELEMENT_SIZE);
}

#endif
