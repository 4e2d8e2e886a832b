/* Prepares an indexed view for GPU kernels. */
#ifndef RG_PRIMITIVES_INDEX_SPACE_H
#define RG_PRIMITIVES_INDEX_SPACE_H

#include "cl/common/tuning.h"
#include "primitives/indexed_view.h"

/* Part of a gather or scatter. Its view has at most RG_MAX_GPU_TERMS terms and
 * RG_GPU_INDEX_MAX_COUNT elements, and `array` is its output or its values. */
typedef struct rg_gpu_chunk {
    rg_indexed_view view;
    rg_strided_array array;
} rg_gpu_chunk;

/* May modify `chunk`. */
typedef void rg_chunk_function(rg_call *call, rg_gpu_chunk *chunk, const void *argument);

/* Calls `function` for each chunk of a view that is not empty. Chunks are ranges of the row-major
 * order, except that with `splits_columns_first` they have every update if possible. If there are
 * several, all indices are checked first. */
void rg_run_gpu_chunks(rg_call *call, const rg_indexed_view *view, const rg_strided_array *array,
                       bool splits_columns_first, rg_chunk_function *function,
                       const void *argument);

/* If the rows of the chunk are whole aligned 16-byte words, makes these its elements and returns
 * 16. Otherwise returns the element size. */
int rg_widen_to_vectors(const rg_call *call, rg_gpu_chunk *chunk);

typedef enum { RG_ALL_DIMENSIONS, RG_UPDATE_DIMENSIONS, RG_COLUMN_DIMENSIONS } rg_dimension_set;

/* Fills `space`, and returns the buffer of its outer dimensions. */
rg_address rg_plan_index_space(rg_call *call, rg_index_space *space, const rg_gpu_chunk *chunk,
                               rg_dimension_set dimensions);
rg_index_terms rg_plan_index_terms(const rg_indexed_view *view, int first_term);

/* Checks the last terms, from `first_term`, and replaces them with one term of keys, in one launch.
 * It also sets `head_count` int32 `heads` to -1. */
void rg_resolve_terms_on_gpu(rg_call *call, rg_gpu_chunk *chunk, int first_term, rg_address heads,
                             int64_t head_count);

static inline int64_t rg_count_index_tiles(const rg_call *call, int64_t item_count)
{
    return rg_ceil_div(item_count, RG_GPU_INDEX_ITEM_COUNT * call->group_size);
}

/* For RG_BUFFERS and RG_ARGUMENT_NAMES: the terms from `first`. The last one fills unused slots. */
static inline const rg_index_term *rg_get_clamped_term(const rg_indexed_view *view, int index)
{
    return &view->terms[rg_min(index, view->term_count - 1)];
}
#define RG_TERM_FIELDS(view, first, field)                                                         \
    rg_get_clamped_term(view, first)->field, rg_get_clamped_term(view, (first) + 1)->field,        \
        rg_get_clamped_term(view, (first) + 2)->field,                                             \
        rg_get_clamped_term(view, (first) + 3)->field

#endif
