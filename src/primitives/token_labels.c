#include "primitives/token_labels.h"

#include "cl/common/params/token_labels.h"
#include "runtime/validation.h"

static rg_validator validate_labels;

RG_DEFINE_CPU_KERNEL(write_token_labels, "cl/cpu/token_labels.c", .validate = validate_labels);
RG_DEFINE_GPU_KERNEL(write_token_labels, "cl/gpu/token_labels.cl", rg_label_params,
                     .validate = validate_labels);

void rg_write_token_labels(rg_call *call, const rg_packed_batch *out, const rg_tensor *values,
                           const rg_packed_sequences *sequences, int64_t ignore_index)
{
    const rg_label_params params = {sequences->count, sequences->element_count, ignore_index,
                                    values->strides[0], values->dtype};
    const int64_t item_count = rg_max(params.element_count, 1); /* cu_seqlens is never empty */
    const bool is_gpu = call->uses_gpu_kernels;
    rg_launch_kernel(
        call, &(const rg_launch){
                  is_gpu ? &rg_gpu_kernel_write_token_labels : &rg_cpu_kernel_write_token_labels,
                  RG_BUFFERS(
                      rg_bind_output(call, out->position_ids), rg_bind_output(call, out->labels),
                      rg_bind_output(call, out->segment_ids), rg_bind_output(call, out->cu_seqlens),
                      rg_bind_view(call, values, RG_BIND_READ), sequences->offsets,
                      sequences->slices, sequences->segment_ids),
                  .params = &params, .argument_name = "values",
                  .group_count = is_gpu ? rg_ceil_div(item_count, call->group_size) : 0,
                  .item_count = item_count, .item_bytes = 24});
}

static const rg_tensor *create_zeros(rg_validation *validation, rg_dtype dtype, int64_t length)
{
    return rg_create_test_tensor(validation, RG_DATA_ZEROS, dtype, 1, &length);
}

/* Two rows of 150 elements, of which the first ends with padding, from tokens of every type. */
static void validate_labels(rg_call *call, rg_validation *validation)
{
    enum { COUNT = 4, ELEMENT_COUNT = 300 };
    static const int64_t tables[3][2 * COUNT] = {
        {0, 100, 101, 150, ELEMENT_COUNT}, {160, 260, 7, 8, 0, 0, 10, 160}, {0, 1, -1, 0}};
    rg_address addresses[3];
    for (int i = 0; i < 3; i++) {
        const rg_tensor *table = create_zeros(validation, RG_INT64, (int64_t)2 * COUNT);
        memcpy(table->data, tables[i], sizeof tables[i]);
        addresses[i] = rg_bind_input(call, table);
    }
    const rg_packed_sequences sequences = {addresses[0], addresses[1], addresses[2], COUNT,
                                           ELEMENT_COUNT};
    for (rg_dtype dtype = RG_INT8; dtype <= RG_UINT64; dtype++) {
        const rg_dtype id_dtype = dtype % 2 ? RG_INT32 : RG_INT64;
        rg_packed_batch out = {.position_ids = create_zeros(validation, id_dtype, ELEMENT_COUNT)};
        out.labels = create_zeros(validation, RG_INT64, ELEMENT_COUNT);
        out.segment_ids = create_zeros(validation, id_dtype, ELEMENT_COUNT);
        out.cu_seqlens = create_zeros(validation, id_dtype, COUNT + 1);
        const rg_tensor *values =
            rg_create_test_tensor(validation, dtype == RG_UINT64 ? RG_DATA_INDICES : RG_DATA_BITS,
                                  dtype, 1, (int64_t[]){ELEMENT_COUNT});
        rg_write_token_labels(call, &out, values, &sequences, -100);
    }
}
