#include "primitives/gather.h"

#include "cl/common/params/gather.h"
#include "cl/cpu/simd.h"
#include "primitives/index_space.h"
#include "primitives/indexed_test_view.h"
#include "primitives/strided_copy.h"

#include <stdlib.h>

static rg_validator validate_cpu_gather, validate_gpu_gather;

RG_DEFINE_CPU_KERNEL(gather, "cl/cpu/gather.c", .validate = validate_cpu_gather);
RG_DEFINE_GPU_KERNEL(gather_elements, "cl/gpu/gather.cl", rg_gpu_gather_params,
                     .options = {{"WORD_SIZE", RG_ELEMENT_SIZES}}, .validate = validate_gpu_gather);
RG_DEFINE_GPU_KERNEL(gather_vectors, "cl/gpu/gather.cl", rg_gpu_gather_params,
                     .options = {{"WORD_SIZE", 1U << 16}}, .flags = RG_KERNEL_STREAMING,
                     .validate = validate_gpu_gather);

/* If each index reads one cache line for every element of its row, neighbouring indices share those
 * lines. Returns the order that brings them together, or RG_NULL_ADDRESS. */
static rg_address sort_for_locality(rg_call *call, const rg_indexed_view *view,
                                    const rg_strided_iterator *iterator, rg_keys keys)
{
    const rg_iterator_dimension inner = iterator->dim[0], outer = iterator->dim[1];
    const bool has_sparse_rows =
        inner.b == 0 && inner.size >= 32 && llabs(inner.a) >= RG_CACHE_LINE;
    if (!has_sparse_rows || iterator->rank != 2 || outer.a != 0 || outer.b != 1 ||
        outer.size * inner.size < call->task_bytes || keys.axis.has_padding)
        return RG_NULL_ADDRESS;
    if (view->term_count == 1) /* so that an error names the first invalid index */
        rg_check_terms(call, view);
    return rg_sort_by_key(call, keys, outer.size, NULL);
}

static void gather_on_cpu(rg_call *call, rg_address out, const rg_indexed_view *view,
                          uint64_t fill_pattern)
{
    const int element_size = rg_element_size(view->dtype);
    const bool has_one_term = view->term_count == 1;
    const rg_keys keys =
        has_one_term ? rg_get_sole_term(view) : rg_resolve_terms_on_cpu(call, view);
    rg_cpu_gather_params params;
    rg_strided_iterator dimensions, *iterator = &dimensions;
    params.axis = keys.axis;
    params.fill_pattern = fill_pattern;
    params.exceeds_cache = rg_exceeds_cache(call, keys.axis);
    iterator->rank = 0;
    int64_t key_stride = 1;
    for (int d = view->rank - 1; d >= 0; d--) {
        if (has_one_term || !rg_is_update_dimension(view, d)) {
            rg_add_iterator_dimension(iterator, view->shape[d], view->strides[d],
                                      view->terms[0].strides[d]);
        } else {
            rg_add_iterator_dimension(iterator, view->shape[d], 0, key_stride);
            key_stride *= view->shape[d];
        }
    }
    const bool has_rows =
        iterator->rank > 0 && iterator->dim[0].a == element_size && iterator->dim[0].b == 0;
    const int64_t row_bytes = element_size * (has_rows ? rg_remove_fastest_dimension(iterator) : 1);
    const int64_t row_count = rg_finish_iterator(iterator);
    RG_COPY_ITERATOR(params.iterator, dimensions);
    const rg_address order =
        has_rows ? RG_NULL_ADDRESS : sort_for_locality(call, view, iterator, keys);
    const int64_t min_row_cost = params.exceeds_cache ? 32 : 16;
    RG_LAUNCH_CPU(call, gather, RG_BUFFERS(out, keys.data, keys.indices, order), .params = &params,
                  .options = {has_rows ? 0 : element_size}, .argument_name = view->terms[0].name,
                  .item_count = row_count, .column_count = row_bytes,
                  .item_bytes = row_bytes < min_row_cost ? min_row_cost / row_bytes : 1);
}

static void gather_chunk(rg_call *call, rg_gpu_chunk *chunk, const void *fill_pattern)
{
    const int word_size = rg_widen_to_vectors(call, chunk);
    const rg_indexed_view *view = &chunk->view;
    rg_gpu_gather_params params = {.terms = rg_plan_index_terms(view, 0),
                                   .fill_pattern = *(const uint64_t *)fill_pattern};
    const rg_address outer = rg_plan_index_space(call, &params.words, chunk, RG_ALL_DIMENSIONS);
    rg_launch_kernel(
        call,
        &(rg_launch){
            word_size == 16 ? &rg_gpu_kernel_gather_vectors : &rg_gpu_kernel_gather_elements,
            RG_BUFFERS(chunk->array.data, view->data, RG_TERM_FIELDS(view, 0, indices), outer),
            RG_ARGUMENT_NAMES(RG_TERM_FIELDS(view, 0, name)), .params = &params,
            .options = {(uint8_t)word_size},
            .group_count = rg_count_index_tiles(call, params.words.count)});
}

void rg_gather(rg_call *call, rg_address out, const rg_indexed_view *view, uint64_t fill_pattern)
{
    if (rg_check_if_empty(call, view))
        return;
    if (!call->uses_gpu_kernels) {
        gather_on_cpu(call, out, view, fill_pattern);
        return;
    }
    rg_strided_array array = {.data = out};
    int64_t stride = rg_element_size(view->dtype);
    for (int d = view->rank - 1; d >= 0; stride *= view->shape[d--])
        array.strides[d] = stride;
    rg_run_gpu_chunks(call, view, &array, false, gather_chunk, &fill_pattern);
}

static void gather_test_view(rg_call *call, rg_validation *validation, rg_test_view_options options)
{
    rg_indexed_view view;
    rg_strided_array out;
    rg_create_test_view(call, validation, &view, &out, &options);
    rg_gather(call, out.data, &view, rg_repeat_element(0xa5, 1));
}

/* Both index types; then padding, prefetching and streaming stores; then short rows, narrow tiles
 * and a high rank. */
static void validate_cpu_gather(rg_call *call, rg_validation *validation)
{
    const int element_size = validation->options[0];
    rg_test_view_options options = rg_describe_test_words(element_size ? element_size : 1);
    options.term_count = 1;
    options.update_count = element_size ? 300 : 70;
    for (int i = 0; i < 4; i++) {
        options.row_length = element_size ? 1 : i % 2 ? 7 : 70;
        options.starts_with_int32 = i % 2;
        options.has_padding = call->uses_streaming_stores = i >= 2;
        options.table_row_count = i >= 2 ? 8400 / rg_max(element_size, options.row_length) : 0;
        gather_test_view(call, validation, options);
    }
    options.update_count = 13;
    options.table_row_count = 0;
    for (options.row_length = 25; options.row_length > 2 && !element_size; options.row_length /= 2)
        gather_test_view(call, validation, options);
    options.row_length = element_size ? 1 : 7;
    options.outer_size = 3;
    gather_test_view(call, validation, options);
    options.has_high_rank = true;
    gather_test_view(call, validation, options);
}

/* One term with pages and padding over several tiles, then four terms with outer dimensions. */
static void validate_gpu_gather(rg_call *call, rg_validation *validation)
{
    rg_test_view_options options = rg_describe_test_words(validation->options[0]);
    options.term_count = 1;
    options.update_count = 2 * validation->group_size + 11;
    options.has_padding = options.starts_with_int32 = true;
    gather_test_view(call, validation, options);
    options.term_count = RG_MAX_GPU_TERMS;
    options.update_count = 21;
    options.has_padding = options.starts_with_int32 = false;
    options.has_high_rank = true;
    gather_test_view(call, validation, options);
}
