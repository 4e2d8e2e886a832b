/* Bad input to the operations of select.h and blocks.h. support/rejections.h explains the two
 * kinds. */
#include "support/rejections.h"

static void wrong_types(void)
{
    const rg_tensor *x = FLOATS_IN(4), *mask = MASK_IN(4);
    REJECTED(TYPE, "mask float32", rg_masked_select, FLOATS_OUT(4), NULL, x, x);
    REJECTED(TYPE, "int64 float32", rg_masked_select, INTS_OUT(4), NULL, x, mask);
    REJECTED(TYPE, "count float32", rg_nonzero, NULL, FLOATS_OUT(1), mask);
    REJECTED(TYPE, "out int16", rg_nonzero, OUT_OF(RG_INT16, 4), NULL, mask);
    REJECTED(TYPE, "int64 float32", rg_selective_add, TARGET(4), create_mask_state(mask),
             INTS_IN(1), NULL);
    REJECTED(TYPE, "keys float32", rg_argsort, INTS_OUT(4), x, false);
}

static void wrong_shapes(void)
{
    const rg_tensor *x = FLOATS_IN(4, 3), *mask = MASK_IN(4);
    REJECTED(VALUE, "4 5", rg_masked_select, FLOATS_OUT(4, 3), NULL, x, MASK_IN(5));
    REJECTED(VALUE, "out 2 3", rg_masked_select, FLOATS_OUT(4, 2), NULL, x, mask);
    REJECTED(VALUE, "mask", rg_masked_select, FLOATS_OUT(4), NULL, x, MASK_IN(4, 3, 1));
    REJECTED(VALUE, "count", rg_nonzero, INTS_OUT(4), INTS_OUT(2), mask);
    REJECTED(VALUE, "4 5", rg_selective_put, TARGET(5, 3), create_mask_state(mask), FLOATS_IN(3),
             NULL);
    REJECTED(VALUE, "slices", rg_gather_blocks, FLOATS_OUT(2, 4, 3), x, INTS_IN(2, 3), NULL);
}

static void result_rank_exceeds_maximum(void)
{
    shape ones = {RG_MAX_RANK, {0}};
    for (int d = 0; d < RG_MAX_RANK; d++)
        ones.dims[d] = 1;
    const rg_tensor *x = make_input(zeros(RG_FLOAT32, ones)),
                    *out = make_output(zeros(RG_FLOAT32, ones));
    REJECTED(VALUE, "", rg_masked_select, out, NULL, x, make_input(zeros(RG_BOOL, SCALAR)));
}

static void fill_values_that_do_not_fit(void)
{
    for (const bad_fill *fill = bad_fills; fill->words; fill++) {
        const rg_dtype type = fill->type;
        const rg_scalar value = fill->value;
        const char *words = fill->words;
        const rg_tensor *x = IN_OF(type, 2);
        const rg_block_options block = {sizeof block, RG_OVERFLOW_ERROR, RG_ZERO, 1, value};
        REJECTED(VALUE, words, rg_gather_blocks, OUT_OF(type, 1, 2), x, INTS_IN(1, 2), &block);
    }
}

static void missing_arguments(void)
{
    const rg_tensor *x = FLOATS_IN(4), *out = FLOATS_OUT(4);
    const rg_tensor zeroed = {0};
    REJECTED(VALUE, "mask", rg_masked_select, out, NULL, x, NULL);
    REJECTED(VALUE, "mask", rg_masked_select, out, NULL, x, &zeroed);
    REJECTED(VALUE, "state", rg_selective_get, out, NULL, NULL, x, NULL);
    REJECTED(VALUE, "state", rg_mask_state_create, NULL, MASK_IN(4));
}

static void overlaps(void)
{
    const rg_tensor *storage = make_in_place(zeros(RG_INT64, SHAPE(8))), *mask = MASK_IN(4);
    const rg_tensor low = rg_tensor_slice(storage, 0, 0, 4),
                    high = rg_tensor_slice(storage, 0, 3, 7);
    const rg_tensor one = rg_tensor_slice(storage, 0, 3, 4);
    REJECTED(VALUE, "overlap", rg_masked_select, &low, NULL, &high, mask);
    REJECTED(VALUE, "overlap", rg_nonzero, &low, &one, mask);
    REJECTED(VALUE, "overlap", rg_argsort, &low, &low, false);
    REJECTED(VALUE, "overlap", rg_selective_add, &low, create_mask_state(mask), &one, NULL);
}

static void slices_are_bad(void)
{
    static const struct {
        int64_t slice[2];
        rg_status status;
    } cases[] = {{{-1, 3}, INDEX},
                 {{48, 51}, INDEX},
                 {{INT64_MIN, INT64_MAX}, INDEX},
                 {{7, 5}, VALUE},
                 {{0, 9}, VALUE}};
    array *slices = zeros(RG_INT64, SHAPE(1 + random_size(600), 2));
    const int64_t block_count = slices->shape.dims[0], index = random_between(0, block_count - 1);
    int64_t max_length;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        memcpy(slices->ints + 2 * index, cases[i].slice, sizeof cases[i].slice);
        REJECTED(cases[i].status, "slice", rg_gather_blocks, FLOATS_OUT(block_count, 8),
                 FLOATS_IN(50), make_integer_input(slices), NULL);
        if (cases[i].slice[1] < cases[i].slice[0])
            REJECTED(cases[i].status, "slice", rg_max_slice_length, &max_length,
                     make_integer_input(slices));
    }
}

static void capacity_is_one_short(void)
{
    const array *lengths = random_short_lengths(), *starts = compute_offsets(lengths, 0);
    const int64_t batch = lengths->n, total = get_last(starts), capacity = total - 1,
                  d = ONE_OF(1, 16);
    const array *flags = make_prefix_mask(lengths, 6);
    const rg_tensor *mask = make_input(flags), *padded = FLOATS_IN(batch, 6, d);
    const rg_mask_state *state = create_mask_state(mask);
    const char *words = format_words("", total, capacity);
    REJECTED(VALUE, words, rg_masked_select, FLOATS_OUT(capacity, d), NULL, padded, mask);
    REJECTED(VALUE, words, rg_selective_get, FLOATS_OUT(capacity, d), NULL, state, padded, NULL);
    REJECTED(VALUE, words, rg_nonzero, INTS_OUT(capacity), INTS_OUT(1), mask);

    /* Rows that are written back must be as many as the mask selects, or with spare rows more. */
    const rg_select_options spare = {sizeof spare, false, true};
    REJECTED(VALUE, "", rg_selective_put, TARGET(batch, 6, d), state, FLOATS_IN(total + 1, d),
             NULL);
    if (capacity > 1)
        REJECTED(VALUE, words, rg_selective_add, TARGET(batch, 6, d), state, FLOATS_IN(capacity, d),
                 &spare);
}

/* clang-format off */
TEST_MAIN(TEST(wrong_types, 1, NO_KERNELS),
          TEST(wrong_shapes, 1, NO_KERNELS),
          TEST(result_rank_exceeds_maximum, 1, NO_KERNELS),
          TEST(fill_values_that_do_not_fit, 1, NO_KERNELS),
          TEST(missing_arguments, 1, NO_KERNELS),
          TEST(overlaps, 1, NO_KERNELS | DENSE),
          TEST(slices_are_bad, 8, 0),
          TEST(capacity_is_one_short, 16, 0))
/* clang-format on */
