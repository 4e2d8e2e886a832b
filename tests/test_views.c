/* The functions that construct views, and the errors that their invalid results cause. */
#include "support/harness.h"

/* The (2, 3, 4) tensor of 0 to 23, on the context's device. */
static const rg_tensor *make_iota_tensor(void)
{
    array *values = random_array(RG_INT64, SHAPE(2, 3, 4));
    for (int64_t i = 0; i < values->n; i++)
        set_bits(values, i, (uint64_t)i);
    return make_input(values);
}

static void expect_view(rg_tensor view, int rank, const int64_t *sizes, const int64_t *expected)
{
    int64_t actual[24] = {0};
    assert_int_equal(view.rank, rank);
    assert_memory_equal(view.shape, sizes, (size_t)rank * sizeof *sizes);
    const rg_tensor out = rg_tensor_host(actual, RG_INT64, rank, sizes);
    RUN(rg_copy, &out, &view);
    assert_memory_equal(actual, expected, (size_t)rg_tensor_elements(&out) * sizeof *actual);
}

#define INTEGERS(...) ((const int64_t[]){__VA_ARGS__})

static void test_views_address_the_expected_elements(void)
{
    const rg_tensor *t = make_iota_tensor();
    const rg_tensor plane = rg_tensor_select(t, -2, -1), row = rg_tensor_select(&plane, 0, 1);
    const rg_tensor column = rg_tensor_slice(&plane, 1, 2, 3);
    expect_view(plane, 2, INTEGERS(2, 4), INTEGERS(8, 9, 10, 11, 20, 21, 22, 23));
    expect_view(rg_tensor_select(&row, 0, 2), 0, INTEGERS(0), INTEGERS(22));
    expect_view(rg_tensor_transpose(&plane, 0, -1), 2, INTEGERS(4, 2),
                INTEGERS(8, 20, 9, 21, 10, 22, 11, 23));
    expect_view(rg_tensor_transpose(&row, 0, 0), 1, INTEGERS(4), INTEGERS(20, 21, 22, 23));
    expect_view(rg_tensor_broadcast(&column, 3, INTEGERS(2, 2, 2)), 3, INTEGERS(2, 2, 2),
                INTEGERS(10, 10, 22, 22, 10, 10, 22, 22));
    expect_view(rg_tensor_broadcast(&column, 2, INTEGERS(2, 0)), 2, INTEGERS(2, 0), INTEGERS(0));
    verify_tensors();
}

static void expect_cause(rg_tensor view, const char *cause)
{
    const rg_tensor derived = rg_tensor_transpose(&view, 0, 1);
    assert_int_equal(rg_fill(ctx, &derived, rg_int(0), &last_error), RG_ERROR_VALUE);
    if (!strstr(last_error.message, cause))
        fail_msg("\"%s\" does not contain \"%s\"", last_error.message, cause);
}

static void test_invalid_views_name_their_cause(void)
{
    float values[6];
    const rg_tensor t = rg_matrix(values, RG_FLOAT32, 2, 3),
                    columns = rg_tensor_transpose(&t, 0, 1);
    expect_cause(rg_tensor_slice(&t, 1, 2, 4),
                 "out is not a valid view: rg_tensor_slice: start is 2 "
                 "and stop is 4, but axis 1 needs 0 <= start <= stop <= 3");
    expect_cause(rg_tensor_slice(&t, -3, 0, 1), "axis is -3, but t has rank 2");
    expect_cause(rg_tensor_slice(NULL, 0, 0, 1), "rg_tensor_slice: t is NULL");
    expect_cause(rg_tensor_select(&t, 0, 2), "index is 2, but axis 0 has size 2");
    expect_cause(rg_tensor_select(&t, 1, INT64_MIN), "axis 1 has size 3");
    expect_cause(rg_tensor_transpose(&t, 0, 2), "axis1 is 2, but t has rank 2");
    expect_cause(rg_tensor_reshape(&t, 1, INTEGERS(7)), "(7,) has more elements than the 6 of t");
    expect_cause(rg_tensor_reshape(&t, 2, INTEGERS(INT64_MAX, 4)), "more elements");
    expect_cause(rg_tensor_reshape(&t, 2, INTEGERS(2, -1)), "shape[1] is -1");
    expect_cause(rg_tensor_reshape(&columns, 1, INTEGERS(6)), "shape (3, 2) and strides (1, 3)");
    expect_cause(rg_tensor_broadcast(&t, 2, INTEGERS(4, 3)), "does not broadcast to (4, 3)");
    expect_cause(rg_tensor_broadcast(&t, 17, INTEGERS(1)), "rank is 17, but must be from 0 to 16");
    expect_cause(rg_tensor_host(values, RG_FLOAT32, 2, NULL), "rg_tensor_host: shape is NULL");
}

TEST_MAIN(TEST(test_views_address_the_expected_elements, 4, NO_KERNELS),
          TEST(test_invalid_views_name_their_cause, 1, HOST_ONLY | ONCE | NO_KERNELS))
