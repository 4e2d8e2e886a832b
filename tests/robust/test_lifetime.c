/* Long runs, many contexts, fork and exit. */
#include "robust.h"

#include <stdio.h>
#include <unistd.h>

typedef struct usage {
    long heap_bytes, references, resident_bytes;
} usage;

static usage measure_usage(void)
{
    char line[128] = "", *second = NULL;
    FILE *statm = fopen("/proc/self/statm", "r");
    REQUIRE(statm && fgets(line, sizeof line, statm) && (second = strchr(line, ' ')), "statm");
    fclose(statm);
    return (usage){heap.bytes, driver ? driver->references : 0,
                   strtol(second, NULL, 10) * sysconf(_SC_PAGESIZE)};
}

static void require_no_growth(usage before)
{
    const usage now = measure_usage();
    REQUIRE(now.heap_bytes == before.heap_bytes, "%ld more", now.heap_bytes - before.heap_bytes);
    REQUIRE(now.references == before.references, "%ld more", now.references - before.references);
#ifndef __SANITIZE_ADDRESS__ /* it holds on to freed memory */
    REQUIRE(now.resident_bytes < before.resident_bytes + (4 << 20), "%ld more",
            now.resident_bytes - before.resident_bytes);
#endif
}

static void repeat_calls(const char *selector, int calls)
{
    rg_context *ctx = open_context(selector, true);
    usage before = {0};
    for (int i = -calls / 10; i < calls; i++) {
        if (i == 0)
            before = measure_usage();
        REQUIRE_OK(select_odd, ctx, 16);
    }
    require_no_growth(before);
    rg_context_destroy(ctx);
}

static void a_million_host_calls(void)
{
    repeat_calls("host", 1000000);
}

static void many_device_calls(void)
{
    repeat_calls("opencl", 20000);
}

static void small_host_calls_use_no_heap(void)
{
    rg_context *ctx = open_context("host", true);
    const long calls = heap.calls;
    REQUIRE_OK(select_odd, ctx, 100);
    REQUIRE(heap.calls == calls, "%ld allocations", heap.calls - calls);
    rg_context_destroy(ctx);
}

static void repeat_contexts(const char *selector)
{
    usage before = {0};
    for (int i = -100; i < 1000; i++) {
        if (i == 0)
            before = measure_usage();
        rg_context *ctx = open_context(selector, true);
        rg_tensor surviving_tensor = {0};
        REQUIRE_OK(rg_tensor_alloc, ctx, &surviving_tensor, RG_INT32, 1, &(int64_t){1000});
        REQUIRE_OK(select_odd, ctx, 20000);
        rg_context_destroy(ctx);
        rg_tensor_free(&surviving_tensor);
    }
    require_no_growth(before);
}

static void a_thousand_host_contexts(void)
{
    repeat_contexts("host");
}

static void a_thousand_device_contexts(void)
{
    repeat_contexts("opencl");
}

static rg_context *inherited;
static rg_tensor inherited_tensor;

static rg_context *create_threaded_context(void)
{
    rg_context_options options = make_context_options("host", true);
    options.threads = 4;
    rg_context *ctx = NULL;
    REQUIRE_OK(rg_context_create, &ctx, &options);
    return ctx;
}

static void use_the_host_again(void)
{
    REQUIRE_OK(select_odd, inherited, LARGE);
    rg_context_destroy(inherited);
    rg_context *ctx = create_threaded_context();
    REQUIRE_OK(select_odd, ctx, LARGE);
    rg_context_destroy(ctx);
}

static void fork_after_threads(void)
{
    inherited = create_threaded_context();
    REQUIRE_OK(select_odd, inherited, LARGE);
    run_in_child(use_the_host_again);
    use_the_host_again();
}

static void try_the_device_again(void)
{
    const long calls = driver->calls;
    rg_error err = {0};
    REQUIRE(rg_fill(inherited, &inherited_tensor, rg_int(1), &err) == RG_ERROR_DEVICE &&
                strstr(err.message, "fork"),
            "%s", err.message);
    const rg_context_options options = make_context_options("opencl", false);
    rg_context *ctx = NULL;
    REQUIRE(rg_context_create(&ctx, &options, &err) == RG_ERROR_DEVICE &&
                strstr(err.message, "fork"),
            "%s", err.message);
    ctx = open_context("opencl,host", false);
    REQUIRE_OK(select_odd, ctx, LARGE);
    rg_context_destroy(ctx);
    rg_tensor_free(&inherited_tensor);
    rg_context_destroy(inherited);
    REQUIRE(driver->calls == calls, "%ld OpenCL calls in the child", driver->calls - calls);
    _exit(EXIT_SUCCESS); /* the driver's own exit handlers would wait for threads that are gone */
}

static void queue_work(void)
{
    inherited = open_context("opencl", true);
    REQUIRE_OK(rg_tensor_alloc, inherited, &inherited_tensor, RG_INT32, 1, &(int64_t){LARGE});
    REQUIRE_OK(rg_fill, inherited, &inherited_tensor, rg_int(2));
}

static void fork_after_opencl(void)
{
    queue_work();
    run_in_child(try_the_device_again);
    REQUIRE_OK(rg_finish, inherited);
    REQUIRE_OK(select_odd, inherited, 1000);
}

static void exit_with_live_contexts(void)
{
    for (int i = 0; i < 5; i++)
        run_in_child(queue_work);
    static rg_context *host;
    host = create_threaded_context();
    REQUIRE_OK(select_odd, host, LARGE);
    queue_work();
}

/* Listing devices starts the driver's threads too. */
static void find_no_device(void)
{
    REQUIRE(rg_devices(NULL, 0) == 1 && strstr(rg_devices_problem(), "fork"), "the host alone");
    _exit(EXIT_SUCCESS);
}

static void fork_after_listing_devices(void)
{
    REQUIRE(rg_devices(NULL, 0) == 2, "PoCL alone");
    run_in_child(find_no_device);
}

ISOLATED_MAIN(ON_HOST(a_million_host_calls), ON_OPENCL(many_device_calls),
              ON_HOST(small_host_calls_use_no_heap), ON_HOST(a_thousand_host_contexts),
              ON_OPENCL(a_thousand_device_contexts), ON_HOST(fork_after_threads),
              ON_OPENCL(fork_after_opencl), ON_OPENCL(fork_after_listing_devices),
              ON_OPENCL(exit_with_live_contexts))
