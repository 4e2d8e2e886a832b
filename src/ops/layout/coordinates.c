/* idx2crd and crd2idx on tensors. */
#include "primitives/coordinates.h"
#include "layout/tuple.h"
#include "primitives/dense.h"

rg_status rg_idx2crd(rg_context *ctx, const rg_tensor *out, const rg_tensor *indices,
                     const rg_tuple *shape, const rg_tuple *stride, rg_order order, rg_error *err)
{
    rg_call call;
    rg_tuple strides;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT},
                         {indices, "indices", RG_INTEGERS}));
    RG_TRY(rg_stride_resolve(&strides, shape, stride, order, err));
    RG_TRY(rg_expect_rank(indices, "indices", 0, RG_MAX_RANK - 1, err));
    int64_t expected_shape[RG_MAX_RANK];
    memcpy(expected_shape, indices->shape, sizeof expected_shape);
    expected_shape[indices->rank] = shape->leaves;
    RG_TRY(rg_expect_shape(out, "out", indices->rank + 1, expected_shape, err));
    const int64_t count = rg_row_elements(indices, 0);
    for (int j = 0; j < shape->leaves; j++)
        RG_REQUIRE(err, shape->leaf[j] >= (count > 0),
                   "shape holds the extent %" PRId64 ", but each must be at least 1",
                   shape->leaf[j]);
    while (rg_begin_attempt(&call)) {
        const rg_address input = rg_bind_integers(&call, indices, "indices");
        rg_unravel_indices(&call, rg_bind_output(&call, out), input, count, shape->leaves,
                           shape->leaf, strides.leaf);
    }
    return call.status;
}

rg_status rg_crd2idx(rg_context *ctx, const rg_tensor *out, const rg_tensor *coords,
                     const rg_tuple *shape, const rg_tuple *stride, rg_order order, rg_error *err)
{
    rg_call call;
    rg_tuple strides;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT},
                         {coords, "coords", RG_INTEGERS}));
    RG_TRY(rg_stride_resolve(&strides, shape, stride, order, err));
    RG_REQUIRE(err, coords->rank > 0 && coords->shape[coords->rank - 1] == shape->leaves,
               "coords has shape %s, but its last dimension must be the %d leaves of shape",
               RG_SHAPE(coords), shape->leaves);
    RG_TRY(rg_expect_shape(out, "out", coords->rank - 1, coords->shape, err));
    while (rg_begin_attempt(&call)) {
        const rg_address input = rg_bind_integers(&call, coords, "coords");
        rg_ravel_coordinates(&call, rg_bind_output(&call, out), input, rg_row_elements(out, 0),
                             shape->leaves, strides.leaf);
    }
    return call.status;
}
