/* Matrix products, boundary probabilities and moving averages. */
#include "primitives/chunking.h"
#include "primitives/compact.h"
#include "primitives/gemm.h"
#include "primitives/scan.h"

#include <ragged/chunking.h>

static rg_status check_weight(const rg_tensor *weight, const char *name, const rg_tensor *x,
                              rg_error *err)
{
    RG_TRY(rg_expect_rank(weight, name, 2, 2, err));
    return rg_expect_rows(weight, name, 1, x, x->rank - 1, err);
}

static rg_status begin_linear(rg_call *call, rg_context *ctx, const char *name,
                              const rg_tensor *out, const rg_tensor *x, const rg_tensor *weight,
                              const rg_tensor *bias, int x_use, rg_error *err)
{
    RG_TRY(RG_BEGIN_CALL(call, ctx, err, {out, "out", RG_WRITTEN}, {x, "x", RG_REAL | x_use},
                         {weight, "weight", RG_READ}, {bias, "bias", RG_OPTIONAL}));
    call->name = name;
    RG_TRY(rg_expect_rank(x, "x", 1, RG_MAX_RANK, err));
    RG_TRY(check_weight(weight, "weight", x, err));
    RG_TRY(rg_expect_type(bias, "bias", x->dtype, err));
    RG_TRY(rg_expect_vector(bias, "bias", weight->shape[0], err));
    RG_TRY(rg_expect_type(out, "out", x->dtype, err));
    rg_tensor expected = *x;
    expected.shape[x->rank - 1] = weight->shape[0];
    return rg_expect_shape(out, "out", expected.rank, expected.shape, err);
}

rg_status rg_linear(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                    const rg_tensor *weight, const rg_tensor *bias, rg_error *err)
{
    rg_call call;
    RG_TRY(begin_linear(&call, ctx, __func__, out, x, weight, bias, RG_READ, err));
    while (rg_begin_attempt(&call))
        rg_multiply_matrices(&call, rg_bind_output(&call, out), rg_bind_input(&call, x),
                             rg_multiply_dimensions(x, 0, x->rank - 1), weight, bias);
    return call.status;
}

rg_status rg_masked_linear(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                           const rg_tensor *mask, const rg_tensor *weight, const rg_tensor *bias,
                           rg_error *err)
{
    rg_call call;
    int64_t count;
    RG_TRY(begin_linear(&call, ctx, __func__, out, x, weight, bias, RG_INDEXED, err));
    RG_TRY(rg_add_operand(&call, (rg_operand){mask, "mask", RG_MASK | RG_INTEGERS}));
    RG_TRY(rg_expect_rank(mask, "mask", 0, x->rank - 1, err));
    RG_TRY(rg_expect_covered(x, "x", mask, err));
    RG_TRY(rg_count_true(ctx, &count, mask, err));
    const int64_t row_count = count * rg_multiply_dimensions(x, mask->rank, x->rank - 1);
    while (rg_begin_attempt(&call)) {
        const rg_mask prepared = rg_prepare_mask(&call, mask);
        const rg_address selected = rg_allocate_scratch(&call, count * rg_row_bytes(x, mask->rank));
        const rg_address products =
            rg_allocate_scratch(&call, count * rg_row_bytes(out, mask->rank));
        rg_compact_rows(&call, prepared, (rg_packed_rows){selected, count, "x", RG_ROWS_EXACT}, x,
                        NULL);
        rg_multiply_matrices(&call, products, selected, row_count, weight, bias);
        rg_expand_rows(&call, prepared, out, (rg_packed_rows){products, count, "x", RG_ROWS_EXACT},
                       0);
    }
    return call.status;
}

/* The rows of `x` times a weight, in scratch. */
static rg_address project_rows(rg_call *call, rg_address x, int64_t rows, const rg_tensor *weight)
{
    const rg_address out =
        rg_allocate_scratch(call, rows * weight->shape[0] * rg_element_size(weight->dtype));
    rg_multiply_matrices(call, out, x, rows, weight, NULL);
    return out;
}

rg_status rg_boundary_logprobs(rg_context *ctx, const rg_tensor *out, const rg_tensor *hidden,
                               const rg_tensor *offsets, const rg_tensor *wq, const rg_tensor *wk,
                               const rg_logprob_options *given_options, rg_error *err)
{
    rg_call call;
    rg_logprob_options options = RG_LOGPROB_DEFAULTS;
    RG_TRY(rg_options_read(&options, given_options, err));
    const rg_tensor *previous = options.previous;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {hidden, "hidden", RG_REAL},
                         {offsets, "offsets", RG_INTEGERS}, {wq, "wq", RG_READ},
                         {wk, "wk", RG_READ}, {previous, "previous", RG_OPTIONAL}));
    RG_TRY(rg_expect_rank(hidden, "hidden", 2, 2, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    const int64_t total = hidden->shape[0], batch = offsets->shape[0] - 1;
    RG_TRY(check_weight(wq, "wq", hidden, err));
    RG_TRY(rg_expect_type(wk, "wk", hidden->dtype, err));
    RG_TRY(rg_expect_shape(wk, "wk", 2, wq->shape, err));
    RG_TRY(rg_expect_type(previous, "previous", hidden->dtype, err));
    RG_TRY(
        rg_expect_shape(previous, "previous", 2, (const int64_t[]){batch, hidden->shape[1]}, err));
    RG_TRY(rg_expect_type(out, "out", hidden->dtype, err));
    RG_TRY(rg_expect_vector(out, "out", total, err));
    RG_REQUIRE(err, options.lookahead >= 0, "lookahead is %" PRId64 ", but must not be negative",
               options.lookahead);
    RG_REQUIRE(err, !previous || options.lookahead == 0,
               "previous needs a lookahead of 0, not %" PRId64, options.lookahead);
    RG_REQUIRE(err, options.min_prob >= 0 && options.min_prob <= 1,
               "min_prob is %g, but must lie in [0, 1]", options.min_prob);
    RG_REQUIRE(err, rg_max(total, batch) <= RG_MAX_BYTES / 8 / rg_max(wq->shape[0], 1),
               "the projections of hidden would span more than the limit of 2^57 elements");
    const rg_cosine_params params = {total, batch, wq->shape[0], options.lookahead,
                                     rg_from_double(options.min_prob, hidden->dtype)};
    while (rg_begin_attempt(&call)) {
        const rg_address checked_offsets =
            rg_bind_offsets(&call, offsets, "offsets", total, RG_NO_LIMIT);
        const rg_address x = rg_bind_input(&call, hidden);
        const rg_address q = project_rows(&call, x, total, wq),
                         k = project_rows(&call, x, total, wk);
        const rg_address previous_queries =
            previous ? project_rows(&call, rg_bind_input(&call, previous), batch, wq)
                     : RG_NULL_ADDRESS;
        rg_compute_cosine_logprobs(&call, hidden->dtype, &params, rg_bind_output(&call, out), q, k,
                                   checked_offsets, previous_queries);
    }
    return call.status;
}

rg_status rg_segment_ema(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                         const rg_tensor *p, const rg_tensor *offsets, const rg_tensor *initial,
                         rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {values, "values", RG_REAL},
                         {p, "p", RG_READ}, {offsets, "offsets", RG_INTEGERS},
                         {initial, "initial", RG_OPTIONAL}));
    RG_TRY(rg_expect_rank(values, "values", 1, RG_MAX_RANK, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    const int64_t total = values->shape[0], batch = offsets->shape[0] - 1;
    RG_TRY(rg_expect_rows(out, "out", 0, values, 0, err));
    RG_TRY(rg_expect_type(p, "p", values->dtype, err));
    RG_TRY(rg_expect_vector(p, "p", total, err));
    RG_TRY(rg_expect_rows(initial, "initial", 1, values, 1, err));
    RG_TRY(rg_expect_batch(initial, "initial", batch, err));
    while (rg_begin_attempt(&call)) {
        const rg_address checked_offsets =
            rg_bind_offsets(&call, offsets, "offsets", total, RG_NO_LIMIT);
        rg_compute_segment_ema(
            &call, values->dtype, (rg_ema_params){total, batch, rg_row_elements(values, 1), 0},
            rg_bind_output(&call, out), rg_bind_input(&call, values), rg_bind_input(&call, p),
            checked_offsets, rg_bind_input(&call, initial));
    }
    return call.status;
}
