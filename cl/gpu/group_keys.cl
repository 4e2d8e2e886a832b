/* Groups keys: by counting in tiles, or for many keys or groups, around a radix sort. */
#include "cl/common/params/group_keys.h"
#include "cl/common/tuning.h"
#include "cl/gpu/block/scan.h"

#define ITEM_COUNT RG_GPU_GROUP_ITEM_COUNT
#define TILE_LENGTH (ITEM_COUNT * GROUP_SIZE)
#define MAX_GROUP_COUNT TILE_LENGTH

/* A work-group for each tile writes its row of `counts`, which is [tile][group]. */
RG_GPU_KERNEL count_group_keys(RG_BUFFER(uint, counts), RG_INTEGER_BUFFER(keys),
                               const rg_group_params params, RG_STATUS_PARAMETERS)
{
    __local uint histogram[MAX_GROUP_COUNT];
    RG_BIND(counts);
    RG_BIND_INTEGERS(keys);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint key_count = status.is_skipped ? 0 : (uint)params.key_count;
    const uint group_count = status.is_skipped ? 0 : (uint)params.group_count;
    RG_EACH_ITEM (k, ITEM_COUNT)
        histogram[k * GROUP_SIZE + LOCAL_ID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    RG_EACH_ITEM (k, ITEM_COUNT) {
        const uint i = GROUP_ID * TILE_LENGTH + k * GROUP_SIZE + LOCAL_ID;
        const int group = i < key_count ? (int)rg_load_group(&status, keys, i, group_count) : -1;
        if (group >= 0)
            atomic_inc(&histogram[group]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint group = LOCAL_ID; group < group_count; group += GROUP_SIZE)
        counts[GROUP_ID * group_count + group] = histogram[group];
}

typedef struct group_storage {
    short tile_groups[TILE_LENGTH];
    uint sizes[MAX_GROUP_COUNT];
    uint earlier_counts[MAX_GROUP_COUNT]; /* in the tiles before this one */
    long offsets[MAX_GROUP_COUNT + 1];
    rg_block_scratch scratch;
} group_storage;

/* Reads a tile's keys, and computes the sizes and offsets of all groups. Ends with a barrier. */
RG_INLINE void measure_groups(__local group_storage *storage, const rg_kernel_status *status,
                              const rg_group_params *params, __global const uint *counts,
                              rg_integers keys, uint tile)
{
    const uint key_count = status->is_skipped ? 0 : (uint)params->key_count;
    const uint group_count = (uint)params->group_count;
    const bool has_counts = params->tile_count > 1 && !status->is_skipped;
    RG_EACH_ITEM (k, ITEM_COUNT)
        storage->sizes[k * GROUP_SIZE + LOCAL_ID] =
            storage->earlier_counts[k * GROUP_SIZE + LOCAL_ID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    /* With one tile, work-groups past its keys count them too. */
    const uint first_key = has_counts ? tile * TILE_LENGTH : 0;
    RG_EACH_ITEM (k, ITEM_COUNT) {
        const uint i = first_key + k * GROUP_SIZE + LOCAL_ID;
        const int group = i < key_count ? (int)rg_load_group(status, keys, i, group_count) : -1;
        storage->tile_groups[k * GROUP_SIZE + LOCAL_ID] = (short)group;
        if (group >= 0 && !has_counts)
            atomic_inc(&storage->sizes[group]);
    }
    const uint entry_count = has_counts ? (uint)params->tile_count * group_count : 0;
    for (uint first = LOCAL_ID; first < entry_count; first += 8 * GROUP_SIZE) {
        uint values[8];
        RG_EACH_ITEM (k, 8)
            values[k] = first + k * GROUP_SIZE < entry_count ? counts[first + k * GROUP_SIZE] : 0;
        RG_EACH_ITEM (k, 8) {
            const uint entry_tile = rg_divide_32(first + k * GROUP_SIZE, params->group_divisor);
            const uint group = first + k * GROUP_SIZE - entry_tile * group_count;
            if (values[k])
                atomic_add(&storage->sizes[group], values[k]);
            if (values[k] && entry_tile < tile)
                atomic_add(&storage->earlier_counts[group], values[k]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong sums[ITEM_COUNT], sum = 0, total;
    RG_EACH_ITEM (k, ITEM_COUNT)
        sums[k] = sum +=
            rg_pad_group_size(storage->sizes[LOCAL_ID * ITEM_COUNT + k], params->multiple_of);
    sum = rg_block_scan_64(&storage->scratch, sum, &total);
    RG_EACH_ITEM (k, ITEM_COUNT)
        storage->offsets[LOCAL_ID * ITEM_COUNT + k + 1] = (long)(sum + sums[k]);
    if (LOCAL_ID == 0)
        storage->offsets[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Writes every output. A work-item takes one key, and counts the equal keys before it in its tile.
 * With one tile, this is the only launch, and `counts` is not read. */
RG_GPU_KERNEL assign_slots(RG_INTEGER_BUFFER(order), RG_INTEGER_BUFFER(inverse),
                           RG_INTEGER_BUFFER(offsets), RG_BUFFER(const uint, counts),
                           RG_INTEGER_BUFFER(keys), const rg_group_params params,
                           RG_STATUS_PARAMETERS)
{
    __local group_storage storage;
    RG_BIND_INTEGERS(order);
    RG_BIND_INTEGERS(inverse);
    RG_BIND_INTEGERS(offsets);
    RG_BIND(counts);
    RG_BIND_INTEGERS(keys);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long index = (long)get_global_id(0), step = (long)get_global_size(0);
    measure_groups(&storage, &status, &params, counts, keys,
                   min(GROUP_ID / ITEM_COUNT, (uint)params.tile_count));
    if (!status.is_skipped && index < params.key_count) {
        const uint tile_index = (uint)index % TILE_LENGTH;
        const int group = storage.tile_groups[tile_index];
        uint rank = 0;
        for (uint i = 0; i < tile_index; i++)
            rank += storage.tile_groups[i] == group;
        const long slot =
            group < 0 ? -1 : storage.offsets[group] + storage.earlier_counts[group] + rank;
        if (group >= 0)
            rg_store_integer(order, slot, (uint)index / (uint)params.keys_per_row);
        if (inverse.data)
            rg_store_integer(inverse, index, slot);
    }
    for (long i = index; i <= (status.is_skipped ? -1 : params.group_count); i += step)
        rg_store_integer(offsets, i, storage.offsets[i]);
    for (long slot = index; slot < (status.is_skipped ? 0 : params.slot_count); slot += step) {
        uint group = 0;
        for (uint distance = MAX_GROUP_COUNT / 2; distance > 0; distance /= 2)
            group += storage.offsets[group + distance] <= slot ? distance : 0;
        if (slot - storage.offsets[group] >= storage.sizes[group])
            rg_store_integer(order, slot, -1);
    }
    rg_end_kernel(&status);
}

/* Before the sort: dropped keys become group_count, so that they sort last. */
RG_GPU_KERNEL normalize_group_keys(RG_INTEGER_BUFFER(groups), RG_INTEGER_BUFFER(inverse),
                                   RG_INTEGER_BUFFER(keys), const rg_group_params params,
                                   RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(groups);
    RG_BIND_INTEGERS(inverse);
    RG_BIND_INTEGERS(keys);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long i = (long)get_global_id(0);
    if (status.is_skipped || i >= params.key_count)
        return;
    const long group = rg_load_group(&status, keys, i, params.group_count);
    rg_store_integer(groups, i, group < 0 ? params.group_count : group);
    if (group < 0 && inverse.data)
        rg_store_integer(inverse, i, -1);
}

/* A work-item for each group finds its range in the sorted keys, and its padded size. */
RG_GPU_KERNEL find_sorted_groups(RG_BUFFER(long2, ranges), RG_BUFFER(long, padded_sizes),
                                 RG_INTEGER_BUFFER(sorted_groups), const rg_group_params params,
                                 RG_STATUS_PARAMETERS)
{
    RG_BIND(ranges);
    RG_BIND(padded_sizes);
    RG_BIND_INTEGERS(sorted_groups);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long group = (long)get_global_id(0);
    if (status.is_skipped || group >= params.group_count)
        return;
    const long begin = rg_lower_bound(sorted_groups, 0, params.key_count, group);
    const long end = rg_lower_bound_near(sorted_groups, begin, params.key_count, group + 1);
    ranges[group] = (long2)(begin, end);
    padded_sizes[group] = rg_pad_group_size(end - begin, params.multiple_of);
}

/* A work-item for each slot. */
RG_GPU_KERNEL assign_sorted_slots(RG_INTEGER_BUFFER(order), RG_INTEGER_BUFFER(inverse),
                                  RG_INTEGER_BUFFER(offsets), RG_BUFFER(const long2, ranges),
                                  RG_INTEGER_BUFFER(sorted_order), const rg_group_params params,
                                  RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(order);
    RG_BIND_INTEGERS(inverse);
    RG_BIND_INTEGERS(offsets);
    RG_BIND(ranges);
    RG_BIND_INTEGERS(sorted_order);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long slot = (long)get_global_id(0);
    if (status.is_skipped || slot >= params.slot_count)
        return;
    const long group = rg_lower_bound(offsets, 1, params.group_count + 1, slot + 1) - 1;
    const long2 range = group < params.group_count ? ranges[group] : 0;
    const long sorted_index = range.x + slot - rg_load_integer(offsets, group);
    const long i = sorted_index < range.y ? rg_load_integer(sorted_order, sorted_index) : -1;
    rg_store_integer(order, slot, i < 0 ? -1 : i / params.keys_per_row);
    if (i >= 0 && inverse.data)
        rg_store_integer(inverse, i, slot);
}
