#include "runtime/device_selection.h"

#include "runtime/device.h"
#include "runtime/selector.h"

const char *rg_device_kind_name(rg_device_kind kind)
{
    static const char *const names[] = {"host", "cpu", "gpu", "accelerator"};
    return (unsigned)kind <= RG_DEVICE_ACCELERATOR ? names[kind] : "unknown";
}

static rg_device_properties describe_device(const rg_backend *backend, int index)
{
    rg_device_properties properties;
    backend->describe_device(index, &properties);
    return properties;
}

int rg_devices(rg_device_info *list, int capacity)
{
    const int count = 1 + rg_opencl_backend.count_devices();
    for (int i = 0; list && i < count && i < capacity; i++)
        list[i] = describe_device(i == 0 ? &rg_host_backend : &rg_opencl_backend, i - 1).info;
    return count;
}

const char *rg_devices_problem(void)
{
    return rg_opencl_backend.count_devices() ? NULL : rg_opencl_backend.describe_absence();
}

/* Opens the best device that matches `choice` and works. `last_failure` keeps why one did not. */
static void open_best_match(rg_context *ctx, const rg_choice *choice, rg_error *last_failure)
{
    for (int priority = RG_MAX_DEVICE_PRIORITY; priority >= 0; priority--) {
        for (int i = 0; !ctx->device && i < rg_opencl_backend.count_devices(); i++) {
            const rg_device_properties properties = describe_device(&rg_opencl_backend, i);
            rg_error failure;
            if (properties.priority != priority ||
                !rg_choice_matches(choice, i, &properties.info) ||
                rg_open_device(ctx, (rg_queue_options){.device_index = i}, &failure) == RG_OK)
                continue;
            rg_error_set(last_failure, failure.status, "opencl:%d does not work: %.500s", i,
                         failure.message);
            rg_log_event(ctx, "skipping a device", last_failure->message);
        }
    }
}

static rg_status report_no_match(const char *selector, const rg_error *last_failure, rg_error *err)
{
    char list[512] = "host";
    for (int i = 0; i < rg_opencl_backend.count_devices(); i++) {
        const rg_device_properties properties = describe_device(&rg_opencl_backend, i);
        const size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, ", opencl:%d (%s, %.80s)", i,
                 rg_device_kind_name(properties.info.kind), properties.info.name);
    }
    const char *absence = rg_devices_problem();
    const char *cause = absence ? absence : last_failure->message;
    return rg_fail(err, last_failure->status == RG_ERROR_MEMORY ? RG_ERROR_MEMORY : RG_ERROR_DEVICE,
                   "no working device matches \"%.*s\"; the devices are: %s%s%s",
                   RG_TEXT(rg_text_from(selector)), list, *cause ? "; " : "", cause);
}

rg_status rg_select_device(rg_context *ctx, const char *selector, rg_error *err)
{
    rg_selector parsed;
    RG_TRY(rg_selector_parse(&parsed, selector, err));
    rg_error last_failure = {RG_ERROR_DEVICE, ""};
    for (int i = 0; i < parsed.count; i++) {
        const rg_choice *choice = &parsed.choices[i];
        ctx->is_search_pending = choice->kind == RG_CHOICE_AUTO;
        if (choice->kind == RG_CHOICE_AUTO || choice->kind == RG_CHOICE_HOST)
            return RG_OK;
        open_best_match(ctx, choice, &last_failure);
        ctx->is_device_named = ctx->device != NULL;
        if (ctx->is_device_named)
            return RG_OK;
    }
    return report_no_match(selector, &last_failure, err);
}

rg_device *rg_resolve_device(rg_context *ctx)
{
    if (ctx->is_search_pending && rg_opencl_backend.count_devices() > 0) {
        pthread_mutex_lock(&ctx->search_lock);
        rg_error last_failure;
        if (ctx->is_search_pending)
            open_best_match(ctx, &(rg_choice){.kind = RG_CHOICE_AUTO}, &last_failure);
        ctx->is_search_pending = false;
        pthread_mutex_unlock(&ctx->search_lock);
    }
    return ctx->device;
}
