/* Aligned host memory, and pools that keep scratch from one call to the next. */
#ifndef RG_BASE_MEMORY_H
#define RG_BASE_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Aligned to a cache line, and large blocks to a page. NULL if memory is short. */
void *rg_memory_alloc(int64_t bytes);
void rg_memory_free(void *memory);

typedef struct rg_block {
    void *handle;
    int64_t bytes;
} rg_block;

/* Rounds up by at most an eighth, so that requests of nearly one size share a block. */
int64_t rg_round_block_size(int64_t bytes);
/* The index of the smallest block that holds `bytes` and is at most `max_ratio` times their rounded
 * size, the last of equals; or -1. */
int rg_find_best_block(const rg_block *blocks, int count, int64_t bytes, int max_ratio);
rg_block rg_remove_block(rg_block *blocks, int *count, int index);

#define RG_POOL_BLOCKS 16

/* Host scratch, since fresh pages cost more than most operations do. A thread that finds the pool
 * locked bypasses it, so a child forked at that moment cannot hang. Zero is an empty pool. */
typedef struct rg_pool {
    atomic_bool is_locked;
    int count;
    rg_block blocks[RG_POOL_BLOCKS]; /* the oldest first */
} rg_pool;

/* A block of at least `bytes`, whose handle is NULL if memory is short. */
rg_block rg_pool_allocate(rg_pool *pool, int64_t bytes);
/* Keeps the block, and frees older ones to stay within the pool's limits. */
void rg_pool_free(rg_pool *pool, rg_block block);
void rg_pool_clear(rg_pool *pool);

#endif
