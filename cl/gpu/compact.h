/* What the GPU compaction kernels share. */
#ifndef RG_CL_GPU_COMPACT_H
#define RG_CL_GPU_COMPACT_H

#include "cl/common/numeric.h"
#include "cl/common/params/compact.h"
#include "cl/common/tuning.h"
#include "cl/gpu/block/mask.h"

/* A compaction's buffers and status, and its mask: indexed by earlier launches, or by this
 * work-group if `is_short`, which is a compile-time constant. */
typedef struct rg_compaction {
    __global uchar *packed, *unpacked;
    __global const rg_view_dimension *dimensions;
    rg_integers total, offsets, boundaries;
    rg_kernel_status status;
    rg_mask_index index;
    __local const rg_block_mask *short_mask;
    bool is_short;
} rg_compaction;

#define RG_COMPACT_PARAMETERS                                                                      \
    RG_BUFFER(uchar, packed), RG_BUFFER(uchar, unpacked), RG_BUFFER(uchar, mask),                  \
        RG_BUFFER(const rg_view_dimension, dimensions), RG_INTEGER_BUFFER(total),                  \
        RG_INTEGER_BUFFER(offsets), RG_INTEGER_BUFFER(boundaries), const rg_compact_params params, \
        RG_STATUS_PARAMETERS

/* Binds RG_COMPACT_PARAMETERS, and declares `name` as their rg_compaction. */
#define RG_BIND_COMPACTION(name)                                                                   \
    RG_BIND(packed);                                                                               \
    RG_BIND(unpacked);                                                                             \
    RG_BIND(mask);                                                                                 \
    RG_BIND(dimensions);                                                                           \
    RG_BIND_INTEGERS(total);                                                                       \
    RG_BIND_INTEGERS(offsets);                                                                     \
    RG_BIND_INTEGERS(boundaries);                                                                  \
    rg_compaction name;                                                                            \
    name.packed = packed, name.unpacked = unpacked, name.dimensions = dimensions;                  \
    name.total = total, name.offsets = offsets, name.boundaries = boundaries;                      \
    name.status = rg_begin_kernel(status_buffer, &launch_info);                                    \
    name.index = rg_open_mask_index(mask, params.length, params.invert);                           \
    name.is_short = false

RG_INLINE long rg_get_selection_rank(const rg_compaction *compaction, long position)
{
    return compaction->is_short ? rg_get_block_mask_rank(compaction->short_mask, (uint)position)
                                : rg_get_rank(&compaction->index, position);
}

/* The number of selected elements; -1 if the launch is skipped or they must not be moved. */
RG_INLINE long rg_check_selection(const rg_compaction *compaction, const rg_compact_params *params)
{
    if (compaction->status.is_skipped)
        return -1;
    const long total = compaction->is_short
                           ? compaction->short_mask->ranks[RG_BLOCK_MASK_WORD_COUNT]
                           : rg_count_selected(&compaction->index);
    return rg_check_row_count(&compaction->status, params, compaction->total, total) ? total : -1;
}

/* Writes the optional offsets with all work-items of the launch. `total` is rg_check_selection's.
 */
RG_INLINE void rg_write_selection_offsets(const rg_compaction *compaction,
                                          const rg_compact_params *params, long total)
{
    const long first = (long)get_global_id(0), step = (long)get_global_size(0);
    const long offset_count = compaction->status.is_skipped ? 0 : params->offset_count;
    RG_KEEP_ROLLED
    for (long i = first; i < offset_count; i += step)
        rg_store_boundary_rank(
            &compaction->status, compaction->offsets, i,
            rg_get_selection_rank(compaction, rg_get_boundary(params, compaction->boundaries, i)));
    const long last = params->closes_offsets && total >= 0 ? params->row_count : -2;
    RG_KEEP_ROLLED
    for (long i = total + first; i <= last; i += step)
        rg_store_closing_offset(&compaction->status, params, compaction->packed,
                                compaction->boundaries, i);
}

RG_INLINE ulong rg_add_float_pairs(uint a, uint b, int dtype)
{
    return (uint)rg_add(a & 0xffff, b & 0xffff, dtype) | (uint)rg_add(a >> 16, b >> 16, dtype)
                                                             << 16;
}

/* rg_add on each element of `dtype` in 8 bytes. */
RG_INLINE ulong rg_add_packed_elements(ulong a, ulong b, int dtype)
{
    const uint a_high = (uint)(a >> 32), b_high = (uint)(b >> 32);
    switch (dtype) {
    case RG_FLOAT64: return rg_add(a, b, RG_FLOAT64);
    case RG_FLOAT32: return rg_add(a, b, RG_FLOAT32) | rg_add(a_high, b_high, RG_FLOAT32) << 32;
    case RG_FLOAT16:
    case RG_BFLOAT16:
        return rg_add_float_pairs((uint)a, (uint)b, dtype) |
               rg_add_float_pairs(a_high, b_high, dtype) << 32;
    default: break;
    }
    /* Without each element's top bit, no carry reaches the next element. */
    const int size = rg_element_size(dtype);
    const ulong top = size == 1   ? 0x8080808080808080UL
                      : size == 2 ? 0x8000800080008000UL
                      : size == 4 ? 0x8000000080000000UL
                                  : 0x8000000000000000UL;
    if (dtype == RG_BOOL)
        return (((((a | b) & ~top) + ~top) | a | b) & top) >> 7;
    return ((a & ~top) + (b & ~top)) ^ ((a ^ b) & top);
}

#endif
