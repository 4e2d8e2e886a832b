#include "primitives/score_mask.h"

#include "cl/common/tuning.h"
#include "primitives/scan.h"

#define CPU_SOURCE "cl/cpu/score_mask.c"
#define GPU_SOURCE "cl/gpu/score_mask.cl"
#define FLOAT_OPTION .options = {{"DTYPE", RG_FLOAT_TYPES}}

static rg_validator validate_tiles, validate_threshold, validate_bernoulli;

RG_DEFINE_CPU_KERNEL(mark_threshold, CPU_SOURCE, .validate = validate_threshold);
RG_DEFINE_CPU_KERNEL(mark_bernoulli, CPU_SOURCE, .validate = validate_bernoulli,
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE);
RG_DEFINE_GPU_KERNEL(mark_threshold_tiles, GPU_SOURCE, rg_score_mask_params, FLOAT_OPTION,
                     .validate = validate_tiles, .flags = RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(mark_threshold, GPU_SOURCE, rg_score_mask_params, FLOAT_OPTION,
                     .validate = validate_threshold, .flags = RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(mark_bernoulli, GPU_SOURCE, rg_score_mask_params, FLOAT_OPTION,
                     .validate = validate_bernoulli,
                     .flags = RG_KERNEL_STREAMING | RG_KERNEL_COMPUTES_IN_DTYPE);

static rg_bound_scores bind_scores(rg_call *call, rg_score_mask_params *params,
                                   const rg_scores *scores)
{
    params->element_count = rg_row_elements(scores->tensor, 0);
    const bool kernels_check_bounds =
        call->uses_gpu_kernels && scores->kind != RG_ROWS_PACKED && params->element_count > 0;
    const rg_bound_scores bound = rg_bind_scores(call, scores, kernels_check_bounds, RG_NO_LIMIT);
    params->rows = bound.rows;
    if (call->uses_gpu_kernels)
        params->width_divisor = rg_make_divisor_32((u32)rg_clamp(bound.rows.width, 1, UINT32_MAX));
    return bound;
}

static int64_t count_groups(const rg_call *call, const rg_score_mask_params *params, rg_dtype dtype)
{
    return rg_ceil_div(params->element_count,
                       call->group_size * RG_GPU_MARK_ITEM_COUNT(rg_element_size(dtype)));
}

void rg_mark_above_threshold(rg_call *call, rg_address mask, const rg_scores *scores,
                             int64_t threshold_key)
{
    rg_score_mask_params params = {.threshold_key = threshold_key};
    const rg_bound_scores bound = bind_scores(call, &params, scores);
    const rg_dtype dtype = scores->tensor->dtype;
    const int64_t count = params.element_count, size = rg_element_size(dtype);
    /* With no sequence, every packed element is padding. */
    const bool is_all_padding = scores->kind == RG_ROWS_PACKED && bound.rows.count == 0;
    const bool is_flat =
        is_all_padding || (scores->kind == RG_ROWS_FULL && bound.rows.stride == bound.rows.width);
    if (is_all_padding)
        params.threshold_key = rg_get_infinity_bits(dtype);
    if (is_flat)
        params.rows = (rg_score_rows){1, count, count, RG_ROWS_FULL};

    if (!call->uses_gpu_kernels)
        RG_LAUNCH_CPU(call, mark_threshold, RG_BUFFERS(mask, bound.data, bound.bounds),
                      .params = &params, .options = {dtype}, .item_count = count,
                      .item_bytes = size);
    else if (is_flat)
        RG_LAUNCH_GPU(call, mark_threshold_tiles, RG_BUFFERS(mask, bound.data), .params = &params,
                      .options = {dtype},
                      .group_count = rg_ceil_div(count * size, call->group_size *
                                                                   RG_GPU_SCORE_VECTOR_COUNT * 16));
    else
        RG_LAUNCH_GPU(call, mark_threshold, RG_BUFFERS(mask, bound.data, bound.bounds),
                      .params = &params, .options = {dtype}, .argument_name = bound.bounds_name,
                      .group_count = count_groups(call, &params, dtype));
}

void rg_mark_bernoulli(rg_call *call, rg_address mask, const rg_scores *logprobs,
                       const rg_bernoulli *bernoulli, rg_address first_columns)
{
    const rg_dtype dtype = logprobs->tensor->dtype;
    if (rg_count_score_rows(logprobs) == 0) {
        rg_mark_above_threshold(call, mask, logprobs, rg_get_infinity_bits(dtype));
        return;
    }
    rg_score_mask_params params = {.bernoulli = *bernoulli};
    const rg_bound_scores bound = bind_scores(call, &params, logprobs);
    if (call->uses_gpu_kernels)
        RG_LAUNCH_GPU(call, mark_bernoulli,
                      RG_BUFFERS(mask, bound.data, bound.bounds, first_columns), .params = &params,
                      .options = {dtype}, .argument_name = bound.bounds_name,
                      .group_count = count_groups(call, &params, dtype));
    else
        RG_LAUNCH_CPU(call, mark_bernoulli,
                      RG_BUFFERS(mask, bound.data, bound.bounds, first_columns), .params = &params,
                      .options = {dtype}, .item_count = params.element_count, .item_bytes = 16);
}

/* A whole tile and a partial one, with an aligned mask and with an unaligned one. */
static void validate_tiles(rg_call *call, rg_validation *validation)
{
    const int64_t tile_length = validation->group_size * RG_GPU_SCORE_VECTOR_COUNT * 16 /
                                rg_element_size(validation->options[0]);
    const rg_scores scores = rg_create_test_scores(validation, RG_ROWS_FULL, tile_length / 3 + 20);
    for (int offset = 0; offset < 2; offset++) {
        const rg_address mask = rg_create_test_buffer(validation, RG_DATA_BITS, RG_UINT8,
                                                      rg_row_elements(scores.tensor, 0) + offset);
        rg_mark_above_threshold(call, rg_advance_address(mask, offset), &scores, -offset);
    }
}

static void validate_threshold(rg_call *call, rg_validation *validation)
{
    for (int kind = RG_ROWS_PADDED_RIGHT; kind <= RG_ROWS_PACKED; kind++) {
        const rg_scores scores = rg_create_test_scores(validation, kind, 403);
        call->uses_streaming_stores = kind == RG_ROWS_PACKED;
        rg_mark_above_threshold(call, rg_create_test_mask(validation, &scores), &scores, 0);
    }
}

static void validate_bernoulli(rg_call *call, rg_validation *validation)
{
    for (int kind = RG_ROWS_FULL; kind <= RG_ROWS_PACKED; kind++) {
        const rg_scores logprobs = rg_create_test_scores(validation, kind, 203);
        const rg_bernoulli bernoulli = {7, 2, (u64)kind, kind < RG_ROWS_PADDED_LEFT ? 1 : 0.25F, 0};
        const rg_address first_columns =
            kind % 2 ? rg_create_test_buffer(validation, RG_DATA_INDICES,
                                             kind == RG_ROWS_PACKED ? RG_INT32 : RG_INT64, 3)
                     : RG_NULL_ADDRESS;
        rg_mark_bernoulli(call, rg_create_test_mask(validation, &logprobs), &logprobs, &bernoulli,
                          first_columns);
    }
}
