/* Bad input to the operations of indexing.h. support/rejections.h explains the two kinds. */
#include "support/rejections.h"

static void wrong_types(void)
{
    const rg_tensor *x = FLOATS_IN(4), *mask = MASK_IN(4), *ints = INTS_IN(4);
    const rg_index_entry float_index = {x, false}, wide_mask = {ints, true};
    REJECTED(TYPE, "indices float32", rg_take, FLOATS_OUT(4), x, x, 0);
    REJECTED(TYPE, "indices bool", rg_take, FLOATS_OUT(4), x, mask, 0);
    REJECTED(TYPE, "float32", rg_index, FLOATS_OUT(4), x, &float_index, 1);
    REJECTED(TYPE, "int64", rg_index, FLOATS_OUT(0), x, &wide_mask, 1);
    REJECTED(TYPE, "values int64", rg_index_reduce, TARGET(4), ints, ints, RG_REDUCE_SUM, 0);
}

static void wrong_shapes(void)
{
    const rg_tensor *x = FLOATS_IN(4, 3), *offsets = INTS_IN(3);
    const rg_index_entry mismatched[] = {{INTS_IN(2), false}, {INTS_IN(5), false}};
    REJECTED(VALUE, "out", rg_take, FLOATS_OUT(3, 2), x, offsets, 0);
    REJECTED(VALUE, "indices", rg_take_along_axis, FLOATS_OUT(3, 3), x, offsets, 0);
    REJECTED(VALUE, "values", rg_index_reduce, TARGET(4, 3), offsets, x, RG_REDUCE_SUM, 0);

    const rg_index_entry short_mask = {MASK_IN(3), true}, three[3] = {{NULL, false}};
    REJECTED(INDEX, "2 5", rg_index, FLOATS_OUT(5), x, mismatched, 2);
    REJECTED(INDEX, "3 4", rg_index, FLOATS_OUT(0, 3), x, &short_mask, 1);
    REJECTED(INDEX, "indices 2", rg_index, FLOATS_OUT(4, 3), x, three, 3);
    REJECTED(INDEX, "axis 2", rg_take, FLOATS_OUT(4, 3), x, offsets, 2);
    REJECTED(INDEX, "axis -3", rg_take, FLOATS_OUT(4, 3), x, offsets, -3);
}

static void result_rank_exceeds_maximum(void)
{
    shape ones = {RG_MAX_RANK, {0}};
    for (int d = 0; d < RG_MAX_RANK; d++)
        ones.dims[d] = 1;
    const rg_tensor *x = make_input(zeros(RG_FLOAT32, ones)),
                    *out = make_output(zeros(RG_FLOAT32, ones));
    const rg_index_entry matrix = {INTS_IN(1, 1), false};
    REJECTED(VALUE, "16", rg_take, out, x, matrix.tensor, 3);
    REJECTED(VALUE, "16", rg_index, out, x, &matrix, 1);
}

static void wrong_options(void)
{
    const rg_tensor *ints = INTS_IN(2);
    REJECTED(VALUE, "op", rg_index_reduce, TARGET(4), ints, FLOATS_IN(2), RG_REDUCE_MEAN, 0);
}

static void missing_arguments(void)
{
    const rg_tensor *x = FLOATS_IN(4), *out = FLOATS_OUT(4), *ints = INTS_IN(4);
    REJECTED(VALUE, "indices", rg_index, out, x, NULL, 1);
    REJECTED(VALUE, "indices", rg_take, out, x, NULL, 0);
    FAILS(VALUE, "ctx", rg_take(NULL, out, x, ints, 0, &last_error));
    assert_int_equal(rg_take(ctx, out, x, NULL, 0, NULL), VALUE);
}

static void overlaps(void)
{
    const rg_tensor *whole = make_in_place(zeros(RG_INT64, SHAPE(8))), *ints = INTS_IN(4);
    const rg_tensor low = rg_tensor_slice(whole, 0, 0, 4), high = rg_tensor_slice(whole, 0, 3, 7);
    const rg_index_entry itself = {&high, false};
    REJECTED(VALUE, "overlap", rg_take, &low, ints, &high, 0);
    REJECTED(VALUE, "overlap", rg_index_put, &low, &itself, 1, ints, false);
    REJECTED(VALUE, "overlap", rg_put_along_axis, &low, ints, &high, 0);
}

static void adjacent_views_do_not_overlap(void)
{
    array *x = INTS(2, 1, 0, 7, 8, 9, -1, -1, -1);
    const rg_tensor *whole = make_output(x);
    const rg_tensor indices = rg_tensor_slice(whole, 0, 0, 3),
                    table = rg_tensor_slice(whole, 0, 3, 6);
    const rg_tensor out = rg_tensor_slice(whole, 0, 6, 9);
    RUN(rg_take, &out, &table, &indices, 0);
    copy_row(x, 2, INTS(9, 8, 7), 0, 3);
    verify_tensors();
}

static void capacity_is_one_short(void)
{
    const array *lengths = random_short_lengths(), *starts = compute_offsets(lengths, 0);
    const int64_t batch = lengths->n, total = get_last(starts), capacity = total - 1,
                  d = ONE_OF(1, 16);
    const array *flags = make_prefix_mask(lengths, 6);
    const rg_tensor *mask = make_input(flags), *padded = FLOATS_IN(batch, 6, d);

    /* `values` and `out` must have as many rows as the mask selects. */
    const rg_index_entry by_mask = {mask, true};
    REJECTED(VALUE, "", rg_index_put, TARGET(batch, 6, d), &by_mask, 1, FLOATS_IN(total + 1, d),
             true);
    REJECTED(VALUE, "", rg_index, FLOATS_OUT(capacity, d), padded, &by_mask, 1);
}

static void index_is_out_of_range(void)
{
    const int64_t size = 1 + random_size(300), n = 1 + random_size(3000),
                  d = ONE_OF(0, 1, 1, 3, 16);
    const bad_input bad = make_bad_indices(size, n);
    const char *words = bad.words;
    const rg_tensor *indices = make_integer_input(bad.values),
                    *column = make_integer_input(reshape_array(bad.values, SHAPE(n, 1)));
    const rg_tensor *x = FLOATS_IN(size, d), *values = FLOATS_IN(n, d);
    const rg_index_entry rows = {indices, false};
    const rg_index_entry pairs[] = {{make_input(zeros(RG_INT32, SHAPE(n))), false}, rows};
    REJECTED(INDEX, words, rg_take, FLOATS_OUT(n, d), x, indices, 0);
    REJECTED(INDEX, words, rg_take, FLOATS_OUT(d, n), FLOATS_IN(d, size), indices, 1);
    REJECTED(INDEX, words, rg_take_along_axis, FLOATS_OUT(n, d), x, column, 0);
    REJECTED(INDEX, words, rg_index, FLOATS_OUT(n, d), x, &rows, 1);
    REJECTED(INDEX, words, rg_index, FLOATS_OUT(n, d), FLOATS_IN(2, size, d), pairs, 2);
    REJECTED(INDEX, words, rg_put_along_axis, TARGET(size, d), column, values, 0);
    REJECTED(INDEX, words, rg_index_put, TARGET(size, d), &rows, 1, values, one_in(2));
    REJECTED(INDEX, words, rg_index_put, TARGET(2, size, d), pairs, 2, values, one_in(2));
    REJECTED(INDEX, words, rg_index_reduce, TARGET(size, d), indices, values,
             (rg_reduction)random_between(RG_REDUCE_SUM, RG_REDUCE_MAX), 0);
}

static void edge_case_indices_are_out_of_range(void)
{
    array *largest = zeros(RG_UINT64, SHAPE(1));
    set_bits(largest, 0, UINT64_MAX); /* not -1 */
    REJECTED(INDEX, "18446744073709551615", rg_take, FLOATS_OUT(1), FLOATS_IN(5),
             make_input(largest), 0);
    REJECTED(INDEX, "255", rg_take, FLOATS_OUT(1), FLOATS_IN(5), make_input(VECTOR(RG_UINT8, 255)),
             0);
    REJECTED(INDEX, "0", rg_take, FLOATS_OUT(1), FLOATS_IN(0), make_input(INTS(0)), 0);
    /* Broadcast against an empty index, the 5 is never used, and still reported. */
    const rg_index_entry entries[] = {{make_input(INTS(5)), false},
                                      {make_input(zeros(RG_INT64, SHAPE(0))), false}};
    REJECTED(INDEX, "5", rg_index, FLOATS_OUT(0), FLOATS_IN(5, 2), entries, 2);
}

/* On the host, a sum into a few bins checks its indices as it reads them. */
static void failed_sum_leaves_the_bins_unchanged(void)
{
    const rg_dtype type = (rg_dtype)ONE_OF(RG_FLOAT32, RG_FLOAT16);
    const int64_t size = ONE_OF(4, 9000), count = ONE_OF(100, 1100);
    const bad_input bad = make_bad_indices(size, count);
    REJECTED(INDEX, bad.words, rg_index_reduce, make_in_place(random_array(type, SHAPE(size))),
             make_integer_input(bad.values), make_input(random_array(type, SHAPE(count))),
             RG_REDUCE_SUM, 0);
}

static void wrong_row_arguments(void)
{
    const rg_tensor *table = FLOATS_IN(4, 3), *pairs = INTS_IN(5, 2), *weights = FLOATS_IN(5, 2);
    REJECTED(VALUE, "leading_rank 3 2", rg_gather_rows, FLOATS_OUT(2), table, INTS_IN(2), rg_int(0),
             3);
    REJECTED(VALUE, "leading_rank 0", rg_scatter_rows, TARGET(4, 3), INTS_IN(2), FLOATS_IN(2, 3),
             0);
    REJECTED(VALUE, "out", rg_gather_rows, FLOATS_OUT(2, 4), table, INTS_IN(2), rg_int(0), 1);
    REJECTED(VALUE, "value -100", rg_gather_rows, OUT_OF(RG_UINT8, 2), IN_OF(RG_UINT8, 4),
             INTS_IN(2), rg_int(-100), 1);
    REJECTED(VALUE, "rows", rg_scatter_rows, TARGET(4, 3), INTS_IN(2), FLOATS_IN(3, 3), 1);
    REJECTED(TYPE, "rows int64", rg_scatter_rows, TARGET(4, 3), INTS_IN(2), INTS_IN(2, 3), 1);
    REJECTED(TYPE, "rows int64", rg_combine_rows, INTS_OUT(5, 3), INTS_IN(4, 3), pairs, weights);
    REJECTED(TYPE, "weights float64", rg_combine_rows, FLOATS_OUT(5, 3), table, pairs,
             IN_OF(RG_FLOAT64, 5, 2));
    REJECTED(VALUE, "weights", rg_combine_rows, FLOATS_OUT(5, 3), table, pairs, FLOATS_IN(5, 3));
    REJECTED(VALUE, "indices", rg_combine_rows, FLOATS_OUT(5, 3), table, INTS_IN(5), FLOATS_IN(5));
    REJECTED(VALUE, "out", rg_combine_rows, FLOATS_OUT(4, 3), table, pairs, weights);
}

static void row_index_is_too_large(void)
{
    const int64_t page_count = random_size(20), size = 3 * page_count;
    const int64_t count = 1 + random_size(1500), row_length = ONE_OF(0, 1, 3, 16);
    array *indices = random_ints(SHAPE(count, 1), -size - 2, size - 1);
    const int64_t position = random_between(0, count - 1);
    indices->ints[position] = size + ONE_OF(0, 1, (int64_t)1 << 32);
    const char *words = format_words("indices", indices->ints[position], position);
    const rg_tensor *slots = make_integer_input(indices);
    REJECTED(INDEX, words, rg_gather_rows, FLOATS_OUT(count, 1, row_length),
             FLOATS_IN(page_count, 3, row_length), slots, rg_int(0), 2);
    REJECTED(INDEX, words, rg_scatter_rows, TARGET(page_count, 3, row_length), slots,
             FLOATS_IN(count, 1, row_length), 2);
    REJECTED(INDEX, words, rg_combine_rows, FLOATS_OUT(count, row_length),
             FLOATS_IN(size, row_length), slots, FLOATS_IN(count, 1));
}

/* clang-format off */
TEST_MAIN(TEST(wrong_types, 1, NO_KERNELS),
          TEST(wrong_shapes, 1, NO_KERNELS),
          TEST(result_rank_exceeds_maximum, 1, NO_KERNELS),
          TEST(wrong_options, 1, NO_KERNELS),
          TEST(missing_arguments, 1, NO_KERNELS),
          TEST(overlaps, 1, NO_KERNELS | DENSE),
          TEST(adjacent_views_do_not_overlap, 8, 0),
          TEST(capacity_is_one_short, 16, 0),
          TEST(index_is_out_of_range, 48, 0),
          TEST(edge_case_indices_are_out_of_range, 4, 0),
          TEST(failed_sum_leaves_the_bins_unchanged, 12, 0),
          TEST(wrong_row_arguments, 1, NO_KERNELS),
          TEST(row_index_is_too_large, 32, 0))
/* clang-format on */
