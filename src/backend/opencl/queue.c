/* Opening an OpenCL device, and the back end's function table. */
#include "backend/opencl/queue.h"

#include <stdlib.h>

static rg_status adopt_queue(rg_queue *queue, cl_command_queue native, rg_error *err)
{
    cl_command_queue_properties properties;
    cl_context context;
    cl_device_id id;
    RG_TRY(RG_CL(err, GetCommandQueueInfo, native, CL_QUEUE_PROPERTIES, sizeof properties,
                 &properties, NULL));
    RG_TRY(RG_CL(err, GetCommandQueueInfo, native, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                 NULL));
    RG_TRY(
        RG_CL(err, GetCommandQueueInfo, native, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL));
    RG_REQUIRE(err, !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
               "the queue is out-of-order; libragged needs one that runs its commands in order");
    RG_TRY(rg_cl_query_device(&queue->device, id, err));
    for (int i = 0; i < rg_cl_count_devices(); i++) {
        if (rg_cl_get_device(i)->id == id)
            queue->device = *rg_cl_get_device(i);
    }
    RG_TRY(RG_CL(err, RetainContext, context));
    queue->context = context;
    RG_TRY(RG_CL(err, RetainCommandQueue, native));
    queue->queue = native;
    return RG_OK;
}

static rg_status create_queue(rg_queue *queue, const rg_queue_options *options, rg_error *err)
{
    cl_int code;
    if (options->parent) {
        queue->device = options->parent->device;
        RG_TRY(RG_CL(err, RetainContext, options->parent->context));
        queue->context = options->parent->context;
    } else {
        queue->device = *rg_cl_get_device(options->device_index);
        const cl_context_properties properties[] = {
            CL_CONTEXT_PLATFORM, (cl_context_properties)queue->device.platform, 0};
        queue->context = rg_cl.CreateContext(properties, 1, &queue->device.id, NULL, NULL, &code);
        RG_TRY(rg_cl_check(code, "clCreateContext", err));
    }
    queue->queue = rg_cl.CreateCommandQueue(
        queue->context, queue->device.id,
        options->context_options->profiling ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    return rg_cl_check(code, "clCreateCommandQueue", err);
}

static void close_queue(rg_queue *queue)
{
    if (!rg_cl_is_forked()) {
        if (queue->has_used_clblast)
            rg_cl_clear_clblast_cache();
        rg_cl_release_programs(queue);
        if (queue->queue)
            rg_cl.ReleaseCommandQueue(queue->queue);
        if (queue->context)
            rg_cl.ReleaseContext(queue->context);
    }
    free(queue);
}

static rg_status open_queue(rg_queue **result, rg_device_properties *properties,
                            const rg_queue_options *options, rg_error *err)
{
    RG_TRY(rg_cl_load(err));
    rg_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a device");
    const rg_status status = options->native_queue ? adopt_queue(queue, options->native_queue, err)
                                                   : create_queue(queue, options, err);
    if (status != RG_OK) {
        close_queue(queue);
        return status;
    }
    if (!options->parent)
        rg_open_program_cache(&queue->cache, options->context_options->cache_directory);
    *properties = queue->device.properties;
    properties->native_context = queue->context;
    properties->native_queue = queue->queue;
    *result = queue;
    return RG_OK;
}

static void describe_device(int index, rg_device_properties *properties)
{
    *properties = rg_cl_get_device(index)->properties;
}

static rg_status execute(rg_queue *queue, const rg_command *command, void **event, rg_error *err)
{
    cl_event native = NULL;
    RG_TRY(command->gemm ? rg_cl_enqueue_gemm(queue, command->gemm, command->memory, &native, err)
                         : rg_cl_enqueue_kernel(queue, command, &native, err));
    *event = native;
    return RG_OK;
}

static rg_status flush_queue(rg_queue *queue, rg_error *err)
{
    return RG_CL(err, Flush, queue->queue);
}

static rg_status finish_queue(rg_queue *queue, rg_error *err)
{
    return RG_CL(err, Finish, queue->queue);
}

const rg_backend rg_opencl_backend = {
    .count_devices = rg_cl_count_devices,
    .describe_absence = rg_cl_describe_absence,
    .describe_device = describe_device,
    .open = open_queue,
    .close = close_queue,
    .execute = execute,
    .check_process = rg_cl_load,
    .flush = flush_queue,
    .finish = finish_queue,
    .release_event = rg_cl_release_event,
    .create_memory = rg_cl_create_memory,
    .import_memory = rg_cl_import_memory,
    .release_memory = rg_cl_release_memory,
    .write = rg_cl_write,
    .read = rg_cl_read,
    .copy = rg_cl_copy,
    .map = rg_cl_map,
    .unmap = rg_cl_unmap,
    .build_kernel = rg_cl_build_kernel,
    .accept_kernel = rg_cl_accept_kernel,
    .reject_kernel = rg_cl_reject_kernel,
    .prepare_gemm = rg_cl_prepare_gemm,
};
