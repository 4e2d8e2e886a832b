/* Division of a 32-bit index by a divisor that the host knows, without a divide instruction. */
#ifndef RG_CL_DIVIDE_H
#define RG_CL_DIVIDE_H

#include "cl/common/base.h"

typedef struct rg_divisor_32 {
    u32 value;
    u32 multiplier; /* (2^32 - 1) / value, which underestimates a quotient by at most 1 */
} rg_divisor_32;

/* For a value of at least 1. */
RG_INLINE rg_divisor_32 rg_make_divisor_32(u32 value)
{
    const rg_divisor_32 divisor = {value, 0xffffffffU / value};
    return divisor;
}

RG_INLINE u32 rg_divide_32(u32 index, rg_divisor_32 divisor)
{
    const u32 quotient = (u32)((u64)index * divisor.multiplier >> 32);
    return quotient + (index - quotient * divisor.value >= divisor.value);
}

#endif
