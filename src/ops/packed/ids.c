/* An id for each element of a packed batch: its sequence, its position or its slot in a cache. */
#include "ops/packed/arguments.h"
#include "primitives/segment_ids.h"

static rg_status write_ids(rg_context *ctx, const char *name, const rg_id_request *request,
                           rg_error *err)
{
    const bool maps_slots = request->kind == RG_IDS_SLOT;
    const int optional = maps_slots ? 0 : RG_OPTIONAL;
    const rg_operand operands[] = {{request->out, "out", RG_INTEGER_RESULT | optional},
                                   {request->count, "count", RG_COUNT_RESULT},
                                   {request->offsets, "offsets", RG_INTEGERS},
                                   {request->start, "start", RG_INTEGERS | RG_OPTIONAL},
                                   {request->block_table, "block_table", RG_INTEGERS | optional}};
    rg_call call;
    RG_TRY(rg_begin_call(&call, ctx, name, operands, sizeof operands / sizeof *operands, err));
    RG_TRY(rg_expect_rank(request->out, "out", 1, 1, err));
    RG_TRY(rg_expect_offsets(request->offsets, "offsets", err));
    const int64_t batch = request->offsets->shape[0] - 1;
    RG_TRY(rg_expect_per_sequence(request->start, "start", batch, err));
    if (maps_slots) {
        RG_TRY(rg_expect_rank(request->block_table, "block_table", 2, 2, err));
        RG_TRY(rg_expect_batch(request->block_table, "block_table", batch, err));
        RG_REQUIRE(err, request->page_size >= 1, "page_size is %" PRId64 ", but must be at least 1",
                   request->page_size);
    }
    while (rg_begin_attempt(&call))
        rg_write_segment_ids(&call, request);
    return call.status;
}

rg_status rg_segment_ids(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                         const rg_tensor *offsets, rg_error *err)
{
    return write_ids(ctx, __func__,
                     &(rg_id_request){RG_IDS_SEGMENT, out, count, .offsets = offsets}, err);
}

rg_status rg_position_ids(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                          const rg_tensor *offsets, rg_error *err)
{
    return write_ids(ctx, __func__,
                     &(rg_id_request){RG_IDS_POSITION, out, count, .offsets = offsets}, err);
}

rg_status rg_position_ids_from(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                               const rg_tensor *offsets, const rg_tensor *start, rg_error *err)
{
    return write_ids(ctx, __func__,
                     &(rg_id_request){RG_IDS_POSITION, out, count, offsets, .start = start}, err);
}

rg_status rg_map_slots(rg_context *ctx, const rg_tensor *out, const rg_tensor *offsets,
                       const rg_tensor *start, const rg_tensor *block_table, int64_t page_size,
                       rg_error *err)
{
    const rg_id_request request = {RG_IDS_SLOT, out, NULL, offsets, start, block_table, page_size};
    return write_ids(ctx, __func__, &request, err);
}
