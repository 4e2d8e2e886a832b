/* Taking, repeating and reducing whole sequences. */
#include "ops/packed/arguments.h"
#include "primitives/segmented_reduce.h"

rg_status rg_take_sequences(rg_context *ctx, const rg_tensor *out, const rg_tensor *out_offsets,
                            const rg_tensor *count, const rg_tensor *values,
                            const rg_tensor *offsets, const rg_tensor *which, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {out_offsets, "out_offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {values, "values", RG_INDEXED},
                         {offsets, "offsets", RG_INTEGERS | RG_INDEXED},
                         {which, "which", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(values, "values", 1, RG_MAX_RANK, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(rg_expect_rank(which, "which", 1, 1, err));
    RG_TRY(rg_expect_vector(out_offsets, "out_offsets", which->shape[0] + 1, err));
    RG_TRY(rg_expect_row_shape(out, "out", 1, values, 1, err));
    while (rg_begin_attempt(&call))
        rg_pack_selected_ranges(&call, out, out_offsets, count, values,
                                (rg_range_selection){which->shape[0], offsets, .which = which});
    return call.status;
}

rg_status rg_repeat(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                    const rg_tensor *values, const rg_tensor *counts, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {values, "values", RG_READ},
                         {counts, "counts", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(values, "values", 1, RG_MAX_RANK, err));
    RG_TRY(rg_expect_vector(counts, "counts", values->shape[0], err));
    RG_TRY(rg_expect_rows(out, "out", 1, values, 1, err));
    rg_segmented_copy copy = {values->shape[0],  out,
                              .is_packed = true, .count = count,
                              .values = values,  .layout = RG_SOURCE_REPEATED};
    while (rg_begin_attempt(&call)) {
        copy.offsets = rg_compute_output_offsets(
            &call, NULL, rg_bind_integers(&call, counts, "counts"), copy.segment_count, "counts");
        rg_copy_segments(&call, &copy);
    }
    return call.status;
}

rg_status rg_segment_reduce(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                            const rg_tensor *offsets, rg_reduction op, rg_scalar empty,
                            rg_error *err)
{
    rg_call call;
    const bool selects_row = op == RG_REDUCE_FIRST || op == RG_REDUCE_LAST;
    const int values_use = op == RG_REDUCE_MEAN ? RG_FLOATING : selects_row ? RG_INDEXED : RG_READ;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {values, "values", values_use},
                         {offsets, "offsets", RG_INTEGERS}));
    RG_REQUIRE(err, (unsigned)op <= RG_REDUCE_LAST, "op is %d, not an rg_reduction", (int)op);
    RG_TRY(rg_expect_rank(values, "values", 1, RG_MAX_RANK, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    if (op != RG_REDUCE_SUM || rg_is_float(values->dtype))
        RG_TRY(rg_expect_type(out, "out", values->dtype, err));
    else if (rg_is_float(out->dtype))
        return rg_fail(err, RG_ERROR_TYPE,
                       "out must have an integer type for a sum of %s, but is %s",
                       rg_dtype_name(values->dtype), rg_dtype_name(out->dtype));
    RG_TRY(rg_expect_row_shape(out, "out", 1, values, 1, err));
    RG_TRY(rg_expect_batch(out, "out", offsets->shape[0] - 1, err));
    uint64_t pattern;
    RG_TRY(rg_scalar_pattern(&pattern, empty, "empty", out->dtype, err));
    while (rg_begin_attempt(&call)) {
        /* Taking the first or the last row is padding to a width of 1. */
        if (selects_row)
            rg_copy_segments(&call, &(rg_segmented_copy){
                                        out->shape[0], out, .values = values,
                                        .layout = RG_SOURCE_OFFSETS, .unchecked_ranges = offsets,
                                        .ranges_name = "offsets", .fill = pattern,
                                        .overflow = op == RG_REDUCE_FIRST ? RG_OVERFLOW_KEEP_START
                                                                          : RG_OVERFLOW_KEEP_END});
        else
            rg_reduce_segments(&call, out, values, offsets, op, pattern);
    }
    return call.status;
}
