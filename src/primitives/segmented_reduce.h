/* Reduces each segment of a packed batch, in the order of cl/common/params/segmented_reduce.h. */
#ifndef RG_PRIMITIVES_SEGMENTED_REDUCE_H
#define RG_PRIMITIVES_SEGMENTED_REDUCE_H

#include "primitives/dense.h"

/* `op` is a sum, mean, minimum or maximum. `out` has the type of `values`, or any integer type for
 * a sum of integers, and `empty` is a pattern of that type. The offsets are checked. */
void rg_reduce_segments(rg_call *call, const rg_tensor *out, const rg_tensor *values,
                        const rg_tensor *offsets, rg_reduction op, uint64_t empty);

#endif
