/* Parameters and checks of the kernels that group keys. A slot is an index of the `order` output.
 */
#ifndef RG_CL_PARAMS_GROUP_KEYS_H
#define RG_CL_PARAMS_GROUP_KEYS_H

#include "cl/common/divide.h"
#include "cl/common/integers.h"

typedef struct {
    i64 key_count, keys_per_row;
    i64 group_count, multiple_of;
    i64 slot_count;
    i64 tile_count;
    rg_divisor_32 group_divisor; /* GPU tiles: group_count, at least 1 */
} rg_group_params;

/* The group of key i, or -1 if it is dropped. A key of group_count or more is an error. */
RG_INLINE i64 rg_load_group(const rg_kernel_status *status, rg_integers keys, i64 i,
                            i64 group_count)
{
    const i64 key = rg_load_integer(keys, i);
    if (key >= group_count)
        rg_report_error(status, RG_DEVICE_ERROR_INDEX, i, key, group_count, 0);
    return (u64)key < (u64)group_count ? key : -1;
}

RG_INLINE i64 rg_pad_group_size(i64 size, i64 multiple_of)
{
    return multiple_of == 1 ? size : rg_ceil_div(size, multiple_of) * multiple_of;
}

#endif
