#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool rg_reserve_items(void *items, size_t *capacity, size_t min_capacity, size_t item_size)
{
    if (min_capacity <= *capacity)
        return true;
    const size_t new_capacity = 2 * min_capacity + 8;
    void *old_items, *new_items = calloc(new_capacity, item_size);
    if (!new_items)
        return false;
    memcpy(&old_items, items, sizeof old_items);
    if (old_items)
        memcpy(new_items, old_items, *capacity * item_size);
    free(old_items);
    memcpy(items, &new_items, sizeof new_items);
    *capacity = new_capacity;
    return true;
}
