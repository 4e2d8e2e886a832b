/* One pass of the radix sort, with a work-group for each tile; and a sort of few keys. */
#include "cl/common/params/radix_sort.h"
#include "cl/common/tuning.h"
#include "cl/gpu/block/scan.h"

#define ITEM_COUNT RG_GPU_SORT_ITEM_COUNT
#define TILE_LENGTH (ITEM_COUNT * GROUP_SIZE)
#define DIGIT_COUNT (1 << RG_GPU_SORT_DIGIT_BITS(GROUP_SIZE))
#define DIGITS_PER_ITEM (DIGIT_COUNT / GROUP_SIZE)

/* Counts that are to be scanned are [digit][tile_count + 1], and the others [tile][digit]. */
RG_INLINE long get_count_index(const rg_sort_params *params, uint digit, long tile)
{
    return params->is_scanned ? digit * (params->tile_count + 1) + tile
                              : tile * DIGIT_COUNT + digit;
}

RG_INLINE uint get_tile_length(const rg_sort_params *params, const rg_kernel_status *status)
{
    return status->is_skipped
               ? 0
               : (uint)rg_min(params->key_count - (long)GROUP_ID * TILE_LENGTH, TILE_LENGTH);
}

/* The digit of key i of the tile; past its end, the largest digit. */
RG_INLINE uint load_digit(const rg_sort_params *params, rg_integers keys, uint i, uint tile_length)
{
    return i < tile_length ? (uint)rg_get_sort_digit(
                                 params, rg_load_integer(keys, (long)GROUP_ID * TILE_LENGTH + i))
                           : DIGIT_COUNT - 1;
}

RG_GPU_KERNEL count_digits(RG_INTEGER_BUFFER(counts), RG_INTEGER_BUFFER(keys),
                           const rg_sort_params params, RG_STATUS_PARAMETERS)
{
    __local uint histogram[DIGIT_COUNT];
    RG_BIND_INTEGERS(counts);
    RG_BIND_INTEGERS(keys);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint tile_length = get_tile_length(&params, &status);
    uint digits[ITEM_COUNT];
    RG_EACH_SORT_ITEM (k, ITEM_COUNT)
        digits[k] = load_digit(&params, keys, k * GROUP_SIZE + LOCAL_ID, tile_length);
    for (uint digit = LOCAL_ID; digit < DIGIT_COUNT; digit += GROUP_SIZE)
        histogram[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    RG_EACH_SORT_ITEM (k, ITEM_COUNT) {
        if (k * GROUP_SIZE + LOCAL_ID < tile_length)
            atomic_inc(&histogram[digits[k]]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = LOCAL_ID; digit < (tile_length ? DIGIT_COUNT : 0); digit += GROUP_SIZE)
        rg_store_integer(counts, get_count_index(&params, digit, GROUP_ID), histogram[digit]);
}

/* A work-group for each digit replaces its counts by their exclusive sums, and appends the total.
 */
RG_GPU_KERNEL scan_digit_counts(RG_INTEGER_BUFFER(counts), const rg_sort_params params,
                                RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    RG_BIND_INTEGERS(counts);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint tile_count = status.is_skipped ? 0 : (uint)params.tile_count;
    const uint item_count = (tile_count + GROUP_SIZE - 1) / GROUP_SIZE;
    const uint begin = LOCAL_ID * item_count, end = min(begin + item_count, tile_count);
    const long row = get_count_index(&params, GROUP_ID, 0);
    ulong sum = 0, total;
    for (uint i = begin; i < end; i++)
        sum += rg_load_integer(counts, row + i);
    sum = rg_block_scan_64(&scratch, sum, &total);
    for (uint i = begin; i < end; i++) {
        const long count = rg_load_integer(counts, row + i);
        rg_store_integer(counts, row + i, (long)sum);
        sum += count;
    }
    if (LOCAL_ID == 0 && !status.is_skipped)
        rg_store_integer(counts, row + tile_count, (long)total);
    rg_end_kernel(&status);
}

/* An entry is a key's digit in the high half, and its index in the tile in the low half. */
typedef struct tile_storage {
    uint entries[TILE_LENGTH];
    ushort counters[16 * GROUP_SIZE]; /* [nibble][work-item] */
    long digit_bases[DIGIT_COUNT];
    rg_block_scratch scratch;
} tile_storage;

/* Stably sorts the entries by the 4 bits from `shift`. A work-item counts its consecutive entries
 * in the nibbles of one integer, and a scan of all counters gives their slots. */
RG_INLINE void sort_by_nibble(__local tile_storage *storage, uint shift)
{
    uint entries[ITEM_COUNT], earlier_counts[ITEM_COUNT];
    ulong counts = 0;
    RG_EACH_SORT_ITEM (k, ITEM_COUNT) {
        entries[k] = storage->entries[LOCAL_ID * ITEM_COUNT + k];
        const uint bit = (entries[k] >> shift & 15) * 4;
        earlier_counts[k] = (uint)(counts >> bit) & 15;
        counts += 1UL << bit;
    }
    RG_EACH_SORT_ITEM (nibble, 16)
        storage->counters[nibble * GROUP_SIZE + LOCAL_ID] = (ushort)(counts >> 4 * nibble & 15);
    barrier(CLK_LOCAL_MEM_FENCE);
    __local ushort *counters = storage->counters + 16 * LOCAL_ID;
    uint sum = 0, total;
    counts = 0;
    RG_EACH_SORT_ITEM (i, 16) {
        sum += counters[i];
        counts |= (ulong)counters[i] << 4 * i;
    }
    sum = rg_block_scan(&storage->scratch, sum, &total);
    RG_EACH_SORT_ITEM (i, 16) {
        counters[i] = (ushort)sum;
        sum += (uint)(counts >> 4 * i) & 15;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    RG_EACH_SORT_ITEM (k, ITEM_COUNT) {
        const uint slot = storage->counters[(entries[k] >> shift & 15) * GROUP_SIZE + LOCAL_ID];
        storage->entries[slot + earlier_counts[k]] = entries[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Sets each digit's base to the output index of this tile's first key with that digit. */
RG_INLINE void find_digit_bases(__local tile_storage *storage, const rg_sort_params *params,
                                rg_integers counts, bool is_skipped)
{
    const uint item_count = max(DIGITS_PER_ITEM, 1);
    const uint begin = LOCAL_ID * item_count;
    const uint end = is_skipped ? 0 : min(begin + item_count, (uint)DIGIT_COUNT);
    ulong sum = 0, total;
    for (uint digit = begin; digit < end; digit++) {
        long before = 0, all = 0;
        if (params->is_scanned) {
            before = rg_load_integer(counts, get_count_index(params, digit, GROUP_ID));
            all = rg_load_integer(counts, get_count_index(params, digit, params->tile_count));
        } else {
            __global const uint *column = (__global const uint *)counts.data + digit;
            const uint tile_count = (uint)params->tile_count;
            for (uint tile = 0; tile < tile_count; tile += 8) {
                RG_EACH_SORT_ITEM (k, 8) {
                    const uint count = tile + k < tile_count ? column[(tile + k) * DIGIT_COUNT] : 0;
                    before += tile + k < GROUP_ID ? count : 0;
                    all += count;
                }
            }
        }
        storage->digit_bases[digit] = (long)sum + before;
        sum += all;
    }
    sum = rg_block_scan_64(&storage->scratch, sum, &total);
    for (uint digit = begin; digit < end; digit++)
        storage->digit_bases[digit] += sum;
}

/* Sorts the tile in local memory first, so that neighbouring work-items store to neighbouring
 * addresses. `new_keys` is optional, and an absent `order` is 0, 1, 2... */
RG_GPU_KERNEL move_by_digit(RG_INTEGER_BUFFER(new_order), RG_INTEGER_BUFFER(new_keys),
                            RG_INTEGER_BUFFER(order), RG_INTEGER_BUFFER(keys),
                            RG_INTEGER_BUFFER(counts), const rg_sort_params params,
                            RG_STATUS_PARAMETERS)
{
    __local tile_storage storage;
    RG_BIND_INTEGERS(new_order);
    RG_BIND_INTEGERS(new_keys);
    RG_BIND_INTEGERS(order);
    RG_BIND_INTEGERS(keys);
    RG_BIND_INTEGERS(counts);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint tile_length = get_tile_length(&params, &status);
    RG_EACH_SORT_ITEM (k, ITEM_COUNT) {
        const uint i = k * GROUP_SIZE + LOCAL_ID;
        storage.entries[i] = load_digit(&params, keys, i, tile_length) << 16 | i;
    }
    /* Its barriers also order the stores above. */
    find_digit_bases(&storage, &params, counts, status.is_skipped);
    sort_by_nibble(&storage, 16);
#if DIGIT_COUNT > 16
    sort_by_nibble(&storage, 20);
#endif
    RG_EACH_SORT_ITEM (k, ITEM_COUNT) {
        const uint i = k * GROUP_SIZE + LOCAL_ID, digit = storage.entries[i] >> 16;
        if (i < tile_length && i > 0 && storage.entries[i - 1] >> 16 != digit)
            storage.digit_bases[digit] -= i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    long sources[ITEM_COUNT], moved_keys[ITEM_COUNT];
    RG_EACH_SORT_ITEM (k, ITEM_COUNT) {
        const uint i = k * GROUP_SIZE + LOCAL_ID;
        const long source = (long)GROUP_ID * TILE_LENGTH + (storage.entries[i] & 0xffff);
        moved_keys[k] = i < tile_length && new_keys.data ? rg_load_integer(keys, source) : 0;
        sources[k] = i < tile_length && order.data ? rg_load_integer(order, source) : source;
    }
    RG_EACH_SORT_ITEM (k, ITEM_COUNT) {
        const uint i = k * GROUP_SIZE + LOCAL_ID;
        if (i < tile_length) {
            const long slot = storage.digit_bases[storage.entries[i] >> 16] + i;
            rg_store_integer(new_order, slot, sources[k]);
            if (new_keys.data)
                rg_store_integer(new_keys, slot, moved_keys[k]);
        }
    }
}

/* The whole sort, with all bits as one digit: a work-item counts the keys that precede its own. */
RG_GPU_KERNEL sort_few_keys(RG_INTEGER_BUFFER(new_order), RG_INTEGER_BUFFER(new_keys),
                            RG_INTEGER_BUFFER(keys), const rg_sort_params params,
                            RG_STATUS_PARAMETERS)
{
    __local ulong digits[RG_GPU_SORT_FEW_ITEM_COUNT * GROUP_SIZE];
    RG_BIND_INTEGERS(new_order);
    RG_BIND_INTEGERS(new_keys);
    RG_BIND_INTEGERS(keys);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint count = status.is_skipped ? 0 : (uint)params.key_count,
               index = (uint)get_global_id(0);
    for (uint i = LOCAL_ID; i < count; i += GROUP_SIZE)
        digits[i] = rg_get_sort_digit(&params, rg_load_integer(keys, i));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (index < count) {
        const ulong digit = digits[index];
        uint rank = 0;
        for (uint i = 0; i < count; i++)
            rank += (digits[i] < digit) | ((digits[i] == digit) & (i < index));
        rg_store_integer(new_order, rank, index);
        if (new_keys.data)
            rg_store_integer(new_keys, rank, rg_load_integer(keys, index));
    }
}
