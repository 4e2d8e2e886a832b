/* Lengths, offsets and ids, and taking and repeating sequences. */
#include "support/large.h"
#include "support/sequences.h"

static void lengths_and_offsets(void)
{
    const array *offsets = random_offsets(get_row_limit(SCALAR)),
                *lengths = compute_lengths(offsets);
    RUN(rg_offsets_from_lengths, expect_output(to_random_index_type(compute_offsets(lengths, 0))),
        make_integer_input(lengths));
    RUN(rg_lengths_from_offsets, expect_output(to_random_index_type(lengths)),
        make_integer_input(offsets));
    int64_t max_length = -1, total = -1;
    RUN(rg_max_length, &max_length, make_integer_input(offsets));
    RUN(rg_total_length, &total, make_integer_input(offsets));
    assert_int_equal(max_length, get_maximum(lengths));
    assert_int_equal(total, get_last(offsets) - offsets->ints[0]);
    verify_tensors();
}

static void totals_past_32_bits(void)
{
    const array *lengths = random_ints(SHAPE(3 + random_size(3000)), INT32_MAX - 5, INT32_MAX);
    const array *offsets = compute_offsets(lengths, 0);
    RUN(rg_offsets_from_lengths, expect_output(offsets),
        make_input(convert_array(lengths, RG_INT32)));
    RUN(rg_lengths_from_offsets, expect_output(to_random_index_type(lengths)), make_input(offsets));
    RUN(rg_position_ids, NULL, expect_output(INTS((double)get_last(offsets))), make_input(offsets));
    verify_tensors();
}

static void ids_and_offsets(void)
{
    const array *offsets = random_offsets(get_row_limit(SCALAR)),
                *lengths = compute_lengths(offsets);
    const element_ids ids = compute_element_ids(lengths);
    RUN(rg_position_ids, MAYBE(expect_rows(to_random_index_type(ids.positions))),
        expect_count(ids.positions->n), make_integer_input(offsets));
    RUN(rg_segment_ids, expect_rows(to_random_index_type(ids.segments)),
        MAYBE(expect_count(ids.segments->n)), make_integer_input(offsets));
    RUN(rg_offsets_from_segment_ids,
        expect_output(to_random_index_type(compute_offsets(lengths, 0))),
        make_integer_input(ids.segments));
    verify_tensors();
}

static void position_ids_from(void)
{
    const array *offsets = random_offsets(get_row_limit(SCALAR)),
                *lengths = compute_lengths(offsets);
    const bool is_int64 = one_in(3);
    array *starts;
    const rg_tensor *start =
        make_per_sequence_input(&starts, lengths->n, -20, is_int64 ? (int64_t)1 << 40 : 5000, 0);
    const array *expected = list_range_positions(starts, lengths);
    RUN(rg_position_ids_from, expect_rows(is_int64 ? expected : to_random_index_type(expected)),
        MAYBE(expect_count(expected->n)), make_integer_input(offsets), start);
    verify_tensors();
}

static void map_slots(void)
{
    const array *offsets = random_offsets(get_row_limit(SCALAR) / 8),
                *lengths = compute_lengths(offsets);
    const int64_t max_length = get_maximum(lengths),
                  min_page_size = lengths->n * max_length / 20000;
    const int64_t page_size = min_page_size + ONE_OF(1, 3, 16, 1000), max_start = 3 * page_size;
    array *starts;
    const rg_tensor *start = make_per_sequence_input(&starts, lengths->n, 0, max_start, 0);
    const array *table =
        random_ints(SHAPE(lengths->n, (max_start + max_length) / page_size + 1), -2, 100);
    const element_ids ids = compute_element_ids(lengths);
    array *expected = make_unset_positions(SHAPE(ids.segments->n + ONE_OF(0, 0, 1, 300)));
    for (int64_t i = 0; i < ids.segments->n; i++) {
        const int64_t b = ids.segments->ints[i],
                      position = starts->ints[b] + ids.positions->ints[i];
        const int64_t page = table->ints[b * table->row + position / page_size];
        expected->ints[i] = page < 0 ? -1 : page * page_size + position % page_size;
    }
    RUN(rg_map_slots, expect_output(to_random_index_type(expected)), make_integer_input(offsets),
        start, make_integer_input(table), page_size);
    verify_tensors();
}

static void offsets_from_position_ids(void)
{
    array *ids = zeros(RG_INT64, SHAPE(random_size(get_row_limit(SCALAR))));
    array *expected = zeros(RG_INT64, SHAPE(ids->n + 1));
    const int mean_length = (int)ONE_OF(1, 3, 50, 5000);
    int64_t count = 0;
    for (int64_t i = 0; i < ids->n; i++) {
        ids->ints[i] =
            i == 0 || one_in(mean_length) ? ONE_OF(0, 0, 0, 1, 40) : ids->ints[i - 1] + 1;
        if (i == 0 || ids->ints[i] != ids->ints[i - 1] + 1)
            expected->ints[count++] = i;
    }
    expected->ints[count] = ids->n;
    RUN(rg_offsets_from_position_ids, MAYBE(expect_offsets(slice_prefix(expected, count + 1))),
        expect_count(count), make_integer_input(ids));
    verify_tensors();
}

static void take_sequences(void)
{
    const shape rest = random_row_shape();
    const array *offsets = random_offsets(get_row_limit(rest) / 2),
                *lengths = compute_lengths(offsets);
    const convertible_rows values = random_convertible_rows(get_last(offsets) + ONE_OF(0, 2), rest);
    const int64_t batch = lengths->n,
                  max_count = 4 * get_row_limit(rest) / (get_maximum(lengths) + 1);
    const array *which = batch ? random_ints(SHAPE(random_size(max_count < 500 ? max_count : 500)),
                                             -batch, batch - 1)
                               : zeros(RG_INT64, SHAPE(0));
    array *chosen = clone_array(which);
    for (int64_t i = 0; i < which->n; i++)
        chosen->ints[i] += which->ints[i] < 0 ? batch : 0;
    const array *new_lengths = take_rows(lengths, 1, chosen, NULL);
    const array *positions = list_range_positions(take_rows(offsets, 1, chosen, NULL), new_lengths);
    RUN(rg_take_sequences, MAYBE(expect_rows(take_rows(values.converted, 1, positions, NULL))),
        MAYBE(expect_output(to_random_index_type(compute_offsets(new_lengths, 0)))),
        MAYBE(expect_count(positions->n)), make_input(values.input), make_integer_input(offsets),
        make_integer_input(which));
    verify_tensors();
}

static void take_sequences_reads_only_its_offsets(void)
{
    RUN(rg_take_sequences, expect_output(INTS(13, 11, 12)), expect_output(INTS(0, 1, 3)), NULL,
        make_input(INTS(10, 11, 12, 13)), make_integer_input(INTS(99, 1, 3, 4, -5)),
        make_input(INTS(2, 1)));
    verify_tensors();
}

static void repeat(void)
{
    const shape rest = random_row_shape();
    const array *counts = random_lengths(get_row_limit(rest));
    const array *values = random_array(random_type(), concat_shapes(counts->shape, rest));
    const array *segments = compute_element_ids(counts).segments;
    RUN(rg_repeat, MAYBE(expect_rows(take_rows(values, 1, segments, NULL))),
        expect_count(segments->n), make_input(values), make_integer_input(counts));
    verify_tensors();
}

static void known_answers(void)
{
    RUN(rg_offsets_from_position_ids, expect_output(INTS(0, 3)), NULL,
        make_input(INTS(40, 41, 42)));
    RUN(rg_offsets_from_position_ids, expect_output(INTS(0, 3, 5, 6)), NULL,
        make_input(INTS(5, 6, 7, 2, 3, 9)));
    /* An id that wraps around is not its predecessor plus 1. */
    RUN(rg_offsets_from_position_ids, expect_output(INTS(0, 1, 2)), NULL,
        make_input(VECTOR(RG_UINT8, 255, 0)));
    RUN(rg_offsets_from_position_ids, expect_output(INTS(0, 1, 2)), NULL,
        make_input(VECTOR(RG_INT32, INT32_MAX, INT32_MIN)));
    verify_tensors();
}

static void large_scan_and_repeat(void)
{
    const array *counts = random_ints(SHAPE(count_streamed_rows(SCALAR) / 2), 2, 3);
    const array *offsets = compute_offsets(counts, 0),
                *values = make_distinct_floats(counts->shape);
    array *expected = zeros(RG_FLOAT32, SHAPE(get_last(offsets)));
    for (int64_t b = 0; b < counts->n; b++)
        for (int64_t i = offsets->ints[b]; i < offsets->ints[b + 1]; i++)
            set_bits(expected, i, get_bits(values, b));
    RUN(rg_offsets_from_lengths, expect_output(offsets), make_input(counts));
    RUN(rg_repeat, expect_output(expected), NULL, make_input(values), make_input(counts));
    verify_tensors();
}

/* Work in proportion to these counts would take days. */
static void results_of_zero_bytes(void)
{
    const int64_t total = (int64_t)1 << 50;
    const rg_tensor rows = rg_matrix(NULL, RG_FLOAT32, total, 0),
                    row = rg_matrix(NULL, RG_FLOAT32, 1, 0);
    const rg_tensor padded = rg_tensor_host(NULL, RG_FLOAT32, 3, (int64_t[]){1, total, 0});
    const rg_tensor *lengths = make_input(INTS(0x1p50)), *offsets = make_input(INTS(0, 0x1p50));
    RUN(rg_repeat, &rows, expect_output(INTS(0x1p50)), &row, lengths);
    RUN(rg_take_sequences, &rows, NULL, expect_output(INTS(0x1p50)), &rows, offsets,
        make_input(INTS(0)));
    RUN(rg_unpad_lengths, &rows, expect_output(INTS(0, 0x1p50)), NULL, &padded, lengths,
        RG_SIDE_LEFT);
    RUN(rg_pad, &padded, &rows, offsets, NULL);
    RUN(rg_pad_left, &padded, &rows, 1, rg_int(0));
    RUN(rg_segment_reduce, &row, &rows, offsets, RG_REDUCE_SUM, rg_int(0));
    RUN(rg_attention_mask, &rows, offsets, make_input(INTS(0, 0)), NULL);
    verify_tensors();
}

static void launch_counts(void)
{
    enum { BATCH = 1024 };
    const array *lengths = random_ints(SHAPE(BATCH), 0, 3), *offsets = compute_offsets(lengths, 0);
    const rg_tensor *ids = make_output(zeros(RG_INT64, SHAPE((int64_t)3 * BATCH)));
    EXPECT_LAUNCHES(1, 0, rg_offsets_from_lengths, make_output(offsets), make_input(lengths));
    EXPECT_LAUNCHES(1, 0, rg_lengths_from_offsets, make_output(lengths), make_input(offsets));
    EXPECT_LAUNCHES(1, 0, rg_position_ids, ids, NULL, make_input(offsets));
    EXPECT_LAUNCHES(1, 0, rg_position_ids_from, ids, NULL, make_input(offsets),
                    make_input(lengths));
    EXPECT_LAUNCHES(1, 0, rg_map_slots, ids, make_input(offsets), make_input(lengths),
                    make_input(zeros(RG_INT32, SHAPE(BATCH, 2))), 4);
}

/* clang-format off */
TEST_MAIN(TEST(lengths_and_offsets, 100, 0),
          TEST(totals_past_32_bits, 8, 0),
          TEST(ids_and_offsets, 120, 0),
          TEST(position_ids_from, 60, 0),
          TEST(map_slots, 80, 0),
          TEST(offsets_from_position_ids, 80, 0),
          TEST(take_sequences, 150, 0),
          TEST(take_sequences_reads_only_its_offsets, 4, 0),
          TEST(repeat, 150, 0),
          TEST(known_answers, 1, 0),
          TEST(results_of_zero_bytes, 1, 0),
          TEST(launch_counts, 1, COUNTS_LAUNCHES),
          TEST(large_scan_and_repeat, 1, STREAMED))
/* clang-format on */
