/* Rows of scores: full, padded or packed. Kernels that take them also take `bounds`, which holds
 * the lengths or the offsets, and have the scores' type as their DTYPE option. */
#ifndef RG_CL_SCORE_ROWS_H
#define RG_CL_SCORE_ROWS_H

#include "cl/common/checks.h"
#include "cl/common/numeric.h"

enum { RG_ROWS_FULL, RG_ROWS_PADDED_RIGHT, RG_ROWS_PADDED_LEFT, RG_ROWS_PACKED };

typedef struct rg_score_rows {
    i64 count;
    i64 width;  /* of a row; for packed rows, of the whole array */
    i64 stride; /* between rows of scores, in elements; equal to `width` for packed rows */
    i64 kind;
} rg_score_rows;

/* Indices count through the row-major mask. The padded ranges of all rows partition it: elements
 * outside the offsets are the padding of the first and last packed rows. */
typedef struct rg_score_row {
    i64 begin, end; /* the valid elements */
    i64 padded_begin, padded_end;
    i64 score_offset; /* element i of the mask has score i + score_offset */
} rg_score_row;

/* Offsets must have been checked. An invalid length is clamped. */
RG_INLINE rg_score_row rg_get_score_row(const rg_score_rows *rows, rg_integers bounds, i64 index)
{
    rg_score_row row;
    row.begin = row.padded_begin = index * rows->width;
    row.end = row.padded_end = row.begin + rows->width;
    row.score_offset = index * (rows->stride - rows->width);
    if (rows->kind == RG_ROWS_PACKED) {
        row.begin = rg_load_integer(bounds, index);
        row.end = rg_load_integer(bounds, index + 1);
        row.padded_begin = index == 0 ? 0 : row.begin;
        row.padded_end = index == rows->count - 1 ? rows->width : row.end;
    } else if (rows->kind != RG_ROWS_FULL) {
        const i64 padding = rows->width - rg_clamp(rg_load_integer(bounds, index), 0, rows->width);
        row.begin += rows->kind == RG_ROWS_PADDED_LEFT ? padding : 0;
        row.end -= rows->kind == RG_ROWS_PADDED_LEFT ? 0 : padding;
    }
    return row;
}

/* The row whose padded range holds `element`. */
RG_INLINE i64 rg_find_score_row(const rg_score_rows *rows, rg_integers bounds, i64 element)
{
    return rows->kind == RG_ROWS_PACKED ? rg_lower_bound(bounds, 1, rows->count, element + 1) - 1
                                        : element / rows->width;
}

/* Returns whether entry `index` of the lengths or offsets is valid, and reports it if not. */
RG_INLINE bool rg_check_row_bound(const rg_kernel_status *status, const rg_score_rows *rows,
                                  rg_integers bounds, i64 index, i64 max_length)
{
    const rg_check check = {rows->width, max_length, 0};
    const int mode = rows->kind == RG_ROWS_PACKED ? RG_CHECK_OFFSETS : RG_CHECK_LENGTHS;
    return rows->kind == RG_ROWS_FULL || rg_check_value(status, 0, &check, mode, bounds, index);
}

/* Reports an invalid length of a padded row. */
RG_INLINE void rg_check_row_length(const rg_kernel_status *status, const rg_score_rows *rows,
                                   rg_integers bounds, i64 index)
{
    if (rows->kind != RG_ROWS_PACKED)
        rg_check_row_bound(status, rows, bounds, index, 0);
}

/* An integer that orders as a float or a signed integer does. NaN's is below all others. */
RG_INLINE i64 rg_make_score_key(u64 bits, int dtype)
{
    return rg_is_float(dtype) ? rg_make_sort_key(bits, dtype) : rg_to_integer(bits, dtype);
}

RG_INLINE i64 rg_load_score_key(const GLOBAL u8 *scores, i64 index, int dtype)
{
    return rg_make_score_key(rg_load(scores, index, rg_element_size(dtype)), dtype);
}

RG_INLINE i64 rg_get_max_key(int dtype)
{
    return rg_is_float(dtype) ? rg_get_infinity_bits(dtype)
                              : (i64)rg_low_bits(8 * (i64)rg_element_size(dtype) - 1);
}

/* The lowest key that can be selected. */
RG_INLINE i64 rg_get_min_key(int dtype)
{
    return -rg_get_max_key(dtype) - !rg_is_float(dtype);
}

/* a > b, in 32 bits where keys fit them, which fills vectors and saves registers. */
RG_INLINE bool rg_is_key_above(i64 a, i64 b, int dtype)
{
    return rg_element_size(dtype) == 8 ? a > b : (i32)a > (i32)b;
}

/* The inverse of rg_make_sort_key. */
RG_INLINE u64 rg_key_to_float_bits(i64 key, int dtype)
{
    if (dtype == RG_FLOAT64)
        return key < 0 ? (u64)1 << 63 | (u64)-key : (u64)key;
    const u32 sign = dtype == RG_FLOAT32 ? 0x80000000U : 0x8000U;
    return (i32)key < 0 ? sign | -(u32)key : (u32)key;
}

#endif
