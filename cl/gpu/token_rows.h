/* What the sampling kernels share. They all take the buffers of SAMPLING_BUFFERS. */
#ifndef RG_CL_GPU_TOKEN_ROWS_H
#define RG_CL_GPU_TOKEN_ROWS_H

#include "cl/common/params/sampling.h"
#include "cl/gpu/block/scores.h"

#define SAMPLING_BUFFERS                                                                           \
    RG_BUFFER(rg_sampling_state, states), RG_BUFFER(rg_sampling_chunk, chunks),                    \
        RG_BUFFER(const uchar, logits), RG_BUFFER(const uchar, allowed)
#define BIND_SAMPLING_BUFFERS(states, chunks, logits, allowed)                                     \
    RG_BIND(states);                                                                               \
    RG_BIND(chunks);                                                                               \
    RG_BIND(logits);                                                                               \
    RG_BIND_OPTIONAL(allowed)

/* One row, and the chunk of it that the work-group is reading. */
typedef struct token_row {
    uint index;
    __global rg_sampling_state *state;
    __global rg_sampling_chunk *chunks;
    __global const uchar *logits, *allowed;
    bool allowed_is_packed;
    uint length; /* 0 if the launch is skipped */
    uint chunk_index, first_column, column_count;

    /* Set by load_sampler. */
    rg_sampler sampler;
    long max_key;
    uint last_column; /* at temperature 0, that of the first maximum */
} token_row;

RG_INLINE void seek_chunk(token_row *row, const rg_sampling_params *params, uint chunk_index)
{
    row->chunk_index = chunk_index;
    row->first_column = min(chunk_index * (uint)params->chunk_length, row->length);
    row->column_count = min((uint)params->chunk_length, row->length - row->first_column);
}

/* For a launch with groups_per_row work-groups for each row: 1, or one for each chunk. */
RG_INLINE token_row find_row(const rg_kernel_status *status, const rg_sampling_params *params,
                             long groups_per_row, __global rg_sampling_state *states,
                             __global rg_sampling_chunk *chunks, __global const uchar *logits,
                             __global const uchar *allowed)
{
    token_row row;
    row.index = GROUP_ID / (uint)groups_per_row;
    row.state = states + row.index;
    row.chunks = chunks + row.index * params->chunks_per_row;
    row.logits = logits + row.index * params->row_stride * SCORE_SIZE;
    row.allowed = allowed ? allowed + row.index * params->allowed_stride : allowed;
    row.allowed_is_packed = params->allowed_is_packed != 0;
    row.length = status->is_skipped ? 0 : (uint)params->length;
    seek_chunk(&row, params, GROUP_ID % (uint)groups_per_row);
    return row;
}

/* Reads what find_max_logits wrote. A row with no token to keep uses neither top_k nor top_p. */
RG_INLINE void load_sampler(token_row *row, const rg_sampling_params *params)
{
    const uint chunk_count = row->length ? (uint)params->chunks_per_row : 0;
    row->sampler = row->state->sampler;
    row->max_key = rg_get_nan_key(DTYPE);
#pragma unroll 8
    for (uint i = 0; i < chunk_count; i++)
        row->max_key = max(row->max_key, row->chunks[i].max_key);
    const bool is_empty = row->max_key < rg_get_min_token_key(DTYPE);
    row->sampler.top_k = is_empty ? 0 : row->sampler.top_k;
    row->sampler.uses_top_p = !is_empty && row->sampler.uses_top_p;
    row->last_column = UINT_MAX;
    if (!is_empty && row->sampler.is_greedy) {
        row->sampler.min_key = row->max_key;
        for (uint i = 0; i < chunk_count && row->last_column == UINT_MAX; i++) {
            if (row->chunks[i].max_key == row->max_key)
                row->last_column = (uint)row->chunks[i].max_column;
        }
    }
}

RG_INLINE __global const uchar *get_chunk_logits(const token_row *row)
{
    return row->logits + (long)row->first_column * SCORE_SIZE;
}

/* A forbidden token has NaN's key. */
RG_INLINE long get_token_key(const token_row *row, uint column, ulong bits)
{
    return rg_is_token_allowed(row->allowed, row->allowed_is_packed, column)
               ? rg_make_sort_key(bits, DTYPE)
               : rg_get_nan_key(DTYPE);
}

RG_INLINE float compute_weight(const token_row *row, long key)
{
    return rg_compute_token_weight(key, row->max_key, row->sampler.inverse_temperature, DTYPE);
}

#endif
