/* Getting a call's host tensors to the device, and their results back. */
#include "runtime/device.h"

#include "cl/common/tuning.h"

#define GEMM_ALIGNMENT 128 /* bytes in a double16 */

/* OpenCL leaves buffers over the same host memory undefined, even if they are only read. */
static bool overlaps_other_binding(const rg_device_call *device_call, const rg_binding *binding)
{
    const uintptr_t low = (uintptr_t)binding->host, high = low + (uintptr_t)binding->bytes;
    RG_EACH_BINDING (other, device_call) {
        const uintptr_t start = (uintptr_t)other->host;
        if (other != binding && other->kind == RG_BINDING_STAGED && start < high &&
            low < start + (uintptr_t)other->bytes)
            return true;
    }
    return false;
}

/* A failed call may leave anything in it, and all of its bytes are the call's to write. */
static bool is_dense_output(const rg_binding *binding)
{
    return binding->is_written && !binding->is_target && rg_tensor_is_contiguous(&binding->tensor);
}

static bool can_use_host_memory(const rg_device_call *device_call, const rg_binding *binding)
{
    rg_device *device = device_call->device;
    /* rg_get_alignment has told GPU kernels that a staged view starts on 16 bytes. */
    const uintptr_t alignment = binding->is_gemm_operand                  ? GEMM_ALIGNMENT
                                : rg_get_build_target(device)->group_size ? 16
                                                                          : 1;
    /* A GEMM runs even if an earlier call has failed, and this call must then change nothing. */
    const bool is_safe_output =
        is_dense_output(binding) && !(binding->is_gemm_operand && device->unchecked.call_count > 1);
    return device->properties.shares_host_memory && binding->bytes >= RG_MIN_ZERO_COPY_BYTES &&
           binding->bytes <= device->properties.info.max_buffer_bytes &&
           (!binding->is_written || is_safe_output) && (uintptr_t)binding->host % alignment == 0 &&
           device_call->bindings.count <= RG_FEW_BINDINGS &&
           !overlaps_other_binding(device_call, binding);
}

static rg_status allocate_host_copy(void **copy, int64_t bytes, rg_error *err)
{
    *copy = rg_memory_alloc(bytes);
    return *copy ? RG_OK
                 : rg_fail(err, RG_ERROR_MEMORY, "out of memory for a copy of %" PRId64 " bytes",
                           bytes);
}

static rg_status stage_binding(rg_device_call *device_call, rg_binding *binding, bool waits,
                               int64_t *inline_bytes, rg_error *err)
{
    rg_device *device = device_call->device;
    const bool is_staged = binding->kind == RG_BINDING_STAGED;
    if (is_staged && is_dense_output(binding) && !binding->needs_contents &&
        !binding->is_gemm_operand && *inline_bytes + binding->bytes <= RG_INLINE_RESULT_BYTES) {
        binding->memory = device->unchecked.status_memory;
        binding->memory_offset = (int64_t)offsetof(rg_status_buffer, results) + *inline_bytes;
        *inline_bytes += (binding->bytes + 15) / 16 * 16;
        return RG_OK;
    }
    if (is_staged && waits && can_use_host_memory(device_call, binding)) {
        binding->is_zero_copy =
            device->backend->create_memory(device->queue, &binding->memory, binding->bytes,
                                           binding->host, binding->is_written, NULL) == RG_OK;
        if (binding->is_zero_copy)
            return RG_OK;
    }
    RG_TRY(rg_allocate_block(device, &binding->block, binding->bytes, err));
    binding->memory = binding->block.handle;
    if (!binding->needs_contents || binding->bytes == 0)
        return RG_OK;
    if (binding->is_target) {
        RG_TRY(allocate_host_copy(&binding->snapshot, binding->bytes, err));
        memcpy(binding->snapshot, binding->host, (size_t)binding->bytes);
    }
    return rg_enqueue_upload(device, binding->memory, 0, binding->bytes,
                             binding->snapshot ? binding->snapshot : binding->host, waits, err);
}

rg_status rg_stage_bindings(rg_device_call *device_call, bool waits, rg_error *err)
{
    int64_t inline_bytes = 0;
    RG_EACH_BINDING (binding, device_call) {
        if (binding->kind != RG_BINDING_RESIDENT)
            RG_TRY(stage_binding(device_call, binding, waits, &inline_bytes, err));
    }
    return RG_OK;
}

static rg_status fetch_results(rg_device *device, rg_binding *binding, rg_error *err)
{
    void *destination = (void *)binding->host;
    if (binding->memory_offset) {
        memcpy(destination, (const u8 *)&device->unchecked.status + binding->memory_offset,
               (size_t)binding->bytes);
        return RG_OK;
    }
    /* Mapping makes the host's own memory current, and copies nothing. */
    if (binding->is_zero_copy)
        return device->backend->map(device->queue, &binding->mapped, binding->memory,
                                    binding->bytes, false, err);
    if (!is_dense_output(binding)) {
        RG_TRY(allocate_host_copy(&binding->results, binding->bytes, err));
        destination = binding->results;
    }
    return device->backend->read(device->queue, binding->memory, 0, binding->bytes, destination,
                                 NULL, err);
}

/* Writes the results in `bytes` of consecutive elements. Of an in-place target it writes only those
 * that changed, since another thread may be updating the others. */
static void write_elements(const rg_binding *binding, int64_t offset, int64_t bytes)
{
    enum { COMPARED_BYTES = 256 };
    const int element_size = rg_element_size(binding->tensor.dtype);
    u8 *destination = (u8 *)binding->host + offset;
    const u8 *results = (const u8 *)binding->results + offset;
    if (!binding->snapshot) {
        memcpy(destination, results, (size_t)bytes);
        return;
    }
    const u8 *snapshot = (const u8 *)binding->snapshot + offset;
    for (int64_t begin = 0; begin < bytes; begin += COMPARED_BYTES) {
        const int64_t end = rg_min(begin + COMPARED_BYTES, bytes);
        if (memcmp(results + begin, snapshot + begin, (size_t)(end - begin)) == 0)
            continue;
        for (int64_t i = begin / element_size; i < end / element_size; i++) {
            const u64 bits = rg_load(results, i, element_size);
            if (bits != rg_load(snapshot, i, element_size))
                rg_store(destination, i, element_size, bits);
        }
    }
}

/* The gaps of a strided view are not ours to write. Dimensions from `dense_from` have none. */
static void write_view(const rg_binding *binding, int dimension, int dense_from, int64_t offset)
{
    const rg_tensor *view = &binding->tensor;
    if (dimension == dense_from) {
        write_elements(binding, offset, rg_row_bytes(view, dimension));
        return;
    }
    for (int64_t i = 0; i < view->shape[dimension]; i++)
        write_view(binding, dimension + 1, dense_from,
                   offset + i * view->strides[dimension] * rg_element_size(view->dtype));
}

rg_status rg_deliver_results(rg_device_call *device_call, rg_error *err)
{
    RG_EACH_BINDING (binding, device_call) {
        if (binding->kind == RG_BINDING_STAGED && binding->is_written && binding->bytes > 0)
            RG_TRY(fetch_results(device_call->device, binding, err));
    }
    RG_EACH_BINDING (binding, device_call) {
        const rg_tensor *view = &binding->tensor;
        if (!binding->results)
            continue;
        int dense_from = view->rank;
        while (dense_from > 0 &&
               (view->shape[dense_from - 1] == 1 ||
                view->strides[dense_from - 1] == rg_row_elements(view, dense_from)))
            dense_from--;
        write_view(binding, 0, dense_from, (const u8 *)view->data + view->offset - binding->host);
    }
    return RG_OK;
}

void rg_release_bindings(rg_device_call *device_call)
{
    rg_device *device = device_call->device;
    RG_EACH_BINDING (binding, device_call) {
        if (binding->mapped)
            device->backend->unmap(device->queue, binding->memory, binding->mapped, NULL);
        if (binding->is_zero_copy)
            device->backend->release_memory(binding->memory);
        if (binding->block.handle)
            rg_free_block(device->allocator, binding->block, true);
        rg_memory_free(binding->snapshot);
        rg_memory_free(binding->results);
    }
}
