/* The functions of compact.h that run outside the body of a call. */
#include "primitives/compact.h"

rg_status rg_expect_covered(const rg_tensor *x, const char *name, const rg_tensor *mask,
                            rg_error *err)
{
    bool is_covered = mask->rank <= x->rank;
    for (int d = 0; is_covered && d < mask->rank; d++)
        is_covered = x->shape[d] == mask->shape[d];
    RG_REQUIRE(err, is_covered, "mask has shape %s, which does not lead the shape of %s, %s",
               RG_SHAPE(mask), name, RG_SHAPE(x));
    return RG_OK;
}

rg_status rg_broadcast_to_rows(rg_tensor *rows, const rg_tensor *values, const char *name,
                               const rg_tensor *target, int mask_rank, rg_error *err)
{
    const int row_rank = target->rank - mask_rank;
    rg_extent extent;
    RG_TRY(rg_expect_type(values, name, target->dtype, err));
    RG_REQUIRE(err, row_rank < RG_MAX_RANK,
               "the selection would have rank %d, over the limit of %d", row_rank + 1, RG_MAX_RANK);
    *rows = *values;
    rows->rank = 1 + row_rank;
    rows->shape[0] = values->rank > row_rank ? values->shape[values->rank - row_rank - 1] : 1;
    memcpy(rows->shape + 1, target->shape + mask_rank, (size_t)row_rank * sizeof(int64_t));
    RG_TRY(rg_broadcast(rows->strides, values, name, rows->rank, rows->shape, err));
    return rg_tensor_check(rows, name, &extent, err);
}

rg_status rg_count_true(rg_context *ctx, int64_t *count, const rg_tensor *mask, rg_error *err)
{
    rg_call call;
    const rg_tensor total = rg_count(count);
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {&total, "count", RG_COUNT_RESULT},
                         {mask, "mask", RG_MASK | RG_INTEGERS}));
    call.host_only = !call.has_device_tensors;
    while (rg_begin_attempt(&call))
        rg_compact_positions(&call, rg_prepare_mask(&call, mask),
                             rg_bind_packed_output(&call, NULL, "count"),
                             &(rg_selection_counts){.total = &total});
    return call.status;
}
