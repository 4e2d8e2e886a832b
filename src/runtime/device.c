#include "runtime/device.h"

#include "runtime/probe.h"

#include <stdlib.h>

static rg_status create_device(rg_context *ctx, rg_device **result, rg_queue_options options,
                               rg_error *err)
{
    rg_device *device = *result = calloc(1, sizeof *device);
    if (!device)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a device");
    device->ctx = ctx;
    device->errors.ctx = ctx;
    device->backend = &rg_opencl_backend;
    pthread_mutex_init(&device->lock, NULL);
    options.context_options = &ctx->options;
    RG_TRY(device->backend->open(&device->queue, &device->properties, &options, err));
    if (!device->properties.is_little_endian)
        return rg_fail(err, RG_ERROR_DEVICE, "the device is big-endian");
    device->allocator = rg_create_allocator(device->backend, device->queue, &device->properties);
    if (!device->allocator)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a device");
    return rg_create_status_buffer(device, err);
}

static rg_status create_validation_context(rg_device *device, rg_error *err)
{
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.threads = 1;
    options.strict = true;
    options.task_bytes = 1024;
    options.kernels = "auto";
    options.isa = "avx512";
    options.group_size = RG_MAX_GROUP_SIZE;
    RG_TRY(rg_create_host_context(&device->validation_context, &options, err));
    rg_context *ctx = device->validation_context;
    rg_device *child;
    const rg_status status =
        create_device(ctx, &child, (rg_queue_options){.parent = device->queue}, err);
    ctx->is_device_named = true;
    ctx->device = child;
    if (child)
        child->parent = device;
    return status;
}

static rg_build_target choose_target(const rg_device *device, bool limits_loops)
{
    const rg_kernel_choice choice = device->ctx->kernels;
    const rg_device_properties *properties = &device->properties;
    /* GPU kernels give each work-item few iterations, which is what limited loops need. */
    const bool uses_gpu_kernels = choice == RG_KERNELS_AUTO
                                      ? properties->info.kind != RG_DEVICE_CPU || limits_loops
                                      : choice == RG_KERNELS_GPU;
    const int requested_size = device->ctx->options.group_size;
    int group_size = uses_gpu_kernels ? RG_MAX_GROUP_SIZE : 0;
    while (group_size > 1 && ((size_t)group_size > properties->max_group_size ||
                              (requested_size && group_size > requested_size)))
        group_size /= 2;
    /* Forced GPU kernels never use the driver's division, so that any device tests our own. */
    return (rg_build_target){group_size, properties->info.fp64,
                             properties->has_exact_divide && choice != RG_KERNELS_GPU,
                             limits_loops};
}

static rg_status prepare_device(rg_device *device, rg_error *err)
{
    bool limits_loops;
    RG_TRY(create_validation_context(device, err));
    device->target = choose_target(device, false);
    RG_TRY(rg_probe_device(device, &limits_loops, err));
    device->target = choose_target(device, limits_loops);
    return RG_OK;
}

rg_status rg_open_device(rg_context *ctx, rg_queue_options options, rg_error *err)
{
    rg_device *device;
    rg_status status = create_device(ctx, &device, options, err);
    if (status == RG_OK)
        status = prepare_device(device, err);
    if (status == RG_OK)
        ctx->device = device;
    else
        rg_close_device(device);
    return status;
}

void rg_close_device(rg_device *device)
{
    /* A forked child may have inherited the device in the middle of a call, so it frees nothing. */
    if (!device || (device->queue && device->backend->check_process(NULL) != RG_OK))
        return;
    rg_context_destroy(device->validation_context);
    rg_close_unchecked_calls(device);
    rg_close_range_tracker(&device->ranges);
    rg_close_deferred_errors(&device->errors);
    rg_close_device_call(&device->call);
    rg_close_kernel_table(&device->kernels);
    rg_close_allocator(device->allocator);
    if (device->queue)
        device->backend->close(device->queue);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

rg_status rg_lock_device(rg_device *device, rg_error *err)
{
    RG_TRY(device->backend->check_process(err));
    pthread_mutex_lock(&device->lock);
    return RG_OK;
}

void rg_unlock_device(rg_device *device)
{
    pthread_mutex_unlock(&device->lock);
}

rg_status rg_check_device_alive(const rg_device *device, rg_error *err)
{
    return device->is_lost
               ? rg_fail(err, RG_ERROR_DEVICE, "the device is lost: its driver failed earlier")
               : RG_OK;
}

rg_status rg_mark_device_lost(rg_device *device, const rg_error *cause, rg_error *err)
{
    device->is_lost = true;
    device->backend->finish(device->queue, NULL); /* kernels may be using the host's memory */
    return rg_fail(err, RG_ERROR_DEVICE, "the device is lost: %.900s", cause->message);
}

rg_status rg_enforce_memory_limit(rg_device *device, rg_error *err)
{
    if (device->unchecked.call_count == 0) {
        rg_clear_queued_bytes(device->allocator);
        return RG_OK;
    }
    const rg_memory_stats stats = rg_get_allocator_stats(device->allocator);
    return stats.cached_bytes + stats.queued_bytes > stats.limit_bytes
               ? rg_wait_for_device(device, err)
               : RG_OK;
}

void rg_reclaim_memory(rg_device *device)
{
    rg_release_cached_blocks(device->allocator);
    if (device->parent)
        rg_release_cached_blocks(device->parent->allocator);
    rg_add_to_counter(&device->ctx->waits, 1);
    device->backend->finish(device->queue, NULL);
}

rg_status rg_allocate_block(rg_device *device, rg_block *block, int64_t bytes, rg_error *err)
{
    *block = rg_take_cached_block(device->allocator, bytes);
    if (block->handle)
        return RG_OK;
    const rg_status status = rg_create_block(device->allocator, block, bytes, NULL);
    if (status == RG_ERROR_DEVICE)
        rg_reclaim_memory(device);
    return status == RG_OK ? RG_OK : rg_create_block(device->allocator, block, bytes, err);
}
