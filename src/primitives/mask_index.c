/* The functions of compact.h that turn a mask into its index. */
#include "cl/common/params/mask_index.h"

#include "primitives/compact.h"
#include "primitives/scan.h"
#include "runtime/validation.h"

#define GPU_SOURCE "cl/gpu/mask_index.cl"

static rg_validator validate_index;

RG_DEFINE_CPU_KERNEL(index_mask, "cl/cpu/mask_index.c", .validate = validate_index);
RG_DEFINE_GPU_KERNEL(index_mask, GPU_SOURCE, rg_mask_index_params, .validate = validate_index,
                     .flags = RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(scan_block_counts, GPU_SOURCE, rg_mask_index_params,
                     .validate = validate_index);

static rg_mask write_index(rg_call *call, rg_address index, rg_address elements, int rank,
                           rg_address offsets, rg_mask_index_params params)
{
    const int64_t block_count = rg_count_mask_blocks(params.length);
    if (call->uses_gpu_kernels) {
        RG_LAUNCH_GPU(call, index_mask, RG_BUFFERS(index, elements, offsets), .params = &params,
                      .group_count = block_count);
        RG_LAUNCH_GPU(call, scan_block_counts, RG_BUFFERS(index), .params = &params,
                      .group_count = block_count > 1);
    } else {
        RG_LAUNCH_CPU(call, index_mask, RG_BUFFERS(index, elements, offsets), .params = &params,
                      .item_count = block_count,
                      .item_bytes = (int64_t)RG_MASK_BLOCK_LENGTH / 2 * params.element_size);
        if (block_count > 1)
            rg_prefix_sum(call, index, rg_advance_address(index, 8), block_count, "mask");
    }
    return (rg_mask){.data = index, .length = params.length, .rank = rank};
}

static rg_address allocate_index(rg_call *call, int64_t length)
{
    return rg_allocate_scratch(call, rg_get_mask_index_bytes(length));
}

rg_mask rg_index_mask(rg_call *call, rg_address index, const rg_tensor *mask)
{
    return write_index(call, index, rg_bind_input(call, mask), mask->rank, RG_NULL_ADDRESS,
                       (rg_mask_index_params){rg_row_elements(mask, 0), 0,
                                              rg_element_size(mask->dtype), RG_MARK_NOTHING});
}

rg_mask rg_prepare_mask(rg_call *call, const rg_tensor *mask)
{
    const int64_t length = rg_row_elements(mask, 0);
    if (call->uses_gpu_kernels && length <= RG_MASK_BLOCK_LENGTH)
        return (rg_mask){rg_bind_input(call, mask), length, mask->rank,
                         rg_element_size(mask->dtype), false};
    return rg_index_mask(call, allocate_index(call, length), mask);
}

rg_mask rg_require_mask_index(rg_call *call, rg_mask mask)
{
    if (mask.element_size == 0)
        return mask;
    rg_mask indexed =
        write_index(call, allocate_index(call, mask.length), mask.data, mask.rank, RG_NULL_ADDRESS,
                    (rg_mask_index_params){mask.length, 0, mask.element_size, RG_MARK_NOTHING});
    indexed.invert = mask.invert;
    return indexed;
}

static rg_mask index_in_sequences(rg_call *call, const rg_tensor *mask, rg_address offsets,
                                  int64_t sequence_count, enum rg_mask_marks marks)
{
    const int64_t length = rg_row_elements(mask, 0);
    return write_index(
        call, allocate_index(call, length), rg_bind_input(call, mask), 1, offsets,
        (rg_mask_index_params){length, sequence_count, rg_element_size(mask->dtype), (i32)marks});
}

rg_mask rg_restrict_mask(rg_call *call, const rg_tensor *mask, rg_address offsets,
                         int64_t sequence_count)
{
    return index_in_sequences(call, mask, offsets, sequence_count, RG_MARK_NOTHING);
}

rg_mask rg_mark_chunk_starts(rg_call *call, const rg_tensor *mask, rg_address offsets,
                             int64_t sequence_count)
{
    return index_in_sequences(call, mask, offsets, sequence_count, RG_MARK_SEQUENCE_STARTS);
}

rg_mask rg_mark_id_breaks(rg_call *call, rg_address ids, int64_t length)
{
    return write_index(call, allocate_index(call, length), ids, 1, RG_NULL_ADDRESS,
                       (rg_mask_index_params){length, 0, ids.is_int32 ? 4 : 8, RG_MARK_ID_BREAKS});
}

static void index_test_data(rg_call *call, rg_validation *validation, rg_address elements,
                            rg_address offsets, rg_mask_index_params params)
{
    write_index(call,
                rg_create_test_buffer(validation, RG_DATA_ZEROS, RG_UINT8,
                                      rg_get_mask_index_bytes(params.length)),
                elements, 1, offsets, params);
}

/* Two blocks of bytes; then unaligned bytes, wider elements, sequence starts and ids. */
static void validate_index(rg_call *call, rg_validation *validation)
{
    enum { LONG_LENGTH = RG_MASK_BLOCK_LENGTH + 301, LENGTH = 301, SEQUENCE_COUNT = 18 };
    const rg_address bytes = rg_create_test_buffer(validation, RG_DATA_MASK, RG_UINT8, LONG_LENGTH);
    index_test_data(call, validation, bytes, RG_NULL_ADDRESS,
                    (rg_mask_index_params){LONG_LENGTH, 0, 1, RG_MARK_NOTHING});
    for (rg_dtype dtype = RG_INT16; dtype <= RG_INT64; dtype++)
        index_test_data(call, validation,
                        rg_create_test_buffer(validation, RG_DATA_MASK, dtype, LENGTH),
                        RG_NULL_ADDRESS,
                        (rg_mask_index_params){LENGTH, 0, rg_element_size(dtype), RG_MARK_NOTHING});
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        index_test_data(
            call, validation, rg_advance_address(bytes, 1),
            rg_create_test_buffer(validation, RG_DATA_OFFSETS, dtype, SEQUENCE_COUNT + 1),
            (rg_mask_index_params){LENGTH, SEQUENCE_COUNT, 1,
                                   dtype == RG_INT32 ? RG_MARK_NOTHING : RG_MARK_SEQUENCE_STARTS});
        index_test_data(
            call, validation, rg_create_test_buffer(validation, RG_DATA_INDICES, dtype, LENGTH),
            RG_NULL_ADDRESS,
            (rg_mask_index_params){LENGTH, 0, rg_element_size(dtype), RG_MARK_ID_BREAKS});
    }
}
