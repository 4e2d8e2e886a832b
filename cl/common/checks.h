/* What makes lengths, indices, offsets and slices valid. Kernels that check their own inputs use
 * these too, so that every path gives the same message. */
#ifndef RG_CL_CHECKS_H
#define RG_CL_CHECKS_H

#include "cl/common/integers.h"

enum rg_check_mode {
    RG_CHECK_LENGTHS, /* each in [0, limit] */
    RG_CHECK_INDICES, /* each in [-limit, limit) */
    RG_CHECK_OFFSETS, /* each in [0, limit], and 0 to max_length above its predecessor */
    RG_CHECK_SLICES,  /* the same, within each pair */
    RG_CHECK_MODE_COUNT,
};

typedef struct rg_check {
    i64 limit, max_length;
    i64 dimension; /* that the indices index */
} rg_check;

/* The index of the element that element i > 0 is compared with; i if there is none. */
RG_INLINE i64 rg_get_predecessor_index(i64 i, int mode)
{
    return mode == RG_CHECK_SLICES ? i & ~(i64)1 : mode == RG_CHECK_OFFSETS ? i - 1 : i;
}

/* `predecessor` is `value` itself where there is none. */
RG_INLINE bool rg_is_invalid_value(const rg_check *check, int mode, i64 predecessor, i64 value)
{
    if (mode == RG_CHECK_INDICES)
        return (value < -check->limit) | (value >= check->limit);
    return (value < 0) | (value > check->limit) |
           ((u64)value - (u64)predecessor > (u64)check->max_length);
}

/* Returns whether `value`, element i of its array, is valid, and reports it if not. */
RG_INLINE bool rg_check_loaded_value(const rg_kernel_status *status, int argument_index,
                                     const rg_check *check, int mode, i64 predecessor, i64 value,
                                     i64 i)
{
    if (!rg_is_invalid_value(check, mode, predecessor, value))
        return true;
    const bool is_out_of_range = value < 0 || value > check->limit;
    if (mode == RG_CHECK_INDICES)
        rg_report_argument_error(status, argument_index, RG_DEVICE_ERROR_INDEX, i, value,
                                 check->limit, check->dimension);
    else if (is_out_of_range)
        rg_report_argument_error(status, argument_index,
                                 mode == RG_CHECK_SLICES ? RG_DEVICE_ERROR_POSITION
                                 : value < 0             ? RG_DEVICE_ERROR_NEGATIVE
                                                         : RG_DEVICE_ERROR_ABOVE_LIMIT,
                                 i, value, check->limit, 0);
    else if (value < predecessor)
        rg_report_argument_error(status, argument_index, RG_DEVICE_ERROR_DECREASING, i, value,
                                 predecessor, 0);
    else if (predecessor >= 0) /* a negative predecessor is reported for itself */
        rg_report_argument_error(status, argument_index, RG_DEVICE_ERROR_TOO_LONG,
                                 mode == RG_CHECK_SLICES ? i / 2 : i - 1, value - predecessor,
                                 check->max_length, 0);
    return false;
}

RG_INLINE bool rg_check_value(const rg_kernel_status *status, int argument_index,
                              const rg_check *check, int mode, rg_integers values, i64 i)
{
    const i64 predecessor = rg_load_integer(values, rg_max(rg_get_predecessor_index(i, mode), 0));
    return rg_check_loaded_value(status, argument_index, check, mode, predecessor,
                                 rg_load_integer(values, i), i);
}

#endif
