/* Boundary masks. */
#include "base/entropy.h"
#include "ops/boundary/rule.h"
#include "primitives/radix_select.h"
#include "primitives/scan.h"
#include "primitives/score_mask.h"

#include <ragged/boundary.h>

static int64_t get_threshold_key(double threshold, rg_dtype dtype)
{
    const u64 bits =
        dtype == RG_FLOAT64 ? as_ulong(threshold) : rg_from_float((float)threshold, dtype);
    return isnan(threshold) ? rg_get_infinity_bits(dtype) : rg_make_sort_key(bits, dtype);
}

static rg_status describe_rows(rg_scores *scores, const char *name,
                               const rg_boundary_options *options, rg_error *err)
{
    RG_REQUIRE(err, !options->lengths || !options->offsets, "give lengths or offsets, not both");
    RG_TRY(rg_expect_rank(scores->tensor, name, 1, options->offsets ? 1 : 2, err));
    RG_TRY(rg_expect_offsets(options->offsets, "offsets", err));
    RG_TRY(rg_expect_side(options->side, err));
    RG_REQUIRE(err, (unsigned)options->ties <= RG_TIES_ALL, "ties is %d, not an rg_ties",
               (int)options->ties);
    RG_REQUIRE(err, options->first_row >= 0, "first_row is %" PRId64 ", but must not be negative",
               options->first_row);
    RG_REQUIRE(err, options->first_column >= 0,
               "first_column is %" PRId64 ", but must not be negative", options->first_column);
    scores->bounds = options->offsets ? options->offsets : options->lengths;
    scores->kind = options->offsets                ? RG_ROWS_PACKED
                   : !options->lengths             ? RG_ROWS_FULL
                   : options->side == RG_SIDE_LEFT ? RG_ROWS_PADDED_LEFT
                                                   : RG_ROWS_PADDED_RIGHT;
    RG_TRY(rg_expect_row_entries(options->lengths, "lengths", rg_count_score_rows(scores), err));
    return rg_expect_row_entries(options->first_columns, "first_columns",
                                 rg_count_score_rows(scores), err);
}

/* Replaces RG_SEED_RANDOM. This precedes the attempts, so that a fallback repeats the draws. */
static rg_status resolve_seed(rg_boundary_options *options, rg_error *err)
{
    if (options->seed != RG_SEED_RANDOM)
        return RG_OK;
    RG_REQUIRE(err, !options->first_row && !options->first_column && !options->first_columns,
               "%s needs a seed: without one, each call draws afresh and continues no other",
               options->first_row ? "first_row" : "first_column");
    return rg_get_system_seed(&options->seed, err);
}

static void sample_mask(rg_call *call, rg_address mask, const rg_scores *logprobs,
                        double temperature, const rg_boundary_options *options)
{
    const rg_bernoulli bernoulli = {
        options->seed, (u64)options->first_row, (u64)options->first_column,
        .inverse_temperature = (float)fmin(fmax(1 / temperature, 1e-20), 1e20)};
    rg_mark_bernoulli(call, mask, logprobs, &bernoulli,
                      rg_bind_lengths(call, options->first_columns, "first_columns", RG_NO_LIMIT));
}

static rg_status apply_rule(rg_context *ctx, const char *operation_name, const rg_tensor *out,
                            const rg_tensor *input, const char *input_name, const rg_rule *rule,
                            const rg_boundary_options *given_options, rg_error *err)
{
    rg_call call;
    rg_scores scores = {.tensor = input};
    rg_boundary_options options = RG_BOUNDARY_DEFAULTS;
    RG_TRY(rg_options_read(&options, given_options, err));
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_MASK},
                         {input, input_name, RG_FLOATING},
                         {options.lengths, "lengths", RG_INTEGERS | RG_OPTIONAL},
                         {options.offsets, "offsets", RG_INTEGERS | RG_OPTIONAL},
                         {options.first_columns, "first_columns", RG_INTEGERS | RG_OPTIONAL}));
    call.name = operation_name;
    RG_TRY(describe_rows(&scores, input_name, &options, err));
    RG_TRY(rg_expect_shape(out, "out", input->rank, input->shape, err));
    RG_REQUIRE(err,
               rule->kind != RG_RULE_TOPK || options.offsets ||
                   rg_get_row_length(input) <= RG_MAX_SELECT_LENGTH,
               "%s has rows of %" PRId64 ", over top-k's limit of %" PRId64, input_name,
               rg_get_row_length(input), RG_MAX_SELECT_LENGTH);
    if (rg_is_random_rule(rule))
        RG_TRY(resolve_seed(&options, err));
    const rg_selection selection = {
        rule->k, {rule->fraction[0], rule->fraction[1]}, options.ties == RG_TIES_ALL};
    const double threshold = rule->kind == RG_RULE_THRESHOLD ? rule->number : log(0.5);
    while (rg_begin_attempt(&call)) {
        const rg_address mask = rg_bind_output(&call, out);
        if (rule->kind == RG_RULE_TOPK)
            rg_mark_largest(&call, mask, &scores, &selection);
        else if (rg_is_random_rule(rule))
            sample_mask(&call, mask, &scores, rule->number, &options);
        else
            rg_mark_above_threshold(&call, mask, &scores,
                                    get_threshold_key(threshold, input->dtype));
    }
    return call.status;
}

rg_status rg_threshold_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *scores,
                            double threshold, const rg_boundary_options *options, rg_error *err)
{
    return apply_rule(ctx, __func__, out, scores, "scores",
                      &(rg_rule){RG_RULE_THRESHOLD, .number = threshold}, options, err);
}

rg_status rg_topk_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *scores, int64_t k,
                       const rg_boundary_options *options, rg_error *err)
{
    RG_REQUIRE(err, k >= 0, "k is %" PRId64 ", but must not be negative", k);
    return apply_rule(ctx, __func__, out, scores, "scores", &(rg_rule){RG_RULE_TOPK, .k = k},
                      options, err);
}

rg_status rg_bernoulli_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *logprobs,
                            double temperature, const rg_boundary_options *options, rg_error *err)
{
    RG_REQUIRE(err, temperature >= 0 && isfinite(temperature),
               "temperature is %g, but must be finite and not negative", temperature);
    return apply_rule(ctx, __func__, out, logprobs, "logprobs",
                      &(rg_rule){RG_RULE_SAMPLE, .number = temperature}, options, err);
}

rg_status rg_boundary_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *logprobs,
                           const char *rule, const rg_boundary_options *options, rg_error *err)
{
    rg_rule parsed;
    RG_TRY(rg_parse_rule(&parsed, rule, err));
    return apply_rule(ctx, __func__, out, logprobs, "logprobs", &parsed, options, err);
}
