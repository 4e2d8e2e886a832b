/* Chooses ranges of a packed batch for a segmented copy, and checks only the offsets that it reads.
 */
#ifndef RG_PRIMITIVES_SELECT_RANGES_H
#define RG_PRIMITIVES_SELECT_RANGES_H

#include "primitives/dense.h"

typedef struct rg_range_selection {
    int64_t count;            /* of ranges */
    const rg_tensor *offsets; /* NULL if every range is all the rows */
    const char *offsets_name;
    int64_t row_count;
    const rg_tensor *which;        /* the sequences; NULL for all, in order */
    const rg_tensor *start, *stop; /* Python's slice bounds, of rank 0 or one for each; or NULL */
    /* Range i is written as entry i * step + first, and starts at base + scale * its first row. */
    int64_t step, first, base, scale;
} rg_range_selection;

/* Writes ranges for RG_SOURCE_SLICES, and their lengths. */
void rg_select_ranges(rg_call *call, rg_address ranges, rg_address lengths,
                      const rg_range_selection *selection);

#endif
