#include "primitives/scores.h"

#include "primitives/scan.h"

rg_address rg_bind_strided_rows(rg_call *call, const rg_tensor *tensor, int64_t *row_stride)
{
    const int64_t length = rg_get_row_length(tensor);
    const bool is_copied = length > 1 && tensor->strides[tensor->rank - 1] != 1;
    const bool has_rows = tensor->rank == 2 && tensor->shape[0] > 1 && length > 0;
    *row_stride = !has_rows ? 0 : is_copied ? length : tensor->strides[0];
    return is_copied ? rg_bind_input(call, tensor) : rg_bind_view(call, tensor, RG_BIND_READ);
}

rg_bound_scores rg_bind_scores(rg_call *call, const rg_scores *scores, bool kernels_check_bounds,
                               int64_t max_length)
{
    const int64_t width = rg_get_row_length(scores->tensor);
    const bool is_packed = scores->kind == RG_ROWS_PACKED;
    rg_bound_scores bound = {.rows = {rg_count_score_rows(scores), width, 0, scores->kind},
                             .bounds_name = is_packed ? "offsets" : "lengths"};
    if (scores->bounds && kernels_check_bounds)
        bound.bounds = rg_bind_integers(call, scores->bounds, bound.bounds_name);
    else if (is_packed)
        bound.bounds = rg_bind_offsets(call, scores->bounds, bound.bounds_name, width, max_length);
    else if (scores->bounds)
        bound.bounds = rg_bind_lengths(call, scores->bounds, bound.bounds_name, width);
    bound.data = rg_bind_strided_rows(call, scores->tensor, &bound.rows.stride);
    if (is_packed || bound.rows.count == 1)
        bound.rows.stride = width;
    return bound;
}

rg_scores rg_create_test_scores(rg_validation *validation, int kind, int64_t width)
{
    const rg_dtype dtype = validation->options[0];
    const size_t size = (size_t)rg_element_size(dtype);
    const bool is_packed = kind == RG_ROWS_PACKED;
    rg_scores scores = {rg_create_test_tensor(validation, RG_DATA_BITS, dtype, is_packed ? 1 : 2,
                                              (int64_t[]){is_packed ? 3 * width : 3, width}),
                        NULL, kind};
    u8 *data = scores.tensor->data;
    memset(data + size, 0xff, size);
    memset(data + (size_t)(2 * width + 3) * size, 0, (size_t)(width - 3) * size);
    if (kind == RG_ROWS_FULL)
        return scores;
    const int64_t offsets[] = {1, width + 5, width + 8, 3 * width - 2};
    const int64_t lengths[] = {width, 3, width - 2};
    const rg_dtype bounds_dtype = kind == RG_ROWS_PADDED_LEFT ? RG_INT32 : RG_INT64;
    const int64_t count = is_packed ? 4 : 3;
    scores.bounds = rg_create_test_tensor(validation, RG_DATA_ZEROS, bounds_dtype, 1, &count);
    for (int64_t i = 0; i < count; i++)
        rg_store(scores.bounds->data, i, rg_element_size(bounds_dtype),
                 (u64)(is_packed ? offsets[i] : lengths[i]));
    return scores;
}

rg_address rg_create_test_mask(rg_validation *validation, const rg_scores *scores)
{
    return rg_create_test_buffer(validation, RG_DATA_BITS, RG_UINT8,
                                 rg_row_elements(scores->tensor, 0));
}
