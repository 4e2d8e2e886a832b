/* Vector operations on blocks of 64 logits, for cl/cpu/sampling.c. */
#ifndef RG_CL_CPU_TOKEN_BLOCKS_H
#define RG_CL_CPU_TOKEN_BLOCKS_H

#include "cl/common/params/sampling.h"
#include "cl/cpu/kernel.h"

#define BLOCK_LENGTH 64

typedef struct token_row {
    const GLOBAL u8 *logits, *allowed;
    i64 length;
    bool allowed_is_packed;
} token_row;

/* Forbidden tokens, and those past the end of the row, have NaN's key. */
typedef union key_block {
    i32 narrow[BLOCK_LENGTH];
    i64 wide[BLOCK_LENGTH];
} key_block;

RG_INLINE i64 get_key(const key_block *block, i64 i, int dtype)
{
    return dtype == RG_FLOAT64 ? block->wide[i] : block->narrow[i];
}

RG_INLINE void set_key(key_block *block, i64 i, i64 key, int dtype)
{
    if (dtype == RG_FLOAT64)
        block->wide[i] = key;
    else
        block->narrow[i] = (i32)key;
}

/* The tokens from `first`, a multiple of the block length. */
RG_INLINE void load_keys(key_block *restrict block, const token_row *row, i64 first, int dtype)
{
    const GLOBAL u8 *logits = row->logits + first * rg_element_size(dtype), *allowed = row->allowed;
    const i64 count = row->length - first;
    if (count < BLOCK_LENGTH) {
        for (i64 i = 0; i < BLOCK_LENGTH; i++)
            set_key(block, i, rg_get_nan_key(dtype), dtype);
        for (i64 i = 0; i < count; i++) {
            if (rg_is_token_allowed(allowed, row->allowed_is_packed, (u32)(first + i)))
                set_key(block, i, rg_load_score_key(logits, i, dtype), dtype);
        }
        return;
    }
    for (int i = 0; i < BLOCK_LENGTH; i++)
        set_key(block, i, rg_load_score_key(logits, i, dtype), dtype);
    if (!allowed)
        return;
    const u64 bits = row->allowed_is_packed ? rg_load(allowed, first / 32, 4) |
                                                  rg_load(allowed, first / 32 + 1, 4) << 32
                                            : rg_pack_nonzero_64(allowed + first);
    for (int half_begin = 0; half_begin < BLOCK_LENGTH && ~bits; half_begin += 32) {
        const u32 word = (u32)(bits >> half_begin);
        for (int i = 0; i < 32; i++) {
            const i64 key = get_key(block, half_begin + i, dtype);
            set_key(block, half_begin + i, word >> i & 1 ? key : rg_get_nan_key(dtype), dtype);
        }
    }
}

RG_INLINE i64 find_max_key(const key_block *block, i64 initial, int dtype)
{
#define FIND_MAX_KEY                                                                               \
    rg_key_type maximum = (rg_key_type)initial;                                                    \
    for (int i = 0; i < BLOCK_LENGTH; i++) {                                                       \
        const rg_key_type key = (rg_key_type)get_key(block, i, dtype);                             \
        maximum = key > maximum ? key : maximum;                                                   \
    }                                                                                              \
    return maximum;
    RG_WITH_KEY_TYPE(dtype, FIND_MAX_KEY)
}

/* Bit i says whether key i lies in [low, high]. */
RG_INLINE u64 find_keys(const key_block *block, i64 low, i64 high, int dtype)
{
    u8 is_inside[BLOCK_LENGTH];
    for (int i = 0; i < BLOCK_LENGTH; i++) {
        const i64 key = get_key(block, i, dtype);
        is_inside[i] =
            ((int)rg_is_key_above(low, key, dtype) | (int)rg_is_key_above(key, high, dtype)) == 0;
    }
    return rg_pack_nonzero_64_private(is_inside);
}

/* Sets the weight of each token that `sampler` keeps, and -1 for the others. Returns their sum. */
RG_INLINE u64 compute_weights(float *restrict weights, const key_block *block,
                              const rg_sampler *sampler, i64 max_key, int dtype)
{
    const rg_sampler local_sampler = *sampler;
    i32 high_sum = 0, low_sum = 0; /* a weight has 33 bits, so its halves are summed apart */
    RG_FULL_VECTORS
    for (int i = 0; i < BLOCK_LENGTH; i++) {
        const i64 key = get_key(block, i, dtype);
        const float weight =
            rg_compute_token_weight(key, max_key, local_sampler.inverse_temperature, dtype);
        const bool is_kept = rg_is_token_kept(&local_sampler, key, weight, dtype);
        const i32 high = (i32)(weight * 0x1p-16F), low = (i32)(weight - (float)high * 0x1p16F);
        weights[i] = is_kept ? weight : -1;
        high_sum += high & -(i32)is_kept;
        low_sum += low & -(i32)is_kept;
    }
    return ((u64)high_sum << 16) + (u64)low_sum;
}

/* Bit i says whether weight i is at least min_weight. */
RG_INLINE u64 find_weights(const float *weights, float min_weight)
{
    u8 is_heavy[BLOCK_LENGTH];
    for (int i = 0; i < BLOCK_LENGTH; i++)
        is_heavy[i] = weights[i] >= min_weight;
    return rg_pack_nonzero_64_private(is_heavy);
}

#endif
