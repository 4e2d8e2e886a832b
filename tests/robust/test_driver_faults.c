/* Fails the Nth OpenCL call, for a sweep of N. Host tensors must get the right result all the same,
 * and device tensors the right result or an error. Nothing may leak. */
#include "robust.h"

typedef struct trial {
    const char *operation;
    bool staged, strict, is_persistent;
    bool cold;          /* the context has built nothing yet, so builds and their checks fail too */
    bool is_exhaustive; /* fails every call in turn; otherwise later calls are sampled */
} trial;

static void arm_failure(long call, bool is_persistent)
{
    driver->calls = 0;
    driver->failed_function = NULL;
    driver->faults.fail_at = call;
    driver->faults.is_persistent = is_persistent;
}

static void disarm_failure(void)
{
    arm_failure(0, false);
}

static void destroy_and_check_leaks(rg_context *ctx, long blocks)
{
    rg_context_destroy(ctx);
    REQUIRE(driver->references == 0, "%ld OpenCL references", (long)driver->references);
    REQUIRE(heap.blocks == blocks, "%ld blocks of memory", heap.blocks - blocks);
}

static void run_trial(rg_context *ctx, const trial *config)
{
    const self_test_result actual =
        run_self_test(ctx, config->operation, RG_FLOAT32, config->staged);

    /* A self-test calls rg_finish, which has no fallback when the device is lost. */
    const bool may_fail = config->strict || !config->staged || config->is_persistent;
    REQUIRE(actual.status == RG_OK || (may_fail && actual.status == RG_ERROR_DEVICE), "%s: %s",
            config->operation, actual.message);
    REQUIRE(!config->strict || rg_context_stats(ctx).fallbacks == 0, "%s", config->operation);
}

static rg_context *open_trial_context(const trial *config)
{
    rg_context *ctx = open_context("opencl", config->strict);
    if (!config->cold)
        expect_verdict(ctx, config->operation, config->staged, RG_VERDICT_PASSED);
    return ctx;
}

static void sweep_failures(const trial *config)
{
    REQUIRE(rg_devices(NULL, 0) == 2, "PoCL alone");
    const long blocks = heap.blocks;
    rg_context *ctx = open_trial_context(config);
    for (long call = 1;; call += 1 + (config->is_exhaustive ? 0 : call / 10)) {
        arm_failure(call, config->is_persistent);
        run_trial(ctx, config);
        if (!driver->failed_function) {
            REQUIRE(call > 3, "%s made only %ld calls", config->operation, call - 1);
            break;
        }
        if (config->is_persistent) {
            run_self_test(ctx, config->operation, RG_FLOAT32, config->staged);
            if (!config->strict)
                REQUIRE_OK(select_odd, ctx, 100);
        } else { /* one failure loses neither the device nor a kernel */
            expect_verdict(ctx, config->operation, config->staged, RG_VERDICT_PASSED);
        }
        if (config->cold || config->is_persistent) {
            destroy_and_check_leaks(ctx, blocks);
            disarm_failure();
            ctx = open_trial_context(config);
        }
    }
    disarm_failure();
    destroy_and_check_leaks(ctx, blocks);
}

static void host_tensors_are_redone_in_c(void)
{
    FOR_EACH_OPERATION (name)
        sweep_failures(&(trial){name, .staged = true});
}

static void device_tensors_get_a_result_or_an_error(void)
{
    FOR_EACH_OPERATION (name)
        sweep_failures(&(trial){name, .staged = false});
}

/* One of each kind: a count and a result, an update in place, several passes, and CLBlast. */
static void sweep_representative_operations(trial config)
{
    static const char *const names[] = {"masked_select", "index_put", "topk_mask", "linear"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        config.operation = names[i];
        for (int staged = 0; staged <= 1; staged++) {
            config.staged = staged;
            sweep_failures(&config);
        }
    }
}

static void every_call_fails_in_turn(void)
{
    sweep_representative_operations((trial){.is_exhaustive = true});
}

/* The driver fails for good in the middle of a call on host tensors. */
static void host_tensors_survive_a_lost_device(void)
{
    bool has_failed = true;
    for (long call = 1; has_failed; call++) {
        rg_context *ctx = open_context("opencl", false);
        REQUIRE_OK(select_odd, ctx, 100);
        arm_failure(call, true);
        REQUIRE_OK(select_odd, ctx, 100);
        has_failed = driver->failed_function;
        rg_context_destroy(ctx);
        disarm_failure();
    }
}

static void builds_and_their_checks_fail(void)
{
    sweep_representative_operations((trial){.cold = true});
}

static void the_driver_never_recovers(void)
{
    sweep_representative_operations((trial){.is_persistent = true});
}

static void strict_contexts_give_errors(void)
{
    sweep_representative_operations((trial){.strict = true});
}

static void transfers_to_a_discrete_gpu_fail(void)
{
    driver->faults.discrete_gpu = true;
    sweep_representative_operations((trial){0});
    sweep_representative_operations((trial){.is_persistent = true});
}

/* From listing the devices to destroying the context, on a driver that is new to the process. */
static long failing_call;

static void start_up_once(void)
{
    arm_failure(failing_call, false);
    rg_context *ctx = open_context("opencl,host", false);
    const bool has_failed = driver->failed_function;
    disarm_failure();
    REQUIRE_OK(select_odd, ctx, 100);
    destroy_and_check_leaks(ctx, 0);
    if (!has_failed)
        exit(EXIT_SWEEP_DONE);
}

static void start_up_fails(void)
{
    for (failing_call = 1; run_in_child(start_up_once); failing_call++)
        continue;
    REQUIRE(failing_call > 10, "only %ld calls", failing_call);
}

ISOLATED_MAIN(ON_OPENCL(start_up_fails), ON_OPENCL(host_tensors_are_redone_in_c),
              ON_OPENCL(device_tensors_get_a_result_or_an_error),
              ON_OPENCL(every_call_fails_in_turn), ON_OPENCL(host_tensors_survive_a_lost_device),
              ON_OPENCL(builds_and_their_checks_fail), ON_OPENCL(the_driver_never_recovers),
              ON_OPENCL(strict_contexts_give_errors), ON_OPENCL(transfers_to_a_discrete_gpu_fail))
