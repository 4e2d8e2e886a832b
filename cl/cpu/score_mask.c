/* Threshold and Bernoulli masks. Items are elements. */
#include "cl/common/params/score_mask.h"
#include "cl/cpu/score_rows.h"

typedef rg_score_mask_params mark_threshold_params;
#define mark_threshold_buffers(ARRAY, INTEGERS)                                                    \
    ARRAY(u8, mask) ARRAY(const u8, scores) INTEGERS(bounds)
RG_CPU_KERNEL(mark_threshold, DTYPE, RG_FLOAT_TYPES)
{
    const rg_score_rows rows = params->rows;
    const rg_range row_range = rg_find_task_rows(task, &rows, bounds);
    for (i64 row_index = row_range.begin; row_index < row_range.end; row_index++) {
        const rg_score_row row = rg_get_score_row(&rows, bounds, row_index);
        rg_clear_padding(task, mask, row);
        rg_mark_keys_above(task, mask, rg_get_row_scores(scores, row, DTYPE),
                           rg_max(row.begin, task->begin), rg_min(row.end, task->end),
                           params->threshold_key, DTYPE);
    }
}

/* Columns are drawn in aligned blocks, whose Philox counters fill a vector. */
#define COUNTER_COUNT 16
#define BLOCK_LENGTH 64

/* Marks `count` elements of one block, from `column` on. */
RG_INLINE void mark_block(const rg_bernoulli *bernoulli, GLOBAL u8 *restrict mask,
                          const GLOBAL u8 *logprobs, u64 row, u64 column, i64 count, int dtype)
{
    u32 draws[BLOCK_LENGTH];
    const i64 begin = (i64)(column % BLOCK_LENGTH);
    const u64 first_counter = column / BLOCK_LENGTH * COUNTER_COUNT;
    const int counter_end = count <= 16 ? (int)(begin + count + 3) / 4 : COUNTER_COUNT;
    for (int i = count <= 16 ? (int)begin / 4 : 0; i < counter_end; i++) {
        u32 counter[4] = {(u32)first_counter + (u32)i, (u32)(first_counter >> 32), (u32)row,
                          (u32)(row >> 32)};
        rg_philox(counter, (u32)bernoulli->seed, (u32)(bernoulli->seed >> 32));
        RG_UNROLLED
        for (int word = 0; word < 4; word++)
            draws[4 * i + word] = counter[word];
    }
    const float inverse_temperature = bernoulli->inverse_temperature;
#define MARK_DRAWS(is_tempered)                                                                    \
    for (i64 i = 0; i < count; i++)                                                                \
    mask[i] = rg_is_bernoulli_success(rg_load(logprobs, i, rg_element_size(dtype)),                \
                                      draws[begin + i], inverse_temperature, is_tempered, dtype)
    /* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): the counters cover all `count` draws */
    if (inverse_temperature == 1) {
        MARK_DRAWS(false);
    } else {
        MARK_DRAWS(true);
    }
    /* NOLINTEND(clang-analyzer-core.CallAndMessage) */
}

typedef rg_score_mask_params mark_bernoulli_params;
#define mark_bernoulli_buffers(ARRAY, INTEGERS)                                                    \
    ARRAY(u8, mask) ARRAY(const u8, logprobs) INTEGERS(bounds) INTEGERS(first_columns)
RG_CPU_KERNEL(mark_bernoulli, DTYPE, RG_FLOAT_TYPES)
{
    const rg_score_rows rows = params->rows;
    const rg_bernoulli bernoulli = params->bernoulli;
    const rg_range row_range = rg_find_task_rows(task, &rows, bounds);
    for (i64 row_index = row_range.begin; row_index < row_range.end; row_index++) {
        const rg_score_row row = rg_get_score_row(&rows, bounds, row_index);
        const GLOBAL u8 *row_logprobs = rg_get_row_scores(logprobs, row, DTYPE);
        const u64 first_column = rg_get_first_column(&bernoulli, first_columns, row_index);
        rg_clear_padding(task, mask, row);
        for (i64 i = rg_max(row.begin, task->begin), end = rg_min(row.end, task->end); i < end;) {
            const u64 column = first_column + (u64)(i - row.begin);
            const i64 count = rg_min(end - i, BLOCK_LENGTH - (i64)(column % BLOCK_LENGTH));
            mark_block(&bernoulli, mask + i, row_logprobs + i * rg_element_size(DTYPE),
                       bernoulli.first_row + (u64)row_index, column, count, DTYPE);
            i += count;
        }
    }
}
