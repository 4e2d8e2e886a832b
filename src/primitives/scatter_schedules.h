/* The CPU and GPU schedules of rg_scatter. Their views are not empty. */
#ifndef RG_PRIMITIVES_SCATTER_SCHEDULES_H
#define RG_PRIMITIVES_SCATTER_SCHEDULES_H

#include "primitives/indexed_view.h"

void rg_scatter_on_cpu(rg_call *call, const rg_indexed_view *view, const rg_strided_array *values,
                       rg_reduction op);

/* In order of preference. */
typedef enum {
    RG_SCATTER_FEW,     /* one launch, for one tile of updates */
    RG_SCATTER_CLAIMED, /* assignment: the last update of each row claims it */
    RG_SCATTER_ATOMIC,  /* integer reductions that atomics can do */
    RG_SCATTER_LINKED,  /* reductions of long rows: each row's updates are linked into a list */
    RG_SCATTER_SORTED,  /* other reductions */
    RG_SCATTER_AUTOMATIC,
} rg_gpu_scatter_schedule;

typedef struct rg_gpu_scatter_options {
    rg_reduction op;
    rg_gpu_scatter_schedule schedule; /* validators choose one, whatever the size of their data */
} rg_gpu_scatter_options;

void rg_scatter_on_gpu(rg_call *call, const rg_indexed_view *view, const rg_strided_array *values,
                       rg_gpu_scatter_options options);

/* For the kernels' descriptors. */
rg_validator rg_validate_scatter_in_order, rg_validate_sum_into_bins, rg_validate_sum_sorted;
rg_validator rg_validate_scatter_keys, rg_validate_assign_few, rg_validate_assign_claimed;
rg_validator rg_validate_reduce_few, rg_validate_reduce_atomically, rg_validate_reduce_linked,
    rg_validate_reduce_sorted;

#endif
