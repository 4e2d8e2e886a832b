#include "runtime/storage.h"

#include "runtime/device.h"

#include <stdlib.h>

static rg_status allocate_on_device(rg_device *device, rg_buffer *buffer, rg_error *err)
{
    rg_block block = rg_take_cached_block(device->allocator, buffer->bytes);
    if (!block.handle) {
        RG_TRY(rg_lock_device(device, err));
        rg_status status = rg_enforce_memory_limit(device, err);
        if (status == RG_OK)
            status = rg_allocate_block(device, &block, buffer->bytes, err);
        rg_unlock_device(device);
        RG_TRY(status);
    }
    buffer->root = buffer->memory = block.handle;
    buffer->root_bytes = block.bytes;
    buffer->owner = device->properties.native_context;
    buffer->allocator = device->allocator;
    return RG_OK;
}

static rg_status allocate_on_host(rg_buffer *buffer, rg_error *err)
{
    buffer->host = rg_memory_alloc(buffer->bytes);
    return buffer->host ? RG_OK
                        : rg_fail(err, RG_ERROR_MEMORY,
                                  "out of memory for a tensor of %" PRId64 " bytes", buffer->bytes);
}

rg_status rg_storage_alloc(rg_device *device, rg_tensor *out, rg_dtype dtype, int rank,
                           const int64_t *shape, rg_error *err)
{
    static const int64_t placeholder;
    rg_tensor tensor = rg_tensor_host(&placeholder, dtype, rank, shape);
    rg_extent extent;
    *out = (rg_tensor){0};
    RG_TRY(rg_tensor_check(&tensor, "the tensor", &extent, err));
    rg_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a tensor");
    *buffer = (rg_buffer){.bytes = extent.high, .reference_count = 1};
    const rg_status status =
        device ? allocate_on_device(device, buffer, err) : allocate_on_host(buffer, err);
    if (status != RG_OK) {
        free(buffer);
        return status;
    }
    tensor.data = buffer->host;
    tensor.buffer = buffer;
    *out = tensor;
    return RG_OK;
}

rg_status rg_tensor_alloc(rg_context *ctx, rg_tensor *out, rg_dtype dtype, int rank,
                          const int64_t *shape, rg_error *err)
{
    RG_REQUIRE(err, ctx && out, "%s is NULL", ctx ? "out" : "ctx");
    return rg_storage_alloc(rg_resolve_device(ctx), out, dtype, rank, shape, err);
}

rg_status rg_to_device(rg_context *ctx, rg_tensor *out, const rg_tensor *x, rg_error *err)
{
    rg_extent extent;
    rg_tensor copy;
    RG_REQUIRE(err, out, "out is NULL");
    RG_TRY(rg_tensor_check(x, "x", &extent, err));
    RG_TRY(rg_tensor_alloc(ctx, &copy, x->dtype, x->rank, x->shape, err));
    const rg_status status = rg_copy(ctx, &copy, x, err);
    if (status == RG_OK)
        *out = copy;
    else
        rg_tensor_free(&copy);
    return status;
}

void rg_release_buffer(rg_buffer *buffer)
{
    if (buffer->host || --buffer->reference_count == 0)
        free(buffer);
}

void rg_tensor_free(rg_tensor *t)
{
    if (!t)
        return;
    rg_buffer *buffer = t->buffer;
    *t = (rg_tensor){0};
    if (!buffer)
        return;
    if (buffer->host) {
        rg_memory_free(buffer->host);
    } else {
        buffer->is_freed = true;
        if (buffer->allocator)
            rg_free_block(buffer->allocator, (rg_block){buffer->memory, buffer->root_bytes},
                          !buffer->is_exported);
        else
            rg_opencl_backend.release_memory(buffer->memory);
    }
    rg_release_buffer(buffer);
}
