/* The index of a mask: its bits, and the rank of every element, which is the number of true
 * elements before it. The format is the same for every device, kind of kernel and work-group size,
 * because a mask state that one of them wrote may be read by any other.
 *
 * The element after the last is stored as false, so that its rank is the total. */
#ifndef RG_CL_MASK_INDEX_H
#define RG_CL_MASK_INDEX_H

#include "cl/common/integers.h"

#define RG_MASK_BLOCK_LENGTH 8192
#define RG_MASK_BLOCK_WORDS (RG_MASK_BLOCK_LENGTH / 64)

/* Before a short loop, whose unrolled form would double the registers of a GPU kernel. */
#if RG_GPU_PROGRAM
#define RG_KEEP_ROLLED _Pragma("unroll 1")
#else
#define RG_KEEP_ROLLED
#endif

typedef struct rg_mask_index {
    GLOBAL i64 *block_ranks; /* of each block's first element, followed by the total */
    GLOBAL u64 *words;
    GLOBAL u16 *word_ranks; /* of each word's first element, within its block */
    i64 length;
    bool invert; /* the functions below treat false elements as selected */
} rg_mask_index;

RG_INLINE i64 rg_count_mask_words(i64 length)
{
    return (length >> 6) + 1;
}

RG_INLINE i64 rg_count_mask_blocks(i64 length)
{
    return (i64)((u64)length / RG_MASK_BLOCK_LENGTH) + 1;
}

RG_INLINE i64 rg_get_mask_index_bytes(i64 length)
{
    return 8 * (rg_count_mask_blocks(length) + 1) + 10 * rg_count_mask_words(length);
}

RG_INLINE rg_mask_index rg_open_mask_index(GLOBAL u8 *data, i64 length, bool invert)
{
    rg_mask_index index;
    index.block_ranks = (GLOBAL i64 *)data;
    index.words = (GLOBAL u64 *)(index.block_ranks + rg_count_mask_blocks(length) + 1);
    index.word_ranks = (GLOBAL u16 *)(index.words + rg_count_mask_words(length));
    index.length = length;
    index.invert = invert;
    return index;
}

/* With `invert`, the bits past the mask's length are set. */
RG_INLINE u64 rg_load_mask_word(const rg_mask_index *index, i64 word_index)
{
    return index->invert ? ~index->words[word_index] : index->words[word_index];
}

RG_INLINE u32 rg_get_word_rank(const rg_mask_index *index, i64 word_index)
{
    const u32 rank = index->word_ranks[word_index];
    return index->invert ? (u32)word_index % RG_MASK_BLOCK_WORDS * 64 - rank : rank;
}

RG_INLINE i64 rg_get_block_rank(const rg_mask_index *index, i64 block)
{
    const i64 rank = index->block_ranks[block];
    return index->invert ? block * RG_MASK_BLOCK_LENGTH - rank : rank;
}

/* The number of selected elements before `position`, which is from 0 to the length. */
RG_INLINE i64 rg_get_rank(const rg_mask_index *index, i64 position)
{
    return rg_get_block_rank(index, (i64)((u64)position / RG_MASK_BLOCK_LENGTH)) +
           rg_get_word_rank(index, position >> 6) +
           rg_popcount(rg_load_mask_word(index, position >> 6) & rg_low_bits(position & 63));
}

RG_INLINE i64 rg_count_selected(const rg_mask_index *index)
{
    const i64 true_count = index->block_ranks[rg_count_mask_blocks(index->length)];
    return index->invert ? index->length - true_count : true_count;
}

/* The position of the set bit that has `rank` set bits below it. */
RG_INLINE u32 rg_find_set_bit(u64 word, u32 rank)
{
    u32 position = 0;
    for (u32 step = 32; step > 0; step /= 2) {
        const u32 count = (u32)rg_popcount((u32)(word >> position) & (~0U >> (32 - step)));
        position += rank >= count ? step : 0;
        rank -= rank >= count ? count : 0;
    }
    return position;
}

/* The position of the selected element of this rank, which is below the total. */
RG_INLINE i64 rg_find_selected(const rg_mask_index *index, i64 rank)
{
    i64 block = 0;
    RG_KEEP_ROLLED
    for (i64 count = rg_count_mask_blocks(index->length); count > 1; count -= count >> 1)
        block += rg_get_block_rank(index, block + (count >> 1)) <= rank ? count >> 1 : 0;
    const u32 rank_in_block = (u32)(rank - rg_get_block_rank(index, block));
    const i64 first_word = block * RG_MASK_BLOCK_WORDS;
    u32 word = 0,
        count = (u32)rg_min(rg_count_mask_words(index->length) - first_word, RG_MASK_BLOCK_WORDS);
    RG_KEEP_ROLLED
    for (; count > 1; count -= count / 2)
        word +=
            rg_get_word_rank(index, first_word + word + count / 2) <= rank_in_block ? count / 2 : 0;
    const i64 word_index = first_word + word;
    return 64 * word_index + rg_find_set_bit(rg_load_mask_word(index, word_index),
                                             rank_in_block - rg_get_word_rank(index, word_index));
}

#endif
