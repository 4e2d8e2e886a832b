#include "runtime/allocator.h"

#include "cl/common/tuning.h"

#include <pthread.h>
#include <stdlib.h>

struct rg_allocator {
    const rg_backend *backend;
    int64_t max_block_bytes;
    pthread_mutex_t lock; /* guards the rest */
    rg_queue *queue;      /* NULL once it is closed */
    int64_t used_count;
    rg_memory_stats stats;
    int cached_count;
    rg_block cached[RG_MAX_CACHED_BLOCKS]; /* the oldest first */
};

rg_allocator *rg_create_allocator(const rg_backend *backend, rg_queue *queue,
                                  const rg_device_properties *properties)
{
    rg_allocator *allocator = calloc(1, sizeof *allocator);
    if (!allocator)
        return NULL;
    allocator->backend = backend;
    allocator->queue = queue;
    allocator->max_block_bytes = properties->info.max_buffer_bytes;
    allocator->stats.limit_bytes =
        properties->shares_host_memory
            ? RG_SHARED_MEMORY_LIMIT_BYTES
            : allocator->max_block_bytes / RG_DISCRETE_MEMORY_LIMIT_DIVISOR;
    pthread_mutex_init(&allocator->lock, NULL);
    return allocator;
}

/* A forked child may have inherited the lock while it was held, and has no use for the blocks. */
static bool lock_allocator(rg_allocator *allocator)
{
    return allocator->backend->check_process(NULL) == RG_OK &&
           pthread_mutex_lock(&allocator->lock) == 0;
}

/* Destroys a closed allocator after its last block. */
static void unlock_allocator(rg_allocator *allocator)
{
    const bool is_unused = !allocator->queue && allocator->used_count == 0;
    pthread_mutex_unlock(&allocator->lock);
    if (is_unused) {
        pthread_mutex_destroy(&allocator->lock);
        free(allocator);
    }
}

static rg_block remove_cached_block(rg_allocator *allocator, int index)
{
    const rg_block block = rg_remove_block(allocator->cached, &allocator->cached_count, index);
    allocator->stats.cached_bytes -= block.bytes;
    return block;
}

static void release_block(rg_allocator *allocator, rg_block block)
{
    allocator->backend->release_memory(block.handle);
    allocator->stats.queued_bytes += block.bytes;
}

static void trim_cache(rg_allocator *allocator, int64_t max_bytes, int max_count)
{
    while (allocator->stats.cached_bytes > max_bytes || allocator->cached_count > max_count)
        release_block(allocator, remove_cached_block(allocator, 0));
}

static void count_as_used(rg_allocator *allocator, rg_block block)
{
    allocator->used_count++;
    allocator->stats.used_bytes += block.bytes;
}

void rg_close_allocator(rg_allocator *allocator)
{
    if (!allocator || !lock_allocator(allocator))
        return;
    trim_cache(allocator, 0, 0);
    allocator->queue = NULL;
    unlock_allocator(allocator);
}

rg_block rg_take_cached_block(rg_allocator *allocator, int64_t bytes)
{
    rg_block block = {NULL, 0};
    if (!lock_allocator(allocator))
        return block;
    const int index = rg_find_best_block(allocator->cached, allocator->cached_count, bytes, 2);
    if (index >= 0) {
        block = remove_cached_block(allocator, index);
        count_as_used(allocator, block);
    }
    unlock_allocator(allocator);
    return block;
}

rg_status rg_create_block(rg_allocator *allocator, rg_block *block, int64_t bytes, rg_error *err)
{
    if (bytes > allocator->max_block_bytes)
        return rg_fail(err, RG_ERROR_UNSUPPORTED,
                       "a buffer of %" PRId64 " bytes is over the device's limit of %" PRId64,
                       bytes, allocator->max_block_bytes);
    block->bytes = rg_min(rg_round_block_size(bytes), allocator->max_block_bytes);
    RG_TRY(allocator->backend->create_memory(allocator->queue, &block->handle, block->bytes, NULL,
                                             true, err));
    pthread_mutex_lock(&allocator->lock);
    count_as_used(allocator, *block);
    allocator->stats.buffers_created++;
    pthread_mutex_unlock(&allocator->lock);
    return RG_OK;
}

void rg_free_block(rg_allocator *allocator, rg_block block, bool is_reusable)
{
    if (!lock_allocator(allocator))
        return;
    allocator->used_count--;
    allocator->stats.used_bytes -= block.bytes;
    if (is_reusable && allocator->queue && block.bytes <= allocator->stats.limit_bytes) {
        trim_cache(allocator, allocator->stats.limit_bytes - block.bytes, RG_MAX_CACHED_BLOCKS - 1);
        allocator->cached[allocator->cached_count++] = block;
        allocator->stats.cached_bytes += block.bytes;
    } else {
        release_block(allocator, block);
    }
    unlock_allocator(allocator);
}

void rg_release_cached_blocks(rg_allocator *allocator)
{
    pthread_mutex_lock(&allocator->lock);
    trim_cache(allocator, 0, 0);
    pthread_mutex_unlock(&allocator->lock);
}

void rg_add_queued_bytes(rg_allocator *allocator, int64_t bytes)
{
    pthread_mutex_lock(&allocator->lock);
    allocator->stats.queued_bytes += bytes;
    pthread_mutex_unlock(&allocator->lock);
}

void rg_clear_queued_bytes(rg_allocator *allocator)
{
    pthread_mutex_lock(&allocator->lock);
    allocator->stats.queued_bytes = 0;
    pthread_mutex_unlock(&allocator->lock);
}

void rg_set_allocator_limit(rg_allocator *allocator, int64_t limit_bytes)
{
    pthread_mutex_lock(&allocator->lock);
    allocator->stats.limit_bytes = limit_bytes;
    trim_cache(allocator, limit_bytes, RG_MAX_CACHED_BLOCKS);
    pthread_mutex_unlock(&allocator->lock);
}

rg_memory_stats rg_get_allocator_stats(rg_allocator *allocator)
{
    rg_memory_stats stats = {0};
    if (lock_allocator(allocator)) {
        stats = allocator->stats;
        pthread_mutex_unlock(&allocator->lock);
    }
    return stats;
}
