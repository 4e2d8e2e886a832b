/* Iteration over two strided views of one shape, `a` and `b`, with no division per element. */
#ifndef RG_CL_STRIDED_ITERATOR_H
#define RG_CL_STRIDED_ITERATOR_H

#include "cl/common/base.h"

/* OpenCL guarantees only 1,024 bytes of kernel arguments. */
#define RG_MAX_ITERATOR_RANK 32

typedef struct rg_iterator_dimension {
    i64 size;
    i64 a, b; /* the stride in each view */
} rg_iterator_dimension;

/* Dimension 0 is the fastest. After rg_finish_iterator, an iterator has a rank of at least 2. */
typedef struct rg_strided_iterator {
    i64 rank;
    rg_iterator_dimension dim[RG_MAX_ITERATOR_RANK];
} rg_strided_iterator;

typedef struct rg_offsets {
    i64 a, b;
} rg_offsets;

/* The offset in each view of flat `index` over the dimensions from `first_dimension`. */
RG_INLINE rg_offsets rg_seek_iterator(const rg_strided_iterator *iterator, i64 first_dimension,
                                      i64 index)
{
    rg_offsets offsets = {0, 0};
    for (i64 d = first_dimension; index != 0; d++) {
        const i64 size = iterator->dim[d].size, quotient = index < size ? 0 : index / size;
        offsets.a += (index - quotient * size) * iterator->dim[d].a;
        offsets.b += (index - quotient * size) * iterator->dim[d].b;
        index = quotient;
    }
    return offsets;
}

/* A rectangle in dimensions 1 and 0 that holds consecutive flat indices. */
typedef struct rg_tile {
    i64 flat; /* the flat index of its first element */
    i64 rows, columns;
    i64 a, b;
} rg_tile;

RG_INLINE rg_tile rg_begin_tiles(i64 begin)
{
    const rg_tile tile = {begin, 0, 0, 0, 0};
    return tile;
}

/* Advances to the next tile of the flat indices below `end`. Returns false if there is none. */
RG_INLINE bool rg_advance_tile(rg_tile *tile, const rg_strided_iterator *iterator, i64 end)
{
    const i64 index = tile->flat + tile->rows * tile->columns;
    if (index >= end)
        return false;
    const i64 row_length = iterator->dim[0].size, row_count = iterator->dim[1].size;
    const i64 row = index < row_length ? 0 : index / row_length, column = index - row * row_length;
    const rg_offsets offsets = rg_seek_iterator(iterator, 1, row);
    tile->flat = index;
    tile->columns = rg_min(row_length - column, end - index);
    tile->rows = tile->columns < row_length || row_count == 1
                     ? 1
                     : rg_min((end - index) / row_length, row_count - row % row_count);
    tile->a = offsets.a + column * iterator->dim[0].a;
    tile->b = offsets.b + column * iterator->dim[0].b;
    return true;
}

#endif
