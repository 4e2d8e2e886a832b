/* Fails the Nth allocation of host memory, for every N. The call gives the right result or
 * RG_ERROR_MEMORY, nothing leaks, and the context works once there is memory again. */
#include "robust.h"

typedef rg_status scenario(rg_context *ctx, const char *name, rg_error *err);

static void run_attempt(const char *selector, scenario *run, const char *name)
{
    rg_context_options options = make_context_options(selector, false);
    options.task_bytes = 256; /* so that small inputs need scratch for their tasks */
    rg_context *ctx = NULL;
    rg_error err = {0};
    rg_status status = rg_context_create(&ctx, &options, &err);
    REQUIRE(!ctx == (status != RG_OK), "a context or an error");
    if (ctx)
        status = run(ctx, name, &err);
    REQUIRE(status == RG_OK || (status == RG_ERROR_MEMORY && strstr(err.message, "memory")),
            "%s: status %d: %s", name, status, err.message);

    const long fail_at = heap.fail_at, calls = heap.calls;
    heap.fail_at = 0;
    if (ctx)
        REQUIRE_OK(run, ctx, name);
    heap.fail_at = fail_at;
    heap.calls = calls;
    rg_context_destroy(ctx);
}

static void sweep_failures(const char *selector, scenario *run, const char *name)
{
    heap.fail_at = 0;
    run_attempt(selector, run, name); /* what is loaded once a process stays */
    const long blocks = heap.blocks;
    for (int is_persistent = 0; is_persistent <= 1; is_persistent++) {
        heap.is_persistent = is_persistent;
        heap.fail_at = 0;
        do {
            heap.fail_at++;
            heap.calls = 0;
            run_attempt(selector, run, name);
            REQUIRE(heap.blocks == blocks, "%s left %ld blocks", name, heap.blocks - blocks);
            REQUIRE(!driver || driver->references == 0, "%s left OpenCL references", name);
        } while (heap.calls >= heap.fail_at);
        REQUIRE(heap.fail_at > 1, "%s allocated nothing", name);
    }
}

static rg_status run_scenario_self_test(rg_context *ctx, const char *name, bool staged,
                                        rg_error *err)
{
    const self_test_result actual = run_self_test(ctx, name, RG_FLOAT32, staged);
    memcpy(err->message, actual.message, sizeof err->message);
    return actual.status;
}

static rg_status test_host_tensors(rg_context *ctx, const char *name, rg_error *err)
{
    return run_scenario_self_test(ctx, name, true, err);
}

static rg_status test_context_tensors(rg_context *ctx, const char *name, rg_error *err)
{
    return run_scenario_self_test(ctx, name, false, err);
}

static void operations_on_the_host(void)
{
    FOR_EACH_OPERATION (name)
        sweep_failures("host", test_context_tensors, name);
}

/* One context for all, so that each kernel is validated once. */
static void operations_with_built_kernels(void)
{
    rg_context *ctx = open_context("opencl", false);
    FOR_EACH_OPERATION (name) {
        for (int staged = 0; staged <= 1; staged++) {
            heap.fail_at = 0;
            expect_verdict(ctx, name, staged, RG_VERDICT_PASSED);
            do {
                heap.fail_at++;
                heap.calls = 0;
                const self_test_result actual = run_self_test(ctx, name, RG_FLOAT32, staged);
                REQUIRE(actual.status == RG_OK || actual.status == RG_ERROR_MEMORY, "%s: %s", name,
                        actual.message);
            } while (heap.calls >= heap.fail_at);
        }
    }
    rg_context_destroy(ctx);
    REQUIRE(heap.blocks == 0, "%ld blocks leaked", (long)heap.blocks);
    REQUIRE(driver->references == 0, "%ld OpenCL references", (long)driver->references);
}

static void building_and_validating_kernels(void)
{
    sweep_failures("opencl", test_host_tensors, "masked_select");
    sweep_failures("opencl", test_context_tensors, "linear");
}

/* 3,000 sentences of 5 tokens, as int16 so that each call must first convert them. */
static rg_status slice_and_pack(rg_context *ctx, const char *name, rg_error *err)
{
    enum { N = 3000 };
    static int16_t sizes[N], starts[N + 1];
    static int32_t first[2 * N + 2], second[N + 1];
    for (int i = 0; i < N; i++) {
        sizes[i] = 5;
        starts[i + 1] = (int16_t)(starts[i] + 5);
    }
    int64_t n = 0;
    const rg_tensor lengths = rg_vector(sizes, RG_INT16, N), count = rg_count(&n);
    const rg_tensor offsets = rg_vector(starts, RG_INT16, N + 1);
    const rg_tensor slices = rg_matrix(first, RG_INT32, N, 2),
                    order = rg_vector(first, RG_INT32, N);
    const rg_tensor chunks = rg_vector(first, RG_INT32, 2 * N + 1);
    const rg_tensor bins = rg_vector(second, RG_INT32, N + 1);

    RG_TRY(rg_slice_indices(ctx, &slices, &count, &lengths, RG_BREAK_COMPLETE, 10, 1, err));
    REQUIRE(n == N / 2 && first[N - 1] == 5 * N, "%s: slices", name);
    RG_TRY(rg_pack(ctx, &order, &bins, &count, &lengths, 15, err));
    REQUIRE(n == N / 3 && second[n] == N, "%s: bins", name);
    RG_TRY(rg_split_sequences(ctx, &chunks, &count, &offsets, 3, err));
    REQUIRE(n == 2 * N && first[n] == 5 * N, "%s: pieces", name);
    RG_TRY(rg_batch_by_size(ctx, &bins, &count, &lengths, 20, 0, 1, err));
    REQUIRE(n == N / 4 && second[n] == N, "%s: batches", name);
    return RG_OK;
}

static void token_blocks(void)
{
    sweep_failures("host", slice_and_pack, "token blocks");
}

static void start_up_once(void)
{
    run_attempt("opencl", test_context_tensors, "fill");
    if (heap.calls < heap.fail_at)
        exit(EXIT_SWEEP_DONE);
}

/* Listing the devices happens once a process, so each attempt needs a new one. */
static void start_up(void)
{
    for (heap.fail_at = 1; run_in_child(start_up_once); heap.fail_at++)
        continue;
}

ISOLATED_MAIN(ON_HOST(operations_on_the_host), ON_HOST(token_blocks), ON_OPENCL(start_up),
              ON_OPENCL(operations_with_built_kernels), ON_OPENCL(building_and_validating_kernels))
