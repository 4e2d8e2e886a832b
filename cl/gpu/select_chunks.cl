/* The first four launches of radix select on long rows, in which a work-group takes one chunk of a
 * row. Two histograms narrow the row's bracket; then the elements before it are selected, and those
 * inside it are listed as candidates for select_rows.cl. */
#include "cl/gpu/select_bracket.h"

typedef struct row_chunk {
    bool exists;
    long row_index;
    rg_score_row row;
    long origin; /* chunk i ends at origin + (i + 1) * chunk_length */
    uint index;
    __global rg_select_state *state;
} row_chunk;

/* Packed rows are cut at the multiples of chunk_length, and work-group i takes the row that holds
 * multiple i. The elements before a row's first multiple belong to its first chunk. */
RG_INLINE row_chunk find_chunk(const rg_radix_select_params *params, const rg_kernel_status *status,
                               __global uchar *states, rg_integers bounds)
{
    const rg_score_row empty_row = {0, 0, 0, 0, 0};
    const bool is_packed = params->rows.kind == RG_ROWS_PACKED;
    const long element = GROUP_ID * params->chunk_length;
    row_chunk chunk;
    chunk.row_index = is_packed ? rg_find_score_row(&params->rows, bounds, element)
                                : GROUP_ID / (uint)params->chunks_per_row;
    chunk.row = empty_row;
    if (!status->is_skipped)
        chunk.row = rg_get_score_row(&params->rows, bounds, chunk.row_index);
    chunk.exists = is_long_row(params, chunk.row);
    chunk.index = is_packed ? (uint)((element - chunk.row.padded_begin) / params->chunk_length)
                            : GROUP_ID % (uint)params->chunks_per_row;
    chunk.origin =
        is_packed ? element - chunk.index * params->chunk_length : chunk.row.padded_begin;
    chunk.state = get_state(params, states, chunk.row_index, chunk.row);
    return chunk;
}

/* The elements of chunk `index` of the same row, padding included. */
RG_INLINE rg_range get_elements(const rg_radix_select_params *params, const row_chunk *chunk,
                                uint index)
{
    const long begin = chunk->origin + index * params->chunk_length;
    const rg_range range = {index == 0 ? chunk->row.padded_begin : begin,
                            min(begin + params->chunk_length, chunk->row.padded_end)};
    return range;
}

/* Its valid columns, as (first, count). */
RG_INLINE uint2 get_columns(const rg_radix_select_params *params, const row_chunk *chunk,
                            uint index)
{
    const rg_range range = get_elements(params, chunk, index);
    const long begin = rg_clamp(range.begin, chunk->row.begin, chunk->row.end);
    const long end = rg_clamp(range.end, begin, chunk->row.end);
    return (uint2)((uint)(begin - chunk->row.begin), chunk->exists ? (uint)(end - begin) : 0);
}

RG_INLINE __global uint *get_histogram(const row_chunk *chunk, int histogram_index)
{
    return (__global uint *)(chunk->state + 1) + histogram_index * BIN_COUNT;
}

RG_INLINE int choose_global_bin(__local select_storage *storage, rg_select_bracket *bracket,
                                const row_chunk *chunk, int histogram_index, bool has_histogram)
{
    __global const uint4 *bins = (__global const uint4 *)get_histogram(chunk, histogram_index);
    uint4 low = 0, high = 0;
    if (has_histogram) {
        low = bins[2 * LOCAL_ID];
        high = bins[2 * LOCAL_ID + 1];
    }
    return choose_bin(storage, bracket, low, high);
}

/* Clears the states, 16 bytes for each work-item, and checks the lengths or offsets. */
RG_GPU_KERNEL clear_select_states(RG_BUFFER(uint4, states), RG_INTEGER_BUFFER(bounds),
                                  const rg_radix_select_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(states);
    RG_BIND_INTEGERS(bounds);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long i = (long)GROUP_ID * GROUP_SIZE + LOCAL_ID;
    if (status.is_skipped)
        return;
    if (i < params.state_count * (rg_get_select_state_bytes(GROUP_SIZE) / 16))
        states[i] = 0;
    if (i < params.rows.count + (params.rows.kind == RG_ROWS_PACKED))
        rg_check_row_bound(&status, &params.rows, bounds, i, RG_MAX_SELECT_LENGTH);
}

typedef struct digit_counter {
    const rg_radix_select_params *params;
    __local uint *bins;
    rg_rank low, max_offset;
    uint shift;
    uint count;
    rg_rank set_bits, clear_bits;
} digit_counter;

RG_INLINE bool count_digit(digit_counter *counter, uint index, ulong bits)
{
    const rg_rank rank = get_rank(counter->params, bits);
    if (rank - counter->low <= counter->max_offset) {
        atomic_inc(&counter->bins[(rank - counter->low) >> counter->shift]);
        counter->count++;
        counter->set_bits |= rank;
        counter->clear_bits |= ~rank;
    }
    return false;
}

RG_DEFINE_SCORE_LOOP(count_digits, digit_counter, count_digit, SHORT_VECTOR_COUNT)

/* Adds the chunk's elements in the bracket to a histogram of their ranks. */
RG_INLINE digit_counter count_chunk(const rg_radix_select_params *params, __local uint *bins,
                                    const row_chunk *chunk, __global const uchar *scores,
                                    const rg_select_bracket *bracket, int histogram_index)
{
    const rg_rank max_offset = (rg_rank)(bracket->high - bracket->low);
    digit_counter counter = {
        params, bins, (rg_rank)bracket->low, max_offset, rg_get_digit_shift(max_offset), 0, 0, 0};
    const uint2 columns = get_columns(params, chunk, chunk->index);
    RG_EACH_ITEM (i, BINS_PER_ITEM)
        bins[i * GROUP_SIZE + LOCAL_ID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    count_digits(&counter, 0, get_row_scores(scores, chunk->row) + (long)columns.x * SCORE_SIZE,
                 is_resolved(params, bracket) ? 0 : columns.y);
    barrier(CLK_LOCAL_MEM_FENCE);
    RG_EACH_ITEM (i, BINS_PER_ITEM) {
        const uint bin = i * GROUP_SIZE + LOCAL_ID;
        if (bins[bin])
            atomic_add(&get_histogram(chunk, histogram_index)[bin], bins[bin]);
    }
    return counter;
}

RG_GPU_KERNEL count_first_digits(RG_BUFFER(uchar, states), RG_BUFFER(const uchar, scores),
                                 RG_INTEGER_BUFFER(bounds), const rg_radix_select_params params,
                                 RG_STATUS_PARAMETERS)
{
    __local uint bins[BIN_COUNT];
    RG_BIND(states);
    RG_BIND(scores);
    RG_BIND_INTEGERS(bounds);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const row_chunk chunk = find_chunk(&params, &status, states, bounds);
    const rg_select_bracket bracket = make_row_bracket(&params, chunk.row.end - chunk.row.begin);
    count_chunk(&params, bins, &chunk, scores, &bracket, RG_FIRST_DIGIT_HISTOGRAM);
    rg_end_kernel(&status);
}

/* Also records whether the first bracket holds a single rank, and its count in each chunk. */
RG_GPU_KERNEL count_second_digits(RG_BUFFER(uchar, states), RG_BUFFER(const uchar, scores),
                                  RG_INTEGER_BUFFER(bounds), const rg_radix_select_params params,
                                  RG_STATUS_PARAMETERS)
{
    __local select_storage storage;
    __local uint bins[BIN_COUNT], count, set_bits[2], clear_bits[2];
    RG_BIND(states);
    RG_BIND(scores);
    RG_BIND_INTEGERS(bounds);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const row_chunk chunk = find_chunk(&params, &status, states, bounds);
    rg_select_bracket bracket = make_row_bracket(&params, chunk.row.end - chunk.row.begin);
    if (LOCAL_ID == 0)
        count = set_bits[0] = set_bits[1] = clear_bits[0] = clear_bits[1] = 0;
    narrow_bracket(&bracket, choose_global_bin(&storage, &bracket, &chunk, RG_FIRST_DIGIT_HISTOGRAM,
                                               chunk.exists));
    if (LOCAL_ID == 0 && chunk.exists && chunk.index == 0)
        chunk.state->brackets[0] = bracket;
    const digit_counter counter =
        count_chunk(&params, bins, &chunk, scores, &bracket, RG_SECOND_DIGIT_HISTOGRAM);
    if (counter.count > 0) {
        atomic_add(&count, counter.count);
        RG_EACH_ITEM (i, sizeof(rg_rank) / 4) {
            atomic_or(&set_bits[i], (uint)((ulong)counter.set_bits >> 32 * i));
            atomic_or(&clear_bits[i], (uint)((ulong)counter.clear_bits >> 32 * i));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 0 && count > 0) {
        get_histogram(&chunk, RG_CHUNK_HISTOGRAM)[chunk.index] = count;
        RG_EACH_ITEM (i, sizeof(rg_rank) / 4) {
            atomic_or(&chunk.state->set_bits[i], set_bits[i]);
            atomic_or(&chunk.state->clear_bits[i], clear_bits[i]);
        }
    }
    rg_end_kernel(&status);
}

typedef struct chunk_filter {
    const rg_radix_select_params *params;
    __global rg_select_state *state;
    __global uint *candidates, *selected;
    rg_select_bracket bracket;
    bool is_resolved;
    uint first_column;
} chunk_filter;

/* The order of the lists varies between runs, but no result depends on it. */
RG_INLINE bool filter_element(const chunk_filter *filter, uint index, ulong bits)
{
    const rg_rank rank = get_rank(filter->params, bits);
    const uint column = filter->first_column + index;
    const bool is_candidate = !filter->is_resolved & is_inside(&filter->bracket, rank, column);
    const bool is_selected = is_inside_or_before(&filter->bracket, rank, column) & !is_candidate;
    if (is_candidate)
        filter->candidates[atomic_inc(&filter->state->candidate_count)] = column;
    if (is_selected && filter->selected)
        filter->selected[atomic_inc(&filter->state->selected_count)] = column;
    return is_selected;
}

RG_DEFINE_SCORE_LOOP(filter_elements, const chunk_filter, filter_element, SHORT_VECTOR_COUNT)

/* Writes either `mask` or each row's list of `selected` columns. */
RG_GPU_KERNEL filter_candidates(RG_BUFFER(uchar, mask), RG_BUFFER(uint, selected),
                                RG_BUFFER(uint, candidates), RG_BUFFER(uchar, states),
                                RG_BUFFER(const uchar, scores), RG_INTEGER_BUFFER(bounds),
                                const rg_radix_select_params params, RG_STATUS_PARAMETERS)
{
    __local select_storage storage;
    RG_BIND_OPTIONAL(mask);
    RG_BIND_OPTIONAL(selected);
    RG_BIND(candidates);
    RG_BIND(states);
    RG_BIND(scores);
    RG_BIND_INTEGERS(bounds);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const row_chunk chunk = find_chunk(&params, &status, states, bounds);
    __global rg_select_state *state = chunk.state;
    rg_select_bracket bracket = make_row_bracket(&params, 0);
    bool has_one_rank = false;
    if (chunk.exists) {
        bracket = state->brackets[0];
        const ulong set_bits = (ulong)state->set_bits[1] << 32 | state->set_bits[0];
        const ulong clear_bits = (ulong)state->clear_bits[1] << 32 | state->clear_bits[0];
        has_one_rank = !is_resolved(&params, &bracket) && (set_bits & clear_bits) == 0;
        bracket.low = has_one_rank ? set_bits : bracket.low;
        bracket.high = has_one_rank ? set_bits : bracket.high;
    }

    /* Among ties, the bins are the chunks, so that only one chunk has candidates. */
    const int bin = choose_global_bin(&storage, &bracket, &chunk,
                                      has_one_rank ? RG_CHUNK_HISTOGRAM : RG_SECOND_DIGIT_HISTOGRAM,
                                      !is_resolved(&params, &bracket));
    if (has_one_rank && bin >= 0) {
        const uint2 tie_columns = get_columns(&params, &chunk, (uint)bin);
        bracket.first_column = tie_columns.x;
        bracket.last_column = tie_columns.x + tie_columns.y - 1;
    } else {
        narrow_bracket(&bracket, bin);
    }
    if (LOCAL_ID == 0 && chunk.exists && chunk.index == 0)
        state->brackets[1] = bracket;

    const rg_range elements = get_elements(&params, &chunk, chunk.index);
    if (mask && chunk.exists)
        rg_clear_padding(mask, chunk.row, elements.begin, elements.end);
    const uint2 columns = get_columns(&params, &chunk, chunk.index);
    const chunk_filter filter = {&params,
                                 state,
                                 candidates + chunk.row.begin,
                                 selected ? selected + chunk.row_index * get_list_capacity(&params)
                                          : selected,
                                 bracket,
                                 is_resolved(&params, &bracket),
                                 columns.x};
    filter_elements(&filter, mask ? mask + chunk.row.begin + columns.x : mask,
                    get_row_scores(scores, chunk.row) + (long)columns.x * SCORE_SIZE, columns.y);
    rg_end_kernel(&status);
}
