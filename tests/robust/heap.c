/* Counts the library's allocations, and fails the chosen one. */
#include "robust.h"

#include <malloc.h>

heap_state heap;

void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes), *__wrap_calloc(size_t count, size_t bytes);
void __real_free(void *block), __wrap_free(void *block);

static bool should_fail(void)
{
    const long call = ++heap.calls;
    return heap.fail_at > 0 &&
           (call == heap.fail_at || (call > heap.fail_at && heap.is_persistent));
}

static void *count_block(void *block, int sign)
{
    if (block) {
        heap.blocks += sign;
        heap.bytes += sign * (long)malloc_usable_size(block);
    }
    return block;
}

void *__wrap_malloc(size_t bytes)
{
    return should_fail() ? NULL : count_block(__real_malloc(bytes), 1);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return should_fail() ? NULL : count_block(__real_calloc(count, bytes), 1);
}

void __wrap_free(void *block)
{
    __real_free(count_block(block, -1));
}
