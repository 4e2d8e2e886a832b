/* Conversion of one element between types. */
#ifndef RG_CL_COMMON_CONVERT_H
#define RG_CL_COMMON_CONVERT_H

#include "cl/common/numeric.h"

/* The largest value of an integer type. */
RG_INLINE u64 rg_get_max_integer(int dtype)
{
    return rg_low_bits(8 * (i64)rg_element_size(dtype) - rg_is_signed(dtype));
}

/* Whether an element of `source_type` is in the range of `target_type`. */
RG_INLINE bool rg_is_convertible(u64 bits, int source_type, int target_type)
{
    if (target_type == RG_BOOL || rg_is_float(target_type))
        return true;
    const u64 max_value = rg_get_max_integer(target_type);
    if (!rg_is_float(source_type)) {
        const u64 value = (u64)rg_to_integer(bits, source_type);
        if (rg_is_signed(source_type) && rg_is_signed(target_type))
            return value + max_value + 1 <= 2 * max_value + 1;
        return value <= (rg_is_signed(source_type) ? max_value & RG_I64_MAX : max_value);
    }
    /* upper_bound is a power of two, and so exact; min_value - 1 may round to min_value. */
    const float upper_bound = (float)((max_value >> 1) + 1) * 2,
                min_value = rg_is_signed(target_type) ? -upper_bound : 0;
#if RG_FP64
    if (source_type == RG_FLOAT64) {
        const double value = as_double(bits);
        return (value < upper_bound) & ((value >= min_value) | (value > (double)min_value - 1));
    }
#endif
    const float value = rg_to_float(bits, source_type);
    return (value < upper_bound) & ((value >= min_value) | (value > min_value - 1));
}

/* Rounds once: the bits that an intermediate type would drop become a sticky bit. That type is
 * float32 for bfloat16, and on some drivers float64 for float32. Float16 overflows before either
 * rounds. */
RG_INLINE u64 rg_integer_to_float(i64 value, int source_type, int target_type)
{
    /* Processors have vector conversions from int32, and often none from int64. */
    const bool fits_int32 = rg_element_size(source_type) < 4 || source_type == RG_INT32;
#if RG_FP64
    if (target_type == RG_FLOAT64 && fits_int32)
        return as_ulong((double)(i32)value);
    if (target_type == RG_FLOAT64)
        return as_ulong(source_type == RG_UINT64 ? (double)(u64)value : (double)value);
#endif
    const int kept_bits = target_type == RG_BFLOAT16  ? 24
                          : target_type == RG_FLOAT32 ? (RG_NATIVE ? 64 : 32)
                                                      : 64;
    if (8 * rg_element_size(source_type) <= kept_bits && fits_int32)
        return rg_from_float((float)(i32)value, target_type);
    if (8 * rg_element_size(source_type) <= kept_bits)
        return rg_from_float(source_type == RG_UINT64 ? (float)(u64)value : (float)value,
                             target_type);
    const bool is_negative = source_type != RG_UINT64 && value < 0;
    const u64 magnitude = is_negative ? -(u64)value : (u64)value;
    const u64 dropped_mask =
        rg_low_bits(rg_max(64 - kept_bits - rg_leading_zeros(magnitude | 1), 0));
    const float rounded_to_odd =
        (float)((magnitude | ((magnitude & dropped_mask) + dropped_mask)) & ~dropped_mask);
    return rg_from_float(is_negative ? -rounded_to_odd : rounded_to_odd, target_type);
}

#define RG_TRUNCATE(value, target_type)                                                            \
    ((target_type) == RG_UINT64                                ? (u64)(value)                      \
     : (target_type) == RG_INT64 || (target_type) == RG_UINT32 ? (u64)(i64)(value)                 \
                                                               : (u64)(i32)(value))

/* For an element that rg_is_convertible accepts. */
RG_INLINE u64 rg_convert(u64 bits, int source_type, int target_type)
{
    if (!rg_is_float(source_type)) {
        const i64 value = rg_to_integer(bits, source_type);
        return rg_is_float(target_type) ? rg_integer_to_float(value, source_type, target_type)
               : target_type == RG_BOOL ? value != 0
                                        : (u64)value;
    }
    if (target_type == RG_BOOL)
        return (bits & rg_low_bits(8 * (i64)rg_element_size(source_type) - 1)) != 0;
#if RG_FP64
    if (source_type == RG_FLOAT64 || target_type == RG_FLOAT64) {
        const double value = rg_to_double(bits, source_type);
        return rg_is_float(target_type) ? rg_from_double(value, target_type)
                                        : RG_TRUNCATE(value, target_type);
    }
#endif
    const float value = rg_to_float(bits, source_type);
    return rg_is_float(target_type) ? rg_from_float(value, target_type)
                                    : RG_TRUNCATE(value, target_type);
}

#endif
