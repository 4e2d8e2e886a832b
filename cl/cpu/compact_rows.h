/* Compaction of rows of any length. Items are packed rows, so that a task's work does not depend on
 * where the selected rows are; for RG_COMPACT_EXPAND they are unpacked rows. Columns are words. */
#ifndef RG_CL_CPU_COMPACT_ROWS_H
#define RG_CL_CPU_COMPACT_ROWS_H

#include "cl/cpu/compact_elements.h"
#include "cl/cpu/copy_bytes.h"

RG_INLINE void rg_move_bytes(const rg_task *task, rg_element_move move, GLOBAL u8 *packed,
                             GLOBAL u8 *unpacked, i64 bytes)
{
    if (move.mode == RG_COMPACT_GET)
        rg_copy_bytes(task, packed, unpacked, bytes);
    else if (move.mode == RG_COMPACT_PUT)
        rg_copy_bytes(task, unpacked, packed, bytes);
    else
        for (i64 i = 0, count = bytes / move.size; i < count; i++)
            rg_move_element(move, packed + i * move.size, unpacked, i, move.size);
}

RG_INLINE void rg_move_strided_words(rg_element_move move, int size, GLOBAL u8 *packed,
                                     GLOBAL u8 *unpacked, i64 stride, i64 count)
{
    move.size = size;
    for (i64 i = 0; i < count; i++)
        rg_move_element(move, packed + i * size, unpacked, i, stride);
}

/* Moves the task's columns of a row that is not contiguous. `packed` is at the first of them. */
RG_INLINE void rg_move_strided_row(const rg_compact_params *params, const rg_task *task,
                                   rg_element_move move, GLOBAL u8 *packed, GLOBAL u8 *row,
                                   const GLOBAL rg_view_dimension *row_dimensions)
{
    const rg_view_dimension fastest = row_dimensions[0];
    const int size = move.mode == RG_COMPACT_ADD ? move.size : params->word_size;
    for (i64 column = task->column_begin, count; column < task->column_end; column += count) {
        GLOBAL u8 *unpacked = row + rg_get_view_offset(row_dimensions, params->row_rank, column);
        count = rg_min(task->column_end - column,
                       fastest.size - (column == task->column_begin ? column % fastest.size : 0));
        if (fastest.stride == size)
            rg_move_bytes(task, move, packed, unpacked, count * size);
        else if (size == 1)
            rg_move_strided_words(move, 1, packed, unpacked, fastest.stride, count);
        else if (size == 2)
            rg_move_strided_words(move, 2, packed, unpacked, fastest.stride, count);
        else if (size == 4)
            rg_move_strided_words(move, 4, packed, unpacked, fastest.stride, count);
        else
            rg_move_strided_words(move, 8, packed, unpacked, fastest.stride, count);
        packed += count * size;
    }
}

/* The elements of the mask that hold the task's rows. */
RG_INLINE rg_range rg_get_task_positions(const rg_task *task, const rg_mask_index *index,
                                         bool fills)
{
    rg_range range = {task->begin, task->end};
    if (!fills) {
        const i64 end_rank = rg_min(task->end, rg_count_selected(index));
        const bool is_empty = task->begin >= end_rank;
        const bool is_short = index->length <= 64 * 64; /* quicker to scan than to search */
        range.begin =
            is_empty || (is_short && task->begin == 0) ? 0 : rg_find_selected(index, task->begin);
        range.end = is_empty ? 0
                    : is_short && end_rank == rg_count_selected(index)
                        ? index->length
                        : rg_find_selected(index, end_rank - 1) + 1;
    }
    return range;
}

/* Consecutive selected rows move as one range of bytes where both sides are contiguous. A task with
 * part of the columns has only one row. */
RG_INLINE void rg_move_rows(const rg_compact_params *given_params, const rg_task *task,
                            rg_element_move move, GLOBAL u8 *packed, GLOBAL u8 *unpacked,
                            const GLOBAL rg_view_dimension *dimensions, rg_mask_index index)
{
    const rg_compact_params params = *given_params;
    const bool fills = move.mode == RG_COMPACT_PUT && params.mode == RG_COMPACT_EXPAND;
    const i64 row_bytes = params.row_word_count * params.word_size;
    const i64 column_offset = task->column_begin * params.word_size;
    const i64 other_bytes = row_bytes - (task->column_end - task->column_begin) * params.word_size;
    const i64 packed_stride = params.rule == RG_ROWS_BROADCAST ? 0 : row_bytes;
    const bool merges_rows = packed_stride != 0 && params.unpacked_stride == row_bytes &&
                             params.mask_rank == 0 && params.row_rank == 0;
    const bool prefetches = params.mask_rank == 0 && params.row_rank == 0 &&
                            !(move.mode == RG_COMPACT_PUT && rg_uses_streaming_stores(task));
    const i64 prefetch_distance = 2 * rg_clamp(RG_PREFETCH_DISTANCE / rg_max(row_bytes, 1), 2, 16);
    const rg_range range = rg_get_task_positions(task, &index, fills);
    i64 position = range.begin;
    packed +=
        (fills ? rg_get_rank(&index, range.begin) : task->begin) * packed_stride + column_offset;
    for (i64 w = range.begin / 64; 64 * w < range.end;) {
        rg_position_list edges; /* the start and the end of each range of selected rows */
        i64 edge_count = 0;
        for (u64 carry = 0; 64 * w < range.end && edge_count < RG_LIST_LENGTH; w++) {
            const u64 word = rg_load_word_in_range(&index, w, range.begin, range.end);
            edge_count = rg_append_positions(edges, edge_count, word ^ (word << 1 | carry), w);
            carry = word >> 63;
        }
        edges[edge_count] = 64 * w;
        for (i64 k = 0; k < edge_count; k += 2) {
            const i64 first = edges[k], row_count = merges_rows ? edges[k + 1] - first : 1;
            if (prefetches && k + prefetch_distance < edge_count)
                rg_prefetch_bytes(unpacked + edges[k + prefetch_distance] * params.unpacked_stride,
                                  row_bytes);
            if (fills && position < first)
                rg_fill_bytes(task, unpacked + position * row_bytes, params.pattern,
                              (first - position) * row_bytes);
            for (position = first; position < edges[k + 1]; position += row_count) {
                GLOBAL u8 *row = unpacked + rg_get_unpacked_offset(&params, dimensions, position);
                if (params.row_rank)
                    rg_move_strided_row(&params, task, move, packed, row,
                                        dimensions + params.mask_rank);
                else
                    rg_move_bytes(task, move, packed, row + column_offset,
                                  row_count * row_bytes - other_bytes);
                packed += row_count * packed_stride;
            }
        }
    }
    if (fills && position < range.end)
        rg_fill_bytes(task, unpacked + position * row_bytes + column_offset, params.pattern,
                      (range.end - position) * row_bytes - other_bytes);
}

/* The buffers of every compaction kernel. */
#define RG_COMPACT_BUFFERS(ARRAY, INTEGERS)                                                        \
    ARRAY(u8, packed)                                                                              \
    ARRAY(u8, unpacked)                                                                            \
    ARRAY(u8, mask_index) ARRAY(const rg_view_dimension, dimensions) INTEGERS(total)

/* The body of every compaction kernel. */
RG_INLINE void rg_run_compaction(const rg_compact_params *params, const rg_task *task,
                                 rg_element_move move, bool moves_rows, GLOBAL u8 *packed,
                                 GLOBAL u8 *unpacked, GLOBAL u8 *mask_index,
                                 const GLOBAL rg_view_dimension *dimensions, rg_integers total)
{
    const rg_mask_index index = rg_open_mask_index(mask_index, params->length, params->invert);
    if (!rg_check_row_count(&task->status, params, total, rg_count_selected(&index)) ||
        params->length == 0 || params->row_word_count == 0)
        return;
    if (move.mode == RG_COMPACT_POSITIONS)
        rg_check_positions_fit(&task->status, &index, move.size);
    if (moves_rows)
        rg_move_rows(params, task, move, packed, unpacked, dimensions, index);
    else
        rg_move_elements(params, task, move, packed, unpacked, dimensions, index);
}

#endif
