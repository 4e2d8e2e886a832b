/* Segmented copies from several tensors, which have one type and one row shape. The fields of
 * rg_segmented_copy that describe its source are not used, except for values_name. */
#ifndef RG_PRIMITIVES_SEQUENCE_LIST_H
#define RG_PRIMITIVES_SEQUENCE_LIST_H

#include "primitives/segmented_copy.h"

#include <ragged/collate.h>

/* Segment i receives all of sequences[i], which must fit; a packed segment exactly. A launch serves
 * consecutive sequences from up to RG_MAX_SOURCE_BUFFERS device buffers. */
void rg_copy_sequence_list(rg_call *call, const rg_segmented_copy *copy,
                           const rg_tensor *sequences);

/* Packed segment i receives sequence i of each part in turn. This computes the offsets, and writes
 * them to the optional `out_offsets`. */
void rg_join_segments(rg_call *call, const rg_segmented_copy *copy, const rg_tensor *out_offsets,
                      const rg_sequence_part *parts, int64_t part_count);

#endif
