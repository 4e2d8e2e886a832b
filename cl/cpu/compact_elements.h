/* Compaction of rows that are one element. Items are elements of the mask, and tasks start at
 * multiples of 64. */
#ifndef RG_CL_CPU_COMPACT_ELEMENTS_H
#define RG_CL_CPU_COMPACT_ELEMENTS_H

#include "cl/common/numeric.h"
#include "cl/common/params/compact.h"
#include "cl/common/tuning.h"
#include "cl/cpu/kernel.h"

/* What a kernel does to each element. All three fields are compile-time constants. */
typedef struct rg_element_move {
    int mode; /* RG_COMPACT_PUT for RG_COMPACT_EXPAND too */
    int size;
    int dtype; /* for RG_COMPACT_ADD */
} rg_element_move;

RG_INLINE bool rg_writes_packed(rg_element_move move)
{
    return move.mode == RG_COMPACT_GET || move.mode == RG_COMPACT_POSITIONS;
}

/* Between `*packed` and unpacked element `position`, of elements that are `stride` bytes apart. */
RG_INLINE void rg_move_element(rg_element_move move, GLOBAL u8 *packed, GLOBAL u8 *unpacked,
                               i64 position, i64 stride)
{
    if (move.mode == RG_COMPACT_POSITIONS) {
        rg_store(packed, 0, move.size, (u64)position);
        return;
    }
    GLOBAL u8 *element = unpacked + position * stride;
    if (move.mode == RG_COMPACT_GET)
        rg_store(packed, 0, move.size, rg_load(element, 0, move.size));
    else if (move.mode == RG_COMPACT_PUT)
        rg_store(element, 0, move.size, rg_load(packed, 0, move.size));
    else
        rg_store(element, 0, move.size,
                 rg_add(rg_load(element, 0, move.size), rg_load(packed, 0, move.size), move.dtype));
}

/* Without AVX-512's masked stores, a vector overwrites up to this many later packed elements. */
#define RG_OVERRUN_LENGTH (RG_VECTOR_BYTES == 64 ? 0 : 8)

#ifdef RG_MIN_COMPRESS_SIZE
/* Moves the selected elements among 64 contiguous ones, a vector at a time. */
RG_INLINE void rg_move_vectors(rg_element_move move, GLOBAL u8 *packed, GLOBAL u8 *unpacked,
                               i64 first, u64 word)
{
    const i64 iota_64[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const i32 iota_32[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const int size = move.size, lane_count = RG_VECTOR_BYTES / size;
    RG_UNROLLED
    for (int bit = 0; bit < 64; bit += lane_count) {
        const u64 bits = word >> bit & rg_low_bits(lane_count);
        const i64 bytes = rg_popcount(bits) * (i64)size, i = first + bit;
#if RG_VECTOR_BYTES == 64
        if (move.mode == RG_COMPACT_PUT) {
            rg_store_masked(unpacked + i * size,
                            rg_expand(rg_load_partial(packed, bytes), rg_splat(0), bits, size),
                            bits, size);
            packed += bytes;
            continue;
        }
#endif
        const rg_simd values = move.mode == RG_COMPACT_GET
                                   ? (rg_simd)RG_VECTOR_AT(unpacked + i * size)
                               : size == 8 ? (rg_simd)RG_VECTOR_AT(iota_64) + i
                                           : (rg_simd)((rg_simd_i32)RG_VECTOR_AT(iota_32) + (int)i);
#if RG_VECTOR_BYTES == 64
        rg_store_partial(packed, rg_compress(values, rg_splat(0), bits, size), bytes);
#else
        RG_VECTOR_AT(packed) = rg_compress(values, values, bits, size);
#endif
        packed += bytes;
    }
}
#endif

/* The bits of word `w` for the selected elements in [begin, end). */
RG_INLINE u64 rg_load_word_in_range(const rg_mask_index *index, i64 w, i64 begin, i64 end)
{
    const u64 word = rg_load_mask_word(index, w);
    if (__builtin_expect(begin <= 64 * w && 64 * w + 64 <= end, 1))
        return word;
    return word & rg_low_bits(end - 64 * w) & ~rg_low_bits(rg_max(begin - 64 * w, 0));
}

/* Positions are listed before they are used, so that no mispredicted branch separates the cache
 * misses. A list is full at RG_LIST_LENGTH, which one more word can exceed. */
#define RG_LIST_LENGTH 192
typedef i64 rg_position_list[RG_LIST_LENGTH + 64 + 4];

/* Appends the positions of the set bits of word `w`, four at a time, and returns the new count. */
RG_INLINE i64 rg_append_positions(rg_position_list list, i64 count, u64 word, i64 w)
{
    const i64 end = count + rg_popcount(word);
    do {
        RG_UNROLLED
        for (int i = 0; i < 4; i++, word &= word - 1)
            list[count + i] = 64 * w + rg_trailing_zeros(word | (u64)1 << 63);
        count += 4;
    } while (count < end);
    return end;
}

/* The address at which to read or write the `count` elements from `packed`. */
RG_INLINE GLOBAL u8 *rg_access_packed(const rg_task *task, rg_element_move move, GLOBAL u8 *packed,
                                      i64 count)
{
    return rg_writes_packed(move) ? rg_reserve_output(task, packed, count * move.size) : packed;
}

/* Moves the selected elements of word `w`. With `allows_vectors`, the task owns all 64 elements and
 * any overrun. */
RG_INLINE void rg_move_word(rg_element_move move, GLOBAL u8 *packed, i64 packed_stride,
                            GLOBAL u8 *unpacked, i64 stride, i64 w, u64 word,
                            bool allows_vectors RG_UNUSED)
{
    if (stride == move.size && packed_stride == move.size) {
        RG_UNROLLED
        for (int line = 0; line < move.size; line++) {
            if (move.mode != RG_COMPACT_POSITIONS)
                rg_prefetch(unpacked + (w * move.size + line) * RG_CACHE_LINE +
                            RG_PREFETCH_DISTANCE);
            if (!rg_writes_packed(move))
                rg_prefetch(packed + line * RG_CACHE_LINE + RG_PREFETCH_DISTANCE);
        }
#ifdef RG_MIN_COMPRESS_SIZE
        if ((rg_writes_packed(move) || (move.mode == RG_COMPACT_PUT && RG_VECTOR_BYTES == 64)) &&
            move.size >= RG_MIN_COMPRESS_SIZE && allows_vectors) {
            rg_move_vectors(move, packed, unpacked, 64 * w, word);
            return;
        }
#endif
        if (word == ~(u64)0) {
            for (i64 i = 0; i < 64; i++)
                rg_move_element(move, packed + i * move.size, unpacked, 64 * w + i, move.size);
            return;
        }
        for (; word; word &= word - 1, packed += move.size)
            rg_move_element(move, packed, unpacked, 64 * w + rg_trailing_zeros(word), move.size);
        return;
    }
    for (; word; word &= word - 1, packed += packed_stride)
        rg_move_element(move, packed, unpacked, 64 * w + rg_trailing_zeros(word), stride);
}

/* Moves the selected elements in [begin, end), where element i is at unpacked + i * stride. */
RG_INLINE void rg_move_range(const rg_compact_params *params, const rg_task *task,
                             rg_element_move move, GLOBAL u8 *packed, GLOBAL u8 *unpacked,
                             rg_mask_index index, i64 begin, i64 end)
{
    const i64 stride = move.mode == RG_COMPACT_POSITIONS ? move.size : params->unpacked_stride;
    const i64 packed_stride =
        !rg_writes_packed(move) && params->rule == RG_ROWS_BROADCAST ? 0 : move.size;
    const bool fills = move.mode == RG_COMPACT_PUT && params->mode == RG_COMPACT_EXPAND;
    const u64 pattern = params->pattern;
    const i64 end_rank = rg_get_rank(&index, end);
    i64 rank = rg_get_rank(&index, begin), w = begin / 64;
    const bool is_sparse = !fills && RG_CPU_COMPACT_SPARSE_RATIO * (end_rank - rank) < end - begin;
    while (is_sparse && rank < end_rank) {
        rg_position_list list;
        i64 count = 0;
        for (; rank + count < end_rank && count < RG_LIST_LENGTH; w++)
            count =
                rg_append_positions(list, count, rg_load_word_in_range(&index, w, begin, end), w);
        GLOBAL u8 *elements = rg_access_packed(task, move, packed + rank * packed_stride, count);
        for (i64 i = 0; i < count; i++)
            rg_move_element(move, elements + i * packed_stride, unpacked, list[i], stride);
        rank += count;
    }
    for (; !is_sparse && 64 * w < end; w++) {
        const u64 word = rg_load_word_in_range(&index, w, begin, end);
        const i64 low = rg_max(64 * w, begin), high = rg_min(64 * w + 64, end);
        const i64 count = rg_popcount(word);
        for (i64 i = low; fills && i < high; i++)
            rg_store(unpacked, i, move.size, pattern);
        rg_move_word(move, rg_access_packed(task, move, packed + rank * packed_stride, count),
                     packed_stride, unpacked, stride, w, word,
                     high - low == 64 && rank + count + RG_OVERRUN_LENGTH <= end_rank);
        rank += count;
    }
}

/* Moves a task's elements, one segment of the fastest dimension under the mask at a time. */
RG_INLINE void rg_move_elements(const rg_compact_params *params, const rg_task *task,
                                rg_element_move move, GLOBAL u8 *packed, GLOBAL u8 *unpacked,
                                const GLOBAL rg_view_dimension *dimensions, rg_mask_index index)
{
    for (i64 begin = task->begin, end; begin < task->end; begin = end) {
        GLOBAL u8 *origin = unpacked;
        end = task->end;
        if (move.mode != RG_COMPACT_POSITIONS && params->mask_rank) {
            end = rg_min(end, begin - begin % dimensions[0].size + dimensions[0].size);
            origin +=
                rg_get_unpacked_offset(params, dimensions, begin) - begin * params->unpacked_stride;
        }
        rg_move_range(params, task, move, packed, origin, index, begin, end);
    }
}

#endif
