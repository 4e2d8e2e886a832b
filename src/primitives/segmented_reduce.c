#include "primitives/segmented_reduce.h"

#include "cl/common/params/segmented_reduce.h"
#include "primitives/segments.h"
#include "runtime/validation.h"

#define CPU_SOURCE "cl/cpu/segmented_reduce.c"
#define GPU_SOURCE "cl/gpu/segmented_reduce.cl"

static rg_status describe_error(const rg_device_error *error, const char *argument_name,
                                rg_error *err)
{
    const bool is_int64 = error->detail == -(error->value < 0);
    rg_element_text sum =
        rg_element_format((uint64_t)error->value, is_int64 ? RG_INT64 : RG_UINT64);
    if (!is_int64 && error->detail != 0)
        snprintf(sum.text, sizeof sum.text, "about %.6g",
                 (double)error->detail * 0x1p64 + (double)(uint64_t)error->value);
    return rg_fail(err, RG_ERROR_VALUE,
                   "%s: the sum of sequence %" PRId64 " is %s, which does not fit %s",
                   argument_name, error->position, sum.text, rg_dtype_name((rg_dtype)error->limit));
}

static rg_validator validate_cpu_kernels, validate_vectors, validate_columns, validate_levels;

#define SHARED_FIELDS .describe_error = describe_error, .flags = RG_KERNEL_COMPUTES_IN_DTYPE
#define GPU_OPTIONS .options = {{"DTYPE", RG_ALL_TYPES}, {"OP", RG_FIRST_VALUES(RG_REDUCE_MAX + 1)}}
RG_DEFINE_CPU_KERNEL(reduce_blocks, CPU_SOURCE, .validate = validate_cpu_kernels, SHARED_FIELDS);
RG_DEFINE_CPU_KERNEL(finish_segments, CPU_SOURCE, .validate = validate_cpu_kernels, SHARED_FIELDS);
RG_DEFINE_GPU_KERNEL(reduce_block_vectors, GPU_SOURCE, rg_segmented_reduce_params, GPU_OPTIONS,
                     .validate = validate_vectors, SHARED_FIELDS | RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(reduce_block_columns, GPU_SOURCE, rg_segmented_reduce_params, GPU_OPTIONS,
                     .validate = validate_columns, SHARED_FIELDS);
RG_DEFINE_GPU_KERNEL(combine_partials, GPU_SOURCE, rg_segmented_reduce_params, GPU_OPTIONS,
                     .validate = validate_levels, SHARED_FIELDS);

typedef struct {
    rg_segmented_reduce_params params;
    rg_dtype dtype;
    rg_address output, partials, values, offsets;
} reduce_plan;

static void launch_cpu_kernels(rg_call *call, const reduce_plan *plan)
{
    const rg_segmented_reduce_params *params = &plan->params;
    const int size = rg_element_size(plan->dtype);
    const int64_t columns_per_task =
        rg_min(params->column_count, (int64_t)4 * RG_CPU_REDUCE_TILE_COLUMNS);
    RG_LAUNCH_CPU(call, reduce_blocks,
                  RG_BUFFERS(plan->output, plan->partials, plan->values, plan->offsets),
                  .params = params, .argument_name = "out", .options = {(uint8_t)plan->dtype},
                  .item_count = params->row_count, .column_count = params->column_count,
                  .columns_per_task = columns_per_task,
                  .items_per_task =
                      RG_REDUCE_BLOCK_ROWS *
                      rg_get_items_per_task(call, RG_REDUCE_BLOCK_ROWS * columns_per_task * size));
    RG_LAUNCH_CPU(call, finish_segments, RG_BUFFERS(plan->output, plan->partials, plan->offsets),
                  .params = params, .argument_name = "out", .options = {(uint8_t)plan->dtype},
                  .item_count = params->segment_count, .column_count = params->column_count,
                  .item_bytes = size);
}

/* One launch for each level of RG_REDUCE_GROUP_BITS that the longest possible segment needs. */
static void combine_levels(rg_call *call, reduce_plan *plan)
{
    rg_segmented_reduce_params *params = &plan->params;
    params->item_divisor = rg_make_size_divisor(params->column_count);
    for (; params->window_count > 1; params->level_shift += RG_REDUCE_GROUP_BITS) {
        RG_LAUNCH_GPU(call, combine_partials,
                      RG_BUFFERS(plan->output, plan->partials, plan->offsets), .params = params,
                      .argument_name = "out", .options = {(uint8_t)plan->dtype, params->op},
                      .group_count = rg_ceil_div(params->window_count * params->column_count,
                                                 call->group_size));
        params->window_count = rg_ceil_div(params->window_count, 1 << RG_REDUCE_GROUP_BITS);
    }
}

static void launch_gpu_kernels(rg_call *call, reduce_plan *plan)
{
    rg_segmented_reduce_params *params = &plan->params;
    const int64_t row_bytes = params->column_count * rg_element_size(plan->dtype);
    const bool has_vectors = row_bytes > 0 && (row_bytes | params->row_stride) % 16 == 0 &&
                             rg_get_alignment(call, plan->values) == 16 &&
                             rg_get_alignment(call, plan->output) == 16;
    const int64_t items_per_row = has_vectors ? row_bytes / 16 : rg_max(params->column_count, 1);
    params->item_divisor = rg_make_size_divisor(items_per_row);
    params->window_count = rg_ceil_div(params->row_count, RG_REDUCE_BLOCK_ROWS);
    if (params->segment_count == 0 || params->column_count == 0)
        params->window_count = 0;
    const int64_t item_count = (params->segment_count + params->window_count) * items_per_row;
    rg_launch_kernel(
        call,
        &(rg_launch){
            has_vectors ? &rg_gpu_kernel_reduce_block_vectors : &rg_gpu_kernel_reduce_block_columns,
            RG_BUFFERS(plan->output, plan->partials, plan->values, plan->offsets), .params = params,
            RG_ARGUMENT_NAMES("out", "offsets"), .options = {(uint8_t)plan->dtype, params->op},
            .group_count =
                rg_ceil_div(rg_max(item_count, params->segment_count + 1), call->group_size)});
    combine_levels(call, plan);
}

void rg_reduce_segments(rg_call *call, const rg_tensor *out, const rg_tensor *values,
                        const rg_tensor *offsets, rg_reduction op, uint64_t empty)
{
    reduce_plan plan = {{.segment_count = offsets->shape[0] - 1,
                         .column_count = rg_row_elements(values, 1),
                         .empty = empty,
                         .op = op == RG_REDUCE_MEAN ? RG_REDUCE_SUM : (u8)op,
                         .is_mean = op == RG_REDUCE_MEAN,
                         .output_dtype = (u8)out->dtype},
                        .dtype = values->dtype};
    rg_segmented_reduce_params *params = &plan.params;
    plan.offsets = rg_bind_segment_offsets(call, offsets, "offsets", values->shape[0], RG_NO_LIMIT);
    plan.output = rg_bind_output(call, out);

    /* The host can read the offsets, and so leaves out the rows around the batch. */
    const rg_integers bounds = {rg_get_host_pointer(call, plan.offsets), plan.offsets.is_int32};
    rg_tensor batch_rows;
    if (bounds.data && !rg_tensor_on_device(values)) {
        const rg_range rows = rg_load_batch_range(bounds, params->segment_count);
        if (rows.end - rows.begin < values->shape[0]) {
            batch_rows = rg_tensor_slice(values, 0, rows.begin, rows.end);
            values = &batch_rows;
            params->first_row = rows.begin;
        }
    }
    const bool has_dense_rows = rg_has_row_major_rows(values, 1);
    plan.values =
        has_dense_rows ? rg_bind_view(call, values, RG_BIND_READ) : rg_bind_input(call, values);
    params->row_stride = has_dense_rows ? rg_get_row_stride(values, 0) : rg_row_bytes(values, 1);
    params->row_count = values->shape[0];
    if (params->row_count > RG_REDUCE_BLOCK_ROWS && params->segment_count > 0)
        plan.partials = rg_allocate_scratch(
            call, 2 * (params->row_count / RG_REDUCE_BLOCK_ROWS + 1) * params->column_count *
                      rg_get_partial_size(params->op, plan.dtype));
    if (call->uses_gpu_kernels)
        launch_gpu_kernels(call, &plan);
    else if (params->column_count > 0)
        launch_cpu_kernels(call, &plan);
}

/* Reduces segments that end at `ends`, of which the last is the number of rows. Values are small
 * enough for any integer sum to fit its output. */
static void reduce_test_data(rg_call *call, rg_validation *validation, rg_reduction op,
                             int64_t column_count, const int64_t *ends, int64_t segment_count)
{
    const rg_dtype dtype = validation->options[0];
    const bool is_integer_sum = rg_is_integer_sum(op, dtype);
    const rg_dtype index_dtype = column_count == 1 ? RG_INT32 : RG_INT64;
    const rg_tensor *values = rg_create_test_tensor(
        validation, is_integer_sum && rg_element_size(dtype) > 1 ? RG_DATA_INDICES : RG_DATA_BITS,
        dtype, 2, (int64_t[]){ends[segment_count - 1], column_count});
    const rg_tensor *offsets = rg_create_test_tensor(validation, RG_DATA_ZEROS, index_dtype, 1,
                                                     (int64_t[]){segment_count + 1});
    for (int64_t i = 0; i < segment_count; i++)
        rg_store(offsets->data, i + 1, rg_element_size(index_dtype), (uint64_t)ends[i]);
    const rg_tensor *out =
        rg_create_test_tensor(validation, RG_DATA_BITS, is_integer_sum ? index_dtype : dtype, 2,
                              (int64_t[]){segment_count, column_count});
    rg_reduce_segments(call, out, values, offsets, op, rg_repeat_element(1, 1));
}

/* Short and empty segments, and optionally a long one; sums of floats are also taken as means. */
static void reduce_mixed_segments(rg_call *call, rg_validation *validation, rg_reduction op,
                                  int64_t column_count, bool has_long_segment)
{
    static const int64_t ends[] = {1, 1, 6, 75, 200, 201, 750};
    const int64_t segment_count = has_long_segment ? 7 : 6;
    reduce_test_data(call, validation, op, column_count, ends, segment_count);
    if (op == RG_REDUCE_SUM && rg_is_float(validation->options[0]))
        reduce_test_data(call, validation, RG_REDUCE_MEAN, column_count, ends, segment_count);
}

static void validate_cpu_kernels(rg_call *call, rg_validation *validation)
{
    for (rg_reduction op = RG_REDUCE_SUM; op <= RG_REDUCE_MAX; op++) {
        call->uses_streaming_stores = op == RG_REDUCE_MIN;
        reduce_mixed_segments(call, validation, op, 1, true);
        reduce_mixed_segments(call, validation, op, 2, false);
        reduce_mixed_segments(call, validation, op, 9, true);
    }
}

static void validate_vectors(rg_call *call, rg_validation *validation)
{
    reduce_mixed_segments(call, validation, validation->options[1],
                          16 / rg_element_size(validation->options[0]), true);
}

static void validate_columns(rg_call *call, rg_validation *validation)
{
    reduce_mixed_segments(call, validation, validation->options[1], 1, true);
    reduce_mixed_segments(call, validation, validation->options[1], 3, false);
}

/* A segment that needs two levels and the whole stack. */
static void validate_levels(rg_call *call, rg_validation *validation)
{
    enum { ROW_COUNT = 258 * RG_REDUCE_BLOCK_ROWS };
    static const int64_t ends[] = {300, ROW_COUNT};
    reduce_test_data(call, validation, validation->options[1], 1, ends, 2);
}
