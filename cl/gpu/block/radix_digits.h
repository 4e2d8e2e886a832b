/* Histograms for radix select. Scores are ordered by rank, the highest key minus the key, so that
 * the best come first. Each work-item owns BINS_PER_ITEM consecutive bins. */
#ifndef RG_CL_BLOCK_RADIX_DIGITS_H
#define RG_CL_BLOCK_RADIX_DIGITS_H

#include "cl/gpu/block/scan.h"
#include "cl/gpu/block/scores.h"

#define BINS_PER_ITEM RG_GPU_BINS_PER_ITEM
#define BIN_COUNT (BINS_PER_ITEM * GROUP_SIZE)

#if DTYPE == 4 || DTYPE == 12 /* RG_INT64 and RG_FLOAT64, which the preprocessor cannot name */
typedef ulong rg_rank;
#else
typedef uint rg_rank;
#endif

RG_INLINE rg_rank rg_key_to_rank(long key)
{
    return (rg_rank)rg_get_max_key(DTYPE) - (rg_rank)key;
}

RG_INLINE long rg_rank_to_key(rg_rank rank)
{
    return (long)((ulong)rg_get_max_key(DTYPE) - rank);
}

/* The smallest shift that maps the offsets from 0 to max_offset to bins. */
RG_INLINE uint rg_get_digit_shift(rg_rank max_offset)
{
    return (uint)(8 * sizeof(rg_rank) - clz(max_offset / BIN_COUNT));
}

/* Narrows the inclusive range [*low, *high] to one of its bins. */
RG_INLINE void rg_narrow_to_bin(rg_rank *low, rg_rank *high, uint bin)
{
    const uint shift = rg_get_digit_shift(*high - *low);
    *low += (rg_rank)bin << shift;
    *high = *low + min(*high - *low, ((rg_rank)1 << shift) - 1);
}

/* The bin in which a running sum reaches a target. */
typedef struct rg_found_bin {
    ulong remaining; /* the target minus the sum of the bins before it */
    ulong value;
    ulong index;
} rg_found_bin;

/* Defines a function that searches the work-group's bins. Each work-item passes its `values` and
 * the sum of all bins before them. The result is undefined unless the target is from 1 to the sum
 * of all bins. A barrier must separate two calls. */
#define RG_DEFINE_FIND_BIN(name, Type)                                                             \
    RG_INLINE rg_found_bin name(__local rg_found_bin *found, const Type *values, Type prefix,      \
                                Type target)                                                       \
    {                                                                                              \
        RG_EACH_ITEM (i, BINS_PER_ITEM) {                                                          \
            if (prefix < target && target - prefix <= values[i]) {                                 \
                found->remaining = target - prefix;                                                \
                found->value = values[i];                                                          \
                found->index = LOCAL_ID * BINS_PER_ITEM + i;                                       \
            }                                                                                      \
            prefix += values[i];                                                                   \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        const rg_found_bin result = {found->remaining, found->value, found->index};                \
        return result;                                                                             \
    }

RG_DEFINE_FIND_BIN(rg_find_bin, uint)
RG_DEFINE_FIND_BIN(rg_find_bin_64, ulong)

#endif
