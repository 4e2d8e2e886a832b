/* Bad input to the operations of sampling.h. support/rejections.h explains the two kinds. */
#include "support/rejections.h"

static void wrong_topk_arguments(void)
{
    const rg_tensor *scores = FLOATS_IN(2, 5);
    rg_topk_options options = RG_TOPK_DEFAULTS;
    options.lengths = INTS_IN(3);
    REJECTED(VALUE, "k -1", rg_topk, FLOATS_OUT(2, 0), NULL, scores, -1, NULL);
    REJECTED(VALUE, "values indices NULL", rg_topk, NULL, NULL, scores, 3, NULL);
    REJECTED(VALUE, "indices 4 3", rg_topk, NULL, INTS_OUT(2, 4), scores, 3, NULL);
    REJECTED(VALUE, "lengths 2 3", rg_topk, NULL, INTS_OUT(2, 3), scores, 3, &options);
    REJECTED(VALUE, "scores", rg_topk, NULL, INTS_OUT(1, 1, 1), FLOATS_IN(1, 1, 1), 1, NULL);
    REJECTED(TYPE, "values int64", rg_topk, INTS_OUT(2, 3), NULL, scores, 3, NULL);
    REJECTED(TYPE, "scores bool", rg_topk, NULL, INTS_OUT(1), MASK_IN(4), 1, NULL);
}

static void topk_lengths_are_negative_or_too_long(void)
{
    const bad_input bad = make_bad_lengths();
    rg_topk_options options = RG_TOPK_DEFAULTS;
    options.lengths = make_integer_input(bad.values);
    const int64_t k = random_between(0, 2);
    REJECTED(VALUE, bad.words, rg_topk, NULL, INTS_OUT(bad.values->n, k),
             FLOATS_IN(bad.values->n, 6), k, &options);
}

static void expect_options_rejected(rg_status status, const char *words,
                                    rg_sampling_options options)
{
    const rg_tensor *logits = FLOATS_IN(3, 40), *seeds = INTS_IN(3);
    REJECTED(status, words, rg_topp_mask, MASK_OUT(3, 40), logits, &options);
    REJECTED(status, words, rg_sample_tokens, INTS_OUT(3), logits, seeds, seeds, &options);
}

#define EXPECT_OPTION_REJECTED(status, words, field, value)                                        \
    do {                                                                                           \
        rg_sampling_options options = RG_SAMPLING_DEFAULTS;                                        \
        options.field = (value);                                                                   \
        expect_options_rejected(status, words, options);                                           \
    } while (0)

static void wrong_sampling_arguments(void)
{
    const rg_tensor *logits = FLOATS_IN(3, 40), *seeds = INTS_IN(3);
    REJECTED(TYPE, "logits int64", rg_topp_mask, MASK_OUT(3), seeds, NULL);
    REJECTED(TYPE, "seeds float32", rg_sample_tokens, INTS_OUT(3), logits, FLOATS_IN(3), seeds,
             NULL);
    REJECTED(VALUE, "seeds", rg_sample_tokens, INTS_OUT(3), logits, NULL, seeds, NULL);
    REJECTED(VALUE, "steps 2 3", rg_sample_tokens, INTS_OUT(3), logits, seeds, INTS_IN(2), NULL);
    REJECTED(VALUE, "out 4 3", rg_sample_tokens, INTS_OUT(4), logits, seeds, seeds, NULL);
    EXPECT_OPTION_REJECTED(VALUE, "top_p 1.5", top_p, 1.5);
    EXPECT_OPTION_REJECTED(VALUE, "top_p nan", top_p, NAN);
    EXPECT_OPTION_REJECTED(VALUE, "top_k -2", top_k, -2);
    EXPECT_OPTION_REJECTED(VALUE, "min_p -0.5", min_p, -0.5);
    EXPECT_OPTION_REJECTED(VALUE, "temperature -1", temperature, -1);
    EXPECT_OPTION_REJECTED(VALUE, "temperature inf", temperature, INFINITY);
    EXPECT_OPTION_REJECTED(VALUE, "top_p 2 3", row_top_p, FLOATS_IN(2));
    EXPECT_OPTION_REJECTED(TYPE, "top_k float32", row_top_k, FLOATS_IN(3));
    EXPECT_OPTION_REJECTED(VALUE, "allowed 39 40", allowed, MASK_IN(3, 39));
    EXPECT_OPTION_REJECTED(VALUE, "allowed int64", allowed, INTS_IN(3, 2));
    EXPECT_OPTION_REJECTED(VALUE, "allowed", allowed, MASK_IN(2, 40));
}

static void wrong_row_parameters(void)
{
    EXPECT_OPTION_REJECTED(VALUE, "top_p[2] 1.5", row_top_p, make_input(FLOATS(0, 1, 1.5)));
    EXPECT_OPTION_REJECTED(VALUE, "top_p[1] nan", row_top_p, make_input(FLOATS(0, NAN, -0.0)));
    EXPECT_OPTION_REJECTED(VALUE, "top_k[1] -3", row_top_k, make_integer_input(INTS(0, -3, 1)));
    EXPECT_OPTION_REJECTED(VALUE, "min_p[0] -0.25", row_min_p,
                           make_input(VECTOR(RG_FLOAT16, -0.25, 0, 1)));
    EXPECT_OPTION_REJECTED(VALUE, "temperature[2] -1", row_temperature, make_input(INTS(0, 1, -1)));
    EXPECT_OPTION_REJECTED(VALUE, "temperature[0] inf", row_temperature,
                           make_input(FLOATS(INFINITY, 1, 1)));
}

/* clang-format off */
TEST_MAIN(TEST(wrong_topk_arguments, 1, NO_KERNELS),
          TEST(topk_lengths_are_negative_or_too_long, 16, 0),
          TEST(wrong_sampling_arguments, 1, NO_KERNELS),
          TEST(wrong_row_parameters, 1, 0))
/* clang-format on */
