/* The application's own queue and buffers. */
#define CL_TARGET_OPENCL_VERSION 120
#include <ragged/opencl.h>

#include "runtime/device.h"

#include <stdlib.h>

rg_status rg_opencl_context_create(rg_context **ctx, cl_command_queue queue,
                                   const rg_context_options *options, rg_error *err)
{
    RG_TRY(rg_create_host_context(ctx, options, err));
    (*ctx)->is_device_named = true;
    const rg_status status =
        queue ? rg_open_device(*ctx, (rg_queue_options){.native_queue = queue}, err)
              : rg_fail(err, RG_ERROR_VALUE, "queue is NULL");
    if (status != RG_OK) {
        rg_context_destroy(*ctx);
        *ctx = NULL;
    }
    return status;
}

cl_command_queue rg_opencl_queue(rg_context *ctx)
{
    return ctx && rg_resolve_device(ctx) ? ctx->device->properties.native_queue : NULL;
}

rg_status rg_opencl_wrap(rg_context *ctx, rg_tensor *out, cl_mem memory, int64_t offset,
                         rg_dtype dtype, int rank, const int64_t *shape, rg_error *err)
{
    RG_REQUIRE(err, ctx && out && memory, "%s is NULL", !ctx ? "ctx" : !out ? "out" : "memory");
    *out = (rg_tensor){0};
    const rg_device *device = rg_resolve_device(ctx);
    RG_REQUIRE(err, device, "the context runs on the host, so it cannot use a cl_mem");
    RG_TRY(device->backend->check_process(err));
    rg_tensor view = rg_tensor_host(NULL, dtype, rank, shape);
    view.offset = offset;
    view.buffer = malloc(sizeof *view.buffer);
    if (!view.buffer)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a tensor");
    *view.buffer = (rg_buffer){.memory = memory, .reference_count = 1, .is_exported = true};
    rg_status status = device->backend->import_memory(device->queue, view.buffer, err);
    if (status != RG_OK) {
        free(view.buffer);
        return status;
    }
    rg_extent extent;
    status = rg_tensor_check(&view, "the view", &extent, err);
    if (status == RG_OK)
        *out = view;
    else
        rg_tensor_free(&view);
    return status;
}

cl_mem rg_opencl_memory(const rg_tensor *t)
{
    if (!t || !t->buffer)
        return NULL;
    t->buffer->is_exported = true;
    return t->buffer->memory;
}

static void notify_application(const rg_launch_observer *observer, const char *operation,
                               const char *kernel, void *event)
{
    ((rg_opencl_launch_callback *)observer->callback)(observer->user, operation, kernel, event);
}

rg_status rg_opencl_set_launch_callback(rg_context *ctx, rg_opencl_launch_callback *callback,
                                        void *user, rg_error *err)
{
    RG_REQUIRE(err, ctx, "ctx is NULL");
    rg_device *device = rg_resolve_device(ctx);
    if (!device)
        return RG_OK;
    RG_TRY(rg_lock_device(device, err));
    device->observer =
        (rg_launch_observer){callback ? notify_application : NULL, (void (*)(void))callback, user};
    rg_unlock_device(device);
    return RG_OK;
}
