/* Inputs for tests whose outputs need non-temporal stores and multi-level scans, and for tests
 * past 2^31 elements. */
#ifndef TESTS_LARGE_H
#define TESTS_LARGE_H

#include "array.h"

#define HUGE_LENGTH (((int64_t)1 << 31) + 4096)

/* A float32 row that is a whole number of cache lines, or is not. */
shape random_large_row_shape(void);
/* A number of float32 rows whose size exceeds the threshold for non-temporal stores. */
int64_t count_streamed_rows(shape row_shape);
/* float32 elements whose bit patterns all differ. */
array *make_distinct_floats(shape s);
/* A host vector of HUGE_LENGTH uint8 elements, zero but for `values` at `positions`. The harness
 * keeps no copy of it, so that only the pages that are written use memory. */
rg_tensor make_huge_vector(const array *positions, const array *values);

#endif
