/* Local memory for block scans and reductions, which all work-items of a group must reach together.
 * Each writes half 0 first and reads half 1 last, so consecutive ones need no barrier between. */
#ifndef RG_CL_BLOCK_SCRATCH_H
#define RG_CL_BLOCK_SCRATCH_H

#include "cl/gpu/kernel.h"

typedef struct rg_block_scratch {
    ulong halves[2][GROUP_SIZE];
} rg_block_scratch;

#define RG_ADD(a, b) ((a) + (b))
#define RG_BITWISE_OR(a, b) ((a) | (b))

#endif
