/* Accumulators for a word of elements of type DTYPE. With IS_VECTOR, which is for sums of floats,
 * a word is 16 aligned bytes. Otherwise it is one element. */
#ifndef RG_CL_GPU_WORD_ACCUMULATOR_H
#define RG_CL_GPU_WORD_ACCUMULATOR_H

#include "cl/common/accumulator.h"
#include "cl/gpu/kernel.h"

#if IS_VECTOR

typedef ulong2 rg_word;
#define WORD_SIZE 16
#define LANE_BITS (DTYPE == RG_FLOAT64 ? 64 : DTYPE == RG_FLOAT32 ? 32 : 16)
#define LANE_COUNT (128 / LANE_BITS)

RG_INLINE rg_word rg_load_word(__global const uchar *address)
{
    return *(__global const rg_word *)address;
}

RG_INLINE ulong rg_get_lane(rg_word word, uint lane)
{
    return (lane < LANE_COUNT / 2 ? word.x : word.y) >> lane * LANE_BITS % 64 &
           rg_low_bits(LANE_BITS);
}

RG_INLINE void rg_store_lanes(__global uchar *address, const ulong *lanes)
{
    ulong low = 0, high = 0;
    RG_EACH_ITEM (lane, LANE_COUNT / 2) {
        low |= lanes[lane] << lane * LANE_BITS;
        high |= lanes[LANE_COUNT / 2 + lane] << lane * LANE_BITS;
    }
    *(__global rg_word *)address = (ulong2)(low, high);
}

#else

typedef ulong rg_word;
#define WORD_SIZE rg_element_size(DTYPE)
#define LANE_COUNT 1
#define rg_load_word(address) rg_load(address, 0, WORD_SIZE)
#define rg_get_lane(word, lane) (word)
#define rg_store_lanes(address, lanes) rg_store(address, 0, WORD_SIZE, (lanes)[0])

#endif

typedef struct rg_word_accumulator {
    ulong lanes[LANE_COUNT];
} rg_word_accumulator;

RG_INLINE rg_word_accumulator rg_begin_word(rg_word word, int op)
{
    rg_word_accumulator accumulator;
    RG_EACH_ITEM (lane, LANE_COUNT)
        accumulator.lanes[lane] = rg_begin_accumulator(rg_get_lane(word, lane), op, DTYPE);
    return accumulator;
}

RG_INLINE void rg_accumulate_word(rg_word_accumulator *accumulator, rg_word word, int op)
{
    RG_EACH_ITEM (lane, LANE_COUNT)
        accumulator->lanes[lane] =
            rg_accumulate(accumulator->lanes[lane], rg_get_lane(word, lane), op, DTYPE);
}

RG_INLINE void rg_store_word(__global uchar *address, rg_word_accumulator accumulator, int op)
{
    RG_EACH_ITEM (lane, LANE_COUNT)
        accumulator.lanes[lane] = rg_end_accumulator(accumulator.lanes[lane], op, DTYPE);
    rg_store_lanes(address, accumulator.lanes);
}

/* A scatter's rg_reduction, as a constant where the program has only one. */
RG_INLINE int rg_get_reduction(int op)
{
    return IS_VECTOR || op == RG_REDUCE_SUM ? RG_REDUCE_SUM
           : op == RG_REDUCE_MIN            ? RG_REDUCE_MIN
                                            : RG_REDUCE_MAX;
}

#endif
