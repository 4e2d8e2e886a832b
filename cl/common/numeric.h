/* Arithmetic on elements held as bits, giving the same bits on every device. */
#ifndef RG_CL_NUMERIC_H
#define RG_CL_NUMERIC_H

#include "cl/common/base.h"

#ifndef __OPENCL_C_VERSION__
#define RG_DEFINE_BIT_CAST(name, To, From)                                                         \
    RG_INLINE To name(From from)                                                                   \
    {                                                                                              \
        To to;                                                                                     \
        memcpy(&to, &from, sizeof to);                                                             \
        return to;                                                                                 \
    }
RG_DEFINE_BIT_CAST(as_float, float, u32)
RG_DEFINE_BIT_CAST(as_uint, u32, float)
RG_DEFINE_BIT_CAST(as_double, double, u64)
RG_DEFINE_BIT_CAST(as_ulong, u64, double)
#endif

RG_INLINE int rg_element_size(int dtype)
{
    switch (dtype) {
    case RG_BOOL:
    case RG_INT8:
    case RG_UINT8: return 1;
    case RG_INT32:
    case RG_UINT32:
    case RG_FLOAT32: return 4;
    case RG_INT64:
    case RG_UINT64:
    case RG_FLOAT64: return 8;
    default: return 2;
    }
}

RG_INLINE bool rg_is_float(int dtype)
{
    return dtype >= RG_FLOAT16;
}

RG_INLINE bool rg_is_signed(int dtype)
{
    return dtype >= RG_INT8 && dtype <= RG_INT64;
}

/* An integer element's value; a uint64 keeps its bits. */
RG_INLINE i64 rg_to_integer(u64 bits, int dtype)
{
    switch (dtype) {
    case RG_BOOL: return (u8)bits != 0;
    case RG_INT8: return (i8)bits;
    case RG_INT16: return (i16)bits;
    case RG_INT32: return rg_sign_extend(bits);
    default: return (i64)bits;
    }
}

/* The value of a float16, bfloat16 or float32. */
RG_INLINE float rg_to_float(u64 element, int dtype)
{
    const u32 bits = (u32)element;
    if (dtype != RG_FLOAT16)
        return as_float(dtype == RG_BFLOAT16 ? bits << 16 : bits);
    const u32 magnitude = bits & 0x7fff;
    const u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000U : 0x38000000U);
    const u32 subnormal = as_uint((float)(i32)magnitude * 0x1p-24F);
    return as_float((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000) << 16);
}

/* Rounds to nearest even. */
RG_INLINE u32 rg_from_float(float value, int dtype)
{
    const u32 bits = as_uint(value), magnitude = bits & 0x7fffffff;
    if (dtype == RG_BFLOAT16)
        return (magnitude > 0x7f800000 ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    if (dtype != RG_FLOAT16)
        return bits;
    const u32 normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* Adding 0.5 leaves multiples of 2^-24, the subnormal step, in the low bits. */
    const u32 subnormal = as_uint(as_float(magnitude) + 0.5F) - 0x3f000000;
    const u32 finite = magnitude < 0x38800000 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return (magnitude > 0x7f800000 ? 0x7e00 : finite) | (bits >> 16 & 0x8000);
}

#if RG_FP64
RG_INLINE double rg_to_double(u64 bits, int dtype)
{
    return dtype == RG_FLOAT64 ? as_double(bits) : (double)rg_to_float(bits, dtype);
}

/* Rounds once: for a 16-bit type, the intermediate float32 is rounded to odd. */
RG_INLINE u64 rg_from_double(double value, int dtype)
{
    if (dtype == RG_FLOAT64)
        return as_ulong(value);
    const float nearest = (float)value;
    if (dtype == RG_FLOAT32)
        return as_uint(nearest);
    const double magnitude = fabs(value), nearest_magnitude = fabs((double)nearest);
    const u32 rounded_to_odd =
        (as_uint(nearest) - (nearest_magnitude > magnitude)) | (nearest_magnitude != magnitude);
    return rg_from_float(as_float(rounded_to_odd), dtype);
}
#endif

/* The widest float that the device has, and any float element's value in it. */
#if RG_FP64
typedef double rg_widest_float;
#define rg_to_widest_float rg_to_double
#else
typedef float rg_widest_float;
#define rg_to_widest_float rg_to_float
#endif

/* Infinity's bits, which are also its key. */
RG_INLINE i64 rg_get_infinity_bits(int dtype)
{
    switch (dtype) {
    case RG_FLOAT16: return 0x7c00;
    case RG_BFLOAT16: return 0x7f80;
    case RG_FLOAT32: return 0x7f800000;
    default: return (i64)0x7ff << 52;
    }
}

/* NaN's key: just below that of minus infinity. */
RG_INLINE i64 rg_get_nan_key(int dtype)
{
    return -rg_get_infinity_bits(dtype) - 1;
}

/* An integer that orders as the float does, with -0.0 equal to 0.0. Comparing keys is exact even
 * where subnormals are flushed. Narrow types work in 32 bits, to fill vectors. */
RG_INLINE i64 rg_make_sort_key(u64 bits, int dtype)
{
    if (dtype == RG_FLOAT64) {
        const i64 magnitude = (i64)bits & RG_I64_MAX;
        return magnitude > rg_get_infinity_bits(dtype) ? rg_get_nan_key(dtype)
               : (i64)bits < 0                         ? -magnitude
                                                       : magnitude;
    }
    const i32 value = dtype == RG_FLOAT32 ? (i32)bits : (i16)bits;
    const i32 magnitude = value & (dtype == RG_FLOAT32 ? 0x7fffffff : 0x7fff);
    const i32 key = value < 0 ? -magnitude : magnitude;
    return magnitude > (i32)rg_get_infinity_bits(dtype) ? (i32)rg_get_nan_key(dtype) : key;
}

/* Runs CODE with `rg_key_type` as the narrowest type that holds the keys of `dtype`. */
#define RG_WITH_KEY_TYPE(dtype, CODE)                                                              \
    if ((dtype) == RG_FLOAT64) {                                                                   \
        typedef i64 rg_key_type;                                                                   \
        CODE                                                                                       \
    } else {                                                                                       \
        typedef i32 rg_key_type;                                                                   \
        CODE                                                                                       \
    }

RG_INLINE u64 rg_add(u64 a, u64 b, int dtype)
{
#if RG_FP64
    if (dtype == RG_FLOAT64)
        return as_ulong(as_double(a) + as_double(b));
#endif
    if (rg_is_float(dtype))
        return rg_from_float(rg_to_float(a, dtype) + rg_to_float(b, dtype), dtype);
    return dtype == RG_BOOL ? (u8)(a | b) != 0 : a + b;
}

/* Whether `b` replaces `a` as the minimum or maximum. The first NaN is kept, as is the first of
 * equal values. */
RG_INLINE bool rg_replaces_extreme(u64 a, u64 b, int op, int dtype)
{
    const bool is_max = op == RG_REDUCE_MAX;
    if (rg_is_float(dtype)) {
        /* NaN's key is the lowest, so a maximum is the minimum of the negated values. */
        const u64 sign_flip = is_max ? (u64)1 << (8 * rg_element_size(dtype) - 1) : 0;
        RG_WITH_KEY_TYPE(dtype, return (rg_key_type)rg_make_sort_key(b ^ sign_flip, dtype) <
                                       (rg_key_type)rg_make_sort_key(a ^ sign_flip, dtype);)
    }
    if (dtype == RG_UINT64)
        return is_max ? b > a : b < a;
    const i64 x = rg_to_integer(a, dtype), y = rg_to_integer(b, dtype);
    return is_max ? y > x : y < x;
}

/* One step of a sum, minimum or maximum; RG_REDUCE_LAST assigns. */
RG_INLINE u64 rg_combine(u64 a, u64 b, int op, int dtype)
{
    if (op == RG_REDUCE_LAST)
        return b;
    if (op == RG_REDUCE_SUM)
        return rg_add(a, b, dtype) & rg_low_bits(8 * (i64)rg_element_size(dtype));
    const u64 extreme = rg_replaces_extreme(a, b, op, dtype) ? b : a;
    return dtype == RG_BOOL ? (u8)extreme != 0 : extreme;
}

/* Runs CODE with `rg_op` as a constant: RG_REDUCE_MIN, RG_REDUCE_MAX, or else RG_REDUCE_SUM. */
#define RG_WITH_OP(op, CODE)                                                                       \
    if ((op) == RG_REDUCE_MIN) {                                                                   \
        const int rg_op = RG_REDUCE_MIN;                                                           \
        CODE                                                                                       \
    } else if ((op) == RG_REDUCE_MAX) {                                                            \
        const int rg_op = RG_REDUCE_MAX;                                                           \
        CODE                                                                                       \
    } else {                                                                                       \
        const int rg_op = RG_REDUCE_SUM;                                                           \
        CODE                                                                                       \
    }

/* a / b for a finite b >= 1, correctly rounded, in integers: OpenCL's division need not be. */
RG_INLINE float rg_long_divide(float a, float b)
{
    const u32 magnitude = as_uint(a) & 0x7fffffff;
    if (magnitude == 0 || magnitude >= 0x7f800000)
        return a;
    const u64 significand = magnitude < 0x800000 ? magnitude : (magnitude & 0x7fffff) | 0x800000;
    const int shift = rg_leading_zeros(significand) - 1;
    const u64 divisor = (as_uint(b) & 0x7fffff) | 0x800000;
    const u64 quotient = (significand << shift) / divisor;
    const u64 sticky_quotient = quotient << 1 | (quotient * divisor != significand << shift);
    /* The result is sticky_quotient * 2^scale, and keeps 24 bits, or fewer when it is subnormal. */
    const i64 scale = rg_max(magnitude >> 23, 1) - (i64)(as_uint(b) >> 23) - shift - 1;
    const i64 dropped_bits =
        rg_min(rg_max(40 - rg_leading_zeros(sticky_quotient), -149 - scale), 63);
    const u64 rounded =
        (sticky_quotient + rg_low_bits(dropped_bits - 1) + (sticky_quotient >> dropped_bits & 1)) >>
        dropped_bits;
    const u64 exponent = (u64)rg_max(scale + dropped_bits + 149, 0);
    return as_float((u32)((exponent << 23) + rounded) | (as_uint(a) & 0x80000000));
}

/* A float32 or float64 sum divided by `count`. */
RG_INLINE u64 rg_compute_mean(u64 sum, i64 count, int dtype)
{
#if RG_FP64
    if (dtype == RG_FLOAT64)
        return as_ulong(as_double(sum) / (double)count);
#endif
    const float total = rg_to_float(sum, dtype);
    return as_uint(RG_EXACT_DIVIDE ? total / (float)count : rg_long_divide(total, (float)count));
}

#endif
