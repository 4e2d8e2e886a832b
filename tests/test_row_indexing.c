/* gather_rows, scatter_rows and combine_rows, in which a negative index is padding. */
#include "support/harness.h"

typedef struct lookup {
    shape table_shape, row_shape;
    int leading_rank;
    const array *indices;
} lookup;

/* The harness gives the table random strides, so its leading dimensions seldom merge. */
static lookup random_lookup(void)
{
    const shape row_shape = random_row_shape();
    const int64_t limit = get_row_limit(row_shape);
    const shape leading = random_shape((int)ONE_OF(1, 1, 2, 2, 3), one_in(2) ? 12 : limit);
    const array *indices = random_ints(random_shape((int)ONE_OF(0, 1, 1, 1, 2), limit),
                                       ONE_OF(-1, -1000), count_elements(leading) - 1);
    return (lookup){concat_shapes(leading, row_shape), row_shape, leading.rank, indices};
}

static void gather_rows(void)
{
    const lookup l = random_lookup();
    const array *table = random_array(random_type(), l.table_shape);
    const array *value = random_fill_value(table->type);
    const array *expected = take_rows(table, l.leading_rank, l.indices, value);
    const rg_tensor *source = make_input(table), *indices = make_integer_input(l.indices);
    rg_tensor planned;
    assert_int_equal(rg_gather_rows_shape(&planned, source, indices, l.leading_rank, NULL), RG_OK);
    assert_int_equal(planned.rank, expected->shape.rank);
    assert_memory_equal(planned.shape, expected->shape.dims,
                        (size_t)planned.rank * sizeof(int64_t));
    RUN(rg_gather_rows, expect_output(expected), source, indices, to_scalar(value), l.leading_rank);
    verify_tensors();
}

static void scatter_rows(void)
{
    const lookup l = random_lookup();
    const shape selection = concat_shapes(l.indices->shape, l.row_shape);
    const int64_t row_length = count_elements(l.row_shape);
    array *table = random_array(random_type(), l.table_shape);
    const array *rows =
        random_array(table->type, one_in(4) ? random_broadcast_shape(selection) : selection);
    RUN(rg_scatter_rows, make_in_place(table), make_integer_input(l.indices), make_input(rows),
        l.leading_rank);
    for (int64_t i = 0; i < count_elements(selection); i++) {
        const int64_t index = l.indices->ints[i / row_length];
        if (index >= 0)
            copy_row(table, index * row_length + i % row_length, rows,
                     get_broadcast_index(rows->shape, selection, i), 1);
    }
    verify_tensors();
}

/* A [pages, heads, page, d] cache, indexed as [pages, page, heads, d]. */
static void transposed_cache(void)
{
    enum { PAGE_COUNT = 5, HEAD_COUNT = 2, PAGE_SIZE = 3, HEAD_SIZE = 8 };
    array *cache = random_array(RG_FLOAT16, SHAPE(PAGE_COUNT, HEAD_COUNT, PAGE_SIZE, HEAD_SIZE));
    const array *slots = INTS(14, -1, 0, 7), *zero = VECTOR(RG_FLOAT16, 0);
    const array *rows = random_array(RG_FLOAT16, SHAPE(slots->n, HEAD_COUNT, HEAD_SIZE));
    rg_tensor view = *make_in_place(cache);
    const int64_t head_stride = view.strides[1];
    view.shape[1] = PAGE_SIZE;
    view.shape[2] = HEAD_COUNT;
    view.strides[1] = view.strides[2];
    view.strides[2] = head_stride;
    RUN(rg_scatter_rows, &view, make_input(slots), make_input(rows), 2);
    for (int64_t i = 0; i < slots->n * HEAD_COUNT; i++) {
        const int64_t slot = slots->ints[i / HEAD_COUNT], head = i % HEAD_COUNT;
        if (slot >= 0)
            copy_row(cache, (slot / PAGE_SIZE * HEAD_COUNT + head) * PAGE_SIZE + slot % PAGE_SIZE,
                     rows, i, HEAD_SIZE);
    }
    RUN(rg_gather_rows, expect_output(take_rows(rows, 1, INTS(0, -1, 2, 3), zero)), &view,
        make_input(slots), rg_int(0), 2);
    verify_tensors();
}

static void combine_rows(void)
{
    const rg_dtype type = random_float_type(), sum_type = type == RG_FLOAT64 ? type : RG_FLOAT32;
    const shape row_shape = random_row_shape();
    const int64_t row_count = random_size(40), term_count = ONE_OF(0, 1, 2, 2, 8, 9);
    const int64_t count = random_size(get_row_limit(row_shape) / 8);
    const array *rows = random_numbers(type, concat_shapes(SHAPE(row_count), row_shape), one_in(4));
    const array *indices = random_ints(SHAPE(count, term_count), -2, row_count - 1);
    array *weights = random_numbers((rg_dtype)ONE_OF(type, RG_FLOAT32), indices->shape, false);
    array *expected = zeros(type, concat_shapes(SHAPE(count), row_shape));
    expected->any_nan = true;
    for (int64_t i = 0; i < indices->n; i++) {
        if (indices->ints[i] < 0) /* padding is skipped, whatever its weight */
            set_number(weights, i, NAN);
    }
    const int64_t row_length = count_elements(row_shape);
    for (int64_t i = 0; i < expected->n; i++) {
        double sum = 0;
        for (int64_t j = i / row_length * term_count; j < (i / row_length + 1) * term_count; j++) {
            if (indices->ints[j] < 0)
                continue;
            const double element = get_number(rows, indices->ints[j] * row_length + i % row_length);
            const double product = round_to_type(sum_type, get_number(weights, j) * element);
            sum = round_to_type(sum_type, sum + product);
        }
        set_number(expected, i, sum);
    }
    RUN(rg_combine_rows, expect_output(expected), make_input(rows), make_integer_input(indices),
        make_input(weights));
    verify_tensors();
}

#define ZEROS(type, ...) make_input(zeros(type, SHAPE(__VA_ARGS__)))

static void launch_counts(void)
{
    const rg_tensor *few = ZEROS(RG_INT32, 1024), *few_rows = ZEROS(RG_FLOAT32, 1024, 4);
    const rg_tensor *many = ZEROS(RG_INT64, 1025), *many_rows = ZEROS(RG_FLOAT32, 1025, 4);
    rg_tensor pages = *ZEROS(RG_FLOAT32, 8, 8, 4);
    pages.strides[0] = 4;
    pages.strides[1] = 32;
    EXPECT_LAUNCHES(1, 0, rg_gather_rows, many_rows, &pages, many, rg_int(0), 2);
    EXPECT_LAUNCHES(1, 0, rg_scatter_rows, &pages, few, few_rows, 2);
    EXPECT_LAUNCHES(3, 0, rg_scatter_rows, &pages, many, many_rows, 2);
    const rg_tensor *indices = ZEROS(RG_INT32, 1025, 2), *weights = ZEROS(RG_FLOAT32, 1025, 2);
    EXPECT_LAUNCHES(1, 0, rg_combine_rows, many_rows, few_rows, indices, weights);
}

/* clang-format off */
TEST_MAIN(TEST(gather_rows, 200, 0),
          TEST(scatter_rows, 200, 0),
          TEST(transposed_cache, 4, 0),
          TEST(combine_rows, 160, 0),
          TEST(launch_counts, 1, COUNTS_LAUNCHES | LARGE))
/* clang-format on */
