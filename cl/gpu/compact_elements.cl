/* Compaction of rows that are one element of ELEMENT_SIZE bytes, by a mask that has an index. A
 * work-group takes a tile of the mask, which lies within one block. */
#include "cl/gpu/compact.h"

typedef RG_WORD_TYPE(ELEMENT_SIZE) element;

#define VECTOR_LENGTH (16 / ELEMENT_SIZE)
#define VECTOR_COUNT RG_GPU_COMPACT_VECTOR_COUNT(ELEMENT_SIZE)
#define STAGED_TILE_LENGTH (VECTOR_COUNT * GROUP_SIZE * VECTOR_LENGTH)
#define UPDATE_COUNT RG_GPU_COMPACT_UPDATE_ITEM_COUNT

typedef struct tile {
    long begin;      /* its first position */
    long block_rank; /* of the block that contains it */
    uint length;     /* 0 if nothing may be moved */
} tile;

RG_INLINE tile get_tile(const rg_compaction *compaction, long total, uint max_length)
{
    tile result;
    result.begin = (long)GROUP_ID * max_length;
    result.length =
        total < 0 ? 0 : (uint)rg_clamp(compaction->index.length - result.begin, 0, max_length);
    result.block_rank =
        result.length ? rg_get_block_rank(&compaction->index, result.begin / RG_MASK_BLOCK_LENGTH)
                      : 0;
    return result;
}

/* For element i of the tile: x is the low 32 bits of its word from that element on, and y is its
 * rank within the block. */
RG_INLINE uint2 load_bits_and_rank(const rg_mask_index *index, const tile *tile, uint i)
{
    const uint bit = (uint)tile->begin % 64 + i;
    const long word_index = (tile->begin >> 6) + bit / 64;
    const ulong word = rg_load_mask_word(index, word_index);
    return (uint2)((uint)(word >> bit % 64), rg_get_word_rank(index, word_index) +
                                                 (uint)popcount(word & ((1UL << bit % 64) - 1)));
}

RG_INLINE element extract_element(uint4 vector, uint e)
{
    const uint word = e * ELEMENT_SIZE / 4;
    const uint low = word == 0 ? vector.x : word == 1 ? vector.y : word == 2 ? vector.z : vector.w;
    return ELEMENT_SIZE == 8 ? (element)upsample(e ? vector.w : vector.y, low)
                             : (element)(low >> e * ELEMENT_SIZE % 4 * 8);
}

/* Reads 16-byte vectors of a contiguous, aligned array, packs the selected elements in local
 * memory, and writes them as 16-byte vectors. */
RG_INLINE void compact_tile(const rg_compaction *compaction, const rg_compact_params *params,
                            __local uint4 *staging_vectors, bool lists_positions)
{
    const rg_mask_index *index = &compaction->index;
    const long total = rg_check_selection(compaction, params);
    const tile tile = get_tile(compaction, total, STAGED_TILE_LENGTH);
    __global const element *input = (__global const element *)compaction->unpacked + tile.begin;
    uint2 entries[VECTOR_COUNT];
    uint4 vectors[VECTOR_COUNT];
    RG_EACH_ITEM (k, VECTOR_COUNT) {
        const uint i = (k * GROUP_SIZE + LOCAL_ID) * VECTOR_LENGTH;
        entries[k] = i + VECTOR_LENGTH <= tile.length ? load_bits_and_rank(index, &tile, i) : 0;
    }
    RG_EACH_ITEM (k, VECTOR_COUNT) {
        vectors[k] = 0;
        if (!lists_positions && (entries[k].x & ((1U << VECTOR_LENGTH) - 1)))
            vectors[k] = ((__global const uint4 *)input)[k * GROUP_SIZE + LOCAL_ID];
    }
    const uint2 first = tile.length ? load_bits_and_rank(index, &tile, 0) : 0;
    const uint2 last = tile.length ? load_bits_and_rank(index, &tile, tile.length - 1) : 0;

    /* Staging starts at the output's misalignment, so that whole vectors can be stored. */
    __local element *staging = (__local element *)staging_vectors;
    __global element *output = (__global element *)compaction->packed + tile.block_rank + first.y;
    const uint begin = (uint)(size_t)output / ELEMENT_SIZE % VECTOR_LENGTH;
    const uint end = begin + last.y + (last.x & 1) - first.y;
    RG_EACH_ITEM (k, VECTOR_COUNT) {
        const long position = tile.begin + (k * GROUP_SIZE + LOCAL_ID) * VECTOR_LENGTH;
        uint slot = begin + entries[k].y - first.y;
        RG_EACH_ITEM (e, VECTOR_LENGTH) {
            if (entries[k].x >> e & 1)
                staging[slot++] =
                    lists_positions ? (element)(position + e) : extract_element(vectors[k], e);
        }
    }
    for (uint i = (tile.length & -VECTOR_LENGTH) + LOCAL_ID; i < tile.length; i += GROUP_SIZE) {
        const uint2 entry = load_bits_and_rank(index, &tile, i);
        if (entry.x & 1)
            staging[begin + entry.y - first.y] =
                lists_positions ? (element)(tile.begin + i) : input[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint head_end = min((begin + VECTOR_LENGTH - 1) & -VECTOR_LENGTH, end);
    const uint tail_begin = max(end & -VECTOR_LENGTH, head_end);
    __global uint4 *output_vectors = (__global uint4 *)(output + (head_end - begin));
    for (uint i = LOCAL_ID; i < (tail_begin - head_end) / VECTOR_LENGTH; i += GROUP_SIZE)
        output_vectors[i] = staging_vectors[head_end / VECTOR_LENGTH + i];
    for (uint i = begin + LOCAL_ID; i < head_end; i += GROUP_SIZE)
        output[i - begin] = staging[i];
    for (uint i = tail_begin + LOCAL_ID; i < end; i += GROUP_SIZE)
        output[i - begin] = staging[i];
    if (lists_positions && total >= 0)
        rg_check_positions_fit(&compaction->status, index, ELEMENT_SIZE);
    rg_write_selection_offsets(compaction, params, total);
}

RG_GPU_KERNEL get_selected(RG_COMPACT_PARAMETERS)
{
    __local uint4 staging[VECTOR_COUNT * GROUP_SIZE + 1];
    RG_BIND_COMPACTION(compaction);
    compact_tile(&compaction, &params, staging, false);
}

#if ELEMENT_SIZE >= 4
RG_GPU_KERNEL list_selected(RG_COMPACT_PARAMETERS)
{
    __local uint4 staging[VECTOR_COUNT * GROUP_SIZE + 1];
    RG_BIND_COMPACTION(compaction);
    compact_tile(&compaction, &params, staging, true);
}
#endif

/* Only selected elements may be stored, so vectors are of no use. Neighbouring work-items take
 * neighbouring elements. */
RG_INLINE void update_tile(const rg_compaction *compaction, const rg_compact_params *params,
                           bool adds)
{
    const tile tile =
        get_tile(compaction, rg_check_selection(compaction, params), UPDATE_COUNT * GROUP_SIZE);
    const uint packed_step = params->rule != RG_ROWS_BROADCAST;
    const bool fills = !adds && params->mode == RG_COMPACT_EXPAND;
    __global const element *input =
        (__global const element *)compaction->packed + tile.block_rank * packed_step;
    __global element *target = (__global element *)compaction->unpacked + tile.begin + LOCAL_ID;
    uint ranks[UPDATE_COUNT], selected = 0;
    element values[UPDATE_COUNT], addends[UPDATE_COUNT];
    RG_EACH_ITEM (k, UPDATE_COUNT) {
        const uint i = k * GROUP_SIZE + LOCAL_ID;
        const uint2 entry = i < tile.length ? load_bits_and_rank(&compaction->index, &tile, i) : 0;
        selected |= (entry.x & 1) << k;
        ranks[k] = entry.y * packed_step;
    }
    RG_EACH_ITEM (k, UPDATE_COUNT) {
        values[k] = selected >> k & 1 ? input[ranks[k]] : (element)params->pattern;
        addends[k] = adds && (selected >> k & 1) ? target[k * GROUP_SIZE] : 0;
    }
    RG_EACH_ITEM (k, UPDATE_COUNT) {
        if (fills ? k * GROUP_SIZE + LOCAL_ID < tile.length : selected >> k & 1)
            target[k * GROUP_SIZE] =
                adds ? (element)rg_add(addends[k], values[k], params->dtype) : values[k];
    }
}

RG_GPU_KERNEL put_selected(RG_COMPACT_PARAMETERS)
{
    RG_BIND_COMPACTION(compaction);
    update_tile(&compaction, &params, false);
}

RG_GPU_KERNEL add_selected(RG_COMPACT_PARAMETERS)
{
    RG_BIND_COMPACTION(compaction);
    update_tile(&compaction, &params, true);
}
