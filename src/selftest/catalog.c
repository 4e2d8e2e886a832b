/* Lookup in the catalog. */
#include "selftest/catalog.h"

#include "base/error.h"

#include <string.h>

static const rg_catalog_topic *const topics[] = {
    &rg_elementwise_cases, &rg_boundary_cases, &rg_sampling_cases, &rg_select_cases,
    &rg_packed_cases,      &rg_indexing_cases, &rg_context_cases,  NULL,
};

const rg_catalog_entry *rg_catalog_find(const char *name)
{
    for (int i = 0; name && topics[i]; i++)
        for (const rg_catalog_entry *entry = topics[i]->entries; entry->name; entry++)
            if (strcmp(entry->name, name) == 0)
                return entry;
    return NULL;
}

const char *rg_operation_name(int index)
{
    for (int i = 0; index >= 0 && topics[i]; i++)
        for (const rg_catalog_entry *entry = topics[i]->entries; entry->name; entry++)
            if (!entry->is_benchmark_only && index-- == 0)
                return entry->name;
    return NULL;
}

const rg_workload *rg_workload_get(int index)
{
    for (int i = 0; index >= 0 && topics[i]; i++)
        for (const rg_workload *workload = topics[i]->workloads; workload->name; workload++)
            if (index-- == 0)
                return workload;
    return NULL;
}

bool rg_operation_takes(const char *operation, rg_dtype dtype)
{
    const rg_catalog_entry *entry = rg_catalog_find(operation);
    return entry && rg_dtype_size(dtype) > 0 && (entry->types >> dtype & 1);
}

int rg_operation_count_variants(const char *operation)
{
    const rg_catalog_entry *entry = rg_catalog_find(operation);
    return !entry ? 0 : entry->variant_count ? entry->variant_count : 1;
}

rg_status rg_catalog_check_request(const char *operation, rg_dtype dtype, rg_error *err)
{
    RG_REQUIRE(err, rg_catalog_find(operation),
               "operation \"%.100s\" is not one that rg_operation_name lists",
               operation ? operation : "(null)");
    if (rg_dtype_size(dtype) == 0)
        return rg_fail(err, RG_ERROR_TYPE, "dtype %d is not an rg_dtype", (int)dtype);
    return RG_OK;
}
