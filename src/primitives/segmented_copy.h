/* Copies a range of rows into each segment of an output, and fills the rest of the segment. This
 * one operation pads, unpads, takes, slices, repeats, concatenates and joins sequences.
 *
 * The output may have another type than the source, and elements then convert as in rg_cast. A
 * source with any strides costs only the rows that are copied. */
#ifndef RG_PRIMITIVES_SEGMENTED_COPY_H
#define RG_PRIMITIVES_SEGMENTED_COPY_H

#include "primitives/dense.h"

/* The rows of `values` that segment i receives. */
typedef enum rg_source_layout {
    RG_SOURCE_OFFSETS, /* ranges[i] to ranges[i + 1] */
    RG_SOURCE_SLICES,  /* ranges[2 * i] to ranges[2 * i + 1] */
    RG_SOURCE_PADDED,  /* as many as it holds, from values[i], which is padded on `side` */
    RG_SOURCE_REPEATED /* values[i], as often as it holds */
} rg_source_layout;

typedef struct rg_segmented_copy {
    int64_t segment_count;

    /* Leading dimensions that count rows, then the dimensions of a source row. */
    const rg_tensor *out;
    const char *out_name;
    /* Without is_packed, `out` is (segment_count, width, rest...). With it, segment i is rows
     * offsets[i] to offsets[i + 1] of `out`; those offsets are valid and start at 0. The total then
     * goes to the optional `count`, and `out` may be NULL or have spare rows. */
    bool is_packed;
    bool fills_out;            /* a packed `out` is known to have no spare rows */
    bool ranges_fill_segments; /* each range is known to be as long as its packed segment */
    rg_address offsets;
    const rg_tensor *count;

    const rg_tensor *values;
    const char *values_name;
    rg_source_layout layout;
    rg_address ranges;                 /* valid ranges; or else: */
    const rg_tensor *unchecked_ranges; /* a caller's, which are checked under ranges_name */
    const char *ranges_name;
    int64_t shift; /* rows are read this much earlier, and `before` stands below row 0 */

    rg_side side;          /* of the fill, in a segment that is longer than its range */
    rg_overflow overflow;  /* for a range that is longer than a padded segment */
    uint64_t fill, before; /* patterns of out's type, from rg_scalar_pattern */
} rg_segmented_copy;

/* One launch with GPU kernels, including the check of the ranges. */
void rg_copy_segments(rg_call *call, const rg_segmented_copy *copy);

#endif
