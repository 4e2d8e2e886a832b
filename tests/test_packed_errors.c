/* Bad input to the operations of packed.h. support/rejections.h explains the two kinds. */
#include "support/rejections.h"

static void wrong_types(void)
{
    const rg_tensor *x = FLOATS_IN(4), *mask = MASK_IN(4), *ints = INTS_IN(4),
                    *square = FLOATS_IN(4, 4);
    REJECTED(TYPE, "offsets float32", rg_pad, FLOATS_OUT(3, 2), x, x, NULL);
    REJECTED(TYPE, "mask float32", rg_unpad, FLOATS_OUT(16), NULL, NULL, square, square);
    REJECTED(TYPE, "lengths bool", rg_length_mask, MASK_OUT(4, 2), mask, RG_SIDE_RIGHT);
    REJECTED(TYPE, "int64", rg_segment_reduce, INTS_OUT(3), ints, ints, RG_REDUCE_MEAN, rg_int(0));
    REJECTED(TYPE, "out int64 float32", rg_segment_reduce, FLOATS_OUT(3), ints, ints, RG_REDUCE_SUM,
             rg_int(0));
    REJECTED(TYPE, "out int64 int32", rg_segment_reduce, OUT_OF(RG_INT32, 3), ints, ints,
             RG_REDUCE_MAX, rg_int(0));
    REJECTED(TYPE, "out int64", rg_attention_mask, INTS_OUT(4, 4), ints, NULL, NULL);
    REJECTED(TYPE, "start float32", rg_position_ids_from, INTS_OUT(4), NULL, ints, x);
    const rg_tensor list[] = {*x, *ints};
    REJECTED(TYPE, "sequences 1 float32 int64", rg_pad_left, FLOATS_OUT(2, 4), list, 2, rg_int(0));
}

static void wrong_shapes(void)
{
    const rg_tensor *x = FLOATS_IN(4, 3), *mask = MASK_IN(4), *offsets = INTS_IN(3);
    const rg_tensor list[] = {*x, *FLOATS_IN(4, 5)};
    REJECTED(VALUE, "2 5", rg_pad, FLOATS_OUT(5, 4, 3), x, offsets, NULL);
    REJECTED(VALUE, "offsets", rg_pad, FLOATS_OUT(0, 4, 3), x, INTS_IN(0), NULL);
    REJECTED(VALUE, "offsets", rg_pad, FLOATS_OUT(2, 4, 3), x, INTS_IN(3, 1), NULL);
    REJECTED(VALUE, "sequences 3 5", rg_pad_right, FLOATS_OUT(2, 4, 3), list, 2, rg_int(0));
    REJECTED(VALUE, "mask", rg_unpad, FLOATS_OUT(4, 3), NULL, NULL, x, mask);
    REJECTED(VALUE, "offsets 4 5", rg_unpad, NULL, INTS_OUT(4), NULL, x, MASK_IN(4, 3));
    REJECTED(VALUE, "3 4", rg_attention_mask, MASK_OUT(1, 1), offsets, INTS_IN(4), NULL);
    REJECTED(VALUE, "offsets 3 4", rg_offsets_from_lengths, INTS_OUT(3), offsets);
    REJECTED(VALUE, "3 4", rg_repeat, FLOATS_OUT(4, 3), NULL, x, offsets);
    REJECTED(VALUE, "start 2 3", rg_position_ids_from, INTS_OUT(4), NULL, offsets, offsets);
    REJECTED(VALUE, "block_table 5 2", rg_map_slots, INTS_OUT(4), offsets, NULL, INTS_IN(5, 1), 4);
    REJECTED(VALUE, "page_size 0", rg_map_slots, INTS_OUT(4), offsets, NULL, INTS_IN(2, 1), 0);
}

static void result_rank_exceeds_maximum(void)
{
    shape ones = {RG_MAX_RANK, {0}};
    for (int d = 0; d < RG_MAX_RANK; d++)
        ones.dims[d] = 1;
    const rg_tensor *x = make_input(zeros(RG_FLOAT32, ones)),
                    *out = make_output(zeros(RG_FLOAT32, ones));
    REJECTED(VALUE, "", rg_pad, out, x, INTS_IN(2), NULL);
}

static void wrong_options(void)
{
    const rg_tensor *x = FLOATS_IN(4), *ints = INTS_IN(2);
    const rg_pad_options overflow = {sizeof overflow, RG_SIDE_LEFT, (rg_overflow)9, RG_ZERO};
    const rg_attention_options window = {sizeof window, RG_CAUSAL_NONE, -2, 0};
    REJECTED(VALUE, "overflow 9", rg_pad, FLOATS_OUT(1, 4), x, ints, &overflow);
    REJECTED(VALUE, "side 9", rg_length_mask, MASK_OUT(2, 4), ints, (rg_side)9);
    REJECTED(VALUE, "window -2", rg_attention_mask, MASK_OUT(1, 1), ints, NULL, &window);
    REJECTED(VALUE, "op 9", rg_segment_reduce, FLOATS_OUT(1), x, ints, (rg_reduction)9, rg_int(0));
}

static void fill_values_that_do_not_fit(void)
{
    for (const bad_fill *fill = bad_fills; fill->words; fill++) {
        const rg_dtype type = fill->type;
        const rg_scalar value = fill->value;
        const char *words = fill->words;
        const rg_tensor *x = IN_OF(type, 2), *offsets = make_input(INTS(0, 2));
        const rg_pad_options pad = {sizeof pad, RG_SIDE_LEFT, RG_OVERFLOW_ERROR, value};
        REJECTED(VALUE, words, rg_pad, OUT_OF(type, 1, 2), x, offsets, &pad);
        REJECTED(VALUE, words, rg_pad_right, OUT_OF(type, 1, 2), x, 1, value);
        REJECTED(VALUE, words, rg_repad, OUT_OF(type, 1, 2), x, MASK_IN(1, 2), value, true);
        REJECTED(VALUE, words, rg_segment_reduce, OUT_OF(type, 1), x, offsets, RG_REDUCE_SUM,
                 value);
    }
}

static void missing_arguments(void)
{
    const rg_tensor *ints = INTS_IN(4);
    REJECTED(VALUE, "length", rg_max_length, NULL, ints);
    REJECTED(VALUE, "sequences", rg_pad_right, FLOATS_OUT(1, 4), NULL, 1, rg_int(0));
}

/* The operations that read rows through offsets. */
static void expect_offsets_rejected(bad_input bad)
{
    const int64_t total = bad.total, batch = bad.values->n - 1, d = ONE_OF(1, 3, 16);
    const char *words = bad.words;
    const rg_tensor *offsets = make_integer_input(bad.values), *values = FLOATS_IN(total, d);
    const rg_pad_options truncate = {sizeof truncate, RG_SIDE_LEFT, RG_OVERFLOW_KEEP_END, RG_ZERO};
    REJECTED(VALUE, words, rg_pad, FLOATS_OUT(batch, 6, d), values, offsets, &truncate);
    REJECTED(VALUE, words, rg_take_sequences, FLOATS_OUT(total, d), NULL, NULL, values, offsets,
             make_input(INTS(bad.index > 0 ? (double)bad.index - 1 : 0)));
    REJECTED(VALUE, words, rg_segment_reduce, FLOATS_OUT(batch, d), values, offsets,
             (rg_reduction)random_between(RG_REDUCE_SUM, RG_REDUCE_LAST), rg_int(0));
}

static void offsets_decrease_or_are_negative(void)
{
    const bad_input bad = make_unordered_offsets();
    const int64_t total = bad.total, batch = bad.values->n - 1;
    const char *words = bad.words;
    expect_offsets_rejected(bad);

    const rg_tensor *offsets = make_integer_input(bad.values);
    int64_t length;
    REJECTED(VALUE, words, rg_max_length, &length, offsets);
    REJECTED(VALUE, words, rg_total_length, &length, offsets);
    REJECTED(VALUE, words, rg_lengths_from_offsets, INTS_OUT(batch), offsets);
    REJECTED(VALUE, words, rg_position_ids, INTS_OUT(total + 9), NULL, offsets);
    REJECTED(VALUE, words, rg_segment_ids, INTS_OUT(total + 9), NULL, offsets);
    REJECTED(VALUE, words, rg_map_slots, INTS_OUT(total + 9), offsets, NULL, INTS_IN(batch, 1),
             INT64_MAX);
    REJECTED(VALUE, words, rg_attention_mask, MASK_OUT(total + 9, 1), offsets,
             make_input(zeros(RG_INT64, bad.values->shape)), NULL);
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
    REJECTED(VALUE, words, rg_length_mask, MASK_OUT(batch, 6), lengths, RG_SIDE_LEFT);
    REJECTED(VALUE, words, rg_unpad_lengths, FLOATS_OUT(7 * batch), NULL, NULL, scores, lengths,
             RG_SIDE_LEFT);
    if (bad.values->ints[bad.index] >= 0)
        return;
    REJECTED(VALUE, words, rg_offsets_from_lengths, INTS_OUT(batch + 1), lengths);
    REJECTED(VALUE, format_words("counts", bad.index, bad.values->ints[bad.index]), rg_repeat,
             FLOATS_OUT(6 * batch), NULL, FLOATS_IN(batch), lengths);
}

static void sequence_is_wider_than_the_batch(void)
{
    array *lengths = random_short_lengths();
    lengths->ints[random_between(0, lengths->n - 1)] = 9;
    const array *offsets = compute_offsets(lengths, 0);
    REJECTED(VALUE, "9 8", rg_pad, FLOATS_OUT(lengths->n, 8), FLOATS_IN(get_last(offsets)),
             make_integer_input(offsets), NULL);
    const rg_tensor list[] = {*FLOATS_IN(2), *FLOATS_IN(9)};
    REJECTED(VALUE, "9 8", rg_pad_left, FLOATS_OUT(2, 8), list, 2, rg_int(0));
}

static void segment_ids_are_unsorted_or_out_of_range(void)
{
    array *ids = random_ints(SHAPE(2 + random_size(3000)), 3, 3);
    const int64_t id = ONE_OF(2, -1, 5, INT64_MAX);
    /* A large id comes last, or the next would be a second error, which a device may report. */
    const int64_t at = id > 3 ? ids->n - 1 : random_between(1, ids->n - 1);
    ids->ints[at] = id;
    REJECTED(VALUE, format_words("ids", at, ids->ints[at]), rg_offsets_from_segment_ids,
             INTS_OUT(6), make_integer_input(ids));
}

static void capacity_is_one_short(void)
{
    const array *lengths = random_short_lengths(), *starts = compute_offsets(lengths, 0);
    const int64_t batch = lengths->n, total = get_last(starts), capacity = total - 1,
                  d = ONE_OF(1, 16);
    const array *flags = make_prefix_mask(lengths, 6), *all_sequences = make_range(batch);
    const rg_tensor *mask = make_input(flags), *padded = FLOATS_IN(batch, 6, d);
    const rg_tensor *offsets = make_integer_input(starts);
    const char *words = format_words("", total, capacity);
    REJECTED(VALUE, words, rg_unpad, FLOATS_OUT(capacity, d), NULL, NULL, padded, mask);
    REJECTED(VALUE, words, rg_unpad_lengths, FLOATS_OUT(capacity, d), NULL, NULL, padded,
             make_integer_input(lengths), RG_SIDE_RIGHT);
    REJECTED(VALUE, words, rg_position_ids, INTS_OUT(capacity), NULL, offsets);
    REJECTED(VALUE, words, rg_segment_ids, INTS_OUT(capacity), NULL, offsets);
    REJECTED(VALUE, words, rg_map_slots, INTS_OUT(capacity), offsets, NULL, INTS_IN(batch, 1), 8);
    REJECTED(VALUE, words, rg_repeat, FLOATS_OUT(capacity, d), NULL, FLOATS_IN(batch, d),
             make_integer_input(lengths));
    REJECTED(VALUE, words, rg_take_sequences, FLOATS_OUT(capacity, d), NULL, NULL,
             FLOATS_IN(total, d), offsets, make_integer_input(all_sequences));
    REJECTED(VALUE, words, rg_attention_mask, MASK_OUT(capacity, 1), offsets,
             make_input(zeros(RG_INT64, starts->shape)), NULL);
    REJECTED(VALUE, "", rg_offsets_from_position_ids, INTS_OUT(batch), NULL,
             make_input(zeros(RG_INT64, lengths->shape)));

    /* Rows that are written back must be as many as the mask selects, or with spare rows more. */
    REJECTED(VALUE, "", rg_repad, FLOATS_OUT(batch, 6, d), FLOATS_IN(capacity, d), mask, rg_int(0),
             true);
    REJECTED(VALUE, "", rg_repad, FLOATS_OUT(batch, 6, d), FLOATS_IN(total + 1, d), mask, rg_int(0),
             false);
}

static void results_do_not_fit(void)
{
    const rg_tensor *big = make_input(INTS(0, 0x1p31));
    REJECTED(VALUE, "2147483648", rg_offsets_from_lengths, OUT_OF(RG_INT32, 3), big);
    REJECTED(VALUE, "2147483648", rg_lengths_from_offsets, OUT_OF(RG_INT32, 1), big);
    REJECTED(VALUE, "2147483648", rg_position_ids, NULL, OUT_OF(RG_INT32, 1), big);
    REJECTED(VALUE, "", rg_offsets_from_lengths, INTS_OUT(2),
             make_input(VECTOR(RG_UINT64, 0x1p63)));
    /* Four of 2^62 would wrap around to 0. */
    const array *huge = random_ints(SHAPE(ONE_OF(2, 4, 1024)), (int64_t)1 << 62, (int64_t)1 << 62);
    REJECTED(VALUE, "", rg_offsets_from_lengths, INTS_OUT(huge->n + 1), make_input(huge));
    REJECTED(VALUE, "", rg_repeat, FLOATS_OUT(4), NULL, FLOATS_IN(huge->n), make_input(huge));
}

static void index_is_out_of_range(void)
{
    const int64_t size = 1 + random_size(300);
    const bad_input bad = make_bad_indices(size, 1 + random_size(3000));
    REJECTED(INDEX, bad.words, rg_take_sequences, FLOATS_OUT(4), NULL, NULL, FLOATS_IN(4),
             make_input(zeros(RG_INT64, SHAPE(size + 1))), make_integer_input(bad.values));
}

static void positions_and_slots_do_not_fit(void)
{
    const rg_tensor *offsets = make_input(INTS(0, 1, 10));
    const rg_tensor *table = make_input(reshape_array(INTS(0, 1, 2, 0x1p28), SHAPE(2, 2)));
    REJECTED(VALUE, "out sequence 1 2147483640 int32", rg_position_ids_from, OUT_OF(RG_INT32, 10),
             NULL, offsets, make_input(INTS(0, INT32_MAX - 7)));
    REJECTED(VALUE, "out int64", rg_position_ids_from, INTS_OUT(10), NULL, offsets,
             make_input(random_ints(SCALAR, INT64_MAX - 7, INT64_MAX - 7)));
    REJECTED(INDEX, "start sequence 1 16 block_table", rg_map_slots, INTS_OUT(10), offsets,
             make_input(INTS(0, 8)), table, 8);
    REJECTED(INDEX, "start sequence 0 -1 block_table", rg_map_slots, INTS_OUT(10), offsets,
             make_input(INTS(-1, 0)), table, 8);
    REJECTED(VALUE, "block_table 268435456 int32", rg_map_slots, OUT_OF(RG_INT32, 10), offsets,
             NULL, table, 8);
}

static void values_do_not_fit_the_output_type(void)
{
    const rg_tensor *values = make_input(INTS(1, 2, 0x1p31)), *offsets = make_input(INTS(0, 1, 3));
    const rg_tensor list[] = {*INTS_IN(1), *values};
    REJECTED(VALUE, "values 2147483648 sequence 1 int32", rg_pad, OUT_OF(RG_INT32, 2, 2), values,
             offsets, NULL);
    REJECTED(VALUE, "sequences 2147483648 sequence 1 uint8", rg_pad_right, OUT_OF(RG_UINT8, 2, 3),
             list, 2, rg_int(0));
}

/* clang-format off */
TEST_MAIN(TEST(wrong_types, 1, NO_KERNELS),
          TEST(wrong_shapes, 1, NO_KERNELS),
          TEST(result_rank_exceeds_maximum, 1, NO_KERNELS),
          TEST(wrong_options, 1, NO_KERNELS),
          TEST(fill_values_that_do_not_fit, 1, NO_KERNELS),
          TEST(missing_arguments, 1, NO_KERNELS),
          TEST(offsets_decrease_or_are_negative, 24, 0),
          TEST(offsets_exceed_row_count, 16, 0),
          TEST(lengths_are_negative_or_too_long, 32, 0),
          TEST(sequence_is_wider_than_the_batch, 16, 0),
          TEST(segment_ids_are_unsorted_or_out_of_range, 32, 0),
          TEST(capacity_is_one_short, 16, 0),
          TEST(results_do_not_fit, 8, 0),
          TEST(positions_and_slots_do_not_fit, 4, 0),
          TEST(values_do_not_fit_the_output_type, 4, 0),
          TEST(index_is_out_of_range, 48, 0))
/* clang-format on */
