/* Test cases and workloads of boundary.h. */
#include "selftest/case_macros.h"

/* How the rows of scores are given. */
enum { DENSE_ROWS, SINGLE_ROW, PADDED_ROWS, PACKED_ROWS, ROW_FORM_COUNT };

typedef struct mask_arguments {
    const rg_tensor *out, *scores;
    rg_boundary_options options;
} mask_arguments;

static mask_arguments add_mask_arguments(rg_test_case *c, int row_form)
{
    const char *shape = row_form == DENSE_ROWS ? "nd" : row_form == PADDED_ROWS ? "bw" : "n";
    mask_arguments arguments = {.options = RG_BOUNDARY_DEFAULTS};
    arguments.options.seed = 1;
    arguments.out = MASK_OUTPUT(shape);
    arguments.scores = INPUT(shape);
    if (row_form == PADDED_ROWS)
        arguments.options.lengths = LENGTHS;
    if (row_form == PACKED_ROWS)
        arguments.options.offsets = OFFSETS;
    return arguments;
}

DEFINE_CASE(threshold_mask)
{
    const mask_arguments a = add_mask_arguments(c, c->variant);
    return CALL(threshold_mask, a.out, a.scores, -0.25, &a.options);
}

DEFINE_CASE(bernoulli_mask)
{
    mask_arguments a = add_mask_arguments(c, c->variant);
    a.options.first_columns = c->variant == PACKED_ROWS ? INDICES("b", 100) : NULL;
    return CALL(bernoulli_mask, a.out, a.scores, 0.7, &a.options);
}

/* The last variant selects whole rows, which the threshold kernels do. */
DEFINE_CASE(topk_mask)
{
    const bool selects_all = c->variant == ROW_FORM_COUNT;
    const mask_arguments a = add_mask_arguments(c, selects_all ? PADDED_ROWS : c->variant);
    const int64_t k = selects_all                ? INT64_MAX
                      : c->variant == DENSE_ROWS ? (EXTENT('d') + 3) / 4
                      : c->variant == SINGLE_ROW ? EXTENT('n') / 4
                                                 : EXTENT('w') / 50 + 1;
    return CALL(topk_mask, a.out, a.scores, k, &a.options);
}

static const char *const rules[] = {"sample:0", "sample:1", "topk_percent:0.25"};

enum { RULE_COUNT = sizeof rules / sizeof *rules };

DEFINE_CASE(boundary_mask)
{
    const mask_arguments a = add_mask_arguments(c, c->variant / RULE_COUNT);
    return CALL(boundary_mask, a.out, a.scores, rules[c->variant % RULE_COUNT], &a.options);
}

static const rg_catalog_entry entries[] = {
    ENTRY(threshold_mask, FLOAT_TYPES, .variant_count = ROW_FORM_COUNT),
    ENTRY(topk_mask, FLOAT_TYPES, .variant_count = ROW_FORM_COUNT + 1),
    ENTRY(bernoulli_mask, FLOAT_TYPES, .variant_count = ROW_FORM_COUNT),
    ENTRY(boundary_mask, FLOAT_TYPES, .variant_count = ROW_FORM_COUNT * RULE_COUNT),
    {0},
};

/* clang-format off */
static const rg_workload workloads[] = {
    WORKLOAD("topk_mask/large", topk_mask, DENSE_ROWS, RG_FLOAT32, .row_count = 64, .row_length = 65536),
    WORKLOAD("topk_mask/float16", topk_mask, DENSE_ROWS, RG_FLOAT16, .row_count = 64, .row_length = 65536),
    WORKLOAD("topk_mask/small", topk_mask, DENSE_ROWS, RG_FLOAT32, .row_count = 8, .row_length = 4096),
    WORKLOAD("topk_mask/one_row", topk_mask, SINGLE_ROW, RG_FLOAT32, .row_count = 16 * MEBI),
    WORKLOAD("topk_mask/short_rows", topk_mask, DENSE_ROWS, RG_FLOAT32, .row_count = 100000, .row_length = 32),
    WORKLOAD("threshold_mask/large", threshold_mask, DENSE_ROWS, RG_FLOAT32, .row_count = 256, .row_length = 65536),
    WORKLOAD("threshold_mask/overhead", threshold_mask, DENSE_ROWS, RG_FLOAT32, .row_length = 8),
    WORKLOAD("bernoulli_mask", bernoulli_mask, DENSE_ROWS, RG_FLOAT32, .row_count = 256, .row_length = 65536),
    {0},
};
/* clang-format on */

const rg_catalog_topic rg_boundary_cases = {entries, workloads};
