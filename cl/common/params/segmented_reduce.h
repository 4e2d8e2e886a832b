/* Parameters and element functions of the segmented reduction. A segment is reduced in blocks of
 * RG_REDUCE_BLOCK_ROWS rows from its start, row by row; then the blocks' partial results are
 * combined in pairs, level by level. `op` is RG_REDUCE_SUM, RG_REDUCE_MIN or RG_REDUCE_MAX. */
#ifndef RG_CL_PARAMS_SEGMENTED_REDUCE_H
#define RG_CL_PARAMS_SEGMENTED_REDUCE_H

#include "cl/common/convert.h"
#include "cl/common/segments.h"

#define RG_REDUCE_BLOCK_ROWS 256
#define RG_REDUCE_GROUP_BITS 8 /* one GPU launch combines 2^8 partial results into one */

enum { RG_REDUCE_ARGUMENT_OUT, RG_REDUCE_ARGUMENT_OFFSETS };
/* The sum of sequence `position`, with low and high words `value` and `detail`, does not fit type
 * `limit`. */
enum { RG_REDUCE_ERROR_SUM = RG_DEVICE_ERROR_CUSTOM };

typedef struct {
    i64 segment_count, row_count, column_count;
    i64 first_row;  /* the offset of row 0 of `values`; always 0 with GPU kernels */
    i64 row_stride; /* in bytes */
    u64 empty;
    i64 window_count;           /* GPU kernels: windows of rows that may start later blocks */
    rg_divisor_64 item_divisor; /* GPU kernels: the work-items across one row */
    i32 level_shift;            /* GPU kernels: a partial result covers 2^level_shift blocks */
    u8 op, is_mean, output_dtype, unused;
} rg_segmented_reduce_params;

/* Integer sums are exact: `high` extends `bits` to a signed 128-bit integer. */
typedef struct rg_partial {
    u64 bits;
    i64 high;
} rg_partial;

RG_INLINE bool rg_is_integer_sum(int op, int dtype)
{
    return op == RG_REDUCE_SUM && !rg_is_float(dtype);
}

/* The type of `bits` within one block. */
RG_INLINE int rg_get_accumulator_type(int op, int dtype)
{
    if (op != RG_REDUCE_SUM)
        return dtype;
    if (rg_is_float(dtype))
        return dtype == RG_FLOAT64 ? RG_FLOAT64 : RG_FLOAT32;
    return rg_element_size(dtype) < 4 ? RG_INT32 : RG_INT64;
}

/* Whether a sum can exceed its accumulator type within one block, and so uses `high` there. */
RG_INLINE bool rg_needs_carry(int op, int dtype)
{
    return rg_is_integer_sum(op, dtype) && rg_element_size(dtype) == 8;
}

/* One element as an accumulator. */
RG_INLINE rg_partial rg_make_accumulator(u64 bits, int op, int dtype)
{
    rg_partial value = {bits, 0};
    if (dtype == RG_BOOL || rg_is_integer_sum(op, dtype))
        value.bits = (u64)rg_to_integer(bits, dtype);
    else if (rg_get_accumulator_type(op, dtype) != dtype)
        value.bits = as_uint(rg_to_float(bits, dtype));
    if (op == RG_REDUCE_SUM && dtype == RG_INT64)
        value.high = -(i64)(bits >> 63);
    return value;
}

RG_INLINE rg_partial rg_combine_partials(rg_partial a, rg_partial b, int op, int dtype)
{
    if (rg_is_integer_sum(op, dtype)) {
        a.bits += b.bits;
        a.high += b.high + (a.bits < b.bits);
    } else {
        a.bits = rg_combine(a.bits, b.bits, op, rg_get_accumulator_type(op, dtype));
    }
    return a;
}

/* Adds a block's next element. */
RG_INLINE rg_partial rg_accumulate(rg_partial sum, u64 bits, int op, int dtype)
{
    const rg_partial value = rg_make_accumulator(bits, op, dtype);
    if (rg_needs_carry(op, dtype))
        return rg_combine_partials(sum, value, op, dtype);
    sum.bits = rg_combine(sum.bits, value.bits, op, rg_get_accumulator_type(op, dtype));
    return sum;
}

/* A block's accumulator as a partial result. */
RG_INLINE rg_partial rg_close_block(rg_partial sum, int op, int dtype)
{
    if (rg_is_integer_sum(op, dtype) && !rg_needs_carry(op, dtype)) {
        sum.bits = (u64)rg_to_integer(sum.bits, rg_get_accumulator_type(op, dtype));
        sum.high = -(i64)(sum.bits >> 63);
    }
    return sum;
}

/* A result that is no integer sum, as an element. A positive `count` makes it a mean. */
RG_INLINE u64 rg_finish_result(u64 bits, i64 count, int op, int dtype)
{
    const int accumulator_type = rg_get_accumulator_type(op, dtype);
    if (op == RG_REDUCE_SUM && count > 0)
        bits = rg_compute_mean(bits, count, accumulator_type);
    return accumulator_type == dtype ? bits : rg_from_float(as_float((u32)bits), dtype);
}

RG_INLINE bool rg_does_sum_fit(rg_partial sum, int output_dtype)
{
    const u64 max_value = output_dtype == RG_BOOL ? 1 : rg_get_max_integer(output_dtype);
    return sum.high == 0 ? sum.bits <= max_value
                         : (sum.high == -1) & rg_is_signed(output_dtype) & (~sum.bits <= max_value);
}

RG_INLINE int rg_get_result_size(const rg_segmented_reduce_params *params, int op, int dtype)
{
    return rg_element_size(rg_is_integer_sum(op, dtype) ? params->output_dtype : dtype);
}

/* Stores the result for `length` rows of `segment`. An integer sum that does not fit is an error.
 */
RG_INLINE void rg_store_result(const rg_segmented_reduce_params *params,
                               const rg_kernel_status *status, GLOBAL u8 *output, i64 segment,
                               i64 column, rg_partial result, i64 length, int op, int dtype)
{
    if (!rg_is_integer_sum(op, dtype))
        result.bits = rg_finish_result(result.bits, params->is_mean ? length : 0, op, dtype);
    else if (!rg_does_sum_fit(result, params->output_dtype))
        rg_report_error(status, RG_REDUCE_ERROR_SUM, segment, (i64)result.bits,
                        params->output_dtype, result.high);
    rg_store(output, segment * params->column_count + column, rg_get_result_size(params, op, dtype),
             result.bits);
}

RG_INLINE int rg_get_partial_size(int op, int dtype)
{
    return rg_is_integer_sum(op, dtype) ? 16 : rg_element_size(rg_get_accumulator_type(op, dtype));
}

/* The row of partial results for a block of the long segment that begins at row `begin`. In each
 * window of RG_REDUCE_BLOCK_ROWS rows at most one long segment begins, and at most one later block,
 * so two rows for each window need no scan. */
RG_INLINE i64 rg_get_partial_row(i64 begin, i64 block)
{
    return 2 * ((i64)((u64)begin / RG_REDUCE_BLOCK_ROWS) + block) + (block == 0);
}

RG_INLINE rg_partial rg_load_partial_result(const GLOBAL u8 *partials, i64 i, int op, int dtype)
{
    const bool is_wide = rg_is_integer_sum(op, dtype);
    const rg_partial partial = {is_wide ? rg_load(partials, 2 * i, 8)
                                        : rg_load(partials, i, rg_get_partial_size(op, dtype)),
                                is_wide ? (i64)rg_load(partials, 2 * i + 1, 8) : 0};
    return partial;
}

RG_INLINE void rg_store_partial_result(GLOBAL u8 *partials, i64 i, rg_partial partial, int op,
                                       int dtype)
{
    if (rg_is_integer_sum(op, dtype)) {
        rg_store(partials, 2 * i, 8, partial.bits);
        rg_store(partials, 2 * i + 1, 8, (u64)partial.high);
    } else {
        rg_store(partials, i, rg_get_partial_size(op, dtype), partial.bits);
    }
}

#endif
