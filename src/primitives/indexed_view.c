#include "primitives/indexed_view.h"

#include "cl/common/tuning.h"
#include "primitives/gather.h"
#include "primitives/indexed_test_view.h"
#include "primitives/radix_sort.h"
#include "primitives/scan.h"
#include "primitives/strided_copy.h"

#include <stdlib.h>

static rg_validator validate_resolve, validate_unflatten;

RG_DEFINE_CPU_KERNEL(resolve_indices, "cl/cpu/resolve_indices.c", .validate = validate_resolve);
RG_DEFINE_ELEMENT_KERNEL(unflatten_indices, "cl/element/unflatten_indices.c",
                         .validate = validate_unflatten);

void rg_bind_indexed_view(rg_call *call, rg_indexed_view *view, const rg_tensor *x,
                          rg_access access)
{
    view->dtype = x->dtype;
    view->data = rg_bind_view(call, x, access);
    view->page_size = view->page_stride = 0;
    view->term_count = 0;
}

static rg_index_term *append_term(rg_indexed_view *view, const rg_index_array *array,
                                  rg_index_axis axis)
{
    rg_index_term *term = &view->terms[view->term_count++];
    term->name = array->name;
    term->indices = array->indices;
    term->axis = axis;
    term->count = 1;
    for (int d = view->rank - 1; d >= 0; d--) {
        const int own = d - (array->end - array->rank);
        const int64_t size = own >= 0 && own < array->rank ? array->shape[own] : 1;
        term->strides[d] = size == 1 ? 0 : term->count;
        term->count *= size;
    }
    return term;
}

void rg_add_term(rg_indexed_view *view, const rg_index_array *array, const rg_tensor *x,
                 int dimension)
{
    append_term(
        view, array,
        (rg_index_axis){x->shape[dimension], rg_get_byte_stride(x, dimension), dimension, 0});
}

void rg_add_zero_term(rg_call *call, rg_indexed_view *view)
{
    rg_index_array array = {.name = "indices"};
    int64_t *index = rg_allocate_table(call, &array.indices, sizeof *index);
    if (index)
        *index = 0;
    append_term(view, &array, (rg_index_axis){.size = 1});
}

/* The lowest and highest of a set of offsets, and their greatest common divisor. */
typedef struct {
    int64_t low, high, divisor;
} offset_range;

static void extend_range(offset_range *range, int64_t size, int64_t stride)
{
    if (size <= 1)
        return;
    *(stride < 0 ? &range->low : &range->high) += (size - 1) * stride;
    for (int64_t other = llabs(stride), remainder; other != 0; other = remainder) {
        remainder = range->divisor % other;
        range->divisor = other;
    }
}

static rg_key_range convert_to_keys(offset_range range, bool has_padding)
{
    const int64_t stride = rg_max(range.divisor, 1);
    return (rg_key_range){{(range.high - range.low) / stride + 1, stride, 0, has_padding},
                          range.low};
}

rg_key_range rg_compute_key_range(const rg_indexed_view *view, int first_term)
{
    offset_range range = {0, 0, 0};
    for (int i = first_term; i < view->term_count; i++)
        extend_range(&range, view->page_size ? view->page_size : view->terms[i].axis.size,
                     view->terms[i].axis.stride);
    if (view->page_size)
        extend_range(&range, view->terms[0].axis.size / view->page_size, view->page_stride);
    for (int d = view->index_begin; d < view->index_end; d++)
        extend_range(&range, view->shape[d], view->strides[d]);
    return convert_to_keys(range, view->terms[0].axis.has_padding);
}

/* Replaces flat indices over `dimensions` with keys. */
static void unflatten_term(rg_call *call, rg_indexed_view *view, rg_index_term *term,
                           const rg_strided_iterator *dimensions)
{
    offset_range offsets = {0, 0, 0};
    for (int d = 0; d < dimensions->rank; d++)
        extend_range(&offsets, dimensions->dim[d].size, dimensions->dim[d].a);
    const rg_key_range range = convert_to_keys(offsets, term->axis.has_padding);
    rg_address table_address;
    rg_iterator_dimension *table =
        rg_allocate_table(call, &table_address, dimensions->rank * (int64_t)sizeof *table);
    for (int d = 0; table && d < dimensions->rank; d++)
        table[d] = (rg_iterator_dimension){dimensions->dim[d].size,
                                           dimensions->dim[d].a / range.axis.stride, 0};
    const rg_address keys = rg_allocate_integers(call, term->count, range.axis.size);
    const rg_unflatten_params params = {term->axis, -range.origin / range.axis.stride,
                                        dimensions->rank};
    RG_LAUNCH_CPU(call, unflatten_indices, RG_BUFFERS(keys, term->indices, table_address),
                  .params = &params, .argument_name = term->name, .item_count = term->count,
                  .item_bytes = 32);
    term->indices = keys;
    term->axis = range.axis;
    view->data = rg_advance_address(view->data, range.origin);
}

void rg_add_flat_term(rg_call *call, rg_indexed_view *view, const rg_index_array *array,
                      const rg_tensor *x, int dimension, int rank, bool has_padding)
{
    rg_strided_iterator dimensions;
    dimensions.rank = 0;
    for (int d = dimension + rank - 1; d >= dimension; d--)
        rg_add_iterator_dimension(&dimensions, x->shape[d], rg_get_byte_stride(x, d), 0);
    const int64_t merged_rank = dimensions.rank, size = rg_finish_iterator(&dimensions);
    rg_index_term *term = append_term(
        view, array, (rg_index_axis){size, dimensions.dim[0].a, dimension, has_padding});
    if (merged_rank <= 1 || size == 0)
        return;
    if (merged_rank == 2 && has_padding && call->uses_gpu_kernels && size <= INT32_MAX) {
        view->page_size = dimensions.dim[0].size;
        view->page_stride = dimensions.dim[1].a;
    } else {
        unflatten_term(call, view, term, &dimensions);
    }
}

void rg_check_terms(rg_call *call, const rg_indexed_view *view)
{
    for (const rg_index_term *term = view->terms; term < view->terms + view->term_count; term++) {
        if (term->axis.has_padding)
            RG_LAUNCH_CPU(call, unflatten_indices,
                          RG_BUFFERS(RG_NULL_ADDRESS, term->indices, RG_NULL_ADDRESS),
                          .params = &(rg_unflatten_params){.axis = term->axis},
                          .argument_name = term->name, .item_count = term->count, .item_bytes = 8);
        else
            rg_check_indices(call, term->indices, term->count, term->axis.size,
                             term->axis.dimension, term->name);
    }
}

bool rg_check_if_empty(rg_call *call, const rg_indexed_view *view)
{
    bool is_empty = rg_count_view_elements(view, 0, view->rank) == 0;
    /* Every index into an empty dimension is invalid, unless it is padding. */
    for (int i = 0; i < view->term_count; i++)
        is_empty |= view->terms[i].axis.size == 0 && !view->terms[i].axis.has_padding;
    if (is_empty)
        rg_check_terms(call, view);
    return is_empty;
}

rg_keys rg_resolve_terms_on_cpu(rg_call *call, const rg_indexed_view *view)
{
    const rg_key_range range = rg_compute_key_range(view, 0);
    const int64_t key_stride = range.axis.stride;
    const rg_address keys = rg_allocate_integers(call, rg_count_updates(view), range.axis.size);
    for (const rg_index_term *term = view->terms; term < view->terms + view->term_count; term++) {
        rg_cpu_resolve_params params;
        params.axis = term->axis;
        params.axis.stride /= key_stride;
        params.base = -range.origin / key_stride;
        params.is_first_term = term == view->terms;
        params.iterator.rank = 0;
        for (int d = view->index_end - 1; d >= view->index_begin; d--)
            rg_add_iterator_dimension(&params.iterator, view->shape[d],
                                      params.is_first_term ? view->strides[d] / key_stride : 0,
                                      term->strides[d]);
        const int64_t count = rg_finish_iterator(&params.iterator);
        RG_LAUNCH_CPU(call, resolve_indices, RG_BUFFERS(keys, term->indices), .params = &params,
                      .argument_name = term->name, .item_count = count, .item_bytes = 8);
    }
    return (rg_keys){keys, range.axis, rg_advance_address(view->data, range.origin)};
}

rg_address rg_sort_by_key(rg_call *call, rg_keys keys, int64_t count, rg_address *sorted_keys)
{
    const rg_address order = rg_allocate_integers(call, count, count);
    const uint64_t key_bits = ~(u64)0 >> rg_leading_zeros((u64)(keys.axis.size - 1) | 1);
    rg_sort(call, order, sorted_keys, (rg_sort_keys){keys.indices, count, .varying = key_bits});
    return order;
}

bool rg_exceeds_cache(const rg_call *call, rg_index_axis axis)
{
    return axis.size * llabs(axis.stride) / RG_GATHER_CACHED_TASKS > call->task_bytes;
}

int64_t rg_remove_fastest_dimension(rg_strided_iterator *iterator)
{
    const int64_t size = iterator->dim[0].size;
    memmove(iterator->dim, iterator->dim + 1, (size_t)--iterator->rank * sizeof iterator->dim[0]);
    return size;
}

/* Keys are scratch, so these two compare the elements that the keys gather. */

static void validate_resolve(rg_call *call, rg_validation *validation)
{
    for (int64_t index_stride = 0; index_stride <= 1; index_stride++) {
        rg_indexed_view view;
        rg_strided_array out;
        rg_create_test_view(call, validation, &view, &out,
                            &(rg_test_view_options){RG_INT32, .term_count = 3, .update_count = 300,
                                                    .row_length = 1});
        view.terms[2].strides[view.index_begin] = index_stride;
        rg_gather(call, out.data, &view, 0);
    }
}

static void validate_unflatten(rg_call *call, rg_validation *validation)
{
    enum { COUNT = 300 };
    rg_tensor table =
        *rg_create_test_tensor(validation, RG_DATA_BITS, RG_INT32, 3, (int64_t[]){3, 4, 5});
    table.strides[0] = 1;
    table.strides[1] = 15;
    table.strides[2] = 3;
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        rg_indexed_view view = {.rank = 1, .shape = {COUNT}, .index_end = 1};
        const rg_index_array indices = {"indices",
                                        rg_create_test_indices(call, validation, dtype, COUNT, 60),
                                        1, view.shape, 1};
        rg_bind_indexed_view(call, &view, &table, RG_BIND_READ);
        rg_add_flat_term(call, &view, &indices, &table, 0, 3, dtype == RG_INT32);
        rg_check_terms(call, &view);
        rg_gather(call, rg_create_test_buffer(validation, RG_DATA_BITS, RG_INT32, COUNT), &view, 0);
    }
}
