/* Parameters of the kernels that select the k best elements of each row. */
#ifndef RG_CL_PARAMS_RADIX_SELECT_H
#define RG_CL_PARAMS_RADIX_SELECT_H

#include "cl/common/options.h"
#include "cl/common/score_rows.h"
#include "cl/common/tuning.h"

#define RG_MAX_SELECT_LENGTH ((i64)0xffffffffU) /* histograms count in 32 bits */
#define RG_SELECT_TYPES (RG_FLOAT_TYPES | RG_SIGNED_TYPES)

/* How many elements a row of n contributes. */
typedef struct rg_selection {
    i64 k;              /* or, if negative, floor(fraction * (n - 1)) + 1 */
    u64 fraction[2];    /* in units of 2^-128, high half first */
    i64 keeps_all_ties; /* elements equal to the k-th are selected too */
} rg_selection;

RG_INLINE i64 rg_get_selection_count(const rg_selection *selection, i64 length)
{
    if (selection->k >= 0 || length == 0)
        return rg_clamp(selection->k, 0, length);
    const u64 gaps = (u64)length - 1, middle = selection->fraction[0] * gaps;
    return (i64)rg_mul_hi(selection->fraction[0], gaps) +
           (middle + rg_mul_hi(selection->fraction[1], gaps) < middle) + 1;
}

typedef struct {
    rg_score_rows rows;
    rg_selection selection;
    /* Scores are compared after an exclusive or with this, which reverses the order or makes an
     * unsigned type signed. It is 0 for masks. */
    u64 flip_bits;
    i64 max_short_length; /* longer rows are shared among tasks or work-groups */

    i32 digit_shift, digit_bits; /* CPU kernels: the digit of this pass */

    /* GPU kernels. */
    i64 chunk_length, chunks_per_row;
    i64 state_count;            /* of rg_select_state */
    i64 checks_bounds;          /* no earlier launch has checked the lengths or offsets */
    i64 row_group_bits;         /* log2 of the work-items that share a ranked row */
    i64 run_length, merge_ways; /* of one pass of the merge sort */
} rg_radix_select_params;

/* CPU kernels: keys above `key` are selected, and equal ones before element `tie_end`. */
typedef struct rg_select_threshold {
    i64 key, tie_end;
    i64 remaining; /* while `key` is incomplete: how many keys of its bucket are selected */
} rg_select_threshold;

/* GPU kernels order elements by (rank, column), where a rank is the highest key minus the key. The
 * last selected element lies in a bracket, whose columns narrow only once it has a single rank. */
typedef struct rg_select_bracket {
    u64 low, high; /* ranks; all bounds are inclusive */
    u32 first_column, last_column;
    u32 remaining; /* elements to select from the bracket */
    u32 count;     /* at least the number of elements in it */
} rg_select_bracket;

/* What the work-groups of a long row share. Its histograms follow it. */
typedef struct rg_select_state {
    rg_select_bracket brackets[2];  /* after each histogram */
    u32 set_bits[2], clear_bits[2]; /* the union over the ranks in brackets[0], low half first */
    u32 candidate_count, selected_count;
    u32 unused[2];
} rg_select_state;

/* Two digits of the rank, and the number of elements of brackets[0] in each chunk. */
enum {
    RG_FIRST_DIGIT_HISTOGRAM,
    RG_SECOND_DIGIT_HISTOGRAM,
    RG_CHUNK_HISTOGRAM,
    RG_HISTOGRAM_COUNT
};

RG_INLINE i64 rg_get_select_state_bytes(i64 group_size)
{
    return (i64)sizeof(rg_select_state) +
           group_size * RG_GPU_BINS_PER_ITEM * RG_HISTOGRAM_COUNT * 4;
}

/* Writes entry `index` of top-k's optional outputs: the score at `column`, or padding for -1. */
RG_INLINE void rg_store_topk_entry(GLOBAL u8 *values, rg_integers indices, i64 index,
                                   const GLOBAL u8 *row_scores, i64 column, u64 flip_bits,
                                   int dtype)
{
    const int size = rg_element_size(dtype);
    const i64 min_key = rg_get_min_key(dtype);
    const u64 worst = rg_is_float(dtype) ? rg_key_to_float_bits(min_key, dtype) : (u64)min_key;
    if (values)
        rg_store(values, index, size,
                 column < 0 ? worst ^ flip_bits : rg_load(row_scores, column, size));
    if (indices.data)
        rg_store_integer(indices, index, column);
}

#endif
