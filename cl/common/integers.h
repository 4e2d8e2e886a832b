/* Arrays of offsets, lengths, indices and counts, which kernels see as int32 or int64. The type is
 * a run-time flag, uniform across a launch, so that it does not multiply the programs to build. */
#ifndef RG_CL_INTEGERS_H
#define RG_CL_INTEGERS_H

#include "cl/common/device_error.h"

typedef struct rg_integers {
    GLOBAL u8 *data; /* null for an optional buffer that is absent */
    bool is_int32;
} rg_integers;

/* Runs CODE with the type of `array` constant, for loops too long for a compiler to unswitch. */
#define RG_WITH_INTEGER_TYPE(array, CODE)                                                          \
    if ((array).is_int32) {                                                                        \
        (array).is_int32 = true;                                                                   \
        CODE                                                                                       \
    } else {                                                                                       \
        (array).is_int32 = false;                                                                  \
        CODE                                                                                       \
    }

RG_INLINE i64 rg_load_integer(rg_integers array, i64 i)
{
    return array.is_int32 ? rg_sign_extend(((GLOBAL i32 *)array.data)[i])
                          : ((GLOBAL i64 *)array.data)[i];
}

/* For a value that is known to fit. */
RG_INLINE void rg_store_integer(rg_integers array, i64 i, i64 value)
{
    rg_store(array.data, i, array.is_int32 ? 4 : 8, (u64)value);
}

/* Whether the type of `array` holds a non-negative value. Reports an error if not. */
RG_INLINE bool rg_check_integer_fits(const rg_kernel_status *status, rg_integers array, i64 value)
{
    if (!array.is_int32 || value <= RG_I32_MAX)
        return true;
    rg_report_error(status, RG_DEVICE_ERROR_INT32_RANGE, 0, value, RG_I32_MAX, 0);
    return false;
}

RG_INLINE void rg_store_checked_integer(const rg_kernel_status *status, rg_integers array, i64 i,
                                        i64 value)
{
    if (rg_check_integer_fits(status, array, value))
        rg_store_integer(array, i, value);
}

/* For a result of `total` rows: writes the optional `count`, and returns whether the rows fit.
 * Too small a capacity is an error. A negative capacity asks for the count alone. */
RG_INLINE bool rg_write_count(const rg_kernel_status *status, rg_integers count, i64 total,
                              i64 capacity)
{
    if (status->is_first && count.data)
        rg_store_checked_integer(status, count, 0, total);
    if (status->is_first && capacity >= 0 && total > capacity)
        rg_report_error(status, RG_DEVICE_ERROR_CAPACITY, 0, total, capacity, 0);
    return total <= capacity;
}

/* The first i in [low, high) with sorted[i] >= value, or `high`. */
RG_INLINE i64 rg_lower_bound(rg_integers sorted, i64 low, i64 high, i64 value)
{
    for (i64 count = high - low; count > 0;) {
        const i64 step = count / 2;
        const bool above = rg_load_integer(sorted, low + step) < value;
        low += above ? count - step : 0;
        count = step;
    }
    return low;
}

/* rg_lower_bound, in fewer steps when the result is near `low`. */
RG_INLINE i64 rg_lower_bound_near(rg_integers sorted, i64 low, i64 high, i64 value)
{
    i64 distance = 1;
    for (; distance <= high - low && rg_load_integer(sorted, low + distance - 1) < value;
         distance *= 8)
        low += distance;
    return rg_lower_bound(sorted, low, rg_min(low + distance - 1, high), value);
}

typedef struct rg_range {
    i64 begin, end;
} rg_range;

/* The sequences that hold an element of [begin, end), and the empty ones among them. Partitioning
 * work by elements and searching for their sequences keeps it balanced whatever the lengths are. */
RG_INLINE rg_range rg_find_segment_range(rg_integers offsets, i64 batch, i64 begin, i64 end)
{
    rg_range range;
    range.begin = rg_lower_bound(offsets, 1, batch + 1, begin + 1) - 1;
    range.end = begin < end ? rg_lower_bound_near(offsets, range.begin, batch, end) : range.begin;
    return range;
}

#endif
