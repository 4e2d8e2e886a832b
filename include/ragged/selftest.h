/* Checking a device against plain C, building its kernels ahead of time, and benchmark inputs.
 *
 * Operations are named as their functions are, without the "rg_": "masked_select", "topk_mask".
 * Each has generated test cases that together run all of its kernels. `dtype` is the type of their
 * values. An operation that does not take it runs on float32 instead, or on int64 if it handles
 * only integers, so one type is enough to run every operation. */
#ifndef RAGGED_SELFTEST_H
#define RAGGED_SELFTEST_H

#include "tensor.h"

RG_BEGIN_DECLS

/* The operations that have device kernels, numbered from 0; NULL past the last. */
RG_API const char *rg_operation_name(int index);

/* Whether the operation works on values of `dtype`; false for an unknown name. */
RG_API bool rg_operation_takes(const char *operation, rg_dtype dtype);

typedef enum rg_verdict {
    RG_VERDICT_PASSED,    /* ran on the requested device and agrees with plain C */
    RG_VERDICT_FELL_BACK, /* correct, but ran in C; or a strict context found it unsupported */
    RG_VERDICT_FAILED,    /* a wrong result, or a host tensor left half updated by an error */
} rg_verdict;

/* "passed", "fell back" or "failed". */
RG_API const char *rg_verdict_name(rg_verdict verdict);

typedef struct rg_self_test_report {
    rg_verdict verdict;
    /* Empty when passed. The cause of a fallback is here if the context is strict; otherwise it
     * goes to the context's log callback. */
    char reason[1024];
} rg_self_test_report;

typedef struct rg_self_test_options {
    size_t size;
    bool staged; /* pass host tensors, instead of tensors on the context's device */
    bool quick;  /* only the smallest size, for simulators and long sweeps */
} rg_self_test_options;

/* clang-format off */
#define RG_SELF_TEST_DEFAULTS {sizeof(rg_self_test_options), false, false}
/* clang-format on */

/* Runs the operation's test cases on `ctx` and in plain C on one thread, and compares the results:
 * bit for bit, or within rounding for matrix products. A wrong result is a verdict, not an error;
 * errors are an unknown name, a device failure and an allocation failure. Waits.
 * Fallbacks are read from the context's totals, so no other thread may use it meanwhile. */
RG_API rg_status rg_self_test(rg_context *ctx, rg_self_test_report *report, const char *operation,
                              rg_dtype dtype, const rg_self_test_options *options, rg_error *err);

/* Builds the kernels that `operations` need for values of `dtype`, so that no later call builds
 * one, whatever its sizes, strides and index types. The list ends with NULL; a NULL list is every
 * operation. Waits. */
RG_API rg_status rg_warm_up(rg_context *ctx, const char *const *operations, rg_dtype dtype,
                            rg_error *err);

/* The dimensions of a test case. An operation uses those that apply to it; 0 is the default. */
typedef struct rg_test_case_size {
    int64_t row_count;      /* default 1 */
    int64_t row_length;     /* default 1 */
    int64_t depth;          /* a third dimension; default 3 */
    int64_t index_count;    /* indices or updates; default half of row_count, rounded up */
    int64_t sequence_count; /* sequences that partition the rows; default 8 */
    /* If set, sequence lengths are log-normal up to this, and their sum replaces row_count. */
    int64_t max_length;
    int true_percent;  /* of masks; default 40 */
    bool zipf_indices; /* indices follow Zipf's law instead of a uniform distribution */
} rg_test_case_size;

typedef enum rg_test_case_layout {
    RG_TEST_CASE_CONTIGUOUS,
    RG_TEST_CASE_UNALIGNED, /* contiguous, one element past an aligned address */
    RG_TEST_CASE_PITCHED,   /* with a gap after each row */
    RG_TEST_CASE_STRIDED,   /* column-major, with a gap after each element */
    RG_TEST_CASE_LAYOUT_COUNT,
} rg_test_case_layout;

typedef struct rg_test_case_options {
    size_t size;
    const char *operation;
    int variant; /* which form of the call, below rg_operation_count_variants() */
    rg_dtype dtype;
    rg_dtype index_type;  /* of integer inputs; widened for a tensor whose values need it */
    rg_dtype result_type; /* of integer outputs: RG_INT32 or RG_INT64 */
    rg_test_case_size dimensions;
    rg_test_case_layout layout;
    uint32_t contiguous_tensors; /* bit i exempts the case's i-th tensor from `layout` */
    const int32_t *lengths;      /* `sequence_count` lengths to use instead of generated ones */
    uint64_t seed;
    bool staged; /* pass host tensors, instead of tensors on the context's device */
    /* Caps `dimensions` for operations of quadratic cost, as rg_self_test does. */
    bool limit_dimensions;
} rg_test_case_options;

/* clang-format off */
#define RG_TEST_CASE_DEFAULTS {sizeof(rg_test_case_options), NULL, 0, RG_FLOAT32, RG_INT64, RG_INT64, {0, 0, 0, 0, 0, 0, 0, false}, RG_TEST_CASE_CONTIGUOUS, 0, NULL, 0, false, false}
/* clang-format on */

/* The number of forms in which test cases call the operation; 0 for an unknown name. */
RG_API int rg_operation_count_variants(const char *operation);

/* One call of an operation on generated tensors. Use it from one thread at a time. */
typedef struct rg_test_case rg_test_case;

/* Generates the tensors, makes the call once and waits. Unless `report` is NULL, also compares the
 * results with plain C, as rg_self_test does. `*test_case` is NULL after an error, and after a
 * verdict that the call did not complete. */
RG_API rg_status rg_test_case_create(rg_context *ctx, rg_test_case **test_case,
                                     rg_self_test_report *report,
                                     const rg_test_case_options *options, rg_error *err);
/* Accepts NULL. */
RG_API void rg_test_case_destroy(rg_test_case *test_case);

/* Repeats the call on the same tensors. Does not wait for the device. */
RG_API rg_status rg_test_case_run(rg_test_case *test_case, rg_error *err);

/* The bytes that the call must read plus those that it must write, in whole cache lines. */
RG_API double rg_test_case_get_traffic(const rg_test_case *test_case);
/* The dimensions that the call uses, such as "65536 x 256, 25% true". Valid while the case lives.
 */
RG_API const char *rg_test_case_get_description(const rg_test_case *test_case);

/* A test case at the size at which `ragged bench` times it. */
typedef struct rg_workload {
    const char *name;
    rg_test_case_options options;
    bool host_only; /* the operation has no device kernels */
} rg_workload;

/* The workloads, numbered from 0; NULL past the last. */
RG_API const rg_workload *rg_workload_get(int index);

RG_END_DECLS
#endif
