/* Parameters and element functions of the masks whose rows are true on one interval of columns. */
#ifndef RG_CL_PARAMS_INTERVAL_MASK_H
#define RG_CL_PARAMS_INTERVAL_MASK_H

#include "cl/common/segments.h"

enum { RG_MASK_ARGUMENT_OUT, RG_MASK_ARGUMENT_QUERIES, RG_MASK_ARGUMENT_KEYS };

/* The keys that a query sees on each side of its diagonal. */
typedef struct rg_window {
    i64 left, right; /* RG_I64_MAX is unbounded */
    i64 is_bottom_right;
} rg_window;

/* The part of `keys` within the window about `diagonal`. It is empty if end <= begin. */
RG_INLINE rg_range rg_apply_window(const rg_window *window, rg_range keys, i64 diagonal)
{
    const rg_range visible = {
        diagonal - keys.begin > window->left ? diagonal - window->left : keys.begin,
        keys.end - diagonal > window->right ? diagonal + window->right + 1 : keys.end};
    return visible;
}

typedef struct rg_attention_batch {
    rg_integers query_offsets, key_offsets;
    rg_range queries, keys; /* the first offset to the last */
} rg_attention_batch;

/* Returns whether the mask has the capacity for the batch, and reports an error if not. */
RG_INLINE bool rg_begin_attention(rg_attention_batch *batch, const rg_kernel_status *status,
                                  i64 segment_count, i64 query_capacity, i64 key_capacity)
{
    const rg_integers no_count = {0, false};
    batch->queries = rg_load_batch_range(batch->query_offsets, segment_count);
    batch->keys = rg_load_batch_range(batch->key_offsets, segment_count);
    return rg_write_count(status, no_count, batch->queries.end - batch->queries.begin,
                          query_capacity) &&
           rg_write_count(status, no_count, batch->keys.end - batch->keys.begin, key_capacity);
}

/* The columns that `row`, which is in `segment`, attends to. */
RG_INLINE rg_range rg_get_visible_keys(const rg_attention_batch *batch, const rg_window *window,
                                       i64 segment, i64 row)
{
    const rg_range queries =
        rg_load_bounded_range(batch->query_offsets, segment, batch->queries.end);
    rg_range keys = rg_load_bounded_range(batch->key_offsets, segment, batch->keys.end);
    keys.begin -= batch->keys.begin;
    keys.end -= batch->keys.begin;
    const i64 query = batch->queries.begin + row;
    return rg_apply_window(window, keys,
                           window->is_bottom_right ? keys.end - (queries.end - query)
                                                   : keys.begin + (query - queries.begin));
}

typedef struct {
    i64 segment_count, row_count, column_count;
    rg_window window;
    u64 true_pattern, false_pattern;
    rg_divisor_64 row_divisor; /* the bytes of a row, for GPU kernels */
    i32 element_size;
    u8 is_attention; /* otherwise row i is true on lengths[i] columns */
    u8 pads_left;
    u8 unused[2];
} rg_interval_mask_params;

/* The true columns of `row`. `*segment` is that of an earlier row, or -1, and is advanced. Lengths
 * replace the query offsets. */
RG_INLINE rg_range rg_get_mask_interval(const rg_interval_mask_params *params,
                                        const rg_attention_batch *batch, i64 *segment, i64 row)
{
    rg_range interval = {0, 0};
    if (!params->is_attention) {
        const i64 length =
            rg_clamp(rg_load_integer(batch->query_offsets, row), 0, params->column_count);
        interval.begin = params->pads_left ? params->column_count - length : 0;
        interval.end = interval.begin + length;
    } else if (row < batch->queries.end - batch->queries.begin) {
        *segment = rg_seek_segment(batch->query_offsets, params->segment_count, *segment,
                                   batch->queries.begin + row);
        interval = rg_get_visible_keys(batch, &params->window, *segment, row);
        interval.begin = rg_clamp(interval.begin, 0, params->column_count);
        interval.end = rg_clamp(interval.end, interval.begin, params->column_count);
    }
    return interval;
}

#endif
