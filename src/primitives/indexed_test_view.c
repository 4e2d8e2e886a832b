#include "primitives/indexed_test_view.h"

rg_address rg_create_test_indices(rg_call *call, rg_validation *validation, rg_dtype dtype,
                                  int64_t count, int64_t size)
{
    const rg_tensor *indices = rg_create_test_tensor(validation, RG_DATA_ZEROS, dtype, 1, &count);
    for (int64_t i = 0; i < count; i++)
        rg_store(indices->data, i, rg_element_size(dtype),
                 (u64)(i % 3 == 0 ? 1 : i * i / 3 % size - (i % 5 == 0 ? size : 0)));
    return rg_bind_view(call, indices, RG_BIND_READ);
}

void rg_create_test_view(rg_call *call, rg_validation *validation, rg_indexed_view *view,
                         rg_strided_array *array, const rg_test_view_options *options)
{
    const int element_size = rg_element_size(options->dtype);
    const int64_t extra = options->has_high_rank ? 2 : 1;
    const int64_t outer_size = rg_max(options->outer_size, extra);
    const int64_t row_bytes = options->row_length * element_size;
    *view = (rg_indexed_view){
        options->dtype,
        .rank = 5,
        .shape = {outer_size, options->update_count, extra, extra, options->row_length},
        .strides = {extra * extra * row_bytes, 0, row_bytes, extra * row_bytes, element_size},
        .index_begin = 1,
        .index_end = 2,
        .term_count = options->term_count};
    int64_t table_bytes = outer_size * extra * extra * row_bytes;
    for (int i = 0; i < options->term_count; i++) {
        const int64_t size = i > 0 ? 2 : options->table_row_count ? options->table_row_count : 18;
        const rg_dtype index_type = (i + options->starts_with_int32) % 2 ? RG_INT32 : RG_INT64;
        view->terms[i] = (rg_index_term){
            "indices",
            rg_create_test_indices(call, validation, index_type, options->update_count, size),
            options->update_count,
            {size, table_bytes, i, options->has_padding},
            {0, 1}};
        table_bytes *= size;
    }
    if (options->has_padding && call->uses_gpu_kernels) {
        view->page_size = 2;
        view->page_stride = 2 * view->terms[0].axis.stride;
    }
    view->data =
        rg_create_test_buffer(validation, RG_DATA_BITS, options->dtype, table_bytes / element_size);
    int64_t count = 1;
    for (int d = view->rank - 1; d >= 0; count *= view->shape[d--])
        array->strides[d] = count * element_size;
    array->data = rg_create_test_buffer(validation, RG_DATA_BITS, options->dtype, count);
}
