/* Assigning scatters of words of WORD_SIZE bytes. Only the last update of each row is stored. */
#include "cl/gpu/scatter_few.h"

typedef RG_WORD_TYPE(WORD_SIZE) word;

#if WORD_SIZE == 16
#define ASSIGN_CLAIMED assign_claimed_vectors
#else
#define ASSIGN_CLAIMED assign_claimed_elements
#endif

/* Copies the items in `item_set`, with all loads before the first store. */
RG_INLINE void copy_items(__global uchar *target, __global const uchar *values,
                          const rg_location *locations, uint item_set)
{
    word words[ITEM_COUNT];
    RG_EACH_ITEM (k, ITEM_COUNT) {
        words[k] = 0;
        if (item_set >> k & 1)
            words[k] = *(__global const word *)(values + locations[k].value_offset);
    }
    RG_EACH_ITEM (k, ITEM_COUNT) {
        if (item_set >> k & 1)
            *(__global word *)(target + locations[k].offset) = words[k];
    }
}

/* One work-group for each tile of each update's row. */
RG_GPU_KERNEL assign_few(RG_BUFFER(uchar, target), RG_BUFFER(const uchar, values), RG_TERM_BUFFERS,
                         RG_OUTER_DIMENSIONS(outer_updates), RG_OUTER_DIMENSIONS(outer_columns),
                         const rg_gpu_scatter_params params, RG_STATUS_PARAMETERS)
{
    __local uint is_rejected;
    RG_BIND(target);
    RG_BIND(values);
    RG_BIND_TERMS(indices);
    RG_BIND(outer_updates);
    RG_BIND(outer_columns);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint update = GROUP_ID / params.tile_count, tile = GROUP_ID - update * params.tile_count;
    if (LOCAL_ID == 0)
        is_rejected = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const rg_row_claim claim =
        rg_claim_row(&status, &params, outer_updates, indices, update, false);
    if (claim.is_rejected)
        atomic_or(&is_rejected, 1U);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!is_rejected) {
        rg_location locations[ITEM_COUNT];
        uint item_set = 0;
        RG_EACH_ITEM (k, ITEM_COUNT) {
            locations[k] = rg_locate(&params.columns, outer_columns, RG_TILE_ITEM(tile, k));
            item_set |= (uint)(RG_TILE_ITEM(tile, k) < params.columns.count) << k;
        }
        copy_items(target + claim.offset,
                   values + rg_locate(&params.updates, outer_updates, update).value_offset,
                   locations, item_set);
    }
}

/* After claim_slots. The grid is the flat values. */
RG_GPU_KERNEL ASSIGN_CLAIMED(RG_BUFFER(uchar, target), RG_BUFFER(const uchar, values),
                             RG_INTEGER_BUFFER(keys), RG_INTEGER_BUFFER(slots),
                             RG_BUFFER(const int, heads), RG_OUTER_DIMENSIONS(outer),
                             const rg_assign_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(target);
    RG_BIND(values);
    RG_BIND_INTEGERS(keys);
    RG_BIND_INTEGERS(slots);
    RG_BIND(heads);
    RG_BIND(outer);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    rg_location locations[ITEM_COUNT];
    long item_slots[ITEM_COUNT];
    uint item_set = 0;
    RG_EACH_ITEM (k, ITEM_COUNT)
        locations[k] = rg_locate(&params.words, outer, RG_TILE_ITEM(GROUP_ID, k));
    RG_EACH_ITEM (k, ITEM_COUNT) {
        const uint update = locations[k].index_offsets[0];
        item_slots[k] = rg_load_integer(slots, update);
        locations[k].offset += rg_load_integer(keys, update) * params.key_stride;
    }
    /* Padding reads slot 0, which cannot hold it. */
    RG_EACH_ITEM (k, ITEM_COUNT) {
        const bool is_last = heads[rg_max(item_slots[k], 0)] == (int)locations[k].index_offsets[0];
        item_set |= (uint)(is_last & (RG_TILE_ITEM(GROUP_ID, k) < params.words.count)) << k;
    }
    copy_items(target, values, locations, item_set);
}
