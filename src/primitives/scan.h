/* Checks, prefix sums and reductions of integer arrays, for the body of a call. */
#ifndef RG_PRIMITIVES_SCAN_H
#define RG_PRIMITIVES_SCAN_H

#include "primitives/dense.h"

#define RG_NO_LIMIT INT64_MAX

/* These three bind a tensor as rg_bind_integers does, and check its values in one launch. */

/* In [0, limit]. */
rg_address rg_bind_lengths(rg_call *call, const rg_tensor *tensor, const char *name, int64_t limit);
/* In [0, limit], never decreasing, and with no difference above max_length. */
rg_address rg_bind_offsets(rg_call *call, const rg_tensor *tensor, const char *name, int64_t limit,
                           int64_t max_length);
/* The same within each pair. */
rg_address rg_bind_slices(rg_call *call, const rg_tensor *tensor, const char *name, int64_t limit,
                          int64_t max_length);

/* Checks that `count` indices lie in [-size, size). */
void rg_check_indices(rg_call *call, rg_address indices, int64_t count, int64_t size, int dimension,
                      const char *name);

/* Writes the count + 1 offsets of `lengths`, which may be offsets + 1. A negative length is an
 * error, as is a sum that does not fit. A few thousand lengths take one launch, and more take two.
 */
void rg_prefix_sum(rg_call *call, rg_address offsets, rg_address lengths, int64_t count,
                   const char *name);

/* Writes to one int64 the length of the longest of `count` checked spans, which start `step` (1 or
 * 2) entries apart. */
void rg_longest_span(rg_call *call, rg_address result, rg_address spans, int64_t count, int step);

/* The bits in which the keys differ. On a device that is not known in time, so it is all bits. */
uint64_t rg_varying_bits(rg_call *call, rg_address keys, int64_t count);

#endif
