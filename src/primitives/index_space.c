#include "primitives/index_space.h"

#include "primitives/scatter_schedules.h"

RG_DEFINE_GPU_KERNEL(resolve_indices, "cl/gpu/scatter_keys.cl", rg_gpu_resolve_params,
                     .validate = rg_validate_scatter_keys);

/* The slowest dimension that has several elements, among the columns if those come first. */
static int choose_split_dimension(const rg_indexed_view *view, bool splits_columns_first)
{
    for (int d = 0; d < view->rank; d++) {
        if (view->shape[d] > 1 && !(splits_columns_first && rg_is_update_dimension(view, d)))
            return d;
    }
    return choose_split_dimension(view, false);
}

static void split_chunk(rg_call *call, rg_gpu_chunk *chunk, bool splits_columns_first,
                        rg_chunk_function *function, const void *argument)
{
    const rg_indexed_view *view = &chunk->view;
    const int64_t count = rg_count_view_elements(view, 0, view->rank);
    if (count <= RG_GPU_INDEX_MAX_COUNT) {
        while (view->term_count > RG_MAX_GPU_TERMS)
            rg_resolve_terms_on_gpu(call, chunk, view->term_count - RG_MAX_GPU_TERMS,
                                    RG_NULL_ADDRESS, 0);
        function(call, chunk, argument);
        return;
    }
    const int d = choose_split_dimension(view, splits_columns_first);
    const int64_t size = view->shape[d], step = rg_max(RG_GPU_INDEX_MAX_COUNT / (count / size), 1);
    for (int64_t begin = 0; begin < size && call->status == RG_OK; begin += step) {
        rg_gpu_chunk part = *chunk;
        part.view.shape[d] = rg_min(step, size - begin);
        part.view.data.offset += begin * view->strides[d];
        part.array.data.offset += begin * chunk->array.strides[d];
        for (rg_index_term *term = part.view.terms; term < part.view.terms + view->term_count;
             term++)
            term->indices.offset += begin * term->strides[d] * (term->indices.is_int32 ? 4 : 8);
        split_chunk(call, &part, splits_columns_first, function, argument);
    }
}

void rg_run_gpu_chunks(rg_call *call, const rg_indexed_view *view, const rg_strided_array *array,
                       bool splits_columns_first, rg_chunk_function *function, const void *argument)
{
    if (rg_count_view_elements(view, 0, view->rank) > RG_GPU_INDEX_MAX_COUNT)
        rg_check_terms(call, view);
    split_chunk(call, &(rg_gpu_chunk){*view, *array}, splits_columns_first, function, argument);
}

int rg_widen_to_vectors(const rg_call *call, rg_gpu_chunk *chunk)
{
    rg_indexed_view *view = &chunk->view;
    int64_t *array_strides = chunk->array.strides, row_bytes = rg_element_size(view->dtype);
    int rank = view->rank;
    while (rank > view->index_end &&
           (view->shape[rank - 1] == 1 ||
            (view->strides[rank - 1] == row_bytes && array_strides[rank - 1] == row_bytes)))
        row_bytes *= view->shape[--rank];
    int64_t offset_bits = row_bytes | view->page_stride | rg_get_alignment(call, view->data) |
                          rg_get_alignment(call, chunk->array.data);
    for (int d = 0; d < rank; d++)
        offset_bits |= view->shape[d] > 1 ? view->strides[d] | array_strides[d] : 0;
    for (int i = 0; i < view->term_count; i++)
        offset_bits |= view->terms[i].axis.size > 1 ? view->terms[i].axis.stride : 0;
    if (offset_bits % 16 != 0)
        return rg_element_size(view->dtype);
    view->rank = rank + 1;
    view->shape[rank] = row_bytes / 16;
    view->strides[rank] = array_strides[rank] = 16;
    return 16;
}

/* Whether `slower` continues `faster` in every array. */
static bool can_merge(const rg_space_dimension *faster, const rg_space_dimension *slower)
{
    const int64_t size = faster->size.value;
    bool is_contiguous = slower->stride == faster->stride * size &&
                         slower->value_stride == faster->value_stride * size;
    for (int i = 0; i < RG_MAX_GPU_TERMS; i++)
        is_contiguous &= slower->index_strides[i] == faster->index_strides[i] * size;
    return is_contiguous;
}

/* For the terms from `first_term`. The view's strides are divided by `unit`. */
static rg_address plan_space(rg_call *call, rg_index_space *space, const rg_gpu_chunk *chunk,
                             rg_dimension_set set, int first_term, int64_t unit)
{
    const rg_indexed_view *view = &chunk->view;
    rg_space_dimension dimensions[RG_MAX_RANK];
    *space = (rg_index_space){.count = 1};
    for (int d = view->rank - 1; d >= 0; d--) {
        if (view->shape[d] == 1 ||
            set == (rg_is_update_dimension(view, d) ? RG_COLUMN_DIMENSIONS : RG_UPDATE_DIMENSIONS))
            continue;
        rg_space_dimension next = {rg_make_divisor_32((u32)view->shape[d]),
                                   view->strides[d] / unit,
                                   chunk->array.strides[d],
                                   {0}};
        for (int i = first_term; i < view->term_count; i++)
            next.index_strides[i - first_term] = (u32)view->terms[i].strides[d];
        space->count *= next.size.value;
        rg_space_dimension *last = &dimensions[space->rank > 0 ? space->rank - 1 : 0];
        if (space->rank > 0 && can_merge(last, &next))
            last->size = rg_make_divisor_32(last->size.value * next.size.value);
        else
            dimensions[space->rank++] = next;
    }
    const int64_t inner_rank = rg_min(space->rank, RG_INLINE_SPACE_RANK);
    const int64_t outer_bytes = (space->rank - inner_rank) * (int64_t)sizeof *dimensions;
    memcpy(space->inner, dimensions, (size_t)inner_rank * sizeof *dimensions);
    rg_address outer = RG_NULL_ADDRESS;
    void *table = outer_bytes > 0 ? rg_allocate_table(call, &outer, outer_bytes) : NULL;
    if (table)
        memcpy(table, dimensions + inner_rank, (size_t)outer_bytes);
    return outer;
}

rg_address rg_plan_index_space(rg_call *call, rg_index_space *space, const rg_gpu_chunk *chunk,
                               rg_dimension_set dimensions)
{
    return plan_space(call, space, chunk, dimensions, 0, 1);
}

rg_index_terms rg_plan_index_terms(const rg_indexed_view *view, int first_term)
{
    rg_index_terms terms = {.count = view->term_count - first_term,
                            .page_stride = view->page_stride};
    for (int i = 0; i < terms.count; i++)
        terms.axes[i] = view->terms[first_term + i].axis;
    if (view->page_size)
        terms.page_size = rg_make_divisor_32((u32)view->page_size);
    return terms;
}

void rg_resolve_terms_on_gpu(rg_call *call, rg_gpu_chunk *chunk, int first_term, rg_address heads,
                             int64_t head_count)
{
    rg_indexed_view *view = &chunk->view;
    const rg_key_range range = rg_compute_key_range(view, first_term);
    const int64_t key_stride = range.axis.stride;
    rg_gpu_resolve_params params = {.terms = rg_plan_index_terms(view, first_term),
                                    .base = -range.origin / key_stride,
                                    .head_count = head_count};
    params.terms.page_stride /= key_stride;
    for (int i = 0; i < RG_MAX_GPU_TERMS; i++)
        params.terms.axes[i].stride /= key_stride;
    const rg_address outer =
        plan_space(call, &params.updates, chunk, RG_UPDATE_DIMENSIONS, first_term, key_stride);
    const rg_address keys = rg_allocate_integers(call, params.updates.count, range.axis.size);
    RG_LAUNCH_GPU(call, resolve_indices,
                  RG_BUFFERS(keys, heads, RG_TERM_FIELDS(view, first_term, indices), outer),
                  RG_ARGUMENT_NAMES(RG_TERM_FIELDS(view, first_term, name)), .params = &params,
                  .group_count = rg_count_index_tiles(call, params.updates.count));

    rg_index_term *term = &view->terms[first_term];
    *term = (rg_index_term){term->name, keys, 1, range.axis, {0}};
    for (int d = view->index_end - 1; d >= view->index_begin; d--) {
        term->strides[d] = term->count;
        term->count *= view->shape[d];
        view->strides[d] = 0;
    }
    view->term_count = first_term + 1;
    view->page_size = view->page_stride = 0;
    view->data = rg_advance_address(view->data, range.origin);
}
