/* Parameters and element functions of the kernels that check, reduce and scan integer arrays. */
#ifndef RG_CL_PARAMS_SCAN_H
#define RG_CL_PARAMS_SCAN_H

#include "cl/common/checks.h"

typedef struct {
    rg_check check;
    i64 mode; /* an rg_check_mode */
    i64 count;
} rg_check_params;

typedef struct {
    i64 count;
    i64 chunk_length; /* the elements of one work-group or task */
    i64 step;         /* for rg_load_span_length */
} rg_scan_params;

/* The length of span i, where spans start `step` entries apart; for step 0, entry i itself. */
RG_INLINE i64 rg_load_span_length(rg_integers spans, i64 i, i64 step)
{
    return step == 0 ? rg_load_integer(spans, i)
                     : rg_load_integer(spans, i * step + 1) - rg_load_integer(spans, i * step);
}

/* Returns whether a sum of lengths, which saturates, fits `offsets`. Reports an error if not. */
RG_INLINE bool rg_check_sum(const rg_kernel_status *status, rg_integers offsets, u64 sum)
{
    if (sum > RG_I64_MAX)
        rg_report_error(status, RG_DEVICE_ERROR_OVERFLOW, 0, 0, RG_I64_MAX, 0);
    return sum <= RG_I64_MAX && rg_check_integer_fits(status, offsets, (i64)sum);
}

#endif
