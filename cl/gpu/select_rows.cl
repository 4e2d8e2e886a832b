/* Radix select within a work-group, on a short row or on the candidates of a long one, and the sort
 * of top-k's results. The output is either `mask`, or `values` and `indices`. */
#include "cl/gpu/block/reduce.h"
#include "cl/gpu/select_bracket.h"

#define ITEM_COUNT RG_GPU_SELECT_ITEM_COUNT

/* Elements of one row. */
typedef struct element_list {
    __global const uchar *scores; /* of the row */
    __global const uint *columns; /* null for the first `count` columns */
    uint count;
} element_list;

RG_INLINE uint get_column(const element_list *list, uint index)
{
    return list->columns ? list->columns[index] : index;
}

RG_INLINE rg_rank load_rank(const rg_radix_select_params *params, const element_list *list,
                            uint column)
{
    return get_rank(params, rg_load(list->scores, column, SCORE_SIZE));
}

RG_INLINE bool is_predecessor(const rg_radix_select_params *params, const element_list *list,
                              uint index, rg_rank rank, uint column)
{
    const uint other_column = get_column(list, index);
    const rg_rank other_rank = load_rank(params, list, other_column);
    return (other_rank < rank) | ((other_rank == rank) & (other_column < column));
}

/* The number of elements that precede (rank, column). */
RG_INLINE uint count_predecessors(const rg_radix_select_params *params, const element_list *list,
                                  rg_rank rank, uint column)
{
    uint count = 0;
#pragma unroll 4
    for (uint i = 0; i < list->count; i++)
        count +=
            is_predecessor(params, list, i, rank, params->selection.keeps_all_ties ? 0 : column);
    return count;
}

/* Full or padded rows of up to RG_MAX_RANKED_LENGTH, several to a work-group. */
RG_GPU_KERNEL rank_short_rows(RG_BUFFER(uchar, mask), RG_BUFFER(uchar, values),
                              RG_INTEGER_BUFFER(indices), RG_BUFFER(const uchar, scores),
                              RG_INTEGER_BUFFER(bounds), const rg_radix_select_params params,
                              RG_STATUS_PARAMETERS)
{
    RG_BIND_OPTIONAL(mask);
    RG_BIND_OPTIONAL(values);
    RG_BIND_INTEGERS(indices);
    RG_BIND(scores);
    RG_BIND_INTEGERS(bounds);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long row_index = ((long)GROUP_ID * GROUP_SIZE + LOCAL_ID) >> params.row_group_bits;
    const uint step = 1U << params.row_group_bits, first = LOCAL_ID % step;
    if (status.is_skipped || row_index >= params.rows.count)
        return;
    if (first == 0)
        rg_check_row_length(&status, &params.rows, bounds, row_index);
    const rg_score_row row = rg_get_score_row(&params.rows, bounds, row_index);
    const element_list list = {get_row_scores(scores, row), 0, (uint)(row.end - row.begin)};
    const uint k = (uint)rg_get_selection_count(&params.selection, list.count);
    const long output = row_index * params.selection.k;
    for (uint i = first; i < (uint)params.rows.width; i += step) {
        const uint column = i - (uint)(row.begin - row.padded_begin);
        uint position = k;
        bool is_selected = false;
        if (column < list.count) {
            const rg_rank rank = load_rank(&params, &list, column);
            position = count_predecessors(&params, &list, rank, column);
            is_selected = position < k && rank <= get_max_rank();
        }
        if (mask)
            mask[row.padded_begin + i] = is_selected;
        else if (position < k) /* NaN ranks last, and becomes padding */
            rg_store_topk_entry(values, indices, output + position, list.scores,
                                is_selected ? (long)column : -1, params.flip_bits, DTYPE);
    }
    for (long i = k + first; !mask && i < params.selection.k; i += step)
        rg_store_topk_entry(values, indices, output + i, list.scores, -1, params.flip_bits, DTYPE);
    rg_end_kernel(&status);
}

/* The ranks and columns of the work-item's elements from `first` on. Past the end, the last. */
RG_INLINE void load_items(const rg_radix_select_params *params, const element_list *list,
                          long first, rg_rank *ranks, uint *columns)
{
    RG_EACH_ITEM (k, ITEM_COUNT)
        columns[k] = get_column(list, (uint)min(first + k * GROUP_SIZE, (long)list->count - 1));
    RG_EACH_ITEM (k, ITEM_COUNT)
        ranks[k] = load_rank(params, list, columns[k]);
}

RG_INLINE void record_element(__global uchar *row_mask, __global uint *selected,
                              __local uint *selected_count, uint column, bool is_selected)
{
    if (row_mask)
        row_mask[column] = is_selected;
    else if (is_selected)
        selected[atomic_inc(selected_count)] = column;
}

/* Checks the row's length, or all the offsets. Returns whether this work-item's are valid. */
RG_INLINE bool check_bounds(const rg_kernel_status *status, const rg_radix_select_params *params,
                            rg_integers bounds)
{
    const bool is_packed = params->rows.kind == RG_ROWS_PACKED;
    const long end = is_packed ? params->rows.count + 1 : (long)GROUP_ID + 1;
    bool is_valid = !status->is_skipped;
    for (long i = (is_packed ? 0 : (long)GROUP_ID) + LOCAL_ID;
         is_valid && params->checks_bounds && i < end; i += GROUP_SIZE)
        is_valid = rg_check_row_bound(status, &params->rows, bounds, i, RG_MAX_SELECT_LENGTH);
    return is_valid;
}

/* A work-group takes one row. Without `mask`, it completes the row's list of `selected` columns,
 * and either sorts it into the outputs or, for merge_runs, writes its length to selected_counts. */
RG_GPU_KERNEL select_in_rows(RG_BUFFER(uchar, mask), RG_BUFFER(uchar, values),
                             RG_INTEGER_BUFFER(indices), RG_BUFFER(uint, selected),
                             RG_BUFFER(uint, selected_counts), RG_BUFFER(const uint, candidates),
                             RG_BUFFER(uchar, states), RG_BUFFER(const uchar, scores),
                             RG_INTEGER_BUFFER(bounds), const rg_radix_select_params params,
                             RG_STATUS_PARAMETERS)
{
    __local select_storage storage;
    __local uint4 bin_vectors[BIN_COUNT / 4];
    __local uint selected_count;
    RG_BIND_OPTIONAL(mask);
    RG_BIND_OPTIONAL(values);
    RG_BIND_INTEGERS(indices);
    RG_BIND(selected);
    RG_BIND_OPTIONAL(selected_counts);
    RG_BIND(candidates);
    RG_BIND(states);
    RG_BIND(scores);
    RG_BIND_INTEGERS(bounds);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const bool is_valid = !rg_block_or(&storage.scratch, !check_bounds(&status, &params, bounds));
    rg_score_row row = {0, 0, 0, 0, 0};
    if (is_valid)
        row = rg_get_score_row(&params.rows, bounds, GROUP_ID);
    element_list list = {get_row_scores(scores, row), 0, (uint)(row.end - row.begin)};
    rg_select_bracket bracket = make_row_bracket(&params, list.count);
    uint initial_count = 0;
    if (is_long_row(&params, row)) {
        __global const rg_select_state *state = get_state(&params, states, GROUP_ID, row);
        bracket = state->brackets[1];
        list.columns = candidates + row.begin;
        list.count = state->candidate_count;
        initial_count = state->selected_count;
    } else if (mask) {
        rg_clear_padding(mask, row, row.padded_begin, row.padded_end);
    }
    if (LOCAL_ID == 0)
        selected_count = initial_count;

    rg_rank ranks[ITEM_COUNT];
    uint columns[ITEM_COUNT];
    /* A loop that can be skipped makes PoCL compile what follows it twice. */
    do {
        const uint count = is_resolved(&params, &bracket) ? 0 : list.count;
        bin_vectors[2 * LOCAL_ID] = bin_vectors[2 * LOCAL_ID + 1] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (long first = LOCAL_ID; first < count; first += ITEM_COUNT * GROUP_SIZE) {
            load_items(&params, &list, first, ranks, columns);
            RG_EACH_ITEM (k, ITEM_COUNT) {
                if (first + k * GROUP_SIZE < count && is_inside(&bracket, ranks[k], columns[k]))
                    atomic_inc((__local uint *)bin_vectors +
                               get_bin(&bracket, ranks[k], columns[k]));
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        narrow_bracket(&bracket, choose_bin(&storage, &bracket, bin_vectors[2 * LOCAL_ID],
                                            bin_vectors[2 * LOCAL_ID + 1]));
    } while (!is_resolved(&params, &bracket));

    selected += mask ? 0 : GROUP_ID * get_list_capacity(&params);
    __global uchar *row_mask = mask ? mask + row.begin : mask;
    for (long first = LOCAL_ID; first < list.count; first += ITEM_COUNT * GROUP_SIZE) {
        load_items(&params, &list, first, ranks, columns);
        RG_EACH_ITEM (k, ITEM_COUNT) {
            if (first + k * GROUP_SIZE < list.count)
                record_element(row_mask, selected, &selected_count, columns[k],
                               is_inside_or_before(&bracket, ranks[k], columns[k]));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    const element_list results = {list.scores, selected, selected_count};
    const uint sorted_count = is_valid && !mask && !selected_counts ? (uint)params.selection.k : 0;
    if (LOCAL_ID == 0 && is_valid && selected_counts)
        selected_counts[GROUP_ID] = results.count;
    for (uint i = LOCAL_ID; i < sorted_count; i += GROUP_SIZE) {
        long column = -1;
        uint position = i;
        if (i < results.count) {
            column = selected[i];
            position = count_predecessors(&params, &results,
                                          load_rank(&params, &results, selected[i]), selected[i]);
        }
        rg_store_topk_entry(values, indices, GROUP_ID * params.selection.k + position, list.scores,
                            column, params.flip_bits, DTYPE);
    }
    rg_end_kernel(&status);
}

/* One pass of a merge sort of each row's `selected` columns: a work-item finds its element's
 * position among merge_ways sorted runs. The last pass has no `merged`, and writes the outputs. */
RG_GPU_KERNEL merge_runs(RG_BUFFER(uchar, values), RG_INTEGER_BUFFER(indices),
                         RG_BUFFER(uint, merged), RG_BUFFER(const uint, selected),
                         RG_BUFFER(const uint, selected_counts), RG_BUFFER(const uchar, scores),
                         const rg_radix_select_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND_OPTIONAL(values);
    RG_BIND_INTEGERS(indices);
    RG_BIND_OPTIONAL(merged);
    RG_BIND(selected);
    RG_BIND(selected_counts);
    RG_BIND(scores);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long row_index = GROUP_ID / (uint)params.chunks_per_row;
    const long index = (long)(GROUP_ID % (uint)params.chunks_per_row) * GROUP_SIZE + LOCAL_ID;
    if (status.is_skipped || index >= params.selection.k)
        return;
    const long list_begin = row_index * get_list_capacity(&params);
    const element_list list = {scores + row_index * params.rows.stride * SCORE_SIZE,
                               selected + list_begin, selected_counts[row_index]};
    long column = -1, position = index;
    if (index < list.count) {
        column = list.columns[index];
        const rg_rank rank = load_rank(&params, &list, (uint)column);
        position -= index % (params.run_length * params.merge_ways);
        const long end = min(position + params.run_length * params.merge_ways, (long)list.count);
        for (long run = position; run < end; run += params.run_length) {
            uint low = (uint)run;
            for (uint count = (uint)min(params.run_length, end - run); count > 0; count /= 2)
                low += is_predecessor(&params, &list, low + count / 2, rank, (uint)column)
                           ? count - count / 2
                           : 0;
            position += low - run;
        }
    }
    if (!merged)
        rg_store_topk_entry(values, indices, row_index * params.selection.k + position, list.scores,
                            column, params.flip_bits, DTYPE);
    else if (column >= 0)
        merged[list_begin + position] = (uint)column;
}
