#include "primitives/model_masks.h"

#include "cl/common/params/model_masks.h"
#include "primitives/segments.h"
#include "runtime/validation.h"

static rg_validator validate_segment_mask, validate_block_mask;

RG_DEFINE_CPU_KERNEL(write_segment_mask, "cl/cpu/segment_mask.c",
                     .validate = validate_segment_mask);
RG_DEFINE_GPU_KERNEL(write_segment_mask, "cl/gpu/segment_mask.cl", rg_interval_mask_params,
                     .validate = validate_segment_mask, .flags = RG_KERNEL_STREAMING);
RG_DEFINE_ELEMENT_KERNEL(list_mask_blocks, "cl/element/block_mask.c",
                         .validate = validate_block_mask);

void rg_write_segment_mask(rg_call *call, const rg_tensor *out, const rg_tensor *segment_ids,
                           rg_window window)
{
    rg_interval_mask_params params = rg_describe_mask_elements(out->dtype);
    params.row_count = rg_row_elements(segment_ids, 0);
    params.column_count = segment_ids->shape[1];
    params.window = window;
    params.row_divisor = rg_make_size_divisor(params.column_count);
    if (params.row_count == 0)
        return;
    const rg_address output = rg_bind_output(call, out);
    const rg_address ids = rg_bind_integers(call, segment_ids, "segment_ids");
    if (call->uses_gpu_kernels)
        RG_LAUNCH_GPU(call, write_segment_mask, RG_BUFFERS(output, ids), .params = &params,
                      .group_count = rg_count_vector_groups(call, rg_row_bytes(out, 0), 0));
    else
        RG_LAUNCH_CPU(call, write_segment_mask, RG_BUFFERS(output, ids), .params = &params,
                      .item_count = params.row_count, .item_bytes = rg_row_bytes(out, 3));
}

void rg_write_block_mask(rg_call *call, const rg_block_lists *out, const rg_tensor *q_offsets,
                         const rg_tensor *k_offsets, rg_window window, int64_t block_size)
{
    const int64_t column_count = out->kv_indices->shape[3];
    const list_mask_blocks_params params = {
        .segment_count = q_offsets->shape[0] - 1,
        .block_size = block_size,
        .row_count = out->kv_indices->shape[2],
        .column_count = column_count,
        .chunk_count = rg_max(rg_ceil_div(column_count, RG_BLOCK_MASK_CHUNK_COLUMNS), 1),
        .window = window};
    const rg_address queries =
        rg_bind_offsets(call, q_offsets, "q_offsets", RG_NO_LIMIT, RG_NO_LIMIT);
    const rg_address keys =
        k_offsets ? rg_bind_offsets(call, k_offsets, "k_offsets", RG_NO_LIMIT, RG_NO_LIMIT)
                  : queries;
    const rg_address partial_counts = rg_bind_output(call, out->kv_num_blocks);
    const rg_address partial_columns = rg_bind_output(call, out->kv_indices);
    const rg_address full_counts = rg_bind_output(call, out->full_kv_num_blocks);
    const rg_address full_columns = rg_bind_output(call, out->full_kv_indices);
    RG_LAUNCH_CPU(
        call, list_mask_blocks,
        RG_BUFFERS(partial_counts, partial_columns, full_counts, full_columns, queries, keys),
        .params = &params, .argument_name = "kv_indices",
        .item_count = rg_max(params.row_count * params.chunk_count, 1),
        .item_bytes = 8 * rg_min(column_count, RG_BLOCK_MASK_CHUNK_COLUMNS) + 64);
}

static void validate_segment_mask(rg_call *call, rg_validation *validation)
{
    static const rg_dtype dtypes[] = {RG_BOOL, RG_BFLOAT16, RG_FLOAT32, RG_FLOAT64};
    for (int i = 0; i < 8; i++) {
        const int64_t width = i < 2 ? 37 : 19;
        const rg_tensor *ids = rg_create_test_tensor(
            validation, RG_DATA_INDICES, i % 2 ? RG_INT32 : RG_INT64, 2, (int64_t[]){2, width});
        memset(ids->data, 0xff, 16); /* padding */
        call->uses_streaming_stores = i % 2;
        rg_write_segment_mask(call,
                              rg_create_test_tensor(validation, RG_DATA_BITS, dtypes[i / 2], 4,
                                                    (int64_t[]){2, 1, width, width}),
                              ids,
                              (rg_window){i % 2 ? RG_NO_LIMIT : 9, i % 3 ? RG_NO_LIMIT : 0, false});
    }
}

/* The second shape has two chunks of columns. */
static void validate_block_mask(rg_call *call, rg_validation *validation)
{
    for (int i = 0; i < 2; i++) {
        const int64_t shape[] = {1, 1, 20, i ? RG_BLOCK_MASK_CHUNK_COLUMNS + 4 : 20};
        const rg_tensor *tensors[6];
        for (int t = 0; t < 6; t++)
            tensors[t] =
                t < 4 ? rg_create_test_tensor(validation, RG_DATA_BITS, RG_INT32, 3 + t % 2, shape)
                      : rg_create_test_tensor(validation, RG_DATA_OFFSETS, i ? RG_INT32 : RG_INT64,
                                              1, (int64_t[]){5});
        rg_write_block_mask(call, &(rg_block_lists){tensors[0], tensors[1], tensors[2], tensors[3]},
                            tensors[4], tensors[5], (rg_window){i ? 8 : RG_NO_LIMIT, i, i}, 3);
    }
}
