#include "cl/common/params/gather.h"
#include "primitives/gather.h"
#include "primitives/indexed_test_view.h"

static rg_validator validate_combine_rows;

RG_DEFINE_CPU_KERNEL(combine_rows, "cl/cpu/combine_rows.c", .flags = RG_KERNEL_COMPUTES_IN_DTYPE,
                     .validate = validate_combine_rows);
RG_DEFINE_GPU_KERNEL(combine_rows, "cl/gpu/combine_rows.cl", rg_combine_params,
                     .options = {{"DTYPE", RG_FLOAT_TYPES}, {"IS_VECTOR", RG_FIRST_VALUES(2)}},
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE, .validate = validate_combine_rows);

void rg_combine_indexed_rows(rg_call *call, rg_address out, const rg_indexed_view *view,
                             rg_address weights, rg_dtype weight_type)
{
    const rg_index_term *term = &view->terms[0];
    const int element_size = rg_element_size(view->dtype);
    int64_t row_bytes = element_size;
    bool has_contiguous_rows = true;
    for (int d = view->rank - 1; d >= 2; row_bytes *= view->shape[d--])
        has_contiguous_rows &= view->shape[d] == 1 || view->strides[d] == row_bytes;
    if (row_bytes == 0 || view->shape[0] == 0) {
        rg_check_terms(call, view);
        return;
    }
    rg_combine_params params = {term->axis, view->shape[0], view->shape[1],
                                .weight_type = weight_type, .is_gathered = !has_contiguous_rows};
    rg_address rows = view->data;
    if (params.is_gathered) {
        rows = rg_allocate_scratch(call, term->count * row_bytes);
        rg_gather(call, rows, view, 0);
        params.axis.stride = row_bytes;
    }
    if (!call->uses_gpu_kernels) {
        RG_LAUNCH_CPU(call, combine_rows, RG_BUFFERS(out, rows, term->indices, weights),
                      .params = &params, .options = {view->dtype}, .argument_name = term->name,
                      .item_count = params.out_row_count, .column_count = row_bytes / element_size,
                      .item_bytes = (params.term_count + 1) * element_size);
        return;
    }
    const int64_t offset_bits =
        row_bytes | params.axis.stride | rg_get_alignment(call, out) | rg_get_alignment(call, rows);
    const bool is_vector = offset_bits % 16 == 0;
    params.word_count = row_bytes / (is_vector ? 16 : element_size);
    RG_LAUNCH_GPU(
        call, combine_rows, RG_BUFFERS(out, rows, term->indices, weights), .params = &params,
        .options = {view->dtype, is_vector}, .argument_name = term->name,
        .group_count = rg_ceil_div(params.out_row_count * params.word_count, call->group_size));
}

/* Both index types, with weights of the rows' type and of float32, and rows that are contiguous and
 * that are gathered first. */
static void validate_combine_rows(rg_call *call, rg_validation *validation)
{
    enum { OUT_ROW_COUNT = 7, TERM_COUNT = 6, ROW_COUNT = 9, INDEX_COUNT = 42 };
    const rg_dtype dtype = (rg_dtype)validation->options[0];
    const int64_t element_size = rg_element_size(dtype);
    const int64_t row_length = validation->options[1] ? 40 : 41;
    for (int step = 1; step <= 2; step++) {
        const rg_dtype weight_type = step == 1 ? dtype : RG_FLOAT32;
        const rg_address indices = rg_create_test_indices(
            call, validation, step == 1 ? RG_INT64 : RG_INT32, INDEX_COUNT, ROW_COUNT);
        const rg_indexed_view view = {
            dtype,
            rg_create_test_buffer(validation, RG_DATA_BITS, dtype, ROW_COUNT * row_length * step),
            3,
            {OUT_ROW_COUNT, TERM_COUNT, row_length},
            {0, 0, step * element_size},
            .index_end = 2,
            .term_count = 1,
            .terms = {{"indices",
                       indices,
                       INDEX_COUNT,
                       {ROW_COUNT, row_length * step * element_size, 0, true},
                       {TERM_COUNT, 1}}}};
        const rg_address weights =
            rg_create_test_buffer(validation, RG_DATA_BITS, weight_type, INDEX_COUNT);
        call->uses_streaming_stores = step == 2;
        rg_combine_indexed_rows(
            call,
            rg_create_test_buffer(validation, RG_DATA_BITS, dtype, OUT_ROW_COUNT * row_length),
            &view, weights, weight_type);
    }
}
