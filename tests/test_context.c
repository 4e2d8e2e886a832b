/* Devices, selectors, options and statistics. */
#include "config.h"
#include "support/harness.h"

#include <ctype.h>

enum { MAX_DEVICES = 32 };

static const char *get_chosen_selector(const char *selector)
{
    return rg_context_device(create_context((rg_context_options){.selector = selector}))->selector;
}

static rg_status try_options(rg_context_options options)
{
    rg_context *context = NULL;
    options.size = sizeof options;
    const rg_status status = rg_context_create(&context, &options, &last_error);
    assert_true((status == RG_OK) == (context != NULL));
    rg_context_destroy(context);
    return status;
}

#define TRY(...) try_options((rg_context_options){__VA_ARGS__})

static void devices_are_listed_in_order(void)
{
    rg_device_info *list = allocate_scratch(MAX_DEVICES * sizeof *list);
    const int count = rg_devices(NULL, 0);
    assert_int_equal(rg_devices(list, 1), count);
    assert_string_equal(list[0].selector, "host");
    assert_string_equal(rg_device_kind_name(list[0].kind), "host");
    assert_string_equal(list[1].selector, "");
    assert_true((count == 1) == (rg_devices_problem() != NULL));
    rg_devices(list, MAX_DEVICES);
    for (int i = 1; i < count && i < MAX_DEVICES; i++) {
        char expected[32];
        snprintf(expected, sizeof expected, "opencl:%d", i - 1);
        assert_string_equal(list[i].selector, expected);
        assert_true(list[i].name[0] && list[i].compute_units > 0 && list[i].max_buffer_bytes > 0);
    }
    assert_string_equal(rg_version(), RG_VERSION);
}

static void selectors_take_the_first_that_works(void)
{
    assert_string_equal(get_chosen_selector("host"), "host");
    assert_string_equal(get_chosen_selector("  HOST\r\n"), "host");
    assert_string_equal(get_chosen_selector("host,opencl"), "host");
    assert_string_equal(get_chosen_selector("opencl:no such card , opencl:999, host"), "host");
    FAILS(RG_ERROR_DEVICE, "nonesuch host", TRY(.selector = "opencl:nonesuch"));
    FAILS(RG_ERROR_DEVICE, "999 host", TRY(.selector = "opencl:999"));
    FAILS(RG_ERROR_VALUE, "cuda", TRY(.selector = "cuda"));
    FAILS(RG_ERROR_VALUE, "hots", TRY(.selector = "host,hots"));
}

static void selectors_find_this_device(void)
{
    const rg_device_info *device = rg_context_device(ctx);
    assert_string_equal(get_chosen_selector(device->selector), device->selector);

    char text[300];
    snprintf(text, sizeof text, "OpenCL:%.*s", (int)strcspn(device->name, ","), device->name);
    for (char *c = text; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    assert_string_equal(
        rg_context_device(create_context((rg_context_options){.selector = text}))->name,
        device->name);
    if (device->kind == RG_DEVICE_ACCELERATOR)
        return;
    snprintf(text, sizeof text, "opencl:%s", rg_device_kind_name(device->kind));
    assert_int_equal(
        rg_context_device(create_context((rg_context_options){.selector = text}))->kind,
        device->kind);
}

static void bad_options_are_rejected(void)
{
    rg_context *context = NULL;
    FAILS(RG_ERROR_VALUE, "threads -1", TRY(.selector = "host", .threads = -1));
    FAILS(RG_ERROR_VALUE, "sse9", TRY(.selector = "host", .isa = "sse9"));
    FAILS(RG_ERROR_VALUE, "fpga", TRY(.selector = "host", .kernels = "fpga"));
    FAILS(RG_ERROR_VALUE, "-8", TRY(.selector = "host", .group_size = -8));
    FAILS(RG_ERROR_VALUE, "-64", TRY(.selector = "host", .task_bytes = -64));
    FAILS(RG_ERROR_VALUE, "options",
          rg_context_create(&context, &(rg_context_options){0}, &last_error));
    FAILS(RG_ERROR_VALUE, "ctx", rg_context_create(NULL, NULL, &last_error));
    rg_context_destroy(NULL);
}

static void set_variable(const char *name, const char *value)
{
#ifdef _WIN32
    _putenv_s(name, value);
#else
    setenv(name, value, 1);
#endif
}

static rg_status try_with_variable(const char *name, const char *value, rg_context_options options)
{
    char saved[256] = "";
    if (getenv(name))
        snprintf(saved, sizeof saved, "%s", getenv(name));
    set_variable(name, value);
    const rg_status status = try_options(options);
    set_variable(name, saved);
    return status;
}

static void options_come_before_the_environment(void)
{
    const rg_context_options none = {0}, host = {.selector = "host"},
                             two = {.selector = "host", .threads = 2};
    FAILS(RG_ERROR_DEVICE, "nonesuch", try_with_variable("RAGGED_DEVICE", "opencl:nonesuch", none));
    assert_int_equal(try_with_variable("RAGGED_DEVICE", "opencl:nonesuch", host), RG_OK);
    assert_int_equal(try_with_variable("RAGGED_DEVICE", "", none), RG_OK);
    FAILS(RG_ERROR_VALUE, "RAGGED_THREADS 4k", try_with_variable("RAGGED_THREADS", "4k", host));
    assert_int_equal(try_with_variable("RAGGED_THREADS", "4k", two), RG_OK);
    assert_int_equal(try_with_variable("RAGGED_THREADS", " 2\r", host), RG_OK);
    FAILS(RG_ERROR_VALUE, "sse9", try_with_variable("RAGGED_ISA", "sse9", host));
    assert_int_equal(try_with_variable("RAGGED_ISA", "Baseline ", host), RG_OK);
}

static void fill_host_memory(rg_context *context, int64_t n)
{
    array *x = zeros(RG_INT64, SHAPE(n));
    const rg_tensor t = rg_vector(x->bytes, RG_INT64, n);
    assert_int_equal(rg_fill(context, &t, rg_int(7), NULL), RG_OK);
    assert_int_equal(find_true_positions(x, false)->n, n);
}

static void auto_keeps_host_tensors_on_the_host(void)
{
    rg_context *automatic = create_context((rg_context_options){.selector = "auto"});
    fill_host_memory(automatic, 100);
    const rg_stats stats = rg_context_stats(automatic);
    assert_int_equal(stats.host_calls, 1);
    assert_int_equal(stats.device_calls + stats.fallbacks + stats.programs_built, 0);
    const rg_device_kind kind = rg_context_device(automatic)->kind;
    assert_true(kind == RG_DEVICE_HOST || kind == RG_DEVICE_GPU);
}

/* However many primitives a call is made of, and though transfers surround it. */
static void each_call_counts_once(void)
{
    const rg_stats before = rg_context_stats(ctx);
    RUN(rg_take_sequences, expect_rows(FLOATS(3, 1, 2)), NULL, NULL, make_input(FLOATS(1, 2, 3)),
        make_integer_input(INTS(0, 2, 3)), make_integer_input(INTS(1, 0)));
    verify_tensors();
    const rg_stats after = rg_context_stats(ctx);
    assert_int_equal(after.host_calls - before.host_calls, current->placement == ON_HOST);
    assert_int_equal(after.device_calls - before.device_calls, current->placement != ON_HOST);
}

static void count_tasks(void *user, int count, void (*work)(void *arg, int i), void *arg)
{
    *(int *)user += count;
    for (int i = 0; i < count; i++)
        work(arg, i);
}

static void large_calls_use_the_pool_and_small_ones_do_not(void)
{
    int tasks = 0;
    rg_context *pooled = create_context((rg_context_options){.selector = "host",
                                                             .threads = 4,
                                                             .task_bytes = 4096,
                                                             .parallel_for = count_tasks,
                                                             .user = &tasks});
    fill_host_memory(pooled, 10);
    assert_int_equal(tasks, 0);
    fill_host_memory(pooled, 200000);
    assert_true(tasks > 1);
}

static void success_leaves_the_error_alone(void)
{
    last_error = (rg_error){RG_ERROR_INDEX, "earlier"};
    RUN(rg_fill, expect_output(FLOATS(7)), rg_int(7));
    verify_tensors();
    assert_int_equal(last_error.status, RG_ERROR_INDEX);
    assert_string_equal(last_error.message, "earlier");
}

static void tensors_belong_to_their_context_and_outlive_it(void)
{
    rg_context *other = NULL;
    rg_tensor foreign;
    assert_int_equal(rg_context_create(&other, &current->options, NULL), RG_OK);
    assert_int_equal(rg_tensor_alloc(other, &foreign, RG_FLOAT32, 1, (int64_t[]){4}, NULL), RG_OK);
    if (current->placement != ON_HOST)
        REJECTED(RG_ERROR_VALUE, "context", rg_fill, &foreign, rg_int(1));
    rg_context_destroy(other);
    rg_tensor_free(&foreign);
    assert_null(foreign.buffer);
}

/* clang-format off */
TEST_MAIN(TEST(devices_are_listed_in_order, 1, ONCE | NO_KERNELS),
          TEST(selectors_take_the_first_that_works, 1, ONCE | NO_KERNELS),
          TEST(selectors_find_this_device, 1, DEVICE_ONLY | ONCE | NO_KERNELS),
          TEST(bad_options_are_rejected, 1, ONCE | NO_KERNELS),
          TEST(options_come_before_the_environment, 1, ONCE | NO_KERNELS),
          TEST(auto_keeps_host_tensors_on_the_host, 1, ONCE | NO_KERNELS),
          TEST(each_call_counts_once, 8, 0),
          TEST(large_calls_use_the_pool_and_small_ones_do_not, 1, ONCE | NO_KERNELS),
          TEST(success_leaves_the_error_alone, 1, 0),
          TEST(tensors_belong_to_their_context_and_outlive_it, 1, DEFAULT_TASKS | NO_KERNELS))
/* clang-format on */
