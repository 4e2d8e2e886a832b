/* Transposition of a block, in tiles that fit the L1 cache and squares of one cache line a side.
 * Columns are contiguous in the destination and rows in the source. */
#ifndef RG_CL_CPU_TRANSPOSE_H
#define RG_CL_CPU_TRANSPOSE_H

#include "cl/common/tuning.h"
#include "cl/cpu/copy_bytes.h"
#include "cl/cpu/transpose_vectors.h"

#ifdef __clang__
#define RG_UNROLLED_BY_4
#else
#define RG_UNROLLED_BY_4 _Pragma("GCC unroll 4")
#endif

/* Strides are in bytes. */
typedef struct rg_transposed_views {
    GLOBAL u8 *destination;
    i64 row_stride;
    const GLOBAL u8 *source;
    i64 column_stride;
} rg_transposed_views;

RG_INLINE rg_transposed_views rg_offset_views(rg_transposed_views views, i64 row, i64 column,
                                              int element_size)
{
    views.destination += row * views.row_stride + column * element_size;
    views.source += column * views.column_stride + row * element_size;
    return views;
}

/* The inner loop is over columns; compilers vectorise it across rows if it has a constant count. */
RG_INLINE void rg_transpose_by_rows(rg_transposed_views views, i64 column_count, i64 row_count,
                                    int element_size)
{
    for (i64 row = 0; row < row_count; row++) {
        RG_UNROLLED_BY_4
        for (i64 column = 0; column < column_count; column++) {
            const rg_transposed_views element = rg_offset_views(views, row, column, element_size);
            rg_store(element.destination, 0, element_size,
                     rg_load(element.source, 0, element_size));
        }
    }
}

/* The same, with the inner loop over rows. */
RG_INLINE void rg_transpose_by_columns(rg_transposed_views views, i64 column_count, i64 row_count,
                                       int element_size)
{
    for (i64 column = 0; column < column_count; column++) {
        RG_UNROLLED_BY_4
        for (i64 row = 0; row < row_count; row++) {
            const rg_transposed_views element = rg_offset_views(views, row, column, element_size);
            rg_store(element.destination, 0, element_size,
                     rg_load(element.source, 0, element_size));
        }
    }
}

/* Interleaves `count` rows of the source, or separates `count` interleaved rows, if the tile is
 * such. */
#define RG_TRANSPOSE_CHANNELS(count)                                                               \
    if (((count) < 4 || element_size < 4) && column_count == (count) &&                            \
        views.row_stride == (count)*element_size) {                                                \
        views.row_stride = (count)*element_size;                                                   \
        rg_transpose_by_rows(views, count, row_count, element_size);                               \
        return;                                                                                    \
    }                                                                                              \
    if (((count) < 4 || element_size < 4) && row_count == (count) &&                               \
        views.column_stride == (count)*element_size) {                                             \
        views.column_stride = (count)*element_size;                                                \
        rg_transpose_by_columns(views, column_count, count, element_size);                         \
        return;                                                                                    \
    }

/* For a tile with a side of less than 4 elements or 16 bytes. */
RG_INLINE void rg_transpose_narrow_tile(rg_transposed_views views, i64 column_count, i64 row_count,
                                        int element_size)
{
    RG_TRANSPOSE_CHANNELS(2)
    RG_TRANSPOSE_CHANNELS(3)
    RG_TRANSPOSE_CHANNELS(4)
    if (column_count >= row_count)
        rg_transpose_by_rows(views, column_count, row_count, element_size);
    else
        rg_transpose_by_columns(views, column_count, row_count, element_size);
}

/* For sides of at least 16 bytes. The last square in each direction overlaps its predecessor. */
RG_INLINE void rg_transpose_vector_squares(rg_transposed_views views, i64 column_count,
                                           i64 row_count, int element_size)
{
    const i64 side = 16 / element_size;
    for (i64 top = 0; top < row_count; top += side) {
        RG_UNROLLED_BY_4
        for (i64 left = 0; left < column_count; left += side) {
            const rg_transposed_views square =
                rg_offset_views(views, rg_min(top, row_count - side),
                                rg_min(left, column_count - side), element_size);
            rg_transpose_vectors(square.destination, square.row_stride, square.source,
                                 square.column_stride, element_size);
        }
    }
}

#if RG_NATIVE
RG_INLINE void rg_copy_line(GLOBAL u8 *destination, const GLOBAL u8 *source)
{
    RG_UNROLLED
    for (int offset = 0; offset < RG_CACHE_LINE; offset += RG_VECTOR_BYTES)
        RG_VECTOR_AT(destination + offset) = RG_VECTOR_AT(source + offset);
}
#endif

/* A square of one cache line a side. More than 4 lines at a power-of-two stride may evict each
 * other, so such lines are accessed once, through a buffer. */
RG_INLINE void rg_transpose_line_square(rg_transposed_views views, int element_size,
                                        i64 prefetch_offset)
{
    const i64 side = RG_CACHE_LINE / element_size;
#if RG_NATIVE
    u8 storage[2][RG_CACHE_LINE * RG_CACHE_LINE] __attribute__((aligned(RG_CACHE_LINE)));
    GLOBAL u8 *input = (GLOBAL u8 *)(size_t)storage[0], *output = (GLOBAL u8 *)(size_t)storage[1];
    RG_UNROLLED_BY_4
    for (i64 column = 0; column < side; column++) {
        rg_prefetch(views.source + column * views.column_stride + prefetch_offset);
        rg_copy_line(input + column * RG_CACHE_LINE, views.source + column * views.column_stride);
    }
    const bool buffers_output = element_size < 4;
    const rg_transposed_views buffered = {buffers_output ? output : views.destination,
                                          buffers_output ? RG_CACHE_LINE : views.row_stride, input,
                                          RG_CACHE_LINE};
    rg_transpose_vector_squares(buffered, side, side, element_size);
    if (!buffers_output)
        return;
    RG_UNROLLED_BY_4
    for (i64 row = 0; row < side; row++)
        rg_copy_line(views.destination + row * views.row_stride, output + row * RG_CACHE_LINE);
#else
    rg_transpose_vector_squares(views, side, side, element_size);
#endif
}

RG_INLINE void rg_transpose_tile(rg_transposed_views views, i64 column_count, i64 row_count,
                                 int element_size)
{
    const i64 side = RG_CACHE_LINE / element_size, shorter_side = rg_min(column_count, row_count);
    if (shorter_side < 4 || shorter_side * element_size < 16) {
        rg_transpose_narrow_tile(views, column_count, row_count, element_size);
        return;
    }
    if (shorter_side < side) {
        rg_transpose_vector_squares(views, column_count, row_count, element_size);
        return;
    }
    for (i64 left = 0; left < column_count; left += side) {
        const i64 column = rg_min(left, column_count - side);
        /* Each square prefetches the same rows of the next strip, which may be in the next tile. */
        const i64 prefetch_offset = left + side < column_count
                                        ? side * views.column_stride
                                        : row_count * element_size - column * views.column_stride;
        for (i64 top = 0; top < row_count; top += side)
            rg_transpose_line_square(
                rg_offset_views(views, rg_min(top, row_count - side), column, element_size),
                element_size, prefetch_offset);
    }
}

/* With streaming stores, each tile is transposed into a buffer and its rows are copied out. */
RG_INLINE void rg_transpose_block(const rg_task *task, rg_transposed_views views, i64 column_count,
                                  i64 row_count, int element_size)
{
    const i64 side = RG_CACHE_LINE / element_size,
              area = RG_CPU_TRANSPOSE_TILE_BYTES / element_size;
    const i64 tile_rows = rg_min(row_count, rg_max(area / column_count / side, 1) * side);
    const i64 tile_columns = rg_min(column_count, area / tile_rows);
    const bool is_buffered = rg_uses_streaming_stores(task);
#if RG_NATIVE
    u8 storage[RG_CPU_TRANSPOSE_TILE_BYTES] __attribute__((aligned(RG_CACHE_LINE)));
    GLOBAL u8 *buffer = (GLOBAL u8 *)(size_t)storage;
#else
    GLOBAL u8 *buffer = views.destination;
#endif
    for (i64 left = 0; left < column_count; left += tile_columns) {
        const i64 width = rg_min(tile_columns, column_count - left), pitch = width * element_size;
        for (i64 top = 0; top < row_count; top += tile_rows) {
            const i64 height = rg_min(tile_rows, row_count - top),
                      rows_per_copy = pitch == views.row_stride ? height : 1;
            rg_transposed_views tile = rg_offset_views(views, top, left, element_size);
            GLOBAL u8 *output = tile.destination;
            if (is_buffered) {
                tile.destination = buffer;
                tile.row_stride = pitch;
            }
            rg_transpose_tile(tile, width, height, element_size);
            for (i64 row = 0; is_buffered && row < height; row += rows_per_copy)
                rg_copy_bytes(task, output + row * views.row_stride, buffer + row * pitch,
                              rows_per_copy * pitch);
        }
    }
}

#endif
