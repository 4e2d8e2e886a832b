#include "primitives/chunking.h"

#include "cl/common/tuning.h"
#include "primitives/dense.h"
#include "runtime/validation.h"

#define CPU_SOURCE "cl/cpu/chunking.c"
#define GPU_SOURCE "cl/gpu/chunking.cl"
#define GPU_OPTIONS .flags = RG_KERNEL_COMPUTES_IN_DTYPE, .options = {{"DTYPE", RG_REAL_TYPES}}

_Static_assert(RG_FLOAT64 == 12, GPU_SOURCE " tests DTYPE in the preprocessor");

static rg_validator validate_cosines, validate_averages;

RG_DEFINE_CPU_KERNEL(compute_cosine_logprobs, CPU_SOURCE, .validate = validate_cosines,
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE);
RG_DEFINE_CPU_KERNEL(compute_segment_ema, CPU_SOURCE, .validate = validate_averages,
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE);
RG_DEFINE_GPU_KERNEL(compute_cosine_logprobs, GPU_SOURCE, rg_cosine_params,
                     .validate = validate_cosines, GPU_OPTIONS);
RG_DEFINE_GPU_KERNEL(compute_segment_ema, GPU_SOURCE, rg_ema_params, .validate = validate_averages,
                     GPU_OPTIONS);

void rg_compute_cosine_logprobs(rg_call *call, rg_dtype dtype, const rg_cosine_params *params,
                                rg_address output, rg_address queries, rg_address keys,
                                rg_address offsets, rg_address previous)
{
    if (call->uses_gpu_kernels) {
        const int64_t rows_per_group = rg_max(call->group_size / RG_GPU_COSINE_ROW_GROUP_SIZE, 1);
        RG_LAUNCH_GPU(call, compute_cosine_logprobs,
                      RG_BUFFERS(output, queries, keys, offsets, previous), .params = params,
                      .options = {(uint8_t)dtype},
                      .group_count = rg_ceil_div(params->row_count, rows_per_group));
    } else {
        RG_LAUNCH_CPU(call, compute_cosine_logprobs,
                      RG_BUFFERS(output, queries, keys, offsets, previous), .params = params,
                      .options = {(uint8_t)dtype}, .item_count = params->row_count,
                      .item_bytes = 8 * params->feature_count + 64);
    }
}

void rg_compute_segment_ema(rg_call *call, rg_dtype dtype, rg_ema_params params, rg_address output,
                            rg_address values, rg_address weights, rg_address offsets,
                            rg_address initial)
{
    const int64_t element_count = params.row_count * params.column_count;
    if (element_count == 0)
        return;
    if (call->uses_gpu_kernels) {
        const int64_t work_item_count = rg_max(params.sequence_count * params.column_count,
                                               rg_ceil_div(element_count, RG_GPU_EMA_MAX_ZEROS));
        const int64_t group_count = rg_ceil_div(work_item_count, call->group_size);
        params.zeros_per_group = rg_ceil_div(element_count, group_count);
        RG_LAUNCH_GPU(call, compute_segment_ema,
                      RG_BUFFERS(output, values, weights, offsets, initial), .params = &params,
                      .options = {(uint8_t)dtype}, .group_count = group_count);
    } else {
        /* A sequence is serial, so only its columns can be divided among tasks. */
        const int64_t columns_per_task = rg_min(params.column_count, RG_CPU_EMA_COLUMNS_PER_TASK);
        RG_LAUNCH_CPU(call, compute_segment_ema,
                      RG_BUFFERS(output, values, weights, offsets, initial), .params = &params,
                      .options = {(uint8_t)dtype}, .item_count = params.row_count,
                      .column_count = params.column_count, .columns_per_task = columns_per_task,
                      .items_per_task = rg_get_items_per_task(call, 8 * columns_per_task));
    }
}

enum { SEQUENCE_COUNT = 5, ROW_COUNT = 45, COLUMN_COUNT = 19 };

/* Rows lie before and after the sequences, of which one is empty. */
static rg_address create_test_offsets(rg_call *call, rg_validation *validation, rg_dtype dtype)
{
    static const int offsets[SEQUENCE_COUNT + 1] = {2, 3, 3, 22, 30, 41};
    const rg_tensor *tensor =
        rg_create_test_tensor(validation, RG_DATA_ZEROS, dtype, 1, (int64_t[]){SEQUENCE_COUNT + 1});
    for (int i = 0; i <= SEQUENCE_COUNT; i++)
        rg_store(tensor->data, i, rg_element_size(dtype), (u64)offsets[i]);
    return rg_bind_input(call, tensor);
}

static rg_address create_test_rows(rg_validation *validation, rg_dtype dtype, int64_t row_count)
{
    return rg_create_test_buffer(validation, RG_DATA_BITS, dtype, row_count * COLUMN_COUNT);
}

static void validate_cosines(rg_call *call, rg_validation *validation)
{
    const rg_dtype dtype = validation->options[0];
    const rg_tensor *queries = rg_create_test_tensor(validation, RG_DATA_BITS, dtype, 2,
                                                     (int64_t[]){ROW_COUNT, COLUMN_COUNT});
    /* Rows 4 to 7 need rescaling: they are zero, tiny, or have one huge element. */
    for (int i = 4 * COLUMN_COUNT; i < 6 * COLUMN_COUNT; i++)
        rg_store(queries->data, i, rg_element_size(dtype),
                 rg_from_double(i < 5 * COLUMN_COUNT ? 0 : i * 1e-30, dtype));
    for (int row = 6; row < 8; row++)
        rg_store(queries->data, row * COLUMN_COUNT + row, rg_element_size(dtype),
                 rg_from_double(1e30, dtype));
    const rg_address query_rows = rg_bind_input(call, queries),
                     keys = create_test_rows(validation, dtype, ROW_COUNT);
    for (int lookahead = 0; lookahead < 2; lookahead++) {
        const rg_cosine_params params = {ROW_COUNT, SEQUENCE_COUNT, COLUMN_COUNT, lookahead,
                                         rg_from_double(0.01, dtype)};
        const rg_address offsets =
            create_test_offsets(call, validation, lookahead ? RG_INT32 : RG_INT64);
        const rg_address previous =
            lookahead ? RG_NULL_ADDRESS : create_test_rows(validation, dtype, SEQUENCE_COUNT);
        const rg_address output =
            rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, ROW_COUNT);
        rg_allow_rounding(validation);
        rg_compute_cosine_logprobs(call, dtype, &params, output, query_rows, keys, offsets,
                                   previous);
    }
}

static void validate_averages(rg_call *call, rg_validation *validation)
{
    const rg_dtype dtype = validation->options[0];
    const rg_address values = create_test_rows(validation, dtype, ROW_COUNT);
    const rg_address weights = rg_create_test_buffer(validation, RG_DATA_BITS, dtype, ROW_COUNT);
    for (int has_initial = 0; has_initial < 2; has_initial++) {
        const rg_address offsets =
            create_test_offsets(call, validation, has_initial ? RG_INT32 : RG_INT64);
        const rg_address initial =
            has_initial ? create_test_rows(validation, dtype, SEQUENCE_COUNT) : RG_NULL_ADDRESS;
        rg_compute_segment_ema(
            call, dtype, (rg_ema_params){ROW_COUNT, SEQUENCE_COUNT, COLUMN_COUNT, 0},
            create_test_rows(validation, dtype, ROW_COUNT), values, weights, offsets, initial);
    }
}
