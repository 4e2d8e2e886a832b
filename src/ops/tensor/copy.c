/* Copies, casts and fills. */
#include "primitives/convert.h"
#include "primitives/strided_copy.h"

rg_status rg_copy(rg_context *ctx, const rg_tensor *out, const rg_tensor *x, rg_error *err)
{
    rg_call call;
    int64_t strides[RG_MAX_RANK];
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {x, "x", RG_READ}));
    RG_TRY(rg_expect_type(out, "out", x->dtype, err));
    RG_TRY(rg_broadcast(strides, x, "x", out->rank, out->shape, err));
    if (rg_tensor_on_device(out) != rg_tensor_on_device(x) && rg_tensor_is_contiguous(out) &&
        rg_tensor_is_contiguous(x) && rg_row_elements(out, 0) == rg_row_elements(x, 0))
        return rg_transfer(&call, out, x);
    while (rg_begin_attempt(&call))
        rg_copy_strided(&call, out, rg_bind_view(&call, out, RG_BIND_WRITE), out->strides,
                        rg_bind_view(&call, x, RG_BIND_READ), strides);
    return call.status;
}

rg_status rg_cast(rg_context *ctx, const rg_tensor *out, const rg_tensor *x, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {x, "x", RG_READ}));
    RG_TRY(rg_expect_shape(out, "out", x->rank, x->shape, err));
    if (out->dtype == x->dtype && x->dtype != RG_BOOL)
        return rg_copy(ctx, out, x, err);
    while (rg_begin_attempt(&call))
        rg_convert_dense(&call, rg_bind_output(&call, out), out->dtype, rg_bind_input(&call, x),
                         x->dtype, rg_row_elements(x, 0), RG_DEVICE_ERROR_CAST, "x");
    return call.status;
}

rg_status rg_fill(rg_context *ctx, const rg_tensor *out, rg_scalar value, rg_error *err)
{
    rg_call call;
    uint64_t pattern;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}));
    RG_TRY(rg_scalar_pattern(&pattern, value, "value", out->dtype, err));
    while (rg_begin_attempt(&call))
        rg_fill_view(&call, out, rg_bind_view(&call, out, RG_BIND_WRITE), out->strides, pattern);
    return call.status;
}
