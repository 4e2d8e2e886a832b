/* A stable grouping of keys with padded groups, for the body of a call. */
#ifndef RG_PRIMITIVES_GROUP_KEYS_H
#define RG_PRIMITIVES_GROUP_KEYS_H

#include "primitives/dense.h"

/* The int32 or int64 arrays of rg_group_by_key, whose values must be known to fit. */
typedef struct rg_key_grouping {
    rg_address order, offsets, keys;
    rg_address inverse; /* optional */
    int64_t key_count, keys_per_row, group_count, multiple_of;
    int64_t slot_count; /* the length of `order` */
} rg_key_grouping;

/* Checks the keys. GPU kernels take one launch for up to 1,024 keys and groups. */
void rg_group_keys(rg_call *call, const rg_key_grouping *grouping);

#endif
