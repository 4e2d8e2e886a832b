/* Filtering sequences, and packing them into rows. */
#include "support/rejections.h"

static void filter_sequences(void)
{
    const shape rest = random_row_shape();
    const array *offsets = random_offsets(get_row_limit(rest));
    const array *mask = random_mask(SHAPE(get_last(offsets) + ONE_OF(0, 0, 70)));
    const bool converts = one_in(4);
    const array *values =
        random_array(converts ? RG_UINT16 : random_type(), concat_shapes(mask->shape, rest));
    array *positions = zeros(RG_INT64, mask->shape), *out_offsets = zeros(RG_INT64, offsets->shape);
    int64_t count = 0;
    for (int64_t s = 0; s + 1 < offsets->n; out_offsets->ints[++s] = count)
        for (int64_t i = offsets->ints[s]; i < offsets->ints[s + 1]; i++)
            if (mask->bytes[i])
                positions->ints[count++] = i;
    const array *expected = take_rows(values, 1, slice_prefix(positions, count), NULL);
    RUN(rg_filter_sequences,
        MAYBE(expect_rows(converts ? convert_array(expected, RG_INT64) : expected)),
        MAYBE(expect_output(to_random_index_type(out_offsets))), expect_count(count),
        make_input(values), make_integer_input(offsets), make_input(mask));
    verify_tensors();
}

static void filter_converts_only_selected_elements(void)
{
    RUN(rg_filter_sequences, expect_rows(VECTOR(RG_UINT16, 5, 6)), expect_output(INTS(0, 1, 2)),
        NULL, make_input(INTS(5, -100, 6)), make_input(INTS(0, 2, 3)), make_input(INTS(256, 0, 1)));
    verify_tensors();
}

static void filter_rejects_bad_input(void)
{
    const rg_tensor *values = FLOATS_IN(4), *offsets = make_input(INTS(0, 1, 4));
    const rg_tensor *mask = make_input(BOOLS(1, 0, 1, 1));
    REJECTED(VALUE, "mask 4 5", rg_filter_sequences, FLOATS_OUT(4), NULL, NULL, values, offsets,
             MASK_IN(5));
    REJECTED(VALUE, "out_offsets 2 3", rg_filter_sequences, NULL, INTS_OUT(2), NULL, values,
             offsets, mask);
    REJECTED(VALUE, "out 2 3", rg_filter_sequences, FLOATS_OUT(2), NULL, NULL, values, offsets,
             mask);
    REJECTED(VALUE, "offsets[1] 5 4", rg_filter_sequences, FLOATS_OUT(4), NULL, NULL, values,
             make_input(INTS(0, 5)), mask);
    REJECTED(VALUE, "-1 uint16", rg_filter_sequences, OUT_OF(RG_UINT16, 4), NULL, NULL,
             make_input(INTS(1, 2, -1, 3)), offsets, mask);
}

static void destroy_plan(void *plan)
{
    rg_pack_plan_destroy(plan);
}

static const rg_pack_plan *create_plan(const array *offsets, int64_t token_count, int64_t width)
{
    rg_pack_plan *plan;
    RUN(rg_pack_plan_create, &plan, make_integer_input(offsets), token_count, width);
    defer_release(destroy_plan, plan);
    return plan;
}

typedef struct packed_rows {
    array *sources, *position_ids, *segment_ids, *cu_seqlens;
} packed_rows;

/* Takes the chunks from the longest, and tries every row for each. */
static packed_rows naive_pack(const array *offsets, int64_t width)
{
    const int64_t max_rows = offsets->n + get_last(offsets) / width;
    packed_rows rows = {
        make_unset_positions(SHAPE(max_rows, width)), zeros(RG_INT64, SHAPE(max_rows, width)),
        make_unset_positions(SHAPE(max_rows, width)), zeros(RG_INT64, SHAPE(2 * max_rows + 1))};
    int64_t *used = allocate_scratch(8 * max_rows), *counts = allocate_scratch(8 * max_rows),
            row_count = 0;
    for (int64_t length = width; length > 0; length--) {
        for (int64_t s = 0; s + 1 < offsets->n; s++) {
            for (int64_t start = offsets->ints[s]; start < offsets->ints[s + 1]; start += width) {
                const int64_t remaining = offsets->ints[s + 1] - start;
                if ((remaining < width ? remaining : width) != length)
                    continue;
                int64_t best = row_count;
                for (int64_t row = 0; row < row_count; row++)
                    if (used[row] + length <= width && used[row] > used[best])
                        best = row;
                row_count += best == row_count;
                for (int64_t i = 0; i < length; i++, used[best]++) {
                    rows.sources->ints[best * width + used[best]] = start + i;
                    rows.position_ids->ints[best * width + used[best]] = i;
                    rows.segment_ids->ints[best * width + used[best]] = counts[best];
                }
                counts[best]++;
            }
        }
    }
    int64_t sequence_count = 0;
    for (int64_t i = 0; i < row_count * width; i++) {
        if (rows.sources->ints[i] < 0)
            rows.position_ids->ints[i] = i % width - used[i / width];
        if (rows.position_ids->ints[i] == 0)
            rows.cu_seqlens->ints[sequence_count++] = i;
    }
    rows.cu_seqlens->ints[sequence_count] = row_count * width;
    const shape s = SHAPE(row_count, width);
    return (packed_rows){reshape_array(slice_prefix(rows.sources, row_count * width), s),
                         reshape_array(slice_prefix(rows.position_ids, row_count * width), s),
                         reshape_array(slice_prefix(rows.segment_ids, row_count * width), s),
                         slice_prefix(rows.cu_seqlens, sequence_count + 1)};
}

static void pack_sequences(void)
{
    const array *offsets = random_offsets(3000);
    const int64_t width = ONE_OF(1, 2, 7, 64, 300), ignore_index = ONE_OF(-100, INT64_MIN);
    const array *tokens =
        random_ints(SHAPE(get_last(offsets) + ONE_OF(0, 5)), 0, ONE_OF(100, 65535, INT32_MAX));
    const array *values =
        one_in(2) ? convert_array(tokens, RG_INT32) : to_random_integer_type(tokens);
    const packed_rows expected = naive_pack(offsets, width);
    array *labels = take_rows(tokens, 1, expected.sources, NULL);
    for (int64_t i = 0; i < labels->n; i++)
        if (expected.position_ids->ints[i] == 0 || expected.sources->ints[i] < 0)
            labels->ints[i] = ignore_index;
    const array *input_ids = take_rows(tokens, 1, expected.sources, INTS(99));
    const rg_pack_plan *plan = create_plan(offsets, tokens->n, width);
    assert_int_equal(rg_pack_plan_count_rows(plan), labels->shape.dims[0]);
    assert_int_equal(rg_pack_plan_count_sequences(plan), expected.cu_seqlens->n - 1);
    const rg_packed_batch out = {
        MAYBE(expect_output(one_in(2) ? input_ids : convert_array(input_ids, values->type))),
        MAYBE(expect_output(to_random_index_type(expected.position_ids))),
        MAYBE(expect_output(labels)),
        MAYBE(expect_output(to_random_index_type(expected.segment_ids))),
        expect_output(to_random_index_type(expected.cu_seqlens))};
    RUN(rg_pack_sequences, &out, make_input(values), plan, rg_int(99), ignore_index);
    verify_tensors();
}

static void pack_rejects_bad_input(void)
{
    rg_pack_plan *rejected;
    REJECTED(VALUE, "width 0", rg_pack_plan_create, &rejected, make_input(INTS(0, 3)), 3, 0);
    REJECTED(VALUE, "offsets[1] 4 3", rg_pack_plan_create, &rejected, make_input(INTS(0, 4)), 3, 2);
    REJECTED(VALUE, "width limit", rg_pack_plan_create, &rejected, make_input(INTS(0, 3)), 3,
             INT64_MAX);
    const rg_pack_plan *plan = create_plan(INTS(0, 3), 3, 4);
    const rg_tensor *values = INTS_IN(3);
#define PACK(values, plan, ...)                                                                    \
    rg_pack_sequences, &(rg_packed_batch){__VA_ARGS__}, values, plan, rg_int(-1), -100
#define EXPECT_REJECTED(status, words, ...) REJECTED(status, words, __VA_ARGS__)
    EXPECT_REJECTED(VALUE, "plan", PACK(values, NULL, .labels = NULL));
    EXPECT_REJECTED(VALUE, "values 2 3", PACK(INTS_IN(2), plan, .labels = NULL));
    EXPECT_REJECTED(TYPE, "values float32", PACK(FLOATS_IN(3), plan, .labels = NULL));
    EXPECT_REJECTED(VALUE, "input_ids 4 5", PACK(values, plan, .input_ids = INTS_OUT(1, 5)));
    EXPECT_REJECTED(VALUE, "value -1 uint16",
                    PACK(values, plan, .input_ids = OUT_OF(RG_UINT16, 1, 4)));
    EXPECT_REJECTED(TYPE, "labels int32", PACK(values, plan, .labels = OUT_OF(RG_INT32, 1, 4)));
    EXPECT_REJECTED(VALUE, "cu_seqlens 2 3", PACK(values, plan, .cu_seqlens = INTS_OUT(2)));
    EXPECT_REJECTED(
        VALUE, "values int64",
        PACK(make_input(VECTOR(RG_UINT64, 1, 0x1p63, 2)), plan, .labels = INTS_OUT(1, 4)));
    const rg_pack_plan *wide_plan = create_plan(INTS(0, 3), 3, INT64_C(1) << 31);
    EXPECT_REJECTED(VALUE, "cu_seqlens int32",
                    PACK(values, wide_plan, .cu_seqlens = OUT_OF(RG_INT32, 3)));
}

/* clang-format off */
TEST_MAIN(TEST(filter_sequences, 120, 0),
          TEST(filter_converts_only_selected_elements, 1, 0),
          TEST(filter_rejects_bad_input, 1, 0),
          TEST(pack_sequences, 80, 0),
          TEST(pack_rejects_bad_input, 1, 0))
/* clang-format on */
