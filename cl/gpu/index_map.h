/* Evaluates the structs of cl/common/params/index_map.h. */
#ifndef RG_CL_GPU_INDEX_MAP_H
#define RG_CL_GPU_INDEX_MAP_H

#include "cl/common/params/index_map.h"
#include "cl/gpu/packet.h"

#define RG_LOAD_STRIDES(strides) (long4)((strides)[0], (strides)[1], (strides)[2], (strides)[3])

/* Removes the fastest dimension from `*index`, and returns that dimension's coordinate. */
RG_INLINE long rg_pop_coordinate(long *index, rg_divisor_64 size)
{
    const ulong quotient = rg_divide_64(*index, size), coordinate = *index - quotient * size.value;
    *index = (long)quotient;
    return (long)coordinate;
}

/* The offset of flat `index` in each operand. */
RG_INLINE long4 rg_map_index(const rg_index_map *map, __global const rg_map_dimension *table,
                             long index)
{
    const uint divided_rank = (uint)map->divided_rank;
    long4 offsets = 0;
    RG_EACH_ITEM (d, RG_MAP_INLINE_RANK) {
        if (d < divided_rank)
            offsets += rg_pop_coordinate(&index, map->dimensions[d].size) *
                       RG_LOAD_STRIDES(map->dimensions[d].strides);
    }
#pragma unroll 1
    for (uint d = RG_MAP_INLINE_RANK; d < divided_rank; d++, table++)
        offsets += rg_pop_coordinate(&index, table->size) * RG_LOAD_STRIDES(table->strides);
    return offsets + index * RG_LOAD_STRIDES(map->slowest_strides);
}

/* The elements of one work-group: items of `length` elements, GROUP_SIZE items apart. */
typedef struct rg_vector_tile {
    long base;
    uint element_count, length;
} rg_vector_tile;

RG_INLINE rg_vector_tile rg_get_vector_tile(const rg_vector_plan *plan, uint item_count)
{
    const bool has_vectors = GROUP_ID < plan->vector_group_count;
    rg_vector_tile tile;
    tile.length = has_vectors ? plan->vector_length : 1;
    const uint capacity = item_count * GROUP_SIZE * tile.length;
    tile.base = has_vectors
                    ? (long)GROUP_ID * capacity
                    : plan->vector_end + (long)(GROUP_ID - plan->vector_group_count) * capacity;
    tile.element_count =
        (uint)rg_min((has_vectors ? plan->vector_end : plan->element_count) - tile.base, capacity);
    return tile;
}

RG_INLINE bool rg_has_item(rg_vector_tile tile, uint item)
{
    return (item * GROUP_SIZE + LOCAL_ID) * tile.length < tile.element_count;
}

/* The flat index of an item. One past the end gets the tile's first, so loads need no branch. */
RG_INLINE long rg_get_item_index(rg_vector_tile tile, uint item)
{
    return tile.base + (rg_has_item(tile, item) ? (item * GROUP_SIZE + LOCAL_ID) * tile.length : 0);
}

#endif
