/* exp and log from additions and multiplications alone, which every device rounds alike. */
#ifndef RG_CL_EXP_LOG_H
#define RG_CL_EXP_LOG_H

#include "cl/common/numeric.h"

#define RG_LN2 0.693147181F

/* e^x - 1 for |x| <= ln(2) / 2, by its Taylor series. */
RG_INLINE float rg_expm1_small(float x)
{
    const float tail =
        4.16666667e-2F + x * (8.33333333e-3F + x * (1.38888889e-3F + x * 1.984127e-4F));
    return x + x * x * (0.5F + x * (0.166666667F + x * tail));
}

/* e^x for x in [-80, 80], where the result is a normal number. */
RG_INLINE float rg_exp_in_range(float x)
{
    const i32 power = (i32)(x * 1.44269504F + 128.5F) - 128;
    /* ln(2) in two parts, of which the first has an exact product. */
    const float reduced = x - (float)power * 0.693359375F + (float)power * 2.12194440e-4F;
    return (1 + rg_expm1_small(reduced)) * as_float((u32)(power + 127) << 23);
}

/* e^x, with x clamped to that range. NaN counts as -80. */
RG_INLINE float rg_exp(float x)
{
    x = x > -80 ? x : -80;
    return rg_exp_in_range(x < 80 ? x : 80);
}

/* rg_exp(-|x|). It clamps the bits, which GCC vectorises in any loop. */
RG_INLINE float rg_exp_negative(float x)
{
    const u32 magnitude = as_uint(x) & 0x7fffffff, limit = 0x42a00000; /* 80 */
    return rg_exp_in_range(-as_float(magnitude < limit ? magnitude : limit));
}

/* ln(x) for a positive normal x: 2 atanh(s) with s = (m - 1) / (m + 1), by Newton's reciprocal. */
RG_INLINE float rg_log(float x)
{
    const u32 shifted = as_uint(x) + (0x3f800000 - 0x3f3504f3); /* m lies in [sqrt(1/2), sqrt(2)) */
    const float m = as_float((shifted & 0x7fffff) + 0x3f3504f3), d = m + 1;
    float inverse = 0.9853F - 0.2391F * d;
    inverse *= 2 - d * inverse;
    inverse *= 2 - d * inverse;
    const float s = (m - 1) * inverse, z = s * s;
    return (float)((i32)(shifted >> 23) - 127) * RG_LN2 +
           s * (2 + z * (0.666666667F + z * (0.4F + z * (0.285714286F + z * 0.222222222F))));
}

#endif
