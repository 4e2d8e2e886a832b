/* Indexes one block of a mask in local memory. */
#ifndef RG_CL_BLOCK_MASK_H
#define RG_CL_BLOCK_MASK_H

#include "cl/common/params/mask_index.h"
#include "cl/gpu/block/scan.h"

#define RG_BLOCK_MASK_WORD_COUNT (RG_MASK_BLOCK_LENGTH / 32)
#define RG_BLOCK_MASK_ITEM_COUNT (RG_BLOCK_MASK_WORD_COUNT / GROUP_SIZE)

/* The last word is zero, and its rank is the block's total. */
typedef struct rg_block_mask {
    uint words[RG_BLOCK_MASK_WORD_COUNT + 1];
    uint ranks[RG_BLOCK_MASK_WORD_COUNT + 1];
} rg_block_mask;

/* Bit i is set if byte i is not zero. */
RG_INLINE uint rg_pack_mask_bytes(uint4 bytes)
{
    const uint4 high_bits = (((bytes & 0x7f7f7f7fU) + 0x7f7f7f7fU) | bytes) & 0x80808080U;
    const uint4 nibbles = high_bits * 0x00204081U >> 28;
    return nibbles.x | nibbles.y << 4 | nibbles.z << 8 | nibbles.w << 12;
}

/* The bits of the 32 elements from `first`, of which those from `length` on are false. */
RG_INLINE uint rg_pack_mask_word(__global const uchar *elements, int element_size, long first,
                                 long length)
{
    const uint count = (uint)rg_clamp(length - first, 0, 32);
    if (element_size == 1 && count == 32 && (size_t)elements % 16 == 0) {
        __global const uint4 *vectors = (__global const uint4 *)(elements + first);
        return rg_pack_mask_bytes(vectors[0]) | rg_pack_mask_bytes(vectors[1]) << 16;
    }
    uint word = 0;
    for (uint i = 0; i < count; i += 4) {
        RG_EACH_ITEM (k, 4)
            word |= (uint)(rg_load(elements, first + min(i + k, count - 1), element_size) != 0)
                    << min(i + k, count - 1);
    }
    return word;
}

/* Computes the ranks, after each work-item has stored the RG_BLOCK_MASK_ITEM_COUNT words from
 * LOCAL_ID * RG_BLOCK_MASK_ITEM_COUNT. Ends with a barrier. */
RG_INLINE void rg_rank_block_mask(__local rg_block_mask *mask, __local rg_block_scratch *scratch)
{
    const uint first = LOCAL_ID * RG_BLOCK_MASK_ITEM_COUNT;
    uint count = 0, total;
    for (uint i = 0; i < RG_BLOCK_MASK_ITEM_COUNT; i++)
        count += popcount(mask->words[first + i]);
    uint rank = rg_block_scan(scratch, count, &total);
    for (uint i = 0; i < RG_BLOCK_MASK_ITEM_COUNT; i++) {
        mask->ranks[first + i] = rank;
        rank += popcount(mask->words[first + i]);
    }
    if (LOCAL_ID == 0) {
        mask->words[RG_BLOCK_MASK_WORD_COUNT] = 0;
        mask->ranks[RG_BLOCK_MASK_WORD_COUNT] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* As rg_get_rank and rg_find_selected. */
RG_INLINE uint rg_get_block_mask_rank(__local const rg_block_mask *mask, uint position)
{
    return mask->ranks[position / 32] +
           popcount(mask->words[position / 32] & ((1U << position % 32) - 1));
}

RG_INLINE uint rg_find_in_block_mask(__local const rg_block_mask *mask, uint rank)
{
    uint word = 0;
    for (uint step = RG_BLOCK_MASK_WORD_COUNT / 2; step > 0; step /= 2)
        word += mask->ranks[word + step] <= rank ? step : 0;
    return 32 * word + rg_find_set_bit(mask->words[word], rank - mask->ranks[word]);
}

#endif
