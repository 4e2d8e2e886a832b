/* Integer reductions across a work-group, in two radix-16 rounds. All work-items get the result. */
#ifndef RG_CL_BLOCK_REDUCE_H
#define RG_CL_BLOCK_REDUCE_H

#include "cl/gpu/block/scratch.h"

#define RG_PARTIAL_COUNT (GROUP_SIZE < 16 ? GROUP_SIZE : 16)

#define RG_DEFINE_BLOCK_REDUCE(name, Type, COMBINE)                                                \
    RG_INLINE Type name(__local rg_block_scratch *scratch, Type value)                             \
    {                                                                                              \
        __local Type *values = (__local Type *)scratch->halves[0];                                 \
        __local Type *partials = (__local Type *)scratch->halves[1];                               \
        values[LOCAL_ID] = value;                                                                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (LOCAL_ID < RG_PARTIAL_COUNT) {                                                         \
            for (uint i = 1; i < GROUP_SIZE / RG_PARTIAL_COUNT; i++)                               \
                value = COMBINE(value, values[LOCAL_ID + i * RG_PARTIAL_COUNT]);                   \
            partials[LOCAL_ID] = value;                                                            \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        Type result = partials[0];                                                                 \
        for (uint i = 1; i < RG_PARTIAL_COUNT; i++)                                                \
            result = COMBINE(result, partials[i]);                                                 \
        return result;                                                                             \
    }

RG_DEFINE_BLOCK_REDUCE(rg_block_sum, uint, RG_ADD)
RG_DEFINE_BLOCK_REDUCE(rg_block_sum_64, ulong, RG_ADD)
RG_DEFINE_BLOCK_REDUCE(rg_block_sum_saturating, ulong, add_sat)
RG_DEFINE_BLOCK_REDUCE(rg_block_or, uint, RG_BITWISE_OR)
RG_DEFINE_BLOCK_REDUCE(rg_block_max, uint, max)
RG_DEFINE_BLOCK_REDUCE(rg_block_max_64, ulong, max)

#endif
