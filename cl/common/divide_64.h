/* Division of a 64-bit integer by a divisor that the host knows, without a divide instruction. */
#ifndef RG_CL_DIVIDE_64_H
#define RG_CL_DIVIDE_64_H

#include "cl/common/base.h"

/* With shift = ceil(log2 value) and multiplier = ceil(2^(63 + shift) / value), n / value equals
 * n * multiplier >> (63 + shift) for every n below 2^63 (Granlund and Montgomery). */
typedef struct rg_divisor_64 {
    u64 value, multiplier;
    i64 shift;
} rg_divisor_64;

#ifndef __OPENCL_C_VERSION__
/* For a value of 1 to 2^63. */
static inline rg_divisor_64 rg_make_divisor_64(u64 value)
{
    rg_divisor_64 divisor = {value, 0, value > 1 ? 64 - rg_leading_zeros(value - 1) : 0};
    /* Long division, by as many bits at a time as the remainder can be shifted. */
    const int step_bits = divisor.shift > 0 ? 64 - (int)divisor.shift : 63;
    u64 remainder = 1;
    for (i64 remaining_bits = 63 + divisor.shift; remaining_bits > 0; remaining_bits -= step_bits) {
        const i64 bits = rg_min(remaining_bits, step_bits);
        divisor.multiplier = (divisor.multiplier << bits) + (remainder << bits) / value;
        remainder = (remainder << bits) % value;
    }
    divisor.multiplier += remainder != 0;
    return divisor;
}
#endif

/* For a dividend below 2^63. */
RG_INLINE u64 rg_divide_64(u64 dividend, rg_divisor_64 divisor)
{
    return rg_mul_hi(dividend << 1, divisor.multiplier) >> divisor.shift;
}

RG_INLINE i64 rg_floor_divide(i64 dividend, rg_divisor_64 divisor)
{
    const u64 sign = dividend < 0 ? ~(u64)0 : 0; /* floor(n / d) = ~(~n / d) */
    return (i64)(sign ^ rg_divide_64((u64)dividend ^ sign, divisor));
}

RG_INLINE i64 rg_floor_modulo(i64 dividend, rg_divisor_64 divisor)
{
    return (i64)((u64)dividend - (u64)rg_floor_divide(dividend, divisor) * divisor.value);
}

#endif
