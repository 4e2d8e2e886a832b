/* Finding the sequence that holds a flat position. */
#include "cl/common/params/locate.h"
#include "cl/common/tuning.h"
#include "cl/cpu/kernel.h"

#define SEARCH_COUNT RG_CPU_LOCATE_SEARCH_COUNT

typedef rg_locate_params locate_positions_params, locate_many_positions_params;
typedef rg_corpus_params sum_pages_params, locate_slices_params, list_sentences_params;

/* Items are positions. */
#define locate_positions_buffers(ARRAY, INTEGERS)                                                  \
    INTEGERS(sequences) INTEGERS(within) ARRAY(const u8, offsets) INTEGERS(positions)
RG_PLAIN_CPU_KERNEL(locate_positions)
{
    for (i64 i = task->begin; i < task->end; i++)
        rg_locate_position(&task->status, params, sequences, within, offsets, positions, i);
}

/* The searches share the offsets between their extremes, which are few for sorted positions. */
RG_INLINE void search_in_step(i64 *results, const i64 *positions, i64 count, rg_integers offsets,
                              i64 sequence_count)
{
    i64 minimum = positions[0], maximum = positions[0];
    for (i64 k = 1; k < count; k++) {
        minimum = rg_min(minimum, positions[k]);
        maximum = rg_max(maximum, positions[k]);
    }
    const i64 low = rg_find_last_at_most(offsets, sequence_count, minimum);
    for (i64 k = 0; k < count; k++)
        results[k] = low;
    i64 remaining =
        minimum == maximum ? 1 : rg_find_last_at_most(offsets, sequence_count, maximum) - low + 1;
    while (remaining > 1) {
        const i64 step = remaining / 2;
        for (i64 k = 0; k < count; k++)
            results[k] +=
                step & -(i64)(rg_load_integer(offsets, results[k] + step) <= positions[k]);
        remaining -= step;
    }
}

/* Items are positions. The offsets have been checked. */
#define locate_many_positions_buffers(ARRAY, INTEGERS)                                             \
    INTEGERS(sequences) INTEGERS(within) INTEGERS(offsets) INTEGERS(positions)
RG_PLAIN_CPU_KERNEL(locate_many_positions)
{
    const i64 sequence_count = params->sequence_count;
    const i64 low = rg_load_integer(offsets, 0), high = rg_load_integer(offsets, sequence_count);
    for (i64 first = task->begin; first < task->end; first += SEARCH_COUNT) {
        const i64 count = rg_min(SEARCH_COUNT, task->end - first);
        i64 targets[SEARCH_COUNT] = {0}, results[SEARCH_COUNT];
        for (i64 k = 0; k < count; k++) {
            const i64 position = rg_load_integer(positions, first + k);
            targets[k] =
                rg_check_position(&task->status, first + k, position, low, high) ? position : low;
        }
        RG_WITH_INTEGER_TYPE(offsets,
                             search_in_step(results, targets, count, offsets, sequence_count);)
        for (i64 k = 0; k < count; k++) {
            rg_store_checked_integer(&task->status, sequences, first + k, results[k]);
            rg_store_checked_integer(&task->status, within, first + k,
                                     targets[k] - rg_load_integer(offsets, results[k]));
        }
    }
}

/* Items are pages. */
#define sum_pages_buffers(ARRAY, INTEGERS) ARRAY(i64, page_sums) INTEGERS(sizes)
RG_PLAIN_CPU_KERNEL(sum_pages)
{
    const i64 sentence_count = params->sentence_count;
    for (i64 page = task->begin, end = task->end; page < end; page++)
        page_sums[page] = rg_sum_page(&task->status, sizes, sentence_count, page);
}

RG_INLINE void locate_task_slices(rg_corpus_params corpus, const rg_task *task, rg_integers out,
                                  rg_integers sizes, rg_integers page_starts, rg_integers slices)
{
    const i64 total = rg_load_integer(page_starts, corpus.page_count);
    rg_corpus_cursor cursor = rg_make_corpus_cursor();
    for (i64 i = task->begin, end = task->end; i < end; i++)
        rg_locate_slice(&task->status, &cursor, &corpus, total, out, sizes, page_starts, slices, i);
}

/* Items are slices. */
#define locate_slices_buffers(ARRAY, INTEGERS)                                                     \
    INTEGERS(out) INTEGERS(sizes) INTEGERS(page_starts) INTEGERS(slices)
RG_PLAIN_CPU_KERNEL(locate_slices)
{
    page_starts.is_int32 = false;
    if (!out.is_int32 && !slices.is_int32) {
        out.is_int32 = slices.is_int32 = false;
        RG_WITH_INTEGER_TYPE(sizes,
                             locate_task_slices(*params, task, out, sizes, page_starts, slices);)
    } else {
        locate_task_slices(*params, task, out, sizes, page_starts, slices);
    }
}

#ifndef __OPENCL_C_VERSION__
/* Writes the token range of each sentence. Items are pages. */
#define list_sentences_buffers(ARRAY, INTEGERS)                                                    \
    INTEGERS(out) INTEGERS(sizes) ARRAY(const i64, page_starts)
RG_PLAIN_CPU_KERNEL(list_sentences)
{
    for (i64 page = task->begin; page < task->end; page++) {
        const i64 end = rg_min((page + 1) * RG_PAGE_LENGTH, params->sentence_count);
        i64 start = page_starts[page];
#define WRITE_RANGES                                                                               \
    for (i64 i = page * RG_PAGE_LENGTH; i < end; i++) {                                            \
        rg_store_integer(out, 2 * i, start);                                                       \
        start += rg_load_integer(sizes, i);                                                        \
        rg_store_integer(out, 2 * i + 1, start);                                                   \
    }
        RG_WITH_INTEGER_TYPE(out, WRITE_RANGES)
    }
}
#endif
