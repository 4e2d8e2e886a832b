/* Copies between the host and a device, with no kernel. */
#include "runtime/device.h"

#include "cl/common/tuning.h"

static rg_status upload(rg_call *call, rg_range_access range, const void *source)
{
    rg_device *device = call->ctx->device;
    RG_REQUIRE(call->err, !range.buffer->forbids_host_write,
               "the buffer's CL_MEM_HOST flags forbid the host to write it");
    RG_TRY(rg_reserve_call(device, 1, call->err));
    if (range.low == range.high)
        return RG_OK;
    rg_unchecked_call *unchecked = rg_add_unchecked_call(device, call->name, &(rg_provenance){0});
    const rg_status status = rg_enqueue_upload(device, range.buffer->root, range.low,
                                               range.high - range.low, source, false, call->err);
    unchecked->is_abandoned = status != RG_OK;
    RG_TRY(status);
    rg_clear_output_ranges(&device->ranges, &range, 1);
    rg_track_outputs(&device->ranges, &range, 1, &unchecked->provenance, false);
    device->backend->flush(device->queue, NULL);
    return RG_OK;
}

static rg_status report_errors(rg_device *device, const rg_range_access *range, rg_error *err)
{
    return rg_report_deferred_errors(&device->errors,
                                     rg_get_input_provenance(&device->ranges, range, 1).error,
                                     RG_REPORT_OWN_THREAD, err);
}

/* A failed read must not change `destination`. A small one goes through a copy, and so shares the
 * wait for the status; a large one follows that wait. */
static rg_status download(rg_call *call, rg_range_access range, void *destination)
{
    rg_device *device = call->ctx->device;
    const rg_backend *backend = device->backend;
    const int64_t bytes = range.high - range.low;
    RG_REQUIRE(call->err, !range.buffer->forbids_host_read,
               "the buffer's CL_MEM_HOST flags forbid the host to read it");
    RG_TRY(rg_check_device_alive(device, call->err));
    const bool needs_status = device->unchecked.call_count > 0;
    void *copy = needs_status && bytes > 0 && bytes <= RG_MAX_COPIED_DOWNLOAD_BYTES
                     ? rg_memory_alloc(bytes)
                     : NULL;
    void *event = NULL;
    bool is_copied = copy && backend->read(device->queue, range.buffer->root, range.low, bytes,
                                           copy, &event, NULL) == RG_OK;
    rg_add_to_counter(&call->ctx->waits, !needs_status);
    rg_status status = needs_status ? rg_wait_for_device(device, call->err) : RG_OK;
    is_copied &= backend->release_event(event, NULL) == RG_OK;
    if (status == RG_OK)
        status = report_errors(device, &range, call->err);
    if (status == RG_OK && is_copied)
        memcpy(destination, copy, (size_t)bytes);
    else if (status == RG_OK && bytes > 0)
        status = backend->read(device->queue, range.buffer->root, range.low, bytes, destination,
                               NULL, call->err);
    rg_memory_free(copy);
    return status;
}

rg_status rg_transfer(rg_call *call, const rg_tensor *destination, const rg_tensor *source)
{
    const bool is_download = rg_tensor_on_device(source);
    const rg_tensor *host = is_download ? destination : source;
    void *data = (void *)((uintptr_t)host->data + (uintptr_t)host->offset); /* null if empty */
    RG_TRY(rg_lock_device(call->ctx->device, call->err));
    const rg_status status =
        is_download ? download(call, rg_describe_access(source, RG_BIND_READ), data)
                    : upload(call, rg_describe_access(destination, RG_BIND_WRITE), data);
    rg_unlock_device(call->ctx->device);
    return status;
}
