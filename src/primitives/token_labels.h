/* The results of rg_pack_sequences other than its tokens, for the body of a call. */
#ifndef RG_PRIMITIVES_TOKEN_LABELS_H
#define RG_PRIMITIVES_TOKEN_LABELS_H

#include "primitives/dense.h"

#include <ragged/training.h>

/* Valid int64 arrays that describe the non-empty sequences of the packed rows. */
typedef struct rg_packed_sequences {
    rg_address offsets;     /* count + 1 offsets, from 0 to element_count */
    rg_address slices;      /* the start and the end of each sequence's tokens in `values` */
    rg_address segment_ids; /* -1 for padding */
    int64_t count, element_count;
} rg_packed_sequences;

/* Writes every output but input_ids, in one launch. Their values must be known to fit. */
void rg_write_token_labels(rg_call *call, const rg_packed_batch *out, const rg_tensor *values,
                           const rg_packed_sequences *sequences, int64_t ignore_index);

#endif
