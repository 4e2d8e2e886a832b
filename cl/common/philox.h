/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"). */
#ifndef RG_CL_PHILOX_H
#define RG_CL_PHILOX_H

#include "cl/common/base.h"

/* Replaces a counter with its four draws. */
RG_INLINE void rg_philox(u32 counter[4], u32 key0, u32 key1)
{
    RG_UNROLLED
    for (int round_index = 0; round_index < 10; round_index++) {
        const u64 first = (u64)0xD2511F53 * counter[0], second = (u64)0xCD9E8D57 * counter[2];
        counter[0] = (u32)(second >> 32) ^ counter[1] ^ key0;
        counter[1] = (u32)second;
        counter[2] = (u32)(first >> 32) ^ counter[3] ^ key1;
        counter[3] = (u32)first;
        key0 += 0x9E3779B9;
        key1 += 0xBB67AE85;
    }
}

/* The four draws of the counter (low, high). Each 64-bit number is split low half first. */
RG_INLINE void rg_generate_draws(u32 draws[4], u64 key, u64 low, u64 high)
{
    draws[0] = (u32)low;
    draws[1] = (u32)(low >> 32);
    draws[2] = (u32)high;
    draws[3] = (u32)(high >> 32);
    rg_philox(draws, (u32)key, (u32)(key >> 32));
}

#endif
