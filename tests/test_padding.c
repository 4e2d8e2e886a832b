/* Between padded and packed batches, token blocks, and the masks that go with them. */
#include "support/large.h"
#include "support/sequences.h"

static rg_side random_side(void)
{
    return one_in(2) ? RG_SIDE_LEFT : RG_SIDE_RIGHT;
}

/* Lengths whose padded batch is also small enough for one round. */
static array *random_lengths_to_pad(shape rest)
{
    const array *lengths = random_lengths(get_row_limit(rest) / 2);
    const int64_t max_count = 2 * get_row_limit(rest) / (get_maximum(lengths) + 8) + 1;
    return slice_prefix(lengths, lengths->n < max_count ? lengths->n : max_count);
}

static int64_t random_width(const array *lengths, rg_overflow overflow)
{
    const int64_t max_length = get_maximum(lengths);
    return overflow == RG_OVERFLOW_ERROR ? max_length + ONE_OF(0, 0, 1, 7)
                                         : random_between(0, max_length + 2);
}

static void pad(void)
{
    const shape rest = random_row_shape();
    const array *lengths = random_lengths_to_pad(rest),
                *offsets = compute_offsets(lengths, ONE_OF(0, 0, 13));
    const convertible_rows values = random_convertible_rows(get_last(offsets) + ONE_OF(0, 2), rest);
    const array *value = random_fill_value(values.converted->type);
    const rg_pad_options options = {sizeof options, random_side(),
                                    (rg_overflow)random_between(0, 2), to_scalar(value)};
    const array *positions = compute_padded_positions(
        offsets, lengths, random_width(lengths, options.overflow), options.side, options.overflow);
    RUN(rg_pad, expect_output(take_rows(values.converted, 1, positions, value)),
        make_input(values.input), make_integer_input(offsets), &options);
    verify_tensors();
}

static void pad_list(void)
{
    const shape rest = random_row_shape();
    const array *lengths = random_lengths_to_pad(rest);
    lengths = slice_prefix(lengths, lengths->n < 40 ? lengths->n : 40);
    const array *offsets = compute_offsets(lengths, 0);
    const convertible_rows values = random_convertible_rows(get_last(offsets), rest);
    const array *value = random_fill_value(values.converted->type);
    const rg_tensor *list = make_sequence_list(values.input, offsets);
    const rg_side side = random_side();
    const array *positions = compute_padded_positions(
        offsets, lengths, random_width(lengths, RG_OVERFLOW_ERROR), side, RG_OVERFLOW_ERROR);
    const rg_tensor *out = expect_output(take_rows(values.converted, 1, positions, value));
    if (side == RG_SIDE_LEFT)
        RUN(rg_pad_left, out, list, lengths->n, to_scalar(value));
    else
        RUN(rg_pad_right, out, list, lengths->n, to_scalar(value));
    verify_tensors();
}

static void pad_width(void)
{
    static const int64_t cases[][3] = {{0, 128, 0}, {1, 128, 128}, {128, 128, 128},
                                       {7, 1, 7},   {7, 3, 9},     {INT64_MAX, 1, INT64_MAX}};
    int64_t width = -1;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(rg_pad_width(&width, cases[i][0], cases[i][1], NULL), RG_OK);
        assert_int_equal(width, cases[i][2]);
    }
    FAILS(RG_ERROR_VALUE, "multiple_of 0", rg_pad_width(&width, 5, 0, &last_error));
    FAILS(RG_ERROR_VALUE, "-1", rg_pad_width(&width, -1, 8, &last_error));
    FAILS(RG_ERROR_VALUE, "", rg_pad_width(&width, INT64_MAX, 2, &last_error));
}

/* As Hugging Face makes them, and with values whose low byte is zero. */
static const rg_tensor *make_integer_mask_input(const array *mask)
{
    if (!one_in(4))
        return make_input(mask);
    array *wide = zeros((rg_dtype)ONE_OF(RG_INT16, RG_INT32, RG_INT64), mask->shape);
    for (int64_t i = 0; i < mask->n; i++)
        set_bits(wide, i, mask->bytes[i] ? (uint64_t)ONE_OF(1, 256, -1) : 0);
    return make_input(wide);
}

static array *compute_row_offsets(const array *mask)
{
    array *lengths = zeros(RG_INT64, SHAPE(mask->shape.dims[0]));
    for (int64_t i = 0; i < mask->n; i++)
        lengths->ints[i / mask->row] += mask->bytes[i] != 0;
    return compute_offsets(lengths, 0);
}

static void unpad(void)
{
    const shape rest = random_row_shape();
    const array *mask = random_mask(random_shape(2, get_row_limit(rest)));
    const array *padded = random_array(random_type(), concat_shapes(mask->shape, rest)),
                *offsets = compute_row_offsets(mask);
    RUN(rg_unpad, MAYBE(expect_rows(take_rows(padded, 2, find_true_positions(mask, false), NULL))),
        MAYBE(expect_output(to_random_index_type(offsets))), MAYBE(expect_count(get_last(offsets))),
        make_input(padded), make_integer_mask_input(mask));
    verify_tensors();
}

static void repad(void)
{
    const shape rest = random_row_shape();
    const array *mask = random_mask(random_shape(2, get_row_limit(rest)));
    array *positions = make_unset_positions(mask->shape);
    int64_t count = 0;
    for (int64_t i = 0; i < mask->n; i++)
        if (mask->bytes[i])
            positions->ints[i] = count++;
    const bool has_spare_rows = one_in(3);
    const array *values = random_array(
        random_type(),
        concat_shapes(SHAPE(count + (has_spare_rows ? random_between(0, 4) : 0)), rest));
    const array *value = random_fill_value(values->type);
    RUN(rg_repad, expect_output(take_rows(values, 1, positions, value)), make_input(values),
        make_integer_mask_input(mask), to_scalar(value), has_spare_rows);
    verify_tensors();
}

static array *make_length_mask(const array *lengths, rg_side side)
{
    const int64_t width = random_width(lengths, RG_OVERFLOW_ERROR);
    array *mask = zeros(random_mask_type(), SHAPE(lengths->n, width));
    for (int64_t i = 0; i < mask->n; i++) {
        const int64_t column = side == RG_SIDE_RIGHT ? i % width : width - 1 - i % width;
        mask->bytes[i] = column < lengths->ints[i / width];
    }
    return mask;
}

static void length_mask(void)
{
    const array *lengths = random_lengths_to_pad(SCALAR);
    const rg_side side = random_side();
    RUN(rg_length_mask, expect_output(make_length_mask(lengths, side)), make_integer_input(lengths),
        side);
    verify_tensors();
}

static void unpad_lengths(void)
{
    const shape rest = random_row_shape();
    const rg_side side = random_side();
    const array *lengths = random_lengths_to_pad(rest), *offsets = compute_offsets(lengths, 0);
    const array *mask = make_length_mask(lengths, side),
                *padded = random_array(random_type(), concat_shapes(mask->shape, rest));
    RUN(rg_unpad_lengths,
        MAYBE(expect_rows(take_rows(padded, 2, find_true_positions(mask, false), NULL))),
        MAYBE(expect_output(to_random_index_type(offsets))), MAYBE(expect_count(get_last(offsets))),
        make_input(padded), make_integer_input(lengths), side);
    verify_tensors();
}

static void attention_mask(void)
{
    const bool has_own_keys = one_in(2);
    const array *queries = random_lengths(200);
    const array *keys =
        has_own_keys ? random_ints(queries->shape, 0, 400 / (queries->n + 1)) : queries;
    const array *q_offsets = compute_offsets(queries, ONE_OF(0, 4));
    const array *k_offsets = compute_offsets(keys, ONE_OF(0, 9));
    const rg_attention_options options = random_attention_options();
    const shape s = SHAPE(get_last(q_offsets) - q_offsets->ints[0] + ONE_OF(0, 0, 3),
                          get_last(k_offsets) - k_offsets->ints[0] + ONE_OF(0, 0, 5));
    RUN(rg_attention_mask,
        expect_output(to_random_attention_type(compute_attention_mask(s, queries, keys, &options))),
        make_integer_input(q_offsets), has_own_keys ? make_integer_input(k_offsets) : NULL,
        &options);
    verify_tensors();
}

static void gather_blocks(void)
{
    const shape rest = random_row_shape();
    const array *lengths = random_lengths_to_pad(rest);
    const int64_t total = get_maximum(lengths) + random_size(get_row_limit(rest));
    const convertible_rows rows = random_convertible_rows(total, rest);
    const array *tokens = rows.converted;
    const array *value = random_fill_value(tokens->type), *before = random_fill_value(tokens->type);
    const rg_block_options options = {sizeof options, (rg_overflow)random_between(0, 2),
                                      to_scalar(value), ONE_OF(0, 0, 1, 2, 50), to_scalar(before)};

    array *starts = zeros(RG_INT64, lengths->shape),
          *slices = zeros(RG_INT64, SHAPE(lengths->n, 2));
    for (int64_t b = 0; b < lengths->n; b++) {
        starts->ints[b] = one_in(4) ? 0 : random_between(0, total - lengths->ints[b]);
        slices->ints[2 * b] = starts->ints[b];
        slices->ints[2 * b + 1] = starts->ints[b] + lengths->ints[b];
    }
    /* The shift is the same as reading from tokens that have that many `before` rows in front. */
    array *shifted = zeros(RG_INT64, SHAPE(total));
    for (int64_t i = 0; i < total; i++)
        shifted->ints[i] = i - options.shift;
    const array *positions = compute_padded_positions(
        starts, lengths, random_width(lengths, options.overflow), RG_SIDE_RIGHT, options.overflow);
    RUN(rg_gather_blocks,
        expect_output(take_rows(take_rows(tokens, 1, shifted, before), 1, positions, value)),
        make_input(rows.input), make_integer_input(slices), &options);

    int64_t max_length = -1;
    RUN(rg_max_slice_length, &max_length, make_integer_input(slices));
    assert_int_equal(max_length, get_maximum(lengths));
    verify_tensors();
}

static void known_answers(void)
{
    array *padded = reshape_array(INTS(8, 0, 0, 4, 5, 6), SHAPE(2, 3));
    padded->ints[1] = padded->ints[2] = INT64_MAX - 2;
    const rg_tensor list[] = {*make_input(INTS(8)), *make_input(INTS(4, 5, 6))};
    RUN(rg_pad_right, expect_output(padded), list, 2, rg_int(INT64_MAX - 2));
    RUN(rg_pad, expect_output(reshape_array(INTS(8, 0, 0, 4, 5, 6), SHAPE(2, 3))),
        make_input(INTS(8, 4, 5, 6)), make_input(INTS(0, 1, 4)), NULL);

    /* New queries see the keys that were cached before them. */
    const rg_attention_options causal = {sizeof causal, RG_CAUSAL_BOTTOM_RIGHT, -1, -1};
    const array *expected = BOOLS(1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1);
    RUN(rg_attention_mask, expect_output(reshape_array(expected, SHAPE(3, 7))),
        make_input(INTS(0, 2, 3)), make_input(INTS(0, 4, 7)), &causal);
    verify_tensors();
}

static void large_pad_and_unpad(void)
{
    const shape rest = one_in(2) ? SCALAR : random_large_row_shape();
    const int64_t width = ONE_OF(128, 333);
    const array *lengths =
        random_ints(SHAPE(count_streamed_rows(rest) / width * 3 / 2), 2 * width / 3, width);
    const array *offsets = compute_offsets(lengths, 0);
    const array *values = make_distinct_floats(concat_shapes(SHAPE(get_last(offsets)), rest));
    const rg_pad_options left = {sizeof left, RG_SIDE_LEFT, RG_OVERFLOW_ERROR, rg_int(-1)};
    const array *positions =
        compute_padded_positions(offsets, lengths, width, left.side, left.overflow);
    const rg_tensor *padded = expect_output(take_rows(values, 1, positions, FLOATS(-1)));
    RUN(rg_pad, padded, make_input(values), make_input(offsets), &left);
    RUN(rg_unpad_lengths, expect_output(values), expect_output(offsets), NULL, padded,
        make_input(lengths), left.side);
    verify_tensors();
}

/* A dense copy of these views would need terabytes. */
static void few_rows_of_a_huge_view(void)
{
    const int64_t first = (int64_t)1 << 39;
    const shape rest = one_in(3) ? SCALAR : one_in(2) ? SHAPE(40) : SHAPE(3, 2);
    const array *row = random_array(random_type(), concat_shapes(SHAPE(1), rest));
    const array *value = random_fill_value(row->type);
    rg_tensor values = *make_input(row);
    values.shape[0] = 2 * first;
    values.strides[0] = 0;
    const rg_tensor *offsets = make_input(compute_offsets(INTS(2, 1), first));
    const rg_pad_options options = {sizeof options, RG_SIDE_RIGHT, RG_OVERFLOW_ERROR,
                                    to_scalar(value)};
    RUN(rg_pad,
        expect_output(take_rows(row, 1, reshape_array(INTS(0, 0, 0, -1), SHAPE(2, 2)), value)),
        &values, offsets, &options);
    RUN(rg_take_sequences, expect_output(row), NULL, NULL, &values, offsets, make_input(INTS(-1)));
    RUN(rg_segment_reduce, expect_output(take_rows(row, 1, INTS(0, 0), NULL)), &values, offsets,
        RG_REDUCE_LAST, rg_int(0));
    verify_tensors();
}

static void launch_counts(void)
{
    enum { BATCH = 1024, LIST_LENGTH = 27 };
    const array *lengths = random_ints(SHAPE(BATCH), 0, 1), *offsets = compute_offsets(lengths, 0);
    const rg_tensor *values = make_input(zeros(RG_FLOAT16, SHAPE(BATCH, 8)));
    EXPECT_LAUNCHES(1, 0, rg_pad, make_output(zeros(RG_FLOAT16, SHAPE(BATCH, 2, 8))), values,
                    make_input(offsets), NULL);
    EXPECT_LAUNCHES(1, 0, rg_length_mask, make_output(zeros(RG_BOOL, SHAPE(BATCH, 5))),
                    make_input(lengths), RG_SIDE_LEFT);
    EXPECT_LAUNCHES(1, 0, rg_attention_mask, make_output(zeros(RG_BOOL, SHAPE(BATCH, 3))),
                    make_input(offsets), make_input(zeros(RG_INT32, offsets->shape)), NULL);
    rg_tensor separate[LIST_LENGTH], slices[LIST_LENGTH];
    for (int i = 0; i < LIST_LENGTH; i++) {
        separate[i] = *make_input(zeros(RG_FLOAT16, SHAPE(2, 8)));
        slices[i] = rg_tensor_slice(values, 0, i, i + 2);
    }
    const rg_tensor *padded = make_output(zeros(RG_FLOAT16, SHAPE(LIST_LENGTH, 3, 8)));
    EXPECT_LAUNCHES(3, 0, rg_pad_right, padded, separate, LIST_LENGTH, rg_int(0));
    EXPECT_LAUNCHES(1, 0, rg_pad_left, padded, slices, LIST_LENGTH, rg_int(0));
}

/* clang-format off */
TEST_MAIN(TEST(pad, 250, 0),
          TEST(pad_list, 80, 0),
          TEST(pad_width, 1, ONCE | NO_KERNELS),
          TEST(unpad, 200, 0),
          TEST(repad, 200, 0),
          TEST(length_mask, 80, 0),
          TEST(unpad_lengths, 150, 0),
          TEST(attention_mask, 150, 0),
          TEST(gather_blocks, 200, 0),
          TEST(known_answers, 1, 0),
          TEST(few_rows_of_a_huge_view, 12, 0),
          TEST(launch_counts, 1, COUNTS_LAUNCHES),
          TEST(large_pad_and_unpad, 2, STREAMED))
/* clang-format on */
