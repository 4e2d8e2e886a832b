/* The bracket that radix select narrows: see rg_select_bracket. */
#ifndef RG_CL_GPU_SELECT_BRACKET_H
#define RG_CL_GPU_SELECT_BRACKET_H

#include "cl/common/params/radix_select.h"
#include "cl/gpu/block/radix_digits.h"

typedef struct select_storage {
    rg_block_scratch scratch;
    rg_found_bin found;
} select_storage;

RG_INLINE rg_rank get_rank(const rg_radix_select_params *params, ulong bits)
{
    return rg_key_to_rank(rg_make_score_key(bits ^ params->flip_bits, DTYPE));
}

/* NaN's rank is above this. */
RG_INLINE rg_rank get_max_rank(void)
{
    return rg_key_to_rank(rg_get_min_key(DTYPE));
}

RG_INLINE rg_select_bracket make_row_bracket(const rg_radix_select_params *params, long length)
{
    const uint k = (uint)rg_get_selection_count(&params->selection, length);
    const rg_select_bracket bracket = {0, get_max_rank(), 0, (uint)length - 1, k, (uint)length};
    return bracket;
}

/* Whether every element in the bracket is selected. */
RG_INLINE bool is_resolved(const rg_radix_select_params *params, const rg_select_bracket *bracket)
{
    return bracket->count <= bracket->remaining ||
           (params->selection.keeps_all_ties && bracket->low == bracket->high);
}

RG_INLINE bool is_inside(const rg_select_bracket *bracket, rg_rank rank, uint column)
{
    return (rank - (rg_rank)bracket->low <= (rg_rank)(bracket->high - bracket->low)) &
           (column - bracket->first_column <= bracket->last_column - bracket->first_column);
}

RG_INLINE bool is_inside_or_before(const rg_select_bracket *bracket, rg_rank rank, uint column)
{
    return (rank < (rg_rank)bracket->high) |
           ((rank == (rg_rank)bracket->high) & (column <= bracket->last_column));
}

/* The bin of an element that is inside the bracket. */
RG_INLINE uint get_bin(const rg_select_bracket *bracket, rg_rank rank, uint column)
{
    const bool has_one_rank = bracket->low == bracket->high;
    const rg_rank offset =
        has_one_rank ? column - bracket->first_column : rank - (rg_rank)bracket->low;
    return (uint)(offset >> rg_get_digit_shift(has_one_rank
                                                   ? bracket->last_column - bracket->first_column
                                                   : (rg_rank)(bracket->high - bracket->low)));
}

/* Finds the bin that holds the last selected element, and sets the bracket's counts to that bin's.
 * Each work-item passes its eight bins. Returns -1 if the whole bracket is selected. */
RG_INLINE int choose_bin(__local select_storage *storage, rg_select_bracket *bracket, uint4 low,
                         uint4 high)
{
    const uint counts[BINS_PER_ITEM] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    const uint4 sums = low + high;
    uint total;
    const uint prefix = rg_block_scan(&storage->scratch, sums.x + sums.y + sums.z + sums.w, &total);
    const rg_found_bin bin = rg_find_bin(&storage->found, counts, prefix, bracket->remaining);
    const bool is_whole = total <= bracket->remaining;
    bracket->count = is_whole ? total : (uint)bin.value;
    bracket->remaining = is_whole ? bracket->remaining : (uint)bin.remaining;
    return is_whole ? -1 : (int)bin.index;
}

/* For a result of choose_bin. */
RG_INLINE void narrow_bracket(rg_select_bracket *bracket, int bin)
{
    const bool has_one_rank = bracket->low == bracket->high;
    rg_rank low = has_one_rank ? bracket->first_column : (rg_rank)bracket->low;
    rg_rank high = has_one_rank ? bracket->last_column : (rg_rank)bracket->high;
    if (bin >= 0)
        rg_narrow_to_bin(&low, &high, (uint)bin);
    if (has_one_rank) {
        bracket->first_column = (uint)low;
        bracket->last_column = (uint)high;
    } else {
        bracket->low = low;
        bracket->high = high;
    }
}

/* The state of a row whose padded length exceeds max_short_length. */
RG_INLINE __global rg_select_state *get_state(const rg_radix_select_params *params,
                                              __global uchar *states, long row_index,
                                              rg_score_row row)
{
    const long index = params->rows.kind == RG_ROWS_PACKED
                           ? row.padded_begin / params->max_short_length
                           : row_index;
    return (__global rg_select_state *)(states + index * rg_get_select_state_bytes(GROUP_SIZE));
}

/* The capacity of a row's list of selected columns. */
RG_INLINE long get_list_capacity(const rg_radix_select_params *params)
{
    return min(params->selection.k, params->rows.width);
}

RG_INLINE bool is_long_row(const rg_radix_select_params *params, rg_score_row row)
{
    return row.padded_end - row.padded_begin > params->max_short_length;
}

RG_INLINE __global const uchar *get_row_scores(__global const uchar *scores, rg_score_row row)
{
    return scores + (row.begin + row.score_offset) * SCORE_SIZE;
}

#endif
