/* Matrix products and the steps of dynamic chunking. */
#include "support/harness.h"

static const double no_boundary_logprob = -100000;

static rg_dtype random_product_type(void)
{
    const rg_dtype type = random_float_type();
    return type == RG_FLOAT64 ? type : RG_FLOAT32;
}

/* Small multiples of 1/8, so that a product is exact in whatever order it is summed. */
static array *random_eighths(rg_dtype type, shape s)
{
    array *a = zeros(type, s);
    for (int64_t i = 0; i < a->n; i++)
        set_number(a, i, (double)random_between(-16, 16) / 8);
    return a;
}

static array *compute_product(const array *x, const array *weight, const array *bias)
{
    const int64_t n = weight->shape.dims[0], k = weight->row;
    array *out =
        zeros(x->type, concat_shapes(slice_shape(x->shape, 0, x->shape.rank - 1), SHAPE(n)));
    for (int64_t i = 0; i < out->n; i++) {
        double sum = bias ? get_number(bias, i % n) : 0;
        for (int64_t j = 0; j < k; j++)
            sum += get_number(x, i / n * k + j) * get_number(weight, i % n * k + j);
        set_number(out, i, sum);
    }
    out->tolerance = 1e-30; /* for the sign of a zero */
    return out;
}

static void check_linear(shape leading, int64_t n, int64_t k)
{
    const rg_dtype type = random_product_type();
    const array *x = random_eighths(type, concat_shapes(leading, SHAPE(k))),
                *weight = random_eighths(type, SHAPE(n, k));
    const array *bias = one_in(2) ? NULL : random_eighths(type, SHAPE(n));
    array *expected = compute_product(x, weight, bias);
    /* What the output held before, NaN too, must not reach the result. */
    array *out = zeros(type, expected->shape);
    fill_array(out, VECTOR(type, NAN));
    RUN(rg_linear, make_output(out), make_input(x), make_input(weight), make_input(bias));
    *out = *expected;
    verify_tensors();
}

static void linear(void)
{
    check_linear(random_shape((int)random_between(0, 3), 150), random_size(70), random_size(70));
}

/* Deeper and wider than the blocks that products are divided into. */
static void linear_of_many_blocks(void)
{
    check_linear(SHAPE(random_between(1, 40)), ONE_OF(130, 256, 301), ONE_OF(512, 513, 1100));
}

/* Few rows or few columns, with depths that end in a partial vector. */
static void linear_of_few_rows_or_columns(void)
{
    const bool has_few_rows = one_in(2);
    check_linear(SHAPE(random_between(1, has_few_rows ? 9 : 90)),
                 random_between(1, has_few_rows ? 90 : 3), random_between(1, 200));
}

static void masked_linear(void)
{
    const rg_dtype type = random_product_type();
    const array *mask = random_mask(random_shape((int)random_between(1, 2), 200));
    const int64_t n = random_size(50), k = random_size(50);
    array *x = random_eighths(type, concat_shapes(mask->shape, SHAPE(k)));
    const array *weight = random_eighths(type, SHAPE(n, k));
    const array *bias = one_in(2) ? NULL : random_eighths(type, SHAPE(n));
    for (int64_t i = 0; i < x->n; i++)
        if (!mask->bytes[i / k])
            set_number(x, i, NAN);
    array *expected = compute_product(x, weight, bias);
    for (int64_t i = 0; i < expected->n; i++)
        if (!mask->bytes[i / n])
            set_number(expected, i, 0);
    RUN(rg_masked_linear, expect_output(expected), make_input(x),
        make_input(one_in(2) ? mask : convert_array(mask, RG_INT64)), make_input(weight),
        make_input(bias));
    verify_tensors();
}

static double compute_logprob(const array *q, int64_t i, const array *k, int64_t j, double min_prob)
{
    double dot = 0, qq = 0, kk = 0;
    for (int64_t c = 0; c < q->row; c++) {
        const double a = get_number(q, i * q->row + c), b = get_number(k, j * q->row + c);
        dot += a * b;
        qq += a * a;
        kk += b * b;
    }
    return log(fmin(fmax((1 - (qq * kk > 0 ? dot / sqrt(qq * kk) : 0)) / 2, min_prob), 1));
}

static void boundary_logprobs(void)
{
    const rg_dtype type = random_product_type();
    const array *offsets = random_offsets(200);
    const int64_t total = get_last(offsets) + ONE_OF(0, 3), d = 1 + random_size(40);
    const int64_t feature_count = one_in(2) ? d : 1 + random_size(40);
    array *hidden = random_eighths(type, SHAPE(total, d));
    if (total > 0)
        copy_row(hidden, random_between(0, total - 1), zeros(type, SHAPE(d)), 0, d);
    const array *wq = random_eighths(type, SHAPE(feature_count, d)),
                *wk = random_eighths(type, SHAPE(feature_count, d));
    const int64_t lookahead = ONE_OF(0, 0, 0, 1, 3);
    const array *previous =
        lookahead || one_in(2) ? NULL : random_eighths(type, SHAPE(offsets->n - 1, d));
    const rg_logprob_options options = {sizeof options, lookahead, one_in(2) ? 5e-4 : 0.3,
                                        make_input(previous)};

    const array *q = compute_product(hidden, wq, NULL), *k = compute_product(hidden, wk, NULL);
    const array *previous_q = previous ? compute_product(previous, wq, NULL) : NULL;
    array *expected = zeros(type, SHAPE(total));
    fill_array(expected, VECTOR(type, no_boundary_logprob));
    expected->tolerance = (type == RG_FLOAT32 ? 1e-6 : 1e-14) / options.min_prob;
    for (int64_t b = 0; b + 1 < offsets->n; b++) {
        const int64_t start = offsets->ints[b], end = offsets->ints[b + 1];
        for (int64_t t = start + 1; t < end - lookahead; t++)
            set_number(
                expected, t,
                compute_logprob(q, lookahead ? t : t - 1, k, t + lookahead, options.min_prob));
        if (start < end)
            set_number(expected, start,
                       previous_q ? compute_logprob(previous_q, b, k, start, options.min_prob) : 0);
    }
    RUN(rg_boundary_logprobs, expect_output(expected), make_input(hidden),
        make_integer_input(offsets), make_input(wq), make_input(wk), &options);
    verify_tensors();
}

/* Rounding can take a cosine past 1, whose logarithm here would be NaN. */
static void cosine_of_parallel_vectors_stays_in_range(void)
{
    enum { D = 24, BATCH = 20 };
    array *hidden = zeros(RG_FLOAT32, SHAPE(3 * BATCH, D)),
          *identity = zeros(RG_FLOAT32, SHAPE(D, D));
    for (int64_t i = 0; i < hidden->n; i++) {
        const int64_t position = i / D % 3;
        set_number(hidden, i,
                   position ? get_number(hidden, i - D) * (position == 1 ? 1 : -1)
                            : 1 + 49 * random_fraction());
    }
    for (int64_t i = 0; i < D; i++)
        set_number(identity, i * D + i, 1);
    array *logprobs = zeros(RG_FLOAT32, SHAPE(3 * BATCH));
    const rg_tensor *out = make_output(logprobs);
    RUN(rg_boundary_logprobs, out, make_input(hidden),
        make_input(compute_offsets(random_ints(SHAPE(BATCH), 3, 3), 0)), make_input(identity),
        make_input(identity), NULL);
    *logprobs = *read_tensor(out);
    const double low[] = {0, log(0.99e-7), -1e-5}, high[] = {0, log(1e-5), 0};
    for (int64_t i = 0; i < logprobs->n; i++)
        assert_true(get_number(logprobs, i) >= low[i % 3] &&
                    get_number(logprobs, i) <= high[i % 3]);
    verify_tensors();
}

/* The squared norms overflow or underflow at most of these scales, and the two vectors may have
 * different ones. */
static void cosine_is_scale_invariant(void)
{
    const rg_dtype type = random_product_type();
    const int max_exponent = type == RG_FLOAT32 ? 120 : 1015;
    const int64_t d = ONE_OF(2, 5, 40), total = 24;
    const array *unscaled = random_eighths(type, SHAPE(total, d));
    array *hidden = zeros(type, unscaled->shape), *identity = zeros(type, SHAPE(d, d));
    array *expected = zeros(type, SHAPE(total));
    for (int64_t t = 0; t < total; t++) {
        const int exponent = (int)(one_in(3) ? ONE_OF(-1, 0, 1) * max_exponent
                                             : random_between(-max_exponent, max_exponent));
        for (int64_t i = t * d; i < (t + 1) * d; i++)
            set_number(hidden, i, ldexp(get_number(unscaled, i), exponent));
        if (t > 0)
            set_number(expected, t, compute_logprob(unscaled, t - 1, unscaled, t, 0.01));
    }
    for (int64_t i = 0; i < d; i++)
        set_number(identity, i * d + i, 1);
    expected->tolerance = type == RG_FLOAT32 ? 1e-4 : 1e-12;
    const rg_logprob_options options = {sizeof options, 0, 0.01, NULL};
    RUN(rg_boundary_logprobs, expect_output(expected), make_input(hidden),
        make_input(INTS(0, total)), make_input(identity), make_input(identity), &options);
    verify_tensors();
}

static void chunk_offsets(void)
{
    const array *offsets = random_offsets(get_row_limit(SCALAR));
    const array *mask = random_mask(SHAPE(get_last(offsets) + ONE_OF(0, 5)));
    array *chunks = zeros(RG_INT64, SHAPE(mask->n + 1)),
          *sequences = zeros(RG_INT64, offsets->shape);
    int64_t count = 0;
    for (int64_t b = 0; b + 1 < offsets->n; b++) {
        for (int64_t t = offsets->ints[b]; t < offsets->ints[b + 1]; t++)
            if (t == offsets->ints[b] || mask->bytes[t])
                chunks->ints[count++] = t;
        sequences->ints[b + 1] = count;
    }
    chunks->ints[count] = get_last(offsets);
    RUN(rg_chunk_offsets, MAYBE(expect_offsets(slice_prefix(chunks, count + 1))),
        MAYBE(expect_output(to_random_index_type(sequences))), MAYBE(expect_count(count)),
        make_input(mask), make_integer_input(offsets));
    verify_tensors();
}

static void segment_ema(void)
{
    const rg_dtype type = random_product_type();
    const shape rest = random_row_shape();
    const array *offsets = random_offsets(get_row_limit(rest) / 2);
    const int64_t total = get_last(offsets) + ONE_OF(0, 3), size = count_elements(rest);
    const array *values = random_numbers(type, concat_shapes(SHAPE(total), rest), false);
    const array *initial =
        one_in(2) ? NULL : random_numbers(type, concat_shapes(SHAPE(offsets->n - 1), rest), false);
    array *p = zeros(type, SHAPE(total)), *expected = zeros(type, values->shape);
    for (int64_t t = 0; t < total; t++)
        set_number(p, t, one_in(8) ? (double)random_between(0, 1) : random_fraction());
    for (int64_t i = 0; i < (offsets->n - 1) * size; i++) {
        double y = initial ? get_number(initial, i) : 0;
        for (int64_t t = offsets->ints[i / size]; t < offsets->ints[i / size + 1]; t++) {
            const double weight = get_number(p, t), x = get_number(values, t * size + i % size);
            y = round_to_type(type, round_to_type(type, weight * x) +
                                        round_to_type(type, round_to_type(type, 1 - weight) * y));
            set_number(expected, t * size + i % size, y);
        }
    }
    RUN(rg_segment_ema, expect_output(expected), make_input(values), make_input(p),
        make_integer_input(offsets), make_input(initial));
    verify_tensors();
}

/* clang-format off */
TEST_MAIN(TEST(linear, 60, 0),
          TEST(linear_of_many_blocks, 2, LARGE),
          TEST(linear_of_few_rows_or_columns, 24, DENSE),
          TEST(masked_linear, 60, 0),
          TEST(boundary_logprobs, 60, 0),
          TEST(cosine_of_parallel_vectors_stays_in_range, 4, 0),
          TEST(cosine_is_scale_invariant, 24, 0),
          TEST(chunk_offsets, 150, 0),
          TEST(segment_ema, 100, 0))
/* clang-format on */
