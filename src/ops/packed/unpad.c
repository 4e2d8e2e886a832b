/* From padded batches to packed ones, and back by a mask. */
#include "ops/packed/arguments.h"
#include "primitives/compact.h"
#include "primitives/scan.h"

rg_status rg_unpad(rg_context *ctx, const rg_tensor *values, const rg_tensor *offsets,
                   const rg_tensor *count, const rg_tensor *padded, const rg_tensor *mask,
                   rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {values, "values", RG_WRITTEN | RG_OPTIONAL},
                         {offsets, "offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {padded, "padded", RG_INDEXED},
                         {mask, "mask", RG_MASK | RG_INTEGERS}));
    RG_TRY(rg_expect_rank(mask, "mask", 2, 2, err));
    RG_TRY(rg_expect_covered(padded, "padded", mask, err));
    RG_TRY(rg_expect_rows(values, "values", 1, padded, 2, err));
    RG_TRY(rg_expect_vector(offsets, "offsets", mask->shape[0] + 1, err));
    const rg_selection_counts counts = {count, offsets, "offsets", .width = mask->shape[1]};
    while (rg_begin_attempt(&call)) {
        const rg_mask prepared = rg_prepare_mask(&call, mask);
        rg_compact_rows(&call, prepared, rg_bind_packed_output(&call, values, "values"), padded,
                        &counts);
    }
    return call.status;
}

rg_status rg_repad(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                   const rg_tensor *mask, rg_scalar value, bool spare_rows, rg_error *err)
{
    rg_call call;
    uint64_t pattern;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {values, "values", RG_READ},
                         {mask, "mask", RG_MASK | RG_INTEGERS}));
    RG_TRY(rg_expect_rank(mask, "mask", 2, 2, err));
    RG_TRY(rg_expect_covered(out, "out", mask, err));
    RG_TRY(rg_expect_rows(values, "values", 1, out, 2, err));
    RG_TRY(rg_scalar_pattern(&pattern, value, "value", out->dtype, err));
    while (rg_begin_attempt(&call)) {
        const rg_packed_rows rows = {rg_bind_input(&call, values), values->shape[0], "values",
                                     spare_rows ? RG_ROWS_SPARE : RG_ROWS_EXACT};
        rg_expand_rows(&call, rg_prepare_mask(&call, mask), out, rows, pattern);
    }
    return call.status;
}

rg_status rg_unpad_lengths(rg_context *ctx, const rg_tensor *values, const rg_tensor *offsets,
                           const rg_tensor *count, const rg_tensor *padded,
                           const rg_tensor *lengths, rg_side side, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {values, "values", RG_WRITTEN | RG_OPTIONAL},
                         {offsets, "offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {padded, "padded", RG_INDEXED},
                         {lengths, "lengths", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(padded, "padded", 2, RG_MAX_RANK, err));
    const int64_t batch = padded->shape[0];
    RG_TRY(rg_expect_vector(lengths, "lengths", batch, err));
    RG_TRY(rg_expect_vector(offsets, "offsets", batch + 1, err));
    RG_TRY(rg_expect_rows(values, "values", 1, padded, 2, err));
    RG_TRY(rg_expect_side(side, err));
    rg_segmented_copy copy = {batch,
                              values,
                              "values",
                              .is_packed = true,
                              .count = count,
                              .values = padded,
                              .layout = RG_SOURCE_PADDED,
                              .side = side};
    while (rg_begin_attempt(&call)) {
        const rg_address checked = rg_bind_lengths(&call, lengths, "lengths", padded->shape[1]);
        copy.offsets = rg_compute_output_offsets(&call, offsets, checked, batch, "lengths");
        rg_copy_segments(&call, &copy);
    }
    return call.status;
}
