/* Checking a call's tensors, once, before any back end sees them. */
#include "runtime/device.h"

#include "base/overlap.h"
#include "cl/common/tuning.h"

static rg_status check_type(rg_operand operand, rg_error *err)
{
    static const struct {
        int use;
        unsigned types;
        const char *text;
    } kinds[] = {
        {RG_MASK | RG_INTEGERS, RG_ALL_TYPES & ~RG_FLOAT_TYPES, "bool or of an integer type"},
        {RG_MASK, 1U << RG_BOOL | 1U << RG_INT8 | 1U << RG_UINT8, "a mask (bool, uint8 or int8)"},
        {RG_INTEGERS, RG_ALL_TYPES & ~RG_FLOAT_TYPES & ~(1U << RG_BOOL), "of an integer type"},
        {RG_INTEGER_RESULT, 1U << RG_INT32 | 1U << RG_INT64, "int32 or int64"},
        {RG_FLOATING, RG_FLOAT_TYPES, "of a float type"},
        {RG_REAL, RG_REAL_TYPES, "float32 or float64"},
    };
    const rg_dtype dtype = operand.tensor->dtype;
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
        if ((operand.use & kinds[i].use) != kinds[i].use)
            continue;
        if (kinds[i].types >> dtype & 1)
            break;
        return rg_fail(err, RG_ERROR_TYPE, "%s must be %s, but is %s", operand.name, kinds[i].text,
                       rg_dtype_name(dtype));
    }
    return RG_OK;
}

rg_status rg_check_operand(rg_operand operand, rg_extent *extent, rg_error *err)
{
    RG_REQUIRE(err, operand.tensor, "%s is NULL", operand.name);
    RG_TRY(rg_tensor_check(operand.tensor, operand.name, extent, err));
    return operand.use > (RG_WRITTEN | RG_OPTIONAL | RG_INDEXED) ? check_type(operand, err) : RG_OK;
}

static const void *get_root(const rg_tensor *tensor)
{
    return tensor->buffer ? tensor->buffer->root : NULL;
}

/* Where element 0 lies: an address, or an offset into the root buffer. */
static int64_t get_origin(const rg_tensor *tensor)
{
    return (intptr_t)tensor->data + tensor->offset +
           (tensor->buffer ? tensor->buffer->root_offset : 0);
}

static bool overlaps(const struct rg_call_output *output, const rg_tensor *tensor, rg_extent extent)
{
    const rg_tensor *other = output->operand.tensor;
    const int64_t distance = get_origin(tensor) - get_origin(other);
    if (distance + extent.low >= output->extent.high ||
        distance + extent.high <= output->extent.low || get_root(tensor) != get_root(other))
        return false;
    rg_tensor rebased = *tensor;
    rebased.data = other->data;
    rebased.offset = other->offset + distance;
    return rg_views_overlap(other, &rebased);
}

static rg_status accept_device_tensor(rg_call *call, rg_operand operand)
{
    const rg_device *device = call->ctx->device;
    rg_buffer *buffer = operand.tensor->buffer;
    RG_REQUIRE(call->err, device && buffer->owner == device->properties.native_context,
               "%s lives on the device of another context", operand.name);
    /* Its own context's queue no longer orders every use, so its memory must not be reused. */
    if (buffer->allocator && buffer->allocator != device->allocator)
        buffer->is_exported = true;
    call->has_device_tensors = true;
    return RG_OK;
}

rg_status rg_add_operand(rg_call *call, rg_operand operand)
{
    const rg_tensor *tensor = operand.tensor;
    rg_error *err = call->err;
    rg_extent extent;
    if (!tensor && (operand.use & RG_OPTIONAL))
        return RG_OK;
    RG_TRY(rg_check_operand(operand, &extent, err));
    RG_REQUIRE(err, operand.use != RG_COUNT_RESULT || rg_row_elements(tensor, 0) == 1,
               "%s must have one element, but has shape %s", operand.name, RG_SHAPE(tensor));
    if (get_root(tensor))
        RG_TRY(accept_device_tensor(call, operand));
    else if (operand.use & RG_INDEXED && extent.high - extent.low >= RG_MIN_UNSTAGED_BYTES)
        call->has_large_indexed_host_tensor = true;
    if (extent.low == extent.high)
        return RG_OK;

    for (int i = 0; i < call->output_count; i++)
        RG_REQUIRE(err, !overlaps(&call->outputs[i], tensor, extent), "%s overlaps %s in memory",
                   call->outputs[i].operand.name, operand.name);
    if (operand.use & RG_WRITTEN) {
        RG_REQUIRE(err,
                   rg_tensor_is_contiguous(tensor) ||
                       !rg_strides_collide(tensor->rank, tensor->shape, tensor->strides),
                   "%s overlaps itself: with strides %s, two elements share an address",
                   operand.name, rg_shape_format(tensor->rank, tensor->strides).text);
        call->outputs[call->output_count++] = (struct rg_call_output){operand, extent};
    }
    return RG_OK;
}

rg_status rg_begin_call(rg_call *call, rg_context *ctx, const char *name,
                        const rg_operand *operands, int operand_count, rg_error *err)
{
    RG_REQUIRE(err, ctx, "ctx is NULL");
    memset(call, 0, offsetof(rg_call, outputs));
    call->ctx = ctx;
    call->err = err;
    call->name = name;
    for (int i = 0; i < operand_count; i++)
        RG_TRY(rg_add_operand(call, operands[i]));
    return RG_OK;
}
