/* Grouping rows by integer keys, such as tokens by their experts. */
#ifndef RAGGED_GROUPING_H
#define RAGGED_GROUPING_H

#include "tensor.h"

RG_BEGIN_DECLS

/* The length of rg_group_by_key's `order`: key_count + group_count * (multiple_of - 1), rounded up
 * to `multiple_of`. */
RG_API rg_status rg_get_grouped_length(int64_t *length, int64_t key_count, int64_t group_count,
                                       int64_t multiple_of, rg_error *err);

/* Groups integer `keys` of shape [n] or [n, k], stably in flat order. It never waits for the
 * device.
 *
 * `order` lists the first-dimension index of each key, group by group. Each group is padded with -1
 * to `multiple_of`, and so is the rest of `order`. `offsets` has group_count + 1 entries, and
 * includes the groups' padding. `inverse`, which may be NULL, has the keys' shape and gives each
 * key's index in `order`. A negative key is dropped and gets -1; one of group_count or more is an
 * error. Each output is int32 or int64. */
RG_API rg_status rg_group_by_key(rg_context *ctx, const rg_tensor *order, const rg_tensor *inverse,
                                 const rg_tensor *offsets, const rg_tensor *keys,
                                 int64_t group_count, int64_t multiple_of, rg_error *err);

RG_END_DECLS
#endif
