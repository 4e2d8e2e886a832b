/* Indexes a mask in two launches: a work-group for each block, then one for the block ranks. */
#include "cl/gpu/block/mask.h"

RG_INLINE uint pack_id_breaks(rg_integers ids, long first, long length)
{
    const uint count = (uint)rg_clamp(length - first, 0, 32);
    uint word = first == 0 && count > 0;
    for (uint i = first == 0; i < count; i++)
        word |= (uint)rg_is_id_break(ids, first + i) << i;
    return word;
}

/* Each block's count is stored one entry late, where scan_block_counts makes it a rank. */
RG_GPU_KERNEL index_mask(RG_BUFFER(uchar, mask_index), RG_INTEGER_BUFFER(elements),
                         RG_INTEGER_BUFFER(offsets), const rg_mask_index_params params,
                         RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    __local rg_block_mask block;
    RG_BIND(mask_index);
    RG_BIND_INTEGERS(elements);
    RG_BIND_INTEGERS(offsets);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long length = status.is_skipped ? 0 : params.length;
    for (uint i = 0; i < RG_BLOCK_MASK_ITEM_COUNT; i++) {
        const uint w = LOCAL_ID * RG_BLOCK_MASK_ITEM_COUNT + i;
        const long first = (long)GROUP_ID * RG_MASK_BLOCK_LENGTH + 32 * w;
        uint word = params.marks == RG_MARK_ID_BREAKS
                        ? pack_id_breaks(elements, first, length)
                        : rg_pack_mask_word(elements.data, params.element_size, first, length);
        if (offsets.data && first < length) {
            const bool marks_starts = params.marks == RG_MARK_SEQUENCE_STARTS;
            long sequence =
                marks_starts ? rg_lower_bound(offsets, 0, params.sequence_count, first) : 0;
            word = (uint)rg_apply_sequences(word, marks_starts, first, 32, offsets,
                                            params.sequence_count, &sequence);
        }
        block.words[w] = word;
    }
    rg_rank_block_mask(&block, &scratch);

    const rg_mask_index index = rg_open_mask_index(mask_index, params.length, false);
    const long first_word = (long)GROUP_ID * RG_MASK_BLOCK_WORDS;
    const uint word_count =
        (uint)rg_min(rg_count_mask_words(length) - first_word, RG_MASK_BLOCK_WORDS);
    for (uint w = LOCAL_ID; w < (status.is_skipped ? 0 : word_count); w += GROUP_SIZE) {
        index.words[first_word + w] = upsample(block.words[2 * w + 1], block.words[2 * w]);
        index.word_ranks[first_word + w] = (ushort)block.ranks[2 * w];
    }
    if (LOCAL_ID == 0 && !status.is_skipped)
        index.block_ranks[GROUP_ID + 1] = block.ranks[RG_BLOCK_MASK_WORD_COUNT];
    if (status.is_first)
        index.block_ranks[0] = 0;
    rg_end_kernel(&status);
}

/* One work-group, in which each work-item scans consecutive counts in place. Unlike rg_prefix_sum,
 * this takes one launch at any length. */
RG_GPU_KERNEL scan_block_counts(RG_BUFFER(ulong, block_ranks), const rg_mask_index_params params,
                                RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    RG_BIND(block_ranks);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint block_count = status.is_skipped ? 0 : (uint)rg_count_mask_blocks(params.length);
    const uint item_count = (block_count + GROUP_SIZE - 1) / GROUP_SIZE;
    const uint begin = LOCAL_ID * item_count, end = min(begin + item_count, block_count);
    __global ulong *counts = block_ranks + 1;
    ulong sum = 0, total;
    for (uint i = begin; i < end; i += 8) {
        RG_EACH_ITEM (k, 8)
            sum += i + k < end ? counts[i + k] : 0;
    }
    sum = rg_block_scan_64(&scratch, sum, &total);
    for (uint i = begin; i < end; i += 8) {
        uint values[8];
        RG_EACH_ITEM (k, 8)
            values[k] = i + k < end ? (uint)counts[i + k] : 0;
        RG_EACH_ITEM (k, 8) {
            sum += values[k];
            if (i + k < end)
                counts[i + k] = sum;
        }
    }
    rg_end_kernel(&status);
}
