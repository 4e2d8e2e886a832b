#include "primitives/dense.h"

#include "primitives/convert.h"
#include "primitives/elementwise.h"
#include "primitives/strided_copy.h"

static void write_back_all(rg_call *call, const rg_write_back *write_back)
{
    rg_copy_strided(call, write_back->tensor, write_back->destination, write_back->tensor->strides,
                    write_back->source, NULL);
}

/* Writing an unchanged element back would undo another thread's update of it. */
static void write_back_changes(rg_call *call, const rg_write_back *write_back)
{
    const rg_tensor *tensor = write_back->tensor;
    rg_launch_elementwise(
        call, &(rg_elementwise){
                  RG_ELEMENTWISE_STORE_CHANGED, rg_element_size(tensor->dtype), tensor,
                  .views = {[RG_OPERAND_OUTPUT] = {true, write_back->destination, tensor->strides},
                            [RG_OPERAND_A] = {true, write_back->source, NULL},
                            [RG_OPERAND_B] = {true, write_back->original, NULL}}});
}

static rg_address bind_dense(rg_call *call, const rg_tensor *tensor, rg_access access)
{
    const rg_address view = rg_bind_view(call, tensor, access);
    if (!tensor || rg_tensor_is_contiguous(tensor))
        return view;
    const int64_t bytes = rg_row_bytes(tensor, 0);
    rg_address dense = rg_allocate_scratch(call, bytes);
    dense.is_int32 = tensor->dtype == RG_INT32;
    if (access == RG_BIND_WRITE) {
        rg_defer_write_back(call,
                            (rg_write_back){write_back_all, tensor, view, dense, RG_NULL_ADDRESS});
        return dense;
    }
    rg_copy_strided(call, tensor, dense, NULL, view, tensor->strides);
    if (access != RG_BIND_READ) {
        /* Copied from `dense`, since another thread may change the tensor between two reads. */
        const rg_address snapshot = rg_allocate_scratch(call, bytes);
        rg_copy_strided(call, tensor, snapshot, NULL, dense, NULL);
        rg_defer_write_back(call,
                            (rg_write_back){write_back_changes, tensor, view, dense, snapshot});
    }
    return dense;
}

rg_address rg_bind_input(rg_call *call, const rg_tensor *tensor)
{
    return bind_dense(call, tensor, RG_BIND_READ);
}

rg_address rg_bind_output(rg_call *call, const rg_tensor *tensor)
{
    return bind_dense(call, tensor, RG_BIND_WRITE);
}

rg_address rg_bind_partial_output(rg_call *call, const rg_tensor *tensor)
{
    return bind_dense(call, tensor, RG_BIND_PARTIAL);
}

rg_address rg_bind_byte_mask(rg_call *call, const rg_tensor *tensor)
{
    if (!tensor || rg_element_size(tensor->dtype) == 1)
        return rg_bind_input(call, tensor);
    const rg_address mask = rg_allocate_scratch(call, rg_row_elements(tensor, 0));
    rg_launch_elementwise(
        call, &(rg_elementwise){RG_ELEMENTWISE_TEST_RANGE, rg_element_size(tensor->dtype), tensor,
                                .views = {[RG_OPERAND_OUTPUT] = {true, mask, NULL},
                                          [RG_OPERAND_A] = rg_bind_elementwise(
                                              call, tensor, tensor->strides, RG_BIND_READ)},
                                .constants.range.is_inverted = true});
    return mask;
}

static rg_address bind_as_integers(rg_call *call, const rg_tensor *tensor, const char *name,
                                   int error_kind)
{
    const rg_address input = rg_bind_input(call, tensor);
    if (!tensor || tensor->dtype == RG_INT32 || tensor->dtype == RG_INT64)
        return input;
    const int64_t count = rg_row_elements(tensor, 0);
    const rg_address integers =
        rg_allocate_integers(call, count, rg_element_size(tensor->dtype) < 4 ? 0 : INT64_MAX);
    rg_convert_dense(call, integers, integers.is_int32 ? RG_INT32 : RG_INT64, input, tensor->dtype,
                     count, error_kind, name);
    return integers;
}

rg_address rg_bind_integers(rg_call *call, const rg_tensor *tensor, const char *name)
{
    return bind_as_integers(call, tensor, name, RG_DEVICE_ERROR_CAST);
}

rg_address rg_bind_indices(rg_call *call, const rg_tensor *tensor, const char *name)
{
    return bind_as_integers(call, tensor, name, RG_DEVICE_ERROR_UINT64_INDEX);
}
