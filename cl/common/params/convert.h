/* Parameters and error reporting of the conversion kernels. */
#ifndef RG_CL_PARAMS_CONVERT_H
#define RG_CL_PARAMS_CONVERT_H

#include "cl/common/convert.h"
#include "cl/common/device_error.h"
#include "cl/common/params/index_map.h"

typedef struct {
    i32 target_type;
    i32 error_kind;      /* for an element that does not fit */
    rg_vector_plan plan; /* GPU kernel only */
} rg_convert_params;

/* clang-format off */
#define RG_EACH_TARGET_TYPE(DO)                                                                    \
    DO(RG_BOOL) DO(RG_INT8) DO(RG_INT16) DO(RG_INT32) DO(RG_INT64) DO(RG_UINT8) DO(RG_UINT16)      \
    DO(RG_UINT32) DO(RG_UINT64) DO(RG_FLOAT16) DO(RG_BFLOAT16) DO(RG_FLOAT32) DO(RG_FLOAT64)
/* clang-format on */

/* rg_convert for any element: one that does not fit sets `*is_invalid`. */
RG_INLINE u64 rg_convert_checked(u64 bits, int source_type, int target_type, u32 *is_invalid)
{
    const bool fits = rg_is_convertible(bits, source_type, target_type);
    *is_invalid |= !fits;
    return rg_convert(fits || !rg_is_float(source_type) ? bits : 0, source_type, target_type);
}

/* Reports the first element of source[begin, end) that does not fit, if there is one. */
RG_INLINE void rg_report_unconvertible(const rg_kernel_status *status,
                                       const rg_convert_params *params, const GLOBAL u8 *source,
                                       int source_type, i64 begin, i64 end)
{
    for (i64 i = begin; i < end; i++) {
        const u64 bits = rg_load(source, i, rg_element_size(source_type));
        if (!rg_is_convertible(bits, source_type, params->target_type))
            rg_report_error(status, params->error_kind, i, (i64)bits, params->target_type,
                            source_type);
    }
}

#endif
