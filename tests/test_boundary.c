/* Threshold and top-k masks, sampling, and the rules that name them. */
#include "cl/common/philox.h"
#include "support/harness.h"

/* Scores, and the range of valid elements of each row. */
typedef struct rows {
    array *scores, *starts, *lengths;
    array *expected;
    rg_boundary_options options;
} rows;

static array *random_scores(shape s)
{
    const rg_dtype type = random_float_type();
    if (one_in(5))
        return random_array(type, s);
    array *scores = random_numbers(type, s, one_in(2));
    const int64_t distribution = random_between(0, 7), levels = ONE_OF(0, 1, 3, 300);
    for (int64_t i = 0; i < scores->n && distribution < 4; i++) {
        if (distribution == 0) /* heavy ties */
            set_number(scores, i, (double)random_between(0, levels) * (one_in(2) ? 1 : -1));
        else if (distribution == 1) /* equal except in the lowest bits */
            set_bits(scores, i, (get_bits(scores, 0) & ~(uint64_t)511) + (random_bits() & 511));
        else
            set_number(scores, i, (double)(distribution == 2 ? i : -i) / 8);
    }
    return scores;
}

static rows make_rows(array *scores, array *starts, array *lengths)
{
    rows r = {scores, starts, lengths, zeros(random_mask_type(), scores->shape),
              RG_BOUNDARY_DEFAULTS};
    r.options.ties = one_in(3) ? RG_TIES_ALL : RG_TIES_FIRST;
    r.options.seed = random_bits();
    r.options.first_row = ONE_OF(0, 5, UINT32_MAX, INT64_MAX / 2);
    return r;
}

static rows make_packed_rows(array *offsets)
{
    rows r = make_rows(random_scores(SHAPE(get_last(offsets) + ONE_OF(0, 0, 9))), offsets,
                       compute_lengths(offsets));
    r.options.offsets = make_integer_input(offsets);
    return r;
}

static rows make_padded_rows(shape s, bool with_lengths)
{
    const int64_t count = s.rank == 1 ? 1 : s.dims[0], width = s.dims[s.rank - 1];
    rows r = make_rows(random_scores(s), zeros(RG_INT64, SHAPE(count)),
                       random_ints(SHAPE(count), with_lengths ? 0 : width, width));
    r.options.side = one_in(2) ? RG_SIDE_LEFT : RG_SIDE_RIGHT;
    r.options.lengths = with_lengths ? make_integer_input(r.lengths) : NULL;
    for (int64_t i = 0; i < count; i++)
        r.starts->ints[i] =
            i * width + (r.options.side == RG_SIDE_LEFT ? width - r.lengths->ints[i] : 0);
    return r;
}

static rows random_rows(void)
{
    const int64_t limit = get_row_limit(SCALAR), width = random_size(ONE_OF(70, 600, limit));
    if (one_in(4))
        return make_packed_rows(random_offsets(limit));
    return make_padded_rows(
        one_in(5) ? SHAPE(width) : SHAPE(random_size(limit / (width + 1) + 1), width), one_in(2));
}

static void expect_above(const rows *r, double threshold)
{
    const rg_dtype type = r->scores->type;
    threshold = round_to_type(type, type == RG_FLOAT64 ? threshold : (float)threshold);
    for (int64_t row = 0; row < r->lengths->n; row++)
        for (int64_t c = 0, i = r->starts->ints[row]; c < r->lengths->ints[row]; c++, i++)
            r->expected->bytes[i] = get_number(r->scores, i) > threshold;
}

static void threshold_mask(void)
{
    const rows r = random_rows();
    const double edges[] = {0.0, -0.0, INFINITY, -INFINITY, 1e300, -1e300, 1e-42, 0.1};
    double threshold = edges[random_between(0, COUNT_OF(edges) - 1)];
    if (r.scores->n > 0 && !one_in(3)) {
        const double score = get_number(r.scores, random_between(0, r.scores->n - 1));
        if (!isnan(score))
            threshold =
                score * (1 + (double)random_between(-1, 1) * ldexp(1, -(int)random_between(8, 40)));
    }
    expect_above(&r, threshold);
    RUN(rg_threshold_mask, expect_output(r.expected), make_input(r.scores), threshold, &r.options);
    verify_tensors();
}

typedef struct ranked_score {
    double score;
    int64_t position;
} ranked_score;

static int compare_best_first(const void *left, const void *right)
{
    const ranked_score *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void expect_largest_of_row(const rows *r, int64_t row, int64_t k)
{
    ranked_score *order = allocate_scratch(r->lengths->ints[row] * (int64_t)sizeof *order);
    int64_t n = 0;
    for (int64_t c = 0, i = r->starts->ints[row]; c < r->lengths->ints[row]; c++, i++)
        if (!isnan(get_number(r->scores, i)))
            order[n++] = (ranked_score){get_number(r->scores, i), i};
    qsort(order, (size_t)n, sizeof *order, compare_best_first);
    for (int64_t i = 0; i < n && k > 0; i++)
        r->expected->bytes[order[i].position] =
            i < k || (r->options.ties == RG_TIES_ALL && order[i].score == order[k - 1].score);
}

static void check_topk(const rows *r)
{
    const int64_t longest = get_maximum(r->lengths);
    const int64_t k =
        one_in(2) ? random_between(0, longest) : ONE_OF(0, 1, 2, 8, 50, longest, INT64_MAX);
    for (int64_t row = 0; row < r->lengths->n; row++)
        expect_largest_of_row(r, row, k);
    char rule[64];
    snprintf(rule, sizeof rule, "topk:%" PRId64, k);
    if (one_in(4))
        RUN(rg_boundary_mask, expect_output(r->expected), make_input(r->scores), rule, &r->options);
    else
        RUN(rg_topk_mask, expect_output(r->expected), make_input(r->scores), k, &r->options);
    verify_tensors();
}

static void check_topk_percent(const rows *r)
{
    const int64_t thousandths =
        one_in(2) ? random_between(0, 1000) : ONE_OF(0, 100, 400, 700, 1000);
    for (int64_t row = 0; row < r->lengths->n; row++)
        expect_largest_of_row(
            r, row, thousandths ? thousandths * (r->lengths->ints[row] - 1) / 1000 + 1 : 0);
    char rule[64];
    snprintf(rule, sizeof rule, one_in(2) ? "topk_percent:%d.%03d" : " TopK_Percent : %d.%03d\r\n",
             (int)thousandths / 1000, (int)thousandths % 1000);
    RUN(rg_boundary_mask, expect_output(r->expected), make_input(r->scores), rule, &r->options);
    verify_tensors();
}

static void topk_mask(void)
{
    const rows r = random_rows();
    (one_in(4) ? check_topk_percent : check_topk)(&r);
}

/* Rows of this size are shared among tasks and work-groups. */
static void topk_of_long_rows(void)
{
    const int64_t n = 131072 + ONE_OF(0, 1, 777, 40000);
    const array *mixed = INTS(0, 40, (double)n, 5000, 0, 1, 140000, 63, 0);
    const rows r = one_in(2) ? make_packed_rows(compute_offsets(mixed, 3))
                             : make_padded_rows(SHAPE(random_between(1, 2), n), one_in(3));
    (one_in(4) ? check_topk_percent : check_topk)(&r);
}

/* Ties at the k-th value that span many work-groups, alone and beside nearly equal values. */
static void topk_of_long_ties(void)
{
    const rows r = make_padded_rows(SHAPE(2, 40000 + random_between(0, 9)), one_in(2));
    const double nearby = one_in(2) ? 1 : 1.03125;
    for (int64_t i = 0; i < r.scores->n; i++)
        set_number(r.scores, i, one_in(50) ? nearby : one_in(50) ? 8 : one_in(9) ? NAN : 1);
    check_topk(&r);
}

/* The keys of 2 and -2 differ in the top bit alone, so a digit that drops that bit confuses them.
 */
static void topk_distinguishes_signs(void)
{
    const int64_t n = 140000, k = 50000;
    array *scores = zeros(RG_FLOAT64, SHAPE(n)), *expected = zeros(RG_BOOL, SHAPE(n));
    for (int64_t i = 0; i < n; i++) {
        set_number(scores, i, i % 2 ? 2 : -2);
        expected->bytes[i] = i % 2 && i < 2 * k;
    }
    RUN(rg_topk_mask, expect_output(expected), make_input(scores), k, NULL);
    verify_tensors();
}

/* Past 2^24, a count or a rank kept in a float32 goes wrong. */
static void topk_counts_past_2_to_24(void)
{
    const int64_t n = (1 << 24) + 5, k = (1 << 24) + 1;
    array *scores = zeros(RG_FLOAT32, SHAPE(n)), *expected = zeros(RG_BOOL, SHAPE(n));
    memset(expected->bytes, 1, (size_t)k);
    RUN(rg_topk_mask, expect_output(expected), make_input(scores), k, NULL);
    verify_tensors();
    for (int64_t i = 0; i < n; i++) {
        const int64_t rank = i * 4096 % n; /* n is odd, so each occurs once */
        set_bits(scores, i, 0x30000000 + (uint64_t)rank);
        expected->bytes[i] = rank >= n - k;
    }
    RUN(rg_topk_mask, expect_output(expected), make_input(scores), k, NULL);
    verify_tensors();
}

static void topk_known_answers(void)
{
    const array *special = FLOATS(NAN, 2, INFINITY, -INFINITY, -NAN, INFINITY, 7);
    RUN(rg_topk_mask, expect_output(BOOLS(0, 0, 1, 0, 0, 0, 0)), make_input(special), 1, NULL);
    RUN(rg_topk_mask, expect_output(BOOLS(0, 0, 1, 0, 0, 1, 1)), make_input(special), 3, NULL);
    RUN(rg_topk_mask, expect_output(BOOLS(0, 1, 1, 1, 0, 1, 1)), make_input(special), 6, NULL);
    RUN(rg_topk_mask, expect_output(BOOLS(1, 1, 0, 0)), make_input(FLOATS(-0.0, 0.0, 0.0, -1)), 2,
        NULL);

    /* 0.29 * 100 is just under 29 in a double, and 0.4 * 25 is not 10 in a float32 quantile. */
    const struct {
        const char *rule;
        int n, k;
    } cases[] = {{"topk_percent:0.29", 101, 30}, {"topk_percent:0.4", 26, 11},
                 {"topk_percent:0", 9, 0},       {"topk_percent:1", 9, 9},
                 {"topk_percent:.5", 1, 1},      {"topk:0", 9, 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        array *expected = zeros(RG_BOOL, SHAPE(cases[i].n));
        memset(expected->bytes, 1, (size_t)cases[i].k);
        RUN(rg_boundary_mask, expect_output(expected),
            make_input(zeros(RG_FLOAT32, expected->shape)), cases[i].rule, NULL);
    }
    verify_tensors();
}

static void philox_matches_random123(void)
{
    static const struct {
        uint32_t counter[4], key[2], expected[4];
    } vectors[] = {
        {{0, 0, 0, 0}, {0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         {0xa4093822, 0x299f31d0},
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (int i = 0; i < COUNT_OF(vectors); i++) {
        uint32_t words[4];
        memcpy(words, vectors[i].counter, sizeof words);
        rg_philox(words, vectors[i].key[0], vectors[i].key[1]);
        assert_memory_equal(words, vectors[i].expected, sizeof words);
    }
}

/* The lowest probability at which an element is true. The vectors above verify rg_philox. */
static double get_draw(const rg_boundary_options *options, int64_t row, uint64_t column)
{
    const uint64_t r = (uint64_t)(options->first_row + row), c = column / 4;
    uint32_t words[4] = {(uint32_t)c, (uint32_t)(c >> 32), (uint32_t)r, (uint32_t)(r >> 32)};
    rg_philox(words, (uint32_t)options->seed, (uint32_t)(options->seed >> 32));
    return (words[column % 4] + 1.0) * 0x1p-32;
}

static double apply_temperature(double logprob, double temperature)
{
    return logprob >= 0 ? 1 : 1 / (1 + pow(expm1(-logprob), 1 / temperature));
}

/* A probability within float32's rounding of its draw could give either result, and is replaced.
 * Matching the documented draws implies that shards, paddings and decoding steps agree. */
static void bernoulli_mask(void)
{
    rows r = random_rows();
    array *first_columns = zeros(RG_INT64, r.lengths->shape);
    const bool has_row_columns = one_in(3);
    r.options.first_column = ONE_OF(0, 0, 1, 62, (INT64_C(1) << 34) - 5, INT64_MAX);
    for (int64_t row = 0; row < first_columns->n; row++)
        first_columns->ints[row] =
            has_row_columns ? random_between(0, 200) : r.options.first_column;
    r.options.first_columns = has_row_columns ? make_integer_input(first_columns) : NULL;
    const int quarters = (int)ONE_OF(0, 1, 2, 4, 4, 4, 8, 40);
    for (int64_t row = 0; row < r.lengths->n; row++) {
        for (int64_t c = 0, i = r.starts->ints[row]; c < r.lengths->ints[row]; c++, i++) {
            const double draw =
                get_draw(&r.options, row, (uint64_t)first_columns->ints[row] + (uint64_t)c);
            if (!one_in(8))
                set_number(r.scores, i, -ldexp(random_fraction(), (int)random_between(-12, 4)));
            const double p = apply_temperature(get_number(r.scores, i), quarters / 4.0);
            if (fabs(p - draw) < 1e-4 * draw || fabs(get_number(r.scores, i)) < 1e-30)
                set_number(r.scores, i, 0);
            r.expected->bytes[i] =
                draw <= apply_temperature(get_number(r.scores, i), quarters / 4.0);
        }
    }
    if (quarters == 0)
        expect_above(&r, log(0.5));
    char rule[64];
    snprintf(rule, sizeof rule, "sample:%d.%02d", quarters / 4, quarters % 4 * 25);
    if (one_in(3))
        RUN(rg_boundary_mask, expect_output(r.expected), make_input(r.scores), rule, &r.options);
    else
        RUN(rg_bernoulli_mask, expect_output(r.expected), make_input(r.scores), quarters / 4.0,
            &r.options);
    verify_tensors();
}

/* Every probability equals its draw, where the last bit decides. A shard on this back end must
 * still equal those rows of the whole batch on the host. */
static void bernoulli_is_the_same_everywhere(void)
{
    const int64_t count = random_between(2, 5), width = 1 + random_size(2000),
                  first = random_between(0, count - 1);
    const double temperature = (double)ONE_OF(3, 10, 25) / 10;
    rg_boundary_options options = RG_BOUNDARY_DEFAULTS;
    options.seed = random_bits();
    array *logprobs = zeros(RG_FLOAT32, SHAPE(count, width)),
          *full_mask = zeros(RG_BOOL, logprobs->shape);
    for (int64_t i = 0; i < logprobs->n; i++)
        set_number(logprobs, i,
                   log(apply_temperature(log(get_draw(&options, i / width, (uint64_t)(i % width))),
                                         1 / temperature)));

    rg_context *host_context =
        create_context((rg_context_options){.selector = "host", .isa = "baseline"});
    const rg_tensor x = rg_matrix(logprobs->bytes, RG_FLOAT32, count, width);
    const rg_tensor out = rg_matrix(full_mask->bytes, RG_BOOL, count, width);
    assert_int_equal(rg_bernoulli_mask(host_context, &out, &x, temperature, &options, NULL), RG_OK);

    array *shard = zeros(RG_INT64, SHAPE(count - first));
    for (int64_t i = 0; i < shard->n; i++)
        shard->ints[i] = first + i;
    options.first_row = first;
    RUN(rg_bernoulli_mask, expect_output(take_rows(full_mask, 1, shard, NULL)),
        make_input(take_rows(logprobs, 1, shard, NULL)), temperature, &options);
    verify_tensors();
}

static void bernoulli_frequencies(void)
{
    const struct {
        double p, temperature, frequency;
    } cases[] = {{0.3, 1, 0.3}, {0.25, 0.5, 0.1}, {0.1, 2, 0.25}, {0.9, 2, 0.75},
                 {1e-17, 1, 0}, {1, 3, 1},        {0, 3, 0}};
    array *logprobs = zeros(RG_FLOAT32, SHAPE(4, 50000));
    rg_boundary_options options = RG_BOUNDARY_DEFAULTS;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        fill_array(logprobs, FLOATS(log(cases[i].p)));
        array *mask = zeros(RG_BOOL, logprobs->shape);
        const rg_tensor *out = make_output(mask);
        options.seed = random_bits();
        RUN(rg_bernoulli_mask, out, make_input(logprobs), cases[i].temperature, &options);
        *mask = *read_tensor(out);
        const double f = cases[i].frequency, n = (double)mask->n;
        assert_true(fabs((double)find_true_positions(mask, false)->n - f * n) <=
                    5 * sqrt(n * f * (1 - f)));
        verify_tensors();
    }
}

/* Two masks of 256 fair draws are equal with probability 2^-256. */
static void bernoulli_without_seed_draws_afresh(void)
{
    array *logprobs = zeros(RG_FLOAT32, SHAPE(256));
    fill_array(logprobs, FLOATS(log(0.5)));
    const rg_boundary_options defaults = RG_BOUNDARY_DEFAULTS;
    enum { DRAW_COUNT = 4 };
    array *masks[DRAW_COUNT];
    for (int i = 0; i < DRAW_COUNT; i++) {
        masks[i] = zeros(RG_BOOL, logprobs->shape);
        const rg_tensor *out = make_output(masks[i]);
        if (i < 2)
            RUN(rg_boundary_mask, out, make_input(logprobs), "sample:1", NULL);
        else
            RUN(rg_bernoulli_mask, out, make_input(logprobs), 1, &defaults);
        *masks[i] = *read_tensor(out);
        for (int j = 0; j < i; j++)
            assert_memory_not_equal(masks[i]->bytes, masks[j]->bytes, 256);
    }
    verify_tensors();
}

static void launch_counts(void)
{
    for (rg_dtype type = RG_FLOAT32; type <= RG_FLOAT64; type++) {
        for (int64_t width = 32; width <= 131072; width *= 64) {
            const int64_t topk_limit = width <= 2048 ? 1 : 5;
            const rg_tensor *scores = make_input(random_numbers(type, SHAPE(2, width), false));
            const rg_tensor *out = make_output(zeros(RG_BOOL, SHAPE(2, width)));
            rg_boundary_options padded = RG_BOUNDARY_DEFAULTS, packed = RG_BOUNDARY_DEFAULTS;
            padded.lengths = make_input(INTS(9, (double)width));
            packed.offsets = make_input(INTS(0, 9, (double)width));
            EXPECT_LAUNCHES(topk_limit, 0, rg_topk_mask, out, scores, 8, NULL);
            EXPECT_LAUNCHES(topk_limit, 0, rg_topk_mask, out, scores, 8, &padded);
            EXPECT_LAUNCHES(topk_limit, 0, rg_topk_mask, make_output(zeros(RG_BOOL, SHAPE(width))),
                            make_input(random_numbers(type, SHAPE(width), false)), 8, &packed);
            if (type == RG_FLOAT32) {
                EXPECT_LAUNCHES(1, 0, rg_threshold_mask, out, scores, 0, &padded);
                EXPECT_LAUNCHES(1, 0, rg_bernoulli_mask, out, scores, 1, &padded);
            }
        }
    }
}

static void malformed_rules_are_rejected(void)
{
    static const char *const rules[] = {
        "",          "topk",       "topk:",         "topk:-1",           "topk:1.5",
        "topk:3x",   "topk:1:2",   "top:3",         "topk:1 2",

        "sample:-1", "sample:nan", "sample:0,5",    "topk_percent:1.01", "topk_percent:-0.1",
        "sample:.",  ":1",         "topk_percent:", "topk_percent:50%"};
    for (int i = 0; i < COUNT_OF(rules); i++) {
        FAILS(RG_ERROR_VALUE, "rule", rg_boundary_rule_check(rules[i], &last_error));
        REJECTED(RG_ERROR_VALUE, "rule", rg_boundary_mask, make_in_place(BOOLS(0)),
                 make_input(FLOATS(0)), rules[i], NULL);
    }
    FAILS(RG_ERROR_VALUE, "rule", rg_boundary_rule_check(NULL, &last_error));
    assert_int_equal(rg_boundary_rule_check("\tSAMPLE : 1e-1 ", NULL), RG_OK);
    assert_true(rg_boundary_rule_is_random("sample:0.5"));
    assert_false(rg_boundary_rule_is_random("sample:0") || rg_boundary_rule_is_random("topk:1") ||
                 rg_boundary_rule_is_random("sample:-1") || rg_boundary_rule_is_random(NULL));
}

/* clang-format off */
TEST_MAIN(TEST(threshold_mask, 150, 0),
          TEST(topk_mask, 300, 0),
          TEST(topk_of_long_rows, 10, LARGE),
          TEST(topk_of_long_ties, 12, LARGE),
          TEST(topk_distinguishes_signs, 1, HOST_ONLY | LARGE),
          TEST(topk_counts_past_2_to_24, 1, HOST_ONLY | ONCE | DENSE | LARGE),
          TEST(topk_known_answers, 1, 0),
          TEST(philox_matches_random123, 1, ONCE | NO_KERNELS),
          TEST(bernoulli_mask, 100, 0),
          TEST(bernoulli_is_the_same_everywhere, 20, 0),
          TEST(bernoulli_frequencies, 1, DEFAULT_TASKS | LARGE),
          TEST(bernoulli_without_seed_draws_afresh, 1, 0),
          TEST(launch_counts, 1, COUNTS_LAUNCHES | LARGE),
          TEST(malformed_rules_are_rejected, 1, ONCE | NO_KERNELS))
/* clang-format on */
