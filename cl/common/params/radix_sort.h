/* Parameters and element functions of the radix sort. A pass counts the digits in each tile of the
 * keys, scans the counts, and moves the keys. */
#ifndef RG_CL_PARAMS_RADIX_SORT_H
#define RG_CL_PARAMS_RADIX_SORT_H

#include "cl/common/integers.h"

typedef struct {
    u64 bias, flip; /* see rg_sort_keys */
    i64 key_count, tile_count;
    i32 shift, bit_count; /* of this pass's digit */
    i32 is_scanned;       /* GPU: scan_digit_counts runs between the other two kernels */
    i32 unused;
} rg_sort_params;

RG_INLINE u64 rg_get_sort_digit(const rg_sort_params *params, i64 key)
{
    return (((u64)key - params->bias) ^ params->flip) >> params->shift &
           ~(u64)0 >> (64 - params->bit_count);
}

#endif
