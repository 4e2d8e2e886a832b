/* What an index means, for every gather and scatter. */
#ifndef RG_CL_INDEX_AXIS_H
#define RG_CL_INDEX_AXIS_H

#include "cl/common/integers.h"

/* An index selects one of `size` positions that are `stride` apart. */
typedef struct rg_index_axis {
    i64 size, stride;
    i32 dimension;   /* for error messages */
    i32 has_padding; /* a negative index is padding, and does not count from the end */
} rg_index_axis;

/* The position that `index` selects. It is in [0, size) unless `index` is padding or invalid. */
RG_INLINE i64 rg_wrap_index(rg_index_axis axis, i64 index)
{
    return index + ((axis.has_padding ? 0 : axis.size) & index >> 63);
}

RG_INLINE bool rg_is_invalid_index(rg_index_axis axis, i64 index)
{
    return axis.has_padding ? index >= axis.size
                            : (u64)rg_wrap_index(axis, index) >= (u64)axis.size;
}

RG_INLINE void rg_report_invalid_index(const rg_kernel_status *status, int argument_index,
                                       rg_index_axis axis, i64 i, i64 index)
{
    rg_report_argument_error(status, argument_index, RG_DEVICE_ERROR_INDEX, i, index, axis.size,
                             axis.dimension);
}

/* Sets `*position` to what indices[i] selects. Returns false for padding, and for an invalid
 * index, which it reports. */
RG_INLINE bool rg_load_position(const rg_kernel_status *status, rg_index_axis axis,
                                rg_integers indices, i64 i, i64 *position)
{
    const i64 index = *position = rg_load_integer(indices, i);
    if (__builtin_expect((u64)index < (u64)axis.size, 1))
        return true;
    *position = rg_wrap_index(axis, index);
    if ((u64)*position < (u64)axis.size)
        return true;
    if (rg_is_invalid_index(axis, index))
        rg_report_invalid_index(status, 0, axis, i, index);
    return false;
}

/* The offset of indices[i] with no check, for prefetching or for indices that have been checked. */
RG_INLINE i64 rg_load_unchecked_offset(rg_index_axis axis, rg_integers indices, i64 i)
{
    return (i64)((u64)rg_wrap_index(axis, rg_load_integer(indices, i)) * (u64)axis.stride);
}

#endif
