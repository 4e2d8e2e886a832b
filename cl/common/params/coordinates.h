/* Parameters and element functions of the kernels that convert between indices and coordinates. */
#ifndef RG_CL_PARAMS_COORDINATES_H
#define RG_CL_PARAMS_COORDINATES_H

#include "cl/common/divide_64.h"
#include "cl/common/integers.h"

/* Kernel arguments are limited to 1,024 bytes, so a shape of more leaves takes several launches. */
#define RG_UNRAVEL_MAX_LEAVES 16
#define RG_RAVEL_MAX_LEAVES 64
/* The GPU kernel reads further strides from a table. */
#define RG_RAVEL_INLINE_LEAVES 8

typedef struct rg_leaf_divisors {
    rg_divisor_64 stride, extent; /* the stride's magnitude */
} rg_leaf_divisors;

typedef struct {
    i64 index_count;
    u32 leaf_count, row_length; /* this launch's columns, and all of the output's */
    u64 negative_strides;       /* bit j: stride j is negative */
    rg_leaf_divisors leaves[RG_UNRAVEL_MAX_LEAVES];
} rg_unravel_params;

typedef struct {
    i64 row_count, leaf_count;
    u64 safe_magnitude; /* coordinates of smaller magnitude cannot overflow the output */
    i64 strides[RG_RAVEL_MAX_LEAVES];
} rg_ravel_params;

/* floor(index / stride) modulo the extent. */
RG_INLINE i64 rg_compute_coordinate(i64 index, rg_leaf_divisors leaf, bool has_negative_stride)
{
    const i64 quotient = rg_floor_divide(index, leaf.stride);
    /* floor(n / -d) = -ceil(n / d), negated after the modulo so that it cannot overflow. */
    const bool rounds_up = has_negative_stride && (u64)quotient * leaf.stride.value != (u64)index;
    const i64 coordinate = rg_floor_modulo(quotient + rounds_up, leaf.extent);
    return has_negative_stride && coordinate ? (i64)leaf.extent.value - coordinate : coordinate;
}

/* For a dividend below 2^31, the multiplier's upper half, rounded up, is exact. */
typedef struct rg_divisor_31 {
    u32 value, multiplier, shift;
} rg_divisor_31;

RG_INLINE rg_divisor_31 rg_narrow_divisor(rg_divisor_64 divisor)
{
    const bool fits = divisor.shift < 32;
    const rg_divisor_31 narrowed = {(u32)divisor.value,
                                    fits ? (u32)((divisor.multiplier - 1) >> 32) + 1 : 0,
                                    fits ? (u32)divisor.shift : 0};
    return narrowed;
}

RG_INLINE u32 rg_divide_31(u32 dividend, rg_divisor_31 divisor)
{
    return (u32)((u64)(dividend << 1) * divisor.multiplier >> 32) >> divisor.shift;
}

/* rg_compute_coordinate for an index below 2^31 and a positive stride. */
RG_INLINE u32 rg_compute_coordinate_31(u32 index, rg_divisor_31 stride, rg_divisor_31 extent)
{
    const u32 quotient = rg_divide_31(index, stride);
    return quotient - rg_divide_31(quotient, extent) * extent.value;
}

/* Bits that bound the magnitude of a coordinate, to be combined with OR. */
RG_INLINE u64 rg_get_magnitude_bits(i64 coordinate)
{
    return (u64)(coordinate < 0 ? ~coordinate : coordinate);
}

/* sum + coordinate * stride. An overflow of int64 is an error in `row`. */
RG_INLINE i64 rg_add_checked_product(const rg_kernel_status *status, i64 row, i64 sum,
                                     i64 coordinate, i64 stride)
{
    const i64 product = (i64)((u64)coordinate * (u64)stride),
              result = (i64)((u64)sum + (u64)product);
    const u64 high = rg_mul_hi(coordinate, stride) - (coordinate < 0 ? (u64)stride : 0) -
                     (stride < 0 ? (u64)coordinate : 0);
    if (high != (product < 0 ? ~(u64)0 : 0) || ((sum ^ result) & (product ^ result)) < 0)
        rg_report_error(status, RG_DEVICE_ERROR_OVERFLOW, row, 0, RG_I64_MAX, 0);
    return result;
}

RG_INLINE void rg_store_checked_index(const rg_kernel_status *status, rg_integers indices, i64 row,
                                      i64 index)
{
    if (indices.is_int32 && index != rg_sign_extend(index))
        rg_report_error(status, RG_DEVICE_ERROR_INT32_RANGE, row, index, RG_I32_MAX, 0);
    rg_store_integer(indices, row, index);
}

#endif
