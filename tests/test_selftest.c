/* The self-test, the warm-up and the catalog of test cases. RAGGED_TEST_OPERATION=TEXT keeps only
 * the operations whose names contain TEXT. */
#include "support/harness.h"

static bool is_selected(const char *operation)
{
    const char *filter = getenv("RAGGED_TEST_OPERATION");
    return !filter || strstr(operation, filter);
}

static void check_operations(rg_dtype type, bool skip_unsupported)
{
    const rg_self_test_options options = {sizeof options, current->placement != ON_DEVICE,
                                          skip_unsupported || is_enabled("RAGGED_TEST_SMALL")};
    for (int i = 0; rg_operation_name(i); i++) {
        const char *name = rg_operation_name(i);
        rg_self_test_report report;
        if (!is_selected(name) || (skip_unsupported && !rg_operation_takes(name, type)))
            continue;
        RUN(rg_self_test, &report, name, type, &options);
        if (report.verdict == RG_VERDICT_FAILED)
            fail_msg("%s: %s", name, report.reason);
        if (report.verdict == RG_VERDICT_FELL_BACK)
            print_message("Skipping %s: %s\n", name, report.reason);
        else
            assert_string_equal(report.reason, "");
    }
}

static void every_operation_passes(void)
{
    check_operations(RG_FLOAT32, false);
}

static void every_type_has_test_cases(void)
{
    for (rg_dtype type = 0; type < RG_DTYPE_COUNT; type++)
        check_operations(type, true);
}

static void skip_all_tasks(void *user, int count, void (*work)(void *arg, int i), void *arg)
{
    (void)user, (void)count, (void)work, (void)arg;
}

static void wrong_result_is_detected(void)
{
    rg_context *broken = create_context((rg_context_options){
        .selector = "host", .threads = 2, .task_bytes = 4096, .parallel_for = skip_all_tasks});
    rg_self_test_report report;
    assert_int_equal(rg_self_test(broken, &report, "take", RG_INT16, NULL, NULL), RG_OK);
    assert_string_equal(rg_verdict_name(report.verdict), "failed");
    assert_non_null(strstr(report.reason, "int16"));
}

static void names_and_types_are_checked(void)
{
    rg_self_test_report report;
    assert_null(rg_operation_name(-1));
    assert_true(rg_operation_takes("topk_mask", RG_BFLOAT16));
    assert_false(rg_operation_takes("topk_mask", RG_INT32));
    assert_false(rg_operation_takes("pad", RG_DTYPE_COUNT));
    assert_false(rg_operation_takes(NULL, RG_INT32));
    REJECTED(RG_ERROR_VALUE, "rg_pad", rg_self_test, &report, "rg_pad", RG_INT32, NULL);
    REJECTED(RG_ERROR_TYPE, "dtype", rg_self_test, &report, "pad", RG_DTYPE_COUNT, NULL);
    REJECTED(RG_ERROR_VALUE, "sort", rg_warm_up, (const char *[]){"pad", "sort", NULL}, RG_INT32);
}

static rg_test_case *create_test_case(const rg_test_case_options *options)
{
    rg_test_case *test_case = NULL;
    rg_self_test_report report;
    RUN(rg_test_case_create, &test_case, &report, options);
    if (report.verdict != RG_VERDICT_PASSED) {
        rg_test_case_destroy(test_case);
        test_case = NULL;
    }
    if (report.verdict == RG_VERDICT_FAILED)
        fail_msg("%s: %s", options->operation, report.reason);
    return test_case;
}

/* Sizes are drawn independently of the size classes that the warm-up uses. */
static rg_test_case_options draw_options(const char *operation)
{
    enum { MAX_ELEMENTS = 150000 };
    rg_test_case_options options = RG_TEST_CASE_DEFAULTS;
    options.operation = operation;
    options.variant = (int)random_between(0, rg_operation_count_variants(operation) - 1);
    options.index_type =
        one_in(2) ? random_index_type() : (rg_dtype)random_between(RG_INT8, RG_UINT64);
    options.result_type = random_index_type();
    options.layout =
        (rg_test_case_layout)(one_in(2) ? 0 : random_between(0, RG_TEST_CASE_LAYOUT_COUNT - 1));
    options.contiguous_tensors = one_in(2) ? 0 : (uint32_t)random_bits();
    options.seed = random_bits();
    options.limit_dimensions = true;
    rg_test_case_size *size = &options.dimensions;
    size->row_length = 1 + random_size(ONE_OF(0, 8, 300, 20000));
    const int64_t max_rows = MAX_ELEMENTS / size->row_length;
    size->row_count = 1 + random_size(one_in(3) ? 40 : max_rows);
    size->index_count = 1 + random_size(one_in(3) ? 40 : max_rows);
    size->sequence_count = 1 + random_size(one_in(2) ? 12 : size->row_count);
    size->true_percent = (int)ONE_OF(1, 40, 100);
    size->zipf_indices = one_in(4);
    return options;
}

static void test_cases_accept_any_size(void)
{
    for (int i = 0; rg_operation_name(i); i++) {
        rg_test_case_options options = draw_options(rg_operation_name(i));
        options.dtype = random_type();
        rg_test_case *test_case = create_test_case(&options);
        const rg_status status = rg_test_case_run(test_case, &last_error);
        rg_test_case_destroy(test_case);
        expect_ok(status, options.operation);
    }
}

static void traffic_counts_accessed_bytes(void)
{
    rg_test_case_options options = RG_TEST_CASE_DEFAULTS;
    options.operation = "take";
    options.dimensions =
        (rg_test_case_size){.row_count = 10000, .row_length = 16, .index_count = 10};
    rg_test_case *test_case = create_test_case(&options);
    /* Ten int64 indices, and ten rows of 64 bytes both read and written. */
    assert_int_equal(llround(rg_test_case_get_traffic(test_case)), 10 * (8 + 2 * 64));
    assert_string_equal(rg_test_case_get_description(test_case), "10000 x 16, 10 indices");
    rg_test_case_destroy(test_case);
}

static void test_case_options_are_checked(void)
{
    rg_test_case *test_case = NULL;
    rg_test_case_options valid = RG_TEST_CASE_DEFAULTS;
    valid.operation = "pad";
    rg_test_case_options variant = valid, rows = valid, index_type = valid, lengths = valid;
    variant.variant = 99;
    rows.dimensions.row_count = -1;
    index_type.index_type = RG_FLOAT32;
    lengths.lengths = (const int32_t[]){2, -5};
    lengths.dimensions.sequence_count = 2;
    REJECTED(RG_ERROR_VALUE, "options", rg_test_case_create, &test_case, NULL, NULL);
    REJECTED(RG_ERROR_VALUE, "variant 99", rg_test_case_create, &test_case, NULL, &variant);
    REJECTED(RG_ERROR_VALUE, "row_count -1", rg_test_case_create, &test_case, NULL, &rows);
    REJECTED(RG_ERROR_TYPE, "index_type float32", rg_test_case_create, &test_case, NULL,
             &index_type);
    REJECTED(RG_ERROR_VALUE, "lengths[1] -5", rg_test_case_create, &test_case, NULL, &lengths);
    assert_null(test_case);
    assert_null(rg_workload_get(-1));
}

/* Runs random cases on `ctx`, and returns how many of them built a program. */
static int count_building_cases(const char *operation)
{
    enum { CASES_PER_VARIANT = 10 };
    int count = 0;
    for (int i = 0; i < CASES_PER_VARIANT * rg_operation_count_variants(operation); i++) {
        const rg_test_case_options options = draw_options(operation);
        const int64_t built = rg_context_stats(ctx).programs_built;
        rg_test_case *test_case = create_test_case(&options);
        if (rg_context_stats(ctx).programs_built > built) {
            print_error("%s built a program after its warm-up: variant %d; %s; %s indices, %s "
                        "results, layout %d, contiguous_tensors 0x%x\n",
                        operation, options.variant, rg_test_case_get_description(test_case),
                        rg_dtype_name(options.index_type), rg_dtype_name(options.result_type),
                        (int)options.layout, (unsigned)options.contiguous_tensors);
            count++;
        }
        rg_test_case_destroy(test_case);
    }
    return count;
}

static void nothing_is_built_after_warm_up(void)
{
    int miss_count = 0;
    for (int i = 0; rg_operation_name(i); i++) {
        const char *operations[] = {rg_operation_name(i), NULL};
        if (!is_selected(operations[0]))
            continue;
        /* A new context, so that one operation's warm-up cannot hide a gap in another's. */
        ctx = create_context(current->options);
        const rg_status status = rg_warm_up(ctx, operations, RG_FLOAT32, &last_error);
        if (status == RG_ERROR_UNSUPPORTED) {
            print_message("Skipping %s: %s\n", operations[0], last_error.message);
        } else {
            expect_ok(status, operations[0]);
            assert_true(rg_context_stats(ctx).launches > 0);
            miss_count += count_building_cases(operations[0]);
        }
        ctx = current->ctx;
        release_scratch();
    }
    assert_int_equal(miss_count, 0);
}

/* clang-format off */
TEST_MAIN(TEST(every_operation_passes, 1, DEFAULT_TASKS),
          TEST(every_type_has_test_cases, 1, HOST_ONLY | ONCE),
          TEST(wrong_result_is_detected, 1, HOST_ONLY | ONCE),
          TEST(names_and_types_are_checked, 1, ONCE | NO_KERNELS),
          TEST(test_cases_accept_any_size, 16, HOST_ONLY | ONCE),
          TEST(traffic_counts_accessed_bytes, 1, HOST_ONLY | ONCE),
          TEST(test_case_options_are_checked, 1, ONCE | NO_KERNELS),
          TEST(nothing_is_built_after_warm_up, 1, DEVICE_TENSORS_ONLY | DENSE | NO_KERNELS | LARGE))
/* clang-format on */
