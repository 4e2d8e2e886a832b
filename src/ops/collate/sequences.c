/* Concatenating, slicing and joining sequences. */
#include "ops/packed/arguments.h"
#include "primitives/sequence_list.h"

rg_status rg_concat_sequences(rg_context *ctx, const rg_tensor *out, const rg_tensor *out_offsets,
                              const rg_tensor *sequences, int64_t batch, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {out_offsets, "out_offsets", RG_INTEGER_RESULT | RG_OPTIONAL}));
    RG_TRY(rg_add_sequence_operands(&call, sequences, batch));
    RG_TRY(rg_expect_vector(out_offsets, "out_offsets", batch + 1, err));
    RG_TRY(batch > 0 ? rg_expect_row_shape(out, "out", 1, sequences, 1, err)
                     : rg_expect_rank(out, "out", 1, RG_MAX_RANK, err));
    int64_t total = 0;
    for (int64_t i = 0; i < batch; i++)
        RG_REQUIRE(err, !__builtin_add_overflow(total, sequences[i].shape[0], &total),
                   "the total length of sequences does not fit int64");
    RG_REQUIRE(err, !out || out->shape[0] == total,
               "out has %" PRId64 " rows, but sequences have %" PRId64 " in all", out->shape[0],
               total);
    rg_segmented_copy copy = {batch, out, .is_packed = true, .fills_out = true,
                              .values_name = "sequences"};
    while (rg_begin_attempt(&call)) {
        rg_address address = RG_NULL_ADDRESS;
        int64_t *lengths = rg_allocate_table(&call, &address, 8 * batch);
        for (int64_t i = 0; lengths && i < batch; i++)
            lengths[i] = sequences[i].shape[0];
        copy.offsets = rg_compute_output_offsets(&call, out_offsets, address, batch, "out_offsets");
        rg_copy_sequence_list(&call, &copy, sequences);
    }
    return call.status;
}

rg_status rg_slice_sequences(rg_context *ctx, const rg_tensor *out, const rg_tensor *out_offsets,
                             const rg_tensor *count, const rg_tensor *values,
                             const rg_tensor *offsets, const rg_tensor *start,
                             const rg_tensor *stop, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {out_offsets, "out_offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {values, "values", RG_INDEXED},
                         {offsets, "offsets", RG_INTEGERS},
                         {start, "start", RG_INTEGERS | RG_OPTIONAL},
                         {stop, "stop", RG_INTEGERS | RG_OPTIONAL}));
    RG_TRY(rg_expect_rank(values, "values", 1, RG_MAX_RANK, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    const int64_t batch = offsets->shape[0] - 1;
    RG_TRY(rg_expect_per_sequence(start, "start", batch, err));
    RG_TRY(rg_expect_per_sequence(stop, "stop", batch, err));
    RG_TRY(rg_expect_vector(out_offsets, "out_offsets", batch + 1, err));
    RG_TRY(rg_expect_row_shape(out, "out", 1, values, 1, err));
    while (rg_begin_attempt(&call))
        rg_pack_selected_ranges(&call, out, out_offsets, count, values,
                                (rg_range_selection){batch, offsets, .start = start, .stop = stop});
    return call.status;
}

/* Adds part `index` to the operands. `*batch` is -1 until a part has offsets. */
static rg_status add_part(rg_call *call, const rg_sequence_part *parts, int64_t index,
                          int64_t *batch)
{
    const rg_sequence_part *part = &parts[index];
    char name[48];
    snprintf(name, sizeof name, "parts[%" PRId64 "].values", index);
    RG_TRY(rg_add_operand(call, (rg_operand){part->values, name, RG_INDEXED}));
    RG_TRY(rg_expect_rank(part->values, name, 1, RG_MAX_RANK, call->err));
    RG_TRY(rg_expect_rows(part->values, name, 1, parts[0].values, 1, call->err));
    if (!part->offsets)
        return RG_OK;
    snprintf(name, sizeof name, "parts[%" PRId64 "].offsets", index);
    RG_TRY(rg_add_operand(call, (rg_operand){part->offsets, name, RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(part->offsets, name, call->err));
    if (*batch < 0)
        *batch = part->offsets->shape[0] - 1;
    return rg_expect_vector(part->offsets, name, *batch + 1, call->err);
}

rg_status rg_join_sequences(rg_context *ctx, const rg_tensor *out, const rg_tensor *out_offsets,
                            const rg_tensor *count, const rg_sequence_part *parts,
                            int64_t part_count, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {out_offsets, "out_offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}));
    RG_REQUIRE(err, parts || part_count <= 0, "parts is NULL");
    int64_t batch = -1;
    for (int64_t i = 0; i < part_count; i++)
        RG_TRY(add_part(&call, parts, i, &batch));
    RG_REQUIRE(err, batch >= 0,
               "parts must include one with offsets, but none of the %" PRId64 " has", part_count);
    RG_REQUIRE(err, batch <= RG_MAX_BYTES / 16 / part_count,
               "parts has %" PRId64 " parts of %" PRId64 " sequences, which is too many",
               part_count, batch);
    RG_TRY(rg_expect_vector(out_offsets, "out_offsets", batch + 1, err));
    RG_TRY(rg_expect_row_shape(out, "out", 1, parts[0].values, 1, err));
    const rg_segmented_copy copy = {batch, out, .is_packed = true, .count = count,
                                    .values_name = "parts"};
    while (rg_begin_attempt(&call))
        rg_join_segments(&call, &copy, out_offsets, parts, part_count);
    return call.status;
}
