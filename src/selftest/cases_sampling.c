/* Test cases and workloads of sampling.h. */
#include "selftest/case_macros.h"

enum { LARGEST, SMALLEST_WITH_LENGTHS, SINGLE_ROW, WHOLE_ROW, TOPK_VARIANT_COUNT };

DEFINE_CASE(topk)
{
    const bool has_lengths = c->variant == SMALLEST_WITH_LENGTHS,
               is_whole = c->variant == WHOLE_ROW;
    const bool is_single_row = c->variant == SINGLE_ROW;
    const char *result_shape = is_whole ? "nd" : is_single_row ? "8" : has_lengths ? "b8" : "n8";
    rg_topk_options options = RG_TOPK_DEFAULTS;
    const rg_tensor *values = OUTPUT(result_shape), *indices = INTEGER_OUTPUT(result_shape);
    const rg_tensor *scores = INPUT(is_single_row ? "n" : has_lengths ? "bw" : "nd");
    options.lengths = has_lengths ? LENGTHS : NULL;
    options.largest = !has_lengths;
    return CALL(topk, values, indices, scores, is_whole ? EXTENT('d') : 8, &options);
}

enum { TOP_P, UNFILTERED, EVERY_FILTER, SAMPLING_VARIANT_COUNT };

static rg_sampling_options make_options(rg_test_case *c)
{
    rg_sampling_options options = RG_SAMPLING_DEFAULTS;
    options.temperature = 0.1;
    options.top_p = c->variant == UNFILTERED ? 1 : 0.9;
    if (c->variant == EVERY_FILTER) {
        options.min_p = 0.01;
        options.row_top_k = INDICES("n", 100);
        options.allowed = MASK("nd");
    }
    return options;
}

DEFINE_CASE(topp_mask)
{
    const rg_tensor *out = MASK_OUTPUT("nd"), *logits = INPUT("nd");
    const rg_sampling_options options = make_options(c);
    return CALL(topp_mask, out, logits, &options);
}

DEFINE_CASE(sample_tokens)
{
    const rg_tensor *out = INTEGER_OUTPUT("n"), *logits = INPUT("nd");
    const rg_tensor *seeds = INDICES("n", 100), *steps = INDICES("n", 100);
    const rg_sampling_options options = make_options(c);
    return CALL(sample_tokens, out, logits, seeds, steps, &options);
}

static const rg_catalog_entry entries[] = {
    ENTRY(topk, FLOAT_TYPES | INTEGER_TYPES, .variant_count = TOPK_VARIANT_COUNT,
          .max_row_count = 20000),
    ENTRY(topp_mask, FLOAT_TYPES, .variant_count = SAMPLING_VARIANT_COUNT, .max_row_count = 24),
    ENTRY(sample_tokens, FLOAT_TYPES, .variant_count = SAMPLING_VARIANT_COUNT, .max_row_count = 24),
    {0},
};

/* clang-format off */
static const rg_workload workloads[] = {
    WORKLOAD("topk/vocabulary", topk, LARGEST, RG_FLOAT32, .row_count = 16, .row_length = 128256),
    WORKLOAD("topk/experts", topk, LARGEST, RG_FLOAT32, .row_count = 16384, .row_length = 64),
    WORKLOAD("sample_tokens/top_p", sample_tokens, TOP_P, RG_FLOAT32, .row_count = 16, .row_length = 128256),
    {0},
};
/* clang-format on */

const rg_catalog_topic rg_sampling_cases = {entries, workloads};
