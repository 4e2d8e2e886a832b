#include "ops/packed/arguments.h"
#include "primitives/compact.h"
#include "primitives/scan.h"
#include "runtime/storage.h"

#include <ragged/collate.h>
#include <ragged/training.h>

/* Filters into temporary tensors of the values' type, and converts those. So only selected elements
 * must fit the type of `out`. */
static rg_status filter_and_convert(const rg_call *call, const rg_tensor *out,
                                    const rg_tensor *out_offsets, const rg_tensor *count,
                                    const rg_tensor *values, const rg_tensor *offsets,
                                    const rg_tensor *mask)
{
    rg_device *device = call->has_device_tensors ? call->ctx->device : NULL;
    rg_tensor selected = {0}, selected_offsets = {0};
    rg_status status =
        rg_storage_alloc(device, &selected, values->dtype, out->rank, out->shape, call->err);
    if (status == RG_OK)
        status =
            rg_storage_alloc(device, &selected_offsets, RG_INT64, 1, offsets->shape, call->err);
    if (status == RG_OK)
        status = rg_filter_sequences(call->ctx, &selected, &selected_offsets, NULL, values, offsets,
                                     mask, call->err);
    if (status == RG_OK)
        status = rg_slice_sequences(call->ctx, out, out_offsets, count, &selected,
                                    &selected_offsets, NULL, NULL, call->err);
    rg_tensor_free(&selected);
    rg_tensor_free(&selected_offsets);
    return status;
}

rg_status rg_filter_sequences(rg_context *ctx, const rg_tensor *out, const rg_tensor *out_offsets,
                              const rg_tensor *count, const rg_tensor *values,
                              const rg_tensor *offsets, const rg_tensor *mask, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {out_offsets, "out_offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {values, "values", RG_INDEXED},
                         {offsets, "offsets", RG_INTEGERS}, {mask, "mask", RG_MASK | RG_INTEGERS}));
    RG_TRY(rg_expect_rank(values, "values", 1, RG_MAX_RANK, err));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(rg_expect_vector(mask, "mask", values->shape[0], err));
    RG_TRY(rg_expect_vector(out_offsets, "out_offsets", offsets->shape[0], err));
    RG_TRY(rg_expect_row_shape(out, "out", 1, values, 1, err));
    if (out && out->dtype != values->dtype)
        return filter_and_convert(&call, out, out_offsets, count, values, offsets, mask);
    while (rg_begin_attempt(&call)) {
        const rg_address boundaries =
            rg_bind_offsets(&call, offsets, "offsets", values->shape[0], RG_NO_LIMIT);
        const rg_mask selection = rg_restrict_mask(&call, mask, boundaries, offsets->shape[0] - 1);
        rg_compact_rows(&call, selection, rg_bind_packed_output(&call, out, "out"), values,
                        &(rg_selection_counts){count, out_offsets, "out_offsets", boundaries, 0});
    }
    return call.status;
}
