/* The segmented reduction, for checked offsets. Columns are the elements of a row. */
#include "cl/common/params/segmented_reduce.h"
#include "cl/common/tuning.h"
#include "cl/cpu/kernel.h"

#define TILE_COLUMNS RG_CPU_REDUCE_TILE_COLUMNS
#define MIN_TILE_COLUMNS 8

/* Rows that are reduced in order. */
typedef struct {
    const GLOBAL u8 *values;
    i64 row_count, segment;
    GLOBAL u8 *partials; /* its row of them; null if the block is the whole segment */
} row_block;

RG_INLINE rg_range load_segment(const rg_segmented_reduce_params *params, rg_integers offsets,
                                i64 segment)
{
    const rg_range rows = {rg_load_integer(offsets, segment) - params->first_row,
                           rg_load_integer(offsets, segment + 1) - params->first_row};
    return rows;
}

RG_INLINE GLOBAL u8 *get_partials(const rg_segmented_reduce_params *params, GLOBAL u8 *partials,
                                  rg_range rows, i64 block, int op, int dtype)
{
    return partials + rg_get_partial_row(rows.begin, block) * params->column_count *
                          rg_get_partial_size(op, dtype);
}

RG_INLINE void store_column(const rg_segmented_reduce_params *params, const rg_task *task,
                            GLOBAL u8 *output, row_block block, i64 column, rg_partial sum, int op,
                            int dtype)
{
    sum = rg_close_block(sum, op, dtype);
    if (block.partials)
        rg_store_partial_result(block.partials, column, sum, op, dtype);
    else
        rg_store_result(params, &task->status, output, block.segment, column, sum, block.row_count,
                        op, dtype);
}

/* A float sum stays a float, since moving it to bits and back is slower than adding. */
RG_INLINE rg_partial reduce_column(const GLOBAL u8 *values, i64 row_count, i64 row_stride, int op,
                                   int dtype)
{
    const int size = rg_element_size(dtype);
    rg_partial sum = rg_make_accumulator(rg_load(values, 0, size), op, dtype);
    float float_sum = as_float((u32)sum.bits);
    for (i64 row = 1; row < row_count; row++) {
        const u64 bits = rg_load(values + row * row_stride, 0, size);
        sum = rg_accumulate(sum, bits, op, dtype);
        float_sum += rg_to_float(bits, dtype);
    }
    if (op == RG_REDUCE_SUM && rg_get_accumulator_type(op, dtype) == RG_FLOAT32)
        sum.bits = as_uint(float_sum);
    return sum;
}

/* Accumulators, each stored in the size of its type so that they fill vectors. */
typedef struct {
    u64 bits[TILE_COLUMNS];
    i64 highs[TILE_COLUMNS];
} tile_sums;

RG_INLINE rg_partial load_sum(const tile_sums *sums, i64 column, int op, int dtype)
{
    const rg_partial sum = {
        rg_load_private(sums->bits, column, rg_element_size(rg_get_accumulator_type(op, dtype))),
        rg_needs_carry(op, dtype) ? sums->highs[column] : 0};
    return sum;
}

RG_INLINE void store_sum(tile_sums *sums, i64 column, rg_partial sum, int op, int dtype)
{
    rg_store_private(sums->bits, column, rg_element_size(rg_get_accumulator_type(op, dtype)),
                     sum.bits);
    if (rg_needs_carry(op, dtype))
        sums->highs[column] = sum.high;
}

/* Accumulates columns [left, left + count) side by side. */
RG_INLINE void reduce_tile(const rg_segmented_reduce_params *params, const rg_task *task,
                           GLOBAL u8 *output, row_block block, i64 left, i64 count, int op,
                           int dtype)
{
    const int size = rg_element_size(dtype);
    const i64 row_stride = params->row_stride;
    const i64 prefetch_distance = rg_max(RG_PREFETCH_DISTANCE, row_stride);
    tile_sums sums __attribute__((aligned(RG_CACHE_LINE)));

    const GLOBAL u8 *values = block.values + left * size;
    rg_prefetch_bytes(values + prefetch_distance, count * size);
    for (i64 c = 0; c < count; c++) {
        const rg_partial sum = rg_make_accumulator(rg_load(values, c, size), op, dtype);
        store_sum(&sums, c, sum, op, dtype);
    }
    for (i64 row = 1; row < block.row_count; row++) {
        values += row_stride;
        rg_prefetch_bytes(values + prefetch_distance, count * size);
        for (i64 c = 0; c < count; c++) {
            rg_partial sum = load_sum(&sums, c, op, dtype);
            sum = rg_accumulate(sum, rg_load(values, c, size), op, dtype);
            store_sum(&sums, c, sum, op, dtype);
        }
    }

    /* A sum of narrow elements always fits a 64-bit type of the same signedness. */
    const bool is_widening_sum = rg_is_integer_sum(op, dtype) && !rg_needs_carry(op, dtype) &&
                                 (params->output_dtype == RG_INT64 ||
                                  (params->output_dtype == RG_UINT64 && !rg_is_signed(dtype)));
    if (block.partials || (rg_is_integer_sum(op, dtype) && !is_widening_sum)) {
        for (i64 c = 0; c < count; c++) {
            const rg_partial sum = load_sum(&sums, c, op, dtype);
            store_column(params, task, output, block, left + c, sum, op, dtype);
        }
        return;
    }
    const int result_size = rg_is_integer_sum(op, dtype) ? 8 : size;
    GLOBAL u8 *results = rg_reserve_output(
        task, output + (block.segment * params->column_count + left) * result_size,
        count * result_size);
#define STORE_RESULTS(mean_count)                                                                  \
    for (i64 c = 0; c < count; c++) {                                                              \
        const rg_partial sum = load_sum(&sums, c, op, dtype);                                      \
        rg_store(results, c, result_size,                                                          \
                 rg_is_integer_sum(op, dtype)                                                      \
                     ? rg_close_block(sum, op, dtype).bits                                         \
                     : rg_finish_result(sum.bits, mean_count, op, dtype));                         \
    }
    /* GCC does not vectorise a division that is conditional. */
    if (op == RG_REDUCE_SUM && rg_is_float(dtype) && params->is_mean && block.row_count > 0) {
        STORE_RESULTS(block.row_count)
    } else {
        STORE_RESULTS(0)
    }
}

/* Reduces the blocks that begin in the task's rows. */
RG_INLINE void reduce_task(const rg_segmented_reduce_params *params, const rg_task *task,
                           GLOBAL u8 *output, GLOBAL u8 *partials, const GLOBAL u8 *values,
                           rg_integers offsets, int op, int dtype)
{
    const int size = rg_element_size(dtype);
    const i64 begin = task->begin, end = task->end;
    const i64 left = task->column_begin, right = task->column_end;
    const rg_range segments = rg_find_segment_range(
        offsets, params->segment_count, params->first_row + begin, params->first_row + end);
    for (i64 segment = segments.begin; segment < segments.end; segment++) {
        const rg_range rows = load_segment(params, offsets, segment);
        const bool is_long = rows.end - rows.begin > RG_REDUCE_BLOCK_ROWS;
        if (params->column_count == 1 && !is_long) { /* the work for each segment dominates */
            const row_block block = {values + rows.begin * params->row_stride,
                                     rows.end - rows.begin, segment, 0};
            if (rows.begin >= begin && block.row_count > 0)
                store_column(
                    params, task, output, block, 0,
                    reduce_column(block.values, block.row_count, params->row_stride, op, dtype), op,
                    dtype);
            continue;
        }
        i64 index = rows.begin < begin ? rg_ceil_div(begin - rows.begin, RG_REDUCE_BLOCK_ROWS) : 0;
        for (i64 row = rows.begin + index * RG_REDUCE_BLOCK_ROWS; row < rg_min(rows.end, end);
             row += RG_REDUCE_BLOCK_ROWS, index++) {
            const row_block block = {
                values + row * params->row_stride, rg_min(rows.end - row, RG_REDUCE_BLOCK_ROWS),
                segment, is_long ? get_partials(params, partials, rows, index, op, dtype) : 0};
            if (params->column_count >= MIN_TILE_COLUMNS) {
                for (i64 column = left; column < right; column += TILE_COLUMNS)
                    reduce_tile(params, task, output, block, column,
                                rg_min(right - column, TILE_COLUMNS), op, dtype);
                continue;
            }
            for (i64 column = left; column < right; column++) {
                const GLOBAL u8 *first = block.values + column * size;
                const rg_partial sum =
                    params->row_stride == size
                        ? reduce_column(first, block.row_count, size, op, dtype)
                        : reduce_column(first, block.row_count, params->row_stride, op, dtype);
                store_column(params, task, output, block, column, sum, op, dtype);
            }
        }
    }
}

/* Items are rows of `values`. */
typedef rg_segmented_reduce_params reduce_blocks_params;
#define reduce_blocks_buffers(ARRAY, INTEGERS)                                                     \
    ARRAY(u8, output) ARRAY(u8, partials) ARRAY(const u8, values) INTEGERS(offsets)
RG_CPU_KERNEL(reduce_blocks, DTYPE, RG_ALL_TYPES)
{
    const reduce_blocks_params reduce = *params;
    RG_WITH_OP(reduce.op,
               reduce_task(&reduce, task, output, partials, values, offsets, rg_op, DTYPE);)
}

RG_INLINE void combine_blocks(const rg_segmented_reduce_params *params, const rg_task *task,
                              GLOBAL u8 *output, GLOBAL u8 *partials, i64 segment, rg_range rows,
                              int op, int dtype)
{
    const i64 left = task->column_begin, right = task->column_end;
    const i64 block_count = rg_ceil_div(rows.end - rows.begin, RG_REDUCE_BLOCK_ROWS);
    for (i64 distance = 1; distance < block_count; distance *= 2) {
        for (i64 block = 0; block + distance < block_count; block += 2 * distance) {
            GLOBAL u8 *a = get_partials(params, partials, rows, block, op, dtype);
            const GLOBAL u8 *b = get_partials(params, partials, rows, block + distance, op, dtype);
            for (i64 c = left; c < right; c++)
                rg_store_partial_result(a, c,
                                        rg_combine_partials(rg_load_partial_result(a, c, op, dtype),
                                                            rg_load_partial_result(b, c, op, dtype),
                                                            op, dtype),
                                        op, dtype);
        }
    }
    const GLOBAL u8 *results = get_partials(params, partials, rows, 0, op, dtype);
    for (i64 c = left; c < right; c++)
        rg_store_result(params, &task->status, output, segment, c,
                        rg_load_partial_result(results, c, op, dtype), rows.end - rows.begin, op,
                        dtype);
}

/* Writes the results of empty and of long segments. Items are segments. */
typedef rg_segmented_reduce_params finish_segments_params;
#define finish_segments_buffers(ARRAY, INTEGERS)                                                   \
    ARRAY(u8, output) ARRAY(u8, partials) INTEGERS(offsets)
RG_CPU_KERNEL(finish_segments, DTYPE, RG_ALL_TYPES)
{
    const finish_segments_params reduce = *params;
    const int result_size = rg_get_result_size(&reduce, reduce.op, DTYPE);
    for (i64 segment = task->begin; segment < task->end; segment++) {
        const rg_range rows = load_segment(&reduce, offsets, segment);
        if (rows.begin == rows.end) {
            for (i64 c = task->column_begin, right = task->column_end; c < right; c++)
                rg_store(output, segment * reduce.column_count + c, result_size, reduce.empty);
        } else if (rows.end - rows.begin > RG_REDUCE_BLOCK_ROWS) {
            RG_WITH_OP(reduce.op, combine_blocks(&reduce, task, output, partials, segment, rows,
                                                 rg_op, DTYPE);)
        }
    }
}
