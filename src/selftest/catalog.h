/* The catalog of test cases behind rg_self_test, rg_warm_up, `ragged bench` and the fault tests.
 * Each cases_TOPIC.c has one entry for each of its operations, and lists its workloads. */
#ifndef RG_SELFTEST_CATALOG_H
#define RG_SELFTEST_CATALOG_H

#include "selftest/test_case.h"

typedef struct rg_catalog_entry {
    const char *name;
    /* Makes the call in the form c->variant. It must accept any dimensions of at least 1, and
     * request the same tensors every time. */
    rg_status (*run)(rg_test_case *c, rg_error *err);
    unsigned types;    /* a bit for each rg_dtype */
    int variant_count; /* 0 means 1 */
    /* Size classes besides those in selftest.c; the list ends with a row_count of 0. */
    const rg_test_case_size *extra_sizes;
    /* Limits on the size classes, for operations of quadratic cost; 0 is no limit. */
    int64_t max_row_count, max_row_length;
    bool is_matrix_product; /* results agree only within rounding */
    bool is_benchmark_only; /* has no device kernels, so rg_operation_name omits it */
} rg_catalog_entry;

/* Both lists end with a NULL name. */
typedef struct rg_catalog_topic {
    const rg_catalog_entry *entries;
    const rg_workload *workloads;
} rg_catalog_topic;

extern const rg_catalog_topic rg_elementwise_cases, rg_boundary_cases, rg_sampling_cases,
    rg_select_cases, rg_packed_cases, rg_indexing_cases, rg_context_cases;

/* NULL for an unknown or NULL name. */
const rg_catalog_entry *rg_catalog_find(const char *name);
/* Fails unless `operation` has an entry and `dtype` is an rg_dtype. */
rg_status rg_catalog_check_request(const char *operation, rg_dtype dtype, rg_error *err);

#endif
