/* Reducing scatters with no sort. A work-item owns one word of a row, and applies the row's updates
 * in index order. */
#include "cl/gpu/scatter_few.h"
#include "cl/gpu/word_accumulator.h"

#define SHORT_LIST RG_GPU_SCATTER_SHORT_LIST
#define MATCH_WORDS (RG_GPU_SCATTER_MATCH_WORDS * GROUP_SIZE)
#define LOADS_IN_FLIGHT 8
#define NO_UPDATE UINT_MAX

/* The updates that select one row. A summary bit says that a word is not 0. */
typedef struct match_bitmap {
    uint words[MATCH_WORDS];
    uint summaries[(MATCH_WORDS + 31) / 32];
} match_bitmap;

typedef struct match_iterator {
    uint word, word_index, summary, next_summary_index;
} match_iterator;

RG_INLINE void clear_matches(__local match_bitmap *matches, uint update_count)
{
    for (uint i = LOCAL_ID; 32 * i < update_count; i += GROUP_SIZE) {
        matches->words[i] = 0;
        if (i % 32 == 0)
            matches->summaries[i / 32] = 0;
    }
}

RG_INLINE void add_match(__local match_bitmap *matches, uint update)
{
    if (atomic_or(&matches->words[update / 32], 1U << update % 32) == 0)
        atomic_or(&matches->summaries[update / 1024], 1U << update / 32 % 32);
}

/* Clears the lowest set bit, and returns its index. */
RG_INLINE uint pop_lowest_bit(uint *bits)
{
    const uint lowest = *bits & -*bits;
    *bits ^= lowest;
    return 31 - clz(lowest);
}

RG_INLINE uint find_next_match(match_iterator *iterator, __local const match_bitmap *matches,
                               uint update_count)
{
    if (iterator->word == 0) {
        while (iterator->summary == 0 && 1024 * iterator->next_summary_index < update_count)
            iterator->summary = matches->summaries[iterator->next_summary_index++];
        if (iterator->summary == 0)
            return NO_UPDATE;
        iterator->word_index =
            32 * (iterator->next_summary_index - 1) + pop_lowest_bit(&iterator->summary);
        iterator->word = matches->words[iterator->word_index];
    }
    return 32 * iterator->word_index + pop_lowest_bit(&iterator->word);
}

/* Applies every match to one column of `row`. */
RG_INLINE void reduce_matches(__global uchar *row, __global const uchar *values,
                              __local const match_bitmap *matches,
                              const rg_gpu_scatter_params *params,
                              __global const rg_space_dimension *outer_updates,
                              __global const rg_space_dimension *outer_columns, uint column)
{
    const int op = rg_get_reduction(params->op);
    const rg_location location = rg_locate(&params->columns, outer_columns, column);
    rg_word_accumulator accumulator = rg_begin_word(rg_load_word(row + location.offset), op);
    match_iterator iterator = {0, 0, 0, 0};
    values += location.value_offset;
    for (uint count = LOADS_IN_FLIGHT; count == LOADS_IN_FLIGHT;) {
        /* Offsets shift in from the top, because a variable index would need scratch memory. */
        long offsets[LOADS_IN_FLIGHT] = {0};
        rg_word words[LOADS_IN_FLIGHT];
#pragma unroll 1
        for (count = 0; count < LOADS_IN_FLIGHT; count++) {
            const uint update = find_next_match(&iterator, matches, params->updates.count);
            if (update == NO_UPDATE)
                break;
            RG_EACH_ITEM (k, LOADS_IN_FLIGHT - 1)
                offsets[k] = offsets[k + 1];
            offsets[LOADS_IN_FLIGHT - 1] =
                rg_locate(&params->updates, outer_updates, update).value_offset;
        }
        /* Unused entries load the values of update 0. */
        RG_EACH_ITEM (k, LOADS_IN_FLIGHT)
            words[k] = rg_load_word(values + offsets[k]);
        RG_EACH_ITEM (k, LOADS_IN_FLIGHT) {
            if (k >= LOADS_IN_FLIGHT - count)
                rg_accumulate_word(&accumulator, words[k], op);
        }
    }
    rg_store_word(row + location.offset, accumulator, op);
}

/* One work-group for each GROUP_SIZE words of each update's row. */
RG_GPU_KERNEL reduce_few(RG_BUFFER(uchar, target), RG_BUFFER(const uchar, values), RG_TERM_BUFFERS,
                         RG_OUTER_DIMENSIONS(outer_updates), RG_OUTER_DIMENSIONS(outer_columns),
                         const rg_gpu_scatter_params params, RG_STATUS_PARAMETERS)
{
    __local uint is_rejected;
    __local match_bitmap matches;
    RG_BIND(target);
    RG_BIND(values);
    RG_BIND_TERMS(indices);
    RG_BIND(outer_updates);
    RG_BIND(outer_columns);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint update = GROUP_ID / params.tile_count;
    const uint column = (GROUP_ID - update * params.tile_count) * GROUP_SIZE + LOCAL_ID;
    clear_matches(&matches, params.updates.count);
    if (LOCAL_ID == 0)
        is_rejected = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const rg_row_claim claim = rg_claim_row(&status, &params, outer_updates, indices, update, true);
    if (claim.is_rejected)
        atomic_or(&is_rejected, 1U);
    for (uint match_set = claim.match_set; match_set != 0;)
        add_match(&matches, RG_TILE_ITEM(0, pop_lowest_bit(&match_set)));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!is_rejected && column < params.columns.count)
        reduce_matches(target + claim.offset, values, &matches, &params, outer_updates,
                       outer_columns, column);
    rg_end_kernel(&status);
}

/* After claim_slots has linked the updates; one work-item for each word of each update. The head of
 * a short list orders it in registers. The head of a longer list is appended to `long_heads`, whose
 * last index is `*last_long_head`. */
RG_GPU_KERNEL reduce_short_lists(RG_BUFFER(uchar, target), RG_BUFFER(const uchar, values),
                                 RG_BUFFER(int, long_heads), RG_BUFFER(int, last_long_head),
                                 RG_INTEGER_BUFFER(keys), RG_INTEGER_BUFFER(slots),
                                 RG_BUFFER(const int, heads), RG_BUFFER(const int, links),
                                 RG_OUTER_DIMENSIONS(outer_updates),
                                 RG_OUTER_DIMENSIONS(outer_columns),
                                 const rg_gpu_scatter_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(target);
    RG_BIND(values);
    RG_BIND(long_heads);
    RG_BIND(last_long_head);
    RG_BIND_INTEGERS(keys);
    RG_BIND_INTEGERS(slots);
    RG_BIND(heads);
    RG_BIND(links);
    RG_BIND(outer_updates);
    RG_BIND(outer_columns);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint head = (uint)get_global_id(0) / params.columns.count;
    const uint column = (uint)get_global_id(0) - head * params.columns.count;
    if (status.is_skipped || head >= params.updates.count)
        return;
    const long key = rg_load_integer(keys, head);
    int next = links[head];
    if (heads[rg_load_integer(slots, head)] != (int)head)
        return;

    uint list[SHORT_LIST];
    RG_EACH_ITEM (i, SHORT_LIST)
        list[i] = i == 0 ? head : NO_UPDATE;
    for (uint length = 1; length < SHORT_LIST && next >= 0; length++) {
        uint inserted = (uint)next;
        next = links[next];
        RG_EACH_ITEM (i, SHORT_LIST) {
            const uint lower = min(list[i], inserted);
            inserted = max(list[i], inserted);
            list[i] = lower;
        }
    }
    if (next >= 0) {
        if (column == 0)
            long_heads[atomic_inc(last_long_head) + 1] = (int)head;
        return;
    }

    const int op = rg_get_reduction(params.op);
    const rg_location location = rg_locate(&params.columns, outer_columns, column);
    target += key * params.terms.axes[0].stride + location.offset;
    values += location.value_offset;
    const rg_word initial = rg_load_word(target);
    rg_word word =
        rg_load_word(values + rg_locate(&params.updates, outer_updates, list[0]).value_offset);
    rg_word_accumulator accumulator = rg_begin_word(initial, op);
    for (;;) {
        rg_accumulate_word(&accumulator, word, op);
        RG_EACH_ITEM (i, SHORT_LIST - 1)
            list[i] = list[i + 1];
        list[SHORT_LIST - 1] = NO_UPDATE;
        if (list[0] == NO_UPDATE)
            break;
        word =
            rg_load_word(values + rg_locate(&params.updates, outer_updates, list[0]).value_offset);
    }
    rg_store_word(target, accumulator, op);
}

/* One work-group for each GROUP_SIZE words of each possible entry of `long_heads`. It searches all
 * the keys, whose number the size of the bitmap bounds. */
RG_GPU_KERNEL reduce_long_lists(RG_BUFFER(uchar, target), RG_BUFFER(const uchar, values),
                                RG_BUFFER(const int, long_heads),
                                RG_BUFFER(const int, last_long_head), RG_INTEGER_BUFFER(keys),
                                RG_OUTER_DIMENSIONS(outer_updates),
                                RG_OUTER_DIMENSIONS(outer_columns),
                                const rg_gpu_scatter_params params, RG_STATUS_PARAMETERS)
{
    __local match_bitmap matches;
    RG_BIND(target);
    RG_BIND(values);
    RG_BIND(long_heads);
    RG_BIND(last_long_head);
    RG_BIND_INTEGERS(keys);
    RG_BIND(outer_updates);
    RG_BIND(outer_columns);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint entry = GROUP_ID / params.tile_count;
    const uint column = (GROUP_ID - entry * params.tile_count) * GROUP_SIZE + LOCAL_ID;
    const bool is_active = !status.is_skipped && (int)entry <= *last_long_head;
    const uint update_count = is_active ? params.updates.count : 0;
    const long key = is_active ? rg_load_integer(keys, long_heads[entry]) : 0;
    clear_matches(&matches, update_count);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint tile = 0; tile * TILE_LENGTH < update_count; tile++) {
        long loaded[ITEM_COUNT];
        RG_EACH_ITEM (k, ITEM_COUNT)
            loaded[k] = rg_load_integer(keys, min(RG_TILE_ITEM(tile, k), update_count - 1));
        RG_EACH_ITEM (k, ITEM_COUNT) {
            if (loaded[k] == key && RG_TILE_ITEM(tile, k) < update_count)
                add_match(&matches, RG_TILE_ITEM(tile, k));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_active && column < params.columns.count)
        reduce_matches(target + key * params.terms.axes[0].stride, values, &matches, &params,
                       outer_updates, outer_columns, column);
    rg_end_kernel(&status);
}
