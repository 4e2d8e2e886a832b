/* A stable least-significant-digit radix sort of integer keys, for the body of a call. */
#ifndef RG_PRIMITIVES_RADIX_SORT_H
#define RG_PRIMITIVES_RADIX_SORT_H

#include "primitives/dense.h"

/* Keys are int32, which are sign-extended, or int64. They sort as the unsigned 64-bit value
 * (key - bias) ^ flip. Only the bits from the lowest to the highest set bit of `varying` are
 * compared. */
typedef struct rg_sort_keys {
    rg_address keys;
    int64_t count;
    uint64_t bias, flip, varying;
} rg_sort_keys;

/* Writes the stable order to the int32 or int64 array `order`. If `sorted_keys` is not NULL, it
 * receives the address of scratch that holds the keys in that order, in their own type.
 *
 * GPU kernels sort up to 1,024 keys in one launch. Otherwise each 8 bits of `varying` take two
 * launches, or three for more than 131,072 keys. */
void rg_sort(rg_call *call, rg_address order, rg_address *sorted_keys, rg_sort_keys keys);

#endif
