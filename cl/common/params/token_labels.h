/* Parameters and element functions of the kernels that label the tokens of packed rows. */
#ifndef RG_CL_PARAMS_TOKEN_LABELS_H
#define RG_CL_PARAMS_TOKEN_LABELS_H

#include "cl/common/integers.h"
#include "cl/common/numeric.h"

typedef struct {
    i64 sequence_count, element_count;
    i64 ignore_index;
    i64 value_stride; /* in elements */
    i64 value_dtype;
} rg_label_params;

/* The first position of a sequence whose label is its token. Padding has no such position. */
RG_INLINE i64 rg_get_first_labelled_position(i64 segment_id)
{
    return segment_id < 0 ? RG_I64_MAX : 1;
}

/* Token i as int64. */
RG_INLINE i64 rg_load_label(const rg_kernel_status *status, const GLOBAL u8 *values, i64 i,
                            i64 stride, int dtype)
{
    const i64 label = rg_to_integer(rg_load(values, i * stride, rg_element_size(dtype)), dtype);
    if (dtype == RG_UINT64 && label < 0)
        rg_report_error(status, RG_DEVICE_ERROR_CAST, i, label, RG_INT64, RG_UINT64);
    return label;
}

#endif
