/* Compaction of rows of any length and with any strides.
 *
 * One array is traversed linearly: the packed one, so that the work follows the selected rows, or
 * for RG_COMPACT_EXPAND the unpacked one. A work-group takes a tile of its words. It first locates
 * each row of the tile in the other array, and then moves the words. */
#include "cl/gpu/compact.h"

#define ITEM_COUNT RG_GPU_COMPACT_ROW_ITEM_COUNT
#define TILE_LENGTH (ITEM_COUNT * GROUP_SIZE)
#define NOT_SELECTED LONG_MIN

typedef struct row_tile {
    long begin;        /* its first word in the linear array */
    long first_column; /* of that word */
    uint length;
    uint head_length; /* the words of its first row */
} row_tile;

/* For word i of the tile: x is its row within the tile, and y counts that row's words before it. */
RG_INLINE uint2 split_word_index(const row_tile *tile, const rg_compact_params *params, uint i)
{
    const uint tail_index = i - tile->head_length;
    const uint row = rg_divide_32(tail_index, params->row_divisor);
    return i < tile->head_length ? (uint2)(0, i)
                                 : (uint2)(row + 1, tail_index - row * params->row_divisor.value);
}

RG_INLINE long locate_row(const rg_compaction *compaction, const rg_compact_params *params,
                          long row)
{
    if (params->mode == RG_COMPACT_EXPAND) {
        const long rank = rg_get_selection_rank(compaction, row);
        const long stride =
            params->rule == RG_ROWS_BROADCAST ? 0 : params->row_word_count * params->word_size;
        return rg_get_selection_rank(compaction, row + 1) > rank ? rank * stride : NOT_SELECTED;
    }
    const long position = compaction->is_short
                              ? rg_find_in_block_mask(compaction->short_mask, (uint)row)
                              : rg_find_selected(&compaction->index, row);
    return rg_get_unpacked_offset(params, compaction->dimensions, position);
}

/* Fills `row_offsets` with the byte offset in the other array of each row of the work-group's tile,
 * and writes the counts. Ends with a barrier. */
RG_INLINE row_tile locate_rows(const rg_compaction *compaction, const rg_compact_params *params,
                               __local long *row_offsets)
{
    const long total = rg_check_selection(compaction, params);
    const long row_count = total < 0                           ? 0
                           : params->mode == RG_COMPACT_EXPAND ? params->length
                                                               : total;
    rg_write_selection_offsets(compaction, params, total);
    row_tile tile;
    tile.begin = (long)GROUP_ID * TILE_LENGTH;
    tile.length = (uint)rg_clamp(row_count * params->row_word_count - tile.begin, 0, TILE_LENGTH);
    const long first_row = (long)((ulong)tile.begin / (ulong)rg_max(params->row_word_count, 1));
    tile.first_column = tile.begin - first_row * params->row_word_count;
    tile.head_length = (uint)rg_clamp(params->row_word_count - tile.first_column, 0, TILE_LENGTH);
    const uint tile_row_count =
        tile.length ? split_word_index(&tile, params, tile.length - 1).x + 1 : 0;
    RG_KEEP_ROLLED
    for (uint row = LOCAL_ID; row < tile_row_count; row += GROUP_SIZE)
        row_offsets[row] = locate_row(compaction, params, first_row + row);
    barrier(CLK_LOCAL_MEM_FENCE);
    return tile;
}

RG_INLINE uint4 load_word(__global const uchar *address, int size)
{
    return size == 16 ? *(__global const uint4 *)address
                      : (uint4)(as_uint2(rg_load(address, 0, size)), 0, 0);
}

RG_INLINE void store_word(__global uchar *address, int size, uint4 word)
{
    if (size == 16)
        *(__global uint4 *)address = word;
    else
        rg_store(address, 0, size, as_ulong(word.xy));
}

RG_INLINE uint4 add_words(uint4 a, uint4 b, int dtype)
{
    return (uint4)(as_uint2(rg_add_packed_elements(as_ulong(a.xy), as_ulong(b.xy), dtype)),
                   as_uint2(rg_add_packed_elements(as_ulong(a.zw), as_ulong(b.zw), dtype)));
}

/* The byte offset of word i of the tile in the other array, or NOT_SELECTED. */
RG_INLINE long locate_word(const rg_compaction *compaction, const rg_compact_params *params,
                           const row_tile *tile, __local const long *row_offsets, uint i, int size,
                           bool has_strided_rows)
{
    const uint2 split = split_word_index(tile, params, i);
    const long row_offset = row_offsets[split.x];
    const long column = split.y + (split.x ? 0 : tile->first_column);
    if (has_strided_rows)
        return row_offset + rg_get_view_offset(compaction->dimensions + params->mask_rank,
                                               params->row_rank, column);
    return row_offset == NOT_SELECTED ? NOT_SELECTED : row_offset + column * size;
}

/* For a put or an add: word i of the tile in the packed array, which may be one row for all. */
RG_INLINE uint4 load_packed_word(const rg_compaction *compaction, const rg_compact_params *params,
                                 const row_tile *tile, uint i, int size)
{
    const uint2 split = split_word_index(tile, params, i);
    const long column = split.y + (split.x ? 0 : tile->first_column);
    return load_word(compaction->packed +
                         (params->rule == RG_ROWS_BROADCAST ? column : tile->begin + i) * size,
                     size);
}

/* A get or an expansion of contiguous rows. */
RG_INLINE void gather_words(const rg_compaction *compaction, const rg_compact_params *params,
                            const row_tile *tile, __local const long *row_offsets, int size)
{
    const bool expands = params->mode == RG_COMPACT_EXPAND;
    __global const uchar *source = expands ? compaction->packed : compaction->unpacked;
    __global uchar *destination =
        (expands ? compaction->unpacked : compaction->packed) + (tile->begin + LOCAL_ID) * size;
    uint4 words[ITEM_COUNT];
    RG_EACH_ITEM (k, ITEM_COUNT) {
        const uint i = min(k * GROUP_SIZE + LOCAL_ID, tile->length - 1);
        const long offset = locate_word(compaction, params, tile, row_offsets, i, size, false);
        words[k] = offset == NOT_SELECTED ? as_uint4((ulong2)params->pattern)
                                          : load_word(source + offset, size);
    }
    RG_EACH_ITEM (k, ITEM_COUNT) {
        if (k * GROUP_SIZE + LOCAL_ID < tile->length)
            store_word(destination + k * GROUP_SIZE * size, size, words[k]);
    }
}

/* A put of contiguous rows. */
RG_INLINE void scatter_words(const rg_compaction *compaction, const rg_compact_params *params,
                             const row_tile *tile, __local const long *row_offsets, int size)
{
    uint4 words[ITEM_COUNT];
    RG_EACH_ITEM (k, ITEM_COUNT)
        words[k] = load_packed_word(compaction, params, tile,
                                    min(k * GROUP_SIZE + LOCAL_ID, tile->length - 1), size);
    RG_EACH_ITEM (k, ITEM_COUNT) {
        const uint i = k * GROUP_SIZE + LOCAL_ID;
        if (i < tile->length)
            store_word(compaction->unpacked +
                           locate_word(compaction, params, tile, row_offsets, i, size, false),
                       size, words[k]);
    }
}

RG_INLINE void copy_tile(const rg_compaction *compaction, const rg_compact_params *params,
                         const row_tile *tile, __local const long *row_offsets)
{
    const int size = min(params->word_size, 8);
    if (tile->length == 0)
        return;
    if (params->mode == RG_COMPACT_PUT && params->word_size == 16)
        scatter_words(compaction, params, tile, row_offsets, 16);
    else if (params->mode == RG_COMPACT_PUT)
        scatter_words(compaction, params, tile, row_offsets, size);
    else if (params->word_size == 16)
        gather_words(compaction, params, tile, row_offsets, 16);
    else
        gather_words(compaction, params, tile, row_offsets, size);
}

/* A get, put or add of one word for each work-item at a time. */
RG_INLINE void move_words(const rg_compaction *compaction, const rg_compact_params *params,
                          const row_tile *tile, __local const long *row_offsets, int mode,
                          bool has_strided_rows)
{
    const int size = params->word_size;
    RG_KEEP_ROLLED
    for (uint i = LOCAL_ID; i < tile->length; i += GROUP_SIZE) {
        __global uchar *word =
            compaction->unpacked +
            locate_word(compaction, params, tile, row_offsets, i, size, has_strided_rows);
        if (mode == RG_COMPACT_GET) {
            store_word(compaction->packed + (tile->begin + i) * size, size, load_word(word, size));
        } else {
            const uint4 value = load_packed_word(compaction, params, tile, i, size);
            store_word(word, size,
                       mode == RG_COMPACT_ADD
                           ? add_words(load_word(word, size), value, params->dtype)
                           : value);
        }
    }
}

/* A get, put or expansion of contiguous rows. */
RG_GPU_KERNEL copy_selected_rows(RG_COMPACT_PARAMETERS)
{
    __local long row_offsets[TILE_LENGTH];
    RG_BIND_COMPACTION(compaction);
    const row_tile tile = locate_rows(&compaction, &params, row_offsets);
    copy_tile(&compaction, &params, &tile, row_offsets);
    rg_end_kernel(&compaction.status);
}

/* The same, or RG_COMPACT_POSITIONS with an unpacked_stride of 1, in one launch: `mask` has the
 * elements of at most one block, and every work-group indexes them. */
RG_GPU_KERNEL copy_rows_by_short_mask(RG_COMPACT_PARAMETERS)
{
    __local long row_offsets[TILE_LENGTH];
    __local rg_block_scratch scratch;
    __local rg_block_mask short_mask;
    RG_BIND_COMPACTION(compaction);
    for (uint i = 0; i < RG_BLOCK_MASK_ITEM_COUNT; i++) {
        const uint w = LOCAL_ID * RG_BLOCK_MASK_ITEM_COUNT + i;
        short_mask.words[w] = rg_pack_mask_word(mask, params.mask_element_size, 32 * w,
                                                compaction.status.is_skipped ? 0 : params.length);
    }
    rg_rank_block_mask(&short_mask, &scratch);
    compaction.short_mask = &short_mask;
    compaction.is_short = true;
    const row_tile tile = locate_rows(&compaction, &params, row_offsets);
    if (params.mode != RG_COMPACT_POSITIONS)
        copy_tile(&compaction, &params, &tile, row_offsets);
    else
        for (uint i = LOCAL_ID; i < tile.length; i += GROUP_SIZE)
            rg_store(packed, tile.begin + i, params.word_size, (ulong)row_offsets[i]);
    rg_end_kernel(&compaction.status);
}

/* An add of contiguous rows. */
RG_GPU_KERNEL add_selected_rows(RG_COMPACT_PARAMETERS)
{
    __local long row_offsets[TILE_LENGTH];
    RG_BIND_COMPACTION(compaction);
    const row_tile tile = locate_rows(&compaction, &params, row_offsets);
    move_words(&compaction, &params, &tile, row_offsets, RG_COMPACT_ADD, false);
    rg_end_kernel(&compaction.status);
}

/* A get, put or add of rows that are not contiguous. */
RG_GPU_KERNEL move_strided_rows(RG_COMPACT_PARAMETERS)
{
    __local long row_offsets[TILE_LENGTH];
    RG_BIND_COMPACTION(compaction);
    const row_tile tile = locate_rows(&compaction, &params, row_offsets);
    move_words(&compaction, &params, &tile, row_offsets, params.mode, true);
    rg_end_kernel(&compaction.status);
}
