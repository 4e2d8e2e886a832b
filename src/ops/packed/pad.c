/* From packed batches, slices and lists to padded batches. */
#include "ops/packed/arguments.h"
#include "primitives/sequence_list.h"

#include <ragged/blocks.h>

static rg_status check_overflow(rg_overflow overflow, rg_error *err)
{
    RG_REQUIRE(err, (unsigned)overflow <= RG_OVERFLOW_KEEP_END,
               "overflow is %d, not an rg_overflow", (int)overflow);
    return RG_OK;
}

/* Checks a padded result for `batch` sequences of the rows of `values`. */
static rg_status check_padded(const rg_tensor *out, int64_t batch, const rg_tensor *values,
                              const char *name, rg_error *err)
{
    RG_TRY(rg_expect_rank(values, name, 1, RG_MAX_RANK - 1, err));
    RG_TRY(rg_expect_row_shape(out, "out", 2, values, 1, err));
    return rg_expect_batch(out, "out", batch, err);
}

rg_status rg_pad_width(int64_t *width, int64_t longest, int64_t multiple_of, rg_error *err)
{
    RG_REQUIRE(err, width, "width is NULL");
    RG_REQUIRE(err, multiple_of >= 1, "multiple_of is %" PRId64 ", but must be at least 1",
               multiple_of);
    RG_REQUIRE(err,
               longest >= 0 &&
                   !__builtin_mul_overflow(rg_ceil_div(longest, multiple_of), multiple_of, width),
               "the length %" PRId64 " cannot be rounded up to a multiple of %" PRId64, longest,
               multiple_of);
    return RG_OK;
}

rg_status rg_pad(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                 const rg_tensor *offsets, const rg_pad_options *given, rg_error *err)
{
    rg_call call;
    rg_pad_options options = RG_PAD_DEFAULTS;
    RG_TRY(rg_options_read(&options, given, err));
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {values, "values", RG_INDEXED},
                         {offsets, "offsets", RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(check_padded(out, offsets->shape[0] - 1, values, "values", err));
    RG_TRY(rg_expect_side(options.side, err));
    RG_TRY(check_overflow(options.overflow, err));
    rg_segmented_copy copy = {out->shape[0],
                              out,
                              .values = values,
                              .layout = RG_SOURCE_OFFSETS,
                              .unchecked_ranges = offsets,
                              .ranges_name = "offsets",
                              .side = options.side,
                              .overflow = options.overflow};
    RG_TRY(rg_scalar_pattern(&copy.fill, options.value, "value", out->dtype, err));
    while (rg_begin_attempt(&call))
        rg_copy_segments(&call, &copy);
    return call.status;
}

rg_status rg_gather_blocks(rg_context *ctx, const rg_tensor *out, const rg_tensor *tokens,
                           const rg_tensor *slices, const rg_block_options *given, rg_error *err)
{
    rg_call call;
    rg_block_options options = RG_BLOCK_DEFAULTS;
    RG_TRY(rg_options_read(&options, given, err));
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {tokens, "tokens", RG_INDEXED},
                         {slices, "slices", RG_INTEGERS}));
    RG_TRY(rg_expect_slices(slices, err));
    RG_TRY(check_padded(out, slices->shape[0], tokens, "tokens", err));
    RG_TRY(check_overflow(options.overflow, err));
    /* A negative shift reads ahead, for a model's targets, and must stay within the tokens. */
    const int64_t total = tokens->shape[0];
    RG_REQUIRE(err, options.shift >= -total, "shift is %" PRId64 ", past the %" PRId64 " tokens",
               options.shift, total);
    rg_segmented_copy copy = {out->shape[0],
                              out,
                              .values = tokens,
                              .values_name = "tokens",
                              .layout = RG_SOURCE_SLICES,
                              .unchecked_ranges = slices,
                              .ranges_name = "slices",
                              .shift = rg_min(options.shift, total),
                              .overflow = options.overflow};
    RG_TRY(rg_scalar_pattern(&copy.fill, options.value, "value", out->dtype, err));
    RG_TRY(rg_scalar_pattern(&copy.before, options.before, "before", out->dtype, err));
    while (rg_begin_attempt(&call))
        rg_copy_segments(&call, &copy);
    return call.status;
}

static rg_status pad_list(rg_context *ctx, const char *name, const rg_tensor *out,
                          const rg_tensor *sequences, int64_t batch, rg_scalar value, rg_side side,
                          rg_error *err)
{
    rg_call call;
    RG_TRY(rg_begin_call(&call, ctx, name, &(rg_operand){out, "out", RG_WRITTEN}, 1, err));
    RG_TRY(rg_expect_rank(out, "out", 2, RG_MAX_RANK, err));
    RG_TRY(rg_expect_batch(out, "out", batch, err));
    RG_TRY(rg_add_sequence_operands(&call, sequences, batch));
    RG_TRY(rg_expect_row_shape(batch > 0 ? sequences : NULL, "sequences[0]", 1, out, 2, err));
    for (int64_t i = 0; i < batch; i++)
        RG_REQUIRE(err, sequences[i].shape[0] <= out->shape[1],
                   "sequences[%" PRId64 "] has length %" PRId64 ", over the width of %" PRId64, i,
                   sequences[i].shape[0], out->shape[1]);
    rg_segmented_copy copy = {batch, out, .values_name = "sequences", .side = side};
    RG_TRY(rg_scalar_pattern(&copy.fill, value, "value", out->dtype, err));
    while (rg_begin_attempt(&call))
        rg_copy_sequence_list(&call, &copy, sequences);
    return call.status;
}

rg_status rg_pad_right(rg_context *ctx, const rg_tensor *out, const rg_tensor *sequences,
                       int64_t batch, rg_scalar value, rg_error *err)
{
    return pad_list(ctx, __func__, out, sequences, batch, value, RG_SIDE_RIGHT, err);
}

rg_status rg_pad_left(rg_context *ctx, const rg_tensor *out, const rg_tensor *sequences,
                      int64_t batch, rg_scalar value, rg_error *err)
{
    return pad_list(ctx, __func__, out, sequences, batch, value, RG_SIDE_LEFT, err);
}
