/* Enqueueing a recorded call, and following its errors. */
#include "runtime/device.h"

void rg_invalidate_outputs(rg_call *call, const rg_error *cause, bool invalidates_targets)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    const rg_provenance provenance = {
        .error = rg_create_deferred_error(&device->errors, call->name, cause)};
    provenance.error->is_reported = true;
    rg_track_outputs(&device->ranges, device_call->accesses.items, device_call->accesses.count,
                     &provenance, invalidates_targets);
    rg_release_deferred_error(provenance.error);
}

rg_status rg_inherit_error(rg_call *call, rg_deferred_error *error, bool waits)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    const rg_provenance provenance = {.error = rg_retain_deferred_error(error)};
    rg_clear_output_ranges(&device->ranges, device_call->accesses.items,
                           device_call->accesses.count);
    rg_track_outputs(&device->ranges, device_call->accesses.items, device_call->accesses.count,
                     &provenance, false);
    rg_notify_thread(&device->errors, rg_get_thread_id(), error);
    rg_status status = waits ? rg_wait_for_device(device, call->err) : RG_OK;
    if (waits && status == RG_OK)
        status = rg_report_deferred_errors(&device->errors, error, RG_REPORT_OWN_THREAD, call->err);
    rg_release_deferred_error(error);
    return status;
}

static rg_status enqueue_command(rg_call *call, rg_recorded_command *recorded,
                                 rg_launch_info *launch_info, rg_error *err)
{
    const rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    rg_unchecked_calls *unchecked = &device->unchecked;
    void *memory[RG_MAX_BUFFERS];
    for (int i = 0; i < recorded->launch.buffer_count; i++) {
        const int32_t number = recorded->buffers[i].binding;
        memory[i] = number ? device_call->bindings.items[number - 1].memory : NULL;
        recorded->buffers[i].offset +=
            number ? device_call->bindings.items[number - 1].memory_offset : 0;
    }
    const bool is_kernel = recorded->compiled_kernel != NULL;
    recorded->launch.buffers = recorded->buffers;
    recorded->launch.params = recorded->params;
    launch_info->parity = unchecked->parity;
    launch_info->launch_index =
        (u32)(unchecked->commands.count - unchecked->calls[launch_info->call_slot].first_command);
    const rg_command command = {&recorded->launch,
                                &recorded->grid,
                                is_kernel ? NULL : &recorded->gemm,
                                recorded->compiled_kernel,
                                memory,
                                unchecked->status_memory,
                                launch_info};

    /* Drivers allocate lazily, so a full device often fails here. */
    void *event;
    if (device->backend->execute(device->queue, &command, &event, NULL) != RG_OK) {
        rg_reclaim_memory(device);
        RG_TRY(device->backend->execute(device->queue, &command, &event, err));
    }
    const rg_kernel *kernel = is_kernel ? recorded->launch.kernel : NULL;
    unchecked->commands.items[unchecked->commands.count++] =
        (rg_unchecked_command){event, kernel, NULL, recorded->argument_names};
    unchecked->parity ^= is_kernel;
    rg_add_to_counter(&call->ctx->launches, is_kernel);
    if (device->observer.notify)
        device->observer.notify(&device->observer, call->name,
                                kernel ? kernel->name : "CLBlast GEMM", event);
    return RG_OK;
}

/* Whether any of the first `command_count` commands was given an in-place target on the device. */
static bool may_have_updated_target(const rg_device_call *device_call, size_t command_count)
{
    for (size_t c = 0; c < command_count; c++) {
        const rg_recorded_command *command = &device_call->commands.items[c];
        for (int i = 0; i < command->launch.buffer_count; i++) {
            const int32_t number = command->buffers[i].binding;
            const rg_binding *binding = number ? &device_call->bindings.items[number - 1] : NULL;
            if (binding && binding->kind == RG_BINDING_RESIDENT && binding->is_target)
                return true;
        }
    }
    return false;
}

/* After a second failure to stage or enqueue. The host can redo the call, unless a target changed.
 */
static rg_status abandon_call(rg_call *call, rg_unchecked_call *unchecked, size_t enqueued_count,
                              const rg_error *cause)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    const bool is_target_changed = may_have_updated_target(device_call, enqueued_count);
    unchecked->is_abandoned = true;
    device->backend->finish(device->queue, NULL); /* commands may be using the host's memory */
    if (enqueued_count > 0)
        rg_invalidate_outputs(call, cause, is_target_changed);
    return rg_fail(is_target_changed ? call->err : &device_call->fallback_reason, cause->status,
                   "%s", cause->message);
}

static rg_status enqueue_call(rg_call *call, const rg_provenance *inputs, bool waits)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    rg_launch_info launch_info = {.call_slot = (u32)device->unchecked.call_count};
    rg_unchecked_call *unchecked = rg_add_unchecked_call(device, call->name, inputs);
    /* A call that will return an earlier call's error must change nothing. */
    launch_info.dependencies =
        waits ? rg_get_thread_dependencies(device) : unchecked->provenance.writers;

    rg_error cause;
    if (rg_stage_bindings(device_call, waits, &cause) != RG_OK)
        return abandon_call(call, unchecked, 0, &cause);
    for (size_t i = 0; i < device_call->commands.count; i++) {
        if (enqueue_command(call, &device_call->commands.items[i], &launch_info, &cause) != RG_OK)
            return abandon_call(call, unchecked, i, &cause);
    }
    if (!waits)
        rg_clear_output_ranges(&device->ranges, device_call->accesses.items,
                               device_call->accesses.count);
    rg_track_outputs(&device->ranges, device_call->accesses.items, device_call->accesses.count,
                     &unchecked->provenance, false);
    return RG_OK;
}

static rg_status wait_for_results(rg_call *call, bool has_device_results)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    /* A lost device goes on reporting itself, so a fallback hides no failure of earlier work. */
    rg_error *recoverable = has_device_results ? call->err : &device_call->fallback_reason;
    RG_TRY(rg_wait_for_device(device, recoverable));
    RG_TRY(rg_report_deferred_errors(&device->errors, NULL, RG_REPORT_OWN_THREAD,
                                     device->unchecked.is_last_call_retryable ? recoverable
                                                                              : call->err));
    rg_clear_output_ranges(&device->ranges, device_call->accesses.items,
                           device_call->accesses.count);
    return rg_deliver_results(device_call, recoverable);
}

rg_status rg_submit_call(rg_call *call)
{
    rg_device_call *device_call = call->device_call;
    rg_device *device = device_call->device;
    bool has_host_results = false, has_device_results = false;
    RG_EACH_BINDING (binding, device_call) {
        has_host_results |= binding->is_written && binding->kind == RG_BINDING_STAGED;
        has_device_results |= binding->is_written && binding->kind == RG_BINDING_RESIDENT;
    }
    const bool waits = has_host_results || !has_device_results;
    RG_TRY(rg_reserve_call(device, device_call->commands.count + device_call->bindings.count,
                           call->has_device_tensors ? call->err : &device_call->fallback_reason));

    const rg_provenance inputs = rg_get_input_provenance(
        &device->ranges, device_call->accesses.items, device_call->accesses.count);
    if (inputs.error)
        return rg_inherit_error(call, inputs.error, waits);
    if (waits && rg_has_notifications(&device->errors)) {
        RG_TRY(rg_wait_for_device(device, call->err));
        return rg_report_deferred_errors(&device->errors, NULL, RG_REPORT_OWN_THREAD, call->err);
    }
    RG_TRY(enqueue_call(call, &inputs, waits));
    if (waits)
        return wait_for_results(call, has_device_results);
    /* If this fails, the next wait submits the commands or finds the device lost. */
    device->backend->flush(device->queue, NULL);
    return RG_OK;
}
