/* Views, storage, copy, cast and fill. */
#include "support/harness.h"

static shape random_tensor_shape(void)
{
    return random_shape(
        one_in(10) ? (int)random_between(5, RG_MAX_RANK) : (int)random_between(0, 4), 20000);
}

/* On a device context a copy may be a plain transfer, so it need launch nothing. */
static void copy(void)
{
    const shape s = random_tensor_shape();
    const array *x = random_array(random_type(), random_broadcast_shape(s));
    array *expected = zeros(x->type, s);
    for (int64_t i = 0; i < expected->n; i++)
        copy_row(expected, i, x, get_broadcast_index(x->shape, s, i), 1);
    RUN(rg_copy, expect_output(expected), make_input(x));
    verify_tensors();
}

static void copy_between_views_with_the_same_gaps(void)
{
    float source[7] = {0, 1, 2, 3, 4, 5, 6}, target[7] = {-1, -1, -1, -1, -1, -1, -1};
    rg_tensor x = rg_vector(source, RG_FLOAT32, 3), out = rg_vector(target, RG_FLOAT32, 3);
    x.strides[0] = out.strides[0] = 3;
    RUN(rg_copy, &out, &x);
    assert_memory_equal(target, ((float[]){0, -1, -1, 3, -1, -1, 6}), sizeof target);
}

static void fill(void)
{
    array *expected = zeros(random_type(), random_tensor_shape());
    const array *value = random_fill_value(expected->type);
    fill_array(expected, value);
    RUN(rg_fill, expect_output(expected), to_scalar(value));
    verify_tensors();
}

static void fill_values_convert_exactly(void)
{
    const struct {
        rg_dtype type;
        rg_scalar value;
        uint64_t bits;
    } cases[] = {
        {RG_INT64, rg_int(INT64_MAX - 2), INT64_MAX - 2},
        {RG_INT64, rg_float(-0x1p63), (uint64_t)INT64_MIN},
        {RG_UINT64, rg_uint(UINT64_MAX), UINT64_MAX},
        {RG_INT8, rg_uint(127), 127},
        {RG_INT32, rg_float(-100), (uint32_t)-100},
        {RG_BOOL, rg_float(1), 1},
        {RG_FLOAT32, rg_int(16777217), 0x4b800000},
        {RG_FLOAT32, rg_float(-0.0), 0x80000000},
        {RG_FLOAT16, rg_float(-INFINITY), 0xfc00},
        {RG_FLOAT16, rg_float(1 + 0x1p-11 + 0x1p-40), 0x3c01}, /* rounded once, not twice */
        {RG_BFLOAT16, rg_float(0.1), 0x3dcd},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        array *expected = zeros(cases[i].type, SHAPE(1));
        set_bits(expected, 0, cases[i].bits);
        RUN(rg_fill, expect_output(expected), cases[i].value);
        verify_tensors();
    }
}

/* An integer as a double that rounds to any narrower float as the integer itself does. */
static double convert_with_sticky_bit(const array *x, int64_t i)
{
    const bool negative = is_signed(x->type) && get_int(x, i) < 0;
    uint64_t magnitude = negative ? -(uint64_t)get_int(x, i) : get_bits(x, i);
    if (magnitude >> 53 && magnitude & 0x7ff)
        magnitude = (magnitude & ~(uint64_t)0x7ff) | 0x800;
    return negative ? -(double)magnitude : (double)magnitude;
}

static bool is_convertible(const array *x, int64_t i, rg_dtype target_type)
{
    if (target_type == RG_BOOL || is_float(target_type))
        return true;
    const double limit = ldexp(1, 8 * get_element_size(target_type) - is_signed(target_type)),
                 truncated = trunc(get_number(x, i));
    if (is_float(x->type))
        return truncated < limit && truncated >= (is_signed(target_type) ? -limit : 0);
    if (x->type == RG_UINT64 && get_int(x, i) < 0)
        return target_type == RG_UINT64;
    return can_represent(target_type, get_int(x, i));
}

/* Any bits, and values on either side of each integer type's limits and each float type's ties. */
static array *random_cast_input(void)
{
    array *x = random_array(random_type(), random_shape((int)random_between(0, 3), 3000));
    for (int64_t i = 0; i < x->n && x->type != RG_BOOL; i++) {
        const uint64_t power = (uint64_t)1 << random_between(0, 63);
        const uint64_t boundary =
            power + (power >> ONE_OF(8, 11, 24, 63)) + (uint64_t)random_between(-1, 1);
        if (one_in(2) && is_float(x->type))
            set_number(x, i, ((double)boundary + 0.5 * one_in(4)) * (one_in(2) ? 1 : -1));
        else if (one_in(2))
            set_bits(x, i, one_in(2) ? boundary : -boundary);
    }
    return x;
}

static void cast(void)
{
    array *x = random_cast_input(), *expected = zeros(random_type(), x->shape);
    for (int64_t i = 0; i < x->n; i++) {
        if (!is_convertible(x, i, expected->type))
            set_bits(x, i, 0);
        if (expected->type == RG_BOOL)
            set_bits(expected, i, get_number(x, i) != 0);
        else if (is_float(x->type) && !is_float(expected->type))
            set_number(expected, i, trunc(get_number(x, i)));
        else if (is_float(x->type) || expected->type == RG_FLOAT64)
            set_number(expected, i, get_number(x, i));
        else if (is_float(expected->type))
            set_number(expected, i, convert_with_sticky_bit(x, i));
        else
            set_bits(expected, i, (uint64_t)get_int(x, i));
    }
    expected->any_nan = true;
    RUN(rg_cast, expect_output(expected), make_input(x));
    verify_tensors();
}

static void cast_rejects_one_value_that_does_not_fit(void)
{
    const array *source = random_cast_input();
    const array *out = zeros(random_integer_type(), source->shape);
    array *x = zeros(source->type, source->shape);
    for (int64_t attempt = 0; attempt < x->n; attempt++) {
        const int64_t i = random_between(0, x->n - 1);
        if (is_convertible(source, i, out->type))
            continue;
        copy_row(x, i, source, i, 1);
        REJECTED(RG_ERROR_VALUE, "fit", rg_cast, make_output(out), make_input(x));
        return;
    }
}

/* Hardware conversions treat NaN payloads differently from rg_cast, which must not show. */
static void cast_of_float16_has_fixed_bits(void)
{
    array *halves = zeros(RG_FLOAT16, SHAPE(65536)), *floats = zeros(RG_FLOAT32, halves->shape);
    array *narrowed = zeros(RG_FLOAT16, halves->shape);
    for (int64_t i = 0; i < halves->n; i++) {
        const uint64_t bits = (uint64_t)i, sign = bits & 0x8000;
        const bool is_nan = (bits & 0x7fff) > 0x7c00;
        set_bits(halves, i, bits);
        set_bits(narrowed, i, is_nan ? sign | 0x7e00 : bits);
        if (is_nan)
            set_bits(floats, i, sign << 16 | 0x7f800000 | (bits & 0x3ff) << 13);
        else
            set_number(floats, i, get_number(halves, i));
    }
    RUN(rg_cast, expect_output(floats), make_input(halves));
    RUN(rg_cast, expect_output(narrowed), make_input(floats));
    verify_tensors();
}

/* The floats at and beside the midpoint of each two adjacent float16 values. */
static void cast_to_float16_rounds_ties_to_even(void)
{
    array *x = zeros(RG_FLOAT32, SHAPE(0x7bff, 3)), *expected = zeros(RG_FLOAT16, x->shape);
    array *neighbours = zeros(RG_FLOAT16, SHAPE(2));
    for (int64_t i = 0; i < x->n; i++) {
        const uint64_t below = (uint64_t)i / 3, side = (uint64_t)i % 3;
        set_bits(neighbours, 0, below);
        set_bits(neighbours, 1, below + 1);
        set_number(x, i, (get_number(neighbours, 0) + get_number(neighbours, 1)) / 2);
        set_bits(x, i, get_bits(x, i) + side - 1);
        set_bits(expected, i, below + (side == 1 ? below % 2 : side / 2));
    }
    RUN(rg_cast, expect_output(expected), make_input(x));
    verify_tensors();
}

/* Planes of several tiles, whose sides are or are not whole vectors, and planes of few channels. */
static void transpose(void)
{
    const int64_t unit = ONE_OF(1, 16), plane_count = ONE_OF(1, 1, 3);
    int64_t rows = unit * random_between(1, 150 / unit),
            columns = unit * random_between(1, 150 / unit);
    if (one_in(3))
        *(one_in(2) ? &rows : &columns) = random_between(2, 5);
    const array *x = random_array(random_type(), SHAPE(plane_count, rows, columns));
    array *expected = zeros(x->type, SHAPE(plane_count, columns, rows));
    for (int64_t i = 0; i < x->n; i++)
        copy_row(expected, i - i % x->row + i % columns * rows + i % x->row / columns, x, i, 1);
    const rg_tensor transposed = rg_tensor_transpose(make_input(x), 1, 2);
    RUN(rg_copy, expect_output(expected), &transposed);
    verify_tensors();
}

typedef struct {
    int32_t *spare_element;
    int32_t update_count;
} concurrent_writer;

/* Stands for another thread, which updates a spare row after each parallel launch of the call. */
static void run_tasks_and_update(void *user, int count, void (*work)(void *, int), void *argument)
{
    concurrent_writer *writer = user;
    for (int i = 0; i < count; i++)
        work(argument, i);
    ++*writer->spare_element;
    writer->update_count++;
}

static void strided_output_keeps_updates_of_spare_rows(void)
{
    enum { CAPACITY = 5000 };
    int32_t(*pairs)[2] = allocate_scratch(CAPACITY * sizeof *pairs);
    concurrent_writer writer = {&pairs[CAPACITY - 1][0], 0};
    rg_context *pooled = create_context((rg_context_options){.size = sizeof(rg_context_options),
                                                             .selector = "host",
                                                             .threads = 2,
                                                             .task_bytes = 1024,
                                                             .parallel_for = run_tasks_and_update,
                                                             .user = &writer});
    const rg_tensor matrix = rg_matrix(pairs, RG_INT32, CAPACITY, 2),
                    out = rg_tensor_select(&matrix, 1, 0);
    expect_ok(rg_nonzero(pooled, &out, NULL, make_input(BOOLS(0, 1, 0, 1)), &last_error),
              "rg_nonzero");
    assert_true(pairs[0][0] == 1 && pairs[1][0] == 3 && pairs[2][0] == 0);
    assert_true(writer.update_count > 0);
    assert_int_equal(*writer.spare_element, writer.update_count);
    verify_tensors();
}

static void upload_starts_where_the_view_starts(void)
{
    const array *x = random_array(random_type(), random_tensor_shape());
    rg_tensor copy;
    RUN(rg_to_device, &copy, make_input(x));
    assert_true(rg_tensor_is_contiguous(&copy));
    assert_int_equal(rg_tensor_on_device(&copy), current->placement != ON_HOST);
    RUN(rg_copy, expect_output(x), &copy);
    rg_tensor_free(&copy); /* with the copy perhaps still queued */
    assert_true(!copy.data && !copy.buffer);
    verify_tensors();
}

static void views_slice_and_reshape(void)
{
    const array *x = reshape_array(INTS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), SHAPE(3, 4));
    const rg_tensor *parent = make_input(x);
    const rg_tensor middle = rg_tensor_slice(parent, 1, 1, 3);
    const rg_tensor start = rg_tensor_reshape(parent, 2, (int64_t[]){2, 3});
    assert_int_equal(rg_tensor_elements(&middle), 6);
    assert_false(rg_tensor_is_contiguous(&middle));
    RUN(rg_copy, expect_output(reshape_array(INTS(1, 2, 5, 6, 9, 10), SHAPE(3, 2))), &middle);
    RUN(rg_copy, expect_output(reshape_array(x, SHAPE(2, 3))), &start);
    verify_tensors();

    const rg_tensor bad[] = {
        rg_tensor_slice(parent, 2, 0, 1),
        rg_tensor_slice(parent, 0, 2, 4),
        rg_tensor_slice(parent, 0, 2, 1),
        rg_tensor_reshape(parent, 1, (int64_t[]){13}),
        rg_tensor_reshape(&middle, 1, (int64_t[]){6}),
        rg_tensor_host(x->bytes, RG_INT64, RG_MAX_RANK + 1, (int64_t[RG_MAX_RANK + 1]){0}),
        rg_vector(x->bytes, RG_INT64, -1),
        rg_vector(NULL, RG_INT64, 1),
        rg_vector(x->bytes + 1, RG_INT64, 1),
        rg_matrix(x->bytes, RG_INT64, INT64_MAX / 2, 4),
    };
    for (int i = 0; i < COUNT_OF(bad); i++)
        REJECTED(RG_ERROR_VALUE, "out", rg_fill, &bad[i], rg_int(0));
}

static void views_stay_inside_their_buffer(void)
{
    rg_tensor t;
    RUN(rg_tensor_alloc, &t, RG_INT32, 1, (int64_t[]){10});
    rg_tensor longer = t, shifted = t, reversed = t;
    longer.shape[0] = 11;
    shifted.offset = 4;
    reversed.strides[0] = -1;
    REJECTED(RG_ERROR_VALUE, "out", rg_fill, &longer, rg_int(0));
    REJECTED(RG_ERROR_VALUE, "out", rg_fill, &shifted, rg_int(0));
    REJECTED(RG_ERROR_VALUE, "out", rg_fill, &reversed, rg_int(0));
    rg_tensor_free(&t);
    rg_tensor_free(&t);
    rg_tensor_free(NULL);
    REJECTED(RG_ERROR_VALUE, "-3", rg_tensor_alloc, &t, RG_INT32, 1, (int64_t[]){-3});
    REJECTED(RG_ERROR_VALUE, "", rg_tensor_alloc, &t, RG_INT32, 2, (int64_t[]){INT64_MAX, 2});
}

static void types_have_sizes_and_names(void)
{
    for (rg_dtype type = 0; type < RG_DTYPE_COUNT; type++)
        assert_int_equal(rg_dtype_size(type), get_element_size(type));
    assert_string_equal(rg_dtype_name(RG_BFLOAT16), "bfloat16");
    assert_string_equal(rg_dtype_name(RG_UINT64), "uint64");
    assert_string_equal(rg_dtype_name(RG_DTYPE_COUNT), "unknown");
    assert_int_equal(rg_dtype_size(RG_DTYPE_COUNT), 0);
}

static void large_copy_and_fill(void)
{
    const array *x = make_distinct_floats(SHAPE(count_streamed_rows(SCALAR)));
    array *filled = zeros(RG_FLOAT32, x->shape);
    fill_array(filled, FLOATS(1.5));
    RUN(rg_copy, expect_output(x), make_input(x));
    RUN(rg_fill, expect_output(filled), rg_float(1.5));
    verify_tensors();
}

static void check_large_transpose(int64_t rows, int64_t columns)
{
    const array *x = make_distinct_floats(SHAPE(rows, columns));
    array *expected = zeros(RG_FLOAT32, SHAPE(columns, rows));
    for (int64_t i = 0; i < x->n; i++)
        set_bits(expected, i % columns * rows + i / columns, get_bits(x, i));
    rg_tensor transposed = *make_input(x);
    transposed.shape[0] = transposed.strides[1] = columns;
    transposed.shape[1] = rows;
    transposed.strides[0] = 1;
    RUN(rg_copy, expect_output(expected), &transposed);
    verify_tensors();
}

/* Only rows of whole cache lines can be streamed. */
static void large_transpose(void)
{
    check_large_transpose(2304, 2048);
    check_large_transpose(2231, 2111);
}

static void copy_past_two_to_the_31(void)
{
    const rg_tensor x =
        make_huge_vector(INTS(5, INT32_MAX, 0x1p31, HUGE_LENGTH - 3), VECTOR(RG_UINT8, 1, 2, 3, 4));
    const rg_tensor out = make_huge_vector(INTS(0), VECTOR(RG_UINT8, 9));
    RUN(rg_copy, &out, &x);
    assert_true(memcmp(out.data, x.data, (size_t)HUGE_LENGTH) == 0);
    RUN(rg_fill, &out, rg_int(7));
    assert_int_equal(((const unsigned char *)out.data)[HUGE_LENGTH - 1], 7);
}

/* clang-format off */
TEST_MAIN(TEST(copy, 300, NO_KERNELS),
          TEST(copy_between_views_with_the_same_gaps, 1, NO_KERNELS),
          TEST(fill, 100, 0),
          TEST(fill_values_convert_exactly, 1, 0),
          TEST(cast, 600, 0),
          TEST(cast_rejects_one_value_that_does_not_fit, 200, 0),
          TEST(cast_of_float16_has_fixed_bits, 1, DENSE | LARGE),
          TEST(cast_to_float16_rounds_ties_to_even, 1, DENSE | LARGE),
          TEST(transpose, 120, DENSE | NO_KERNELS),
          TEST(strided_output_keeps_updates_of_spare_rows, 1, HOST_ONLY | ONCE | NO_KERNELS),
          TEST(upload_starts_where_the_view_starts, 60, NO_KERNELS),
          TEST(views_slice_and_reshape, 1, DENSE | NO_KERNELS),
          TEST(views_stay_inside_their_buffer, 1, NO_KERNELS),
          TEST(types_have_sizes_and_names, 1, ONCE | NO_KERNELS),
          TEST(large_copy_and_fill, 2, STREAMED),
          TEST(large_transpose, 1, STREAMED | DENSE | NO_KERNELS),
          TEST(copy_past_two_to_the_31, 1, HUGE_OPT_IN | DEFAULT_TASKS | DENSE))
/* clang-format on */
