/* Comparisons, logical operations on masks, where and masked_fill. */
#include "support/harness.h"

#include <pthread.h>

static shape random_output_shape(void)
{
    const int rank = (int)(one_in(10) ? random_between(5, 8) : random_between(0, 4));
    return random_shape(rank, get_row_limit(SCALAR));
}

static shape random_input_shape(shape output)
{
    return one_in(2) ? output : random_broadcast_shape(output);
}

/* A mask of any integer type. In a wide type, the low byte of a true element may be zero. */
static array *random_integer_mask(shape s)
{
    array *bytes = random_mask(s);
    if (one_in(2))
        return bytes;
    array *mask = zeros(random_integer_type(), s);
    for (int64_t i = 0; i < mask->n; i++)
        set_bits(mask, i,
                 (uint64_t)(bytes->bytes[i] != 0)
                     << random_between(0, 8 * get_element_size(mask->type) - 1));
    return mask;
}

static bool is_selected(const array *mask, shape output, int64_t i)
{
    return get_bits(mask, get_broadcast_index(mask->shape, output, i)) != 0;
}

/* Elements drawn from a few values, so that many are equal: the ends of the type's range, both
 * zeros, infinities, NaN, subnormals, and their neighbours. */
static array *random_comparands(rg_dtype type, shape s)
{
    array *x = random_array(type, s);
    const uint64_t sign = (uint64_t)1 << (8 * get_element_size(type) - 1);
    for (int64_t i = 0; i < x->n; i++) {
        if (one_in(4))
            continue;
        if (is_float(type) && one_in(2))
            set_number(
                x, i,
                (const double[]){INFINITY, -INFINITY, NAN, 0.1, -2.5, 3}[random_between(0, 5)]);
        else
            set_bits(x, i,
                     (one_in(2) ? sign : 0) +
                         (uint64_t)ONE_OF(0, 0, 1, 2, 3, -1, -2, -3, -512, -513, 1024, 1025));
    }
    return x;
}

/* -1, 0 or 1; 2 if unordered. */
static int order_doubles(double a, double b)
{
    return a < b ? -1 : a > b ? 1 : a == b ? 0 : 2;
}

static int order_integers(bool is_a_negative, uint64_t a, bool is_b_negative, uint64_t b)
{
    return is_a_negative != is_b_negative ? is_b_negative - is_a_negative : (a > b) - (a < b);
}

static uint64_t get_integer_bits(const array *x, int64_t i)
{
    return x->type == RG_BOOL ? get_bits(x, i) != 0 : (uint64_t)get_int(x, i);
}

static bool is_negative(const array *x, int64_t i)
{
    return is_signed(x->type) && get_int(x, i) < 0;
}

static bool satisfies(int order, rg_comparison op)
{
    const bool results[] = {
        order == -1, order <= 0, order == 0, order != 0, order == 0 || order == 1, order == 1};
    return results[op];
}

static rg_comparison random_comparison(void)
{
    return (rg_comparison)random_between(RG_COMPARE_LESS, RG_COMPARE_GREATER);
}

static void compare_tensors(void)
{
    array *expected = zeros(random_mask_type(), random_output_shape());
    const array *x = random_comparands(random_type(), random_input_shape(expected->shape));
    const array *other = random_comparands(x->type, random_input_shape(expected->shape));
    const rg_comparison op = random_comparison();
    for (int64_t i = 0; i < expected->n; i++) {
        const int64_t j = get_broadcast_index(x->shape, expected->shape, i);
        const int64_t k = get_broadcast_index(other->shape, expected->shape, i);
        expected->bytes[i] = satisfies(
            is_float(x->type) ? order_doubles(get_number(x, j), get_number(other, k))
                              : order_integers(is_negative(x, j), get_integer_bits(x, j),
                                               is_negative(other, k), get_integer_bits(other, k)),
            op);
    }
    RUN(rg_compare, expect_output(expected), make_input(x), op, make_input(other), rg_int(0));
    verify_tensors();
}

/* Near zero, or near the limit of an integer type. */
static rg_scalar random_number(void)
{
    const int exponent = (int)ONE_OF(0, 0, 1, 7, 8, 15, 16, 31, 32, 53, 63, 63, 64, 64);
    const uint64_t bits =
        (exponent < 64 ? (uint64_t)1 << exponent : 0) + (uint64_t)random_between(-2, 2);
    switch (random_between(0, 4)) {
    case 0: return rg_uint(bits);
    case 1: return rg_int((int64_t)(one_in(2) ? bits : -bits));
    case 2:
        return rg_float((const double[]){INFINITY, -INFINITY, NAN, 0.1, -2.5, -0.0, 1e300,
                                         -1e-300}[random_between(0, 7)]);
    default:
        return rg_float((ldexp(1, exponent) + 0.5 * (double)random_between(-3, 3)) *
                        (one_in(2) ? 1 : -1));
    }
}

static int order_with_number(const array *x, int64_t i, rg_scalar value)
{
    const double number = value.kind == RG_SCALAR_FLOAT ? value.as.f
                          : value.kind == RG_SCALAR_INT ? (double)value.as.i
                                                        : (double)value.as.u;
    if (is_float(x->type))
        return order_doubles(get_number(x, i), round_to_type(x->type, number));
    if (value.kind == RG_SCALAR_FLOAT)
        return order_doubles(
            is_negative(x, i) ? (double)get_int(x, i) : (double)get_integer_bits(x, i), number);
    return order_integers(is_negative(x, i), get_integer_bits(x, i), number < 0, value.as.u);
}

static void compare_with_numbers(void)
{
    const array *x =
        random_comparands(random_type(), one_in(4) ? random_output_shape() : SHAPE(150));
    const rg_tensor *input = make_input(x);
    for (int trial = 0; trial < 4; trial++) {
        array *expected = zeros(RG_BOOL, x->shape);
        const rg_comparison op = random_comparison();
        const rg_scalar value = random_number();
        for (int64_t i = 0; i < x->n; i++)
            expected->bytes[i] = satisfies(order_with_number(x, i, value), op);
        RUN(rg_compare, expect_output(expected), input, op, NULL, value);
    }
    verify_tensors();
}

static void combine_and_invert_masks(void)
{
    const shape s = random_output_shape();
    const array *a = random_integer_mask(random_input_shape(s)),
                *b = random_integer_mask(random_input_shape(s));
    array *combined = zeros(random_mask_type(), s), *inverted = zeros(RG_BOOL, s);
    const rg_mask_op op = (rg_mask_op)random_between(RG_MASK_AND, RG_MASK_XOR);
    for (int64_t i = 0; i < combined->n; i++) {
        const int true_count = is_selected(a, s, i) + is_selected(b, s, i);
        combined->bytes[i] = op == RG_MASK_AND  ? true_count == 2
                             : op == RG_MASK_OR ? true_count > 0
                                                : true_count == 1;
        inverted->bytes[i] = !is_selected(a, s, i);
    }
    RUN(rg_combine_masks, expect_output(combined), make_input(a), op, make_input(b));
    RUN(rg_invert_mask, expect_output(inverted), make_input(a));
    verify_tensors();
}

static void where(void)
{
    array *expected = zeros(random_type(), random_output_shape());
    const array *mask = random_integer_mask(random_input_shape(expected->shape)), *sources[2];
    const rg_tensor *tensors[2];
    rg_scalar values[2];
    for (int side = 0; side < 2; side++) {
        const bool is_number = one_in(3);
        sources[side] = is_number
                            ? reshape_array(random_fill_value(expected->type), SCALAR)
                            : random_array(expected->type, random_input_shape(expected->shape));
        tensors[side] = is_number ? NULL : make_input(sources[side]);
        values[side] = is_number ? to_scalar(sources[side]) : rg_float(0.5);
    }
    for (int64_t i = 0; i < expected->n; i++) {
        const array *source = sources[!is_selected(mask, expected->shape, i)];
        copy_row(expected, i, source, get_broadcast_index(source->shape, expected->shape, i), 1);
    }
    RUN(rg_where, expect_output(expected), make_input(mask), tensors[0], values[0], tensors[1],
        values[1]);
    verify_tensors();
}

static void masked_fill(void)
{
    array *x = random_array(random_type(), random_output_shape());
    const array *mask = random_integer_mask(random_input_shape(x->shape)),
                *value = random_fill_value(x->type);
    RUN(rg_masked_fill, make_in_place(x), make_input(mask), to_scalar(value));
    for (int64_t i = 0; i < x->n; i++) {
        if (is_selected(mask, x->shape, i))
            copy_row(x, i, value, 0, 1);
    }
    verify_tensors();
}

typedef struct {
    array *target;
    const array *mask;
    int parity, failure_count;
} fill_thread;

/* Fills the elements of one parity, and counts the fills that the other thread has undone. */
static void *fill_repeatedly(void *argument)
{
    fill_thread *thread = argument;
    const int64_t length = thread->target->n;
    const rg_tensor x = rg_vector(thread->target->bytes, thread->target->type, length);
    const rg_tensor mask = rg_vector(thread->mask->bytes + thread->parity, RG_BOOL, length);
    for (int iteration = 0; iteration < 2000; iteration++) {
        thread->failure_count +=
            rg_masked_fill(ctx, &x, &mask, rg_int(iteration % 100), NULL) != RG_OK;
        for (int64_t i = thread->parity; i < length; i += 2)
            thread->failure_count += get_int(thread->target, i) != iteration % 100;
    }
    return NULL;
}

static void masked_fill_keeps_disjoint_updates(void)
{
    array *mask = zeros(RG_BOOL, SHAPE(513));
    for (int64_t i = 0; i < mask->n; i += 2)
        mask->bytes[i] = 1;
    for (rg_dtype type = RG_INT8; type <= RG_INT64; type++) {
        array *target = zeros(type, SHAPE(mask->n - 1));
        fill_thread threads[] = {{target, mask, 0, 0}, {target, mask, 1, 0}};
        pthread_t worker;
        assert_int_equal(pthread_create(&worker, NULL, fill_repeatedly, &threads[1]), 0);
        fill_repeatedly(&threads[0]);
        assert_int_equal(pthread_join(worker, NULL), 0);
        assert_int_equal(threads[0].failure_count + threads[1].failure_count, 0);
    }
}

static void large_where(void)
{
    const array *x = make_distinct_floats(SHAPE(count_streamed_rows(SCALAR))),
                *mask = random_mask(x->shape);
    array *expected = clone_array(x);
    for (int64_t i = 0; i < x->n; i++) {
        if (!mask->bytes[i])
            set_bits(expected, i, 0);
    }
    RUN(rg_where, expect_output(expected), make_input(mask), make_input(x), rg_int(0), NULL,
        rg_int(0));
    verify_tensors();
}

static void each_call_is_one_launch(void)
{
    const shape s = SHAPE(33, 67);
    const rg_tensor *x = make_input(zeros(RG_FLOAT32, s)),
                    *row = make_input(zeros(RG_FLOAT32, SHAPE(67)));
    const rg_tensor *mask = make_input(zeros(RG_BOOL, s)),
                    *mask_out = make_output(zeros(RG_BOOL, s));
    const rg_tensor *out = make_output(zeros(RG_FLOAT32, s));
    const rg_tensor transposed = rg_tensor_transpose(x, 0, 1);
    EXPECT_LAUNCHES(1, 0, rg_compare, mask_out, x, RG_COMPARE_LESS, NULL, rg_int(1));
    EXPECT_LAUNCHES(1, 0, rg_compare, mask_out, x, RG_COMPARE_LESS, row, rg_int(0));
    EXPECT_LAUNCHES(1, 0, rg_combine_masks, mask_out, mask, RG_MASK_OR, mask);
    EXPECT_LAUNCHES(1, 0, rg_invert_mask, mask_out, mask);
    EXPECT_LAUNCHES(1, 0, rg_where, out, mask, x, rg_int(0), row, rg_int(0));
    EXPECT_LAUNCHES(1, 0, rg_masked_fill, out, mask, rg_int(1));
    EXPECT_LAUNCHES(1, 0, rg_copy, out, row);
    EXPECT_LAUNCHES(1, 0, rg_cast, mask_out, x);
    const rg_tensor *transposed_out = make_output(zeros(RG_FLOAT32, SHAPE(67, 33)));
    EXPECT_LAUNCHES(1, 0, rg_copy, transposed_out, &transposed);
}

/* clang-format off */
TEST_MAIN(TEST(compare_tensors, 200, 0),
          TEST(compare_with_numbers, 400, 0),
          TEST(combine_and_invert_masks, 100, 0),
          TEST(where, 160, 0),
          TEST(masked_fill, 160, 0),
          TEST(masked_fill_keeps_disjoint_updates, 1, HOST_ONLY | DEFAULT_TASKS | LARGE),
          TEST(large_where, 1, STREAMED | DENSE),
          TEST(each_call_is_one_launch, 1, COUNTS_LAUNCHES))
/* clang-format on */
