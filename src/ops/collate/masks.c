/* Attention masks in the forms that models take. */
#include "ops/packed/arguments.h"
#include "primitives/model_masks.h"

rg_status rg_segment_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *segment_ids,
                          const rg_attention_options *options, rg_error *err)
{
    rg_call call;
    rg_window window;
    RG_TRY(rg_read_attention_window(&window, options, err));
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN},
                         {segment_ids, "segment_ids", RG_INTEGERS}));
    RG_TRY(rg_expect_attention_type(out, err));
    RG_TRY(rg_expect_rank(segment_ids, "segment_ids", 2, 2, err));
    const int64_t width = segment_ids->shape[1];
    RG_TRY(
        rg_expect_shape(out, "out", 4, (int64_t[]){segment_ids->shape[0], 1, width, width}, err));
    while (rg_begin_attempt(&call))
        rg_write_segment_mask(&call, out, segment_ids, window);
    return call.status;
}

rg_status rg_block_mask(rg_context *ctx, const rg_block_lists *out, const rg_tensor *q_offsets,
                        const rg_tensor *k_offsets, const rg_attention_options *options,
                        int64_t block_size, rg_error *err)
{
    rg_call call;
    rg_window window;
    RG_TRY(rg_read_attention_window(&window, options, err));
    RG_REQUIRE(err, out, "out is NULL");
    const rg_operand operands[] = {{out->kv_num_blocks, "kv_num_blocks", RG_WRITTEN},
                                   {out->kv_indices, "kv_indices", RG_WRITTEN},
                                   {out->full_kv_num_blocks, "full_kv_num_blocks", RG_WRITTEN},
                                   {out->full_kv_indices, "full_kv_indices", RG_WRITTEN},
                                   {q_offsets, "q_offsets", RG_INTEGERS},
                                   {k_offsets, "k_offsets", RG_INTEGERS | RG_OPTIONAL}};
    RG_TRY(rg_begin_call(&call, ctx, __func__, operands, sizeof operands / sizeof *operands, err));
    RG_TRY(rg_expect_rank(out->kv_indices, "kv_indices", 4, 4, err));
    const int64_t shape[] = {1, 1, out->kv_indices->shape[2], out->kv_indices->shape[3]};
    for (int i = 0; i < 4; i++) {
        RG_TRY(rg_expect_type(operands[i].tensor, operands[i].name, RG_INT32, err));
        RG_TRY(rg_expect_shape(operands[i].tensor, operands[i].name, 3 + i % 2, shape, err));
    }
    RG_REQUIRE(err, shape[3] <= INT32_MAX,
               "kv_indices has %" PRId64 " columns, over the limit of %d", shape[3], INT32_MAX);
    RG_TRY(rg_expect_offsets(q_offsets, "q_offsets", err));
    RG_TRY(rg_expect_vector(k_offsets, "k_offsets", q_offsets->shape[0], err));
    RG_REQUIRE(err, block_size >= 1, "block_size is %" PRId64 ", but must be at least 1",
               block_size);
    RG_REQUIRE(err, rg_max(shape[2], shape[3]) <= RG_MAX_BYTES / block_size,
               "block_size is %" PRId64 ", so kv_indices of shape %s spans over 2^60 tokens",
               block_size, RG_SHAPE(out->kv_indices));
    while (rg_begin_attempt(&call))
        rg_write_block_mask(&call, out, q_offsets, k_offsets, window, block_size);
    return call.status;
}
