/* Contexts: their options, lifetime and counters. */
#include "runtime/context.h"

#include "base/system.h"
#include "base/text.h"
#include "runtime/device.h"
#include "runtime/device_selection.h"

#include <stdlib.h>

/* A zero `*value` takes the environment variable, if that is set. */
static rg_status read_integer_option(int *value, const char *option, const char *variable,
                                     int max_value, rg_error *err)
{
    const rg_text text = rg_text_from(getenv(variable));
    int64_t number = *value;
    if (number == 0 && text.length > 0) {
        option = variable;
        RG_REQUIRE(err, rg_text_integer(text, &number), "%s is \"%.*s\", not a whole number",
                   variable, RG_TEXT(text));
    }
    RG_REQUIRE(err, number >= 0 && number <= max_value, "%s is %" PRId64 ", but must be 0 to %d",
               option, number, max_value);
    *value = (int)number;
    return RG_OK;
}

/* Sets `*index` to that of `given`, or else of the environment variable, in a comma-separated list
 * of words. It is unchanged if both are blank. */
static rg_status read_word_option(int *index, const char *given, const char *option,
                                  const char *variable, const char *words, rg_error *err)
{
    const rg_text text = rg_text_from(given ? given : getenv(variable));
    rg_text rest = rg_text_from(words);
    for (int i = 0; text.length > 0; i++) {
        RG_REQUIRE(err, rest.at, "%s is \"%.*s\", not one of %s", given ? option : variable,
                   RG_TEXT(text), words);
        char word[16];
        const rg_text next = rg_text_cut(&rest, ',');
        snprintf(word, sizeof word, "%.*s", next.length, next.at);
        if (rg_text_is(text, word)) {
            *index = i;
            break;
        }
    }
    return RG_OK;
}

rg_status rg_create_host_context(rg_context **result, const rg_context_options *given,
                                 rg_error *err)
{
    RG_REQUIRE(err, result, "ctx is NULL");
    *result = NULL;
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    int strict = 0, kernels = RG_KERNELS_AUTO, isa = RG_ISA_AVX512;
    RG_TRY(rg_options_read(&options, given, err));
    RG_TRY(read_integer_option(&options.threads, "threads", "RAGGED_THREADS", RG_MAX_THREADS, err));
    RG_TRY(
        read_integer_option(&options.group_size, "group_size", "RAGGED_GROUP_SIZE", 1 << 20, err));
    RG_TRY(
        read_integer_option(&options.task_bytes, "task_bytes", "RAGGED_TASK_BYTES", 1 << 28, err));
    RG_TRY(read_word_option(&strict, NULL, NULL, "RAGGED_STRICT", "0, 1, false, true", err));
    RG_TRY(read_word_option(&kernels, options.kernels, "kernels", "RAGGED_KERNELS",
                            "auto, cpu, gpu", err));
    RG_TRY(read_word_option(&isa, options.isa, "isa", "RAGGED_ISA", "baseline, avx2, avx512", err));
    options.strict |= strict % 2;
    options.threads =
        options.threads ? options.threads : (int)rg_min(rg_count_cpus(), RG_MAX_THREADS);

    /* The directory is needed when "auto" opens a device, so a copy follows the context. */
    const size_t directory_size = options.cache_directory ? strlen(options.cache_directory) + 1 : 0;
    rg_context *ctx = calloc(1, sizeof *ctx + directory_size);
    if (!ctx)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a context");
    if (options.cache_directory)
        options.cache_directory = memcpy(ctx + 1, options.cache_directory, directory_size);
    ctx->options = options;
    ctx->kernels = (rg_kernel_choice)kernels;
    ctx->max_isa = (enum rg_isa)isa;
    const rg_status status =
        rg_host_backend.open(&ctx->host_queue, &ctx->host,
                             &(rg_queue_options){&ctx->options, .max_isa = ctx->max_isa}, err);
    if (status != RG_OK) {
        free(ctx);
        return status;
    }
    pthread_mutex_init(&ctx->search_lock, NULL);
    *result = ctx;
    return RG_OK;
}

rg_status rg_context_create(rg_context **ctx, const rg_context_options *options, rg_error *err)
{
    RG_TRY(rg_create_host_context(ctx, options, err));
    const char *selector = (*ctx)->options.selector;
    const rg_status status =
        rg_select_device(*ctx, selector ? selector : getenv("RAGGED_DEVICE"), err);
    if (status != RG_OK) {
        rg_context_destroy(*ctx);
        *ctx = NULL;
    }
    return status;
}

void rg_context_destroy(rg_context *ctx)
{
    if (!ctx)
        return;
    rg_close_device(ctx->device);
    rg_pool_clear(&ctx->scratch);
    rg_host_backend.close(ctx->host_queue);
    pthread_mutex_destroy(&ctx->search_lock);
    free(ctx);
}

void rg_log_event(const rg_context *ctx, const char *event, const char *cause)
{
    char message[sizeof(rg_error) + 128];
    snprintf(message, sizeof message, "%s: %s", event, cause);
    if (ctx->options.log)
        ctx->options.log(ctx->options.user, message);
}

const rg_device_info *rg_context_device(rg_context *ctx)
{
    if (!ctx)
        return NULL;
    return rg_resolve_device(ctx) ? &ctx->device->properties.info : &ctx->host.info;
}

rg_status rg_finish(rg_context *ctx, rg_error *err)
{
    RG_REQUIRE(err, ctx, "ctx is NULL");
    rg_device *device = ctx->device;
    if (!device)
        return RG_OK;
    RG_TRY(rg_lock_device(device, err));
    rg_status status = rg_wait_for_device(device, err);
    if (status == RG_OK)
        status = rg_report_deferred_errors(&device->errors, NULL, RG_REPORT_ALL_THREADS, err);
    rg_unlock_device(device);
    return status;
}

rg_stats rg_context_stats(rg_context *ctx)
{
    if (!ctx)
        return (rg_stats){0};
    return (rg_stats){ctx->device_calls,
                      ctx->host_calls,
                      ctx->fallbacks,
                      ctx->launches,
                      ctx->waits,
                      ctx->programs_built,
                      (double)ctx->build_microseconds * 1e-6};
}

rg_memory_stats rg_context_memory(rg_context *ctx)
{
    const rg_device *device = ctx ? rg_resolve_device(ctx) : NULL;
    return device ? rg_get_allocator_stats(device->allocator) : (rg_memory_stats){0};
}

rg_status rg_context_set_memory_limit(rg_context *ctx, int64_t limit_bytes, rg_error *err)
{
    RG_REQUIRE(err, ctx, "ctx is NULL");
    RG_REQUIRE(err, limit_bytes >= 0, "limit_bytes is %" PRId64 ", but must not be negative",
               limit_bytes);
    rg_device *device = rg_resolve_device(ctx);
    if (!device)
        return RG_OK;
    RG_TRY(rg_lock_device(device, err));
    rg_set_allocator_limit(device->allocator, limit_bytes);
    const rg_status status = rg_enforce_memory_limit(device, err);
    rg_unlock_device(device);
    return status;
}

rg_status rg_context_release_memory(rg_context *ctx, rg_error *err)
{
    RG_REQUIRE(err, ctx, "ctx is NULL");
    rg_pool_clear(&ctx->scratch);
    rg_device *device = ctx->device;
    if (!device)
        return RG_OK;
    RG_TRY(rg_lock_device(device, err));
    rg_release_cached_blocks(device->allocator);
    const rg_status status = rg_wait_for_device(device, err);
    rg_unlock_device(device);
    return status;
}
