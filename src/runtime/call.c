/* A call's attempts: choosing the back end, falling back and counting. */
#include "runtime/device.h"

#include "cl/common/tuning.h"

/* Heads each block of host scratch. */
typedef struct rg_scratch_block {
    _Alignas(64) struct rg_scratch_block *next;
    int64_t bytes;
} scratch_block;

rg_device *rg_get_call_device(const rg_call *call)
{
    const rg_context *ctx = call->ctx;
    const bool stays_on_host =
        call->host_only || (call->has_large_indexed_host_tensor && !ctx->options.strict);
    return !stays_on_host && (ctx->is_device_named || call->has_device_tensors) ? ctx->device
                                                                                : NULL;
}

static void begin_on_host(rg_call *call)
{
    const rg_context_options *options = &call->ctx->options;
    call->phase = RG_CALL_ON_HOST;
    call->status = RG_OK;
    call->uses_gpu_kernels = false;
    call->threads = options->threads;
    call->task_bytes = options->task_bytes ? options->task_bytes : RG_HOST_TASK_BYTES;
    call->enlarges_tasks = !options->task_bytes;
    if (call->has_device_tensors)
        rg_begin_mapped_call(call);
}

static void begin_on_device(rg_call *call)
{
    rg_device *device = call->ctx->device;
    const int requested_task_bytes = call->ctx->options.task_bytes;
    call->phase = RG_CALL_ON_DEVICE;
    rg_begin_device_call(call);
    const rg_build_target target =
        call->device_call ? *rg_get_build_target(device) : (rg_build_target){0};
    call->uses_gpu_kernels = target.group_size > 0;
    call->group_size = target.group_size;
    call->threads = device->properties.info.compute_units;
    call->enlarges_tasks = !requested_task_bytes && !call->uses_gpu_kernels && !target.limits_loops;
    call->task_bytes = requested_task_bytes   ? requested_task_bytes
                       : call->enlarges_tasks ? RG_CPU_DEVICE_TASK_BYTES
                                              : RG_LIMITED_LOOP_TASK_BYTES;
    if (call->device_call)
        call->status = rg_check_device_alive(
            device, call->has_device_tensors ? call->err : &call->device_call->fallback_reason);
}

typedef enum { NO_ATTEMPT, HOST_ATTEMPT, DEVICE_ATTEMPT } next_attempt;

static __attribute__((noinline)) next_attempt end_device_attempt(rg_call *call)
{
    rg_context *ctx = call->ctx;
    const bool is_recorded = call->phase == RG_CALL_ON_DEVICE;
    /* A validator does not plan again; its caller does. */
    const bool is_plan_stale =
        is_recorded && !ctx->device->parent && call->group_size != ctx->device->target.group_size;
    if (!is_recorded)
        call->status = rg_finish_mapped_call(call);
    else if (call->status == RG_OK)
        call->status = rg_submit_call(call);
    rg_error reason;
    if (!rg_end_device_call(call, &reason))
        return NO_ATTEMPT;
    if (is_plan_stale)
        return DEVICE_ATTEMPT;
    if (ctx->options.strict) {
        call->status = ctx->device->parent ? rg_fail(call->err, reason.status, "%s", reason.message)
                                           : rg_fail(call->err, reason.status,
                                                     "%s cannot run on the device: %.900s",
                                                     call->name, reason.message);
        return NO_ATTEMPT;
    }
    char event[96];
    snprintf(event, sizeof event, "%s runs in plain C", call->name);
    rg_log_event(ctx, event, reason.message);
    rg_add_to_counter(&ctx->fallbacks, 1);
    return HOST_ATTEMPT;
}

static next_attempt end_attempt(rg_call *call)
{
    for (int i = 0; i < call->write_back_count; i++)
        call->write_backs[i].run(call, &call->write_backs[i]);
    const next_attempt next = call->device_call ? end_device_attempt(call) : NO_ATTEMPT;
    while (call->scratch_blocks) {
        scratch_block *block = call->scratch_blocks;
        call->scratch_blocks = block->next;
        rg_pool_free(&call->ctx->scratch, (rg_block){block, block->bytes});
    }
    if (next == NO_ATTEMPT && !call->host_only)
        rg_add_to_counter(
            call->phase == RG_CALL_ON_HOST ? &call->ctx->host_calls : &call->ctx->device_calls, 1);
    return next;
}

bool rg_begin_attempt(rg_call *call)
{
    const next_attempt next = call->phase != RG_CALL_NEW ? end_attempt(call)
                              : rg_get_call_device(call) ? DEVICE_ATTEMPT
                                                         : HOST_ATTEMPT;
    if (next == NO_ATTEMPT)
        return false;
    if (next == DEVICE_ATTEMPT)
        begin_on_device(call);
    else
        begin_on_host(call);
    call->write_back_count = 0;
    call->stack_used = 0;
    call->uses_streaming_stores = false;
    return true;
}

static rg_address make_host_address(const void *pointer)
{
    return (rg_address){.offset = (intptr_t)pointer};
}

rg_address rg_bind_view(rg_call *call, const rg_tensor *tensor, rg_access access)
{
    if (!tensor)
        return RG_NULL_ADDRESS;
    rg_address address = rg_advance_address(make_host_address(tensor->data), tensor->offset);
    if (call->device_call && call->phase == RG_CALL_ON_DEVICE)
        address = rg_record_view(call, tensor, access);
    else if (call->device_call && rg_tensor_on_device(tensor))
        address = rg_map_view(call, tensor, access);
    if (call->status != RG_OK)
        return RG_NULL_ADDRESS;
    if (access != RG_BIND_READ && rg_row_bytes(tensor, 0) >= RG_STREAMING_OUTPUT_BYTES)
        call->uses_streaming_stores = true;
    address.is_int32 = tensor->dtype == RG_INT32;
    return address;
}

void *rg_get_host_pointer(const rg_call *call, rg_address address)
{
    return call->phase == RG_CALL_ON_HOST && call->status == RG_OK
               ? (void *)(intptr_t)address.offset
               : NULL;
}

int rg_get_alignment(const rg_call *call, rg_address address)
{
    const rg_binding *binding =
        address.binding ? &call->device_call->bindings.items[address.binding - 1] : NULL;
    const int64_t bits =
        (address.offset + (binding && binding->buffer ? binding->buffer->misalignment : 0)) | 16;
    /* CPU kernels may be given the host's own memory, wherever its view starts. */
    if (binding && binding->kind == RG_BINDING_STAGED && !call->uses_gpu_kernels)
        return (int)rg_min(bits & -bits, rg_element_size(binding->tensor.dtype));
    return (int)(bits & -bits);
}

static void *allocate_host_scratch(rg_call *call, int64_t bytes)
{
    if (call->status != RG_OK)
        return NULL;
    if (bytes <= RG_STACK_SCRATCH_BYTES - call->stack_used) {
        u8 *memory = call->stack + call->stack_used;
        call->stack_used += (bytes + 63) & ~(int64_t)63;
        return memory;
    }
    const rg_block allocation =
        bytes <= RG_MAX_BYTES
            ? rg_pool_allocate(&call->ctx->scratch, bytes + (int64_t)sizeof(scratch_block))
            : (rg_block){0};
    scratch_block *block = allocation.handle;
    if (!block) {
        rg_fail_call(call, RG_ERROR_MEMORY, "out of memory for %" PRId64 " bytes of scratch",
                     bytes);
        return NULL;
    }
    *block = (scratch_block){call->scratch_blocks, allocation.bytes};
    call->scratch_blocks = block;
    return block + 1;
}

rg_address rg_allocate_scratch(rg_call *call, int64_t bytes)
{
    if (call->phase == RG_CALL_ON_HOST)
        return make_host_address(allocate_host_scratch(call, bytes));
    /* In validation a kernel may fail to write its scratch, which the next one uses as indices. */
    void *zeros = call->ctx->device->parent ? allocate_host_scratch(call, bytes) : NULL;
    return rg_record_scratch(call, bytes, zeros ? memset(zeros, 0, (size_t)bytes) : NULL);
}

rg_address rg_allocate_integers(rg_call *call, int64_t count, int64_t max_value)
{
    const bool is_int32 = max_value <= INT32_MAX;
    rg_address address = rg_allocate_scratch(call, count * (is_int32 ? 4 : 8));
    address.is_int32 = is_int32;
    return address;
}

void *rg_allocate_table(rg_call *call, rg_address *address, int64_t bytes)
{
    void *table = allocate_host_scratch(call, bytes);
    *address = table && call->phase == RG_CALL_ON_DEVICE ? rg_record_scratch(call, bytes, table)
                                                         : make_host_address(table);
    return call->status == RG_OK ? table : NULL;
}

static rg_grid plan_grid(const rg_call *call, const rg_launch *launch)
{
    rg_grid grid = {launch->item_count,
                    launch->items_per_task,
                    launch->column_count,
                    launch->columns_per_task,
                    1,
                    call->uses_streaming_stores};
    const int64_t column_bytes = rg_max(launch->item_bytes, 1);
    if (grid.columns_per_task == 0)
        grid.columns_per_task =
            grid.column_count * column_bytes <= call->task_bytes
                ? grid.column_count
                : (rg_get_items_per_task(call, column_bytes) + 63) & ~(int64_t)63;
    grid.columns_per_task = rg_min(grid.columns_per_task, grid.column_count);
    if (grid.columns_per_task < grid.column_count)
        grid.column_task_count = rg_ceil_div(grid.column_count, grid.columns_per_task);
    const int64_t item_bytes = rg_max(grid.column_count, 1) * column_bytes;
    if (grid.items_per_task == 0 &&
        (double)grid.item_count * (double)item_bytes <= (double)call->task_bytes)
        grid.items_per_task = grid.item_count;
    if (grid.items_per_task == 0) {
        grid.items_per_task = rg_get_items_per_task(call, item_bytes);
        if (call->enlarges_tasks && grid.column_task_count == 1)
            grid.items_per_task *= rg_clamp(
                grid.item_count / (grid.items_per_task * call->threads * RG_TASKS_PER_THREAD), 1,
                RG_MAX_TASK_GROWTH);
    }
    return grid;
}

void rg_launch_kernel(rg_call *call, const rg_launch *launch)
{
    const rg_cpu_code *cpu_code = launch->kernel->cpu_code;
    if ((cpu_code ? launch->item_count : launch->group_count) <= 0 || call->status != RG_OK)
        return;
    if (cpu_code ? launch->buffer_count != cpu_code->buffer_count ||
                       !(cpu_code->option.values >> launch->options[0] & 1)
                 : !call->uses_gpu_kernels) {
        rg_fail_call(call, RG_ERROR_DEVICE, "a launch of kernel %s does not match its definition",
                     launch->kernel->name);
        return;
    }
    const rg_grid grid = cpu_code ? plan_grid(call, launch) : (rg_grid){0};
    if (call->phase == RG_CALL_ON_DEVICE)
        rg_record_launch(call, launch, &grid);
    else
        call->status = rg_host_backend.execute(
            call->ctx->host_queue, &(rg_command){.launch = launch, .grid = &grid}, NULL, call->err);
}

void rg_launch_gemm(rg_call *call, const rg_gemm *gemm)
{
    if (call->status == RG_OK)
        rg_record_gemm(call, gemm);
}
