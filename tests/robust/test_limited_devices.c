/* Devices that lack something, compilers that fail or miscompile, and platforms that are broken. */
#include "robust.h"

#include <limits.h>

static void require_substring(const char *text, const char *substring)
{
    REQUIRE(strstr(text, substring), "no \"%s\" in: %s", substring, text);
}

/* Every operation is right on host and device tensors, and `words` were logged as the reason for
 * running it in C. A strict context gives them as its error. */
static void require_fallback_everywhere(void (*inject_fault)(void), const char *substring)
{
    rg_context *non_strict = open_context("opencl", false), *strict = open_context("opencl", true);
    inject_fault();
    int fallback_count = 0, trial_count = 0;
    FOR_EACH_OPERATION (name) {
        for (int staged = 0; staged <= 1; staged++, trial_count++) {
            const self_test_result actual = run_self_test(non_strict, name, RG_FLOAT32, staged);
            REQUIRE(actual.status == RG_OK, "%s: %s", name, actual.message);
            if (actual.verdict == RG_VERDICT_PASSED)
                continue; /* it needs only what the context built when it started */
            fallback_count++;
            require_substring(last_log, substring);
            require_substring(run_self_test(strict, name, RG_FLOAT32, staged).message, substring);
        }
    }
    REQUIRE(fallback_count > trial_count * 9 / 10, "%d of %d", fallback_count, trial_count);
    REQUIRE(rg_context_stats(non_strict).fallbacks >= fallback_count, "fallbacks are counted");
    REQUIRE(rg_context_stats(strict).fallbacks == 0, "a strict context never falls back");
    rg_context_destroy(non_strict);
    rg_context_destroy(strict);
    REQUIRE(driver->references == 0, "%ld OpenCL references", (long)driver->references);
}

static void break_the_compiler(void)
{
    driver->faults.failing_compiler = true;
}

static void corrupt_new_kernels(void)
{
    driver->faults.first_wrong_program = driver->programs + 1;
    driver->faults.last_wrong_program = LONG_MAX;
}

static void the_compiler_fails(void)
{
    require_fallback_everywhere(break_the_compiler, FAULT_BUILD_LOG);
}

static void every_kernel_is_wrong(void)
{
    require_fallback_everywhere(corrupt_new_kernels, "known-answer");
}

static void one_kernel_is_wrong(void)
{
    FOR_EACH_OPERATION (name) {
        for (long program_number = 1, wrong = 0; driver->programs >= wrong; program_number++) {
            rg_context *ctx = open_context("opencl", false);
            wrong = driver->programs + program_number;
            driver->faults.first_wrong_program = driver->faults.last_wrong_program = wrong;
            const self_test_result actual = run_self_test(ctx, name, RG_FLOAT32, true);
            REQUIRE(actual.status == RG_OK, "%s, kernel %ld: %s", name, program_number,
                    actual.message);
            rg_context_destroy(ctx);
            driver->faults.last_wrong_program = 0;
        }
    }
}

static void require_no_device(const char *selector, const char *substring)
{
    const rg_context_options options = make_context_options(selector, false);
    rg_context *ctx = NULL;
    rg_error err = {0};
    REQUIRE(rg_context_create(&ctx, &options, &err) == RG_ERROR_DEVICE && !ctx, "%s", selector);
    require_substring(err.message, substring);
    REQUIRE(driver->references == 0, "%ld OpenCL references", (long)driver->references);
}

static void require_choice(const char *selector, rg_device_kind kind)
{
    rg_context *ctx = open_context(selector, true);
    REQUIRE(rg_context_device(ctx)->kind == kind, "%s chose %s", selector,
            rg_context_device(ctx)->name);
    expect_verdict(ctx, "masked_select", false, RG_VERDICT_PASSED);
    rg_context_destroy(ctx);
}

static void a_gpu_that_never_works_is_not_chosen(void)
{
    driver->faults = (faults){.discrete_gpu = true, .failing_compiler = true};
    require_no_device("opencl:gpu", FAULT_BUILD_LOG);
    require_choice("auto", RG_DEVICE_HOST);

    driver->faults.failing_compiler = false;
    corrupt_new_kernels();
    require_no_device("opencl:gpu", "known-answer");
    require_choice("opencl:gpu,host", RG_DEVICE_HOST);
}

static void auto_starts_a_gpu_only_for_its_tensors(void)
{
    driver->faults.discrete_gpu = true;
    rg_context *ctx = open_context("auto", true);
    int32_t value = 0;
    const rg_tensor t = rg_vector(&value, RG_INT32, 1);
    REQUIRE_OK(rg_fill, ctx, &t, rg_int(7));
    REQUIRE(value == 7 && driver->calls == 0, "%ld OpenCL calls", (long)driver->calls);
    rg_context_destroy(ctx);
    require_choice("auto", RG_DEVICE_GPU);
}

static void broken_platforms_hide_nothing(void)
{
    driver->faults.broken_platforms = true;
    rg_device_info list[3];
    REQUIRE(rg_devices(list, 3) == 3, "the host, the broken GPU and PoCL");
    require_substring(list[1].name, "Unplugged card");
    require_no_device(list[1].selector, "Unplugged card");
    require_choice("opencl", RG_DEVICE_CPU);
    require_choice("opencl:gpu,opencl:cpu", RG_DEVICE_CPU);
    require_choice("auto", RG_DEVICE_HOST);
}

static void no_fp64(void)
{
    driver->faults.no_fp64 = true;
    rg_context *ctx = open_context("opencl", false), *strict = open_context("opencl", true);
    REQUIRE(!rg_context_device(ctx)->fp64, "the device says so");
    FOR_EACH_OPERATION (name) {
        const self_test_result actual = run_self_test(ctx, name, RG_FLOAT64, false);
        REQUIRE(actual.status == RG_OK, "%s: %s", name, actual.message);
        if (actual.verdict == RG_VERDICT_FELL_BACK)
            require_substring(last_log, "fp64");
    }
    /* Moving doubles needs no arithmetic; multiplying them does. */
    REQUIRE(run_self_test(strict, "take", RG_FLOAT64, false).verdict == RG_VERDICT_PASSED, "take");
    require_substring(run_self_test(strict, "linear", RG_FLOAT64, false).message, "fp64");
    REQUIRE(driver->rejected_requests == 0, "%ld programs used double",
            (long)driver->rejected_requests);
    rg_context_destroy(ctx);
    rg_context_destroy(strict);
}

/* Sums rows of a table in place, through indices, and checks every element. */
static rg_status add_rows(rg_context *ctx, int rows, rg_error *err)
{
    int32_t *table = calloc(3 * (size_t)rows, sizeof *table);
    REQUIRE(table, "memory");
    int32_t *indices = table + rows, *values = indices + rows;
    for (int i = 0; i < rows; i++) {
        table[i] = 1000;
        indices[i] = rows - 1 - i;
        values[i] = i;
    }
    const rg_tensor x = rg_vector(table, RG_INT32, rows), at = rg_vector(indices, RG_INT32, rows);
    const rg_tensor v = rg_vector(values, RG_INT32, rows);
    const rg_status status = rg_index_reduce(ctx, &x, &at, &v, RG_REDUCE_SUM, 0, err);
    for (int i = 0; i < rows; i++)
        REQUIRE(table[i] == 1000 + (status ? 0 : rows - 1 - i), "row %d of %d", i, rows);
    free(table);
    return status;
}

static void require_too_large(rg_context *ctx, int64_t bytes, const char *limit)
{
    rg_tensor t = {0};
    rg_error err;
    REQUIRE(rg_tensor_alloc(ctx, &t, RG_UINT8, 1, &bytes, &err) == RG_ERROR_UNSUPPORTED,
            "rejected");
    require_substring(err.message, limit);
}

static void host_tensors_over_the_buffer_limit(void)
{
    enum { LIMIT = 1 << 18 };
    driver->faults.max_allocation = LIMIT;
    rg_context *ctx = open_context("opencl", false), *strict = open_context("opencl", true);
    REQUIRE_OK(add_rows, strict, 1000);
    /* Scratch may exceed the limit before the tensors do. From 1 MB, they stay on the host. */
    for (int rows = LIMIT / 32; rows <= LIMIT; rows *= 2) {
        REQUIRE_OK(add_rows, ctx, rows);
        REQUIRE_OK(add_rows, ctx, rows + 1);
    }
    require_substring(last_log, "262144");
    rg_error err;
    REQUIRE(add_rows(strict, LIMIT, &err) == RG_ERROR_UNSUPPORTED, "a strict context rejects it");
    require_substring(err.message, "262144");
    require_too_large(strict, LIMIT + 1, "262144");
    REQUIRE_OK(add_rows, strict, 1000);
    REQUIRE(driver->rejected_requests == 0, "%ld buffers were over the limit",
            (long)driver->rejected_requests);
    rg_context_destroy(ctx);
    rg_context_destroy(strict);
}

static void addresses_have_32_bits(void)
{
    driver->faults = (faults){.has_32_bit_addresses = true, .max_allocation = UINT64_C(8) << 30};
    rg_context *ctx = open_context("opencl", true);
    FOR_EACH_OPERATION (name)
        expect_verdict(ctx, name, false, RG_VERDICT_PASSED);
    require_too_large(ctx, INT64_C(5) << 30, "5368709120");
    REQUIRE(driver->rejected_requests == 0, "%ld buffers were past 4 GiB",
            (long)driver->rejected_requests);
    rg_context_destroy(ctx);
}

static void kernels_that_need_small_groups(void)
{
    driver->faults = (faults){.discrete_gpu = true, .max_kernel_group_size = 48};
    rg_context *ctx = open_context("opencl:gpu", true);
    expect_verdict(ctx, "masked_select", false, RG_VERDICT_PASSED);
    rg_context_destroy(ctx);
    REQUIRE(driver->references == 0, "%ld OpenCL references", (long)driver->references);
}

ISOLATED_MAIN(ON_OPENCL(the_compiler_fails), ON_OPENCL(every_kernel_is_wrong),
              ON_OPENCL(one_kernel_is_wrong), ON_OPENCL(a_gpu_that_never_works_is_not_chosen),
              ON_OPENCL(auto_starts_a_gpu_only_for_its_tensors),
              ON_OPENCL(broken_platforms_hide_nothing), ON_OPENCL(no_fp64),
              ON_OPENCL(host_tensors_over_the_buffer_limit), ON_OPENCL(addresses_have_32_bits),
              ON_OPENCL(kernels_that_need_small_groups))
