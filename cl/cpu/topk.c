/* The k best elements of each row, in order. Items are rows. A heap holds the best so far, and
 * vectors skip the elements that cannot enter it. */
#include "cl/common/params/radix_select.h"
#include "cl/cpu/score_rows.h"

/* A key of up to 32 bits shares `order` with its inverted column, so one comparison decides. */
typedef struct heap_entry {
    i64 order, column;
} heap_entry;

RG_INLINE heap_entry make_entry(i64 key, i64 column, int dtype)
{
    const heap_entry entry = {
        rg_element_size(dtype) == 8 ? key : (i64)((u64)key << 32 | (u32)~column), column};
    return entry;
}

RG_INLINE bool is_worse(heap_entry a, heap_entry b, int dtype)
{
    return (a.order < b.order) |
           ((rg_element_size(dtype) == 8) & (a.order == b.order) & (a.column > b.column));
}

/* Stores `entry` at `index` or above it. The root is the worst entry. */
RG_INLINE void sift_up(GLOBAL heap_entry *heap, i64 index, heap_entry entry, int dtype)
{
    for (; index > 0 && is_worse(entry, heap[(index - 1) / 2], dtype); index = (index - 1) / 2)
        heap[index] = heap[(index - 1) / 2];
    heap[index] = entry;
}

/* Descends to a leaf first, which takes no unpredictable branch. */
RG_INLINE void replace_root(GLOBAL heap_entry *heap, i64 count, heap_entry entry, int dtype)
{
    i64 index = 0;
    for (i64 child = 1; child < count; child = 2 * index + 1) {
        child += is_worse(heap[rg_min(child + 1, count - 1)], heap[child], dtype);
        heap[index] = heap[child];
        index = child;
    }
    sift_up(heap, index, entry, dtype);
}

RG_INLINE i64 load_key(const GLOBAL u8 *scores, i64 column, u64 flip_bits, int dtype)
{
    return rg_make_score_key(rg_load(scores, column, rg_element_size(dtype)) ^ flip_bits, dtype);
}

/* Writes the best k > 0 elements to `heap` in order, and returns their number. */
RG_INLINE i64 select_by_heap(GLOBAL heap_entry *heap, const GLOBAL u8 *scores, i64 length, i64 k,
                             u64 flip_bits, int dtype)
{
    i64 count = 0, column = 0;
    for (; column < length && count < k; column++) {
        const i64 key = load_key(scores, column, flip_bits, dtype);
        if (key >= rg_get_min_key(dtype))
            sift_up(heap, count++, make_entry(key, column, dtype), dtype);
    }
    for (; column < length; column += 64) {
        u64 word = rg_low_bits(length - column);
        if (length - column >= 64) {
            const i64 worst_key = rg_element_size(dtype) == 8 ? heap[0].order : heap[0].order >> 32;
            u8 is_better[64];
            for (int i = 0; i < 64; i++)
                is_better[i] = rg_is_key_above(load_key(scores, column + i, flip_bits, dtype),
                                               worst_key, dtype);
            word = rg_pack_nonzero_64_private(is_better);
        }
        for (; word; word &= word - 1) {
            const i64 i = column + rg_trailing_zeros(word);
            const heap_entry entry = make_entry(load_key(scores, i, flip_bits, dtype), i, dtype);
            if (is_worse(heap[0], entry, dtype))
                replace_root(heap, count, entry, dtype);
        }
    }
    for (i64 last = count - 1; last > 0; last--) {
        const heap_entry worst = heap[0];
        replace_root(heap, last, heap[last], dtype);
        heap[last] = worst;
    }
    return count;
}

/* The same for a float row of up to RG_MAX_RANKED_LENGTH; it writes only the columns. */
RG_INLINE i64 select_by_ranking(GLOBAL heap_entry *entries, const GLOBAL u8 *scores, i32 length,
                                i64 k, u64 flip_bits, int dtype)
{
    i32 valid_count = 0;
    u8 sorted[RG_MAX_RANKED_LENGTH] = {0};
#define RANK_ROW(capacity)                                                                         \
    rg_key_type keys[capacity] = {0};                                                              \
    rg_key_type ranks[capacity] = {0};                                                             \
    for (i32 i = 0; i < length; i++) {                                                             \
        keys[i] = (rg_key_type)load_key(scores, i, flip_bits, dtype);                              \
        valid_count += keys[i] != (rg_key_type)rg_get_nan_key(dtype);                              \
    }                                                                                              \
    RG_RANK_KEYS(keys, ranks, length, capacity, 1)                                                 \
    for (i32 i = 0; i < length; i++)                                                               \
        sorted[ranks[i]] = (u8)i;
    if (length <= RG_MAX_RANKED_LENGTH / 4) {
        RG_WITH_KEY_TYPE(dtype, RANK_ROW(RG_MAX_RANKED_LENGTH / 4))
    } else {
        RG_WITH_KEY_TYPE(dtype, RANK_ROW(RG_MAX_RANKED_LENGTH))
    }
    const i64 count = rg_min(valid_count, k);
    for (i64 i = 0; i < count; i++)
        entries[i].column = sorted[i];
    return count;
}

/* Each task has min(k, width) entries of `heaps`. */
typedef rg_radix_select_params select_sorted_params;
#define select_sorted_buffers(ARRAY, INTEGERS)                                                     \
    ARRAY(u8, values)                                                                              \
    INTEGERS(indices) ARRAY(heap_entry, heaps) ARRAY(const u8, scores) INTEGERS(bounds)
RG_CPU_KERNEL(select_sorted, DTYPE, RG_SELECT_TYPES)
{
    const rg_score_rows rows = params->rows;
    const i64 k = params->selection.k;
    const u64 flip_bits = params->flip_bits;
    GLOBAL heap_entry *heap = heaps + task->index * rg_min(k, rows.width);
    for (i64 row_index = task->begin; row_index < task->end; row_index++) {
        const rg_score_row row = rg_get_score_row(&rows, bounds, row_index);
        const GLOBAL u8 *row_scores =
            rg_get_row_scores(scores, row, DTYPE) + row.begin * rg_element_size(DTYPE);
        const i64 length = row.end - row.begin;
        const i64 count =
            rg_is_float(DTYPE) && length <= RG_MAX_RANKED_LENGTH && k > 1
                ? select_by_ranking(heap, row_scores, (i32)length, k, flip_bits, DTYPE)
                : select_by_heap(heap, row_scores, length, k, flip_bits, DTYPE);
        for (i64 i = 0; i < k; i++)
            rg_store_topk_entry(values, indices, row_index * k + i, row_scores,
                                i < count ? heap[i].column : -1, flip_bits, DTYPE);
    }
}
