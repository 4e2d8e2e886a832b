/* Token sampling, and the mask of the tokens that it may draw. */
#include "primitives/dense.h"
#include "primitives/sampling.h"

#include <float.h>

static rg_status expect_parameter_shape(const rg_tensor *parameter, const char *name,
                                        int64_t row_count, rg_error *err)
{
    return parameter && parameter->rank > 0 ? rg_expect_vector(parameter, name, row_count, err)
                                            : RG_OK;
}

static rg_status check_parameters(const rg_sampling_request *request, rg_error *err)
{
    const rg_sampling_options *options = &request->options;
    const int64_t row_count = rg_count_rows(request->logits);
    RG_REQUIRE(err, options->top_p >= 0 && options->top_p <= 1,
               "top_p is %g, but must be from 0 to 1", options->top_p);
    RG_REQUIRE(err, options->top_k >= 0, "top_k is %" PRId64 ", but must not be negative",
               options->top_k);
    RG_REQUIRE(err, options->min_p >= 0 && options->min_p <= 1,
               "min_p is %g, but must be from 0 to 1", options->min_p);
    RG_REQUIRE(err, options->temperature >= 0 && options->temperature <= FLT_MAX,
               "temperature is %g, but must be a finite float32 and not negative",
               options->temperature);
    RG_TRY(expect_parameter_shape(options->row_top_p, "top_p", row_count, err));
    RG_TRY(expect_parameter_shape(options->row_top_k, "top_k", row_count, err));
    RG_TRY(expect_parameter_shape(options->row_min_p, "min_p", row_count, err));
    RG_TRY(expect_parameter_shape(options->row_temperature, "temperature", row_count, err));
    RG_TRY(expect_parameter_shape(request->seeds, "seeds", row_count, err));
    return expect_parameter_shape(request->steps, "steps", row_count, err);
}

/* Decides from its type and width whether `allowed` has a bit for each token. */
static rg_status describe_allowed(rg_sampling_request *request, rg_error *err)
{
    const rg_tensor *allowed = request->options.allowed;
    if (!allowed)
        return RG_OK;
    RG_TRY(rg_expect_rank(allowed, "allowed", 1, 2, err));
    const int64_t length = rg_get_row_length(request->logits), word_count = rg_ceil_div(length, 32);
    const int64_t row_count = rg_count_rows(request->logits);
    request->allowed_is_packed =
        rg_element_size(allowed->dtype) == 4 && rg_get_row_length(allowed) == word_count;
    RG_REQUIRE(err,
               (request->allowed_is_packed || rg_get_row_length(allowed) == length) &&
                   (rg_count_rows(allowed) == 1 || rg_count_rows(allowed) == row_count),
               "allowed is %s of shape %s, but must be a mask of shape (%" PRId64 ", %" PRId64
               ") or int32 of shape (%" PRId64 ", %" PRId64 ")",
               rg_dtype_name(allowed->dtype), RG_SHAPE(allowed), row_count, length, row_count,
               word_count);
    return RG_OK;
}

static rg_status run_request(rg_context *ctx, const char *operation_name, const rg_tensor *out,
                             rg_sampling_request *request, bool draws_tokens,
                             const rg_sampling_options *given_options, rg_error *err)
{
    rg_call call;
    const rg_tensor *logits = request->logits;
    rg_sampling_options *options = &request->options;
    *options = (rg_sampling_options)RG_SAMPLING_DEFAULTS;
    RG_TRY(rg_options_read(options, given_options, err));
    const int draw_use = RG_INTEGERS | (draws_tokens ? 0 : RG_OPTIONAL);
    RG_TRY(RG_BEGIN_CALL(
        &call, ctx, err, {out, "out", draws_tokens ? RG_INTEGER_RESULT : RG_WRITTEN | RG_MASK},
        {logits, "logits", RG_FLOATING}, {request->seeds, "seeds", draw_use},
        {request->steps, "steps", draw_use}, {options->row_top_p, "top_p", RG_OPTIONAL},
        {options->row_top_k, "top_k", RG_INTEGERS | RG_OPTIONAL},
        {options->row_min_p, "min_p", RG_OPTIONAL},
        {options->row_temperature, "temperature", RG_OPTIONAL},
        {options->allowed, "allowed", RG_MASK | RG_INTEGERS | RG_OPTIONAL}));
    call.name = operation_name;
    RG_TRY(rg_expect_rank(logits, "logits", 1, 2, err));
    RG_TRY(rg_expect_shape(out, "out", logits->rank - draws_tokens, logits->shape, err));
    RG_REQUIRE(err, rg_get_row_length(logits) <= RG_MAX_VOCABULARY_SIZE,
               "logits has rows of %" PRId64 ", over the limit of %d", rg_get_row_length(logits),
               RG_MAX_VOCABULARY_SIZE);
    RG_TRY(check_parameters(request, err));
    RG_TRY(describe_allowed(request, err));
    while (rg_begin_attempt(&call)) {
        const rg_address output = rg_bind_output(&call, out);
        if (rg_row_elements(out, 0) > 0)
            rg_run_sampling(&call, output, request);
    }
    return call.status;
}

rg_status rg_topp_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *logits,
                       const rg_sampling_options *options, rg_error *err)
{
    return run_request(ctx, __func__, out, &(rg_sampling_request){.logits = logits}, false, options,
                       err);
}

rg_status rg_sample_tokens(rg_context *ctx, const rg_tensor *out, const rg_tensor *logits,
                           const rg_tensor *seeds, const rg_tensor *steps,
                           const rg_sampling_options *options, rg_error *err)
{
    return run_request(ctx, __func__, out,
                       &(rg_sampling_request){.logits = logits, .seeds = seeds, .steps = steps},
                       true, options, err);
}
