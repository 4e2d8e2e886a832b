/* Conversions between `count` indices and their rows of coordinates, for the body of a call. Both
 * are int32 or int64 arrays, and there are at most 64 leaves. */
#ifndef RG_PRIMITIVES_COORDINATES_H
#define RG_PRIMITIVES_COORDINATES_H

#include "runtime/call.h"

/* coordinates[i, j] = floor(indices[i] / strides[j]) modulo extents[j], or 0 for a stride of 0.
 * Extents are positive. A result that does not fit is an error in "out". */
void rg_unravel_indices(rg_call *call, rg_address coordinates, rg_address indices, int64_t count,
                        int leaf_count, const int64_t *extents, const int64_t *strides);

/* indices[i] = the sum of coordinates[i, j] * strides[j]. An overflow is an error. */
void rg_ravel_coordinates(rg_call *call, rg_address indices, rg_address coordinates, int64_t count,
                          int leaf_count, const int64_t *strides);

#endif
