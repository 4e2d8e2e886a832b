/* The arithmetic of reducing scatters and of weighted sums of rows. An accumulator is the bits of
 * a running result. Sums of 16-bit floats run in float32, and are rounded once at the end. */
#ifndef RG_CL_ACCUMULATOR_H
#define RG_CL_ACCUMULATOR_H

#include "cl/common/numeric.h"

RG_INLINE bool rg_has_wide_accumulator(int op, int dtype)
{
    return op == RG_REDUCE_SUM && (dtype == RG_FLOAT16 || dtype == RG_BFLOAT16);
}

/* The size in bytes of the accumulator of a sum. */
RG_INLINE int rg_get_sum_size(int dtype)
{
    return rg_has_wide_accumulator(RG_REDUCE_SUM, dtype) ? 4 : rg_element_size(dtype);
}

RG_INLINE u64 rg_begin_accumulator(u64 element, int op, int dtype)
{
    return rg_has_wide_accumulator(op, dtype) ? as_uint(rg_to_float(element, dtype)) : element;
}

RG_INLINE u64 rg_accumulate(u64 accumulator, u64 element, int op, int dtype)
{
    return rg_has_wide_accumulator(op, dtype)
               ? rg_add(accumulator, rg_begin_accumulator(element, op, dtype), RG_FLOAT32)
               : rg_combine(accumulator, element, op, dtype);
}

RG_INLINE u64 rg_end_accumulator(u64 accumulator, int op, int dtype)
{
    return rg_has_wide_accumulator(op, dtype) ? rg_from_float(as_float((u32)accumulator), dtype)
                                              : accumulator;
}

/* weights[i], of the float type `weight_type`, as an accumulator for sums of `dtype`. */
RG_INLINE u64 rg_load_weight(const GLOBAL u8 *weights, i64 i, int weight_type, int dtype)
{
    const u64 bits = rg_load(weights, i, rg_element_size(weight_type));
#if RG_FP64
    if (dtype == RG_FLOAT64)
        return as_ulong(rg_to_double(bits, weight_type));
#endif
    return as_uint(rg_to_float(bits, weight_type));
}

/* sum + weight * element. The product is rounded before it is added. */
RG_INLINE u64 rg_accumulate_weighted(u64 sum, u64 weight, u64 element, int dtype)
{
#if RG_FP64
    if (dtype == RG_FLOAT64)
        return as_ulong(as_double(sum) + as_double(weight) * as_double(element));
#endif
    return as_uint(as_float((u32)sum) + as_float((u32)weight) * rg_to_float(element, dtype));
}

#endif
