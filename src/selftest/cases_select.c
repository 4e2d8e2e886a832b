/* Test cases and workloads of select.h, blocks.h, grouping.h and training.h. */
#include "selftest/case_macros.h"

#define STATE rg_case_get_mask_state(c)

/* clang-format off */
DEFINE_CALL(masked_select, OUTPUT("sd"), COUNT, MASKED(INPUT("nd")), MASK("n"))
DEFINE_CALL(nonzero, INTEGER_OUTPUT("s"), COUNT, MASK("n"))
DEFINE_CALL(masked_fill, TARGET("nd"), MASK("nd"), rg_int(1))
DEFINE_CALL(mask_state_count, &c->scalar_result, STATE)
DEFINE_CALL(mask_state_get_mask, MASK_OUTPUT("n"), STATE, false)
DEFINE_CALL(selective_get, OUTPUT("sd"), COUNT, STATE, MASKED(INPUT("nd")), NULL)
DEFINE_CALL(selective_put, MASKED(TARGET("nd")), STATE, INPUT("sd"), NULL)
DEFINE_CALL(selective_add, MASKED(TARGET("nd")), STATE, INPUT("sd"), NULL)
DEFINE_CALL(locate, INTEGER_OUTPUT("m"), INTEGER_OUTPUT("m"), OFFSETS, INDICES("m", EXTENT('n')))
DEFINE_CALL(block_to_dataset_index, INTEGER_OUTPUT("b3"), LENGTHS, SLICES)
DEFINE_CALL(max_slice_length, &c->scalar_result, SLICES)
DEFINE_CALL(gather_blocks, OUTPUT("bwd"), INPUT("nd"), SLICES, NULL)
DEFINE_CALL(argsort, INTEGER_OUTPUT("n"), INPUT("n"), false)
DEFINE_CALL(pack, INTEGER_OUTPUT("b"), INTEGER_OUTPUT("B"), NULL, LENGTHS, 4 * EXTENT('w'))
/* clang-format on */

/* Cuts n sentences into blocks and indexes them. The variant is the rg_break_mode. */
DEFINE_CASE(slice_indices)
{
    enum { SENTENCE_LIMIT = 61, BLOCK_SIZE = 512 };
    const rg_tensor *sizes = INDICES("n", SENTENCE_LIMIT);
    const rg_tensor *slices = INTEGER_OUTPUT("N2"), *index = INTEGER_OUTPUT("N3");
    int64_t block_count = 0;
    const rg_tensor count = rg_count(&block_count);
    RG_TRY(CALL(slice_indices, slices, &count, sizes, (rg_break_mode)c->variant, BLOCK_SIZE, 1));
    const rg_tensor used_slices = rg_tensor_slice(slices, 0, 0, block_count);
    const rg_tensor used_index = rg_tensor_slice(index, 0, 0, block_count);
    rg_case_mark_prefix(c, slices, block_count);
    rg_case_mark_prefix(c, index, block_count);
    return CALL(block_to_dataset_index, &used_index, sizes, &used_slices);
}

/* d keys for each of n rows. Variant 0 has few groups, and variant 1 too many to count by tiles. */
DEFINE_CASE(group_by_key)
{
    const int64_t group_count = c->variant == 0 ? 8 : EXTENT('n');
    const rg_tensor *keys = INDICES("nd", group_count), *inverse = INTEGER_OUTPUT("nd");
    const rg_tensor *order = INTEGER_OUTPUT("e");
    const rg_tensor *offsets = INTEGER_OUTPUT(c->variant == 0 ? "9" : "N");
    return CALL(group_by_key, order, inverse, offsets, keys, group_count, 1);
}

/* Variant 1 converts the values to float32. */
DEFINE_CASE(filter_sequences)
{
    const rg_tensor *out = OUTPUT_AS(c->variant == 1 ? RG_FLOAT32 : c->dtype, "sd");
    const rg_tensor *out_offsets = INTEGER_OUTPUT("B"), *values = MASKED(INPUT("nd"));
    const rg_tensor *offsets = OFFSETS;
    return CALL(filter_sequences, out, out_offsets, NULL, values, offsets, MASK("n"));
}

/* No sequence is longer than w, so b rows are enough. Variant 1 has int64 input_ids. */
DEFINE_CASE(pack_sequences)
{
    const rg_tensor *values = c->dtype == RG_UINT64
                                  ? rg_case_add_tensor(c, RG_CASE_INPUT, RG_UINT64, "n",
                                                       rg_case_generate_index, INT32_MAX)
                                  : INPUT("n");
    const rg_tensor *offsets = OFFSETS, *rows[4];
    rows[0] = OUTPUT_AS(c->variant == 1 ? RG_INT64 : c->dtype, "bw");
    rows[1] = INTEGER_OUTPUT("bw");
    rows[2] = OUTPUT_AS(RG_INT64, "bw");
    rows[3] = INTEGER_OUTPUT("bw");
    rg_pack_plan *plan;
    RG_TRY(CALL(pack_plan_create, &plan, offsets, EXTENT('n'), EXTENT('w')));
    rg_tensor used[4];
    for (int i = 0; i < 4; i++) {
        used[i] = rg_tensor_slice(rows[i], 0, 0, rg_pack_plan_count_rows(plan));
        rg_case_mark_prefix(c, rows[i], rg_pack_plan_count_rows(plan));
    }
    const rg_packed_batch out = {&used[0], &used[1], &used[2], &used[3], NULL};
    const rg_status status = CALL(pack_sequences, &out, values, plan, rg_int(0), -100);
    rg_pack_plan_destroy(plan);
    return status;
}

static const rg_test_case_size few_positions[] = {
    {.row_count = 12000, .sequence_count = 3000, .index_count = 5}, {0}};

static const rg_catalog_entry entries[] = {
    ENTRY(masked_select, ANY_TYPE),
    ENTRY(nonzero, INDEX_TYPES),
    ENTRY(masked_fill, ANY_TYPE),
    ENTRY(mask_state_count, INDEX_TYPES),
    ENTRY(mask_state_get_mask, 1 << RG_BOOL),
    ENTRY(selective_get, ANY_TYPE),
    ENTRY(selective_put, ANY_TYPE),
    ENTRY(selective_add, ANY_TYPE),
    ENTRY(locate, INDEX_TYPES, .extra_sizes = few_positions),
    ENTRY(block_to_dataset_index, INDEX_TYPES),
    ENTRY(max_slice_length, INDEX_TYPES),
    ENTRY(gather_blocks, ANY_TYPE),
    ENTRY(argsort, INTEGER_TYPES),
    ENTRY(group_by_key, INDEX_TYPES, .variant_count = 2, .max_row_length = 8),
    ENTRY(filter_sequences, ANY_TYPE, .variant_count = 2),
    ENTRY(pack_sequences, INTEGER_TYPES, .variant_count = 2),
    ENTRY(slice_indices, INDEX_TYPES, .variant_count = 4, .is_benchmark_only = true),
    ENTRY(pack, INDEX_TYPES, .is_benchmark_only = true),
    {0},
};

/* clang-format off */
static const rg_workload workloads[] = {
    WORKLOAD("masked_select/256MB", masked_select, 0, RG_FLOAT32, .row_count = 64 * MEBI, .true_percent = 50),
    WORKLOAD("masked_select/half", masked_select, 0, RG_FLOAT32, .row_count = 16 * MEBI, .true_percent = 50),
    WORKLOAD("masked_select/sparse", masked_select, 0, RG_FLOAT32, .row_count = 16 * MEBI, .true_percent = 1),
    WORKLOAD("masked_select/dense", masked_select, 0, RG_FLOAT32, .row_count = 16 * MEBI, .true_percent = 99),
    WORKLOAD("masked_select/float16", masked_select, 0, RG_FLOAT16, .row_count = 16 * MEBI, .true_percent = 50),
    WORKLOAD("masked_select/small", masked_select, 0, RG_FLOAT32, .row_count = 4096, .true_percent = 50),
    WORKLOAD("masked_select/overhead", masked_select, 0, RG_FLOAT32, .row_count = 8, .true_percent = 50),
    WORKLOAD("nonzero", nonzero, 0, RG_INT64, .row_count = 16 * MEBI, .true_percent = 50),
    WORKLOAD("selective_put/scalars", selective_put, 0, RG_FLOAT32, .row_count = 16 * MEBI, .true_percent = 50),
    WORKLOAD("selective_add/scalars", selective_add, 0, RG_FLOAT32, .row_count = 16 * MEBI, .true_percent = 50),
    WORKLOAD("selective_get/rows", selective_get, 0, RG_FLOAT32, .row_count = 65536, .row_length = 256, .true_percent = 25),
    WORKLOAD("selective_add/rows", selective_add, 0, RG_FLOAT32, .row_count = 65536, .row_length = 256, .true_percent = 25),
    WORKLOAD("group_by_key", group_by_key, 0, RG_INT64, .row_count = 32768, .row_length = 2),
    WORKLOAD("group_by_key/decode", group_by_key, 0, RG_INT64, .row_count = 64, .row_length = 2),
    WORKLOAD("filter_sequences", filter_sequences, 0, RG_INT32, .row_count = 16 * MEBI, .sequence_count = 32768, .true_percent = 90),
    WORKLOAD("pack_sequences", pack_sequences, 1, RG_UINT16, .sequence_count = 4096, .max_length = 1024),
    HOST_WORKLOAD("blocks/none", slice_indices, RG_BREAK_NONE, RG_INT64, .row_count = 10000000),
    HOST_WORKLOAD("blocks/complete", slice_indices, RG_BREAK_COMPLETE, RG_INT64, .row_count = 10000000),
    HOST_WORKLOAD("blocks/doc", slice_indices, RG_BREAK_COMPLETE_DOC, RG_INT64, .row_count = 10000000),
    HOST_WORKLOAD("blocks/eos", slice_indices, RG_BREAK_EOS, RG_INT64, .row_count = 10000000),
    HOST_WORKLOAD("pack", pack, 0, RG_INT64, .sequence_count = 1000000, .max_length = 1024),
    {0},
};
/* clang-format on */

const rg_catalog_topic rg_select_cases = {entries, workloads};
