/* A device's caching allocator. The queue is in order, so a block can serve a later call while an
 * earlier one is still running. Tensors hold references to it, and so may outlive their context. */
#ifndef RG_RUNTIME_ALLOCATOR_H
#define RG_RUNTIME_ALLOCATOR_H

#include "backend/backend.h"
#include "base/memory.h"

typedef struct rg_allocator rg_allocator;

/* NULL if memory is short. */
rg_allocator *rg_create_allocator(const rg_backend *backend, rg_queue *queue,
                                  const rg_device_properties *properties);
/* Releases the cache and the device's reference. Blocks in use can still be freed. */
void rg_close_allocator(rg_allocator *allocator);

/* A cached block of at least `bytes`; its handle is NULL if there is none. */
rg_block rg_take_cached_block(rg_allocator *allocator, int64_t bytes);
rg_status rg_create_block(rg_allocator *allocator, rg_block *block, int64_t bytes, rg_error *err);
/* A block that is not reusable is released, and counts as queued until the next wait. */
void rg_free_block(rg_allocator *allocator, rg_block block, bool is_reusable);
void rg_release_cached_blocks(rg_allocator *allocator);

/* Counts memory that stays allocated until queued work completes. */
void rg_add_queued_bytes(rg_allocator *allocator, int64_t bytes);
void rg_clear_queued_bytes(rg_allocator *allocator);

void rg_set_allocator_limit(rg_allocator *allocator, int64_t limit_bytes);
rg_memory_stats rg_get_allocator_stats(rg_allocator *allocator);

#endif
