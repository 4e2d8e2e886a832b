#include "primitives/sequence_masks.h"

#include "primitives/segments.h"
#include "runtime/validation.h"

static rg_validator validate_masks;

RG_DEFINE_CPU_KERNEL(write_interval_mask, "cl/cpu/interval_mask.c", .validate = validate_masks);
RG_DEFINE_GPU_KERNEL(write_interval_mask, "cl/gpu/interval_mask.cl", rg_interval_mask_params,
                     .validate = validate_masks, .flags = RG_KERNEL_STREAMING);

rg_interval_mask_params rg_describe_mask_elements(rg_dtype dtype)
{
    const int size = rg_element_size(dtype);
    if (!rg_is_float(dtype))
        return (rg_interval_mask_params){.true_pattern = rg_repeat_element(1, size),
                                         .element_size = size};
    const uint64_t lowest =
        (uint64_t)1 << (8 * size - 1) | (uint64_t)(rg_get_infinity_bits(dtype) - 1);
    return (rg_interval_mask_params){.false_pattern = rg_repeat_element(lowest, size),
                                     .element_size = size};
}

static void launch_mask(rg_call *call, rg_interval_mask_params *params, const rg_tensor *out,
                        rg_address queries, rg_address keys, const char *const *names)
{
    params->row_count = out->shape[0];
    params->column_count = out->shape[1];
    const rg_address output = rg_bind_output(call, out);
    if (call->uses_gpu_kernels) {
        params->row_divisor = rg_make_size_divisor(rg_row_bytes(out, 1));
        RG_LAUNCH_GPU(call, write_interval_mask, RG_BUFFERS(output, queries, keys),
                      .params = params, .argument_names = names,
                      .group_count = rg_count_vector_groups(call, rg_row_bytes(out, 0),
                                                            params->segment_count + 1));
    } else {
        const bool is_empty = rg_row_elements(out, 0) == 0;
        RG_LAUNCH_CPU(call, write_interval_mask, RG_BUFFERS(output, queries, keys),
                      .params = params, .argument_names = names,
                      .item_count = is_empty ? 1 : params->row_count,
                      .column_count = is_empty ? 0 : params->column_count,
                      .item_bytes = params->element_size);
    }
}

void rg_write_length_mask(rg_call *call, const rg_tensor *out, const rg_tensor *lengths,
                          rg_side side)
{
    static const char *const names[] = {"out", "lengths", NULL};
    rg_interval_mask_params params = rg_describe_mask_elements(out->dtype);
    params.segment_count = lengths->shape[0];
    params.pads_left = side == RG_SIDE_LEFT;
    const rg_address input = call->uses_gpu_kernels
                                 ? rg_bind_integers(call, lengths, "lengths")
                                 : rg_bind_lengths(call, lengths, "lengths", out->shape[1]);
    launch_mask(call, &params, out, input, RG_NULL_ADDRESS, names);
}

void rg_write_attention_mask(rg_call *call, const rg_tensor *out, const rg_tensor *q_offsets,
                             const rg_tensor *k_offsets, rg_window window)
{
    static const char *const names[][4] = {{"out", "q_offsets", "q_offsets", NULL},
                                           {"out", "q_offsets", "k_offsets", NULL}};
    rg_interval_mask_params params = rg_describe_mask_elements(out->dtype);
    params.segment_count = q_offsets->shape[0] - 1;
    params.window = window;
    params.is_attention = true;
    const rg_address queries =
        rg_bind_segment_offsets(call, q_offsets, "q_offsets", RG_NO_LIMIT, RG_NO_LIMIT);
    const rg_address keys =
        k_offsets ? rg_bind_segment_offsets(call, k_offsets, "k_offsets", RG_NO_LIMIT, RG_NO_LIMIT)
                  : queries;
    launch_mask(call, &params, out, queries, keys, names[k_offsets != NULL]);
}

static void validate_masks(rg_call *call, rg_validation *validation)
{
    static const rg_dtype dtypes[] = {RG_BOOL, RG_FLOAT16, RG_UINT8, RG_FLOAT32};
    for (int i = 0; i < 4; i++) {
        const rg_dtype index_dtype = i % 2 ? RG_INT32 : RG_INT64;
        call->uses_streaming_stores = i >= 2;
        const rg_tensor *lengths =
            rg_create_test_tensor(validation, RG_DATA_INDICES, index_dtype, 1, (int64_t[]){21});
        rg_write_length_mask(
            call,
            rg_create_test_tensor(validation, RG_DATA_BITS, RG_BOOL, 2, (int64_t[]){21, 7 + i}),
            lengths, i % 2 ? RG_SIDE_LEFT : RG_SIDE_RIGHT);
        const rg_tensor *offsets[2];
        for (int side = 0; side < 2; side++)
            offsets[side] =
                rg_create_test_tensor(validation, RG_DATA_OFFSETS, index_dtype, 1, (int64_t[]){4});
        rg_write_attention_mask(
            call,
            rg_create_test_tensor(validation, RG_DATA_BITS, dtypes[i], 2, (int64_t[]){45, 99}),
            offsets[0], offsets[1], (rg_window){i < 2 ? RG_NO_LIMIT : 3, i, i % 2});
    }
}
