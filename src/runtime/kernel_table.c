#include "runtime/device.h"

#include "base/system.h"
#include "runtime/validation.h"

#include <stdlib.h>

typedef struct rg_kernel_entry {
    struct rg_kernel_entry *next;
    const rg_kernel *kernel;
    uint8_t options[RG_MAX_OPTIONS];
    int64_t group_size;
    rg_compiled_kernel *compiled;
    bool is_launched; /* by the validation in progress */
    bool is_validated;
    rg_error *failure; /* why it will never run */
} kernel_entry;

#define FOR_EACH_ENTRY(entry, table)                                                               \
    for (int bucket = 0; bucket < RG_KERNEL_BUCKET_COUNT; bucket++)                                \
        for (kernel_entry *entry = (table)->buckets[bucket]; entry; entry = entry->next)

static rg_status find_entry(rg_device *device, kernel_entry **result, const rg_kernel *kernel,
                            const uint8_t *options, rg_error *err)
{
    const int64_t group_size = rg_get_group_size(kernel, device->target);
    uint32_t packed_options;
    memcpy(&packed_options, options, sizeof packed_options);
    kernel_entry **bucket =
        &device->kernels.buckets[((uintptr_t)kernel + packed_options) % RG_KERNEL_BUCKET_COUNT];
    kernel_entry *entry = *bucket;
    while (entry && (entry->kernel != kernel || entry->group_size != group_size ||
                     memcmp(entry->options, options, RG_MAX_OPTIONS) != 0))
        entry = entry->next;
    if (!entry) {
        if (!(entry = malloc(sizeof *entry)))
            return rg_fail(err, RG_ERROR_MEMORY, "out of memory for kernel %s", kernel->name);
        *entry = (kernel_entry){*bucket, kernel, .group_size = group_size};
        memcpy(entry->options, options, RG_MAX_OPTIONS);
        *bucket = entry;
    }
    *result = entry;
    return entry->failure ? rg_fail(err, entry->failure->status, "%s", entry->failure->message)
                          : RG_OK;
}

static void remember_failure(kernel_entry *entry, const rg_error *failure)
{
    if (!entry->failure && (entry->failure = malloc(sizeof *failure)))
        *entry->failure = *failure;
}

/* The static checks compile only the declared values of an option. */
static rg_status check_options(const kernel_entry *entry, rg_error *err)
{
    for (int i = 0; i < RG_MAX_OPTIONS; i++) {
        const rg_build_option option = rg_get_build_option(entry->kernel, i);
        if (option.name && !(option.values >> entry->options[i] & 1))
            return rg_fail(err, RG_ERROR_DEVICE, "kernel %s does not declare %s=%d",
                           entry->kernel->name, option.name, entry->options[i]);
    }
    return RG_OK;
}

/* `err` is not NULL. */
static rg_status build_entry(rg_device *device, kernel_entry *entry, rg_error *err)
{
    if (entry->compiled)
        return RG_OK;
    RG_TRY(check_options(entry, err));
    rg_build_result result;
    const rg_status status = device->backend->build_kernel(device->queue, &result, entry->kernel,
                                                           entry->options, device->target, err);
    rg_add_to_counter(&device->ctx->programs_built, result.is_new_program);
    if (result.is_rejected)
        remember_failure(entry, err);
    RG_TRY(status);
    if ((size_t)entry->group_size > result.max_group_size) {
        while (device->target.group_size > 1 &&
               (size_t)device->target.group_size > result.max_group_size)
            device->target.group_size /= 2;
        return rg_fail(err, RG_ERROR_DEVICE, "kernel %s allows work-groups of only %zu",
                       entry->kernel->name, result.max_group_size);
    }
    entry->compiled = result.kernel;
    return RG_OK;
}

/* Ends a validation for the kernels that it launched. Returns whether any is to be rebuilt, because
 * it failed and came from the program cache. */
static bool apply_verdict(rg_device *device, const kernel_entry *validated, bool has_passed,
                          bool has_failed)
{
    bool needs_rebuild = false;
    FOR_EACH_ENTRY (entry, &device->kernels) {
        if (!entry->is_launched)
            continue;
        entry->is_launched = false;
        if (has_passed && entry->kernel->validate == validated->kernel->validate &&
            memcmp(entry->options, validated->options, RG_MAX_OPTIONS) == 0) {
            entry->is_validated = true;
            device->backend->accept_kernel(device->queue, entry->compiled);
        } else if (has_failed && !entry->is_validated &&
                   device->backend->reject_kernel(device->queue, entry->compiled)) {
            entry->compiled = NULL;
            needs_rebuild = true;
        }
    }
    return needs_rebuild;
}

/* `err` is not NULL. */
static rg_status validate_entry(rg_device *device, kernel_entry *entry, rg_error *err)
{
    RG_TRY(build_entry(device, entry, err));
    rg_error mismatch;
    device->kernels.under_validation = entry;
    const rg_status status =
        rg_run_validator(device, entry->kernel->validate, entry->options, &mismatch, err);
    device->kernels.under_validation = NULL;
    if (status == RG_OK && mismatch.status == RG_OK && !entry->is_launched)
        rg_error_set(&mismatch, RG_ERROR_DEVICE, "its validator does not launch it");
    const bool has_failed = status == RG_OK && mismatch.status != RG_OK;
    if (apply_verdict(device, entry, status == RG_OK && !has_failed, has_failed))
        return validate_entry(device, entry, err);
    if (!has_failed)
        return status;
    rg_error_set(err, RG_ERROR_DEVICE,
                 "kernel %s (options %d, %d, %d, %d) failed its known-answer test: %.800s",
                 entry->kernel->name, entry->options[0], entry->options[1], entry->options[2],
                 entry->options[3], mismatch.message);
    remember_failure(entry, err);
    return RG_ERROR_DEVICE;
}

rg_status rg_get_kernel(rg_device *device, const rg_compiled_kernel **result,
                        const rg_kernel *kernel, const uint8_t *options, rg_error *err)
{
    rg_device *owner = device->parent ? device->parent : device;
    kernel_entry *entry;
    RG_TRY(find_entry(owner, &entry, kernel, options, err));
    if (device->parent || !entry->is_validated) {
        rg_error failure;
        const double start = rg_get_seconds();
        const rg_status status =
            (device->parent ? build_entry : validate_entry)(owner, entry, &failure);
        rg_add_to_counter(&device->ctx->build_microseconds,
                          (int64_t)((rg_get_seconds() - start) * 1e6));
        if (status != RG_OK)
            return rg_fail(err, status, "%s", failure.message);
        entry->is_launched = device->parent && owner->kernels.under_validation;
    }
    *result = entry->compiled;
    return RG_OK;
}

void rg_close_kernel_table(rg_kernel_table *table)
{
    for (int bucket = 0; bucket < RG_KERNEL_BUCKET_COUNT; bucket++) {
        while (table->buckets[bucket]) {
            kernel_entry *entry = table->buckets[bucket];
            table->buckets[bucket] = entry->next;
            free(entry->failure);
            free(entry);
        }
    }
}
