/* Groups keys by a counting sort. A task is a tile of the keys, and `counts` is [tile][group]. */
#include "cl/common/params/group_keys.h"
#include "cl/cpu/kernel.h"

typedef rg_group_params count_group_keys_params, scan_groups_params, assign_slots_params;

#define count_group_keys_buffers(ARRAY, INTEGERS) ARRAY(i64, counts) INTEGERS(keys)
RG_PLAIN_CPU_KERNEL(count_group_keys)
{
    const i64 group_count = params->group_count;
    counts += task->index * group_count;
    for (i64 group = 0; group < group_count; group++)
        counts[group] = 0;
    for (i64 i = task->begin, end = task->end; i < end; i++) {
        const i64 group = rg_load_group(&task->status, keys, i, group_count);
        if (group >= 0)
            counts[group]++;
    }
}

/* One task, which replaces each count by its first slot, and writes the offsets and the padding. */
#define scan_groups_buffers(ARRAY, INTEGERS) INTEGERS(order) INTEGERS(offsets) ARRAY(i64, counts)
RG_PLAIN_CPU_KERNEL(scan_groups)
{
    (void)task;
    const rg_group_params sizes = *params;
    i64 slot = 0;
    for (i64 group = 0; group < sizes.group_count; group++) {
        const i64 begin = slot;
        rg_store_integer(offsets, group, begin);
        for (i64 tile = 0; tile < sizes.tile_count; tile++) {
            const i64 count = counts[tile * sizes.group_count + group];
            counts[tile * sizes.group_count + group] = slot;
            slot += count;
        }
        for (const i64 end = begin + rg_pad_group_size(slot - begin, sizes.multiple_of); slot < end;
             slot++)
            rg_store_integer(order, slot, -1);
    }
    rg_store_integer(offsets, sizes.group_count, slot);
    for (; slot < sizes.slot_count; slot++)
        rg_store_integer(order, slot, -1);
}

#define assign_slots_buffers(ARRAY, INTEGERS)                                                      \
    INTEGERS(order) INTEGERS(inverse) ARRAY(i64, next_slots) INTEGERS(keys)
RG_PLAIN_CPU_KERNEL(assign_slots)
{
    const i64 keys_per_row = params->keys_per_row;
    i64 row = task->begin / keys_per_row, column = task->begin % keys_per_row;
    next_slots += task->index * params->group_count;
    for (i64 i = task->begin, end = task->end; i < end; i++) {
        const i64 key = rg_load_integer(keys, i), slot = key < 0 ? -1 : next_slots[key]++;
        if (slot >= 0)
            rg_store_integer(order, slot, row);
        if (inverse.data)
            rg_store_integer(inverse, i, slot);
        column = column + 1 == keys_per_row ? 0 : column + 1;
        row += column == 0;
    }
}
