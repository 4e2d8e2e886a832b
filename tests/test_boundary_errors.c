/* Bad input to the operations of boundary.h. support/rejections.h explains the two kinds. */
#include "support/rejections.h"

static void wrong_types(void)
{
    const rg_tensor *x = FLOATS_IN(4), *ints = INTS_IN(4);
    REJECTED(TYPE, "scores int64", rg_topk_mask, MASK_OUT(4), ints, 1, NULL);
    REJECTED(TYPE, "out float32", rg_threshold_mask, FLOATS_OUT(4), x, 0, NULL);
}

static void wrong_shapes(void)
{
    const rg_tensor *x = FLOATS_IN(4, 3);
    rg_boundary_options rows = RG_BOUNDARY_DEFAULTS;
    rows.lengths = INTS_IN(5);
    REJECTED(VALUE, "out 3 4", rg_topk_mask, MASK_OUT(3, 4), x, 1, NULL);
    REJECTED(VALUE, "scores", rg_topk_mask, MASK_OUT(1, 1, 1), FLOATS_IN(1, 1, 1), 1, NULL);
    REJECTED(VALUE, "lengths 4 5", rg_topk_mask, MASK_OUT(4, 3), x, 1, &rows);
}

static void wrong_options(void)
{
    const rg_tensor *x = FLOATS_IN(4), *ints = INTS_IN(2);
    rg_boundary_options both = RG_BOUNDARY_DEFAULTS, ties = both, unsized = {0};
    both.lengths = INTS_IN(1);
    both.offsets = ints;
    ties.ties = (rg_ties)9;
    REJECTED(VALUE, "k -1", rg_topk_mask, MASK_OUT(4), x, -1, NULL);
    REJECTED(VALUE, "lengths offsets", rg_topk_mask, MASK_OUT(4), x, 1, &both);
    REJECTED(VALUE, "ties 9", rg_topk_mask, MASK_OUT(4), x, 1, &ties);
    REJECTED(VALUE, "options", rg_topk_mask, MASK_OUT(4), x, 1, &unsized);
    REJECTED(VALUE, "temperature -1", rg_bernoulli_mask, MASK_OUT(4), x, -1, NULL);
    REJECTED(VALUE, "temperature", rg_bernoulli_mask, MASK_OUT(4), x, NAN, NULL);
}

static void wrong_draw_positions(void)
{
    const rg_tensor *x = FLOATS_IN(2, 4);
    rg_boundary_options row = RG_BOUNDARY_DEFAULTS, column = row, columns = row;
    row.first_row = column.first_column = 3;
    columns.first_columns = make_integer_input(INTS(0, -7));
    REJECTED(VALUE, "first_row seed", rg_bernoulli_mask, MASK_OUT(2, 4), x, 1, &row);
    REJECTED(VALUE, "first_column seed", rg_boundary_mask, MASK_OUT(2, 4), x, "sample:1", &column);
    REJECTED(VALUE, "first_column seed", rg_bernoulli_mask, MASK_OUT(2, 4), x, 1, &columns);
    column.seed = columns.seed = 1;
    column.first_column = -2;
    REJECTED(VALUE, "first_column -2", rg_bernoulli_mask, MASK_OUT(2, 4), x, 1, &column);
    REJECTED(VALUE, "first_columns[1] -7", rg_bernoulli_mask, MASK_OUT(2, 4), x, 1, &columns);
    columns.first_columns = INTS_IN(3);
    REJECTED(VALUE, "first_columns 2 3", rg_bernoulli_mask, MASK_OUT(2, 4), x, 1, &columns);
}

/* Top-k checks its bounds in a different kernel for each row length. */
static void bounds_of_longer_rows(void)
{
    for (int64_t width = 200; width <= 20000; width *= 100) {
        rg_boundary_options padded = RG_BOUNDARY_DEFAULTS, packed = RG_BOUNDARY_DEFAULTS;
        padded.lengths = make_integer_input(INTS(5, 20001));
        packed.offsets = make_integer_input(INTS(0, 150, 20, 200));
        REJECTED(VALUE, "lengths[1] 20001", rg_topk_mask, MASK_OUT(2, width), FLOATS_IN(2, width),
                 2, &padded);
        REJECTED(VALUE, "offsets 150 20", rg_topk_mask, MASK_OUT(width), FLOATS_IN(width), 2,
                 &packed);
    }
}

/* The operations that read rows through offsets. */
static void expect_offsets_rejected(bad_input bad)
{
    const int64_t total = bad.total;
    const char *words = bad.words;
    const rg_tensor *offsets = make_integer_input(bad.values);
    const rg_tensor *scores = FLOATS_IN(total);
    rg_boundary_options packed = RG_BOUNDARY_DEFAULTS;
    packed.offsets = offsets;
    REJECTED(VALUE, words, rg_threshold_mask, MASK_OUT(total), scores, 0, &packed);
    REJECTED(VALUE, words, rg_topk_mask, MASK_OUT(total), scores, 2, &packed);
    REJECTED(VALUE, words, rg_bernoulli_mask, MASK_OUT(total), scores, 1, &packed);
}

static void offsets_decrease_or_are_negative(void)
{
    expect_offsets_rejected(make_unordered_offsets());
}

static void offsets_exceed_row_count(void)
{
    expect_offsets_rejected(make_overrunning_offsets());
}

static void lengths_are_negative_or_too_long(void)
{
    const bad_input bad = make_bad_lengths();
    const int64_t batch = bad.values->n;
    const char *words = bad.words;
    const rg_tensor *lengths = make_integer_input(bad.values), *scores = FLOATS_IN(batch, 6);
    rg_boundary_options padded = RG_BOUNDARY_DEFAULTS;
    padded.lengths = lengths;
    REJECTED(VALUE, words, rg_threshold_mask, MASK_OUT(batch, 6), scores, 0, &padded);
    REJECTED(VALUE, words, rg_topk_mask, MASK_OUT(batch, 6), scores, 2, &padded);
    REJECTED(VALUE, words, rg_bernoulli_mask, MASK_OUT(batch, 6), scores, 1, &padded);
}

/* clang-format off */
TEST_MAIN(TEST(wrong_types, 1, NO_KERNELS),
          TEST(wrong_shapes, 1, NO_KERNELS),
          TEST(wrong_options, 1, NO_KERNELS),
          TEST(wrong_draw_positions, 1, 0),
          TEST(bounds_of_longer_rows, 1, 0),
          TEST(offsets_decrease_or_are_negative, 24, 0),
          TEST(offsets_exceed_row_count, 16, 0),
          TEST(lengths_are_negative_or_too_long, 32, 0))
/* clang-format on */
