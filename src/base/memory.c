#include "config.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#define PAGE 4096
#define HUGE_BLOCK (4 << 20)
#define POOL_BYTES ((int64_t)512 << 20)

void *rg_memory_alloc(int64_t bytes)
{
    const size_t alignment = bytes >= 16 * PAGE ? PAGE : 64;
    if ((uint64_t)bytes > SIZE_MAX - 2 * alignment)
        return NULL;
    char *raw = malloc((size_t)bytes + 2 * alignment);
    if (!raw)
        return NULL;
    char *aligned = raw + sizeof raw + (-(uintptr_t)(raw + sizeof raw) & (alignment - 1));
    memcpy(aligned - sizeof raw, &raw, sizeof raw);
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_BLOCK)
        madvise(aligned, (size_t)bytes, MADV_HUGEPAGE);
#endif
    return aligned;
}

void rg_memory_free(void *memory)
{
    if (!memory)
        return;
    void *raw;
    memcpy(&raw, (char *)memory - sizeof raw, sizeof raw);
    free(raw);
}

int64_t rg_round_block_size(int64_t bytes)
{
    int64_t step = 256;
    while (step * 16 <= bytes)
        step *= 2;
    return bytes > 0 ? (bytes + step - 1) / step * step : step;
}

int rg_find_best_block(const rg_block *blocks, int count, int64_t bytes, int max_ratio)
{
    const int64_t rounded = rg_round_block_size(bytes);
    int best = -1;
    for (int i = count - 1; i >= 0 && (best < 0 || blocks[best].bytes > rounded); i--) {
        const int64_t size = blocks[i].bytes;
        if (size >= bytes && size <= rounded * max_ratio && (best < 0 || size < blocks[best].bytes))
            best = i;
    }
    return best;
}

rg_block rg_remove_block(rg_block *blocks, int *count, int index)
{
    const rg_block block = blocks[index];
    --*count;
    memmove(blocks + index, blocks + index + 1, (size_t)(*count - index) * sizeof block);
    return block;
}

static bool try_lock_pool(rg_pool *pool)
{
    return !atomic_exchange_explicit(&pool->is_locked, true, memory_order_acquire);
}

static void unlock_pool(rg_pool *pool)
{
    atomic_store_explicit(&pool->is_locked, false, memory_order_release);
}

rg_block rg_pool_allocate(rg_pool *pool, int64_t bytes)
{
    rg_block block = {NULL, rg_round_block_size(bytes)};
    if (try_lock_pool(pool)) {
        const int index = rg_find_best_block(pool->blocks, pool->count, bytes, 4);
        if (index >= 0)
            block = rg_remove_block(pool->blocks, &pool->count, index);
        unlock_pool(pool);
    }
    block.handle = block.handle ? block.handle : rg_memory_alloc(block.bytes);
    return block;
}

void rg_pool_free(rg_pool *pool, rg_block block)
{
    if (block.bytes > POOL_BYTES || !try_lock_pool(pool)) {
        rg_memory_free(block.handle);
        return;
    }
    int64_t total_bytes = block.bytes;
    for (int i = 0; i < pool->count; i++)
        total_bytes += pool->blocks[i].bytes;
    while (pool->count == RG_POOL_BLOCKS || total_bytes > POOL_BYTES) {
        const rg_block oldest = rg_remove_block(pool->blocks, &pool->count, 0);
        total_bytes -= oldest.bytes;
        rg_memory_free(oldest.handle);
    }
    pool->blocks[pool->count++] = block;
    unlock_pool(pool);
}

void rg_pool_clear(rg_pool *pool)
{
    if (!try_lock_pool(pool))
        return;
    while (pool->count > 0)
        rg_memory_free(rg_remove_block(pool->blocks, &pool->count, 0).handle);
    unlock_pool(pool);
}
