/* Parameters of the kernel that chooses ranges; see rg_range_selection. */
#ifndef RG_CL_PARAMS_SELECT_RANGES_H
#define RG_CL_PARAMS_SELECT_RANGES_H

#include "cl/common/base.h"

enum { RG_RANGES_ARGUMENT_OFFSETS, RG_RANGES_ARGUMENT_WHICH };

typedef struct {
    i64 sequence_count, row_count;
    i64 offset_stride, offset_dtype; /* the stride is in elements */
    i64 start_stride, stop_stride;   /* 0 if all ranges have one bound */
    i64 step, first, base, scale;
} select_ranges_params;

#endif
