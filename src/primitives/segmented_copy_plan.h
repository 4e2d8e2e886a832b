/* One launch of the segmented copy, for the files that plan one. */
#ifndef RG_PRIMITIVES_SEGMENTED_COPY_PLAN_H
#define RG_PRIMITIVES_SEGMENTED_COPY_PLAN_H

#include "cl/common/params/segmented_copy.h"
#include "primitives/segmented_copy.h"

typedef struct rg_copy_plan {
    const rg_segmented_copy *copy;
    rg_segmented_copy_params params;
    bool is_by_element;
    rg_address output, count, offsets, ranges, column_offsets;
    rg_address sources[RG_MAX_SOURCE_BUFFERS];
} rg_copy_plan;

/* Binds the outputs, and plans for a row-major source with the type and rows of `source`, whose
 * first `leading_rank` dimensions count rows. */
void rg_plan_copy_output(rg_call *call, rg_copy_plan *plan, const rg_segmented_copy *copy,
                         const rg_tensor *source, int leading_rank);
void rg_launch_copy_plan(rg_call *call, rg_copy_plan *plan);

/* In segmented_copy_validation.c. */
rg_validator rg_validate_padded_copy, rg_validate_packed_copy, rg_validate_list_copy,
    rg_validate_element_copy, rg_validate_cpu_copy;

#endif
