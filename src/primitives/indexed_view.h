/* An indexed view is x[indices] before anything is read or written: a shape, and for each of its
 * elements an address in x. Gathers read such a view, and scatters write it. These functions are
 * for the body of a call. */
#ifndef RG_PRIMITIVES_INDEXED_VIEW_H
#define RG_PRIMITIVES_INDEXED_VIEW_H

#include "cl/common/params/index_space.h"
#include "primitives/dense.h"

/* An array of indices, and the offset in bytes that each adds to an element's address. */
typedef struct rg_index_term {
    const char *name;
    rg_address indices; /* row-major */
    int64_t count;
    rg_index_axis axis;           /* padding is allowed only in a view's sole term */
    int64_t strides[RG_MAX_RANK]; /* through `indices`, for each dimension of the view */
} rg_index_term;

typedef struct rg_indexed_view {
    rg_dtype dtype;
    rg_address data;
    int rank;
    int64_t shape[RG_MAX_RANK];
    int64_t strides[RG_MAX_RANK]; /* in bytes, in addition to the terms */
    /* Terms vary only in dimensions [index_begin, index_end). Each element of those is an update
     * of a scatter, and the other dimensions are its columns. */
    int index_begin, index_end;
    /* Updates that differ before dimension index_end - 1 select different elements. */
    bool is_batched;
    /* If not 0, position p of the sole term is at
     * p / page_size * page_stride + p % page_size * axis.stride. Only GPU kernels see this. */
    int64_t page_size, page_stride;
    int term_count;
    rg_index_term terms[RG_MAX_RANK];
} rg_indexed_view;

/* An array with the shape of an indexed view. Strides are in bytes. */
typedef struct rg_strided_array {
    rg_address data;
    int64_t strides[RG_MAX_RANK];
} rg_strided_array;

/* The product of dimensions [begin, end). */
static inline int64_t rg_count_view_elements(const rg_indexed_view *view, int begin, int end)
{
    int64_t count = 1;
    for (int d = begin; d < end; d++)
        count *= view->shape[d];
    return count;
}

static inline int64_t rg_count_updates(const rg_indexed_view *view)
{
    return rg_count_view_elements(view, view->index_begin, view->index_end);
}

static inline bool rg_is_update_dimension(const rg_indexed_view *view, int dimension)
{
    return dimension >= view->index_begin && dimension < view->index_end;
}

/* Binds `x` as the data of a view whose shape and strides are set, and removes any terms. */
void rg_bind_indexed_view(rg_call *call, rg_indexed_view *view, const rg_tensor *x,
                          rg_access access);

/* Row-major `indices` whose shape broadcasts to dimensions [end - rank, end) of a view. The three
 * functions below each append a term. */
typedef struct rg_index_array {
    const char *name;
    rg_address indices;
    int rank;
    const int64_t *shape;
    int end;
} rg_index_array;

/* The indices select along one dimension of `x`. */
void rg_add_term(rg_indexed_view *view, const rg_index_array *array, const rg_tensor *x,
                 int dimension);
/* The indices are flat, over `rank` dimensions of `x` from `dimension`. That takes a launch if the
 * dimensions are not evenly spaced, unless GPU kernels can read them as pages. */
void rg_add_flat_term(rg_call *call, rg_indexed_view *view, const rg_index_array *array,
                      const rg_tensor *x, int dimension, int rank, bool has_padding);
/* One index that adds no offset, for a view with no other term. */
void rg_add_zero_term(rg_call *call, rg_indexed_view *view);

/* Checks every index, with one launch for each term. */
void rg_check_terms(rg_call *call, const rg_indexed_view *view);
/* Returns whether a gather or scatter has no element to move. If so, checks the indices. */
bool rg_check_if_empty(rg_call *call, const rg_indexed_view *view);

/* Keys number the addresses that some terms and the strides of the update dimensions can reach:
 * key k is `origin + k * axis.stride` bytes from the view's data. The stride is as large as
 * possible, so that keys are dense and sort in few passes. */
typedef struct rg_key_range {
    rg_index_axis axis;
    int64_t origin;
} rg_key_range;

/* For the terms from `first_term`. */
rg_key_range rg_compute_key_range(const rg_indexed_view *view, int first_term);

/* One row-major array of indices for the update dimensions, and what they select. */
typedef struct rg_keys {
    rg_address indices;
    rg_index_axis axis;
    rg_address data; /* of position 0 */
} rg_keys;

static inline rg_keys rg_get_sole_term(const rg_indexed_view *view)
{
    return (rg_keys){view->terms[0].indices, view->terms[0].axis, view->data};
}

/* Checks the terms and sums them into keys, with CPU kernels. No term has padding. */
rg_keys rg_resolve_terms_on_cpu(rg_call *call, const rg_indexed_view *view);
/* Returns the stable order of `count` keys. `sorted_keys` is as in rg_sort. */
rg_address rg_sort_by_key(rg_call *call, rg_keys keys, int64_t count, rg_address *sorted_keys);

/* Whether CPU kernels should prefetch what indices select along `axis`. */
bool rg_exceeds_cache(const rg_call *call, rg_index_axis axis);
/* Removes the fastest dimension of an iterator, and returns its size. */
int64_t rg_remove_fastest_dimension(rg_strided_iterator *iterator);

#endif
