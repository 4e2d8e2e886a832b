/* Parameters and element functions of the kernels that find the sequence of a flat position. */
#ifndef RG_CL_PARAMS_LOCATE_H
#define RG_CL_PARAMS_LOCATE_H

#include "cl/common/integers.h"
#include "cl/common/numeric.h"

typedef struct {
    i64 sequence_count, position_count;
    i64 offset_stride; /* in elements */
    i64 offset_dtype;
} rg_locate_params;

/* The indices of the launch's argument names. */
enum { RG_LOCATE_POSITIONS_ARGUMENT, RG_LOCATE_OFFSETS_ARGUMENT };

/* Returns whether `position`, entry i of its array, is in [low, high], and reports it if not. */
RG_INLINE bool rg_check_position(const rg_kernel_status *status, i64 i, i64 position, i64 low,
                                 i64 high)
{
    if (position >= low && position <= high)
        return true;
    rg_report_error(status, RG_DEVICE_ERROR_POSITION, i, position, high, low);
    return false;
}

/* Entry `index` of the offsets. */
typedef struct rg_offset_entry {
    i64 index, value;
} rg_offset_entry;

/* Reads an offset of any type in place. An invalid one is reported, and its value is negative. */
RG_INLINE rg_offset_entry rg_load_offset_entry(const rg_kernel_status *status,
                                               const rg_locate_params *params,
                                               const GLOBAL u8 *offsets, i64 index)
{
    const int dtype = (int)params->offset_dtype;
    const rg_offset_entry entry = {
        index, rg_to_integer(
                   rg_load(offsets, index * params->offset_stride, rg_element_size(dtype)), dtype)};
    if (entry.value < 0)
        rg_report_argument_error(status, RG_LOCATE_OFFSETS_ARGUMENT,
                                 dtype == RG_UINT64 ? RG_DEVICE_ERROR_CAST
                                                    : RG_DEVICE_ERROR_NEGATIVE,
                                 index, entry.value, RG_INT64, dtype);
    return entry;
}

/* Returns whether two offsets are valid and in order, and reports a decrease. */
RG_INLINE bool rg_check_offset_order(const rg_kernel_status *status, rg_offset_entry earlier,
                                     rg_offset_entry later)
{
    if (later.value >= 0 && later.value < earlier.value)
        rg_report_argument_error(status, RG_LOCATE_OFFSETS_ARGUMENT, RG_DEVICE_ERROR_DECREASING,
                                 later.index, later.value, earlier.value, 0);
    return earlier.value >= 0 && later.value >= earlier.value;
}

/* Locates position i by a binary search that checks each offset that it reads. */
RG_INLINE void rg_locate_position(const rg_kernel_status *status, const rg_locate_params *params,
                                  rg_integers sequences, rg_integers within,
                                  const GLOBAL u8 *offsets, rg_integers positions, i64 i)
{
    const i64 position = rg_load_integer(positions, i);
    rg_offset_entry low = rg_load_offset_entry(status, params, offsets, 0);
    rg_offset_entry high = rg_load_offset_entry(status, params, offsets, params->sequence_count);
    bool is_valid = rg_check_offset_order(status, low, high) &&
                    rg_check_position(status, i, position, low.value, high.value);
    low = position == high.value ? high : low;
    while (is_valid && high.index - low.index > 1) {
        const rg_offset_entry middle =
            rg_load_offset_entry(status, params, offsets, (low.index + high.index) >> 1);
        is_valid = rg_check_offset_order(status, low, middle) &&
                   rg_check_offset_order(status, middle, high);
        if (middle.value <= position)
            low = middle;
        else
            high = middle;
    }
    if (is_valid) {
        rg_store_checked_integer(status, sequences, i, low.index);
        rg_store_checked_integer(status, within, i, position - low.value);
    }
}

/* The last i in [0, last] with sorted[i] <= value, given that sorted[0] <= value. */
RG_INLINE i64 rg_find_last_at_most(rg_integers sorted, i64 last, i64 value)
{
    return value == RG_I64_MAX ? last : rg_lower_bound(sorted, 1, last + 1, value + 1) - 1;
}

/* A corpus is indexed by the first token of each page of this many sentences. Full offsets would be
 * as large as the sizes, and would take longer to write than a search within a page does. */
#define RG_PAGE_LENGTH 32

typedef struct {
    i64 sentence_count, page_count;
    i64 slice_count;
} rg_corpus_params;

/* The number of tokens in a page. Checks its sizes. */
RG_INLINE i64 rg_sum_page(const rg_kernel_status *status, rg_integers sizes, i64 sentence_count,
                          i64 page)
{
    const i64 first = page * RG_PAGE_LENGTH, count = rg_min(RG_PAGE_LENGTH, sentence_count - first);
    u64 sum = 0, bits = 0;
#define SUM_FULL_PAGE                                                                              \
    for (i64 i = 0; i < RG_PAGE_LENGTH; i++) {                                                     \
        sum += (u64)rg_load_integer(sizes, first + i);                                             \
        bits |= (u64)rg_load_integer(sizes, first + i);                                            \
    }
    if (count == RG_PAGE_LENGTH) {
        RG_WITH_INTEGER_TYPE(sizes, SUM_FULL_PAGE)
        if (bits <= RG_I64_MAX / RG_PAGE_LENGTH)
            return (i64)sum;
    }
    sum = 0;
    for (i64 i = first; i < first + count; i++) {
        const i64 size = rg_load_integer(sizes, i);
        if (size < 0 || size > RG_I64_MAX - (i64)sum)
            rg_report_error(status, size < 0 ? RG_DEVICE_ERROR_NEGATIVE : RG_DEVICE_ERROR_OVERFLOW,
                            i, size, 0, 0);
        else
            sum += (u64)size;
    }
    return (i64)sum;
}

/* A sentence of the corpus, from which a slightly later position is found in a few steps. */
typedef struct rg_corpus_cursor {
    i64 sentence, start;
    i64 page, page_end; /* the page's index, and the position after its last token */
} rg_corpus_cursor;

RG_INLINE rg_corpus_cursor rg_make_corpus_cursor(void)
{
    const rg_corpus_cursor cursor = {0, 0, -1, 0};
    return cursor;
}

/* Moves to the sentence that holds `position`; the total is in the one after the last. */
RG_INLINE void rg_seek_corpus(rg_corpus_cursor *cursor, const rg_corpus_params *corpus,
                              rg_integers sizes, rg_integers page_starts, i64 position)
{
    if (position < cursor->start || position >= cursor->page_end) {
        const bool is_in_next_page = position >= cursor->start &&
                                     cursor->page + 2 <= corpus->page_count &&
                                     position < rg_load_integer(page_starts, cursor->page + 2);
        cursor->page = is_in_next_page
                           ? cursor->page + 1
                           : rg_find_last_at_most(page_starts, corpus->page_count, position);
        cursor->page_end =
            rg_load_integer(page_starts, rg_min(cursor->page + 1, corpus->page_count));
        cursor->sentence = rg_min(cursor->page * RG_PAGE_LENGTH, corpus->sentence_count);
        cursor->start = rg_load_integer(page_starts, cursor->page);
    }
    const i64 last = rg_min((cursor->page + 1) * RG_PAGE_LENGTH, corpus->sentence_count) - 1;
    while (cursor->sentence < last &&
           position - cursor->start >= rg_load_integer(sizes, cursor->sentence))
        cursor->start += rg_load_integer(sizes, cursor->sentence++);
}

/* Checks slice i against the corpus's `total` tokens, and writes row i of `out`. */
RG_INLINE void rg_locate_slice(const rg_kernel_status *status, rg_corpus_cursor *cursor,
                               const rg_corpus_params *corpus, i64 total, rg_integers out,
                               rg_integers sizes, rg_integers page_starts, rg_integers slices,
                               i64 i)
{
    const i64 begin = rg_load_integer(slices, 2 * i), end = rg_load_integer(slices, 2 * i + 1);
    if ((u64)end > (u64)total || (u64)begin > (u64)end) {
        if (rg_check_position(status, 2 * i, begin, 0, total) &&
            rg_check_position(status, 2 * i + 1, end, 0, total))
            rg_report_error(status, RG_DEVICE_ERROR_DECREASING, 2 * i + 1, end, begin, 0);
        return;
    }
    rg_seek_corpus(cursor, corpus, sizes, page_starts, begin);
    rg_store_checked_integer(status, out, 3 * i, cursor->sentence);
    rg_store_checked_integer(status, out, 3 * i + 1, begin - cursor->start);
    if (end > begin)
        rg_seek_corpus(cursor, corpus, sizes, page_starts, end - 1);
    rg_store_checked_integer(status, out, 3 * i + 2, cursor->sentence);
}

#endif
