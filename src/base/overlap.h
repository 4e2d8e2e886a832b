/* Whether views share memory. The answers are exact, so interleaved views are accepted. The cost
 * for slices of one array does not depend on their size. The general problem is NP-complete, so
 * arbitrary strides that exhaust a fixed number of search steps are reported as overlapping. */
#ifndef RG_BASE_OVERLAP_H
#define RG_BASE_OVERLAP_H

#include "base/tensor.h"

/* For two validated views whose extents intersect. */
bool rg_views_overlap(const rg_tensor *a, const rg_tensor *b);

/* Whether two coordinates of a non-empty shape have the same offset. The rank is at most 64. */
bool rg_strides_collide(int rank, const int64_t *shape, const int64_t *strides);

#endif
