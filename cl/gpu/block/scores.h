/* Reading scores of type DTYPE with 16-byte loads, and writing their mask. */
#ifndef RG_CL_BLOCK_SCORES_H
#define RG_CL_BLOCK_SCORES_H

#include "cl/common/score_rows.h"
#include "cl/common/tuning.h"
#include "cl/gpu/kernel.h"

#define SCORE_SIZE rg_element_size(DTYPE)
/* Vectors in flight for a kernel that does much for each score: 16 scores at most. */
#define SHORT_VECTOR_COUNT                                                                         \
    (DTYPE == RG_INT8 ? 1                                                                          \
     : DTYPE == RG_INT16 || DTYPE == RG_FLOAT16 || DTYPE == RG_BFLOAT16                            \
         ? 2                                                                                       \
         : RG_GPU_SCORE_VECTOR_COUNT)
#define VECTOR_LENGTH (16 / (uint)SCORE_SIZE)

/* The bits of element `index` of a vector, for a constant index. */
RG_INLINE ulong rg_get_vector_score(uint4 vector, uint index)
{
    const uint byte = index * SCORE_SIZE;
    const uint word = byte < 4 ? vector.x : byte < 8 ? vector.y : byte < 12 ? vector.z : vector.w;
    if (SCORE_SIZE == 8)
        return (ulong)(index == 0 ? vector.y : vector.w) << 32 | word;
    return word >> byte % 4 * 8 & (uint)rg_low_bits(8 * SCORE_SIZE);
}

/* Stores the `length` low bytes of `bytes`, for a constant length of 2, 4 or 8. */
RG_INLINE void rg_store_mask_bytes(__global uchar *mask, ulong bytes, uint length)
{
    if ((size_t)mask % length == 0) {
        rg_store(mask, 0, (int)length, bytes);
    } else {
        RG_EACH_ITEM (i, length)
            mask[i] = (uchar)(bytes >> 8 * i);
    }
}

/* The work-group clears the padding of `row` that lies in [begin, end). */
RG_INLINE void rg_clear_padding(__global uchar *mask, rg_score_row row, long begin, long end)
{
    for (long i = begin + LOCAL_ID; i < min(row.begin, end); i += GROUP_SIZE)
        mask[i] = 0;
    for (long i = max(row.end, begin) + LOCAL_ID; i < end; i += GROUP_SIZE)
        mask[i] = 0;
}

/* Defines a function with which a work-group calls `bool VISIT(Context *, uint index, ulong bits)`
 * for each of `count` scores, and stores the results in `mask` unless that is null. Scores need no
 * alignment: those before the first whole vector and after the last are loaded singly. */
#define RG_DEFINE_SCORE_LOOP(name, Context, VISIT, vector_count)                                   \
    RG_INLINE void name(Context *context, __global uchar *mask, __global const uchar *scores,      \
                        uint count)                                                                \
    {                                                                                              \
        const uint head = min((uint)(-(size_t)scores % 16) / SCORE_SIZE, count);                   \
        const uint total = (count - head) / VECTOR_LENGTH;                                         \
        __global const uint4 *vectors = (__global const uint4 *)(scores + head * SCORE_SIZE);      \
        const bool has_mask = SCORE_SIZE > 1 && mask;                                              \
        for (uint first = LOCAL_ID; first < total; first += GROUP_SIZE * (vector_count)) {         \
            uint4 values[vector_count];                                                            \
            RG_EACH_ITEM (k, vector_count)                                                         \
                values[k] = vectors[min(first + k * GROUP_SIZE, total - 1)];                       \
            RG_EACH_ITEM (k, vector_count) {                                                       \
                const uint index = head + (first + k * GROUP_SIZE) * VECTOR_LENGTH;                \
                if (first + k * GROUP_SIZE < total) {                                              \
                    ulong bytes = 0;                                                               \
                    RG_EACH_ITEM (i, VECTOR_LENGTH)                                                \
                        bytes |=                                                                   \
                            (ulong)VISIT(context, index + i, rg_get_vector_score(values[k], i))    \
                            << i % 8 * 8;                                                          \
                    if (has_mask)                                                                  \
                        rg_store_mask_bytes(mask + index, bytes, VECTOR_LENGTH);                   \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
        for (uint i = LOCAL_ID; i < count - total * VECTOR_LENGTH; i += GROUP_SIZE) {              \
            const uint index = i < head ? i : i + total * VECTOR_LENGTH;                           \
            const bool is_selected = VISIT(context, index, rg_load(scores, index, SCORE_SIZE));    \
            if (has_mask)                                                                          \
                mask[index] = is_selected;                                                         \
        }                                                                                          \
    }

#endif
