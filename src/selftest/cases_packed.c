/* Test cases and workloads of packed.h and collate.h. */
#include "selftest/case_macros.h"

#define PADDING_MASK(type)                                                                         \
    rg_case_add_tensor(c, RG_CASE_INPUT, type, "bw", rg_case_generate_padding_mask, 0)
#define SEQUENCES rg_case_split_sequences(c, INPUT("nd"))

/* Variant 1 converts the values, or writes an additive mask. */
#define VALUES_OUTPUT(shape)                                                                       \
    OUTPUT_AS(!c->variant ? c->dtype : c->dtype == RG_FLOAT32 ? RG_BFLOAT16 : RG_FLOAT32, shape)
#define ATTENTION_OUTPUT(shape) OUTPUT_AS(c->variant ? RG_FLOAT16 : RG_BOOL, shape)

/* The sequences in reverse order. */
static int64_t generate_sequence_index(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)argument;
    return c->size.sequence_count - 1 - index;
}

/* clang-format off */
DEFINE_CALL(max_length, &c->scalar_result, OFFSETS)
DEFINE_CALL(total_length, &c->scalar_result, OFFSETS)
DEFINE_CALL(pad, VALUES_OUTPUT("bwd"), INPUT("nd"), OFFSETS, NULL)
DEFINE_CALL(pad_right, VALUES_OUTPUT("bwd"), SEQUENCES, EXTENT('b'), rg_int(1))
DEFINE_CALL(pad_left, VALUES_OUTPUT("bwd"), SEQUENCES, EXTENT('b'), rg_int(1))
DEFINE_CALL(repad, OUTPUT("2hd"), INPUT("nd"), MASK("2h"), rg_int(1), true)
DEFINE_CALL(length_mask, MASK_OUTPUT("bw"), LENGTHS, RG_SIDE_RIGHT)
DEFINE_CALL(attention_mask, ATTENTION_OUTPUT("nn"), OFFSETS, NULL, NULL)
DEFINE_CALL(offsets_from_lengths, INTEGER_OUTPUT("N"), INDICES("n", 3))
DEFINE_CALL(lengths_from_offsets, INTEGER_OUTPUT("b"), OFFSETS)
DEFINE_CALL(position_ids, INTEGER_OUTPUT("n"), COUNT, OFFSETS)
DEFINE_CALL(position_ids_from, INTEGER_OUTPUT("n"), COUNT, OFFSETS, INDICES("b", 100))
DEFINE_CALL(map_slots, INTEGER_OUTPUT("N"), OFFSETS, INDICES("b", 100), INDICES("b4", 100), EXTENT('w') / 4 + 26)
DEFINE_CALL(segment_ids, INTEGER_OUTPUT("n"), COUNT, OFFSETS)
DEFINE_CALL(offsets_from_position_ids, INTEGER_OUTPUT("B"), COUNT, INTEGERS("n", rg_case_generate_position_id, 0))
DEFINE_CALL(offsets_from_segment_ids, INTEGER_OUTPUT("B"), INTEGERS("n", rg_case_generate_segment_id, 0))
DEFINE_CALL(take_sequences, VALUES_OUTPUT("nd"), INTEGER_OUTPUT("B"), COUNT, INPUT("nd"), OFFSETS, INTEGERS("b", generate_sequence_index, 0))
DEFINE_CALL(concat_sequences, VALUES_OUTPUT("nd"), INTEGER_OUTPUT("B"), SEQUENCES, EXTENT('b'))
DEFINE_CALL(slice_sequences, VALUES_OUTPUT("nd"), INTEGER_OUTPUT("B"), COUNT, INPUT("nd"), OFFSETS, INDICES("", 3), LENGTHS)
DEFINE_CALL(segment_mask, ATTENTION_OUTPUT("21nn"), INDICES("2n", 3), NULL)
/* clang-format on */

/* A strided source of which few rows are read has a kernel of its own. */
enum { MANY_ROWS, ONE_ROW, ROW_VARIANT_COUNT };

static int64_t generate_single_row(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)c;
    (void)argument;
    return index == 0;
}

DEFINE_CASE(unpad_lengths)
{
    if (c->variant == ONE_ROW)
        return CALL(unpad_lengths, OUTPUT("1d"), NULL, NULL, INPUT("bwd"),
                    INTEGERS("b", generate_single_row, 0), RG_SIDE_RIGHT);
    return CALL(unpad_lengths, OUTPUT("nd"), INTEGER_OUTPUT("B"), COUNT, INPUT("bwd"), LENGTHS,
                RG_SIDE_LEFT);
}

DEFINE_CASE(repeat)
{
    if (c->variant == ONE_ROW)
        return CALL(repeat, OUTPUT("1d"), NULL, INPUT("nd"), INTEGERS("n", generate_single_row, 0));
    return CALL(repeat, OUTPUT("nd"), COUNT, INPUT("hd"), INDICES("h", 3));
}

/* Joins a batch with empty parts. Variant 1 also has more parts than one launch has sources. */
DEFINE_CASE(join_sequences)
{
    enum { MAX_PART_COUNT = 10 };
    const rg_tensor *values = INPUT("nd"), *offsets = OFFSETS;
    const rg_tensor no_rows = rg_tensor_slice(values, 0, 0, 0);
    rg_sequence_part parts[MAX_PART_COUNT] = {{values, offsets}};
    for (int i = 1; i < MAX_PART_COUNT; i++)
        parts[i] = (rg_sequence_part){&no_rows, NULL};
    return CALL(join_sequences, VALUES_OUTPUT("nd"), INTEGER_OUTPUT("B"), COUNT, parts,
                c->variant ? MAX_PART_COUNT : 2);
}

DEFINE_CASE(block_mask)
{
    rg_block_lists lists;
    lists.kv_num_blocks = OUTPUT_AS(RG_INT32, "119");
    lists.kv_indices = OUTPUT_AS(RG_INT32, "1199");
    lists.full_kv_num_blocks = OUTPUT_AS(RG_INT32, "119");
    lists.full_kv_indices = OUTPUT_AS(RG_INT32, "1199");
    return CALL(block_mask, &lists, OFFSETS, NULL, NULL, EXTENT('n') / 9 + 1);
}

enum { UNPAD_RIGHT_PADDED, UNPAD_INTEGER_MASK, UNPAD_VARIANT_COUNT };

DEFINE_CASE(unpad)
{
    if (c->variant == UNPAD_INTEGER_MASK)
        return CALL(unpad, OUTPUT("nd"), NULL, NULL, INPUT("2hd"),
                    MASK_AS(RG_CASE_INDEX_TYPE, "2h"));
    const rg_tensor *padded = INPUT("bwd");
    rg_case_mark_prefix(c, padded, EXTENT('n') / (EXTENT('w') + 1) + 1); /* padding is not read */
    return CALL(unpad, OUTPUT("nd"), INTEGER_OUTPUT("B"), COUNT, padded, PADDING_MASK(RG_BOOL));
}

/* The variant is the rg_reduction. */
DEFINE_CASE(segment_reduce)
{
    const bool is_integer_mean = c->variant == RG_REDUCE_MEAN && c->dtype < RG_FLOAT16;
    const rg_reduction op = is_integer_mean ? RG_REDUCE_SUM : (rg_reduction)c->variant;
    if (op == RG_REDUCE_SUM && c->dtype < RG_FLOAT16) /* the sums must fit */
        return CALL(segment_reduce, OUTPUT_AS(RG_INT64, "bd"),
                    rg_case_add_tensor(c, RG_CASE_INPUT, c->dtype, "nd", rg_case_generate_index,
                                       c->dtype == RG_BOOL ? 2 : 100),
                    OFFSETS, op, rg_int(1));
    return CALL(segment_reduce, OUTPUT("bd"), INPUT("nd"), OFFSETS, op, rg_int(1));
}

static const rg_catalog_entry entries[] = {
    ENTRY(max_length, INDEX_TYPES),
    ENTRY(total_length, INDEX_TYPES),
    ENTRY(pad, ANY_TYPE, .variant_count = 2),
    ENTRY(pad_right, ANY_TYPE, .variant_count = 2),
    ENTRY(pad_left, ANY_TYPE, .variant_count = 2),
    ENTRY(unpad, ANY_TYPE, .variant_count = UNPAD_VARIANT_COUNT),
    ENTRY(unpad_lengths, ANY_TYPE, .variant_count = ROW_VARIANT_COUNT),
    ENTRY(repad, ANY_TYPE),
    ENTRY(length_mask, INDEX_TYPES),
    ENTRY(attention_mask, INDEX_TYPES, .variant_count = 2, .max_row_count = 1500),
    ENTRY(offsets_from_lengths, INDEX_TYPES),
    ENTRY(lengths_from_offsets, INDEX_TYPES),
    ENTRY(position_ids, INDEX_TYPES),
    ENTRY(position_ids_from, INDEX_TYPES),
    ENTRY(map_slots, INDEX_TYPES),
    ENTRY(segment_ids, INDEX_TYPES),
    ENTRY(offsets_from_position_ids, INDEX_TYPES),
    ENTRY(offsets_from_segment_ids, INDEX_TYPES),
    ENTRY(take_sequences, ANY_TYPE, .variant_count = 2),
    ENTRY(repeat, ANY_TYPE, .variant_count = ROW_VARIANT_COUNT),
    ENTRY(segment_reduce, ANY_TYPE, .variant_count = RG_REDUCE_LAST + 1),
    ENTRY(concat_sequences, ANY_TYPE, .variant_count = 2),
    ENTRY(slice_sequences, ANY_TYPE, .variant_count = 2),
    ENTRY(join_sequences, ANY_TYPE, .variant_count = 2),
    ENTRY(segment_mask, INDEX_TYPES, .variant_count = 2, .max_row_count = 700),
    ENTRY(block_mask, INDEX_TYPES),
    {0},
};

/* clang-format off */
static const rg_workload workloads[] = {
    WORKLOAD("pad/256MB", pad, 0, RG_INT64, .sequence_count = 39000, .max_length = 2048),
    WORKLOAD("pad/large", pad, 0, RG_INT64, .sequence_count = 4096, .max_length = 2048),
    WORKLOAD("pad/overhead", pad, 0, RG_INT64, .sequence_count = 2, .max_length = 4),
    WORKLOAD("pad_left/large", pad_left, 0, RG_INT64, .sequence_count = 4096, .max_length = 2048),
    WORKLOAD("pad_left/small", pad_left, 0, RG_INT64, .sequence_count = 32, .max_length = 2048),
    WORKLOAD("unpad", unpad, UNPAD_RIGHT_PADDED, RG_FLOAT32, .sequence_count = 32, .max_length = 2048, .row_length = 512),
    WORKLOAD("position_ids", position_ids, 0, RG_INT64, .sequence_count = 1750, .max_length = 2048),
    WORKLOAD("segment_reduce", segment_reduce, RG_REDUCE_MEAN, RG_FLOAT32, .row_count = 65536, .row_length = 256, .sequence_count = 14563),
    WORKLOAD("segment_reduce/float16", segment_reduce, RG_REDUCE_MEAN, RG_FLOAT16, .row_count = 65536, .row_length = 256, .sequence_count = 14563),
    {0},
};
/* clang-format on */

const rg_catalog_topic rg_packed_cases = {entries, workloads};
