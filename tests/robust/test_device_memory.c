/* The caching allocator, its limit, allocations that fail and launches that are terminated. */
#define CL_TARGET_OPENCL_VERSION 120
#include "robust.h"

#include <limits.h>
#include <ragged/opencl.h>

enum { COUNT = 100000 };

static rg_tensor allocate_filled(rg_context *ctx, int64_t count, int64_t value)
{
    rg_tensor tensor;
    REQUIRE_OK(rg_tensor_alloc, ctx, &tensor, RG_INT64, 1, &count);
    REQUIRE_OK(rg_fill, ctx, &tensor, rg_int(value));
    return tensor;
}

static rg_status read_last(rg_context *ctx, const rg_tensor *tensor, int64_t *value, rg_error *err)
{
    const rg_tensor last = rg_tensor_slice(tensor, 0, tensor->shape[0] - 1, tensor->shape[0]);
    const rg_tensor host = rg_vector(value, RG_INT64, 1);
    return rg_copy(ctx, &host, &last, err);
}

static void require_last(rg_context *ctx, const rg_tensor *tensor, int64_t expected)
{
    int64_t actual = -1;
    REQUIRE_OK(read_last, ctx, tensor, &actual);
    REQUIRE(actual == expected, "%lld, not %lld", (long long)actual, (long long)expected);
}

/* With a result, scratch and a staged input in each iteration. */
static void a_steady_loop_creates_no_buffer_and_never_waits(void)
{
    static int64_t lengths[COUNT];
    rg_context *ctx = open_context("opencl", true);
    const rg_tensor host = rg_vector(lengths, RG_INT64, COUNT);
    long buffers = 0, waits = 0;
    for (int i = -2; i < 100; i++) {
        if (i == 0)
            buffers = driver->buffers, waits = rg_context_stats(ctx).waits;
        rg_tensor offsets = allocate_filled(ctx, COUNT + 1, 0);
        lengths[0] = 7 + i;
        REQUIRE_OK(rg_offsets_from_lengths, ctx, &offsets, &host);
        lengths[0] = -1; /* the call has copied its input */
        if (i == 99) {
            REQUIRE(rg_context_stats(ctx).waits == waits, "the loop waited");
            require_last(ctx, &offsets, 7 + i);
        }
        rg_tensor_free(&offsets);
    }
    REQUIRE(driver->buffers == buffers, "%ld new buffers", driver->buffers - buffers);
    rg_context_destroy(ctx);
}

static void a_count_and_the_status_share_one_read(void)
{
    rg_context *ctx = open_context("opencl", true);
    rg_tensor mask;
    const rg_tensor flags = rg_vector((bool[]){true, false, true}, RG_BOOL, 3);
    int64_t actual = 0;
    const rg_tensor count = rg_count(&actual);
    REQUIRE_OK(rg_to_device, ctx, &mask, &flags);
    REQUIRE_OK(rg_nonzero, ctx, NULL, &count, &mask);
    const long reads = driver->reads;
    actual = 0;
    REQUIRE_OK(rg_nonzero, ctx, NULL, &count, &mask);
    REQUIRE(actual == 2 && driver->reads == reads + 1, "%ld reads", driver->reads - reads);
    rg_tensor_free(&mask);
    rg_context_destroy(ctx);
}

/* Exported buffers are never reused, so only the limit bounds them. */
static void queued_and_cached_memory_stays_near_the_limit(void)
{
    enum { LIMIT = 4 << 20 };
    rg_context *ctx = open_context("opencl", true);
    REQUIRE_OK(rg_context_set_memory_limit, ctx, LIMIT);
    for (int i = 1; i <= 60; i++) {
        rg_tensor tensor = allocate_filled(ctx, i == 60 ? 2 * LIMIT / 8 : 3000 * i, i);
        const rg_memory_stats stats = rg_context_memory(ctx);
        REQUIRE(stats.cached_bytes + stats.queued_bytes <= LIMIT && stats.used_bytes >= 24000 * i,
                "iteration %d", i);
        void *handle = i % 2 ? rg_opencl_memory(&tensor) : NULL;
        rg_tensor_free(&tensor);
        REQUIRE(!handle || rg_context_memory(ctx).cached_bytes == stats.cached_bytes, "reused");
    }
    REQUIRE(rg_context_stats(ctx).waits > 0 && rg_context_memory(ctx).cached_bytes > 0, "unused");
    REQUIRE_OK(rg_context_release_memory, ctx);
    const rg_memory_stats stats = rg_context_memory(ctx);
    REQUIRE(stats.used_bytes + stats.cached_bytes + stats.queued_bytes == 0, "all is released");
    rg_context_destroy(ctx);
}

static void a_failed_allocation_is_retried_after_releasing_the_cache(void)
{
    rg_context *ctx = open_context("opencl", true);
    rg_tensor cached = allocate_filled(ctx, COUNT, 0), tensor;
    rg_tensor_free(&cached);
    driver->faults.rejected_buffer_count = 1;
    tensor = allocate_filled(ctx, 10, 7);
    REQUIRE(rg_context_memory(ctx).cached_bytes == 0, "the cache is released");
    rg_error err;
    driver->faults.rejected_buffer_count = 2;
    REQUIRE(rg_tensor_alloc(ctx, &cached, RG_INT8, 1, &(int64_t){COUNT}, &err) == RG_ERROR_DEVICE &&
                strstr(err.message, "out of device memory"),
            "%s", err.message);
    require_last(ctx, &tensor, 7);
    rg_tensor_free(&tensor);
    rg_context_destroy(ctx);
}

/* The scan of this many lengths has two launches. */
static void reject_launches(bool strict, long first, long rejected_count)
{
    rg_context *ctx = open_context("opencl", strict);
    rg_tensor lengths = allocate_filled(ctx, COUNT, 2),
              offsets = allocate_filled(ctx, COUNT + 1, 0);
    REQUIRE_OK(rg_offsets_from_lengths, ctx, &offsets, &lengths);
    REQUIRE_OK(rg_fill, ctx, &lengths, rg_int(3));
    driver->faults.first_rejected_launch = driver->launches + first;
    driver->faults.last_rejected_launch = driver->launches + first + rejected_count - 1;
    const rg_status status = rg_offsets_from_lengths(ctx, &offsets, &lengths, NULL);
    REQUIRE(driver->launches >= driver->faults.last_rejected_launch, "the launch was reached");
    REQUIRE((status == RG_OK) == (!strict || rejected_count == 1), "status %d", status);
    if (status == RG_OK)
        require_last(ctx, &offsets, 3 * COUNT);
    require_last(ctx, &lengths, 3);
    REQUIRE_OK(rg_offsets_from_lengths, ctx, &offsets, &lengths);
    require_last(ctx, &offsets, 3 * COUNT);
    REQUIRE(rg_context_stats(ctx).fallbacks == (!strict && rejected_count == 2), "that call alone");
    rg_tensor_free(&lengths);
    rg_tensor_free(&offsets);
    rg_context_destroy(ctx);
}

static void a_rejected_launch_affects_only_its_call(void)
{
    for (int i = 0; i < 8; i++)
        reject_launches(i & 1, 1 + (i >> 1 & 1), 1 + (i >> 2));
}

static void a_rejected_validation_does_not_disable_the_kernel(void)
{
    rg_context *ctx = open_context("opencl", false);
    driver->faults.first_rejected_launch = 1;
    driver->faults.last_rejected_launch = LONG_MAX;
    REQUIRE_OK(select_odd, ctx, 100);
    driver->faults.last_rejected_launch = 0;
    REQUIRE_OK(select_odd, ctx, 100);
    const rg_stats stats = rg_context_stats(ctx);
    REQUIRE(stats.fallbacks == 1 && stats.device_calls == 1, "the second call ran on the device");
    rg_context_destroy(ctx);
}

static void a_terminated_launch_invalidates_its_target(void)
{
    rg_context *ctx = open_context("opencl", true);
    rg_tensor target = allocate_filled(ctx, 4, 1), copy = allocate_filled(ctx, 4, 0);
    const rg_tensor mask = rg_vector((bool[]){true, true, true, true}, RG_BOOL, 4);
    REQUIRE_OK(rg_masked_fill, ctx, &target, &mask, rg_int(2));
    REQUIRE_OK(rg_copy, ctx, &copy, &target);
    driver->faults.terminated_launch = driver->launches + 1;
    REQUIRE_OK(rg_masked_fill, ctx, &target, &mask, rg_int(3));
    REQUIRE_OK(rg_copy, ctx, &copy, &target);
    rg_tensor unrelated = allocate_filled(ctx, 4, 9);
    rg_error err;
    int64_t value;
    REQUIRE(rg_finish(ctx, &err) == RG_ERROR_DEVICE &&
                strstr(err.message, "rg_masked_fill: the driver terminated"),
            "%s", err.message);
    REQUIRE(read_last(ctx, &target, &value, NULL) == RG_ERROR_DEVICE, "the target is invalid");
    REQUIRE(read_last(ctx, &copy, &value, NULL) == RG_ERROR_DEVICE, "and so is its copy");
    require_last(ctx, &unrelated, 9);
    rg_tensor_free(&target);
    rg_tensor_free(&copy);
    rg_tensor_free(&unrelated);
    rg_context_destroy(ctx);
}

static void a_terminated_launch_on_host_tensors_falls_back(void)
{
    rg_context *ctx = open_context("opencl", false);
    REQUIRE_OK(select_odd, ctx, 100);
    const long launches = driver->launches;
    REQUIRE_OK(select_odd, ctx, 100);
    driver->faults.terminated_launch = 2 * driver->launches - launches; /* the call's last */
    REQUIRE_OK(select_odd, ctx, 100);
    REQUIRE(rg_context_stats(ctx).fallbacks == 1 && strstr(last_log, "terminated"), "%s", last_log);
    rg_context_destroy(ctx);
}

static void a_large_indexed_host_tensor_is_not_transferred(void)
{
    static int64_t table[2 * COUNT] = {[5] = 42};
    int64_t actual = 0;
    const rg_tensor x = rg_vector(table, RG_INT64, 2 * COUNT),
                    out = rg_vector(&actual, RG_INT64, 1);
    const rg_tensor indices = rg_vector((int64_t[]){5}, RG_INT64, 1);
    for (int strict = 0; strict <= 1; strict++) {
        rg_context *ctx = open_context("opencl", strict);
        REQUIRE_OK(rg_take, ctx, &out, &x, &indices, 0);
        const rg_stats stats = rg_context_stats(ctx);
        REQUIRE(actual == 42 && stats.device_calls == strict && stats.fallbacks == 0,
                "strict is %d", strict);
        rg_context_destroy(ctx);
    }
}

ISOLATED_MAIN(ON_OPENCL(a_steady_loop_creates_no_buffer_and_never_waits),
              ON_OPENCL(a_count_and_the_status_share_one_read),
              ON_OPENCL(queued_and_cached_memory_stays_near_the_limit),
              ON_OPENCL(a_failed_allocation_is_retried_after_releasing_the_cache),
              ON_OPENCL(a_rejected_launch_affects_only_its_call),
              ON_OPENCL(a_rejected_validation_does_not_disable_the_kernel),
              ON_OPENCL(a_terminated_launch_invalidates_its_target),
              ON_OPENCL(a_terminated_launch_on_host_tensors_falls_back),
              ON_OPENCL(a_large_indexed_host_tensor_is_not_transferred))
