/* OpenCL buffers, and transfers to and from them. */
#include "backend/opencl/queue.h"

rg_status rg_cl_create_memory(rg_queue *queue, void **memory, int64_t bytes, const void *host,
                              bool is_written, rg_error *err)
{
    /* Intel's GPU driver rejects read-only pages unless the host, too, will not write them. */
    const cl_mem_flags access =
        is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY;
    cl_int code;
    *memory = rg_cl.CreateBuffer(queue->context, access | (host ? CL_MEM_USE_HOST_PTR : 0),
                                 (size_t)rg_max(bytes, 1), (void *)host, &code);
    return rg_cl_check(code, "clCreateBuffer", err);
}

rg_status rg_cl_import_memory(rg_queue *queue, rg_buffer *buffer, rg_error *err)
{
#define QUERY(object, name, Type, variable)                                                        \
    Type variable;                                                                                 \
    RG_TRY(RG_CL(err, GetMemObjectInfo, object, name, sizeof(Type), &(variable), NULL))
    cl_mem memory = buffer->memory;
    QUERY(memory, CL_MEM_TYPE, cl_mem_object_type, type);
    RG_REQUIRE(err, type == CL_MEM_OBJECT_BUFFER, "memory is an image or a pipe, not a buffer");
    QUERY(memory, CL_MEM_FLAGS, cl_mem_flags, flags);
    RG_REQUIRE(
        err, !(flags & CL_MEM_WRITE_ONLY),
        "memory is CL_MEM_WRITE_ONLY, but kernels may read their results: use CL_MEM_READ_WRITE");
    QUERY(memory, CL_MEM_CONTEXT, cl_context, context);
    RG_REQUIRE(err, context == queue->context, "memory belongs to another OpenCL context");
    QUERY(memory, CL_MEM_SIZE, size_t, bytes);
    QUERY(memory, CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, parent);
    QUERY(memory, CL_MEM_OFFSET, size_t, offset);
    cl_mem root = parent ? parent : memory;
    QUERY(root, CL_MEM_SIZE, size_t, root_bytes);
    QUERY(root, CL_MEM_HOST_PTR, void *, host);
    RG_TRY(RG_CL(err, RetainMemObject, memory));

    buffer->owner = context;
    buffer->bytes = (int64_t)bytes;
    buffer->root = root;
    buffer->root_offset = (int64_t)offset;
    buffer->root_bytes = (int64_t)root_bytes;
    buffer->misalignment = flags & CL_MEM_USE_HOST_PTR ? (int)((uintptr_t)host % 16) : 0;
    buffer->is_read_only = flags & CL_MEM_READ_ONLY;
    buffer->forbids_host_read = flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY);
    buffer->forbids_host_write = flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY);
    return RG_OK;
}

void rg_cl_release_memory(void *memory)
{
    if (memory && !rg_cl_is_forked())
        rg_cl.ReleaseMemObject(memory);
}

/* ROCm and PoCL report a terminated command only here: a later read or clFinish succeeds. */
rg_status rg_cl_release_event(void *event, rg_error *err)
{
    if (!event)
        return RG_OK;
    cl_int state = CL_COMPLETE;
    const rg_status status = RG_CL(err, GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                   sizeof state, &state, NULL);
    rg_cl.ReleaseEvent(event);
    return status == RG_OK && state < 0
               ? rg_fail(err, RG_ERROR_DEVICE, "the driver terminated a command with error %d",
                         (int)state)
               : status;
}

/* Hands `native` to the caller, or checks it if the command was blocking. */
static rg_status pass_event(cl_event native, void **event, rg_error *err)
{
    if (!event)
        return rg_cl_release_event(native, err);
    *event = native;
    return RG_OK;
}

rg_status rg_cl_write(rg_queue *queue, void *memory, int64_t offset, int64_t bytes,
                      const void *source, void **event, rg_error *err)
{
    cl_event native;
    RG_TRY(RG_CL(err, EnqueueWriteBuffer, queue->queue, memory, !event, (size_t)offset,
                 (size_t)bytes, source, 0, NULL, &native));
    return pass_event(native, event, err);
}

rg_status rg_cl_read(rg_queue *queue, void *memory, int64_t offset, int64_t bytes,
                     void *destination, void **event, rg_error *err)
{
    cl_event native;
    RG_TRY(RG_CL(err, EnqueueReadBuffer, queue->queue, memory, !event, (size_t)offset,
                 (size_t)bytes, destination, 0, NULL, &native));
    return pass_event(native, event, err);
}

/* For a command that has no blocking form. */
static rg_status wait_for_command(rg_queue *queue, cl_event event, rg_error *err)
{
    const rg_status finish_status = RG_CL(err, Finish, queue->queue);
    const rg_status event_status = rg_cl_release_event(event, err);
    return event_status == RG_OK ? finish_status : event_status;
}

rg_status rg_cl_copy(rg_queue *queue, void *destination, void *source, int64_t offset,
                     int64_t bytes, rg_error *err)
{
    cl_event event;
    RG_TRY(RG_CL(err, EnqueueCopyBuffer, queue->queue, source, destination, (size_t)offset,
                 (size_t)offset, (size_t)bytes, 0, NULL, &event));
    return wait_for_command(queue, event, err);
}

/* `*pointer` may be set even on failure, and must then be unmapped. */
rg_status rg_cl_map(rg_queue *queue, void **pointer, void *memory, int64_t bytes, bool is_written,
                    rg_error *err)
{
    cl_int code;
    cl_event event;
    *pointer = rg_cl.EnqueueMapBuffer(queue->queue, memory, CL_TRUE,
                                      CL_MAP_READ | (is_written ? CL_MAP_WRITE : 0), 0,
                                      (size_t)bytes, 0, NULL, &event, &code);
    RG_TRY(rg_cl_check(code, "clEnqueueMapBuffer", err));
    return rg_cl_release_event(event, err);
}

rg_status rg_cl_unmap(rg_queue *queue, void *memory, void *pointer, rg_error *err)
{
    cl_event event;
    RG_TRY(RG_CL(err, EnqueueUnmapMemObject, queue->queue, memory, pointer, 0, NULL, &event));
    return wait_for_command(queue, event, err);
}
