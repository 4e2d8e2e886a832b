/* GPT-2's forward pass over a packed batch, with a paged key-value cache. */
#ifndef GENERATE_TRANSFORMER_H
#define GENERATE_TRANSFORMER_H

#include "device.h"

/* int32 tensors on the device. A sequence has its whole prompt here, or its one latest token. */
typedef struct packed_batch {
    rg_tensor tokens;      /* [total] */
    rg_tensor offsets;     /* [batch + 1], at the start of its buffer */
    rg_tensor start;       /* [batch]: the tokens of each sequence that are already cached */
    rg_tensor last_rows;   /* [batch]: offsets[1:] - 1 */
    rg_tensor block_table; /* [batch, pages]: each sequence's pages, at the start of its buffer */
} packed_batch;

typedef struct transformer {
    device *device;
    const model *model;
    rg_tensor parameters;
    rg_tensor caches[MAX_LAYERS];                          /* [slots, 2 * width] */
    rg_tensor positions, slots;                            /* [tokens] */
    rg_tensor residual, normalized, update, qkv, expanded; /* [tokens, a multiple of width] */
    rg_tensor last_hidden, logits;                         /* [batch, width or vocabulary_size] */
} transformer;

void create_transformer(transformer *t, device *d, const model *m, int max_tokens, int max_batch,
                        int page_count);

/* Caches the batch's keys and values, and returns the [batch, vocabulary_size] logits of each
 * sequence's next token. Only enqueues. */
rg_tensor compute_logits(transformer *t, const packed_batch *batch);

#endif
