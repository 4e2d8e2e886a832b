/* Bad input to the operations of tensor.h, elementwise.h and chunking.h. support/rejections.h
 * explains the two kinds. */
#include "support/rejections.h"

static void wrong_types(void)
{
    const rg_tensor *x = FLOATS_IN(4), *ints = INTS_IN(4);
    rg_tensor unknown = *x;
    unknown.dtype = (rg_dtype)99;
    REJECTED(TYPE, "99", rg_cast, INTS_OUT(4), &unknown);
    REJECTED(TYPE, "int64 float32", rg_copy, INTS_OUT(4), x);
    const rg_tensor *mask = IN_OF(RG_BOOL, 4), *mask_out = make_output(zeros(RG_BOOL, SHAPE(4)));
    REJECTED(TYPE, "other int64 float32", rg_compare, mask_out, x, RG_COMPARE_LESS, ints,
             rg_int(0));
    REJECTED(TYPE, "out float32", rg_compare, FLOATS_OUT(4), x, RG_COMPARE_LESS, x, rg_int(0));
    REJECTED(TYPE, "b float32", rg_combine_masks, mask_out, mask, RG_MASK_OR, x);
    REJECTED(TYPE, "a float32", rg_invert_mask, mask_out, x);
    REJECTED(TYPE, "b int64 float32", rg_where, FLOATS_OUT(4), mask, x, rg_int(0), ints, rg_int(0));
    REJECTED(TYPE, "mask float32", rg_masked_fill, FLOATS_OUT(4), x, rg_int(0));
    REJECTED(TYPE, "weight float64", rg_linear, FLOATS_OUT(4), x, IN_OF(RG_FLOAT64, 4, 4), NULL);
    REJECTED(TYPE, "int64", rg_linear, INTS_OUT(4), ints, INTS_IN(4, 4), NULL);
    REJECTED(TYPE, "p int64", rg_segment_ema, FLOATS_OUT(4), x, ints, ints, NULL);
}

static void wrong_shapes(void)
{
    const rg_tensor *x = FLOATS_IN(4, 3), *offsets = INTS_IN(3);
    REJECTED(VALUE, "4 5", rg_copy, FLOATS_OUT(5, 3), x);
    REJECTED(VALUE, "4 5", rg_cast, INTS_OUT(5, 3), x);
    const rg_tensor *mask = IN_OF(RG_BOOL, 4), *mask_out = make_output(zeros(RG_BOOL, SHAPE(4, 3)));
    REJECTED(VALUE, "other broadcast", rg_compare, mask_out, x, RG_COMPARE_LESS, FLOATS_IN(4),
             rg_int(0));
    REJECTED(VALUE, "a broadcast", rg_invert_mask, mask_out, mask);
    REJECTED(VALUE, "mask broadcast", rg_where, FLOATS_OUT(4, 3), mask, x, rg_int(0), x, rg_int(0));
    REJECTED(VALUE, "weight 3 5", rg_linear, FLOATS_OUT(4, 2), x, FLOATS_IN(2, 5), NULL);
    REJECTED(VALUE, "bias 2 5", rg_linear, FLOATS_OUT(4, 2), x, FLOATS_IN(2, 3), FLOATS_IN(5));
    REJECTED(VALUE, "initial", rg_segment_ema, FLOATS_OUT(4, 3), x, FLOATS_IN(4), offsets, x);
}

static void wrong_options(void)
{
    const rg_tensor *ints = INTS_IN(2), *square = FLOATS_IN(4, 4);
    const rg_logprob_options negative = {sizeof negative, -1, 0.1, NULL},
                             above_one = {sizeof above_one, 0, 2, NULL};
    const rg_logprob_options decoding = {sizeof decoding, 1, 0.1, FLOATS_IN(1, 4)};
    const rg_tensor *mask_out = make_output(zeros(RG_BOOL, SHAPE(2)));
    REJECTED(VALUE, "op 6", rg_compare, mask_out, ints, (rg_comparison)6, ints, rg_int(0));
    REJECTED(VALUE, "op 3", rg_combine_masks, mask_out, ints, (rg_mask_op)3, ints);
    REJECTED(VALUE, "lookahead -1", rg_boundary_logprobs, FLOATS_OUT(4), square, ints, square,
             square, &negative);
    REJECTED(VALUE, "min_prob 2", rg_boundary_logprobs, FLOATS_OUT(4), square, ints, square, square,
             &above_one);
    REJECTED(VALUE, "previous lookahead", rg_boundary_logprobs, FLOATS_OUT(4), square, ints, square,
             square, &decoding);
}

static void fill_values_that_do_not_fit(void)
{
    for (const bad_fill *fill = bad_fills; fill->words; fill++) {
        const rg_dtype type = fill->type;
        const rg_scalar value = fill->value;
        const char *words = fill->words;
        REJECTED(VALUE, words, rg_fill, make_in_place(random_array(type, SHAPE(2))), value);
        const rg_tensor *mask = make_input(BOOLS(1, 0));
        REJECTED(VALUE, words, rg_masked_fill, make_in_place(random_array(type, SHAPE(2))), mask,
                 value);
        REJECTED(VALUE, "b hold", rg_where, make_in_place(random_array(type, SHAPE(2))), mask, NULL,
                 rg_int(0), NULL, value);
    }
}

static void missing_arguments(void)
{
    const rg_tensor *x = FLOATS_IN(4), *out = FLOATS_OUT(4);
    REJECTED(VALUE, "out", rg_copy, NULL, x);
    REJECTED(VALUE, "x", rg_copy, out, NULL);
    REJECTED(VALUE, "weight", rg_linear, out, x, NULL, NULL);
}

static void overlaps(void)
{
    const rg_tensor *parent = make_in_place(zeros(RG_INT64, SHAPE(8)));
    const rg_tensor low = rg_tensor_slice(parent, 0, 0, 4), high = rg_tensor_slice(parent, 0, 3, 7);
    rg_tensor repeated = low, self_overlapping = rg_tensor_reshape(parent, 2, (int64_t[]){2, 3});
    repeated.strides[0] = 0;
    self_overlapping.strides[0] = 2;
    REJECTED(VALUE, "overlap", rg_copy, &low, &high);
    REJECTED(VALUE, "overlap", rg_fill, &repeated, rg_int(1));
    REJECTED(VALUE, "overlap", rg_fill, &self_overlapping, rg_int(1));
}

/* The operations that read rows through offsets. */
static void expect_offsets_rejected(bad_input bad)
{
    const int64_t total = bad.total, batch = bad.values->n - 1, d = ONE_OF(1, 3, 16);
    const char *words = bad.words;
    const rg_tensor *offsets = make_integer_input(bad.values), *values = FLOATS_IN(total, d);
    const rg_tensor *scores = FLOATS_IN(total), *weight = FLOATS_IN(d, d);
    REJECTED(VALUE, words, rg_chunk_offsets, INTS_OUT(total + 1), INTS_OUT(batch + 1), NULL,
             make_input(random_mask(SHAPE(total))), offsets);
    REJECTED(VALUE, words, rg_segment_ema, FLOATS_OUT(total, d), values, scores, offsets, NULL);
    REJECTED(VALUE, words, rg_boundary_logprobs, FLOATS_OUT(total), values, offsets, weight, weight,
             NULL);
}

static void offsets_decrease_or_are_negative(void)
{
    expect_offsets_rejected(make_unordered_offsets());
}

static void offsets_exceed_row_count(void)
{
    expect_offsets_rejected(make_overrunning_offsets());
}

static void capacity_is_one_short(void)
{
    const array *lengths = random_short_lengths(), *starts = compute_offsets(lengths, 0);
    const int64_t batch = lengths->n, total = get_last(starts);
    const rg_tensor *offsets = make_integer_input(starts);
    REJECTED(VALUE, "", rg_chunk_offsets, INTS_OUT(batch), NULL, NULL,
             make_input(zeros(RG_BOOL, SHAPE(total))), offsets);
}

/* clang-format off */
TEST_MAIN(TEST(wrong_types, 1, NO_KERNELS),
          TEST(wrong_shapes, 1, NO_KERNELS),
          TEST(wrong_options, 1, NO_KERNELS),
          TEST(fill_values_that_do_not_fit, 1, NO_KERNELS),
          TEST(missing_arguments, 1, NO_KERNELS),
          TEST(overlaps, 1, NO_KERNELS | DENSE),
          TEST(offsets_decrease_or_are_negative, 24, 0),
          TEST(offsets_exceed_row_count, 16, 0),
          TEST(capacity_is_one_short, 16, 0))
/* clang-format on */
