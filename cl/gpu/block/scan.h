/* Exclusive prefix sums across a work-group, in radix-4 rounds. No barrier is in a loop, since
 * PoCL's build time grows steeply with those. */
#ifndef RG_CL_BLOCK_SCAN_H
#define RG_CL_BLOCK_SCAN_H

#include "cl/gpu/block/scratch.h"

/* The sum of four values `step` apart that end at `index`. */
#define RG_SUM_STEPS(values, index, step, ADD)                                                     \
    ADD(ADD((values)[index], (index) >= (step) ? (values)[(index) - (step)] : 0),                  \
        ADD((index) >= 2 * (step) ? (values)[(index)-2 * (step)] : 0,                              \
            (index) >= 3 * (step) ? (values)[(index)-3 * (step)] : 0))

#define RG_SCAN_ROUND(values, sum, step, ADD)                                                      \
    (values)[LOCAL_ID] = sum;                                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    sum = RG_SUM_STEPS(values, (int)LOCAL_ID, step, ADD)

/* Defines a function that returns the sum of `value` over the work-items before this one, and sets
 * `*total` to the sum over all. */
#define RG_DEFINE_BLOCK_SCAN(name, Type, ADD)                                                      \
    RG_INLINE Type name(__local rg_block_scratch *scratch, Type value, Type *total)                \
    {                                                                                              \
        __local Type *even = (__local Type *)scratch->halves[0];                                   \
        __local Type *odd = (__local Type *)scratch->halves[1];                                    \
        Type sum = value;                                                                          \
        RG_SCAN_ROUND(even, sum, 1, ADD);                                                          \
        RG_SCAN_ROUND(odd, sum, 4, ADD);                                                           \
        RG_SCAN_ROUND(even, sum, 16, ADD);                                                         \
        RG_SCAN_ROUND(odd, sum, 64, ADD);                                                          \
        *total = RG_SUM_STEPS(odd, GROUP_SIZE - 1, 64, ADD);                                       \
        return sum - value;                                                                        \
    }

RG_DEFINE_BLOCK_SCAN(rg_block_scan, uint, RG_ADD)
RG_DEFINE_BLOCK_SCAN(rg_block_scan_64, ulong, RG_ADD)
/* If the total saturates, the other results are unspecified. */
RG_DEFINE_BLOCK_SCAN(rg_block_scan_saturating, ulong, add_sat)

#endif
