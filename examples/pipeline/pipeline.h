/* The front end of a byte-level language model, shared by byte_pipeline and mpi_pipeline.
 * Start reading at stages.c. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include <ragged/ragged.h>

#include "settings.h"
#include "text.h"

#define TILE_ROWS 16

/* One context and its tensors. Each has capacity for the largest shard or batch, and the stage that
 * writes it sets its first dimension. */
typedef struct pipeline {
    rg_context *ctx;
    const settings *settings;

    /* The model: untrained weights. */
    rg_tensor embeddings; /* [256, dim] */
    rg_tensor wq, wk;     /* [dim, dim] */

    /* The shard. */
    const shard *shard;
    int64_t blocks;
    int64_t (*host_slices)[2];
    int32_t *host_order;
    int64_t *host_lengths; /* in shuffled order */
    rg_tensor bytes, sizes;
    rg_tensor slices;   /* [blocks, 2]: each block's range of bytes */
    rg_tensor origins;  /* [blocks, 3]: its first sentence, offset in that, and last sentence */
    rg_tensor shuffled; /* [blocks, 2] */
    rg_tensor order, lengths;

    /* The batch: `rows` shuffled blocks from `first` on, with `total` bytes in them. */
    int64_t first, rows, total;
    rg_tensor tokens, valid;              /* [rows, block] */
    rg_tensor offsets;                    /* [rows + 1] */
    rg_tensor padded;                     /* [rows, block, dim] */
    rg_tensor hidden;                     /* [total, dim] */
    rg_tensor scores, boundaries;         /* [total] */
    rg_tensor chunks;                     /* [total + 1]: capacity for a chunk at every byte */
    rg_tensor chunk_lengths;              /* [total] */
    rg_tensor pooled, selected, expanded; /* [total, dim] */
    rg_tensor tiles;                      /* flat: the result */
} pipeline;

typedef rg_status stage_function(pipeline *p, rg_error *err);

/* stages.c, in order: two for each shard, then six for each batch. Each may be run again. */
stage_function slice_blocks, shuffle_blocks;
stage_function gather_batch, embed_bytes, score_boundaries, select_boundaries, mix_chunks,
    tile_batch;
/* The first two, and the other six. */
stage_function prepare_shard, run_batch;

/* Makes a strict context, the weights and every other tensor. `p` must be destroyed
 * whether or not this succeeds. */
rg_status pipeline_create(pipeline *p, const char *selector, const settings *s, rg_error *err);
void pipeline_destroy(pipeline *p);

/* The output so far. Totals of disjoint sets of batches add up, field by field. */
typedef struct totals {
    uint64_t batches, blocks, bytes, boundaries, digest;
} totals;

/* Reads a tensor into `copy`, a host buffer that the caller frees. */
rg_status pipeline_read(const pipeline *p, void **copy, const rg_tensor *t, rg_error *err);
/* Adds the finished batch to `sum`. */
rg_status pipeline_add_totals(const pipeline *p, totals *sum, rg_error *err);
void print_totals(const totals *sum);

#endif
