/* Consecutive bins with equal free space form a range, and items of one length are assigned a range
 * at a time, so the search costs O(log n) for each distinct length and not for each item.
 *
 * Ranges that are too full for the current length are in a heap, with the most free space first. As
 * the length falls, they move to a stack. Each one that is pushed has less free space than all that
 * are there, and so has one that was just used, which keeps the best fit on top. */
#include "ops/blocks/best_fit.h"

#include "primitives/radix_sort.h"
#include "primitives/scan.h"

typedef struct bin_range {
    int64_t free_space, first_bin, bin_count;
} bin_range;

typedef struct packer {
    int64_t capacity;
    bin_range *heap, *stack;
    int64_t heap_size, stack_size;
    int64_t bin_count, assigned_count;
    int64_t *bin_item_counts;
    rg_integers item_bins; /* in the order of descending length */
} packer;

/* Among equals, later bins are popped first, so that the earliest end up on top of the stack. */
static bool has_priority(bin_range a, bin_range b)
{
    return a.free_space != b.free_space ? a.free_space > b.free_space : a.first_bin > b.first_bin;
}

static void push_heap(packer *p, bin_range range)
{
    int64_t i = p->heap_size++;
    for (; i > 0 && has_priority(range, p->heap[(i - 1) / 2]); i = (i - 1) / 2)
        p->heap[i] = p->heap[(i - 1) / 2];
    p->heap[i] = range;
}

static bin_range pop_heap(packer *p)
{
    const bin_range top = p->heap[0], last = p->heap[--p->heap_size];
    int64_t i = 0;
    for (int64_t child; (child = 2 * i + 1) < p->heap_size; i = child) {
        child += child + 1 < p->heap_size && has_priority(p->heap[child + 1], p->heap[child]);
        if (!has_priority(p->heap[child], last))
            break;
        p->heap[i] = p->heap[child];
    }
    p->heap[i] = last;
    return top;
}

static void store_range(packer *p, bin_range range, int64_t length)
{
    if (range.bin_count > 0 && range.free_space >= length)
        p->stack[p->stack_size++] = range;
    else if (range.bin_count > 0)
        push_heap(p, range);
}

static void fill_range(packer *p, bin_range range, int64_t items_per_bin, int64_t length)
{
    int64_t item = p->assigned_count;
    for (int64_t bin = range.first_bin; bin < range.first_bin + range.bin_count; bin++) {
        p->bin_item_counts[bin] =
            (bin < p->bin_count ? p->bin_item_counts[bin] : 0) + items_per_bin;
        for (int64_t i = 0; i < items_per_bin; i++)
            rg_store_integer(p->item_bins, item++, bin);
    }
    p->assigned_count = item;
    p->bin_count = rg_max(p->bin_count, range.first_bin + range.bin_count);
    range.free_space -= items_per_bin * length;
    store_range(p, range, length);
}

static void assign_items(packer *p, int64_t length, int64_t item_count)
{
    while (p->heap_size > 0 && p->heap[0].free_space >= length)
        p->stack[p->stack_size++] = pop_heap(p);
    while (item_count > 0) {
        const bool opens_bins = p->stack_size == 0;
        const bin_range best = opens_bins ? (bin_range){p->capacity, p->bin_count, item_count}
                                          : p->stack[--p->stack_size];
        const int64_t items_per_bin =
            length > 0 ? rg_min(best.free_space / length, item_count) : item_count;
        const int64_t used_count = rg_min(item_count / items_per_bin, best.bin_count);
        if (!opens_bins)
            store_range(p,
                        (bin_range){best.free_space, best.first_bin + used_count,
                                    best.bin_count - used_count},
                        length);
        fill_range(p, (bin_range){best.free_space, best.first_bin, used_count}, items_per_bin,
                   length);
        item_count -= used_count * items_per_bin;
    }
}

void rg_pack_best_fit(rg_result_list *bin_offsets, rg_address order, rg_address lengths,
                      int64_t item_count, int64_t capacity)
{
    rg_call *call = bin_offsets->call;
    /* Each distinct length adds at most two ranges, and every range has an item. */
    const int64_t range_bytes =
        (capacity < item_count / 2 ? 2 * (capacity + 1) : item_count) * (int64_t)sizeof(bin_range);
    const rg_address by_length = rg_allocate_integers(call, item_count, item_count);
    rg_address descending;
    rg_sort(call, by_length, &descending,
            (rg_sort_keys){lengths, item_count, 0, ~(u64)0,
                           rg_varying_bits(call, lengths, item_count)});
    packer p = {.capacity = capacity};
    p.heap = rg_get_host_pointer(call, rg_allocate_scratch(call, range_bytes));
    p.stack = rg_get_host_pointer(call, rg_allocate_scratch(call, range_bytes));
    p.bin_item_counts = rg_get_host_pointer(call, rg_allocate_scratch(call, item_count * 8));
    p.item_bins = rg_get_host_integers(call, rg_allocate_integers(call, item_count, item_count));
    if (call->status != RG_OK)
        return;
    const rg_integers sorted_lengths = rg_get_host_integers(call, descending);
    for (int64_t end = 1; end <= item_count; end++) {
        const int64_t length = rg_load_integer(sorted_lengths, end - 1);
        if (end == item_count || rg_load_integer(sorted_lengths, end) != length)
            assign_items(&p, length, end - p.assigned_count);
    }

    int64_t *next_slots = p.bin_item_counts;
    rg_append_result(bin_offsets, 0);
    for (int64_t bin = 0; bin < p.bin_count; bin++) {
        const int64_t start = bin_offsets->last;
        rg_append_result(bin_offsets, start + p.bin_item_counts[bin]);
        next_slots[bin] = start;
    }
    const rg_integers out = rg_get_host_integers(call, order);
    const rg_integers sorted_items = rg_get_host_integers(call, by_length);
    for (int64_t i = 0; out.data && i < item_count; i++)
        rg_store_integer(out, next_slots[rg_load_integer(p.item_bins, i)]++,
                         rg_load_integer(sorted_items, i));
}
