/* The segmented reduction. Options: DTYPE, and OP, which is a sum, a minimum or a maximum. */
#include "cl/gpu/block/output_vectors.h"
#include "cl/gpu/reduce_blocks.h"

#define BLOCK_KERNEL_PARAMETERS                                                                    \
    RG_BUFFER(uchar, output), RG_BUFFER(uchar, partials), RG_BUFFER(const uchar, values),          \
        RG_INTEGER_BUFFER(offsets), const rg_segmented_reduce_params params, RG_STATUS_PARAMETERS

/* For rows of aligned vectors: a work-item takes the columns of one vector. */
RG_GPU_KERNEL reduce_block_vectors(BLOCK_KERNEL_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND(partials);
    RG_BIND(values);
    RG_BIND_INTEGERS(offsets);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const block_job job = find_block_job(&params, &status, offsets);
    if (!job.exists)
        return;
    values += job.first_row * params.row_stride + 16 * job.item;
    rg_partial sums[VECTOR_LENGTH];
    RG_EACH_ITEM (i, VECTOR_LENGTH)
        sums[i] = rg_make_accumulator(0, OP, DTYPE);
    for (int row = 0; row < job.row_count; row += LOAD_COUNT) {
        uint4 vectors[LOAD_COUNT];
        RG_EACH_ITEM (k, LOAD_COUNT)
            vectors[k] = *(const __global uint4 *)(values + min(row + (int)k, job.row_count - 1) *
                                                                params.row_stride);
        RG_EACH_ITEM (k, LOAD_COUNT) {
            if (row + (int)k < job.row_count) {
                RG_EACH_ITEM (i, VECTOR_LENGTH) {
                    const ulong bits = get_element(vectors[k], i);
                    sums[i] = k == 0 && row == 0 ? rg_make_accumulator(bits, OP, DTYPE)
                                                 : rg_accumulate(sums[i], bits, OP, DTYPE);
                }
            }
        }
    }

    if (rg_is_integer_sum(OP, DTYPE) || job.partial_row >= 0) {
        /* Rotating the sums keeps their indices constant in a loop that is not unrolled. */
#pragma unroll 1
        for (uint column = 0; column < VECTOR_LENGTH; column++) {
            store_column(&params, &status, output, partials, &job,
                         job.item * VECTOR_LENGTH + column, sums[0]);
            RG_EACH_ITEM (i, VECTOR_LENGTH - 1)
                sums[i] = sums[i + 1];
        }
        return;
    }
    ulong low = 0, high = 0;
    RG_EACH_ITEM (i, VECTOR_LENGTH) {
        const ulong bits =
            rg_finish_result(sums[i].bits, params.is_mean ? job.row_count : 0, OP, DTYPE);
        const ulong shifted = (bits & rg_low_bits(8 * ELEMENT_SIZE)) << i * ELEMENT_SIZE % 8 * 8;
        low |= i < VECTOR_LENGTH / 2 ? shifted : 0;
        high |= i < VECTOR_LENGTH / 2 ? 0 : shifted;
    }
    rg_store_vector(output, job.segment * params.column_count * ELEMENT_SIZE + 16 * job.item,
                    job.row_count > 0 ? rg_make_vector(low, high)
                                      : rg_make_vector(params.empty, params.empty));
}

/* Accumulates rows [begin, end) of one column. */
RG_INLINE rg_partial accumulate_elements(rg_partial sum, const __global uchar *values,
                                         long row_stride, int begin, int end)
{
    for (int row = begin; row < end; row += LOAD_COUNT) {
        ulong elements[LOAD_COUNT];
        RG_EACH_ITEM (k, LOAD_COUNT)
            elements[k] =
                rg_load(values + min(row + (int)k, end - 1) * row_stride, 0, ELEMENT_SIZE);
        RG_EACH_ITEM (k, LOAD_COUNT) {
            if (row + (int)k < end)
                sum = rg_accumulate(sum, elements[k], OP, DTYPE);
        }
    }
    return sum;
}

RG_INLINE rg_partial accumulate_vectors(rg_partial sum, const __global uint4 *values, int count)
{
    for (int first = 0; first < count; first += LOAD_COUNT) {
        uint4 vectors[LOAD_COUNT];
        RG_EACH_ITEM (k, LOAD_COUNT)
            vectors[k] = values[min(first + (int)k, count - 1)];
        RG_EACH_ITEM (k, LOAD_COUNT) {
            if (first + (int)k < count) {
                RG_EACH_ITEM (i, VECTOR_LENGTH)
                    sum = rg_accumulate(sum, get_element(vectors[k], i), OP, DTYPE);
            }
        }
    }
    return sum;
}

/* For any rows: a work-item takes one column. The blocks of 1-D values are contiguous, and it loads
 * their aligned part as vectors. */
RG_GPU_KERNEL reduce_block_columns(BLOCK_KERNEL_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND(partials);
    RG_BIND(values);
    RG_BIND_INTEGERS(offsets);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const block_job job = find_block_job(&params, &status, offsets);
    if (!job.exists)
        return;
    values += job.first_row * params.row_stride + ELEMENT_SIZE * job.item;
    rg_partial sum =
        rg_make_accumulator(job.row_count > 0 ? rg_load(values, 0, ELEMENT_SIZE) : 0, OP, DTYPE);
    int row = 1;
    if (params.row_stride == ELEMENT_SIZE && job.row_count >= 2 * VECTOR_LENGTH) {
        row = (16 - (uint)(size_t)values % 16) / ELEMENT_SIZE;
        const int vector_count = (job.row_count - row) / VECTOR_LENGTH;
        sum = accumulate_elements(sum, values, ELEMENT_SIZE, 1, row);
        sum = accumulate_vectors(sum, (const __global uint4 *)(values + row * ELEMENT_SIZE),
                                 vector_count);
        row += vector_count * VECTOR_LENGTH;
    }
    sum = accumulate_elements(sum, values, params.row_stride, row, job.row_count);
    store_column(&params, &status, output, partials, &job, job.item, sum);
}

#define LEAF_BITS 4
#define LEAF_COUNT (1 << LEAF_BITS)
#define STACK_DEPTH (RG_REDUCE_GROUP_BITS - LEAF_BITS)

/* Combines `count` partial results in pairs. They are those of every 2^level_shift-th block from
 * `first_block`. Subtrees of LEAF_COUNT are combined in registers, and their roots on a stack. */
RG_INLINE rg_partial combine_group(const rg_segmented_reduce_params *params,
                                   const __global uchar *partials, long begin, long first_block,
                                   uint count, long column)
{
    rg_partial stack[STACK_DEPTH], leaves[LEAF_COUNT];
    RG_EACH_ITEM (level, STACK_DEPTH)
        stack[level] = leaves[0] = rg_make_accumulator(0, OP, DTYPE);
    for (uint first = 0; first < count; first += LEAF_COUNT) {
        RG_EACH_ITEM (k, LEAF_COUNT) {
            const long block =
                first_block + ((long)min(first + k, count - 1) << params->level_shift);
            leaves[k] = rg_load_partial_result(
                partials, rg_get_partial_row(begin, block) * params->column_count + column, OP,
                DTYPE);
        }
        RG_EACH_ITEM (level, LEAF_BITS) {
            RG_EACH_ITEM (k, LEAF_COUNT) {
                if (k % (2U << level) == 1U << level && first + k < count)
                    leaves[k & (k - 1)] =
                        rg_combine_partials(leaves[k & (k - 1)], leaves[k], OP, DTYPE);
            }
        }
        /* As in a binary counter, the root carries through the full levels; the last through all.
         */
        bool carries = true;
        RG_EACH_ITEM (level, STACK_DEPTH) {
            if (carries && (first >> LEAF_BITS >> level & 1)) {
                leaves[0] = rg_combine_partials(stack[level], leaves[0], OP, DTYPE);
            } else if (carries && first + LEAF_COUNT < count) {
                stack[level] = leaves[0];
                carries = false;
            }
        }
    }
    return leaves[0];
}

/* One level of long segments: a work-item combines one column of a group of partial results, in
 * place. There is a job for each window of the rows that one partial result covers. A segment's
 * first group goes to the first window that begins in it, and a later one to the window where it
 * begins. */
RG_GPU_KERNEL combine_partials(RG_BUFFER(uchar, output), RG_BUFFER(uchar, partials),
                               RG_INTEGER_BUFFER(offsets), const rg_segmented_reduce_params params,
                               RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND(partials);
    RG_BIND_INTEGERS(offsets);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long window = rg_divide_index((long)get_global_id(0), params.item_divisor);
    if (status.is_skipped || window >= params.window_count)
        return;
    const long column = (long)get_global_id(0) - window * params.column_count;
    const int window_shift = params.level_shift + 31 - clz(RG_REDUCE_BLOCK_ROWS);
    const long segment = rg_find_segment(offsets, params.segment_count, window << window_shift);
    const rg_range rows = rg_load_bounded_range(offsets, segment, params.row_count);
    const long length = rows.end - rows.begin, distance = (window << window_shift) - rows.begin;
    const long partial_count = (length + (1L << window_shift) - 1) >> window_shift;
    const long first = distance >> window_shift == 0 ? 0 : window - (rows.begin >> window_shift);
    const long group_size = 1 << RG_REDUCE_GROUP_BITS;
    if (distance < 0 || partial_count < 2 || first >= partial_count || (first & (group_size - 1)))
        return;

    const long first_block = first << params.level_shift;
    const rg_partial result =
        combine_group(&params, partials, rows.begin, first_block,
                      (uint)rg_min(partial_count - first, group_size), column);
    if (partial_count <= group_size)
        rg_store_result(&params, &status, output, segment, column, result, length, OP, DTYPE);
    else
        rg_store_partial_result(
            partials, rg_get_partial_row(rows.begin, first_block) * params.column_count + column,
            result, OP, DTYPE);
}
