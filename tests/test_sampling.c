/* Top-k values and indices, the mask of top-p, and token sampling. */
#include "cl/common/exp_log.h"
#include "cl/common/philox.h"
#include "support/harness.h"

/* Sorts columns of the row that `sorted_row` names, best first. */
static struct {
    const array *scores;
    int64_t offset;
    bool is_descending;
} sorted_row;

static int compare_scores(const array *scores, int64_t a, int64_t b)
{
    if (is_float(scores->type))
        return (get_number(scores, a) > get_number(scores, b)) -
               (get_number(scores, a) < get_number(scores, b));
    if (is_signed(scores->type))
        return (get_int(scores, a) > get_int(scores, b)) -
               (get_int(scores, a) < get_int(scores, b));
    return (get_bits(scores, a) > get_bits(scores, b)) -
           (get_bits(scores, a) < get_bits(scores, b));
}

static int compare_columns(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    const int order =
        compare_scores(sorted_row.scores, sorted_row.offset + a, sorted_row.offset + b);
    return order == 0 ? (a > b) - (a < b) : sorted_row.is_descending ? -order : order;
}

static void sort_columns(int64_t *columns, int64_t count, const array *scores, int64_t offset,
                         bool is_descending)
{
    sorted_row.scores = scores;
    sorted_row.offset = offset;
    sorted_row.is_descending = is_descending;
    qsort(columns, (size_t)count, sizeof *columns, compare_columns);
}

static void set_worst_value(array *values, int64_t index, bool selects_largest)
{
    const uint64_t sign_bit = (uint64_t)1 << (8 * get_element_size(values->type) - 1);
    const uint64_t lowest = is_signed(values->type) ? sign_bit : 0;
    if (is_float(values->type))
        set_number(values, index, selects_largest ? -INFINITY : INFINITY);
    else
        set_bits(values, index, selects_largest ? lowest : ~lowest);
}

static void check_topk(int64_t row_count, int64_t width, int64_t k)
{
    const rg_dtype type = one_in(3) ? random_integer_type() : random_float_type();
    const shape rows = row_count == 1 && one_in(2) ? SCALAR : SHAPE(row_count);
    const shape scores_shape = concat_shapes(rows, SHAPE(width));
    array *scores =
        one_in(2) ? random_array(type, scores_shape) : random_numbers(type, scores_shape, true);
    const int64_t level_count = ONE_OF(0, 0, 0, 1, 3, 100);
    for (int64_t i = 0; level_count > 0 && i < scores->n; i++)
        set_bits(scores, i,
                 get_bits(scores, random_between(0, i < level_count ? i : level_count - 1)));
    const bool has_lengths = one_in(2);
    const array *lengths = random_ints(SHAPE(row_count), has_lengths ? 0 : width, width);
    rg_topk_options options = RG_TOPK_DEFAULTS;
    options.lengths = has_lengths ? make_integer_input(lengths) : NULL;
    options.largest = !one_in(3);

    array *values = zeros(type, concat_shapes(rows, SHAPE(k)));
    array *indices = zeros(RG_INT64, values->shape);
    int64_t *columns = zeros(RG_INT64, SHAPE(width))->ints;
    for (int64_t row = 0; row < row_count; row++) {
        int64_t count = 0;
        for (int64_t column = 0; column < lengths->ints[row]; column++)
            if (!isnan(get_number(scores, row * width + column)))
                columns[count++] = column;
        sort_columns(columns, count, scores, row * width, options.largest);
        for (int64_t i = 0; i < k; i++) {
            indices->ints[row * k + i] = i < count ? columns[i] : -1;
            if (i < count)
                set_bits(values, row * k + i, get_bits(scores, row * width + columns[i]));
            else
                set_worst_value(values, row * k + i, options.largest);
        }
    }
    const int64_t omitted_output = random_between(0, 7);
    RUN(rg_topk, omitted_output == 0 ? NULL : expect_output(values),
        omitted_output == 1 ? NULL : expect_output(to_random_index_type(indices)),
        make_input(scores), k, &options);
    verify_tensors();
}

static void topk(void)
{
    const int64_t limit = get_row_limit(SCALAR), width = random_size(ONE_OF(70, 600, limit));
    const int64_t k = one_in(2) ? random_size(width + 3) : ONE_OF(1, 2, 8, 50, 257);
    check_topk(random_size(limit / (width + k + 1) + 1), width, k);
}

static void topk_of_long_rows(void)
{
    check_topk(random_between(1, 2), 40000 + random_between(0, 9), ONE_OF(1, 50, 256, 5000));
}

/* The oracle below takes rg_exp as the definition of a weight. */
static void exp_is_accurate(void)
{
    assert_true(rg_exp(0) == 1);
    for (int i = 1; i <= 100000; i++) {
        const float x = (float)i * -23e-5F;
        assert_true(fabs(rg_exp(x) / exp((double)x) - 1) < 2e-7);
        assert_true(rg_exp_negative(x) == rg_exp(x));
    }
}

typedef struct request {
    double top_p, min_p, temperature; /* top_p is a multiple of 1/256 */
    int64_t top_k;
    uint64_t seed, step;
} request;

static uint64_t compute_weight(const array *logits, int64_t index, double max, double temperature)
{
    const double logit = get_number(logits, index);
    const float difference = logit == max                 ? 0
                             : logits->type == RG_FLOAT64 ? (float)(logit - max)
                                                          : (float)logit - (float)max;
    return (uint64_t)(rg_exp(difference * (1 / (float)temperature)) * 0x1p32);
}

/* The smallest count of at least `count` that splits no tie of the sorted columns. */
static int64_t extend_over_ties(const array *logits, int64_t offset, const int64_t *columns,
                                int64_t count, int64_t limit)
{
    while (count < limit &&
           compare_scores(logits, offset + columns[count], offset + columns[count - 1]) == 0)
        count++;
    return count;
}

/* Sorts the row, writes its part of `mask`, and returns its token. */
static int64_t sample_by_sorting(array *mask, const array *logits, const array *allowed,
                                 int64_t row, request r)
{
    const int64_t width = logits->row, offset = row * width;
    int64_t *columns = zeros(RG_INT64, SHAPE(width))->ints, count = 0;
    uint64_t *weights = allocate_scratch(8 * width), total = 0;
    for (int64_t column = 0; column < width; column++)
        if (allowed->bytes[offset + column] && get_number(logits, offset + column) > -INFINITY)
            columns[count++] = column;
    if (count == 0)
        return -1;
    sort_columns(columns, count, logits, offset, true);
    if (r.temperature == 0) {
        mask->bytes[offset + columns[0]] = 1;
        return columns[0];
    }
    if (r.top_k > 0 && r.top_k < count)
        count = extend_over_ties(logits, offset, columns, r.top_k, count);
    for (int64_t i = 0; i < count; i++)
        total += weights[columns[i]] = compute_weight(
            logits, offset + columns[i], get_number(logits, offset + columns[0]), r.temperature);
    if (r.top_p < 1) {
        int64_t kept_count = 1;
        for (uint64_t sum = weights[columns[0]]; 256 * sum < (uint64_t)(256 * r.top_p) * total;)
            sum += weights[columns[kept_count++]];
        count = extend_over_ties(logits, offset, columns, kept_count, count);
    }
    total = 0;
    for (int64_t i = 0; i < count; i++) {
        mask->bytes[offset + columns[i]] = (double)weights[columns[i]] >= (float)r.min_p * 0x1p32;
        total += mask->bytes[offset + columns[i]] ? weights[columns[i]] : 0;
    }
    uint32_t words[4] = {(uint32_t)r.step, (uint32_t)(r.step >> 32), 0, 0};
    rg_philox(words, (uint32_t)r.seed, (uint32_t)(r.seed >> 32));
    const uint64_t limit = rg_mul_hi((uint64_t)words[1] << 32 | words[0], total);
    int64_t token = -1;
    for (uint64_t sum = 0; sum <= limit;) {
        token++;
        sum += mask->bytes[offset + token] ? weights[token] : 0;
    }
    return token;
}

static request random_request(int64_t width)
{
    return (request){.top_p = (double)ONE_OF(256, 256, 0, 255, 230, random_between(1, 255)) / 256,
                     .min_p = (double)ONE_OF(0, 0, 0, 1, 50, 1000) / 1000,
                     .temperature = (double)ONE_OF(0, 1, 70, 100, 100, 100, 150, 10000) / 100,
                     .top_k = ONE_OF(0, 0, 0, 1, 5, 50, random_between(0, width + 1), INT64_MAX),
                     .seed = random_bits(),
                     .step = one_in(2) ? random_bits() : (uint64_t)random_between(0, 9)};
}

static array *random_logits(int64_t row_count, int64_t width)
{
    const rg_dtype type = random_float_type();
    if (one_in(8))
        return random_array(type, SHAPE(row_count, width));
    array *logits = zeros(type, SHAPE(row_count, width));
    const double scale = (double)ONE_OF(0, 1, 5, 5, 20, 20, 200),
                 shift = (double)ONE_OF(0, -100, 9);
    const bool has_ties = one_in(4), has_special_values = one_in(3);
    for (int64_t i = 0; i < logits->n; i++) {
        const double logit = scale * (random_fraction() + random_fraction() - 1) + shift;
        set_number(logits, i, has_ties ? round(logit) : logit);
        if (has_special_values && one_in(3))
            set_number(logits, i, one_in((int)width) ? INFINITY : one_in(2) ? NAN : -INFINITY);
    }
    return logits;
}

/* `allowed` as a mask of any integer type or as packed bits, whose spare bits are set. */
static const rg_tensor *make_allowed_input(const array *allowed)
{
    const int64_t row_count = allowed->shape.dims[0], width = allowed->row;
    if (one_in(2))
        return make_input(one_in(4) ? convert_array(allowed, RG_INT64) : allowed);
    array *words = zeros(RG_INT32, SHAPE(row_count, (width + 31) / 32));
    for (int64_t row = 0; row < row_count; row++) {
        for (int64_t bit = 0; bit < 32 * words->row; bit++) {
            const uint64_t is_set = bit >= width || allowed->bytes[row * width + bit];
            const int64_t index = row * words->row + bit / 32;
            set_bits(words, index, get_bits(words, index) | is_set << bit % 32);
        }
    }
    return make_input(words);
}

static void check_sampling(int64_t row_count, int64_t width)
{
    const array *logits = random_logits(row_count, width);
    const bool has_allowed = one_in(2), has_row_parameters = one_in(2);
    array *allowed = has_allowed ? random_mask(logits->shape) : zeros(RG_BOOL, logits->shape);
    if (!has_allowed)
        memset(allowed->bytes, 1, (size_t)allowed->n);
    array *top_ps = zeros(one_in(2) ? RG_FLOAT32 : RG_BFLOAT16, SHAPE(row_count));
    array *min_ps = zeros(RG_FLOAT32, top_ps->shape), *temperatures = clone_array(min_ps);
    array *top_ks = zeros(RG_INT64, top_ps->shape), *steps = clone_array(top_ks);
    array *seeds = zeros(RG_UINT64, top_ps->shape), *tokens = clone_array(top_ks);
    array *mask = zeros(RG_BOOL, logits->shape);
    request r = random_request(width);
    rg_sampling_options options = RG_SAMPLING_DEFAULTS;
    options.top_p = r.top_p;
    options.top_k = r.top_k;
    options.min_p = r.min_p;
    options.temperature = r.temperature;
    for (int64_t row = 0; row < row_count; row++) {
        r = has_row_parameters ? random_request(width) : r;
        r.seed = random_bits();
        set_number(top_ps, row, r.top_p);
        set_number(min_ps, row, r.min_p);
        set_number(temperatures, row, r.temperature);
        set_bits(seeds, row, r.seed);
        set_bits(steps, row, r.step);
        top_ks->ints[row] = r.top_k;
        tokens->ints[row] = sample_by_sorting(mask, logits, allowed, row, r);
    }
    if (has_row_parameters) {
        options.row_top_p = make_input(top_ps);
        options.row_top_k = make_integer_input(top_ks);
        options.row_min_p = make_input(min_ps);
        options.row_temperature = make_input(temperatures);
    } else if (row_count > 0) {
        steps = reshape_array(slice_prefix(steps, 1), SCALAR);
    }
    options.allowed = has_allowed ? make_allowed_input(allowed) : NULL;
    const rg_tensor *input = make_input(logits);
    RUN(rg_topp_mask, expect_output(mask), input, &options);
    RUN(rg_sample_tokens, expect_output(to_random_index_type(tokens)), input, make_input(seeds),
        make_input(steps), &options);
    verify_tensors();
}

/* The oracle sees one row at a time, so a token depends on neither the batch nor the row index. */
static void sampling(void)
{
    const int64_t limit = get_row_limit(SCALAR), width = random_size(ONE_OF(70, 600, limit));
    check_sampling(random_size(limit / (width + 200) + 1), width);
}

static void sampling_of_long_rows(void)
{
    check_sampling(random_between(1, 3), ONE_OF(4097, 32000, 50257, 140001));
}

static void sampling_known_answers(void)
{
    const array *logits = FLOATS(log(0.125), log(0.5), NAN, log(0.25), -INFINITY, log(0.125), -99);
    const struct {
        double top_p, min_p;
        int64_t top_k;
        const array *expected;
    } cases[] = {{1, 0, 0, BOOLS(1, 1, 0, 1, 0, 1, 1)},   {0.7, 0, 0, BOOLS(0, 1, 0, 1, 0, 0, 0)},
                 {0.8, 0, 0, BOOLS(1, 1, 0, 1, 0, 1, 0)}, {0, 0, 0, BOOLS(0, 1, 0, 0, 0, 0, 0)},
                 {0.6, 0, 2, BOOLS(0, 1, 0, 0, 0, 0, 0)}, {1, 0, 3, BOOLS(1, 1, 0, 1, 0, 1, 0)},
                 {1, 0.3, 0, BOOLS(0, 1, 0, 1, 0, 0, 0)}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        rg_sampling_options options = RG_SAMPLING_DEFAULTS;
        options.top_p = cases[i].top_p;
        options.min_p = cases[i].min_p;
        options.top_k = cases[i].top_k;
        RUN(rg_topp_mask, expect_output(cases[i].expected), make_input(logits), &options);
    }
    const rg_tensor *zero = make_input(zeros(RG_INT64, SCALAR));
    RUN(rg_sample_tokens, expect_output(reshape_array(INTS(1), SCALAR)),
        make_input(FLOATS(1e38, INFINITY, 0)), zero, zero, NULL);
    /* Random123's first vector gives the draw 0xe169c58d6627e8d5, which is 0.8805 of the range. */
    RUN(rg_sample_tokens, expect_output(reshape_array(INTS(880), SCALAR)),
        make_input(zeros(RG_FLOAT32, SHAPE(1000))), zero, zero, NULL);
    verify_tensors();
}

static void launch_counts(void)
{
    for (int64_t width = 32; width <= 131072; width *= 64) {
        const rg_tensor *logits = make_input(random_numbers(RG_FLOAT32, SHAPE(2, width), false));
        const rg_tensor *seeds = make_input(INTS(1, 2));
        const rg_tensor *tokens = make_output(zeros(RG_INT64, SHAPE(2)));
        rg_topk_options padded = RG_TOPK_DEFAULTS;
        padded.lengths = make_input(INTS(9, (double)width));
        EXPECT_LAUNCHES(width <= 2048 ? 1 : 5, 0, rg_topk,
                        make_output(zeros(RG_FLOAT32, SHAPE(2, 256))),
                        make_output(zeros(RG_INT64, SHAPE(2, 256))), logits, 256, &padded);
        rg_sampling_options options = RG_SAMPLING_DEFAULTS;
        EXPECT_LAUNCHES(3, 0, rg_sample_tokens, tokens, logits, seeds, seeds, &options);
        options.row_top_k = seeds;
        options.row_top_p = options.row_min_p = make_input(FLOATS(0.5, 0.25));
        options.row_temperature = make_input(VECTOR(RG_FLOAT16, 1, 2));
        options.allowed = make_input(random_array(RG_INT32, SHAPE(2, width / 32)));
        EXPECT_LAUNCHES(6, 0, rg_sample_tokens, tokens, logits, seeds, seeds, &options);
    }
}

/* clang-format off */
TEST_MAIN(TEST(topk, 200, 0),
          TEST(topk_of_long_rows, 16, LARGE),
          TEST(exp_is_accurate, 1, ONCE | NO_KERNELS),
          TEST(sampling, 200, 0),
          TEST(sampling_of_long_rows, 24, LARGE),
          TEST(sampling_known_answers, 1, 0),
          TEST(launch_counts, 1, COUNTS_LAUNCHES | LARGE))
/* clang-format on */
