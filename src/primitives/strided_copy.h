/* Copies and fills of strided views. */
#ifndef RG_PRIMITIVES_STRIDED_COPY_H
#define RG_PRIMITIVES_STRIDED_COPY_H

#include "cl/common/strided_iterator.h"
#include "primitives/dense.h"

/* Adds the next slower dimension to an iterator whose rank started at 0, and merges it with the
 * previous one if both views allow. The rank must be below RG_MAX_ITERATOR_RANK. */
static inline void rg_add_iterator_dimension(rg_strided_iterator *iterator, int64_t size, int64_t a,
                                             int64_t b)
{
    rg_iterator_dimension *last = &iterator->dim[iterator->rank > 0 ? iterator->rank - 1 : 0];
    if (size == 1)
        return;
    if (iterator->rank > 0 && a == last->a * last->size && b == last->b * last->size)
        last->size *= size;
    else
        iterator->dim[iterator->rank++] = (rg_iterator_dimension){size, a, b};
}

/* Pads an iterator to rank 2, and returns its element count. */
static inline int64_t rg_finish_iterator(rg_strided_iterator *iterator)
{
    int64_t element_count = 1;
    for (int dimension = 0; dimension < iterator->rank; dimension++)
        element_count *= iterator->dim[dimension].size;
    while (iterator->rank < 2)
        iterator->dim[iterator->rank++] = (rg_iterator_dimension){1, 0, 0};
    return element_count;
}

/* A dimension's stride in bytes; that of a dimension of one element may be anything, and is 0. */
static inline int64_t rg_get_byte_stride(const rg_tensor *tensor, int dimension)
{
    return tensor->shape[dimension] > 1
               ? tensor->strides[dimension] * rg_element_size(tensor->dtype)
               : 0;
}

/* Copies from view b of `iterator` to view a. Strides are in bytes. It sorts the iterator's
 * dimensions by the destination's strides, and transposes in tiles. */
void rg_copy_iterator(rg_call *call, rg_strided_iterator *iterator, int element_size,
                      rg_address destination, rg_address source);

/* The same for the shape and type of `like`. Strides are in elements, and NULL is row-major. */
void rg_copy_strided(rg_call *call, const rg_tensor *like, rg_address destination,
                     const int64_t *destination_strides, rg_address source,
                     const int64_t *source_strides);

/* Sets every element to `pattern`, which is from rg_repeat_element. */
void rg_fill_view(rg_call *call, const rg_tensor *like, rg_address destination,
                  const int64_t *strides, uint64_t pattern);

#endif
