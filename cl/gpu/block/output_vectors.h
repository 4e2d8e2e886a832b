/* Divides an output of any alignment into aligned 16-byte vectors. Each work-item writes
 * RG_GPU_OUTPUT_VECTOR_COUNT of them, at ascending offsets, and neighbours take neighbours. */
#ifndef RG_CL_BLOCK_OUTPUT_VECTORS_H
#define RG_CL_BLOCK_OUTPUT_VECTORS_H

#include "cl/common/tuning.h"
#include "cl/gpu/kernel.h"

/* The byte offset of this work-item's vector k. The output's first vector may start below 0. */
RG_INLINE long rg_get_vector_offset(const __global uchar *output, uint k)
{
    return (long)GROUP_ID * (16 * RG_GPU_OUTPUT_VECTOR_COUNT * GROUP_SIZE) +
           (int)(16 * (k * GROUP_SIZE + LOCAL_ID) - (uint)(size_t)output % 16);
}

RG_INLINE uint4 rg_make_vector(ulong low, ulong high)
{
    return (uint4)((uint)low, (uint)(low >> 32), (uint)high, (uint)(high >> 32));
}

RG_INLINE void rg_store_vector(__global uchar *output, long offset, uint4 vector)
{
    *(__global uint4 *)(output + offset) = vector;
}

/* Stores the bytes of a vector that lie within an output of `byte_count` bytes. */
RG_INLINE void rg_store_clipped_vector(__global uchar *output, long byte_count, long offset,
                                       ulong low, ulong high)
{
    if (offset >= 0 && offset + 16 <= byte_count) {
        rg_store_vector(output, offset, rg_make_vector(low, high));
        return;
    }
    for (long i = rg_max(-offset, 0); i < rg_min(byte_count - offset, 16); i++)
        output[offset + i] = (uchar)((i < 8 ? low : high) >> 8 * (i & 7));
}

#endif
