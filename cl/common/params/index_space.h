/* How kernels turn an element of an indexed view into an address. */
#ifndef RG_CL_PARAMS_INDEX_SPACE_H
#define RG_CL_PARAMS_INDEX_SPACE_H

#include "cl/common/divide.h"
#include "cl/common/index_axis.h"
#include "cl/common/strided_iterator.h"

#define RG_MAX_GPU_TERMS 4     /* index arrays that one GPU launch reads */
#define RG_INLINE_SPACE_RANK 3 /* further dimensions are in a buffer */

typedef struct rg_space_dimension {
    rg_divisor_32 size;
    i64 stride;       /* through the indexed tensor */
    i64 value_stride; /* through the values of a scatter */
    u32 index_strides[RG_MAX_GPU_TERMS];
} rg_space_dimension;

/* Some dimensions of an indexed view, fastest first, with `count` elements in all. */
typedef struct rg_index_space {
    u32 count, rank;
    rg_space_dimension inner[RG_INLINE_SPACE_RANK];
} rg_index_space;

typedef struct rg_index_terms {
    rg_index_axis axes[RG_MAX_GPU_TERMS];
    i64 count;
    rg_divisor_32 page_size; /* see rg_indexed_view; its value is 0 without pages */
    i64 page_stride;
} rg_index_terms;

/* An iterator over the dimensions of one tensor. With its full rank, an rg_strided_iterator would
 * take a kernel's arguments past the 1,024 bytes that every device allows. */
typedef struct rg_packed_iterator {
    i64 rank;
    rg_iterator_dimension dim[16];
} rg_packed_iterator;

/* Between a finished rg_packed_iterator and an rg_strided_iterator, in either direction. */
#define RG_COPY_ITERATOR(destination, source)                                                      \
    do {                                                                                           \
        (destination).rank = (source).rank;                                                        \
        (destination).dim[0] = (source).dim[0];                                                    \
        (destination).dim[1] = (source).dim[1];                                                    \
        for (i64 rg_dimension = 2; rg_dimension < (source).rank; rg_dimension++)                   \
            (destination).dim[rg_dimension] = (source).dim[rg_dimension];                          \
    } while (0)

/* Strides count keys, not bytes, in both of these. */
typedef struct {
    rg_index_axis axis;
    i64 base; /* the key of the view's element 0 */
    i64 is_first_term;
    rg_strided_iterator iterator; /* a: the view's own strides; b: the indices */
} rg_cpu_resolve_params;

typedef struct {
    rg_index_space updates;
    rg_index_terms terms;
    i64 base;
    i64 head_count;
} rg_gpu_resolve_params;

typedef struct {
    rg_index_axis axis; /* of the flat indices; its stride is unused */
    i64 base;
    i64 rank;
} rg_unflatten_params;

#endif
