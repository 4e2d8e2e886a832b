/* The first and the last launches of token sampling: each row's maximum, and then either its mask
 * or the weight of each chunk and the draw. filter_tokens.cl runs between them for top_k or top_p.
 */
#include "cl/gpu/block/radix_digits.h"
#include "cl/gpu/block/reduce.h"
#include "cl/gpu/token_rows.h"

typedef struct max_finder {
    const token_row *row;
    rg_rank rank;
    uint column;
} max_finder;

RG_INLINE bool update_maximum(max_finder *finder, uint index, ulong bits)
{
    const uint column = finder->row->first_column + index;
    const rg_rank rank = rg_key_to_rank(get_token_key(finder->row, column, bits));
    if (rank < finder->rank || (rank == finder->rank && column < finder->column)) {
        finder->rank = rank;
        finder->column = column;
    }
    return false;
}

RG_DEFINE_SCORE_LOOP(find_maximum, max_finder, update_maximum, SHORT_VECTOR_COUNT)

/* Also reads the row's parameters into its state, and clears its optional histogram. */
RG_GPU_KERNEL find_max_logits(SAMPLING_BUFFERS, RG_BUFFER(uint, histograms),
                              RG_BUFFER(const uchar, top_ps), RG_BUFFER(const uchar, top_ks),
                              RG_BUFFER(const uchar, min_ps), RG_BUFFER(const uchar, temperatures),
                              RG_BUFFER(const uchar, seeds), RG_BUFFER(const uchar, steps),
                              const rg_sampling_params params, RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    BIND_SAMPLING_BUFFERS(states, chunks, logits, allowed);
    RG_BIND_OPTIONAL(histograms);
    RG_BIND_OPTIONAL(top_ps);
    RG_BIND_OPTIONAL(top_ks);
    RG_BIND_OPTIONAL(min_ps);
    RG_BIND_OPTIONAL(temperatures);
    RG_BIND_OPTIONAL(seeds);
    RG_BIND_OPTIONAL(steps);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const token_row row =
        find_row(&status, &params, params.chunks_per_row, states, chunks, logits, allowed);
    if (LOCAL_ID == 0 && row.chunk_index == 0 && !status.is_skipped) {
        row.state->sampler = rg_make_sampler(&status, &params, row.index, top_ps, top_ks, min_ps,
                                             temperatures, seeds, steps, DTYPE);
        row.state->candidate_count = 0;
    }
    const uint word_count = histograms && !status.is_skipped ? 2 * BIN_COUNT : 0;
    for (uint i = row.chunk_index * GROUP_SIZE + LOCAL_ID; i < word_count;
         i += (uint)params.chunks_per_row * GROUP_SIZE)
        histograms[(long)row.index * word_count + i] = 0;

    max_finder finder = {&row, rg_key_to_rank(rg_get_nan_key(DTYPE)), UINT_MAX};
    find_maximum(&finder, 0, get_chunk_logits(&row), row.column_count);
    const rg_rank rank = (rg_rank)~rg_block_max_64(&scratch, ~(ulong)finder.rank);
    const uint column = ~rg_block_max(&scratch, finder.rank == rank ? ~finder.column : 0);
    if (LOCAL_ID == 0 && !status.is_skipped) {
        row.chunks[row.chunk_index].max_key = rg_rank_to_key(rank);
        row.chunks[row.chunk_index].max_column = column;
    }
    rg_end_kernel(&status);
}

typedef struct weight_sum {
    const token_row *row;
    ulong sum;
} weight_sum;

/* Returns whether the token is kept. */
RG_INLINE bool add_weight(weight_sum *weights, uint index, ulong bits)
{
    const token_row *row = weights->row;
    const uint column = row->first_column + index;
    const long key = get_token_key(row, column, bits);
    const float weight = compute_weight(row, key);
    const bool is_kept =
        rg_is_token_kept(&row->sampler, key, weight, DTYPE) & (column <= row->last_column);
    weights->sum += is_kept ? (ulong)weight : 0;
    return is_kept;
}

RG_DEFINE_SCORE_LOOP(add_weights, weight_sum, add_weight, SHORT_VECTOR_COUNT)

/* Writes the weight that each chunk keeps, and the optional mask. */
RG_GPU_KERNEL sum_kept_weights(SAMPLING_BUFFERS, RG_BUFFER(uchar, mask),
                               const rg_sampling_params params, RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    BIND_SAMPLING_BUFFERS(states, chunks, logits, allowed);
    RG_BIND_OPTIONAL(mask);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    token_row row =
        find_row(&status, &params, params.chunks_per_row, states, chunks, logits, allowed);
    load_sampler(&row, &params);
    weight_sum weights = {&row, 0};
    add_weights(&weights, mask ? mask + row.index * params.length + row.first_column : mask,
                get_chunk_logits(&row), row.column_count);
    const ulong sum = rg_block_sum_64(&scratch, weights.sum);
    if (LOCAL_ID == 0 && !status.is_skipped)
        row.chunks[row.chunk_index].weight = sum;
    rg_end_kernel(&status);
}

/* A work-group takes one row, and searches the chunk in which the draw falls. */
RG_GPU_KERNEL draw_tokens(SAMPLING_BUFFERS, RG_INTEGER_BUFFER(tokens),
                          const rg_sampling_params params, RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    BIND_SAMPLING_BUFFERS(states, chunks, logits, allowed);
    RG_BIND_INTEGERS(tokens);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    token_row row = find_row(&status, &params, 1, states, chunks, logits, allowed);
    load_sampler(&row, &params);
    const uint chunk_count = row.length ? (uint)params.chunks_per_row : 0;
    ulong total = 0;
#pragma unroll 8
    for (uint i = 0; i < chunk_count; i++)
        total += row.chunks[i].weight;
    ulong limit = rg_get_drawn_weight(&row.sampler, total);
    uint chunk_index = 0;
    for (; chunk_index < chunk_count && row.chunks[chunk_index].weight <= limit; chunk_index++)
        limit -= row.chunks[chunk_index].weight;
    seek_chunk(&row, &params, chunk_index);

    const uint item_count = (row.column_count + GROUP_SIZE - 1) / GROUP_SIZE;
    const uint begin = LOCAL_ID * item_count, end = min(begin + item_count, row.column_count);
    weight_sum weights = {&row, 0};
#pragma unroll 4
    for (uint i = begin; i < end; i++)
        add_weight(&weights, i, rg_load(get_chunk_logits(&row), i, SCORE_SIZE));
    ulong chunk_weight;
    const ulong own_weight = weights.sum;
    weights.sum = rg_block_scan_64(&scratch, own_weight, &chunk_weight);
    if (weights.sum <= limit && limit - weights.sum < own_weight) {
        uint i = begin;
        for (; i < end && weights.sum <= limit; i++)
            add_weight(&weights, i, rg_load(get_chunk_logits(&row), i, SCORE_SIZE));
        rg_store_integer(tokens, row.index, row.first_column + i - 1);
    }
    if (LOCAL_ID == 0 && total == 0 && !status.is_skipped)
        rg_store_integer(tokens, row.index, -1);
    rg_end_kernel(&status);
}
