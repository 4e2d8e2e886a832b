/* Concatenating, slicing and joining sequences, and the attention masks that models take. */
#include "support/rejections.h"
#include "support/sequences.h"

static void concat_sequences(void)
{
    const shape rest = random_row_shape();
    const array *lengths = random_lengths(get_row_limit(rest) / 2);
    const array *offsets =
        compute_offsets(slice_prefix(lengths, lengths->n < 40 ? lengths->n : 40), 0);
    const convertible_rows values = random_convertible_rows(get_last(offsets), rest);
    RUN(rg_concat_sequences, MAYBE(expect_output(values.converted)),
        MAYBE(expect_output(to_random_index_type(offsets))),
        make_sequence_list(values.input, offsets), offsets->n - 1);
    verify_tensors();
}

static int64_t resolve_bound(int64_t bound, int64_t length)
{
    if (bound < 0)
        return bound < -length ? 0 : bound + length;
    return bound > length ? length : bound;
}

static void slice_sequences(void)
{
    const shape rest = random_row_shape();
    const array *offsets = random_offsets(get_row_limit(rest) / 2);
    const convertible_rows values = random_convertible_rows(get_last(offsets) + ONE_OF(0, 2), rest);
    array *lengths = compute_lengths(offsets), *starts, *stops;
    const int64_t limit = ONE_OF(3, get_maximum(lengths) + 2, (int64_t)1 << 60);
    const rg_tensor *start = make_per_sequence_input(&starts, lengths->n, -limit, limit / 4, 0);
    const rg_tensor *stop =
        make_per_sequence_input(&stops, lengths->n, -limit / 2, limit, INT64_MAX);
    array *first_rows = clone_array(lengths);
    for (int64_t b = 0; b < lengths->n; b++) {
        const int64_t begin = resolve_bound(starts->ints[b], lengths->ints[b]);
        const int64_t end = resolve_bound(stops->ints[b], lengths->ints[b]);
        first_rows->ints[b] = offsets->ints[b] + begin;
        lengths->ints[b] = end > begin ? end - begin : 0;
    }
    const array *positions = list_range_positions(first_rows, lengths);
    RUN(rg_slice_sequences, MAYBE(expect_rows(take_rows(values.converted, 1, positions, NULL))),
        MAYBE(expect_output(to_random_index_type(compute_offsets(lengths, 0)))),
        MAYBE(expect_count(positions->n)), make_input(values.input), make_integer_input(offsets),
        start, stop);
    verify_tensors();
}

/* The parts are consecutive ranges of one array, so that the oracle is a list of its rows. */
static void join_sequences(void)
{
    enum { MAX_PART_COUNT = 11 };
    const shape rest = random_row_shape();
    const int64_t part_count = ONE_OF(1, 2, 3, 3, 9, MAX_PART_COUNT);
    const int64_t row_limit = get_row_limit(rest) / part_count / 2;
    const int64_t batch = random_size(row_limit / 2),
                  packed_part = random_between(0, part_count - 1);
    array *starts = zeros(RG_INT64, SHAPE(batch * part_count)), *lengths = clone_array(starts);
    array *part_bounds = zeros(RG_INT64, SHAPE(part_count + 1)),
          *totals = zeros(RG_INT64, SHAPE(batch));
    rg_sequence_part parts[MAX_PART_COUNT] = {0};
    for (int64_t p = 0; p < part_count; p++) {
        const bool is_packed = p == packed_part || one_in(2);
        const array *own_lengths = random_ints(SHAPE(batch), 0, row_limit / (batch + 1));
        const array *offsets = compute_offsets(own_lengths, ONE_OF(0, 2));
        const int64_t row_count = is_packed ? get_last(offsets) : random_between(0, 2);
        parts[p].offsets = is_packed ? make_integer_input(offsets) : NULL;
        part_bounds->ints[p + 1] = part_bounds->ints[p] + row_count;
        for (int64_t b = 0; b < batch; b++) {
            starts->ints[b * part_count + p] =
                part_bounds->ints[p] + (is_packed ? offsets->ints[b] : 0);
            lengths->ints[b * part_count + p] = is_packed ? own_lengths->ints[b] : row_count;
            totals->ints[b] += lengths->ints[b * part_count + p];
        }
    }
    const convertible_rows values = random_convertible_rows(get_last(part_bounds), rest);
    const rg_tensor *tensors = make_sequence_list(values.input, part_bounds);
    for (int64_t p = 0; p < part_count; p++)
        parts[p].values = &tensors[p];
    const array *positions = list_range_positions(starts, lengths);
    RUN(rg_join_sequences, MAYBE(expect_rows(take_rows(values.converted, 1, positions, NULL))),
        MAYBE(expect_output(to_random_index_type(compute_offsets(totals, 0)))),
        MAYBE(expect_count(positions->n)), parts, part_count);
    verify_tensors();
}

static void segment_mask(void)
{
    const int64_t width = random_size(one_in(8) ? 300 : 70);
    const array *ids = random_ints(SHAPE(random_between(1, 3), width), -2, ONE_OF(0, 3));
    const rg_attention_options options = random_attention_options();
    array *mask = zeros(RG_BOOL, SHAPE(ids->shape.dims[0], 1, width, width));
    for (int64_t i = 0; i < mask->n; i++) {
        const int64_t k = i % width, q = i / width % width, *row = ids->ints + i / width - q;
        mask->bytes[i] =
            row[q] < 0 ? q == k : row[q] == row[k] && is_key_visible(&options, q, width, k, width);
    }
    RUN(rg_segment_mask, expect_output(to_random_attention_type(mask)), make_integer_input(ids),
        &options);
    verify_tensors();
}

static void block_mask(void)
{
    const bool has_own_keys = one_in(2);
    const array *queries = random_lengths(300);
    const array *keys =
        has_own_keys ? random_ints(queries->shape, 0, 700 / (queries->n + 1)) : queries;
    const array *q_offsets = compute_offsets(queries, ONE_OF(0, 4));
    const array *k_offsets = compute_offsets(keys, ONE_OF(0, 9));
    const rg_attention_options options = random_attention_options();
    const int64_t size = ONE_OF(1, 2, 5, 16, 128);
    const int64_t row_count =
        (get_last(q_offsets) - q_offsets->ints[0] + size - 1) / size + one_in(4);
    const int64_t column_count =
        (get_last(k_offsets) - k_offsets->ints[0] + size - 1) / size + one_in(4);
    const array *mask = compute_attention_mask(SHAPE(row_count * size, column_count * size),
                                               queries, keys, &options);
    array *true_counts = zeros(RG_INT64, SHAPE(row_count, column_count));
    for (int64_t i = 0; i < mask->n; i++)
        true_counts->ints[i / mask->row / size * column_count + i % mask->row / size] +=
            mask->bytes[i];

    const rg_tensor *outputs[2][2];
    for (int is_full = 0; is_full < 2; is_full++) {
        array *counts = zeros(RG_INT64, SHAPE(1, 1, row_count));
        array *columns = zeros(RG_INT64, SHAPE(1, 1, row_count, column_count));
        for (int64_t i = 0; i < true_counts->n; i++) {
            const int64_t row = i / column_count, count = true_counts->ints[i];
            if (count > 0 && (count == size * size) == is_full)
                columns->ints[row * column_count + counts->ints[row]++] = i % column_count;
        }
        outputs[is_full][0] = expect_output(convert_array(counts, RG_INT32));
        outputs[is_full][1] = expect_output(convert_array(columns, RG_INT32));
    }
    const rg_block_lists lists = {outputs[0][0], outputs[0][1], outputs[1][0], outputs[1][1]};
    RUN(rg_block_mask, &lists, make_integer_input(q_offsets),
        has_own_keys ? make_integer_input(k_offsets) : NULL, &options, size);
    verify_tensors();
}

static const rg_block_lists *make_block_lists(int64_t row_count, int64_t column_count)
{
    rg_block_lists *lists = allocate_scratch(sizeof *lists);
    lists->kv_num_blocks = OUT_OF(RG_INT32, 1, 1, row_count);
    lists->kv_indices = OUT_OF(RG_INT32, 1, 1, row_count, column_count);
    lists->full_kv_num_blocks = OUT_OF(RG_INT32, 1, 1, row_count);
    lists->full_kv_indices = OUT_OF(RG_INT32, 1, 1, row_count, column_count);
    return lists;
}

static void wrong_arguments(void)
{
    const rg_tensor *x = FLOATS_IN(4), *offsets = INTS_IN(3);
    const rg_tensor list[] = {*x, *FLOATS_IN(3)}, mixed[] = {*x, *FLOATS_IN(3, 2)};
    REJECTED(VALUE, "out 8 7", rg_concat_sequences, FLOATS_OUT(8), NULL, list, 2);
    REJECTED(VALUE, "sequences 1 2", rg_concat_sequences, FLOATS_OUT(7), NULL, mixed, 2);
    REJECTED(VALUE, "batch -1", rg_concat_sequences, NULL, NULL, list, -1);
    REJECTED(VALUE, "stop 2 3", rg_slice_sequences, NULL, NULL, NULL, x, offsets, NULL, offsets);
    REJECTED(TYPE, "start float32", rg_slice_sequences, NULL, NULL, NULL, x, offsets, x, NULL);
    const rg_sequence_part parts[] = {{x, NULL}, {x, offsets}, {x, INTS_IN(4)}, {offsets, NULL}};
    REJECTED(VALUE, "parts offsets", rg_join_sequences, NULL, NULL, NULL, parts, 1);
    REJECTED(VALUE, "parts 2 offsets 3 4", rg_join_sequences, NULL, NULL, NULL, parts, 3);
    REJECTED(TYPE, "parts 1 float32 int64", rg_join_sequences, NULL, NULL, NULL, parts + 2, 2);
    REJECTED(VALUE, "out 2 1 3", rg_segment_mask, MASK_OUT(2, 3, 3), INTS_IN(2, 3), NULL);
    REJECTED(TYPE, "segment_ids float32", rg_segment_mask, MASK_OUT(1, 1, 1, 1), FLOATS_IN(1, 1),
             NULL);
    REJECTED(VALUE, "block_size 0", rg_block_mask, make_block_lists(1, 1), offsets, NULL, NULL, 0);
    REJECTED(VALUE, "out NULL", rg_block_mask, NULL, offsets, NULL, NULL, 1);
    rg_block_lists lists = *make_block_lists(1, 1);
    lists.full_kv_indices = INTS_OUT(1, 1, 1, 1);
    REJECTED(TYPE, "full_kv_indices int32 int64", rg_block_mask, &lists, offsets, NULL, NULL, 1);
}

static void bad_offsets(void)
{
    const bool is_unordered = one_in(2);
    const bad_input bad = is_unordered ? make_unordered_offsets() : make_overrunning_offsets();
    const rg_sequence_part part = {FLOATS_IN(bad.total), make_integer_input(bad.values)};
    REJECTED(VALUE, bad.words, rg_slice_sequences, FLOATS_OUT(bad.total), NULL, NULL, part.values,
             part.offsets, NULL, NULL);
    REJECTED(VALUE, bad.words, rg_join_sequences, FLOATS_OUT(bad.total), NULL, NULL, &part, 1);
    if (is_unordered)
        REJECTED(VALUE, bad.words, rg_block_mask, make_block_lists(1, 1), part.offsets, NULL, NULL,
                 1 << 20);
}

static void results_do_not_fit(void)
{
    const rg_tensor *values = make_input(INTS(1, 2, 3, 4, 300)),
                    *offsets = make_input(INTS(0, 2, 5));
    const rg_sequence_part parts[] = {{INTS_IN(1), NULL}, {values, offsets}};
    REJECTED(VALUE, "out 4 5", rg_slice_sequences, INTS_OUT(4), NULL, NULL, values, offsets, NULL,
             NULL);
    REJECTED(VALUE, "out 6 7", rg_join_sequences, INTS_OUT(6), NULL, NULL, parts, 2);
    REJECTED(VALUE, "parts 300 sequence 1 uint8", rg_join_sequences, OUT_OF(RG_UINT8, 7), NULL,
             NULL, parts, 2);
    REJECTED(VALUE, "kv_indices 4 5", rg_block_mask, make_block_lists(3, 2), offsets, NULL, NULL,
             2);
}

/* clang-format off */
TEST_MAIN(TEST(concat_sequences, 80, 0),
          TEST(slice_sequences, 120, 0),
          TEST(join_sequences, 100, 0),
          TEST(segment_mask, 80, 0),
          TEST(block_mask, 120, 0),
          TEST(wrong_arguments, 1, NO_KERNELS),
          TEST(bad_offsets, 24, 0),
          TEST(results_do_not_fit, 4, 0))
/* clang-format on */
