/* Sweeps an operation's test case over sizes, layouts and index types. */
#include "base/error.h"
#include "selftest/catalog.h"

/* The size classes that select different kernels in most operations. The first is the smallest. */
static const rg_test_case_size common_sizes[] = {
    {.row_count = 70, .row_length = 3},
    {.row_count = 2500, .row_length = 64}, /* vector rows, in sequences of several blocks */
    {.row_count = 300000},                 /* scalar rows in many tasks; one very long top-k row */
    {.row_count = 700},
    {.row_count = 24, .row_length = 4112},                         /* long rows */
    {.row_count = 12000, .row_length = 3, .sequence_count = 3000}, /* many short sequences */
    {.row_count = 48, .row_length = 256, .index_count = 2000},     /* many duplicate indices */
    {.row_count = 40000, .row_length = 2, .index_count = 1100},    /* sparse indices */
};

enum { COMMON_SIZE_COUNT = sizeof common_sizes / sizeof *common_sizes };

/* How the operands of a case are stored. The warm-up combines each with every size class. */
static const struct {
    rg_test_case_layout layout;
    rg_dtype index_type, result_type;
} formats[] = {
    {RG_TEST_CASE_CONTIGUOUS, RG_INT64, RG_INT64}, {RG_TEST_CASE_CONTIGUOUS, RG_INT32, RG_INT32},
    {RG_TEST_CASE_UNALIGNED, RG_INT32, RG_INT64},  {RG_TEST_CASE_STRIDED, RG_INT64, RG_INT32},
    {RG_TEST_CASE_PITCHED, RG_INT64, RG_INT64},
};

enum { FORMAT_COUNT = sizeof formats / sizeof *formats };

/* Sets the dimensions of size class `index`; false past the entry's last. */
static bool set_size(rg_test_case_options *options, int index)
{
    const rg_test_case_size *extra_sizes = rg_catalog_find(options->operation)->extra_sizes;
    options->limit_dimensions = index < COMMON_SIZE_COUNT;
    if (index >= COMMON_SIZE_COUNT && !extra_sizes)
        return false;
    options->dimensions =
        index < COMMON_SIZE_COUNT ? common_sizes[index] : extra_sizes[index - COMMON_SIZE_COUNT];
    return options->dimensions.row_count > 0;
}

static void set_format(rg_test_case_options *options, int index)
{
    options->layout = formats[index].layout;
    options->index_type = formats[index].index_type;
    options->result_type = formats[index].result_type;
}

const char *rg_verdict_name(rg_verdict verdict)
{
    return verdict == RG_VERDICT_PASSED      ? "passed"
           : verdict == RG_VERDICT_FELL_BACK ? "fell back"
                                             : "failed";
}

/* Runs every variant of a case, and keeps the worst verdict in `worst`. */
static rg_status check_variants(rg_context *ctx, rg_self_test_report *worst,
                                rg_test_case_options options, rg_error *err)
{
    const int variant_count = rg_operation_count_variants(options.operation);
    for (; options.variant < variant_count && worst->verdict != RG_VERDICT_FAILED;
         options.variant++) {
        rg_test_case *c = NULL;
        rg_self_test_report report;
        RG_TRY(rg_test_case_create(ctx, &c, &report, &options, err));
        rg_test_case_destroy(c);
        if (report.verdict > worst->verdict)
            *worst = report;
    }
    return RG_OK;
}

rg_status rg_self_test(rg_context *ctx, rg_self_test_report *report, const char *operation,
                       rg_dtype dtype, const rg_self_test_options *options, rg_error *err)
{
    const rg_self_test_options defaults = RG_SELF_TEST_DEFAULTS;
    options = options ? options : &defaults;
    RG_REQUIRE(err, report, "report is NULL");
    RG_REQUIRE(err, options->size == sizeof defaults,
               "options has size %zu, not %zu: start from RG_SELF_TEST_DEFAULTS", options->size,
               sizeof defaults);
    RG_TRY(rg_catalog_check_request(operation, dtype, err));
    *report = (rg_self_test_report){RG_VERDICT_PASSED, ""};

    rg_test_case_options test = RG_TEST_CASE_DEFAULTS;
    test.operation = operation;
    test.dtype = dtype;
    test.staged = options->staged;
    /* Every size class, with int64 and int32 indices in turn. */
    for (int size = 0; set_size(&test, size); size++) {
        set_format(&test, size % 2);
        RG_TRY(check_variants(ctx, report, test, err));
        if (options->quick)
            return RG_OK;
    }
    /* Each other layout, on the two first classes in turn. */
    for (int format = 2; format < FORMAT_COUNT; format++) {
        set_size(&test, (format + 1) % 2);
        set_format(&test, format);
        RG_TRY(check_variants(ctx, report, test, err));
    }
    set_size(&test, 0);
    set_format(&test, 0);
    test.index_type = RG_UINT8;
    return check_variants(ctx, report, test, err);
}

static rg_status run_unchecked(rg_context *ctx, bool *uses_index_type,
                               const rg_test_case_options *options, rg_error *err)
{
    rg_test_case *c = NULL;
    RG_TRY(rg_test_case_create(ctx, &c, NULL, options, err));
    *uses_index_type = c->uses_index_type;
    rg_test_case_destroy(c);
    return RG_OK;
}

static rg_status warm_up_variant(rg_context *ctx, rg_test_case_options options, rg_error *err)
{
    bool uses_index_type = true;
    for (int size = 0; set_size(&options, size); size++) {
        for (int format = 0; format < FORMAT_COUNT; format++) {
            set_format(&options, format);
            if (format == 0 || options.layout != RG_TEST_CASE_CONTIGUOUS || uses_index_type)
                RG_TRY(run_unchecked(ctx, &uses_index_type, &options, err));
        }
    }
    /* The kernels that copy or widen an index tensor do not depend on its size. */
    set_size(&options, 0);
    for (rg_dtype type = RG_INT8; uses_index_type && type <= RG_UINT64; type++) {
        options.index_type = type;
        options.result_type = type % 2 ? RG_INT32 : RG_INT64;
        for (options.layout = 0; options.layout < RG_TEST_CASE_LAYOUT_COUNT; options.layout++)
            RG_TRY(run_unchecked(ctx, &uses_index_type, &options, err));
    }
    return RG_OK;
}

static rg_status warm_up_operation(rg_context *ctx, const char *operation, rg_dtype dtype,
                                   rg_error *err)
{
    rg_test_case_options options = RG_TEST_CASE_DEFAULTS;
    options.operation = operation;
    options.dtype = dtype;
    for (; options.variant < rg_operation_count_variants(operation); options.variant++)
        RG_TRY(warm_up_variant(ctx, options, err));
    return RG_OK;
}

rg_status rg_warm_up(rg_context *ctx, const char *const *operations, rg_dtype dtype, rg_error *err)
{
    RG_REQUIRE(err, ctx, "ctx is NULL");
    RG_TRY(rg_catalog_check_request(rg_operation_name(0), dtype, err));
    for (int i = 0; operations && operations[i]; i++)
        RG_TRY(rg_catalog_check_request(operations[i], dtype, err));
    RG_TRY(rg_finish(ctx, err));
    for (int i = 0; rg_context_device(ctx)->kind != RG_DEVICE_HOST; i++) {
        const char *operation = operations ? operations[i] : rg_operation_name(i);
        if (!operation)
            break;
        const rg_status status = warm_up_operation(ctx, operation, dtype, err);
        /* A NULL list stands for the operations that the device supports. */
        if (status != RG_ERROR_UNSUPPORTED || operations)
            RG_TRY(status);
    }
    return RG_OK;
}
