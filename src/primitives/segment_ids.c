#include "primitives/segment_ids.h"

#include "primitives/segments.h"
#include "runtime/validation.h"

#define CPU_SOURCE "cl/cpu/segment_ids.c"
#define GPU_SOURCE "cl/gpu/segment_ids.cl"

static rg_status describe_error(const rg_device_error *error, const char *argument_name,
                                rg_error *err)
{
    const char *dtype_name = error->limit == INT32_MAX ? "int32" : "int64";
    if (error->kind == RG_IDS_ERROR_START)
        return rg_fail(err, RG_ERROR_VALUE,
                       "%s: the %" PRId64 " positions of sequence %" PRId64 ", from start %" PRId64
                       ", do not fit %s",
                       argument_name, error->detail, error->position, error->value, dtype_name);
    if (error->kind == RG_IDS_ERROR_PAGE)
        return rg_fail(err, RG_ERROR_VALUE,
                       "%s: the slots of page %" PRId64 " of sequence %" PRId64 " do not fit %s",
                       argument_name, error->value, error->position, dtype_name);
    return rg_fail(err, RG_ERROR_INDEX,
                   "start puts a token of sequence %" PRId64 " at position %" PRId64
                   ", outside the %" PRId64 " positions of a row of %s",
                   error->position, error->value, error->limit, argument_name);
}

static rg_validator validate_ids, validate_lengths, validate_id_offsets;

RG_DEFINE_CPU_KERNEL(write_ids, CPU_SOURCE, .validate = validate_ids,
                     .describe_error = describe_error);
RG_DEFINE_CPU_KERNEL(subtract_offsets, CPU_SOURCE, .validate = validate_lengths);
RG_DEFINE_CPU_KERNEL(find_id_offsets, CPU_SOURCE, .validate = validate_id_offsets);
RG_DEFINE_GPU_KERNEL(write_ids, GPU_SOURCE, rg_segment_ids_params, .validate = validate_ids,
                     .describe_error = describe_error, .flags = RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(subtract_offsets, GPU_SOURCE, rg_offsets_params, .validate = validate_lengths);
RG_DEFINE_GPU_KERNEL(find_id_offsets, GPU_SOURCE, rg_offsets_params,
                     .validate = validate_id_offsets);

#define CHOOSE_KERNEL(call, name)                                                                  \
    ((call)->uses_gpu_kernels ? &rg_gpu_kernel_##name : &rg_cpu_kernel_##name)

static void launch_ids(rg_call *call, const rg_segment_ids_params *params,
                       const rg_address buffers[6])
{
    const int64_t byte_count = rg_max(params->capacity, 0) * params->element_size;
    rg_launch_kernel(
        call,
        &(rg_launch){
            CHOOSE_KERNEL(call, write_ids), buffers, params,
            RG_ARGUMENT_NAMES("out", "offsets", "start", "block_table"), .buffer_count = 6,
            .group_count = call->uses_gpu_kernels
                               ? rg_count_vector_groups(call, byte_count, params->unchecked_count)
                               : 0,
            .item_count = rg_max(params->capacity, 1), .item_bytes = params->element_size});
}

void rg_write_segment_ids(rg_call *call, const rg_id_request *request)
{
    const rg_tensor *out = request->out;
    rg_segment_ids_params params = {.segment_count = request->offsets->shape[0] - 1,
                                    .capacity = out ? out->shape[0] : -1,
                                    .unchecked_count = request->offsets->shape[0],
                                    .start_stride = request->start && request->start->rank > 0,
                                    .kind = request->kind,
                                    .element_size = out ? rg_element_size(out->dtype) : 8};
    const bool maps_slots = request->kind == RG_IDS_SLOT;
    if (maps_slots) {
        params.table_width = request->block_table->shape[1];
        params.page_size = rg_make_size_divisor(request->page_size);
        params.max_page = (params.element_size == 4 ? INT32_MAX : INT64_MAX) / request->page_size;
        if (__builtin_mul_overflow(params.table_width, request->page_size, &params.position_limit))
            params.position_limit = INT64_MAX;
    }
    rg_address buffers[6] = {0};
    buffers[0] = maps_slots ? rg_bind_output(call, out) : rg_bind_partial_output(call, out);
    buffers[1] = rg_bind_output(call, request->count);
    buffers[2] =
        rg_bind_segment_offsets(call, request->offsets, "offsets", RG_NO_LIMIT, RG_NO_LIMIT);
    buffers[3] = rg_bind_integers(call, request->start, "start");
    buffers[4] = rg_bind_integers(call, request->block_table, "block_table");
    launch_ids(call, &params, buffers);
}

void rg_repeat_elements(rg_call *call, const rg_repeated_elements *elements)
{
    const rg_segment_ids_params params = {.segment_count = elements->segment_count,
                                          .capacity = elements->capacity,
                                          .value_stride = elements->value_stride,
                                          .kind = RG_IDS_REPEATED,
                                          .element_size = elements->element_size};
    launch_ids(call, &params,
               (rg_address[]){elements->output, elements->count, elements->offsets, RG_NULL_ADDRESS,
                              RG_NULL_ADDRESS, elements->values});
}

static int64_t count_groups(const rg_call *call, int64_t item_count)
{
    return call->uses_gpu_kernels ? rg_ceil_div(item_count, call->group_size) : 0;
}

void rg_subtract_offsets(rg_call *call, const rg_tensor *lengths, const rg_tensor *offsets)
{
    const rg_offsets_params params = {lengths->shape[0], 0};
    const rg_address input =
        rg_bind_segment_offsets(call, offsets, "offsets", RG_NO_LIMIT, RG_NO_LIMIT);
    rg_launch_kernel(call, &(rg_launch){CHOOSE_KERNEL(call, subtract_offsets),
                                        RG_BUFFERS(rg_bind_output(call, lengths), input),
                                        .params = &params, RG_ARGUMENT_NAMES("lengths", "offsets"),
                                        .group_count = count_groups(call, offsets->shape[0]),
                                        .item_count = params.segment_count, .item_bytes = 8});
}

void rg_find_id_offsets(rg_call *call, const rg_tensor *offsets, const rg_tensor *ids)
{
    const rg_offsets_params params = {offsets->shape[0] - 1, ids->shape[0]};
    const rg_address input =
        rg_bind_segment_offsets(call, ids, "ids", params.segment_count - 1, RG_NO_LIMIT);
    rg_launch_kernel(call, &(rg_launch){CHOOSE_KERNEL(call, find_id_offsets),
                                        RG_BUFFERS(rg_bind_output(call, offsets), input),
                                        .params = &params, RG_ARGUMENT_NAMES("offsets", "ids"),
                                        .group_count = count_groups(
                                            call, rg_max(offsets->shape[0], ids->shape[0])),
                                        .item_count = offsets->shape[0], .item_bytes = 128});
}

enum { TEST_SEGMENT_COUNT = 40, TEST_CAPACITY = 15 * TEST_SEGMENT_COUNT };

static const rg_tensor *create_vector(rg_validation *validation, rg_test_data kind, rg_dtype dtype,
                                      int64_t length)
{
    return rg_create_test_tensor(validation, kind, dtype, 1, &length);
}

static void validate_ids(rg_call *call, rg_validation *validation)
{
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        const rg_tensor *offsets =
            create_vector(validation, RG_DATA_OFFSETS, dtype, TEST_SEGMENT_COUNT + 1);
        rg_id_request request = {.offsets = offsets, .page_size = 6};
        request.count = create_vector(validation, RG_DATA_BITS, dtype, 1);
        request.start = create_vector(validation, RG_DATA_INDICES, dtype, TEST_SEGMENT_COUNT);
        request.block_table = rg_create_test_tensor(validation, RG_DATA_INDICES, dtype, 2,
                                                    (int64_t[]){TEST_SEGMENT_COUNT, 4});
        memset(request.block_table->data, 0xff, 64); /* negative pages */
        for (request.kind = RG_IDS_SEGMENT; request.kind <= RG_IDS_SLOT; request.kind++) {
            request.out = create_vector(validation, RG_DATA_BITS, dtype, TEST_CAPACITY);
            rg_write_segment_ids(call, &request);
        }
    }
    /* These segments are long enough to fill vectors of the smallest elements. */
    const rg_tensor *long_offsets = create_vector(validation, RG_DATA_ZEROS, RG_INT64, 5);
    memcpy(long_offsets->data, (int64_t[]){0, 3, 3, 70, 500}, 5 * sizeof(int64_t));
    for (rg_dtype dtype = RG_INT8; dtype <= RG_INT64; dtype++) {
        const int size = rg_element_size(dtype);
        rg_repeated_elements elements = {.offsets = rg_bind_input(call, long_offsets),
                                         .segment_count = 4,
                                         .capacity = TEST_CAPACITY,
                                         .value_stride = size,
                                         .element_size = size};
        elements.values =
            rg_create_test_buffer(validation, RG_DATA_BITS, dtype, TEST_SEGMENT_COUNT);
        elements.output = rg_advance_address(
            rg_create_test_buffer(validation, RG_DATA_BITS, dtype, TEST_CAPACITY + 1), size);
        rg_repeat_elements(call, &elements);
    }
}

static void validate_lengths(rg_call *call, rg_validation *validation)
{
    for (int i = 0; i < 4; i++) {
        const rg_tensor *lengths = create_vector(validation, RG_DATA_BITS, RG_INT32 + i / 2, 300);
        rg_subtract_offsets(call, lengths,
                            create_vector(validation, RG_DATA_OFFSETS, RG_INT32 + i % 2, 301));
    }
}

static void validate_id_offsets(rg_call *call, rg_validation *validation)
{
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        const rg_tensor *offsets = create_vector(validation, RG_DATA_BITS, dtype, TEST_CAPACITY);
        rg_find_id_offsets(call, offsets,
                           create_vector(validation, RG_DATA_OFFSETS, dtype, TEST_SEGMENT_COUNT));
    }
}
