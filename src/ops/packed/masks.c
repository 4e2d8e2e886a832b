/* Masks from lengths and offsets. */
#include "ops/packed/arguments.h"
#include "primitives/sequence_masks.h"

rg_status rg_length_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *lengths,
                         rg_side side, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_MASK},
                         {lengths, "lengths", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(out, "out", 2, 2, err));
    RG_TRY(rg_expect_vector(lengths, "lengths", out->shape[0], err));
    RG_TRY(rg_expect_side(side, err));
    while (rg_begin_attempt(&call))
        rg_write_length_mask(&call, out, lengths, side);
    return call.status;
}

rg_status rg_attention_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *q_offsets,
                            const rg_tensor *k_offsets, const rg_attention_options *options,
                            rg_error *err)
{
    rg_call call;
    rg_window window;
    RG_TRY(rg_read_attention_window(&window, options, err));
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN},
                         {q_offsets, "q_offsets", RG_INTEGERS},
                         {k_offsets, "k_offsets", RG_INTEGERS | RG_OPTIONAL}));
    RG_TRY(rg_expect_attention_type(out, err));
    RG_TRY(rg_expect_rank(out, "out", 2, 2, err));
    RG_TRY(rg_expect_offsets(q_offsets, "q_offsets", err));
    RG_TRY(rg_expect_vector(k_offsets, "k_offsets", q_offsets->shape[0], err));
    while (rg_begin_attempt(&call))
        rg_write_attention_mask(&call, out, q_offsets, k_offsets, window);
    return call.status;
}
