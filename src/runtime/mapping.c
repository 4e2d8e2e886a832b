/* Mapping device tensors, for a call that runs on the host. */
#include "runtime/device.h"

/* Such a call is a wait for its caller. Otherwise the wait is internal, and consumes no error. */
static bool has_host_results(const rg_call *call)
{
    bool result = call->output_count == 0;
    for (int i = 0; i < call->output_count; i++)
        result |= !rg_tensor_on_device(call->outputs[i].operand.tensor);
    return result;
}

static rg_status prepare_mapping(rg_call *call)
{
    rg_device *device = call->device_call->device;
    RG_TRY(rg_wait_for_device(device, call->err));
    return has_host_results(call)
               ? rg_report_deferred_errors(&device->errors, NULL, RG_REPORT_OWN_THREAD, call->err)
               : RG_OK;
}

void rg_begin_mapped_call(rg_call *call)
{
    rg_begin_device_call(call);
    if (call->status != RG_OK)
        return;
    call->status = prepare_mapping(call);
    call->device_call->is_tracking = call->status == RG_OK;
}

/* A buffer that the host may not map is copied on the device first. */
static rg_status map_binding(rg_device *device, rg_binding *binding, rg_error *err)
{
    if (binding->mapped || binding->bytes == 0)
        return RG_OK;
    if (binding->buffer->forbids_host_read || binding->buffer->forbids_host_write) {
        RG_TRY(rg_allocate_block(device, &binding->block, binding->bytes, err));
        binding->memory = binding->block.handle;
        RG_TRY(device->backend->copy(device->queue, binding->memory, binding->buffer->root, 0,
                                     binding->bytes, err));
    }
    return device->backend->map(device->queue, &binding->mapped, binding->memory, binding->bytes,
                                true, err);
}

rg_address rg_map_view(rg_call *call, const rg_tensor *tensor, rg_access access)
{
    rg_device_call *device_call = call->device_call;
    /* Outputs that are bound after a failure must become invalid too. */
    rg_binding *binding =
        device_call->is_tracking ? rg_add_tensor_binding(call, tensor, access) : NULL;
    if (!binding || call->status != RG_OK)
        return RG_NULL_ADDRESS;
    const rg_range_access range = rg_describe_access(tensor, access);
    device_call->input_error =
        rg_get_input_provenance(&device_call->device->ranges, &range, 1).error;
    call->status = device_call->input_error ? device_call->input_error->error.status
                                            : map_binding(device_call->device, binding, call->err);
    return (rg_address){
        .offset = (intptr_t)binding->mapped +
                  (range.low < range.high ? tensor->buffer->root_offset + tensor->offset : 0)};
}

static rg_status unmap_written_binding(const rg_device_call *device_call, rg_binding *binding,
                                       rg_error *err)
{
    rg_device *device = device_call->device;
    void *mapped = binding->mapped;
    binding->mapped = NULL;
    RG_TRY(device->backend->unmap(device->queue, binding->memory, mapped, err));
    for (size_t i = 0; binding->block.handle && i < device_call->accesses.count; i++) {
        const rg_range_access *range = &device_call->accesses.items[i];
        if (range->buffer->root == binding->buffer->root && range->access != RG_BIND_READ &&
            range->low < range->high)
            RG_TRY(device->backend->copy(device->queue, range->buffer->root, binding->memory,
                                         range->low, range->high - range->low, err));
    }
    return RG_OK;
}

rg_status rg_finish_mapped_call(rg_call *call)
{
    rg_device_call *device_call = call->device_call;
    if (!device_call->is_tracking)
        return call->status;
    if (device_call->input_error)
        return rg_inherit_error(call, device_call->input_error, has_host_results(call));
    if (call->status != RG_OK) {
        const rg_error unknown = {call->status, "the call failed"};
        rg_invalidate_outputs(call, call->err ? call->err : &unknown, false);
        return call->status;
    }
    RG_EACH_BINDING (binding, device_call) {
        rg_error cause;
        if (binding->mapped && binding->is_written &&
            unmap_written_binding(device_call, binding, &cause) != RG_OK) {
            rg_invalidate_outputs(call, &cause, true);
            return rg_fail(call->err, cause.status, "%s", cause.message);
        }
    }
    rg_clear_output_ranges(&device_call->device->ranges, device_call->accesses.items,
                           device_call->accesses.count);
    return RG_OK;
}
