/* What the CPU kernels that write masks of score rows share. Their items are the mask's elements.
 */
#ifndef RG_CL_CPU_SCORE_ROWS_H
#define RG_CL_CPU_SCORE_ROWS_H

#include "cl/common/score_rows.h"
#include "cl/cpu/kernel.h"

/* The rows whose padded ranges intersect the task. */
RG_INLINE rg_range rg_find_task_rows(const rg_task *task, const rg_score_rows *rows,
                                     rg_integers bounds)
{
    rg_range range = {0, rows->count};
    if (task->begin > 0)
        range.begin = rg_find_score_row(rows, bounds, task->begin);
    if (task->end < task->grid->item_count)
        range.end = rg_find_score_row(rows, bounds, task->end - 1) + 1;
    return range;
}

/* The scores of `row`, to be indexed as the mask is. */
RG_INLINE const GLOBAL u8 *rg_get_row_scores(const GLOBAL u8 *scores, rg_score_row row, int dtype)
{
    return scores + row.score_offset * rg_element_size(dtype);
}

/* Clears the padding of `row` that lies in the task. */
RG_INLINE void rg_clear_padding(const rg_task *task, GLOBAL u8 *mask, rg_score_row row)
{
    const i64 begin = task->begin, end = task->end;
    for (i64 i = rg_max(row.padded_begin, begin); i < rg_min(row.begin, end); i++)
        mask[i] = 0;
    for (i64 i = rg_max(row.end, begin); i < rg_min(row.padded_end, end); i++)
        mask[i] = 0;
}

/* Writes, for [begin, end), whether each key is above `threshold_key`. */
RG_INLINE void rg_mark_keys_above(const rg_task *task, GLOBAL u8 *mask, const GLOBAL u8 *scores,
                                  i64 begin, i64 end, i64 threshold_key, int dtype)
{
    RG_EACH_CHUNK (first, last, task, begin, end) {
        GLOBAL u8 *restrict output = rg_reserve_output(task, mask + first, last - first);
        rg_prefetch_chunk(task, scores, first, rg_element_size(dtype));
        for (i64 i = first; i < last; i++)
            output[i - first] =
                rg_is_key_above(rg_load_score_key(scores, i, dtype), threshold_key, dtype);
    }
}

/* ranks[i] counts the keys that precede keys[i], among the first `count` of `capacity` keys. With
 * `breaks_ties`, an equal key at a lower index precedes. No key may be its type's maximum. */
#define RG_RANK_KEYS(keys, ranks, count, capacity, breaks_ties)                                    \
    for (i32 j = 0; j < (count); j++) {                                                            \
        for (i32 i = 0; i < (capacity); i++)                                                       \
            (ranks)[i] += (keys)[j] + ((breaks_ties) & (j < i)) > (keys)[i];                       \
    }

#endif
