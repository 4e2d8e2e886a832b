/* Top-k masks with no sort. Items are elements. The shortest rows rank every element, and rows that
 * fit the cache are searched by one thread. Longer rows are selected one digit at a time by all
 * threads, whose tasks are windows of max_short_length elements. */
#include "cl/cpu/pivot_search.h"

#define BIN_COUNT (1 << RG_CPU_SELECT_DIGIT_BITS)

RG_INLINE void mark_selection(const rg_task *task, GLOBAL u8 *mask, const GLOBAL u8 *scores,
                              rg_select_threshold threshold, i64 begin, i64 end, int dtype)
{
    const i64 tie_end =
        threshold.key == rg_get_nan_key(dtype) ? begin : rg_clamp(threshold.tie_end, begin, end);
    for (int takes_ties = 0; takes_ties < 2; takes_ties++)
        rg_mark_keys_above(task, mask, scores, takes_ties ? begin : tie_end,
                           takes_ties ? tie_end : end, threshold.key - takes_ties, dtype);
}

/* The index after occurrence number tie_count > 0 of `key` in [begin, end). */
RG_INLINE i64 find_tie_end(const GLOBAL u8 *scores, i64 begin, i64 end, i64 key, i64 tie_count,
                           int dtype)
{
    for (; begin + 128 <= end; begin += 128) {
        i32 count = 0;
        RG_WITH_KEY_TYPE(dtype,
                         for (i64 i = begin; i < begin + 128; i++) count +=
                         (rg_key_type)rg_load_score_key(scores, i, dtype) == (rg_key_type)key;)
        if (count >= tie_count)
            break;
        tie_count -= count;
    }
    for (; tie_count > 0 && begin < end; begin++)
        tie_count -= rg_load_score_key(scores, begin, dtype) == key;
    return begin;
}

RG_INLINE void mark_by_ranking(GLOBAL u8 *mask, const GLOBAL u8 *scores, i32 length, i32 k,
                               i32 breaks_ties, int dtype)
{
#define RANK_ROW(capacity)                                                                         \
    rg_key_type keys[capacity] = {0};                                                              \
    rg_key_type ranks[capacity] = {0};                                                             \
    for (i32 i = 0; i < length; i++)                                                               \
        keys[i] = (rg_key_type)rg_load_score_key(scores, i, dtype);                                \
    RG_RANK_KEYS(keys, ranks, length, capacity, breaks_ties)                                       \
    for (i32 i = 0; i < length; i++)                                                               \
        mask[i] = (ranks[i] < k) & (keys[i] != (rg_key_type)rg_get_nan_key(dtype));
    if (length <= RG_MAX_RANKED_LENGTH / 2) {
        RG_WITH_KEY_TYPE(dtype, RANK_ROW(RG_MAX_RANKED_LENGTH / 2))
    } else {
        RG_WITH_KEY_TYPE(dtype, RANK_ROW(RG_MAX_RANKED_LENGTH))
    }
}

/* Clears the task's padding, and marks the short rows that start in the task. */
typedef rg_radix_select_params mark_short_rows_params;
#define mark_short_rows_buffers(ARRAY, INTEGERS)                                                   \
    ARRAY(u8, mask) ARRAY(const u8, scores) INTEGERS(bounds)
RG_CPU_KERNEL(mark_short_rows, DTYPE, RG_FLOAT_TYPES)
{
    const rg_score_rows rows = params->rows;
    const bool breaks_ties = !params->selection.keeps_all_ties;
    const rg_range row_range = rg_find_task_rows(task, &rows, bounds);
    for (i64 row_index = row_range.begin; row_index < row_range.end; row_index++) {
        const rg_score_row row = rg_get_score_row(&rows, bounds, row_index);
        const i64 length = row.end - row.begin;
        rg_clear_padding(task, mask, row);
        if (row.begin < task->begin || row.begin >= task->end || length > params->max_short_length)
            continue;
        const GLOBAL u8 *row_scores = rg_get_row_scores(scores, row, DTYPE);
        const i64 k = rg_get_selection_count(&params->selection, length);
        if (length <= RG_MAX_RANKED_LENGTH) {
            mark_by_ranking(mask + row.begin, row_scores + row.begin * rg_element_size(DTYPE),
                            (i32)length, (i32)k, breaks_ties, DTYPE);
            continue;
        }
        const rg_range range = {row.begin, row.end};
        const rg_key_interval interval = rg_search_kth_key(row_scores, range, k, DTYPE);
        rg_select_threshold threshold = {interval.low, row.end, 0};
        if (breaks_ties && interval.at_least_low != k)
            threshold.tie_end = find_tie_end(row_scores, row.begin, row.end, interval.low,
                                             k - interval.above_high, DTYPE);
        mark_selection(task, mask, row_scores, threshold, row.begin, row.end, DTYPE);
    }
}

/* A window intersects at most two long rows: one that continues into it, and one that starts in it.
 * It has a histogram for each, and the threshold of the second. Returns whether the row exists. */
RG_INLINE bool find_long_row(rg_score_row *row, const rg_radix_select_params *params,
                             const rg_task *task, rg_integers bounds, bool starts_here)
{
    const i64 element = starts_here ? task->end - 1 : task->begin;
    *row =
        rg_get_score_row(&params->rows, bounds, rg_find_score_row(&params->rows, bounds, element));
    return row->end - row->begin > params->max_short_length && row->begin <= element &&
           element < row->end && (row->begin >= task->begin) == starts_here;
}

RG_INLINE GLOBAL u32 *get_histogram(GLOBAL u32 *histograms, i64 window, bool starts_here)
{
    return histograms + (2 * window + starts_here) * BIN_COUNT;
}

/* The row's threshold before this pass. Its key is the lowest of the bucket that holds the k-th. */
RG_INLINE rg_select_threshold get_partial_threshold(const rg_radix_select_params *params,
                                                    const GLOBAL rg_select_threshold *thresholds,
                                                    rg_score_row row, int dtype)
{
    const i64 key_bits = 8 * (i64)rg_element_size(dtype);
    if (params->digit_shift + params->digit_bits < key_bits)
        return thresholds[row.begin / params->max_short_length];
    const rg_select_threshold initial = {
        (i64)~rg_low_bits(key_bits - 1), row.end,
        rg_get_selection_count(&params->selection, row.end - row.begin)};
    return initial;
}

/* A key outside the bucket gets a digit of BIN_COUNT or more, or of more than the pass's bits. */
RG_INLINE u32 get_digit(i64 key, i64 bucket, int shift, int dtype)
{
    if (dtype != RG_FLOAT64)
        return ((u32)key - (u32)bucket) >> shift;
    const u64 digit = ((u64)key - (u64)bucket) >> shift;
    return (u32)(digit < BIN_COUNT ? digit : BIN_COUNT);
}

RG_INLINE void count_range_digits(u32 *bins, const GLOBAL u8 *scores, i64 begin, i64 end,
                                  i64 bucket, int shift, u32 digit_count, int dtype)
{
    /* Vectors find the few keys in the bucket, and only those cost a store. */
    for (; begin + 64 <= end; begin += 64) {
        u32 digits[64];
        u8 is_inside[64];
        for (int i = 0; i < 64; i++) {
            digits[i] =
                get_digit(rg_load_score_key(scores, begin + i, dtype), bucket, shift, dtype);
            is_inside[i] = digits[i] < digit_count;
        }
        rg_prefetch_bytes(scores + begin * rg_element_size(dtype) + RG_PREFETCH_DISTANCE,
                          64 * (i64)rg_element_size(dtype));
        u64 word = rg_pack_nonzero_64_private(is_inside);
        if (word == ~(u64)0) {
            RG_UNROLLED
            for (int i = 0; i < 64; i++)
                bins[digits[i]]++;
            continue;
        }
        for (; word; word &= word - 1)
            bins[digits[rg_trailing_zeros(word)]]++;
    }
    for (; begin < end; begin++) {
        const u32 digit = get_digit(rg_load_score_key(scores, begin, dtype), bucket, shift, dtype);
        if (digit < digit_count)
            bins[digit]++;
    }
}

#define LONG_ROW_BUFFERS(ARRAY, INTEGERS)                                                          \
    ARRAY(u8, mask)                                                                                \
    ARRAY(rg_select_threshold, thresholds)                                                         \
    ARRAY(u32, histograms) ARRAY(const u8, scores) INTEGERS(bounds)

typedef rg_radix_select_params count_window_digits_params;
#define count_window_digits_buffers LONG_ROW_BUFFERS
RG_CPU_KERNEL(count_window_digits, DTYPE, RG_FLOAT_TYPES)
{
    for (int starts_here = 0; starts_here < 2; starts_here++) {
        rg_score_row row;
        if (!find_long_row(&row, params, task, bounds, starts_here))
            continue;
        u32 bins[BIN_COUNT];
        for (int digit = 0; digit < BIN_COUNT; digit++)
            bins[digit] = 0;
        count_range_digits(bins, rg_get_row_scores(scores, row, DTYPE),
                           rg_max(row.begin, task->begin), rg_min(row.end, task->end),
                           get_partial_threshold(params, thresholds, row, DTYPE).key,
                           params->digit_shift, 1U << params->digit_bits, DTYPE);
        GLOBAL u32 *histogram = get_histogram(histograms, task->index, starts_here);
        for (int digit = 0; digit < BIN_COUNT; digit++)
            histogram[digit] = bins[digit];
    }
}

/* Adds a digit to the threshold of the long row that starts in this window. */
typedef rg_radix_select_params choose_digit_params;
#define choose_digit_buffers LONG_ROW_BUFFERS
RG_CPU_KERNEL(choose_digit, DTYPE, RG_FLOAT_TYPES)
{
    rg_score_row row;
    if (!find_long_row(&row, params, task, bounds, true))
        return;
    const i64 first_window = task->index, last_window = (row.end - 1) / params->max_short_length;
    u32 bins[BIN_COUNT];
    for (int digit = 0; digit < BIN_COUNT; digit++)
        bins[digit] = 0;
    for (i64 window = first_window; window <= last_window; window++) {
        const GLOBAL u32 *histogram = get_histogram(histograms, window, window == first_window);
        for (int digit = 0; digit < BIN_COUNT; digit++)
            bins[digit] += histogram[digit];
    }
    rg_select_threshold threshold = get_partial_threshold(params, thresholds, row, DTYPE);
    int digit = BIN_COUNT - 1;
    for (; digit > 0 && threshold.remaining > bins[digit]; digit--)
        threshold.remaining -= bins[digit];
    threshold.key = (i64)((u64)threshold.key + ((u64)digit << params->digit_shift));

    /* The last histograms count each window's ties, so only one window is searched. */
    if (params->digit_shift == 0 && !params->selection.keeps_all_ties &&
        threshold.remaining < bins[digit]) {
        i64 window = first_window;
        for (; window < last_window; window++) {
            const u32 tie_count = get_histogram(histograms, window, window == first_window)[digit];
            if (tie_count >= threshold.remaining)
                break;
            threshold.remaining -= tie_count;
        }
        threshold.tie_end = find_tie_end(rg_get_row_scores(scores, row, DTYPE),
                                         rg_max(window * params->max_short_length, row.begin),
                                         row.end, threshold.key, threshold.remaining, DTYPE);
    }
    thresholds[first_window] = threshold;
}

typedef rg_radix_select_params mark_long_rows_params;
#define mark_long_rows_buffers LONG_ROW_BUFFERS
RG_CPU_KERNEL(mark_long_rows, DTYPE, RG_FLOAT_TYPES)
{
    for (int starts_here = 0; starts_here < 2; starts_here++) {
        rg_score_row row;
        if (find_long_row(&row, params, task, bounds, starts_here))
            mark_selection(task, mask, rg_get_row_scores(scores, row, DTYPE),
                           thresholds[row.begin / params->max_short_length],
                           rg_max(row.begin, task->begin), rg_min(row.end, task->end), DTYPE);
    }
}
