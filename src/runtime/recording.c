/* Recording a call's bindings and commands. */
#include "runtime/device.h"

#include "cl/common/entry.h"

#include <stdlib.h>

/* The arrays of a call with a long list are not kept for later calls. */
#define MAX_KEPT_CAPACITY 256

static bool check_reserved(rg_call *call, bool is_reserved)
{
    if (!is_reserved)
        rg_fail_call(call, RG_ERROR_MEMORY, "out of memory while planning a call");
    return is_reserved;
}

void rg_begin_device_call(rg_call *call)
{
    rg_device *device = call->ctx->device;
    call->status = rg_lock_device(device, call->err);
    if (call->status != RG_OK)
        return;
    rg_device_call *device_call = call->device_call = &device->call;
    device_call->device = device;
    device_call->fallback_reason.status = RG_OK;
    device_call->input_error = NULL;
    device_call->is_tracking = false;
}

void rg_close_device_call(rg_device_call *device_call)
{
    free(device_call->bindings.items);
    free(device_call->accesses.items);
    free(device_call->commands.items);
    *device_call = (rg_device_call){0};
}

bool rg_end_device_call(rg_call *call, rg_error *fallback_reason)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    const bool falls_back = device_call->fallback_reason.status != RG_OK;
    if (falls_back)
        *fallback_reason = device_call->fallback_reason;
    rg_release_bindings(device_call);
    device_call->bindings.count = device_call->accesses.count = device_call->commands.count = 0;
    if (device_call->bindings.capacity + device_call->accesses.capacity +
            device_call->commands.capacity >
        3 * MAX_KEPT_CAPACITY)
        rg_close_device_call(device_call);
    call->device_call = NULL;
    rg_unlock_device(device);
    return falls_back;
}

static rg_binding *add_binding(rg_call *call, int kind, int64_t bytes)
{
    rg_device_call *device_call = call->device_call;
    if (!check_reserved(call, RG_RESERVE(device_call->bindings, 1)))
        return NULL;
    rg_binding *binding = &device_call->bindings.items[device_call->bindings.count++];
    *binding = (rg_binding){.kind = kind, .bytes = bytes};
    return binding;
}

static rg_address make_address(const rg_call *call, const rg_binding *binding, int64_t offset)
{
    return binding ? (rg_address){offset,
                                  (int32_t)(binding - call->device_call->bindings.items) + 1, false}
                   : RG_NULL_ADDRESS;
}

static bool is_binding_of(const rg_binding *binding, const rg_tensor *tensor)
{
    if (rg_tensor_on_device(tensor))
        return binding->kind == RG_BINDING_RESIDENT &&
               binding->buffer->root == tensor->buffer->root;
    const rg_tensor *view = &binding->tensor;
    const size_t dimension_bytes = (size_t)tensor->rank * sizeof(int64_t);
    return binding->kind == RG_BINDING_STAGED && view->data == tensor->data &&
           view->offset == tensor->offset && view->dtype == tensor->dtype &&
           view->rank == tensor->rank && memcmp(view->shape, tensor->shape, dimension_bytes) == 0 &&
           memcmp(view->strides, tensor->strides, dimension_bytes) == 0;
}

/* Only mapping a buffer twice is wrong, so a recorded call searches its first and last bindings. */
static rg_binding *find_binding(const rg_call *call, const rg_tensor *tensor)
{
    rg_binding *bindings = call->device_call->bindings.items;
    const size_t count = call->device_call->bindings.count;
    for (size_t i = 0; i < count; i++) {
        if (call->phase == RG_CALL_ON_DEVICE && i == RG_FEW_BINDINGS)
            i = count - 1;
        if (is_binding_of(&bindings[i], tensor))
            return &bindings[i];
    }
    return NULL;
}

/* Consecutive slices of one buffer, as a list has them, become one access. */
static bool add_access(rg_call *call, rg_range_access access)
{
    rg_device_call *device_call = call->device_call;
    const size_t count = device_call->accesses.count;
    rg_range_access *last = count ? &device_call->accesses.items[count - 1] : NULL;
    if (last && last->buffer == access.buffer && last->access == RG_BIND_READ &&
        access.access == RG_BIND_READ && last->high == access.low) {
        last->high = access.high;
        return true;
    }
    /* Tracking an output must not fail once the call has been enqueued. */
    const bool can_track =
        access.access == RG_BIND_READ || RG_RESERVE(device_call->device->ranges, count + 1);
    if (!check_reserved(call, can_track && RG_RESERVE(device_call->accesses, 1)))
        return false;
    device_call->accesses.items[device_call->accesses.count++] = access;
    return true;
}

rg_binding *rg_add_tensor_binding(rg_call *call, const rg_tensor *tensor, rg_access access)
{
    const bool is_resident = rg_tensor_on_device(tensor);
    if (is_resident && access != RG_BIND_READ && tensor->buffer->is_read_only) {
        rg_fail_call(call, RG_ERROR_VALUE, "an output's buffer was made with CL_MEM_READ_ONLY");
        return NULL;
    }
    if (is_resident && !add_access(call, rg_describe_access(tensor, access)))
        return NULL;
    rg_binding *binding = find_binding(call, tensor);
    if (!binding && is_resident &&
        (binding = add_binding(call, RG_BINDING_RESIDENT, tensor->buffer->root_bytes))) {
        binding->buffer = tensor->buffer;
        binding->memory = tensor->buffer->root;
    } else if (!binding && !is_resident) {
        const rg_extent extent = rg_tensor_extent(tensor);
        if ((binding = add_binding(call, RG_BINDING_STAGED, extent.high - extent.low))) {
            binding->tensor = *tensor;
            binding->host =
                binding->bytes ? (const u8 *)tensor->data + tensor->offset + extent.low : NULL;
        }
    }
    if (binding) {
        binding->needs_contents |= access != RG_BIND_WRITE;
        binding->is_written |= access != RG_BIND_READ;
        binding->is_target |= access == RG_BIND_UPDATE;
    }
    return binding;
}

rg_address rg_record_view(rg_call *call, const rg_tensor *tensor, rg_access access)
{
    const rg_binding *binding =
        call->status == RG_OK ? rg_add_tensor_binding(call, tensor, access) : NULL;
    const rg_extent extent = rg_tensor_extent(tensor);
    if (!rg_tensor_on_device(tensor))
        return make_address(call, binding, -extent.low);
    return make_address(
        call, binding, extent.low < extent.high ? tensor->buffer->root_offset + tensor->offset : 0);
}

rg_address rg_record_scratch(rg_call *call, int64_t bytes, const void *contents)
{
    rg_binding *binding =
        call->status == RG_OK ? add_binding(call, RG_BINDING_SCRATCH, bytes) : NULL;
    if (binding) {
        binding->host = contents;
        binding->needs_contents = contents != NULL;
    }
    return make_address(call, binding, 0);
}

static rg_recorded_command *add_command(rg_call *call, const rg_address *buffers, int buffer_count)
{
    rg_device_call *device_call = call->device_call;
    if (call->status != RG_OK || !check_reserved(call, RG_RESERVE(device_call->commands, 1)))
        return NULL;
    rg_recorded_command *command = &device_call->commands.items[device_call->commands.count++];
    command->compiled_kernel = NULL;
    command->launch.buffer_count = (uint8_t)buffer_count;
    memcpy(command->buffers, buffers, (size_t)buffer_count * sizeof *buffers);
    return command;
}

static rg_packed_names pack_names(const rg_launch *launch)
{
    const char *const single[] = {launch->argument_name, NULL};
    rg_packed_names packed = {""};
    size_t length = 0;
    /* The last byte stays NUL, after the terminator of a name that is truncated. */
    for (const char *const *name = launch->argument_names ? launch->argument_names : single;
         *name && length < sizeof packed.text - 2; name++) {
        const size_t name_length =
            (size_t)rg_min((int64_t)strlen(*name), (int64_t)(sizeof packed.text - 2 - length));
        memcpy(packed.text + length, *name, name_length);
        length += name_length + 1;
    }
    return packed;
}

static rg_status check_launch(rg_device *device, const rg_launch *launch, rg_error *err)
{
    const rg_kernel *kernel = launch->kernel;
    const rg_build_target *target = rg_get_build_target(device);
    const bool computes_in_fp64 =
        kernel->flags & RG_KERNEL_COMPUTES_IN_DTYPE && launch->options[0] == RG_FLOAT64;
    const size_t argument_bytes = rg_get_params_size(kernel) +
                                  launch->buffer_count * (sizeof(void *) + sizeof(rg_buffer_view)) +
                                  sizeof(void *) + sizeof(rg_launch_info) +
                                  (kernel->kind == RG_KERNEL_GPU ? 0 : sizeof(rg_grid));
    if ((computes_in_fp64 || launch->needs_fp64) && !target->has_fp64)
        return rg_fail(err, RG_ERROR_UNSUPPORTED, "the device has no fp64");
    if ((uint64_t)launch->group_count >
        device->properties.max_work_items / (uint64_t)rg_get_group_size(kernel, *target))
        return rg_fail(err, RG_ERROR_UNSUPPORTED,
                       "the call needs %" PRId64 " work-groups, over the device's limit of %" PRIu64
                       " work-items",
                       launch->group_count, device->properties.max_work_items);
    if (argument_bytes > RG_MAX_ARGUMENT_BYTES || launch->buffer_count > RG_MAX_BUFFERS)
        return rg_fail(
            err, RG_ERROR_DEVICE,
            "kernel %s has %d buffers and %zu bytes of arguments; the limits are %d and %d",
            kernel->name, launch->buffer_count, argument_bytes, RG_MAX_BUFFERS,
            RG_MAX_ARGUMENT_BYTES);
    return RG_OK;
}

void rg_record_launch(rg_call *call, const rg_launch *launch, const rg_grid *grid)
{
    rg_device_call *device_call = call->device_call;
    rg_error *fallback_reason = &device_call->fallback_reason;
    rg_launch sized = *launch;
    if (launch->kernel->kind != RG_KERNEL_GPU)
        sized.group_count = launch->kernel->kind == RG_KERNEL_ELEMENT && call->uses_gpu_kernels
                                ? rg_ceil_div(grid->item_count, call->group_size)
                                : rg_count_tasks(grid);
    const rg_compiled_kernel *compiled_kernel = NULL;
    call->status = check_launch(device_call->device, &sized, fallback_reason);
    if (call->status == RG_OK)
        call->status = rg_get_kernel(device_call->device, &compiled_kernel, launch->kernel,
                                     launch->options, fallback_reason);
    /* A validator may have lowered the group size for another kernel, and still have passed. */
    if (call->status == RG_OK &&
        call->group_size != rg_get_build_target(device_call->device)->group_size)
        call->status =
            rg_fail(fallback_reason, RG_ERROR_DEVICE, "the device's work-group size has changed");
    rg_recorded_command *command = add_command(call, launch->buffers, launch->buffer_count);
    if (!command)
        return;
    command->compiled_kernel = compiled_kernel;
    command->launch = sized;
    command->grid = *grid;
    command->argument_names = pack_names(launch);
    memcpy(command->params, launch->params, rg_get_params_size(launch->kernel));
}

void rg_record_gemm(rg_call *call, const rg_gemm *gemm)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device, *owner = device->parent ? device->parent : device;
    int64_t scratch_bytes = 0;
    double build_seconds = 0;
    call->status = device->backend->prepare_gemm(
        owner->queue, owner->validation_context->device->queue, gemm, owner->target, &scratch_bytes,
        &build_seconds, &device_call->fallback_reason);
    rg_add_to_counter(&call->ctx->build_microseconds, (int64_t)(build_seconds * 1e6));
    const rg_address buffers[RG_GEMM_BUFFER_COUNT] = {
        gemm->out, gemm->x, gemm->w,
        scratch_bytes > 0 ? rg_record_scratch(call, scratch_bytes, NULL) : RG_NULL_ADDRESS};
    rg_recorded_command *command = add_command(call, buffers, RG_GEMM_BUFFER_COUNT);
    if (!command)
        return;
    command->gemm = *gemm;
    for (int i = RG_GEMM_OUT; i <= RG_GEMM_W; i++)
        device_call->bindings.items[buffers[i].binding - 1].is_gemm_operand = true;
}
