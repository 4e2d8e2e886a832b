/* Addressing for gathers and scatters: from flat numbers in an index space, through up to four
 * index arrays, to offsets in the indexed tensor. */
#ifndef RG_CL_GPU_INDEX_SPACE_H
#define RG_CL_GPU_INDEX_SPACE_H

#include "cl/common/params/index_space.h"
#include "cl/common/tuning.h"
#include "cl/gpu/kernel.h"

#define ITEM_COUNT RG_GPU_INDEX_ITEM_COUNT
#define TILE_LENGTH (ITEM_COUNT * GROUP_SIZE)

/* The number of item k of this work-item, in tile `tile_index`. */
#define RG_TILE_ITEM(tile_index, k) ((tile_index)*TILE_LENGTH + (k)*GROUP_SIZE + LOCAL_ID)

/* The dimensions of a space after RG_INLINE_SPACE_RANK. */
#define RG_OUTER_DIMENSIONS(name) RG_BUFFER(const rg_space_dimension, name)

/* The index arrays of a kernel. RG_BIND_TERMS declares them as the array `indices`. */
#define RG_TERM_BUFFERS                                                                            \
    RG_INTEGER_BUFFER(indices_0), RG_INTEGER_BUFFER(indices_1), RG_INTEGER_BUFFER(indices_2),      \
        RG_INTEGER_BUFFER(indices_3)
#define RG_BIND_TERMS(indices)                                                                     \
    RG_BIND_INTEGERS(indices_0);                                                                   \
    RG_BIND_INTEGERS(indices_1);                                                                   \
    RG_BIND_INTEGERS(indices_2);                                                                   \
    RG_BIND_INTEGERS(indices_3);                                                                   \
    const rg_integers indices[RG_MAX_GPU_TERMS] = {indices_0, indices_1, indices_2, indices_3}

typedef struct rg_location {
    long offset, value_offset;
    uint index_offsets[RG_MAX_GPU_TERMS];
} rg_location;

/* Adds the coordinate of `number` in one dimension, and returns its number in the slower ones. */
RG_INLINE uint rg_add_coordinate(rg_location *location, rg_space_dimension dimension, uint number)
{
    const uint quotient = rg_divide_32(number, dimension.size);
    const uint coordinate = number - quotient * dimension.size.value;
    location->offset += coordinate * dimension.stride;
    location->value_offset += coordinate * dimension.value_stride;
    RG_EACH_ITEM (term, RG_MAX_GPU_TERMS)
        location->index_offsets[term] += coordinate * dimension.index_strides[term];
    return quotient;
}

/* A number past the end of the space gives the location of its last element. */
RG_INLINE rg_location rg_locate(const rg_index_space *space,
                                __global const rg_space_dimension *outer, uint number)
{
    rg_location location = {0, 0, {0, 0, 0, 0}};
    number = min(number, space->count - 1);
    RG_EACH_ITEM (d, RG_INLINE_SPACE_RANK) {
        if (d < space->rank)
            number = rg_add_coordinate(&location, space->inner[d], number);
    }
#pragma unroll 1
    for (uint d = RG_INLINE_SPACE_RANK; d < space->rank; d++)
        number = rg_add_coordinate(&location, outer[d - RG_INLINE_SPACE_RANK], number);
    return location;
}

/* Up to ITEM_COUNT elements of a work-item. Bit k of a set stands for item k. */
typedef struct rg_indexed_items {
    long offsets[ITEM_COUNT];
    uint selected_set; /* the item is in the space, and its indices are valid and not padding */
    bool has_error;
} rg_indexed_items;

/* Loads and checks the indices of `item_count` elements of the space, which are GROUP_SIZE apart
 * from `first`. `item_count` is a constant. */
RG_INLINE rg_indexed_items rg_locate_indexed_items(const rg_kernel_status *status,
                                                   const rg_index_space *space,
                                                   __global const rg_space_dimension *outer,
                                                   const rg_index_terms *terms,
                                                   const rg_integers *indices, uint first,
                                                   const uint item_count)
{
    rg_indexed_items items;
    rg_location locations[ITEM_COUNT];
    items.selected_set = 0;
    items.has_error = false;
    RG_EACH_ITEM (k, item_count) {
        locations[k] = rg_locate(space, outer, first + k * GROUP_SIZE);
        items.offsets[k] = locations[k].offset;
        items.selected_set |= (uint)(first + k * GROUP_SIZE < space->count) << k;
    }
    RG_EACH_ITEM (term, RG_MAX_GPU_TERMS) {
        if (term < terms->count) {
            const rg_index_axis axis = terms->axes[term];
            long loaded[ITEM_COUNT];
            uint error_offset = UINT_MAX;
            RG_EACH_ITEM (k, item_count)
                loaded[k] = rg_load_integer(indices[term], locations[k].index_offsets[term]);
            RG_EACH_ITEM (k, item_count) {
                ulong position = (ulong)rg_wrap_index(axis, loaded[k]);
                items.selected_set &= ~((uint)(position >= (ulong)axis.size) << k);
                if (rg_is_invalid_index(axis, loaded[k]))
                    error_offset = min(error_offset, locations[k].index_offsets[term]);
                ulong offset = (ulong)items.offsets[k];
                if (term == 0 && terms->page_size.value != 0) {
                    const uint page = rg_divide_32((uint)position, terms->page_size);
                    position -= page * terms->page_size.value;
                    offset += page * (ulong)terms->page_stride;
                }
                items.offsets[k] = (long)(offset + position * (ulong)axis.stride);
            }
            if (error_offset != UINT_MAX) {
                items.has_error = true;
                rg_report_invalid_index(status, (int)term, axis, error_offset,
                                        rg_load_integer(indices[term], error_offset));
            }
        }
    }
    return items;
}

#endif
