/* The workload of context.h. */
#include "selftest/case_macros.h"

DEFINE_CASE(context_create)
{
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = rg_context_device(c->ctx)->selector;
    rg_context *ctx = NULL;
    RG_TRY(rg_context_create(&ctx, &options, err));
    rg_context_destroy(ctx);
    return RG_OK;
}

static const rg_catalog_entry entries[] = {
    ENTRY(context_create, ANY_TYPE, .is_benchmark_only = true),
    {0},
};

static const rg_workload workloads[] = {
    WORKLOAD("context", context_create, 0, RG_FLOAT32, .row_count = 1),
    {0},
};

const rg_catalog_topic rg_context_cases = {entries, workloads};
