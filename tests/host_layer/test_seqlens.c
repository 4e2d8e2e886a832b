/* Sequence lengths. Listed values were computed by fmha_utils.hpp built with libstdc++ 12. */
#include "layouts.h"

#define SEED(value) (&(const uint32_t){value})
#define SAME(actual, ...)                                                                          \
    assert_memory_equal(actual, ((const int32_t[]){__VA_ARGS__}), sizeof((int32_t[]){__VA_ARGS__}))

static void test_draws_match_composable_kernel(void)
{
    int32_t *out = allocate_scratch(65536 * sizeof *out);
    ASSERT_OK(rg_seqlens_randints, out, 5, -3, 100, SEED(7));
    SAME(out, 4, 20, 78, 30, 42);
    ASSERT_OK(rg_seqlens_randints, out, 3, INT32_MIN, INT32_MAX, SEED(5489));
    SAME(out, 1351727964, -1565614346, 1742863086);
    ASSERT_OK(rg_seqlens_randints, out, 3, 0, 1500000000, SEED(9)); /* rejects draws */
    SAME(out, 546691539, 752811893, 743659947);
    ASSERT_OK(rg_seqlens_randints, out, 700, 0, 999, SEED(1)); /* renews the state */
    SAME(out + 697, 704, 34, 585);
    ASSERT_OK(rg_seqlens_randint, out, -3, 100, SEED(7));
    SAME(out, 4);
    ASSERT_OK(rg_seqlens_iota_shuffle, out, 8, 10, SEED(1));
    SAME(out, 11, 10, 12, 15, 17, 14, 16, 13);
    ASSERT_OK(rg_seqlens_iota_shuffle, out, 7, 0, SEED(1));
    SAME(out, 1, 0, 6, 3, 5, 4, 2);
    ASSERT_OK(rg_seqlens_iota_shuffle, out, 65535, 0, SEED(2));
    SAME(out, 26002, 11192, 34247);
    ASSERT_OK(rg_seqlens_iota_shuffle, out, 65536, 0, SEED(2));
    SAME(out, 11080, 18031, 56652);
}

static void test_lengths_match_composable_kernel(void)
{
    int32_t q[8], k[8], k_pad[8];
    ASSERT_OK(rg_seqlens_generate_seqlens, q, RG_SEQLENS_GROUP, 6, 20, -1, -1, SEED(3));
    SAME(q, 25, 17, 14, 25, 18, 21);
    ASSERT_OK(rg_seqlens_generate_seqlens, q, RG_SEQLENS_GROUP, 6, 20, 18, 22, SEED(3));
    SAME(q, 22, 20, 18, 21, 21, 18);
    ASSERT_OK(rg_seqlens_generate_seqlens, q, RG_SEQLENS_BATCH, 2, 20, -1, 9, SEED(3));
    SAME(q, 9, 9);

    rg_seqlens_options o = {sizeof o, "30,40", "64", 0, false, SEED(4)};
    ASSERT_OK(rg_seqlens_decode_seqlen, q, k, k_pad, RG_SEQLENS_GROUP, 5, "10,20", &o);
    SAME(q, 10, 20, 18, 24, 18);
    SAME(k, 30, 40, 37, 41, 42);
    SAME(k_pad, 64, 64, 64, 64, 64);
    o = (rg_seqlens_options){sizeof o, "50", NULL, 10, true, SEED(4)};
    ASSERT_OK(rg_seqlens_decode_seqlen, q, k, k_pad, RG_SEQLENS_BATCH, 4, "3", &o);
    SAME(q, 3, 3, 3, 3);
    SAME(k, 50, 49, 46, 32);
    SAME(k_pad, -1, -1, -1, -1);
}

static void test_sums_do_not_overflow(void)
{
    int64_t starts[9];
    ASSERT_OK(rg_seqlens_to_seqstarts, starts, ((int32_t[]){INT32_MAX, 0, INT32_MAX}), 3);
    assert_int_equal(starts[3], INT64_C(4294967294));
    ASSERT_OK(rg_seqlens_generate_seqstarts, starts, RG_SEQLENS_GROUP, 8, (1 << 30) + 5, -1, -1,
              SEED(3));
    assert_int_equal(starts[3], INT64_C(1073741829) + 1073741829 + 1073741828);
    assert_int_equal(starts[8], 8 * INT64_C(1073741829));
}

static void test_default_seed(void)
{
    int32_t first[64], second[64];
    ASSERT_OK(rg_seqlens_iota_shuffle, first, 64, 0, NULL);
    ASSERT_OK(rg_seqlens_iota_shuffle, second, 64, 0, NULL);
    assert_memory_not_equal(first, second, sizeof first);
    ASSERT_OK(rg_seqlens_decode_seqlen, first, second, NULL, RG_SEQLENS_GROUP, 64, "100", NULL);
    assert_memory_equal(first, second, sizeof first);
}

static void test_list_text_variants(void)
{
    int32_t q[2], k[2];
    rg_seqlens_options o = RG_SEQLENS_DEFAULTS;
    o.k = "9, -1, 0";
    ASSERT_OK(rg_seqlens_decode_seqlen, q, k, NULL, RG_SEQLENS_GROUP, 2,
              "\xEF\xBB\xBF 3 ,\t+4,5\r\n", &o);
    SAME(q, 3, 4);
    SAME(k, 9, 4);
    rg_seqlens_mode mode;
    ASSERT_OK(rg_seqlens_mode_parse, &mode, " Group\n");
    assert_int_equal(mode, RG_SEQLENS_GROUP);
    ASSERT_VALUE_ERROR("batches", rg_seqlens_mode_parse, &mode, "batches");
}

static void test_invalid_specifications_are_rejected(void)
{
    static const struct {
        rg_seqlens_mode mode;
        int32_t batch, k_min;
        const char *q, *k, *k_pad, *words;
    } cases[] = {
        {RG_SEQLENS_GROUP, 2, 0, "3,4k", NULL, NULL, "q \"4k\""},
        {RG_SEQLENS_GROUP, 2, 0, "3", "abc", NULL, "k \"abc\""},
        {RG_SEQLENS_GROUP, 2, 0, "3,", NULL, NULL, "q \"\""},
        {RG_SEQLENS_GROUP, 2, 0, "3", NULL, "2147483648", "k_pad int32"},
        {RG_SEQLENS_BATCH, 0, 0, "3", NULL, NULL, "batch 0 1"},
        {RG_SEQLENS_GROUP, 2, 0, "-3", NULL, NULL, "q -3"},
        {RG_SEQLENS_GROUP, 3, 0, "1,2", "4", NULL, "k 1 2"},
        {RG_SEQLENS_GROUP, 3, 0, "1,2", "4,5,6", NULL, "k 3 2"},
        {RG_SEQLENS_GROUP, 3, 0, "1,2,3", NULL, "8,9", "k_pad 2 3"},
        {RG_SEQLENS_GROUP, 2, 0, "5,9", NULL, "8", "k_pad 8 9"},
        {RG_SEQLENS_BATCH, 2, 0, "1,2", NULL, NULL, "batch mode"},
        {RG_SEQLENS_BATCH, 2, 6, "5", NULL, NULL, "k_min 5 6"},
    };
    int32_t out[3];
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const rg_seqlens_options o = {sizeof o,       cases[i].k, cases[i].k_pad,
                                      cases[i].k_min, true,       NULL};
        ASSERT_VALUE_ERROR(cases[i].words, rg_seqlens_decode_seqlen, out, NULL, NULL, cases[i].mode,
                           cases[i].batch, cases[i].q, &o);
    }
    ASSERT_VALUE_ERROR("low 5 high 4", rg_seqlens_randint, out, 5, 4, NULL);
    ASSERT_VALUE_ERROR("min 5 max 4", rg_seqlens_generate_seqlens, out, RG_SEQLENS_GROUP, 3, 4, 5,
                       4, NULL);
    ASSERT_VALUE_ERROR("count 0", rg_seqlens_generate_seqlens, out, RG_SEQLENS_GROUP, 0, 4, -1, -1,
                       NULL);
    ASSERT_VALUE_ERROR("2147483647", rg_seqlens_iota_shuffle, out, 3, INT32_MAX - 1, NULL);
    ASSERT_VALUE_ERROR("seqlens[1] -2", rg_seqlens_to_seqstarts, (int64_t[3]){0},
                       ((int32_t[]){1, -2}), 2);
}

TEST_MAIN(TEST(test_draws_match_composable_kernel, 1, NO_CONTEXT),
          TEST(test_lengths_match_composable_kernel, 1, NO_CONTEXT),
          TEST(test_sums_do_not_overflow, 1, NO_CONTEXT), TEST(test_default_seed, 1, NO_CONTEXT),
          TEST(test_list_text_variants, 1, NO_CONTEXT),
          TEST(test_invalid_specifications_are_rejected, 1, NO_CONTEXT))
