/* The first two launches of a large scatter, which find the updates that select the same row.
 *
 * Each distinct key has a slot in `heads`: the key itself, or an entry of a hash table where the
 * keys are sparse. A slot holds the number of one of the key's updates, or -1. */
#include "cl/common/params/scatter.h"
#include "cl/gpu/index_space.h"

/* Checks the indices, writes each update's key, or -1 for padding, and clears `heads`. */
RG_GPU_KERNEL resolve_indices(RG_INTEGER_BUFFER(keys), RG_BUFFER(int, heads), RG_TERM_BUFFERS,
                              RG_OUTER_DIMENSIONS(outer), const rg_gpu_resolve_params params,
                              RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(keys);
    RG_BIND(heads);
    RG_BIND_TERMS(indices);
    RG_BIND(outer);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    const rg_indexed_items items =
        rg_locate_indexed_items(&status, &params.updates, outer, &params.terms, indices,
                                RG_TILE_ITEM(GROUP_ID, 0), ITEM_COUNT);
    RG_EACH_ITEM (k, ITEM_COUNT) {
        if (RG_TILE_ITEM(GROUP_ID, k) < params.updates.count)
            rg_store_integer(keys, RG_TILE_ITEM(GROUP_ID, k),
                             items.selected_set >> k & 1 ? params.base + items.offsets[k] : -1);
    }
    for (long i = (long)get_global_id(0); i < params.head_count; i += (long)get_global_size(0))
        heads[i] = -1;
}

/* One work-item for each update. Without `links`, a slot ends up with its key's last update. With
 * them, it is the head of a list of all the key's updates, in no particular order. Hashed keys
 * have their slots written to `slots`. */
RG_GPU_KERNEL claim_slots(RG_BUFFER(int, heads), RG_BUFFER(int, links), RG_INTEGER_BUFFER(slots),
                          RG_INTEGER_BUFFER(keys), const rg_claim_params params,
                          RG_STATUS_PARAMETERS)
{
    RG_BIND(heads);
    RG_BIND_OPTIONAL(links);
    RG_BIND_INTEGERS(slots);
    RG_BIND_INTEGERS(keys);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint update = (uint)get_global_id(0);
    if (status.is_skipped || update >= params.update_count)
        return;
    const long key = rg_load_integer(keys, update);
    long slot = key;
    bool was_empty = false;
    if (params.hash_bits != 0 && key >= 0) {
        /* The table is at most half full. A slot's occupant may change, but its key does not. */
        slot = (long)((ulong)key * 0x9e3779b97f4a7c15UL >> (64 - params.hash_bits));
        for (;; slot = (slot + 1) & (long)rg_low_bits(params.hash_bits)) {
            const int occupant = atomic_cmpxchg(&heads[slot], -1, (int)update);
            was_empty = occupant < 0;
            if (was_empty || rg_load_integer(keys, occupant) == key)
                break;
        }
    }
    if (params.hash_bits != 0)
        rg_store_integer(slots, update, slot);
    if (links)
        links[update] = was_empty ? -1 : atomic_xchg(&heads[slot], (int)update);
    else if (key >= 0 && !was_empty)
        atomic_max(&heads[slot], (int)update);
}
