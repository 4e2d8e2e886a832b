/* Indexing a mask. */
#include "cl/common/params/mask_index.h"
#include "cl/cpu/kernel.h"

/* The bits of `count` elements from `first`; with an element_size of 0, of breaks in ids. */
RG_INLINE u64 pack_word(rg_integers elements, i64 first, i64 count, int element_size)
{
    if (element_size == 1 && count == 64) {
        rg_prefetch(elements.data + first + RG_PREFETCH_DISTANCE);
        return rg_pack_nonzero_64(elements.data + first);
    }
    u8 flags[64] = {0};
    if (element_size == 0) {
        flags[0] = count > 0;
        for (i64 i = first == 0; i < count; i++)
            flags[i] = rg_is_id_break(elements, first + i);
    } else {
        for (i64 i = 0; i < count; i++)
            flags[i] = rg_load(elements.data, first + i, element_size) != 0;
    }
    return rg_pack_nonzero_64_private(flags);
}

RG_INLINE void pack_words(GLOBAL u64 *words, i64 begin, i64 end, rg_integers elements, i64 length,
                          int element_size)
{
    for (i64 w = begin; w < end; w++)
        words[w] = pack_word(elements, 64 * w, rg_min(length - 64 * w, 64), element_size);
}

/* Items are blocks. Each block's count is stored one entry late, where a scan makes it a rank. */
typedef rg_mask_index_params index_mask_params;
#define index_mask_buffers(ARRAY, INTEGERS)                                                        \
    ARRAY(u8, mask_index) INTEGERS(elements) INTEGERS(offsets)
RG_PLAIN_CPU_KERNEL(index_mask)
{
    const i64 length = params->length, sequence_count = params->sequence_count;
    const rg_mask_index index = rg_open_mask_index(mask_index, length, false);
    i64 sequence = offsets.data ? rg_lower_bound(offsets, 0, sequence_count,
                                                 task->begin * RG_MASK_BLOCK_LENGTH)
                                : 0;
    if (task->status.is_first)
        index.block_ranks[0] = 0;
    for (i64 block = task->begin; block < task->end; block++) {
        const i64 begin = block * RG_MASK_BLOCK_WORDS;
        const i64 end = rg_min(begin + RG_MASK_BLOCK_WORDS, rg_count_mask_words(length));
        switch (params->marks == RG_MARK_ID_BREAKS ? 0 : params->element_size) {
        case 0: pack_words(index.words, begin, end, elements, length, 0); break;
        case 1: pack_words(index.words, begin, end, elements, length, 1); break;
        case 2: pack_words(index.words, begin, end, elements, length, 2); break;
        case 4: pack_words(index.words, begin, end, elements, length, 4); break;
        default: pack_words(index.words, begin, end, elements, length, 8); break;
        }
        for (i64 w = begin; offsets.data && w < end; w++)
            index.words[w] =
                rg_apply_sequences(index.words[w], params->marks == RG_MARK_SEQUENCE_STARTS, 64 * w,
                                   64, offsets, sequence_count, &sequence);
        i64 count = 0;
        for (i64 w = begin; w < end; w++) {
            index.word_ranks[w] = (u16)count;
            count += rg_popcount(index.words[w]);
        }
        index.block_ranks[block + 1] = count;
    }
}
