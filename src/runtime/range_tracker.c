#include "runtime/range_tracker.h"

#include "runtime/storage.h"

#include <stdlib.h>

rg_range_access rg_describe_access(const rg_tensor *tensor, rg_access access)
{
    const rg_extent extent = rg_tensor_extent(tensor);
    const int64_t origin = tensor->buffer->root_offset + tensor->offset;
    return (rg_range_access){tensor->buffer, origin + extent.low, origin + extent.high, access,
                             extent.high - extent.low == rg_row_bytes(tensor, 0)};
}

/* The application's own kernels may rewrite an exported buffer, so its error lasts only until it
 * is reported. A freed buffer's memory may belong to another tensor by now. */
static bool is_obsolete(const rg_tracked_range *range)
{
    const rg_deferred_error *error = range->provenance.error;
    return range->buffer->is_exported ? error && error->is_reported : range->buffer->is_freed;
}

static bool overlaps(const rg_tracked_range *range, const rg_range_access *access)
{
    return range->root == access->buffer->root && range->low < access->high &&
           access->low < range->high;
}

static void add_range(rg_range_tracker *tracker, rg_tracked_range range)
{
    range.buffer->reference_count++;
    rg_retain_deferred_error(range.provenance.error);
    tracker->items[tracker->count++] = range;
}

static void remove_range(rg_range_tracker *tracker, size_t index)
{
    rg_tracked_range *range = &tracker->items[index];
    rg_release_deferred_error(range->provenance.error);
    rg_release_buffer(range->buffer);
    *range = tracker->items[--tracker->count];
}

rg_provenance rg_get_input_provenance(const rg_range_tracker *tracker,
                                      const rg_range_access *accesses, size_t count)
{
    rg_provenance result = {0};
    for (size_t a = 0; a < count; a++) {
        const bool is_read =
            accesses[a].access == RG_BIND_READ || accesses[a].access == RG_BIND_UPDATE;
        for (size_t i = 0; is_read && i < tracker->count; i++) {
            const rg_tracked_range *range = &tracker->items[i];
            if (!overlaps(range, &accesses[a]) || is_obsolete(range))
                continue;
            result.error = result.error ? result.error : range->provenance.error;
            rg_unite_call_sets(&result.writers, &range->provenance.writers);
            rg_unite_call_sets(&result.ancestors, &range->provenance.ancestors);
        }
    }
    return result;
}

/* Removes the bytes of `access` from a range, which may be removed or split. A split leaves
 * capacity for `reserved_count` more ranges. */
static void subtract_access(rg_range_tracker *tracker, size_t index, const rg_range_access *access,
                            size_t reserved_count)
{
    rg_tracked_range range = tracker->items[index];
    if (is_obsolete(&range) || (access->low <= range.low && range.high <= access->high)) {
        remove_range(tracker, index);
    } else if (access->low <= range.low) {
        tracker->items[index].low = access->high;
    } else if (range.high <= access->high) {
        tracker->items[index].high = access->low;
    } else if (RG_RESERVE(*tracker, 1 + reserved_count)) { /* or else all of it stays invalid */
        tracker->items[index].high = access->low;
        range.low = access->high;
        add_range(tracker, range);
    }
}

void rg_clear_output_ranges(rg_range_tracker *tracker, const rg_range_access *accesses,
                            size_t count)
{
    for (size_t a = 0; a < count; a++) {
        const bool overwrites = accesses[a].is_dense && (accesses[a].access == RG_BIND_WRITE ||
                                                         accesses[a].access == RG_BIND_PARTIAL);
        for (size_t i = overwrites ? tracker->count : 0; i-- > 0;) {
            if (overlaps(&tracker->items[i], &accesses[a]))
                subtract_access(tracker, i, &accesses[a], count);
        }
    }
}

static void track_range(rg_range_tracker *tracker, const rg_range_access *access,
                        const rg_provenance *provenance)
{
    /* A loop that updates one target keeps one entry for it. */
    for (size_t i = 0; i < tracker->count; i++) {
        rg_tracked_range *range = &tracker->items[i];
        if (range->buffer == access->buffer && range->low == access->low &&
            range->high == access->high && !is_obsolete(range)) {
            if (!range->provenance.error)
                range->provenance.error = rg_retain_deferred_error(provenance->error);
            rg_unite_call_sets(&range->provenance.writers, &provenance->writers);
            rg_unite_call_sets(&range->provenance.ancestors, &provenance->ancestors);
            return;
        }
    }
    add_range(tracker, (rg_tracked_range){access->buffer->root, access->low, access->high,
                                          access->buffer, *provenance});
}

void rg_track_outputs(rg_range_tracker *tracker, const rg_range_access *accesses, size_t count,
                      const rg_provenance *provenance, bool invalidates_targets)
{
    const rg_provenance of_targets = {invalidates_targets ? provenance->error : NULL,
                                      .ancestors = provenance->ancestors};
    for (size_t a = 0; a < count; a++) {
        if (accesses[a].access != RG_BIND_READ && accesses[a].low < accesses[a].high)
            track_range(tracker, &accesses[a],
                        accesses[a].access == RG_BIND_UPDATE ? &of_targets : provenance);
    }
}

rg_deferred_error *rg_find_invalidating_error(const rg_provenance *provenance,
                                              const rg_call_outcomes *outcomes)
{
    for (int i = 0; !provenance->error && outcomes && i < RG_CALL_SET_WORDS; i++) {
        const u64 slots = (provenance->writers.words[i] & outcomes->failed.words[i]) |
                          (provenance->ancestors.words[i] & outcomes->terminated.words[i]);
        if (slots)
            return outcomes->errors[64 * i + rg_trailing_zeros(slots)];
    }
    return provenance->error;
}

void rg_resolve_ranges(rg_range_tracker *tracker, const rg_call_outcomes *outcomes)
{
    for (size_t i = tracker->count; i-- > 0;) {
        rg_provenance *provenance = &tracker->items[i].provenance;
        rg_deferred_error *error = rg_find_invalidating_error(provenance, outcomes);
        *provenance =
            (rg_provenance){.error = provenance->error ? error : rg_retain_deferred_error(error)};
        if (!error || is_obsolete(&tracker->items[i]))
            remove_range(tracker, i);
    }
}

void rg_close_range_tracker(rg_range_tracker *tracker)
{
    while (tracker->count > 0)
        remove_range(tracker, tracker->count - 1);
    free(tracker->items);
}
