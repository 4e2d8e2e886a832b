#include "robust.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A test that takes this long has hung, even with a sanitizer and a cold kernel cache. */
enum { TIMEOUT_SECONDS = 900, SKIPPED = 77 };

#define ISOLATED_FLAG "--alone"

fault_state *driver;
char last_log[2048];

void fail_test(const char *file, int line, const char *condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: assertion failed: %s\n  ", file, line, condition);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (driver && driver->failed_function)
        fprintf(stderr, "\n  after a failed %s (call %ld%s)", driver->failed_function,
                driver->faults.fail_at, driver->faults.is_persistent ? " and all later" : "");
    if (heap.fail_at)
        fprintf(stderr, "\n  with allocation %ld%s failing", heap.fail_at,
                heap.is_persistent ? " and all later" : "");
    fprintf(stderr, "\n  last logged: %s\n", last_log);
    _exit(EXIT_FAILURE);
}

/* The child's exit status, or 128 plus the signal that killed it. */
static int run_child(void (*body)(void))
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm(TIMEOUT_SECONDS);
        body();
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child, "no child process");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool run_in_child(void (*body)(void))
{
    const int status = run_child(body);
    REQUIRE(status == 0 || status == EXIT_SWEEP_DONE, "the child ended with status %d", status);
    return status == 0;
}

static void find_layer(void)
{
    if (!driver || rg_devices(NULL, 0) < 2 || driver->calls == 0)
        exit(SKIPPED);
}

static bool have_layer;
static const isolated_test *current;

/* A fork alone is not enough, since the library uses no threads in a forked child. */
static void exec_current_test(void)
{
    REQUIRE(execl("/proc/self/exe", "robust", ISOLATED_FLAG, current->name, (char *)NULL) == 0,
            "exec");
}

static void run_isolated_test(void **state)
{
    current = *state;
    if (current->needs_opencl && !have_layer)
        skip();
    assert_int_equal(run_child(exec_current_test), 0);
}

int run_isolated(const isolated_test *tests, size_t count, int argc, char **argv)
{
    unsetenv("RAGGED_DEVICE");
    unsetenv("RAGGED_STRICT");
    setenv("OCL_ICD_VENDORS", "pocl.icd", true);
    setenv("RAGGED_CACHE_DIR", "off", true); /* faults are injected by the number of the build */
    setenv("OPENCL_LAYERS", LAYER_PATH, true);
    void *layer = dlopen(LAYER_PATH, RTLD_NOW);
    driver = layer ? dlsym(layer, "fault_layer") : NULL;

    struct CMUnitTest units[32] = {0};
    REQUIRE(count <= sizeof units / sizeof *units, "%zu tests", count);
    for (size_t i = 0; i < count; i++) {
        if (argc == 3 && strcmp(argv[1], ISOLATED_FLAG) == 0 &&
            strcmp(argv[2], tests[i].name) == 0) {
            tests[i].run();
            return EXIT_SUCCESS;
        }
        units[i] =
            (struct CMUnitTest){tests[i].name, run_isolated_test, NULL, NULL, (void *)&tests[i]};
    }

    have_layer = run_child(find_layer) == 0;
    REQUIRE(have_layer || !getenv("RAGGED_TEST_NEEDS_LAYER"), "PoCL does not run behind %s",
            LAYER_PATH);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], units, count, NULL, NULL) != 0;
}

static void record_log(void *user, const char *message)
{
    (void)user;
    snprintf(last_log, sizeof last_log, "%s", message);
}

rg_context_options make_context_options(const char *selector, bool strict)
{
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = selector;
    options.strict = strict;
    options.log = record_log;
    return options;
}

rg_context *open_context(const char *selector, bool strict)
{
    const rg_context_options options = make_context_options(selector, strict);
    rg_context *ctx = NULL;
    REQUIRE_OK(rg_context_create, &ctx, &options);
    return ctx;
}

self_test_result run_self_test(rg_context *ctx, const char *operation, rg_dtype dtype, bool staged)
{
    const rg_self_test_options options = {sizeof options, .staged = staged, .quick = true};
    rg_self_test_report report = {0};
    rg_error err = {0};
    self_test_result result = {.status =
                                   rg_self_test(ctx, &report, operation, dtype, &options, &err)};
    result.verdict = report.verdict;
    memcpy(result.message, result.status ? err.message : report.reason, sizeof result.message);
    REQUIRE(result.status ? err.status == result.status && err.message[0]
                          : result.verdict != RG_VERDICT_FAILED,
            "%s on %s tensors: %s", operation, staged ? "host" : "device", result.message);
    return result;
}

void expect_verdict(rg_context *ctx, const char *operation, bool staged, rg_verdict verdict)
{
    const self_test_result actual = run_self_test(ctx, operation, RG_FLOAT32, staged);
    REQUIRE(actual.status == RG_OK && actual.verdict == verdict, "%s on %s tensors: %s: %s",
            operation, staged ? "host" : "device",
            actual.status ? "error" : rg_verdict_name(actual.verdict), actual.message);
}

rg_status select_odd(rg_context *ctx, int n, rg_error *err)
{
    static int32_t values[LARGE], odd[LARGE / 2];
    static uint8_t mask[LARGE];
    for (int i = 0; i < n; i++) {
        values[i] = i;
        mask[i] = i % 2;
        odd[i / 2] = 0;
    }
    const rg_tensor x = rg_vector(values, RG_INT32, n), m = rg_vector(mask, RG_BOOL, n);
    const rg_tensor out = rg_vector(odd, RG_INT32, n / 2);
    RG_TRY(rg_masked_select(ctx, &out, NULL, &x, &m, err));
    for (int i = 0; i < n / 2; i++)
        REQUIRE(odd[i] == 2 * i + 1, "element %d", i);
    return RG_OK;
}
