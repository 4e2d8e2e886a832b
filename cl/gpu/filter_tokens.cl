/* Finds the lowest key that top_k and top_p keep. On a long row, a histogram of the distances from
 * the maximum finds the bin of that key, and its tokens are listed. One work-group then runs a
 * radix select on the list, or on a short row itself. top_k sums counts, and top_p sums weights. */
#include "cl/gpu/block/radix_digits.h"
#include "cl/gpu/token_rows.h"

#define ITEM_COUNT RG_GPU_SELECT_ITEM_COUNT

/* A 64-bit bin is two words, BIN_COUNT apart. The carries add up alike in any order. */
#define ADD_TO_BIN(bins, bin, value)                                                               \
    do {                                                                                           \
        const uint low_word = (uint)(value);                                                       \
        const uint previous = low_word ? atomic_add(&(bins)[bin], low_word) : 0;                   \
        const uint high_word = (uint)((value) >> 32) + (previous + low_word < low_word);           \
        if (high_word)                                                                             \
            atomic_add(&(bins)[BIN_COUNT + (bin)], high_word);                                     \
    } while (0)
#define LOAD_BIN(bins, bin) ((ulong)(bins)[BIN_COUNT + (bin)] << 32 | (bins)[bin])

RG_INLINE void clear_bins(__local uint *bins)
{
    RG_EACH_ITEM (i, 2 * BINS_PER_ITEM)
        bins[i * GROUP_SIZE + LOCAL_ID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

RG_INLINE void add_token(__local uint *bins, uint bin, const token_row *row, long key,
                         bool is_counting)
{
    const ulong value = is_counting ? 1 : (ulong)compute_weight(row, key);
    ADD_TO_BIN(bins, bin, value);
}

RG_INLINE bool is_filtered(const token_row *row)
{
    return row->sampler.top_k > 0 || row->sampler.uses_top_p;
}

/* Never decreases as the key falls. For top_p the bins span the weights that are not 0. An invalid
 * token's bin is BIN_COUNT + 1. */
RG_INLINE uint get_distance_bin(const token_row *row, long key)
{
    const float scale = row->sampler.top_k > 0
                            ? BIN_COUNT / RG_GPU_SAMPLING_TOP_K_RANGE
                            : BIN_COUNT / 23.0F * row->sampler.inverse_temperature;
    const float distance = -rg_subtract_max_logit(key, row->max_key, DTYPE) * scale;
    return rg_is_key_above(rg_get_min_token_key(DTYPE), key, DTYPE) ? BIN_COUNT + 1
           : distance < BIN_COUNT - 1                               ? (uint)distance
                                                                    : BIN_COUNT - 1;
}

typedef struct distance_counter {
    const token_row *row;
    __local uint *bins;
} distance_counter;

RG_INLINE bool count_distance(const distance_counter *counter, uint index, ulong bits)
{
    const token_row *row = counter->row;
    const long key = get_token_key(row, row->first_column + index, bits);
    const uint bin = get_distance_bin(row, key);
    if (bin < BIN_COUNT)
        add_token(counter->bins, bin, row, key, row->sampler.top_k > 0);
    return false;
}

RG_DEFINE_SCORE_LOOP(count_distances, const distance_counter, count_distance, SHORT_VECTOR_COUNT)

RG_GPU_KERNEL count_token_distances(SAMPLING_BUFFERS, RG_BUFFER(uint, histograms),
                                    const rg_sampling_params params, RG_STATUS_PARAMETERS)
{
    __local uint bins[2 * BIN_COUNT];
    BIND_SAMPLING_BUFFERS(states, chunks, logits, allowed);
    RG_BIND(histograms);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    token_row row =
        find_row(&status, &params, params.chunks_per_row, states, chunks, logits, allowed);
    load_sampler(&row, &params);
    clear_bins(bins);
    const distance_counter counter = {&row, bins};
    count_distances(&counter, 0, get_chunk_logits(&row), is_filtered(&row) ? row.column_count : 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    histograms += (long)row.index * 2 * BIN_COUNT;
    RG_EACH_ITEM (i, BINS_PER_ITEM) {
        const uint bin = i * GROUP_SIZE + LOCAL_ID;
        const ulong value = LOAD_BIN(bins, bin);
        ADD_TO_BIN(histograms, bin, value);
    }
    rg_end_kernel(&status);
}

typedef struct search_storage {
    rg_block_scratch scratch;
    rg_found_bin found;
} search_storage;

/* Finds the bin in which the running sum reaches `target`, or top_p of the total for a target of 0.
 * If the total is too small, the index is BIN_COUNT. */
RG_INLINE rg_found_bin search_bins(__local search_storage *storage, const token_row *row,
                                   const ulong *values, ulong target)
{
    ulong sum = 0, total;
    RG_EACH_ITEM (i, BINS_PER_ITEM)
        sum += values[i];
    const ulong prefix = rg_block_scan_64(&storage->scratch, sum, &total);
    target = target ? target : rg_get_top_p_weight(&row->sampler, total);
    rg_found_bin bin = rg_find_bin_64(&storage->found, values, prefix, target);
    bin.index = total < target ? BIN_COUNT : bin.index;
    bin.remaining = total < target ? target : bin.remaining;
    return bin;
}

typedef struct token_lister {
    const token_row *row;
    __global uint *candidates;
    uint first_bin, last_bin;
} token_lister;

RG_INLINE bool list_token(const token_lister *lister, uint index, ulong bits)
{
    const token_row *row = lister->row;
    const uint column = row->first_column + index;
    const uint bin = get_distance_bin(row, get_token_key(row, column, bits));
    if (bin >= lister->first_bin && bin <= lister->last_bin)
        lister->candidates[atomic_inc(&row->state->candidate_count)] = column;
    return false;
}

RG_DEFINE_SCORE_LOOP(list_tokens, const token_lister, list_token, SHORT_VECTOR_COUNT)

/* top_p after top_k needs all of the top_k, so then the earlier bins are listed too. */
RG_GPU_KERNEL list_candidate_tokens(SAMPLING_BUFFERS, RG_BUFFER(uint, candidates),
                                    RG_BUFFER(const uint, histograms),
                                    const rg_sampling_params params, RG_STATUS_PARAMETERS)
{
    __local search_storage storage;
    BIND_SAMPLING_BUFFERS(states, chunks, logits, allowed);
    RG_BIND(candidates);
    RG_BIND(histograms);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    token_row row =
        find_row(&status, &params, params.chunks_per_row, states, chunks, logits, allowed);
    load_sampler(&row, &params);
    histograms += (long)row.index * 2 * BIN_COUNT;
    ulong values[BINS_PER_ITEM];
    RG_EACH_ITEM (i, BINS_PER_ITEM)
        values[i] = LOAD_BIN(histograms, LOCAL_ID * BINS_PER_ITEM + i);
    const ulong top_k = (ulong)row.sampler.top_k;
    const rg_found_bin bin = search_bins(&storage, &row, values, top_k);
    const bool lists_earlier_bins = top_k > 0 && row.sampler.uses_top_p;
    if (LOCAL_ID == 0 && row.chunk_index == 0 && is_filtered(&row))
        row.state->remaining = lists_earlier_bins ? top_k : bin.remaining;
    const token_lister lister = {&row, candidates + row.index * params.length,
                                 lists_earlier_bins ? 0 : (uint)bin.index, (uint)bin.index};
    list_tokens(&lister, 0, get_chunk_logits(&row), is_filtered(&row) ? row.column_count : 0);
    rg_end_kernel(&status);
}

/* A work-group takes one row. With no `candidates`, it reads every token. */
RG_GPU_KERNEL find_min_kept_keys(SAMPLING_BUFFERS, RG_BUFFER(const uint, candidates),
                                 const rg_sampling_params params, RG_STATUS_PARAMETERS)
{
    __local search_storage storage;
    __local uint bins[2 * BIN_COUNT];
    BIND_SAMPLING_BUFFERS(states, chunks, logits, allowed);
    RG_BIND_OPTIONAL(candidates);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    token_row row = find_row(&status, &params, 1, states, chunks, logits, allowed);
    load_sampler(&row, &params);
    const uint count = !is_filtered(&row) ? 0
                       : candidates       ? row.state->candidate_count
                                          : row.length;
    ulong remaining = candidates ? row.state->remaining : (ulong)row.sampler.top_k;
    rg_rank low = rg_key_to_rank(row.max_key), high = rg_key_to_rank(row.sampler.min_key);
    bool is_counting = row.sampler.top_k > 0;
    bool is_searching = true;
    do {
        clear_bins(bins);
        const uint shift = rg_get_digit_shift(high - low);
        for (uint first = LOCAL_ID; first < count; first += ITEM_COUNT * GROUP_SIZE) {
            long keys[ITEM_COUNT];
            RG_EACH_ITEM (k, ITEM_COUNT) {
                const uint i = min(first + k * GROUP_SIZE, count - 1);
                const uint column = candidates ? candidates[row.index * params.length + i] : i;
                keys[k] = get_token_key(&row, column, rg_load(row.logits, column, SCORE_SIZE));
            }
            RG_EACH_ITEM (k, ITEM_COUNT) {
                const rg_rank offset = rg_key_to_rank(keys[k]) - low;
                if (first + k * GROUP_SIZE < count && offset <= high - low)
                    add_token(bins, (uint)(offset >> shift), &row, keys[k], is_counting);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        ulong values[BINS_PER_ITEM];
        RG_EACH_ITEM (i, BINS_PER_ITEM)
            values[i] = LOAD_BIN(bins, LOCAL_ID * BINS_PER_ITEM + i);
        const rg_found_bin bin = search_bins(&storage, &row, values, remaining);
        remaining = bin.remaining;
        if (bin.index < BIN_COUNT)
            rg_narrow_to_bin(&low, &high, (uint)bin.index);
        else /* the row has no filter, or fewer than top_k tokens */
            low = high;
        if (low == high) {
            is_searching = is_counting && row.sampler.uses_top_p;
            is_counting = false;
            low = rg_key_to_rank(row.max_key);
            remaining = 0;
        }
    } while (is_searching);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (LOCAL_ID == 0 && is_filtered(&row))
        row.state->sampler.min_key = rg_rank_to_key(high);
    rg_end_kernel(&status);
}
