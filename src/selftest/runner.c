/* Runs one test case, and compares its results with plain C. */
#include "base/error.h"
#include "selftest/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double product_tolerance = 1e-4;

/* Keeps the product of any two dimensions within int64. */
static const int64_t max_dimension = INT32_MAX;

static rg_status check_dimensions(const rg_test_case_size *size, rg_error *err)
{
    const struct {
        const char *name;
        int64_t value, limit;
    } fields[] = {
        {"row_count", size->row_count, max_dimension},
        {"row_length", size->row_length, max_dimension},
        {"depth", size->depth, max_dimension},
        {"index_count", size->index_count, max_dimension},
        {"sequence_count", size->sequence_count, max_dimension},
        {"max_length", size->max_length, max_dimension},
        {"true_percent", size->true_percent, 100},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        RG_REQUIRE(err, fields[i].value >= 0 && fields[i].value <= fields[i].limit,
                   "%s is %" PRId64 "; it must be in [0, %" PRId64 "]", fields[i].name,
                   fields[i].value, fields[i].limit);
    return RG_OK;
}

static rg_status check_options(const rg_test_case_options *options, rg_error *err)
{
    RG_REQUIRE(err, options, "options is NULL");
    RG_REQUIRE(err, options->size == sizeof *options,
               "options has size %zu, not %zu: start from RG_TEST_CASE_DEFAULTS", options->size,
               sizeof *options);
    RG_TRY(rg_catalog_check_request(options->operation, options->dtype, err));
    const int variant_count = rg_operation_count_variants(options->operation);
    RG_REQUIRE(err, options->variant >= 0 && options->variant < variant_count,
               "variant is %d; %s has %d variants", options->variant, options->operation,
               variant_count);
    if (options->index_type < RG_INT8 || options->index_type > RG_UINT64)
        return rg_fail(err, RG_ERROR_TYPE, "index_type is %s; it must be an integer type",
                       rg_dtype_name(options->index_type));
    if (options->result_type != RG_INT32 && options->result_type != RG_INT64)
        return rg_fail(err, RG_ERROR_TYPE, "result_type is %s; it must be int32 or int64",
                       rg_dtype_name(options->result_type));
    RG_REQUIRE(err, (unsigned)options->layout < RG_TEST_CASE_LAYOUT_COUNT,
               "layout %d is not an rg_test_case_layout", (int)options->layout);
    RG_REQUIRE(err, !options->lengths || options->dimensions.sequence_count > 0,
               "lengths is set, so sequence_count must be at least 1");
    return check_dimensions(&options->dimensions, err);
}

static int64_t get_or_default(int64_t value, int64_t default_value)
{
    return value ? value : default_value;
}

static int64_t apply_limit(int64_t value, int64_t limit)
{
    return limit && value > limit ? limit : value;
}

/* A NULL `ctx` runs the case in plain C. On failure too, the caller destroys `*test_case`. */
static rg_status allocate_case(rg_test_case **test_case, rg_context *ctx,
                               const rg_test_case_options *options, rg_error *err)
{
    rg_test_case *c = *test_case = calloc(1, sizeof *c);
    if (!c)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for %zu bytes of a test case",
                       sizeof *c);
    rg_context_options plain = RG_CONTEXT_DEFAULTS;
    plain.selector = "host";
    plain.isa = "baseline";
    plain.threads = 1;
    RG_TRY(rg_context_create(&c->host, &plain, err));
    c->ctx = ctx ? ctx : c->host;
    c->entry = rg_catalog_find(options->operation);
    c->options = *options;
    c->options.staged |= !ctx;
    c->variant = options->variant;
    c->dtype = rg_operation_takes(options->operation, options->dtype) ? options->dtype
               : rg_operation_takes(options->operation, RG_FLOAT32)   ? RG_FLOAT32
                                                                      : RG_INT64;
    rg_test_case_size *size = &c->size;
    *size = options->dimensions;
    if (options->limit_dimensions) {
        size->row_count = apply_limit(size->row_count, c->entry->max_row_count);
        size->row_length = apply_limit(size->row_length, c->entry->max_row_length);
    }
    size->row_count = get_or_default(size->row_count, 1);
    size->row_length = get_or_default(size->row_length, 1);
    size->depth = get_or_default(size->depth, 3);
    size->sequence_count = get_or_default(size->sequence_count, 8);
    size->true_percent = (int)get_or_default(size->true_percent, 40);
    RG_TRY(rg_case_partition_rows(c, err));
    size->index_count = get_or_default(size->index_count, (size->row_count + 1) / 2);
    return RG_OK;
}

void rg_test_case_destroy(rg_test_case *test_case)
{
    if (!test_case)
        return;
    rg_case_release(test_case);
    rg_context_destroy(test_case->host);
    free(test_case);
}

static void append_description(rg_test_case *c, bool is_used, const char *prefix, int64_t value,
                               const char *suffix)
{
    const size_t length = strlen(c->description);
    if (is_used)
        snprintf(c->description + length, sizeof c->description - length, "%s%" PRId64 "%s",
                 length ? prefix : "", value, suffix);
}

static void write_description(rg_test_case *c)
{
    const char *letters = c->used_letters;
    const rg_test_case_size *size = &c->size;
    append_description(c, strpbrk(letters, "nNhe"), "", size->row_count, "");
    append_description(c, strpbrk(letters, "de") && size->row_length > 1, " x ", size->row_length,
                       "");
    append_description(c, strchr(letters, 'c'), " x ", size->depth, "");
    append_description(c, strpbrk(letters, "mk"), ", ", size->index_count, " indices");
    append_description(c, strpbrk(letters, "bB"), ", ", size->sequence_count, " seqs");
    append_description(c, c->uses_mask, ", ", size->true_percent, "% true");
}

/* Creates the tensors, makes the call and waits. Leaves the cause of a failure in `c->error`. With
 * `download`, the results end in the host tensors. */
static rg_status run_first_call(rg_test_case *c, bool download)
{
    rg_error call_error = {0};
    const rg_status status = c->entry->run(c, &call_error);
    c->is_repeat = true;
    write_description(c);
    RG_TRY(c->status);
    c->error = call_error;
    RG_TRY(status);
    for (int i = 0; download && !c->options.staged && i < c->tensor_count; i++)
        RG_TRY(rg_copy(c->ctx, &c->tensors[i].host, &c->tensors[i].device, &c->error));
    return rg_finish(c->ctx, &c->error);
}

static double get_float(const rg_tensor *t, int64_t i)
{
    return t->dtype == RG_FLOAT32 ? ((const float *)t->data)[i] : ((const double *)t->data)[i];
}

/* The index of the first element that differs, or -1. */
static int64_t find_mismatch(const rg_tensor *actual, const rg_tensor *expected,
                             bool within_rounding)
{
    const int64_t count = rg_tensor_elements(actual);
    const size_t element_size = (size_t)rg_dtype_size(actual->dtype);
    const char *left = actual->data, *right = expected->data;
    if (count == 0 || memcmp(left, right, (size_t)count * element_size) == 0)
        return -1;
    for (int64_t i = 0; i < count; i++, left += element_size, right += element_size) {
        const bool is_close =
            within_rounding && actual->dtype >= RG_FLOAT32 &&
            fabs(get_float(actual, i) - get_float(expected, i)) <= product_tolerance;
        if (!is_close && memcmp(left, right, element_size) != 0)
            return i;
    }
    return -1;
}

static void set_verdict(rg_self_test_report *report, rg_verdict verdict, const rg_test_case *c,
                        const char *cause)
{
    static const char *const layouts[] = {"contiguous", "unaligned", "pitched", "strided"};
    report->verdict = verdict;
    snprintf(report->reason, sizeof report->reason,
             "%.800s (variant %d; %s; %.16s, %.16s indices, %.16s)", cause, c->variant,
             c->description, rg_dtype_name(c->dtype), rg_dtype_name(c->options.index_type),
             layouts[c->options.layout]);
}

/* After an error only in-place targets are compared: each must be unchanged or complete. */
static void compare_results(rg_self_test_report *report, const rg_test_case *c,
                            const rg_test_case *reference, bool after_error)
{
    if (!after_error && c->scalar_result != reference->scalar_result)
        set_verdict(report, RG_VERDICT_FAILED, c, "the number returned differs from plain C's");
    for (int i = 0; i < c->tensor_count && report->verdict != RG_VERDICT_FAILED; i++) {
        const rg_tensor *actual = &c->tensors[i].host, *initial = &c->tensors[i].initial;
        if (after_error && (!initial->data || find_mismatch(actual, initial, false) < 0))
            continue;
        const int64_t index =
            find_mismatch(actual, &reference->tensors[i].host, c->entry->is_matrix_product);
        if (index < 0)
            continue;
        char cause[200];
        snprintf(cause, sizeof cause, "element %" PRId64 " of %" PRId64 " in a %s tensor %s", index,
                 rg_tensor_elements(actual), rg_dtype_name(actual->dtype),
                 after_error ? "was left half updated by an error" : "differs from plain C's");
        set_verdict(report, RG_VERDICT_FAILED, c, cause);
    }
}

/* Turns the outcome of the call on `c` into a verdict, or into an error of the test itself. */
static rg_status evaluate_call(rg_self_test_report *report, const rg_test_case *c,
                               const rg_test_case *reference, rg_status status, bool fell_back)
{
    compare_results(report, c, reference, status != RG_OK);
    if (report->verdict == RG_VERDICT_FAILED)
        return RG_OK;
    if (status == RG_ERROR_DEVICE || status == RG_ERROR_MEMORY)
        return status;
    if (status == RG_ERROR_UNSUPPORTED)
        set_verdict(report, RG_VERDICT_FELL_BACK, c, c->error.message);
    else if (status != RG_OK) /* the device rejected data that plain C accepts */
        set_verdict(report, RG_VERDICT_FAILED, c, c->error.message);
    else if (fell_back)
        set_verdict(report, RG_VERDICT_FELL_BACK, c, "ran in plain C; the context's log says why");
    return RG_OK;
}

static rg_status run_reference(rg_test_case **reference, const rg_test_case_options *options,
                               rg_error *err)
{
    RG_TRY(allocate_case(reference, NULL, options, err));
    const rg_status status = run_first_call(*reference, false);
    if (status != RG_OK && err)
        *err = (*reference)->error;
    return status;
}

rg_status rg_test_case_create(rg_context *ctx, rg_test_case **test_case,
                              rg_self_test_report *report, const rg_test_case_options *options,
                              rg_error *err)
{
    RG_REQUIRE(err, test_case, "test_case is NULL");
    *test_case = NULL;
    RG_REQUIRE(err, ctx, "ctx is NULL");
    RG_TRY(check_options(options, err));
    /* A deferred error of the caller's must not be attributed to the test case. */
    RG_TRY(rg_finish(ctx, err));

    rg_test_case *c = NULL, *reference = NULL;
    rg_status status = report ? run_reference(&reference, options, err) : RG_OK;
    if (status == RG_OK)
        status = allocate_case(&c, ctx, options, err);
    if (status != RG_OK)
        goto cleanup;

    const int64_t fallback_count = rg_context_stats(ctx).fallbacks;
    const rg_status call_status = status = run_first_call(c, report != NULL);
    if (report) {
        *report = (rg_self_test_report){RG_VERDICT_PASSED, ""};
        status = evaluate_call(report, c, reference, call_status,
                               rg_context_stats(ctx).fallbacks > fallback_count);
    }
    if (status != RG_OK && err)
        *err = c->error;
    if (call_status == RG_OK) {
        *test_case = c;
        c = NULL;
    }
cleanup:
    rg_test_case_destroy(reference);
    rg_test_case_destroy(c);
    return status;
}

rg_status rg_test_case_run(rg_test_case *test_case, rg_error *err)
{
    RG_REQUIRE(err, test_case, "test_case is NULL");
    test_case->next_tensor = 0;
    return test_case->entry->run(test_case, err);
}

double rg_test_case_get_traffic(const rg_test_case *test_case)
{
    double bytes = 0;
    for (int i = 0; test_case && i < test_case->tensor_count; i++)
        bytes += test_case->tensors[i].traffic;
    return bytes;
}

const char *rg_test_case_get_description(const rg_test_case *test_case)
{
    return test_case ? test_case->description : "";
}
