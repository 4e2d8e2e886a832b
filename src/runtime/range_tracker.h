/* Which byte ranges of device buffers are invalid, and which become so if an unchecked call fails.
 * A call is unchecked from its first launch until the next wait. */
#ifndef RG_RUNTIME_RANGE_TRACKER_H
#define RG_RUNTIME_RANGE_TRACKER_H

#include "base/array.h"
#include "runtime/call.h"
#include "runtime/deferred_errors.h"

/* How a call uses bytes [low, high) of a buffer's root. */
typedef struct rg_range_access {
    rg_buffer *buffer;
    int64_t low, high;
    rg_access access;
    bool is_dense; /* the view has no gaps */
} rg_range_access;

/* What decides whether some data is valid. Both sets are transitive. */
typedef struct rg_provenance {
    rg_deferred_error *error; /* it is known to be invalid */
    rg_call_set writers;      /* it is invalid if one of these finds bad data */
    rg_call_set ancestors; /* or if the driver terminates one of these, in-place calls included */
} rg_provenance;

typedef struct rg_tracked_range {
    const void *root;
    int64_t low, high;
    rg_buffer *buffer;
    rg_provenance provenance;
} rg_tracked_range;

typedef RG_ARRAY(rg_tracked_range) rg_range_tracker;

/* What a wait found out about the unchecked calls. */
typedef struct rg_call_outcomes {
    rg_call_set failed, terminated;
    rg_deferred_error *errors[RG_CALL_SLOT_COUNT]; /* of the slots in either set */
} rg_call_outcomes;

static inline void rg_add_to_call_set(rg_call_set *set, int slot)
{
    set->words[slot / 64] |= (u64)1 << slot % 64;
}

static inline void rg_unite_call_sets(rg_call_set *set, const rg_call_set *other)
{
    for (int i = 0; i < RG_CALL_SET_WORDS; i++)
        set->words[i] |= other->words[i];
}

rg_range_access rg_describe_access(const rg_tensor *tensor, rg_access access);

/* The provenance of all that the accesses read, in-place targets included. Its error is borrowed.
 */
rg_provenance rg_get_input_provenance(const rg_range_tracker *tracker,
                                      const rg_range_access *accesses, size_t count);

/* Forgets what was known about the ranges that the accesses overwrite. */
void rg_clear_output_ranges(rg_range_tracker *tracker, const rg_range_access *accesses,
                            size_t count);

/* Gives the outputs a provenance. In-place targets get only its ancestors, and with
 * `invalidates_targets` its error. The tracker must have capacity for one range for each.  */
void rg_track_outputs(rg_range_tracker *tracker, const rg_range_access *accesses, size_t count,
                      const rg_provenance *provenance, bool invalidates_targets);

/* The error that invalidates data of this provenance, or NULL. */
rg_deferred_error *rg_find_invalidating_error(const rg_provenance *provenance,
                                              const rg_call_outcomes *outcomes);

/* After a wait, keeps only the ranges that are invalid. NULL outcomes mean that no call failed. */
void rg_resolve_ranges(rg_range_tracker *tracker, const rg_call_outcomes *outcomes);

void rg_close_range_tracker(rg_range_tracker *tracker);

#endif
