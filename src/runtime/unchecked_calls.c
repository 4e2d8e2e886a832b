#include "runtime/device.h"

#include "cl/common/tuning.h"

#include <stdlib.h>

/* What every wait reads. The error records follow, and are read only after a failure. */
#define STATUS_HEADER_BYTES ((int64_t)offsetof(rg_status_buffer, failed_calls))

/* Bounds the events that are held, when calls have very many launches. */
#define MAX_UNCHECKED_COMMANDS 8192

static rg_status clear_status_buffer(rg_device *device, rg_error *err)
{
    static const rg_status_buffer zeros;
    return device->backend->write(device->queue, device->unchecked.status_memory, 0, sizeof zeros,
                                  &zeros, NULL, err);
}

rg_status rg_create_status_buffer(rg_device *device, rg_error *err)
{
    RG_TRY(device->backend->create_memory(device->queue, &device->unchecked.status_memory,
                                          sizeof(rg_status_buffer), NULL, true, err));
    return clear_status_buffer(device, err);
}

static size_t get_command_end(const rg_unchecked_calls *unchecked, int slot)
{
    return slot + 1 < unchecked->call_count ? unchecked->calls[slot + 1].first_command
                                            : unchecked->commands.count;
}

/* Releases a call's commands, and fails if the driver terminated one. */
static rg_status release_commands(rg_device *device, int slot, rg_error *err)
{
    const rg_unchecked_calls *unchecked = &device->unchecked;
    rg_status status = RG_OK;
    for (size_t i = unchecked->calls[slot].first_command; i < get_command_end(unchecked, slot);
         i++) {
        const rg_unchecked_command *command = &unchecked->commands.items[i];
        const rg_status command_status =
            device->backend->release_event(command->event, status == RG_OK ? err : NULL);
        status = status == RG_OK ? command_status : status;
        rg_memory_free(command->upload);
    }
    return status;
}

void rg_close_unchecked_calls(rg_device *device)
{
    rg_unchecked_calls *unchecked = &device->unchecked;
    rg_error failure;
    if (unchecked->call_count > 0 && !device->is_lost &&
        rg_wait_for_device(device, &failure) != RG_OK)
        rg_log_event(device->ctx, RG_UNREPORTED_ERROR_PREFIX, failure.message);
    for (int slot = 0; slot < unchecked->call_count; slot++)
        release_commands(device, slot, NULL);
    free(unchecked->commands.items);
    if (unchecked->status_memory)
        device->backend->release_memory(unchecked->status_memory);
}

rg_status rg_reserve_call(rg_device *device, size_t command_count, rg_error *err)
{
    rg_unchecked_calls *unchecked = &device->unchecked;
    RG_TRY(rg_check_device_alive(device, err));
    if (unchecked->call_count == RG_CALL_SLOT_COUNT ||
        unchecked->commands.count > MAX_UNCHECKED_COMMANDS)
        RG_TRY(rg_wait_for_device(device, err));
    RG_TRY(rg_enforce_memory_limit(device, err));
    if (!RG_RESERVE(unchecked->commands, command_count) || !RG_RESERVE(device->ranges, 1))
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory while enqueueing a call");
    return RG_OK;
}

rg_unchecked_call *rg_add_unchecked_call(rg_device *device, const char *operation,
                                         const rg_provenance *inputs)
{
    rg_unchecked_calls *unchecked = &device->unchecked;
    const int slot = unchecked->call_count++;
    rg_unchecked_call *call = &unchecked->calls[slot];
    *call = (rg_unchecked_call){operation, rg_get_thread_id(), *inputs, unchecked->commands.count,
                                false};
    rg_add_to_call_set(&call->provenance.writers, slot);
    rg_add_to_call_set(&call->provenance.ancestors, slot);
    return call;
}

rg_call_set rg_get_thread_dependencies(const rg_device *device)
{
    const uint64_t thread_id = rg_get_thread_id();
    rg_call_set dependencies = {0};
    for (int slot = 0; slot < device->unchecked.call_count; slot++) {
        const rg_unchecked_call *call = &device->unchecked.calls[slot];
        if (call->thread_id == thread_id && !call->is_abandoned)
            rg_unite_call_sets(&dependencies, &call->provenance.writers);
    }
    return dependencies;
}

rg_status rg_enqueue_upload(rg_device *device, void *memory, int64_t offset, int64_t bytes,
                            const void *source, bool is_source_stable, rg_error *err)
{
    rg_unchecked_command command = {0};
    if (!is_source_stable && bytes <= RG_MAX_COPIED_UPLOAD_BYTES)
        command.upload = rg_memory_alloc(bytes);
    if (command.upload)
        source = memcpy(command.upload, source, (size_t)bytes);
    void **event = is_source_stable || command.upload ? &command.event : NULL;
    rg_add_to_counter(&device->ctx->waits, !event);
    rg_status status =
        device->backend->write(device->queue, memory, offset, bytes, source, event, NULL);
    if (status != RG_OK) {
        rg_reclaim_memory(device);
        status = device->backend->write(device->queue, memory, offset, bytes, source, event, err);
    }
    if (command.upload)
        rg_add_queued_bytes(device->allocator, bytes);
    device->unchecked.commands.items[device->unchecked.commands.count++] = command;
    return status;
}

static rg_status read_status_buffer(rg_device *device, int64_t bytes, rg_error *err)
{
    rg_unchecked_calls *unchecked = &device->unchecked;
    /* A read that was queued behind a terminated command is terminated too, but a second is not. */
    rg_status status = RG_ERROR_DEVICE;
    for (int attempt = 0; attempt < 2 && status != RG_OK; attempt++)
        status = device->backend->read(device->queue, unchecked->status_memory, 0, bytes,
                                       &unchecked->status, NULL, err);
    return status;
}

/* Sets `*has_failure` if a kernel has recorded an error. The records are then on the host. */
static rg_status fetch_status(rg_device *device, bool *has_failure, rg_error *err)
{
    const rg_status_buffer *status = &device->unchecked.status;
    RG_TRY(read_status_buffer(device, STATUS_HEADER_BYTES, err));
    *has_failure = status->has_failure[0] || status->has_failure[1];
    if (!*has_failure)
        return RG_OK;
    RG_TRY(read_status_buffer(device, sizeof *status, err));
    return clear_status_buffer(device, NULL) == RG_OK ? RG_OK : clear_status_buffer(device, err);
}

static rg_status describe_recorded_error(const rg_unchecked_calls *unchecked, int slot,
                                         rg_error *err)
{
    const rg_device_error *record = &unchecked->status.errors[slot];
    const size_t index = unchecked->calls[slot].first_command + record->launch_index;
    if (record->kind == RG_DEVICE_ERROR_NONE)
        return RG_OK;
    if (index >= get_command_end(unchecked, slot) || !unchecked->commands.items[index].kernel)
        return rg_fail(err, RG_ERROR_DEVICE, "the device's error record is corrupt");
    const rg_unchecked_command *command = &unchecked->commands.items[index];
    const char *name = command->argument_names.text;
    for (u32 i = 0; i < record->argument_index && *name; i++)
        name += strlen(name) + 1;
    return rg_describe_kernel_error(command->kernel, record, name, err);
}

/* Fills `outcomes`, and returns whether any call failed or was terminated. */
static bool collect_outcomes(rg_device *device, rg_call_outcomes *outcomes, bool has_failure)
{
    rg_unchecked_calls *unchecked = &device->unchecked;
    int error_count = 0;
    for (int slot = 0; slot < unchecked->call_count; slot++) {
        const rg_unchecked_call *call = &unchecked->calls[slot];
        rg_error cause;
        const bool is_terminated = release_commands(device, slot, &cause) != RG_OK;
        outcomes->errors[slot] = NULL;
        if (call->is_abandoned ||
            (!is_terminated &&
             (!has_failure || describe_recorded_error(unchecked, slot, &cause) == RG_OK)))
            continue;
        rg_add_to_call_set(is_terminated ? &outcomes->terminated : &outcomes->failed, slot);
        outcomes->errors[slot] = rg_create_deferred_error(&device->errors, call->operation, &cause);
        unchecked->is_last_call_retryable = error_count++ == 0 &&
                                            slot == unchecked->call_count - 1 &&
                                            (is_terminated || cause.status == RG_ERROR_UNSUPPORTED);
    }
    return error_count > 0;
}

static void resolve_calls(rg_device *device, bool has_failure)
{
    rg_unchecked_calls *unchecked = &device->unchecked;
    rg_call_outcomes outcomes;
    outcomes.failed = outcomes.terminated = (rg_call_set){0};
    const bool has_errors = collect_outcomes(device, &outcomes, has_failure);
    rg_resolve_ranges(&device->ranges, has_errors ? &outcomes : NULL);
    for (int slot = 0; has_errors && slot < unchecked->call_count; slot++) {
        const rg_unchecked_call *call = &unchecked->calls[slot];
        rg_deferred_error *error = rg_find_invalidating_error(&call->provenance, &outcomes);
        if (error && !call->is_abandoned)
            rg_notify_thread(&device->errors, call->thread_id, error);
    }
    for (int slot = 0; has_errors && slot < unchecked->call_count; slot++)
        rg_release_deferred_error(outcomes.errors[slot]);
    unchecked->call_count = 0;
    unchecked->commands.count = 0;
}

rg_status rg_wait_for_device(rg_device *device, rg_error *err)
{
    RG_TRY(rg_check_device_alive(device, err));
    rg_add_to_counter(&device->ctx->waits, 1);
    rg_error cause;
    bool has_failure = false;
    device->unchecked.is_last_call_retryable = false;
    if (fetch_status(device, &has_failure, &cause) != RG_OK)
        return rg_mark_device_lost(device, &cause, err);
    resolve_calls(device, has_failure);
    rg_clear_queued_bytes(device->allocator);
    return RG_OK;
}
