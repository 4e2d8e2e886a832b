/* Parameters and checks of the compaction kernels. They move rows between an unpacked view, with a
 * row for each element of a mask, and a row-major packed array. */
#ifndef RG_CL_PARAMS_COMPACT_H
#define RG_CL_PARAMS_COMPACT_H

#include "cl/common/divide.h"
#include "cl/common/mask_index.h"

enum rg_compact_mode {
    RG_COMPACT_GET,       /* packed = unpacked[mask] */
    RG_COMPACT_POSITIONS, /* a get from 0, 1, 2... */
    RG_COMPACT_PUT,       /* unpacked[mask] = packed */
    RG_COMPACT_EXPAND,    /* a put that fills the other rows; the unpacked view is row-major */
    RG_COMPACT_ADD,       /* unpacked[mask] += packed */
};

/* How the row count of a packed array must compare with the number of selected elements. */
typedef enum {
    RG_ROWS_CAPACITY, /* an output that may have spare rows */
    RG_ROWS_EXACT,
    RG_ROWS_SPARE,     /* an input that may have spare rows */
    RG_ROWS_BROADCAST, /* an input of one row, which every selected element receives */
} rg_row_count_rule;

/* An entry of the `dimensions` buffer, which lists the unpacked view's mask_rank dimensions under
 * the mask and then a row's row_rank dimensions, each from the fastest. A row's first dimension
 * counts words. */
typedef struct rg_view_dimension {
    i64 size;
    i64 stride; /* in bytes */
} rg_view_dimension;

typedef struct {
    i64 length;    /* of the mask */
    i64 row_count; /* of the packed array; -1 asks for the counts alone */
    i64 row_word_count;
    i64 unpacked_stride; /* bytes between rows, within the fastest dimension under the mask */
    u64 pattern;         /* for RG_COMPACT_EXPAND */
    i64 offset_count, width, boundary_count; /* see rg_selection_counts */
    rg_divisor_32 row_divisor;               /* GPU: row_word_count, at most a tile */
    i32 mode, rule, invert;
    i32 dtype;             /* for RG_COMPACT_ADD */
    i32 word_size;         /* the bytes that are moved as one unit */
    i32 mask_rank;         /* 0 if unpacked_stride alone locates the rows */
    i32 row_rank;          /* 0 if a row is contiguous */
    i32 mask_element_size; /* GPU: of a short mask that has no index */
    i32 closes_offsets;    /* entries of the packed array from the total to row_count are filled */
    i32 moves_rows;        /* CPU: not single elements; see cl/cpu/compact_rows.h */
} rg_compact_params;

/* The indices of the launch's argument names. */
enum { RG_COMPACT_PACKED_ARGUMENT, RG_COMPACT_OFFSETS_ARGUMENT };

/* The byte offset of element `index`, in row-major order, of `rank` >= 1 dimensions. */
RG_INLINE i64 rg_get_view_offset(const GLOBAL rg_view_dimension *dimensions, int rank, i64 index)
{
    i64 offset = 0;
    RG_KEEP_ROLLED
    for (int d = 0; d < rank - 1; d++) {
        const i64 quotient = (i64)((u64)index / (u64)dimensions[d].size);
        offset += (index - quotient * dimensions[d].size) * dimensions[d].stride;
        index = quotient;
    }
    return offset + index * dimensions[rank - 1].stride;
}

RG_INLINE i64 rg_get_unpacked_offset(const rg_compact_params *params,
                                     const GLOBAL rg_view_dimension *dimensions, i64 position)
{
    return params->mask_rank ? rg_get_view_offset(dimensions, params->mask_rank, position)
                             : position * params->unpacked_stride;
}

/* Writes the optional `total_output`, and returns whether the rows may be moved. Every work-item
 * gets the same result, so an in-place target is unchanged after an error. */
RG_INLINE bool rg_check_row_count(const rg_kernel_status *status, const rg_compact_params *params,
                                  rg_integers total_output, i64 total)
{
    if (params->rule == RG_ROWS_CAPACITY)
        return rg_write_count(status, total_output, total, params->row_count);
    if (params->rule == RG_ROWS_BROADCAST || total == params->row_count ||
        (params->rule == RG_ROWS_SPARE && total < params->row_count))
        return rg_write_count(status, total_output, total, total);
    if (status->is_first)
        rg_report_error(status, RG_DEVICE_ERROR_ROW_COUNT, 0, total, params->row_count, 0);
    return false;
}

/* Reports an error if the position of a selected element does not fit `size` bytes. */
RG_INLINE void rg_check_positions_fit(const rg_kernel_status *status, const rg_mask_index *index,
                                      int size)
{
    if (status->is_first && size == 4 && index->length > RG_I32_MAX &&
        rg_get_rank(index, (i64)RG_I32_MAX + 1) < rg_count_selected(index))
        rg_report_error(status, RG_DEVICE_ERROR_INT32_RANGE, 0,
                        rg_find_selected(index, rg_count_selected(index) - 1), RG_I32_MAX, 0);
}

/* The position whose rank is entry i of the `offsets` output. */
RG_INLINE i64 rg_get_boundary(const rg_compact_params *params, rg_integers boundaries, i64 i)
{
    return boundaries.data ? rg_load_integer(boundaries, i) : i * params->width;
}

RG_INLINE void rg_store_boundary_rank(const rg_kernel_status *status, rg_integers offsets, i64 i,
                                      i64 rank)
{
    if (offsets.is_int32 && rank > RG_I32_MAX)
        rg_report_argument_error(status, RG_COMPACT_OFFSETS_ARGUMENT, RG_DEVICE_ERROR_INT32_RANGE,
                                 0, rank, RG_I32_MAX, 0);
    else
        rg_store_integer(offsets, i, rank);
}

/* With closes_offsets, writes entry i of the packed positions, which is past the last position. */
RG_INLINE void rg_store_closing_offset(const rg_kernel_status *status,
                                       const rg_compact_params *params, GLOBAL u8 *packed,
                                       rg_integers boundaries, i64 i)
{
    const rg_integers positions = {packed, params->word_size == 4};
    rg_store_checked_integer(
        status, positions, i,
        boundaries.data ? rg_load_integer(boundaries, params->boundary_count - 1) : params->length);
}

#endif
