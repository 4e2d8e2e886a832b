/* Offsets from lengths, ids and masks, and lengths from offsets. */
#include "primitives/compact.h"
#include "primitives/scan.h"
#include "primitives/segment_ids.h"

#include <ragged/blocks.h>
#include <ragged/chunking.h>

/* Begins a query whose answer is written to `*length`, through `result`. */
static rg_status begin_query(rg_call *call, rg_context *ctx, const char *name, rg_tensor *result,
                             int64_t *length, rg_operand input, rg_error *err)
{
    RG_REQUIRE(err, length, "length is NULL");
    *result = rg_count(length);
    return rg_begin_call(call, ctx, name, (rg_operand[]){{result, "length", RG_WRITTEN}, input}, 2,
                         err);
}

rg_status rg_max_length(rg_context *ctx, int64_t *length, const rg_tensor *offsets, rg_error *err)
{
    rg_call call;
    rg_tensor result;
    RG_TRY(begin_query(&call, ctx, __func__, &result, length,
                       (rg_operand){offsets, "offsets", RG_INTEGERS}, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    while (rg_begin_attempt(&call))
        rg_longest_span(&call, rg_bind_output(&call, &result),
                        rg_bind_offsets(&call, offsets, "offsets", RG_NO_LIMIT, RG_NO_LIMIT),
                        offsets->shape[0] - 1, 1);
    return call.status;
}

rg_status rg_max_slice_length(rg_context *ctx, int64_t *length, const rg_tensor *slices,
                              rg_error *err)
{
    rg_call call;
    rg_tensor result;
    RG_TRY(begin_query(&call, ctx, __func__, &result, length,
                       (rg_operand){slices, "slices", RG_INTEGERS}, err));
    RG_TRY(rg_expect_slices(slices, err));
    while (rg_begin_attempt(&call))
        rg_longest_span(&call, rg_bind_output(&call, &result),
                        rg_bind_slices(&call, slices, "slices", RG_NO_LIMIT, RG_NO_LIMIT),
                        slices->shape[0], 2);
    return call.status;
}

rg_status rg_total_length(rg_context *ctx, int64_t *length, const rg_tensor *offsets, rg_error *err)
{
    rg_call call;
    rg_tensor result;
    RG_TRY(begin_query(&call, ctx, __func__, &result, length,
                       (rg_operand){offsets, "offsets", RG_INTEGERS}, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    while (rg_begin_attempt(&call))
        rg_write_segment_ids(
            &call, &(rg_id_request){RG_IDS_SEGMENT, .count = &result, .offsets = offsets});
    return call.status;
}

rg_status rg_offsets_from_lengths(rg_context *ctx, const rg_tensor *offsets,
                                  const rg_tensor *lengths, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {offsets, "offsets", RG_INTEGER_RESULT},
                         {lengths, "lengths", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(lengths, "lengths", 1, 1, err));
    RG_TRY(rg_expect_vector(offsets, "offsets", lengths->shape[0] + 1, err));
    while (rg_begin_attempt(&call))
        rg_prefix_sum(&call, rg_bind_output(&call, offsets),
                      rg_bind_integers(&call, lengths, "lengths"), lengths->shape[0], "lengths");
    return call.status;
}

rg_status rg_lengths_from_offsets(rg_context *ctx, const rg_tensor *lengths,
                                  const rg_tensor *offsets, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {lengths, "lengths", RG_INTEGER_RESULT},
                         {offsets, "offsets", RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(rg_expect_vector(lengths, "lengths", offsets->shape[0] - 1, err));
    while (rg_begin_attempt(&call))
        rg_subtract_offsets(&call, lengths, offsets);
    return call.status;
}

rg_status rg_offsets_from_position_ids(rg_context *ctx, const rg_tensor *offsets,
                                       const rg_tensor *count, const rg_tensor *ids, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {offsets, "offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {ids, "ids", RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    /* A packed batch often comes as one row. */
    RG_REQUIRE(err, ids->rank == 1 || (ids->rank == 2 && ids->shape[0] == 1),
               "ids must have shape (n,) or (1, n), but has %s", RG_SHAPE(ids));
    while (rg_begin_attempt(&call)) {
        const rg_mask starts =
            rg_mark_id_breaks(&call, rg_bind_integers(&call, ids, "ids"), rg_row_elements(ids, 0));
        rg_compact_offsets(&call, starts, offsets, "offsets",
                           &(rg_selection_counts){.total = count}, 0);
    }
    return call.status;
}

rg_status rg_offsets_from_segment_ids(rg_context *ctx, const rg_tensor *offsets,
                                      const rg_tensor *ids, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {offsets, "offsets", RG_INTEGER_RESULT},
                         {ids, "ids", RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(rg_expect_rank(ids, "ids", 1, 1, err));
    while (rg_begin_attempt(&call))
        rg_find_id_offsets(&call, offsets, ids);
    return call.status;
}

rg_status rg_chunk_offsets(rg_context *ctx, const rg_tensor *chunk_offsets,
                           const rg_tensor *sequence_offsets, const rg_tensor *count,
                           const rg_tensor *mask, const rg_tensor *offsets, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err,
                         {chunk_offsets, "chunk_offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {sequence_offsets, "sequence_offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {mask, "mask", RG_MASK | RG_INTEGERS},
                         {offsets, "offsets", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(mask, "mask", 1, 1, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(rg_expect_offsets(chunk_offsets, "chunk_offsets", err));
    RG_TRY(rg_expect_vector(sequence_offsets, "sequence_offsets", offsets->shape[0], err));
    rg_selection_counts counts = {count, sequence_offsets, .offsets_name = "sequence_offsets"};
    while (rg_begin_attempt(&call)) {
        counts.boundaries = rg_bind_offsets(&call, offsets, "offsets", mask->shape[0], RG_NO_LIMIT);
        const rg_mask starts =
            rg_mark_chunk_starts(&call, mask, counts.boundaries, offsets->shape[0] - 1);
        rg_compact_offsets(&call, starts, chunk_offsets, "chunk_offsets", &counts,
                           offsets->shape[0]);
    }
    return call.status;
}
