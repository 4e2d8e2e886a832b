/* Selection by mask, and the mask state. */
#include "support/harness.h"

/* Of bytes, or sometimes of a wider integer type in which only one byte is not zero. */
static const rg_tensor *make_mask_input(const array *mask)
{
    if (!one_in(4))
        return make_input(mask);
    array *wide = zeros(random_integer_type(), mask->shape);
    for (int64_t i = 0; i < mask->n; i++)
        set_bits(wide, i,
                 (uint64_t)mask->bytes[i]
                     << 8 * random_between(0, get_element_size(wide->type) - 1));
    return make_input(wide);
}

static array *random_mask_over(shape rest)
{
    return random_mask(random_shape((int)ONE_OF(0, 1, 1, 1, 1, 2, 2, 3), get_row_limit(rest)));
}

static void masked_select(void)
{
    const shape rest = random_row_shape();
    const array *mask = random_mask_over(rest),
                *x = random_array(random_type(), concat_shapes(mask->shape, rest));
    const array *expected = take_rows(x, mask->shape.rank, find_true_positions(mask, false), NULL);
    const rg_tensor *out = MAYBE(expect_rows(expected));
    RUN(rg_masked_select, out, out && one_in(4) ? NULL : expect_count(expected->shape.dims[0]),
        make_input(x), make_mask_input(mask));
    verify_tensors();
}

static void nonzero(void)
{
    const array *mask = random_mask_over(SCALAR), *expected = find_true_positions(mask, false);
    RUN(rg_nonzero, MAYBE(expect_rows(to_random_index_type(expected))), expect_count(expected->n),
        make_mask_input(mask));
    verify_tensors();
}

static void check_mask(const rg_mask_state *state, const array *mask, bool invert)
{
    array *expected = zeros(RG_BOOL, mask->shape);
    for (int64_t i = 0; i < mask->n; i++)
        expected->bytes[i] = (mask->bytes[i] != 0) != invert;
    RUN(rg_mask_state_get_mask, expect_output(expected), state, invert);
}

static void check_get(const rg_mask_state *state, const array *mask, shape rest, bool invert)
{
    const rg_select_options options = {sizeof options, invert, false};
    const array *x = random_array(random_type(), concat_shapes(mask->shape, rest));
    const array *expected = take_rows(x, mask->shape.rank, find_true_positions(mask, invert), NULL);
    RUN(rg_selective_get, MAYBE(expect_rows(expected)), expect_count(expected->shape.dims[0]),
        state, make_input(x), &options);
}

static void check_update(const rg_mask_state *state, const array *mask, shape rest, bool invert,
                         bool add)
{
    const rg_select_options options = {sizeof options, invert, one_in(4)};
    const array *positions = find_true_positions(mask, invert);
    const shape selection = concat_shapes(SHAPE(positions->n + (options.spare_rows ? 5 : 0)), rest);
    const shape given = options.spare_rows ? selection : random_broadcast_shape(selection);
    const rg_dtype type = random_type();
    const array *x = add ? random_numbers(type, given, one_in(4)) : random_array(type, given);
    array *out = random_numbers(type, concat_shapes(mask->shape, rest), one_in(4));
    if (add)
        RUN(rg_selective_add, make_in_place(out), state, make_input(x), &options);
    else
        RUN(rg_selective_put, make_in_place(out), state, make_input(x), &options);
    const int64_t size = count_elements(rest);
    for (int64_t i = 0; i < positions->n * size; i++)
        reduce_element(add ? RG_REDUCE_SUM : RG_REDUCE_LAST, out,
                       positions->ints[i / size] * size + i % size, x,
                       get_broadcast_index(given, selection, i));
}

/* One state serves every call, and outlives the mask's contents. */
static void mask_state(void)
{
    const shape rest = random_row_shape();
    const array *mask = random_mask_over(rest);
    array *overwritten = clone_array(mask);
    const rg_tensor *source = make_output(overwritten);
    const rg_mask_state *state = create_mask_state(source);
    RUN(rg_fill, source, rg_int(1));
    fill_array(overwritten, BOOLS(1));

    check_mask(state, mask, one_in(2));
    check_get(state, mask, rest, one_in(2));
    check_update(state, mask, rest, one_in(2), false);
    check_update(state, mask, rest, one_in(2), true);
    verify_tensors();
}

static void mask_state_totals_wait_once(void)
{
    const array *mask = random_mask_over(SCALAR);
    const int64_t expected = find_true_positions(mask, false)->n;
    rg_mask_state *state = create_mask_state(make_input(mask));
    int64_t count = -1;
    bool any = !expected, all = expected != mask->n;
    RUN(rg_mask_state_count, &count, state);
    const int64_t waits = rg_context_stats(ctx).waits;
    RUN(rg_mask_state_any, &any, state);
    RUN(rg_mask_state_all, &all, state);
    assert_int_equal(rg_context_stats(ctx).waits, waits);
    assert_int_equal(count, expected);
    assert_int_equal(any, expected > 0);
    assert_int_equal(all, expected == mask->n);
    verify_tensors();
}

/* The index that the host writes is read by every kind of kernel. */
static void host_state_serves_any_context(void)
{
    const shape rest = random_row_shape();
    const array *mask = random_mask_over(rest);
    const rg_tensor host_mask =
        rg_tensor_host(mask->bytes, RG_UINT8, mask->shape.rank, mask->shape.dims);
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = "host";
    rg_mask_state *state;
    expect_ok(rg_mask_state_create(create_context(options), &state, &host_mask, &last_error),
              "rg_mask_state_create");
    check_get(state, mask, rest, one_in(2));
    verify_tensors();
    rg_mask_state_destroy(state);
}

/* Contiguous tensors take the vector kernels. The lengths are around the ends of index blocks. */
static void contiguous_elements(void)
{
    const int64_t block_count = is_enabled("RAGGED_TEST_SMALL") ? 1 : ONE_OF(1, 2, 5);
    const array *mask = random_mask(SHAPE(8192 * block_count + ONE_OF(-1, 0, 1, 63, 2049)));
    const array *x = random_array(random_type(), mask->shape);
    const array *positions = find_true_positions(mask, false);
    const rg_tensor *mask_tensor = make_input(mask);
    RUN(rg_masked_select, expect_rows(take_rows(x, 1, positions, NULL)), NULL, make_input(x),
        mask_tensor);
    RUN(rg_nonzero, expect_rows(to_random_index_type(positions)), NULL, mask_tensor);
    const rg_mask_state *state = create_mask_state(mask_tensor);
    check_get(state, mask, SCALAR, true);
    check_update(state, mask, SCALAR, one_in(2), one_in(2));
    verify_tensors();
}

/* A dense copy of x would need 256 GB. */
static void few_rows_of_a_broadcast_view(void)
{
    enum { ROW_COUNT = 1 << 20, ROW_LENGTH = 1 << 16 };
    array *mask = zeros(RG_BOOL, SHAPE(ROW_COUNT));
    mask->bytes[0] = mask->bytes[70000] = mask->bytes[ROW_COUNT - 1] = 1;
    const array *row = random_array(RG_FLOAT32, SHAPE(1, ROW_LENGTH));
    rg_tensor x = *make_input(row);
    x.shape[0] = ROW_COUNT;
    x.strides[0] = 0;
    RUN(rg_masked_select, expect_rows(take_rows(row, 1, INTS(0, 0, 0), NULL)), NULL, &x,
        make_input(mask));
    verify_tensors();
}

static void launch_counts(void)
{
    const int64_t lengths[] = {1, 8192, 8193, 100000};
    for (int i = 0; i < COUNT_OF(lengths) - is_enabled("RAGGED_TEST_SMALL"); i++) {
        const array *mask = random_mask(SHAPE(lengths[i]));
        const array *positions = find_true_positions(mask, false);
        const int max_launches = lengths[i] <= 8192 ? 1 : 3;
        for (int row_length = 1; row_length <= 4; row_length += 3) {
            const array *x = random_array(RG_FLOAT32, SHAPE(lengths[i], row_length));
            const rg_tensor *out = expect_rows(take_rows(x, 1, positions, NULL));
            const rg_tensor *count = expect_output(INTS((double)positions->n));
            EXPECT_LAUNCHES(max_launches, 0, rg_masked_select, out, count, make_input(x),
                            make_input(mask));
        }
        const rg_tensor *out = expect_rows(positions);
        EXPECT_LAUNCHES(max_launches, 0, rg_nonzero, out, NULL, make_input(mask));
        verify_tensors();
    }
}

static void large_select_and_repad(void)
{
    const shape rest = one_in(2) ? SCALAR : random_large_row_shape();
    array *mask = zeros(RG_BOOL, SHAPE(4, count_streamed_rows(rest) * 3 / 10));
    array *back = make_unset_positions(mask->shape);
    for (int64_t i = 0, count = 0; i < mask->n; i++) {
        mask->bytes[i] = random_bits() % 8 != 0;
        if (mask->bytes[i])
            back->ints[i] = count++;
    }
    const array *x = make_distinct_floats(concat_shapes(mask->shape, rest));
    const array *selected = take_rows(x, 2, find_true_positions(mask, false), NULL);
    RUN(rg_masked_select, expect_rows(selected), NULL, make_input(x), make_input(mask));
    RUN(rg_repad, expect_output(take_rows(selected, 1, back, NULL)), make_input(selected),
        make_input(mask), rg_int(0), false);
    verify_tensors();
}

static void select_past_two_to_the_31(void)
{
    const array *positions = INTS(5, INT32_MAX, 0x1p31, HUGE_LENGTH - 3);
    const array *values = VECTOR(RG_UINT8, 1, 2, 3, 4);
    const rg_tensor x = make_huge_vector(positions, values);
    RUN(rg_nonzero, expect_output(positions), NULL, &x);
    RUN(rg_masked_select, expect_output(values), NULL, &x, &x);
    verify_tensors();
    REJECTED(RG_ERROR_VALUE, "int32", rg_nonzero, make_output(zeros(RG_INT32, SHAPE(4))), NULL, &x);
    RUN(rg_fill, &x, rg_int(1));
    RUN(rg_nonzero, NULL, expect_output(INTS(HUGE_LENGTH)), &x);
    verify_tensors();
}

/* clang-format off */
TEST_MAIN(TEST(masked_select, 300, 0),
          TEST(nonzero, 100, 0),
          TEST(mask_state, 200, 0),
          TEST(mask_state_totals_wait_once, 40, 0),
          TEST(host_state_serves_any_context, 16, DEVICE_ONLY),
          TEST(contiguous_elements, 60, DENSE),
          TEST(few_rows_of_a_broadcast_view, 1, LARGE),
          TEST(launch_counts, 1, COUNTS_LAUNCHES),
          TEST(large_select_and_repad, 3, STREAMED),
          TEST(select_past_two_to_the_31, 1, HUGE_OPT_IN | DEFAULT_TASKS | DENSE))
/* clang-format on */
