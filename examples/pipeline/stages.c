/* From text to a tiled batch of chunk embeddings. The same code runs on any device. Once a shard
 * is uploaded, its data stays there and no stage waits for it. */
#include <stdio.h>

#include "pipeline.h"

/* A tensor is a plain struct: a smaller first dimension is a view of its first rows. */
static const rg_tensor *set_row_count(rg_tensor *t, int64_t count)
{
    t->shape[0] = count;
    return t;
}

/* Fills blocks with whole sentences of one document, and finds where each came from. */
rg_status slice_blocks(pipeline *p, rg_error *err)
{
    const rg_tensor bytes = rg_vector(p->shard->bytes, RG_UINT8, p->shard->length);
    const rg_tensor sizes = rg_vector(p->shard->sizes, RG_INT32, p->shard->sentences);
    const rg_tensor count = rg_count(&p->blocks);
    rg_tensor slices = rg_matrix(p->host_slices, RG_INT64, p->shard->sentences, 2);

    /* A blank line is a sentence of one byte. */
    RG_TRY(rg_slice_indices(p->ctx, &slices, &count, &sizes, RG_BREAK_COMPLETE_DOC,
                            p->settings->block, 1, err));
    RG_TRY(rg_copy(p->ctx, set_row_count(&p->bytes, p->shard->length), &bytes, err));
    RG_TRY(rg_copy(p->ctx, set_row_count(&p->sizes, p->shard->sentences), &sizes, err));
    RG_TRY(rg_copy(p->ctx, set_row_count(&p->slices, p->blocks), set_row_count(&slices, p->blocks),
                   err));
    return rg_block_to_dataset_index(p->ctx, set_row_count(&p->origins, p->blocks), &p->sizes,
                                     &p->slices, err);
}

rg_status shuffle_blocks(pipeline *p, rg_error *err)
{
    const uint32_t seed = (uint32_t)(p->settings->seed + p->shard->first_sentence);
    const rg_tensor order = rg_vector(p->host_order, RG_INT32, p->blocks);
    const rg_tensor lengths = rg_vector(p->host_lengths, RG_INT64, p->blocks);

    RG_TRY(rg_seqlens_iota_shuffle(p->host_order, (int32_t)p->blocks, 0, &seed, err));
    for (int64_t i = 0; i < p->blocks; i++) {
        const int64_t *slice = p->host_slices[p->host_order[i]];
        p->host_lengths[i] = slice[1] - slice[0];
    }
    RG_TRY(rg_copy(p->ctx, set_row_count(&p->order, p->blocks), &order, err));
    RG_TRY(rg_copy(p->ctx, set_row_count(&p->lengths, p->blocks), &lengths, err));
    return rg_take(p->ctx, set_row_count(&p->shuffled, p->blocks), &p->slices, &p->order, 0, err);
}

/* The padded batch that starts at block p->first, with its offsets and its mask. */
rg_status gather_batch(pipeline *p, rg_error *err)
{
    const int64_t remaining = p->blocks - p->first;
    p->rows = remaining < p->settings->batch ? remaining : p->settings->batch;
    p->total = 0;
    for (int64_t i = 0; i < p->rows; i++)
        p->total += p->host_lengths[p->first + i];

    const rg_tensor slices = rg_tensor_slice(&p->shuffled, 0, p->first, p->first + p->rows);
    const rg_tensor lengths = rg_tensor_slice(&p->lengths, 0, p->first, p->first + p->rows);
    RG_TRY(rg_gather_blocks(p->ctx, set_row_count(&p->tokens, p->rows), &p->bytes, &slices, NULL,
                            err));
    RG_TRY(rg_offsets_from_lengths(p->ctx, set_row_count(&p->offsets, p->rows + 1), &lengths, err));
    return rg_length_mask(p->ctx, set_row_count(&p->valid, p->rows), &lengths, RG_SIDE_RIGHT, err);
}

rg_status embed_bytes(pipeline *p, rg_error *err)
{
    RG_TRY(rg_take(p->ctx, set_row_count(&p->padded, p->rows), &p->embeddings, &p->tokens, 0, err));
    return rg_unpad(p->ctx, set_row_count(&p->hidden, p->total), NULL, NULL, &p->padded, &p->valid,
                    err);
}

rg_status score_boundaries(pipeline *p, rg_error *err)
{
    return rg_boundary_logprobs(p->ctx, set_row_count(&p->scores, p->total), &p->hidden,
                                &p->offsets, &p->wq, &p->wk, NULL, err);
}

rg_status select_boundaries(pipeline *p, rg_error *err)
{
    rg_boundary_options options = RG_BOUNDARY_DEFAULTS;
    options.offsets = &p->offsets;
    options.seed = (uint64_t)p->settings->seed;
    /* Numbers each block within the file, so its draws do not depend on the MPI rank. */
    options.first_row = p->shard->first_sentence + p->first;
    return rg_boundary_mask(p->ctx, set_row_count(&p->boundaries, p->total), &p->scores,
                            p->settings->rule, &options, err);
}

/* Gives each byte the mean of its chunk, and adds its own embedding at a boundary. Only the device
 * knows how many chunks there are, so each result has capacity for one per byte; spare ones are
 * empty. */
rg_status mix_chunks(pipeline *p, rg_error *err)
{
    RG_TRY(rg_chunk_offsets(p->ctx, set_row_count(&p->chunks, p->total + 1), NULL, NULL,
                            &p->boundaries, &p->offsets, err));
    RG_TRY(rg_segment_reduce(p->ctx, set_row_count(&p->pooled, p->total), &p->hidden, &p->chunks,
                             RG_REDUCE_MEAN, rg_int(0), err));
    RG_TRY(rg_lengths_from_offsets(p->ctx, set_row_count(&p->chunk_lengths, p->total), &p->chunks,
                                   err));
    RG_TRY(rg_repeat(p->ctx, set_row_count(&p->expanded, p->total), NULL, &p->pooled,
                     &p->chunk_lengths, err));

    rg_select_options options = RG_SELECT_DEFAULTS;
    options.spare_rows = true;
    rg_mask_state *state = NULL;
    RG_TRY(rg_mask_state_create(p->ctx, &state, &p->boundaries, err));
    rg_status status = rg_selective_get(p->ctx, set_row_count(&p->selected, p->total), NULL, state,
                                        &p->hidden, NULL, err);
    if (status == RG_OK)
        status = rg_selective_add(p->ctx, &p->expanded, state, &p->selected, &options, err);
    rg_mask_state_destroy(state);
    return status;
}

/* Tiles of TILE_ROWS rows, each stored column by column; zeros fill the last one. */
rg_status tile_batch(pipeline *p, rg_error *err)
{
    const int dim = (int)p->settings->dim;
    const int tiles = (int)((p->total + TILE_ROWS - 1) / TILE_ROWS);
    const int64_t height = (int64_t)tiles * TILE_ROWS, size = height * dim;

    char tuples[96];
    rg_layout tiled, row_major;
    snprintf(tuples, sizeof tuples, "((%d,%d),%d):((%d,1),%d)", tiles, TILE_ROWS, dim,
             TILE_ROWS * dim, TILE_ROWS);
    RG_TRY(rg_layout_from_text(&tiled, tuples, RG_LEX, err));
    RG_TRY(rg_layout_make(&row_major, &tiled.shape, NULL, RG_LEX, err));

    rg_tensor whole = p->expanded;
    const rg_tensor tail = rg_tensor_slice(set_row_count(&whole, height), 0, p->total, height);
    const rg_tensor flat = rg_tensor_reshape(&whole, 1, &size);
    RG_TRY(rg_fill(p->ctx, &tail, rg_int(0), err));
    return rg_layout_copy(p->ctx, set_row_count(&p->tiles, size), &tiled, &flat, &row_major, err);
}

rg_status prepare_shard(pipeline *p, rg_error *err)
{
    RG_TRY(slice_blocks(p, err));
    return shuffle_blocks(p, err);
}

rg_status run_batch(pipeline *p, rg_error *err)
{
    RG_TRY(gather_batch(p, err));
    RG_TRY(embed_bytes(p, err));
    RG_TRY(score_boundaries(p, err));
    RG_TRY(select_boundaries(p, err));
    RG_TRY(mix_chunks(p, err));
    return tile_batch(p, err);
}
