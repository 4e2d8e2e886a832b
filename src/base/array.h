/* Growable arrays. */
#ifndef RG_BASE_ARRAY_H
#define RG_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

/* Zero is an empty array. free(array.items) releases it. */
#define RG_ARRAY(Type)                                                                             \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Ensures capacity for `extra_count` more items. False if memory is short. */
#define RG_RESERVE(array, extra_count)                                                             \
    rg_reserve_items(&(array).items, &(array).capacity, (array).count + (extra_count),             \
                     sizeof *(array).items)

/* `items` points to the array's pointer. */
bool rg_reserve_items(void *items, size_t *capacity, size_t min_capacity, size_t item_size);

#endif
