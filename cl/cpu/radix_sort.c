/* One pass of the radix sort. Items are keys, a task is a tile, and counts are [digit][tile]. */
#include "cl/common/params/radix_sort.h"
#include "cl/common/tuning.h"
#include "cl/cpu/kernel.h"

typedef rg_sort_params count_digits_params, move_by_digit_params;

#define count_digits_buffers(ARRAY, INTEGERS) ARRAY(i64, counts) INTEGERS(keys)
RG_PLAIN_CPU_KERNEL(count_digits)
{
    const rg_sort_params pass = *params;
    const i64 digit_count = (i64)1 << pass.bit_count, end = task->end;
    u32 histogram[1 << RG_CPU_SORT_MAX_DIGIT_BITS];
    for (i64 digit = 0; digit < digit_count; digit++)
        histogram[digit] = 0;
#define COUNT_KEYS                                                                                 \
    for (i64 i = task->begin; i < end; i++)                                                        \
        histogram[rg_get_sort_digit(&pass, rg_load_integer(keys, i))]++;
    RG_WITH_INTEGER_TYPE(keys, COUNT_KEYS)
    for (i64 digit = 0; digit < digit_count; digit++)
        counts[digit * pass.tile_count + task->index] = histogram[digit];
}

/* `new_keys` is optional, and an absent `order` is 0, 1, 2... `starts` are the scanned counts. */
#define move_by_digit_buffers(ARRAY, INTEGERS)                                                     \
    INTEGERS(new_order) INTEGERS(new_keys) INTEGERS(order) INTEGERS(keys) ARRAY(const i64, starts)
RG_PLAIN_CPU_KERNEL(move_by_digit)
{
    const rg_sort_params pass = *params;
    i64 next_slots[1 << RG_CPU_SORT_MAX_DIGIT_BITS];
    for (i64 digit = 0; digit < (i64)1 << pass.bit_count; digit++)
        next_slots[digit] = starts[digit * pass.tile_count + task->index];
    for (i64 i = task->begin, end = task->end; i < end; i++) {
        const i64 key = rg_load_integer(keys, i);
        const i64 slot = next_slots[rg_get_sort_digit(&pass, key)]++;
        rg_store_integer(new_order, slot, order.data ? rg_load_integer(order, i) : i);
        if (new_keys.data)
            rg_store_integer(new_keys, slot, key);
    }
}
