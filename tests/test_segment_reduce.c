/* Reductions of each sequence of a packed batch. */
#include "cl/common/numeric.h"
#include "support/harness.h"
#include "support/large.h"

enum { SUM_BLOCK = 256 };

/* The documented order, for one column of `count` rows that start at element `first`. */
static double sum_in_order(const array *values, int64_t first, int64_t count, rg_dtype sum_type)
{
    int64_t block_count = (count + SUM_BLOCK - 1) / SUM_BLOCK;
    double *sums = allocate_scratch(block_count * (int64_t)sizeof *sums);
    for (int64_t i = 0; i < count; i++) {
        const double x = get_number(values, first + i * values->row);
        sums[i / SUM_BLOCK] = i % SUM_BLOCK ? round_to_type(sum_type, sums[i / SUM_BLOCK] + x) : x;
    }
    for (; block_count > 1; block_count = (block_count + 1) / 2)
        for (int64_t i = 0; i < block_count; i += 2)
            sums[i / 2] =
                i + 1 < block_count ? round_to_type(sum_type, sums[i] + sums[i + 1]) : sums[i];
    return sums[0];
}

/* Any values; for a sum of integers, those whose sums fit 64 bits. */
static array *random_values(rg_dtype type, shape s, rg_reduction op)
{
    if (op >= RG_REDUCE_FIRST)
        return random_array(type, s);
    array *values = random_numbers(type, s, one_in(4));
    for (int64_t i = 0; op == RG_REDUCE_SUM && i < values->n; i++) {
        if (type == RG_INT64)
            values->ints[i] /= 1 << 20;
        else if (type == RG_UINT64)
            set_bits(values, i, get_bits(values, i) >> 20);
    }
    return values;
}

static void check_segment_reduce(const array *offsets, shape rest, rg_reduction op)
{
    const rg_dtype type = op == RG_REDUCE_MEAN ? random_float_type() : random_type();
    const rg_dtype sum_type = type == RG_FLOAT64 ? RG_FLOAT64 : RG_FLOAT32;
    const bool is_integer_sum = op == RG_REDUCE_SUM && !is_float(type);
    const rg_dtype out_type = !is_integer_sum                      ? type
                              : is_signed(type) || type == RG_BOOL ? RG_INT64
                                                                   : RG_UINT64;
    const array *values =
        random_values(type, concat_shapes(SHAPE(get_last(offsets) + ONE_OF(0, 2)), rest), op);
    const array *empty = random_fill_value(out_type), *lengths = compute_lengths(offsets);
    array *expected = zeros(out_type, concat_shapes(lengths->shape, rest));
    expected->any_nan = op < RG_REDUCE_FIRST;
    for (int64_t i = 0; i < expected->n; i++) {
        const int64_t count = lengths->ints[i / expected->row];
        const int64_t first = offsets->ints[i / expected->row] * expected->row + i % expected->row;
        if (count == 0) {
            copy_row(expected, i, empty, 0, 1);
        } else if (is_integer_sum) {
            for (int64_t j = 0; j < count; j++)
                set_bits(expected, i,
                         get_bits(expected, i) +
                             (uint64_t)get_int(values, first + j * expected->row));
        } else if (op == RG_REDUCE_SUM || op == RG_REDUCE_MEAN) {
            const double sum = sum_in_order(values, first, count, sum_type);
            set_number(expected, i,
                       op == RG_REDUCE_SUM ? sum : round_to_type(sum_type, sum / (double)count));
        } else {
            copy_row(expected, i, values, first, 1);
            for (int64_t j = 1; j < count && op != RG_REDUCE_FIRST; j++)
                reduce_element(op, expected, i, values, first + j * expected->row);
        }
    }
    RUN(rg_segment_reduce, expect_output(expected), make_input(values), make_integer_input(offsets),
        op, to_scalar(empty));
    verify_tensors();
}

static void segment_reduce(void)
{
    const shape rest = random_row_shape();
    check_segment_reduce(random_offsets(get_row_limit(rest)), rest,
                         (rg_reduction)random_between(RG_REDUCE_SUM, RG_REDUCE_LAST));
}

static void segment_reduce_of_many_blocks(void)
{
    const bool has_columns = one_in(2);
    const array *lengths =
        INTS(128, 255, 256, 257, 0, 1, 513, 1025, 1792, has_columns ? 9333 : 140001);
    check_segment_reduce(compute_offsets(lengths, 77),
                         has_columns ? SHAPE(ONE_OF(3, 16, 67)) : SCALAR,
                         (rg_reduction)ONE_OF(RG_REDUCE_SUM, RG_REDUCE_MEAN, RG_REDUCE_MAX));
}

static void order_of_a_float_sum(void)
{
    /* Row by row, each 1 after 2^24 is lost; the second block's 256 of them are not. */
    array *values = zeros(RG_FLOAT32, SHAPE((int64_t)2 * SUM_BLOCK));
    fill_array(values, FLOATS(1));
    set_number(values, 0, 0x1p24);
    RUN(rg_segment_reduce, expect_output(FLOATS(0x1p24 + SUM_BLOCK)), make_input(values),
        make_input(INTS(0, 2 * SUM_BLOCK)), RG_REDUCE_SUM, rg_int(0));
    verify_tensors();
}

/* Only the whole sum must fit: in a short sequence, and in one of several blocks. */
static void integer_sums_are_exact(void)
{
    const int64_t count = ONE_OF(2, 300), column_count = ONE_OF(1, 8);
    array *values = zeros(RG_INT64, SHAPE(2 * count, column_count));
    for (int64_t i = 0; i < values->n; i++)
        values->ints[i] = i < count * column_count ? INT64_MAX : -INT64_MAX;
    const rg_tensor *offsets = make_input(INTS(0, 2 * (double)count));
    RUN(rg_segment_reduce, expect_output(zeros(RG_INT8, SHAPE(1, column_count))),
        make_input(values), offsets, RG_REDUCE_SUM, rg_int(1));
    verify_tensors();
    REJECTED(RG_ERROR_VALUE, "out sum sequence 0 int64", rg_segment_reduce,
             make_output(zeros(RG_INT64, SHAPE(1, column_count))), make_input(values),
             make_input(INTS(0, (double)count)), RG_REDUCE_SUM, rg_int(0));
    REJECTED(RG_ERROR_VALUE, "out sum sequence 0 uint64", rg_segment_reduce,
             make_output(zeros(RG_UINT64, SHAPE(1, column_count))), make_input(values),
             make_input(INTS(2 * (double)count - 1, 2 * (double)count)), RG_REDUCE_SUM, rg_int(0));
}

static void narrow_sums_fit_or_fail(void)
{
    array *ones = zeros(RG_UINT8, SHAPE(300));
    fill_array(ones, VECTOR(RG_UINT8, 1));
    RUN(rg_segment_reduce, expect_output(VECTOR(RG_UINT8, 255, 45)), make_input(ones),
        make_input(INTS(0, 255, 300)), RG_REDUCE_SUM, rg_int(0));
    RUN(rg_segment_reduce, expect_output(INTS(2, 2)), make_input(BOOLS(1, 1, 0, 1, 1)),
        make_input(INTS(0, 3, 5)), RG_REDUCE_SUM, rg_int(0));
    verify_tensors();
    REJECTED(RG_ERROR_VALUE, "out sequence 1 300 uint8", rg_segment_reduce,
             make_output(zeros(RG_UINT8, SHAPE(2))), make_input(ones), make_input(INTS(0, 0, 300)),
             RG_REDUCE_SUM, rg_int(0));
    REJECTED(RG_ERROR_VALUE, "out 2 bool", rg_segment_reduce, make_output(BOOLS(0)),
             make_input(BOOLS(1, 1)), make_input(INTS(0, 2)), RG_REDUCE_SUM, rg_int(0));
}

/* Scratch for every row of this view would need gigabytes. */
static void few_rows_of_a_huge_view(void)
{
    rg_tensor values = *make_input(reshape_array(FLOATS(1, 2), SHAPE(1, 2)));
    values.shape[0] = (int64_t)1 << 45;
    values.strides[0] = 0;
    RUN(rg_segment_reduce, expect_output(reshape_array(FLOATS(3, 6, 700, 1400), SHAPE(2, 2))),
        &values, make_input(compute_offsets(INTS(3, 700), (int64_t)1 << 40)), RG_REDUCE_SUM,
        rg_int(0));
    verify_tensors();
}

/* Means use this routine on devices whose own division is inexact, which the test machine may lack.
 */
static void long_division_rounds_correctly(void)
{
    for (int i = 0; i < 100000; i++) {
        const float sum = as_float((uint32_t)random_bits() >> (one_in(4) ? 8 : 0));
        const float count = (float)random_between(1, (int64_t)1 << random_between(0, 40));
        if (!isnan(sum))
            assert_int_equal(as_uint(rg_long_divide(sum, count)), as_uint(sum / count));
    }
}

static void reduce_past_two_to_the_31(void)
{
    const rg_tensor x =
        make_huge_vector(INTS(5, INT32_MAX, 0x1p31, HUGE_LENGTH - 3), VECTOR(RG_UINT8, 1, 2, 3, 4));
    RUN(rg_segment_reduce, expect_output(VECTOR(RG_UINT8, 6, 4)), &x,
        make_input(INTS(0, HUGE_LENGTH - 3, HUGE_LENGTH)), RG_REDUCE_SUM, rg_int(0));
    verify_tensors();
}

/* clang-format off */
TEST_MAIN(TEST(segment_reduce, 400, 0),
          TEST(segment_reduce_of_many_blocks, 16, LARGE),
          TEST(order_of_a_float_sum, 1, 0),
          TEST(integer_sums_are_exact, 16, 0),
          TEST(narrow_sums_fit_or_fail, 1, 0),
          TEST(few_rows_of_a_huge_view, 2, HOST_ONLY),
          TEST(long_division_rounds_correctly, 1, ONCE | NO_KERNELS),
          TEST(reduce_past_two_to_the_31, 1, HUGE_OPT_IN | DEFAULT_TASKS | DENSE))
/* clang-format on */
