/* Conversions among offsets, lengths and ids. With GPU kernels each is one launch, checks included.
 */
#ifndef RG_PRIMITIVES_SEGMENT_IDS_H
#define RG_PRIMITIVES_SEGMENT_IDS_H

#include "cl/common/params/segment_ids.h"
#include "primitives/dense.h"

/* An id for each element of a packed batch. */
typedef struct rg_id_request {
    enum rg_id_kind kind;         /* not RG_IDS_REPEATED */
    const rg_tensor *out, *count; /* either may be NULL */
    const rg_tensor *offsets;
    const rg_tensor *start; /* of rank 0, or one for each segment; NULL is 0 */
    const rg_tensor *block_table;
    int64_t page_size;
} rg_id_request;

/* Spare elements of `out` are untouched, except that spare slots are -1. */
void rg_write_segment_ids(rg_call *call, const rg_id_request *request);

/* Element i of `values`, for each element of segment i. The offsets are valid. */
typedef struct rg_repeated_elements {
    rg_address output, count, offsets, values;
    int64_t segment_count, capacity;
    int64_t value_stride; /* in bytes */
    int element_size;
} rg_repeated_elements;

void rg_repeat_elements(rg_call *call, const rg_repeated_elements *elements);

void rg_subtract_offsets(rg_call *call, const rg_tensor *lengths, const rg_tensor *offsets);
/* offsets[i] is the number of the sorted `ids` that are below i. */
void rg_find_id_offsets(rg_call *call, const rg_tensor *offsets, const rg_tensor *ids);

#endif
