/* Program binaries on disk. A damaged, foreign or unwritable cache costs a rebuild and no more. */
#ifndef RG_OPENCL_PROGRAM_CACHE_H
#define RG_OPENCL_PROGRAM_CACHE_H

#include <stddef.h>

typedef struct rg_program_cache {
    char directory[1024]; /* empty if the cache is off */
} rg_program_cache;

/* Creates `directory`; if that is NULL, the one that RAGGED_CACHE_DIR names, or the platform's
 * default. "off" turns the cache off, as does a directory that another user can write to. */
void rg_open_program_cache(rg_program_cache *cache, const char *directory);

/* NULL unless an intact file has exactly this key. The caller frees the result. */
unsigned char *rg_load_cached_binary(const rg_program_cache *cache, const char *key, size_t *size);
void rg_save_cached_binary(const rg_program_cache *cache, const char *key,
                           const unsigned char *binary, size_t size);
/* Also turns the cache off if the file cannot be removed, so that it is not loaded again. */
void rg_remove_cached_binary(rg_program_cache *cache, const char *key);

#endif
