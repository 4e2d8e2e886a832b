/* Eight threads on one context, with the application's pool and with the library's own workers. */
#include "robust.h"

#include <pthread.h>

enum { THREADS = 8, POOL = 3, ELEMENTS = 5000 };

static void run_on_threads(int count, void *(*body)(void *), void *arg)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, body, arg) == 0, "a thread");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

typedef struct loop {
    void (*work)(void *arg, int i);
    void *arg;
    int count;
    atomic_int next;
} loop;

static atomic_long loops;

static void *claim_tasks(void *arg)
{
    loop *l = arg;
    /* Relaxed, so that taking a task orders nothing and hides no race between tasks. */
    for (int i; (i = atomic_fetch_add_explicit(&l->next, 1, memory_order_relaxed)) < l->count;)
        l->work(l->arg, i);
    return NULL;
}

static void run_parallel_for(void *user, int count, void (*work)(void *arg, int i), void *arg)
{
    (void)user;
    atomic_fetch_add_explicit(&loops, 1, memory_order_relaxed);
    run_on_threads(POOL, claim_tasks, &(loop){work, arg, count, 0});
}

static rg_context *create_pooled_context(const char *selector)
{
    rg_context_options options = make_context_options(selector, true);
    options.threads = POOL;
    options.task_bytes = 256;
    options.parallel_for = run_parallel_for;
    rg_context *ctx = NULL;
    REQUIRE_OK(rg_context_create, &ctx, &options);
    return ctx;
}

static void *run_every_operation(void *ctx)
{
    static atomic_int started;
    const bool staged = atomic_fetch_add_explicit(&started, 1, memory_order_relaxed) % 2;
    FOR_EACH_OPERATION (name)
        expect_verdict(ctx, name, staged, RG_VERDICT_PASSED);
    return NULL;
}

static void share_context(const char *selector)
{
    rg_context *ctx = create_pooled_context(selector);
    run_on_threads(THREADS, run_every_operation, ctx);
    rg_context_destroy(ctx);
}

static void one_host_context(void)
{
    share_context("host");
    REQUIRE(loops > 100, "the pool ran %ld loops", (long)loops);
}

static void *run_large_test_cases(void *ctx)
{
    static const char *const names[] = {"masked_select", "topk_mask", "index_reduce", "argsort"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        rg_self_test_report report;
        REQUIRE_OK(rg_self_test, ctx, &report, names[i], RG_FLOAT32, NULL);
        REQUIRE(report.verdict == RG_VERDICT_PASSED, "%s: %s", names[i], report.reason);
    }
    return NULL;
}

static void the_librarys_own_workers(void)
{
    rg_context_options options = make_context_options("host", true);
    options.threads = POOL;
    options.task_bytes = 4096;
    rg_context *ctx = NULL;
    REQUIRE_OK(rg_context_create, &ctx, &options);
    run_on_threads(THREADS, run_large_test_cases, ctx);
    rg_context_destroy(ctx);
}

static void one_device_context(void)
{
    share_context("opencl");
}

/* The threads race to start the device. */
static void one_auto_context(void)
{
    driver->faults.discrete_gpu = true;
    rg_context *ctx = create_pooled_context("auto");
    run_on_threads(THREADS, run_every_operation, ctx);
    REQUIRE(rg_context_stats(ctx).device_calls > 0, "it found the GPU");
    rg_context_destroy(ctx);
}

/* Contexts share the list of devices, and CLBlast. */
static void *use_a_context_of_its_own(void *unused)
{
    for (int i = 0; i < 3; i++) {
        rg_context *ctx = create_pooled_context("opencl");
        expect_verdict(ctx, "linear", false, RG_VERDICT_PASSED);
        rg_context_destroy(ctx);
    }
    return unused;
}

static void a_device_context_each(void)
{
    run_on_threads(THREADS, use_a_context_of_its_own, NULL);
    REQUIRE(driver->references == 0, "%ld OpenCL references", (long)driver->references);
}

typedef struct shared_state {
    rg_context *ctx;
    rg_mask_state *state;
    rg_tensor values;
} shared_state;

static void *select_through_state(void *arg)
{
    const shared_state *s = arg;
    int32_t selected[ELEMENTS / 2] = {0};
    const rg_tensor out = rg_vector(selected, RG_INT32, ELEMENTS / 2);
    int64_t count = 0;
    REQUIRE_OK(rg_mask_state_count, s->ctx, &count, s->state);
    REQUIRE_OK(rg_selective_get, s->ctx, &out, NULL, s->state, &s->values, NULL);
    REQUIRE(count == ELEMENTS / 2, "the count");
    for (int i = 0; i < count; i++)
        REQUIRE(selected[i] == 2 * i + 1, "element %d", i);
    return NULL;
}

static void share_a_mask_state(const char *selector)
{
    int32_t values[ELEMENTS];
    uint8_t odd[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++) {
        values[i] = i;
        odd[i] = i % 2;
    }
    shared_state s = {create_pooled_context(selector), NULL, rg_vector(values, RG_INT32, ELEMENTS)};
    const rg_tensor mask = rg_vector(odd, RG_BOOL, ELEMENTS);
    REQUIRE_OK(rg_mask_state_create, s.ctx, &s.state, &mask);
    run_on_threads(THREADS, select_through_state, &s);
    rg_mask_state_destroy(s.state);
    rg_context_destroy(s.ctx);
}

static void one_host_mask_state(void)
{
    share_a_mask_state("host");
}

static void one_device_mask_state(void)
{
    share_a_mask_state("opencl");
}

ISOLATED_MAIN(ON_HOST(one_host_context), ON_HOST(the_librarys_own_workers),
              ON_OPENCL(one_device_context), ON_OPENCL(one_auto_context),
              ON_OPENCL(a_device_context_each), ON_HOST(one_host_mask_state),
              ON_OPENCL(one_device_mask_state))
