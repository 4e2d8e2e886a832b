/* The matrix of back ends, and the loop that runs rounds on them. */
#include "harness.h"

enum {
    MAX_DEVICES = 16,
    MAX_BACKENDS = 8 + 4 * MAX_DEVICES,
    DEVICE_DIVISOR = 4,
    SMALL_DIVISOR = 8
};

const backend *current;
rg_context *ctx;
rg_error last_error;

static backend backends[MAX_BACKENDS];
static int backend_count;
static bool backend_missing;

/* One test on one back end. */
typedef struct test_run {
    char name[256];
    const test *test;
    const backend *backend;
    int round, skipped;
    bool in_round;
} test_run;

static jmp_buf round_skipped;

static int64_t get_setting(const char *variable, int64_t default_value)
{
    const char *text = getenv(variable);
    return text && *text ? strtoll(text, NULL, 10) : default_value;
}

bool is_enabled(const char *variable)
{
    return get_setting(variable, 0) != 0;
}

static bool is_allowed_by(const char *variable, const char *value)
{
    const char *text = getenv(variable);
    return !text || !*text || strcmp(text, value) == 0;
}

/* A minimal rg_parallel_for: one thread, in reverse order. */
static void run_serially(void *user, int count, void (*work)(void *arg, int i), void *arg)
{
    (void)user;
    while (count-- > 0)
        work(arg, count);
}

/* A cap on the instruction set changes nothing if the build or the CPU lacks that set. */
static bool is_duplicate(const backend *candidate)
{
    const char *name = rg_context_device(candidate->ctx)->name;
    for (const backend *b = backends; candidate->options.isa && b < candidate; b++)
        if (b->options.isa && b->options.threads == candidate->options.threads &&
            strcmp(rg_context_device(b->ctx)->name, name) == 0)
            return true;
    return false;
}

static void add_backend(const char *selector, const char *detail, placement memory,
                        rg_context_options options)
{
    backend *b = &backends[backend_count];
    snprintf(b->selector, sizeof b->selector, "%s", selector);
    snprintf(b->name, sizeof b->name, "%s, %s%s", selector, detail,
             options.task_bytes ? ", tiny tasks" : "");
    b->placement = memory;
    b->options = options;
    b->options.size = sizeof options;
    b->options.selector = b->selector;
    b->options.strict = true;
    if (rg_context_create(&b->ctx, &b->options, &last_error) == RG_OK) {
        if (is_duplicate(b))
            rg_context_destroy(b->ctx);
        else
            backend_count++;
        return;
    }
    /* A listed device may be broken, but the host and a device asked for by name must work. */
    print_message("Cannot test [%s]: %s\n", b->name, last_error.message);
    backend_missing = backend_missing || memory == ON_HOST || !is_allowed_by("RAGGED_DEVICE", "");
}

static void add_host(void)
{
    static const char *const sets[] = {
        "baseline",
#if defined(__x86_64__) || defined(__i386__)
        "avx2",
        "avx512"
#endif
    };
    char detail[64];
    for (int i = COUNT_OF(sets) - 1; i >= 0; i--) {
        if (!is_allowed_by("RAGGED_ISA", sets[i]))
            continue;
        for (int threads = 1; threads <= 3; threads += 2) {
            snprintf(detail, sizeof detail, "up to %s, %d thread(s)", sets[i], threads);
            const int task_bytes = threads > 1 ? 256 << i : 0;
            add_backend(
                "host", detail, ON_HOST,
                (rg_context_options){.isa = sets[i], .threads = threads, .task_bytes = task_bytes});
        }
    }
    add_backend("host", "2 threads", ON_HOST, (rg_context_options){.threads = 2});
    add_backend("host", "own pool", ON_HOST,
                (rg_context_options){.threads = 7, .task_bytes = 64, .parallel_for = run_serially});
}

static void add_device(const char *selector)
{
    static const struct {
        const char *kernels, *detail;
        placement placement;
        int task_bytes;
    } variants[] = {
        {"cpu", "cpu kernels, device tensors", ON_DEVICE, 256},
        {"cpu", "cpu kernels, staged", STAGED, 0},
        {"gpu", "gpu kernels, device tensors", ON_DEVICE, 0},
        {"gpu", "gpu kernels, staged", STAGED, 1024},
    };
    for (int i = 0; i < COUNT_OF(variants); i++)
        if (is_allowed_by("RAGGED_KERNELS", variants[i].kernels))
            add_backend(selector, variants[i].detail, variants[i].placement,
                        (rg_context_options){.kernels = variants[i].kernels,
                                             .task_bytes = variants[i].task_bytes});
}

static void find_backends(bool host_only)
{
    static rg_device_info devices[MAX_DEVICES];
    int count = 1;
    const char *named = getenv("RAGGED_DEVICE");
    if (named && *named) {
        rg_context *selected = NULL;
        if (rg_context_create(&selected, NULL, &last_error) != RG_OK) {
            print_error("%s\n", last_error.message);
            return;
        }
        devices[0] = *rg_context_device(selected);
        rg_context_destroy(selected);
    } else if (!host_only) {
        count = rg_devices(devices, MAX_DEVICES);
        if (count == 1)
            print_message("Testing the host alone: %s\n", rg_devices_problem());
    }
    for (int i = 0; i < count && i < MAX_DEVICES; i++) {
        if (devices[i].kind == RG_DEVICE_HOST) {
            add_host();
            continue;
        }
        print_message("%s is %s (%s)\n", devices[i].selector, devices[i].name, devices[i].platform);
        add_device(devices[i].selector);
    }
}

void expect_ok(rg_status status, const char *call)
{
    if (status == RG_ERROR_UNSUPPORTED && current->placement != ON_HOST)
        longjmp(round_skipped, 1);
    if (status != RG_OK)
        fail_msg("%s failed: %s", call, last_error.message);
}

void verify_tensors(void)
{
    expect_ok(rg_finish(ctx, &last_error), "queued work");
    verify_views(false);
}

void expect_error(rg_status actual, rg_status status, const char *words, const char *call, int line)
{
    if (actual != status)
        fail_msg("line %d: %s returned status %d, expected %d: %s", line, call, actual, status,
                 actual == RG_OK ? "" : last_error.message);
    assert_int_equal(last_error.status, status);
    char word[64];
    for (int used = 0; sscanf(words, "%63s%n", word, &used) == 1; words += used)
        if (!strstr(last_error.message, word))
            fail_msg("line %d: no \"%s\" in the message of %s: %s", line, word, call,
                     last_error.message);
}

void expect_rejection(rg_status actual, rg_status status, const char *words, const char *call,
                      int line)
{
    if (actual == RG_OK && current->placement == ON_DEVICE)
        actual = rg_finish(ctx, &last_error);
    if (actual == RG_ERROR_UNSUPPORTED)
        expect_ok(actual, call);
    expect_error(actual, status, words, call, line);
    expect_ok(rg_finish(ctx, &last_error), "the wait after a reported error");
    verify_views(true);
}

static rg_stats launch_baseline;

void start_launch_count(void)
{
    expect_ok(rg_finish(ctx, &last_error), "queued work");
    launch_baseline = rg_context_stats(ctx);
}

void exclude_from_launch_count(rg_stats before)
{
    const rg_stats after = rg_context_stats(ctx);
    launch_baseline.launches += after.launches - before.launches;
    launch_baseline.waits += after.waits - before.waits;
}

void expect_launch_count(int64_t max_launches, int64_t wait_count, const char *call, int line)
{
    const rg_stats stats = rg_context_stats(ctx);
    const int64_t launches = stats.launches - launch_baseline.launches;
    const int64_t waits = stats.waits - launch_baseline.waits;
    if (launches < 1 || launches > max_launches || waits != wait_count)
        fail_msg("line %d: %s made %" PRId64 " launches and %" PRId64
                 " waits, expected 1 to %" PRId64 " and %" PRId64,
                 line, call, launches, waits, max_launches, wait_count);
    expect_ok(rg_finish(ctx, &last_error), "queued work");
    skip_view_verification();
}

static void end_round(void)
{
    release_views();
    release_scratch();
    ctx = current->ctx; /* a round may have put a context of its own there */
}

static uint64_t get_seed(const test_run *run)
{
    uint64_t seed = (uint64_t)get_setting("RAGGED_TEST_SEED", 0);
    for (const char *c = run->name; *c; c++)
        seed = (seed ^ (unsigned char)*c) * 0x100000001b3;
    return (seed ^ (uint64_t)run->round) * 0x100000001b3;
}

static void run_round(test_run *run)
{
    const bool all_types = current->placement == ON_HOST || is_enabled("RAGGED_TEST_ALL_TYPES");
    seed_generator(get_seed(run), all_types, is_enabled("RAGGED_TEST_SMALL"));
    start_views(run->test->flags & DENSE);
    run->in_round = true;
    if (setjmp(round_skipped) == 0) {
        run->test->round();
        if (has_unverified_views())
            fail_msg("%s", "the round ended without verify_tensors()");
    } else if (run->skipped++ == 0) {
        print_message("Skipping an unsupported call: %s\n", last_error.message);
    }
    run->in_round = false;
    end_round();
}

static int count_rounds(const test *t)
{
    int64_t divisor = current->placement == ON_HOST ? 1 : DEVICE_DIVISOR;
    if (is_enabled("RAGGED_TEST_SMALL"))
        divisor *= SMALL_DIVISOR;
    return (int)((t->rounds * get_setting("RAGGED_TEST_ROUNDS", 1) + divisor - 1) / divisor);
}

/* The launch limits are stated for work-groups of 256. Rusticl limits kernels to fewer, and the
 * public API does not report the size in use. */
static bool has_small_work_groups(void)
{
    return get_setting("RAGGED_GROUP_SIZE", 256) < 256 ||
           strstr(rg_context_device(ctx)->platform, "rusticl");
}

static void run_test_rounds(void **state)
{
    test_run *run = *state;
    const int flags = run->test->flags;
    current = run->backend;
    ctx = current->ctx;
    if (((flags & LARGE) && is_enabled("RAGGED_TEST_SMALL")) ||
        ((flags & HUGE_OPT_IN) && !is_enabled("RAGGED_TEST_HUGE")) ||
        ((flags & COUNTS_LAUNCHES) == COUNTS_LAUNCHES && has_small_work_groups()))
        skip();

    const rg_stats before = rg_context_stats(ctx);
    const int rounds = count_rounds(run->test);
    for (run->round = 0; run->round < rounds; run->round++)
        run_round(run);
    if (run->skipped > 0)
        print_message("Skipped %d of %d rounds\n", run->skipped, rounds);
    if (run->skipped == rounds)
        skip();

    const rg_stats after = rg_context_stats(ctx);
    assert_int_equal(after.fallbacks, before.fallbacks);
    if (current->placement == ON_HOST) {
        assert_int_equal(after.device_calls, 0);
        return;
    }
    assert_int_equal(after.host_calls, before.host_calls);
    /* A few small rounds may all have been empty. */
    if (!(flags & NO_KERNELS) && !is_enabled("RAGGED_TEST_SMALL"))
        assert_true(after.launches > before.launches);
}

static int tear_down(void **state)
{
    const test_run *run = *state;
    if (run->in_round) {
        print_error("In round %d of RAGGED_TEST_SEED=%" PRId64 ", newest tensor first:\n",
                    run->round, get_setting("RAGGED_TEST_SEED", 0));
        print_views();
        (void)rg_finish(ctx, NULL); /* so that a deferred error does not fail the next test */
        end_round();
    }
    return 0;
}

static bool runs_on(int flags, const backend *b)
{
    return !((flags & HOST_ONLY) && b->placement != ON_HOST) &&
           !((flags & DEVICE_ONLY) && b->placement == ON_HOST) &&
           !((flags & DEVICE_TENSORS_ONLY) && b->placement != ON_DEVICE) &&
           !((flags & GPU_KERNELS_ONLY) &&
             (!b->options.kernels || strcmp(b->options.kernels, "gpu") != 0)) &&
           !((flags & DEFAULT_TASKS) && b->options.task_bytes);
}

int run_tests_on_backends(const test *tests, int count, int argc, char **argv)
{
    enum { AUTOMAKE_SKIP = 77 };
    bool host_only = true;
    for (int i = 0; i < count; i++)
        host_only = host_only && (tests[i].flags & HOST_ONLY);
    find_backends(host_only);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);

    const size_t capacity = (size_t)count * MAX_BACKENDS + 1;
    test_run *test_runs = calloc(capacity, sizeof *test_runs);
    struct CMUnitTest *units = calloc(capacity, sizeof *units);
    int result = EXIT_FAILURE;
    if (test_runs && units && backend_count > 0 && !backend_missing) {
        size_t n = 0;
        for (const test *t = tests; t < tests + count; t++) {
            for (const backend *b = backends; b < backends + backend_count; b++) {
                if (!runs_on(t->flags, b))
                    continue;
                test_runs[n] = (test_run){.test = t, .backend = b};
                snprintf(test_runs[n].name, sizeof test_runs[n].name, "%s [%.127s]", t->name,
                         b->name);
                units[n] = (struct CMUnitTest){test_runs[n].name, run_test_rounds, NULL, tear_down,
                                               &test_runs[n]};
                n++;
                if (t->flags & ONCE)
                    break;
            }
        }
        result = n ? _cmocka_run_group_tests(argv[0], units, n, NULL, NULL) != 0 : AUTOMAKE_SKIP;
    }
    for (int i = 0; i < backend_count; i++)
        rg_context_destroy(backends[i].ctx);
    free(units);
    free(test_runs);
    return result;
}
