/* The lists of a block mask, from checked offsets. An element is one chunk of one row of the lists.
 * It visits the sequences that have a query in its row of tiles, and does no work for each token.
 */
#include "cl/common/params/model_masks.h"
#include "cl/common/tuning.h"
#include "cl/element/kernel.h"

typedef struct {
    GLOBAL i32 *entries;
    i64 count;      /* so far */
    rg_range chunk; /* the entries that this element writes */
} column_list;

RG_INLINE void append_columns(column_list *list, i64 begin, i64 end)
{
    const i64 first = list->count;
    list->count += rg_max(end - begin, 0);
    for (i64 i = rg_max(first, list->chunk.begin), last = rg_min(list->count, list->chunk.end);
         i < last; i++)
        list->entries[i] = (i32)(begin + i - first);
}

RG_INLINE void close_list(column_list list, GLOBAL i32 *count)
{
    for (i64 i = rg_max(list.count, list.chunk.begin); i < list.chunk.end; i++)
        list.entries[i] = 0;
    if (list.chunk.begin == 0)
        *count = (i32)list.count;
}

#define list_mask_blocks_buffers(ARRAY, INTEGERS)                                                  \
    ARRAY(i32, partial_counts)                                                                     \
    ARRAY(i32, partial_columns)                                                                    \
    ARRAY(i32, full_counts) ARRAY(i32, full_columns) INTEGERS(query_offsets) INTEGERS(key_offsets)
RG_PLAIN_ELEMENT_KERNEL(list_mask_blocks)
{
    const i64 size = params->block_size, column_count = params->column_count;
    rg_attention_batch batch = {query_offsets, key_offsets, {0, 0}, {0, 0}};
    const i64 row = index / params->chunk_count;
    if (!rg_begin_attention(&batch, status, params->segment_count, params->row_count * size,
                            column_count * size) ||
        row >= params->row_count)
        return;
    const i64 chunk_begin = (index - row * params->chunk_count) * RG_BLOCK_MASK_CHUNK_COLUMNS;
    const rg_range chunk = {chunk_begin,
                            rg_min(chunk_begin + RG_BLOCK_MASK_CHUNK_COLUMNS, column_count)};
    column_list partial = {partial_columns + row * column_count, 0, chunk};
    column_list full = {full_columns + row * column_count, 0, chunk};

    /* Both ends of the visible keys ascend with the query, so a sequence's first and last decide.
     */
    const i64 end = rg_min((row + 1) * size, batch.queries.end - batch.queries.begin);
    i64 segment = -1, next_column = 0;
    for (i64 query = row * size; query < end;) {
        segment = rg_seek_segment(query_offsets, params->segment_count, segment,
                                  batch.queries.begin + query);
        const i64 query_end =
            rg_min(rg_load_integer(query_offsets, segment + 1) - batch.queries.begin, end);
        const rg_range first = rg_get_visible_keys(&batch, &params->window, segment, query);
        const rg_range last = rg_get_visible_keys(&batch, &params->window, segment, query_end - 1);
        if (first.begin < last.end) {
            const i64 begin_column = rg_max(first.begin / size, next_column);
            next_column = rg_ceil_div(last.end, size);
            const bool has_full_tiles = query_end - query == size && last.begin < first.end &&
                                        rg_ceil_div(last.begin, size) < first.end / size;
            const i64 full_begin = has_full_tiles ? rg_ceil_div(last.begin, size) : next_column;
            const i64 full_end = has_full_tiles ? first.end / size : next_column;
            append_columns(&partial, begin_column, full_begin);
            append_columns(&full, full_begin, full_end);
            append_columns(&partial, full_end, next_column);
        }
        query = query_end;
    }
    close_list(partial, partial_counts + row);
    close_list(full, full_counts + row);
}
