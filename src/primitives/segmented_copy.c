#include "primitives/segment_ids.h"
#include "primitives/segmented_copy_plan.h"
#include "primitives/segments.h"

#define GPU_SOURCE "cl/gpu/segmented_copy.cl"
#define LIST_SOURCE(index) , plan->sources[index]

static rg_status describe_error(const rg_device_error *error, const char *argument_name,
                                rg_error *err)
{
    return rg_fail(err, RG_ERROR_VALUE, "%s: %s in sequence %" PRId64 " does not fit %s",
                   argument_name,
                   rg_element_format((uint64_t)error->value, (rg_dtype)error->detail).text,
                   error->position, rg_dtype_name((rg_dtype)error->limit));
}

RG_DEFINE_CPU_KERNEL(copy_segments, "cl/cpu/segmented_copy.c", .validate = rg_validate_cpu_copy,
                     .describe_error = describe_error);
RG_DEFINE_GPU_KERNEL(pad_segments, GPU_SOURCE, rg_segmented_copy_params,
                     .validate = rg_validate_padded_copy, .flags = RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(pack_segments, GPU_SOURCE, rg_segmented_copy_params,
                     .validate = rg_validate_packed_copy, .flags = RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(copy_segment_list, GPU_SOURCE, rg_segmented_copy_params,
                     .validate = rg_validate_list_copy);
RG_DEFINE_GPU_KERNEL(convert_segments, "cl/gpu/convert_segments.cl", rg_segmented_copy_params,
                     .validate = rg_validate_element_copy, .describe_error = describe_error);

void rg_plan_copy_output(rg_call *call, rg_copy_plan *plan, const rg_segmented_copy *copy,
                         const rg_tensor *source, int leading_rank)
{
    const rg_tensor *out = copy->out;
    const rg_dtype dtype = out ? out->dtype : source->dtype;
    const int output_rank = out ? out->rank - (source->rank - leading_rank) : 0;
    *plan = (rg_copy_plan){
        .copy = copy,
        .params = {.segment_count = copy->segment_count,
                   .part_count = 1,
                   .capacity = out ? rg_multiply_dimensions(out, 0, output_rank) : -1,
                   .width = out && !copy->is_packed && output_rank == 2 ? out->shape[1] : 1,
                   .row_bytes = out ? rg_row_bytes(out, output_rank) : 0,
                   .row_stride = rg_row_bytes(source, leading_rank),
                   .fill = copy->fill,
                   .before = copy->before,
                   .ranges_fill_segments =
                       copy->ranges_fill_segments || copy->layout == RG_SOURCE_PADDED,
                   .is_packed = copy->is_packed,
                   .pads_left = copy->side == RG_SIDE_LEFT,
                   .is_contiguous = true,
                   .source_dtype = (u8)source->dtype,
                   .output_dtype = (u8)dtype,
                   .output_size = (u8)rg_element_size(dtype)},
        .is_by_element = dtype != source->dtype,
        .offsets = copy->offsets,
        .ranges = copy->ranges};
    plan->output = copy->is_packed && !copy->fills_out ? rg_bind_partial_output(call, out)
                                                       : rg_bind_output(call, out);
    plan->count = rg_bind_output(call, copy->count);
}

/* `launch` has every buffer, which the kernels of the common cases do not need. */
static void launch_gpu_kernel(rg_call *call, rg_copy_plan *plan, rg_launch launch,
                              int64_t byte_count)
{
    rg_segmented_copy_params *params = &plan->params;
    params->row_divisor = rg_make_size_divisor(params->row_bytes);
    params->segment_divisor = rg_make_size_divisor(params->width * params->row_bytes);
    launch.group_count = rg_count_vector_groups(call, byte_count, params->unchecked_count);
    const rg_address padding_buffers[] = {plan->output, plan->ranges, plan->sources[0]};
    const rg_address packing_buffers[] = {plan->output, plan->count, plan->offsets, plan->ranges,
                                          plan->sources[0] RG_EACH_EXTRA_SOURCE(LIST_SOURCE)};
    if (plan->is_by_element) {
        const int64_t item_count =
            byte_count / params->output_size / RG_GPU_CONVERT_ELEMENT_COUNT + 1;
        launch.kernel = &rg_gpu_kernel_convert_segments;
        launch.group_count =
            rg_ceil_div(rg_max(item_count, params->unchecked_count), call->group_size);
    } else if (params->is_list || params->is_packed) {
        launch.kernel =
            params->is_list ? &rg_gpu_kernel_copy_segment_list : &rg_gpu_kernel_pack_segments;
        launch.buffers = packing_buffers;
        launch.buffer_count = 4 + (params->is_list ? RG_MAX_SOURCE_BUFFERS : 1);
    } else {
        launch.kernel = &rg_gpu_kernel_pad_segments;
        launch.buffers = padding_buffers;
        launch.buffer_count = 3;
    }
    rg_launch_kernel(call, &launch);
}

void rg_launch_copy_plan(rg_call *call, rg_copy_plan *plan)
{
    const rg_segmented_copy *copy = plan->copy;
    const rg_segmented_copy_params *params = &plan->params;
    const int64_t byte_count = params->capacity * params->row_bytes;
    rg_launch launch = {
        RG_BUFFERS(plan->output, plan->count, plan->offsets, plan->ranges, plan->column_offsets,
                   plan->sources[0] RG_EACH_EXTRA_SOURCE(LIST_SOURCE)),
        .params = params,
        RG_ARGUMENT_NAMES(copy->out_name ? copy->out_name : "out",
                          copy->ranges_name ? copy->ranges_name : "offsets",
                          copy->values_name ? copy->values_name : "values"),
        .needs_fp64 = params->source_dtype != params->output_dtype &&
                      (params->source_dtype == RG_FLOAT64 || params->output_dtype == RG_FLOAT64)};
    if (call->uses_gpu_kernels) {
        launch_gpu_kernel(call, plan, launch, byte_count);
        return;
    }
    launch.kernel = &rg_cpu_kernel_copy_segments;
    launch.options[0] = plan->is_by_element;
    launch.item_count = rg_max(byte_count, 1);
    launch.items_per_task = (call->task_bytes + 63) & ~(int64_t)63; /* whole cache lines */
    rg_launch_kernel(call, &launch);
}

/* A table of the byte offset of each element in a row of `values`. */
static rg_address list_column_offsets(rg_call *call, const rg_tensor *values, int leading_rank)
{
    rg_address address = RG_NULL_ADDRESS;
    int64_t *offsets = rg_allocate_table(call, &address, 8 * rg_row_elements(values, leading_rank));
    if (!offsets)
        return address;
    offsets[0] = 0;
    int64_t count = 1;
    for (int d = values->rank - 1; d >= leading_rank; count *= values->shape[d--])
        for (int64_t i = count; i < count * values->shape[d]; i++)
            offsets[i] = offsets[i - count] + rg_get_row_stride(values, d);
    return address;
}

/* A strided source is read in place, unless so much of it is needed that a dense copy is faster. */
static void bind_source(rg_call *call, rg_copy_plan *plan, int leading_rank)
{
    const rg_segmented_copy *copy = plan->copy;
    const rg_tensor *values = copy->values;
    rg_segmented_copy_params *params = &plan->params;
    const int64_t dense_row_bytes = params->row_stride;
    int64_t row_stride = rg_get_row_stride(values, leading_rank - 1);
    int64_t outer_stride = rg_get_row_stride(values, 0);
    const bool has_dense_rows = rg_has_row_major_rows(values, leading_rank);
    const bool is_strided =
        !has_dense_rows || (copy->layout != RG_SOURCE_REPEATED && row_stride != dense_row_bytes &&
                            dense_row_bytes < RG_MIN_STRIDED_ROW_BYTES);
    if (is_strided &&
        rg_row_elements(values, 0) <= RG_MAX_DENSE_COPY_RATIO * rg_row_elements(copy->out, 0)) {
        plan->sources[0] = rg_bind_input(call, values);
        row_stride = dense_row_bytes;
        outer_stride = rg_row_bytes(values, 1);
    } else {
        plan->sources[0] = rg_bind_view(call, values, RG_BIND_READ);
        plan->is_by_element |= is_strided;
        if (!has_dense_rows)
            plan->column_offsets = list_column_offsets(call, values, leading_rank);
        params->is_contiguous = has_dense_rows;
    }
    params->row_stride = copy->layout == RG_SOURCE_REPEATED ? 0 : row_stride;
    params->segment_stride = params->range_step == 0 ? outer_stride : 0;
    params->is_contiguous &= params->row_stride == dense_row_bytes;
}

static void bind_ranges(rg_call *call, rg_copy_plan *plan)
{
    const rg_segmented_copy *copy = plan->copy;
    rg_segmented_copy_params *params = &plan->params;
    params->range_step = copy->layout == RG_SOURCE_OFFSETS ? 1 : 2;
    params->shift = copy->shift;
    params->keeps_end = copy->overflow == RG_OVERFLOW_KEEP_END;
    params->range_limit = copy->values->shape[0] + rg_min(copy->shift, 0);
    params->max_length =
        copy->overflow == RG_OVERFLOW_ERROR && !copy->is_packed ? params->width : RG_NO_LIMIT;
    if (!copy->unchecked_ranges)
        return;
    params->unchecked_count = rg_row_elements(copy->unchecked_ranges, 0);
    plan->ranges = call->uses_gpu_kernels
                       ? rg_bind_integers(call, copy->unchecked_ranges, copy->ranges_name)
                       : (copy->layout == RG_SOURCE_OFFSETS ? rg_bind_offsets : rg_bind_slices)(
                             call, copy->unchecked_ranges, copy->ranges_name, params->range_limit,
                             params->max_length);
}

/* Whether each row has the size and the alignment of one element of some type. */
static bool has_element_rows(const rg_call *call, const rg_copy_plan *plan)
{
    const int64_t size = plan->params.row_bytes;
    return !plan->is_by_element && size <= 8 && (RG_ELEMENT_SIZES >> size & 1) &&
           plan->params.segment_stride % size == 0 &&
           rg_get_alignment(call, plan->output) >= size &&
           rg_get_alignment(call, plan->sources[0]) >= size;
}

void rg_copy_segments(rg_call *call, const rg_segmented_copy *copy)
{
    const int leading_rank = copy->layout == RG_SOURCE_PADDED ? 2 : 1;
    rg_copy_plan plan;
    rg_plan_copy_output(call, &plan, copy, copy->values, leading_rank);
    if (copy->layout == RG_SOURCE_OFFSETS || copy->layout == RG_SOURCE_SLICES)
        bind_ranges(call, &plan);
    else if (copy->layout == RG_SOURCE_PADDED && copy->side == RG_SIDE_LEFT)
        plan.params.source_width = copy->values->shape[1];
    if (plan.params.capacity > 0 && plan.params.row_bytes > 0)
        bind_source(call, &plan, leading_rank);

    if (copy->layout == RG_SOURCE_REPEATED && has_element_rows(call, &plan))
        rg_repeat_elements(
            call, &(rg_repeated_elements){plan.output, plan.count, plan.offsets, plan.sources[0],
                                          copy->segment_count, plan.params.capacity,
                                          plan.params.segment_stride, (int)plan.params.row_bytes});
    else
        rg_launch_copy_plan(call, &plan);
}
