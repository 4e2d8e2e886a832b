/* What the kernels on packed batches share. A GPU kernel checks its offsets or lengths in the
 * launch that uses them, one for each work-item, so it must stay within its buffers whatever they
 * hold. */
#ifndef RG_CL_SEGMENTS_H
#define RG_CL_SEGMENTS_H

#include "cl/common/checks.h"
#include "cl/common/divide_64.h"

/* For an index of at least 0. */
RG_INLINE i64 rg_divide_index(i64 index, rg_divisor_64 divisor)
{
    return (i64)rg_divide_64((u64)index, divisor);
}

/* The segment that holds `position`; the first or the last for a position outside them all. */
RG_INLINE i64 rg_find_segment(rg_integers offsets, i64 segment_count, i64 position)
{
    return rg_lower_bound(offsets, 1, segment_count, position + 1) - 1;
}

/* The same, in few steps for a position in or soon after segment `previous`, unless that is -1. */
RG_INLINE i64 rg_seek_segment(rg_integers offsets, i64 segment_count, i64 previous, i64 position)
{
    return previous < 0
               ? rg_find_segment(offsets, segment_count, position)
               : rg_lower_bound_near(offsets, previous + 1, segment_count, position + 1) - 1;
}

/* ranges[index] to ranges[index + 1], or an empty range unless they are ordered within [0, limit].
 */
RG_INLINE rg_range rg_load_bounded_range(rg_integers ranges, i64 index, i64 limit)
{
    const i64 begin = rg_load_integer(ranges, index), end = rg_load_integer(ranges, index + 1);
    const bool is_valid = ((u64)begin <= (u64)end) & ((u64)end <= (u64)limit);
    const rg_range range = {is_valid ? begin : 0, is_valid ? end : 0};
    return range;
}

/* The first offset to the last, or an empty range if that is negative. */
RG_INLINE rg_range rg_load_batch_range(rg_integers offsets, i64 segment_count)
{
    const i64 begin = rg_load_integer(offsets, 0), end = rg_load_integer(offsets, segment_count);
    const bool is_valid = (begin >= 0) & (begin <= end);
    const rg_range range = {is_valid ? begin : 0, is_valid ? end : 0};
    return range;
}

#if RG_GPU_PROGRAM
/* This work-item's share of the check of `count` values, in a launch of at least as many. */
RG_INLINE void rg_check_own_value(const rg_kernel_status *status, int argument_index, i64 limit,
                                  i64 max_length, int mode, rg_integers values, i64 count)
{
    const rg_check check = {limit, max_length, 0};
    if ((i64)get_global_id(0) < count)
        rg_check_value(status, argument_index, &check, mode, values, (i64)get_global_id(0));
}
#endif

#endif
