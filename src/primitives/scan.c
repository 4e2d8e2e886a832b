#include "primitives/scan.h"

#include "cl/common/params/scan.h"
#include "cl/common/tuning.h"
#include "runtime/validation.h"

#define CPU_SOURCE "cl/cpu/scan.c"
#define GPU_SOURCE "cl/gpu/scan.cl"
#define MAX_CHUNK_LENGTH (1 << 30) /* so that 32-bit halves can be summed in 64 bits */

static rg_validator validate_checks, validate_prefix_sum, validate_max_length;

RG_DEFINE_CPU_KERNEL(check_values, CPU_SOURCE, .validate = validate_checks);
RG_DEFINE_CPU_KERNEL(sum_lengths, CPU_SOURCE, .validate = validate_prefix_sum);
RG_DEFINE_CPU_KERNEL(scan_lengths, CPU_SOURCE, .validate = validate_prefix_sum);
RG_DEFINE_CPU_KERNEL(find_max_length, CPU_SOURCE, .validate = validate_max_length);
RG_DEFINE_HOST_KERNEL(find_varying_bits);
RG_DEFINE_GPU_KERNEL(check_values, GPU_SOURCE, rg_check_params, .validate = validate_checks);
RG_DEFINE_GPU_KERNEL(sum_lengths, GPU_SOURCE, rg_scan_params, .validate = validate_prefix_sum);
RG_DEFINE_GPU_KERNEL(scan_lengths, GPU_SOURCE, rg_scan_params, .validate = validate_prefix_sum);
RG_DEFINE_GPU_KERNEL(find_max_length, GPU_SOURCE, rg_scan_params, .validate = validate_max_length);

static void check_values(rg_call *call, rg_address values, int64_t count, const char *name,
                         enum rg_check_mode mode, rg_check check)
{
    const rg_check_params params = {check, mode, count};
    if (call->uses_gpu_kernels)
        RG_LAUNCH_GPU(call, check_values, RG_BUFFERS(values), .params = &params,
                      .argument_name = name, .group_count = rg_ceil_div(count, call->group_size));
    else
        RG_LAUNCH_CPU(call, check_values, RG_BUFFERS(values), .params = &params,
                      .argument_name = name, .item_count = count, .item_bytes = 4);
}

static rg_address bind_checked(rg_call *call, const rg_tensor *tensor, const char *name,
                               enum rg_check_mode mode, rg_check check)
{
    const rg_address values = rg_bind_integers(call, tensor, name);
    if (tensor)
        check_values(call, values, rg_row_elements(tensor, 0), name, mode, check);
    return values;
}

rg_address rg_bind_lengths(rg_call *call, const rg_tensor *tensor, const char *name, int64_t limit)
{
    return bind_checked(call, tensor, name, RG_CHECK_LENGTHS, (rg_check){limit, 0, 0});
}

rg_address rg_bind_offsets(rg_call *call, const rg_tensor *tensor, const char *name, int64_t limit,
                           int64_t max_length)
{
    return bind_checked(call, tensor, name, RG_CHECK_OFFSETS, (rg_check){limit, max_length, 0});
}

rg_address rg_bind_slices(rg_call *call, const rg_tensor *tensor, const char *name, int64_t limit,
                          int64_t max_length)
{
    return bind_checked(call, tensor, name, RG_CHECK_SLICES, (rg_check){limit, max_length, 0});
}

void rg_check_indices(rg_call *call, rg_address indices, int64_t count, int64_t size, int dimension,
                      const char *name)
{
    check_values(call, indices, count, name, RG_CHECK_INDICES, (rg_check){size, 0, dimension});
}

static int64_t choose_chunk_length(const rg_call *call, int64_t count)
{
    const int64_t min_length = count / RG_SCAN_MAX_CHUNKS + 1;
    if (!call->uses_gpu_kernels)
        return rg_clamp(min_length, rg_get_items_per_task(call, 8), MAX_CHUNK_LENGTH);
    const int64_t tile_length = RG_GPU_SCAN_ITEM_COUNT * call->group_size;
    const int64_t length =
        count <= RG_GPU_SCAN_SINGLE_GROUP_TILES * tile_length ? rg_max(count, 1) : min_length;
    return rg_ceil_div(length, tile_length) * tile_length;
}

/* An empty array has one chunk, which writes the result for no elements. */
static int64_t count_chunks(const rg_scan_params *params)
{
    return params->count <= params->chunk_length ? 1
                                                 : rg_ceil_div(params->count, params->chunk_length);
}

/* The CPU and GPU kernels take the same buffers, and the same chunks. */
#define LAUNCH_CHUNKS(call, kernel_name, scan_params, name, ...)                                   \
    rg_launch_kernel(call, &(const rg_launch){.kernel = (call)->uses_gpu_kernels                   \
                                                            ? &rg_gpu_kernel_##kernel_name         \
                                                            : &rg_cpu_kernel_##kernel_name,        \
                                              RG_BUFFERS(__VA_ARGS__),                             \
                                              .params = scan_params,                               \
                                              .argument_name = name,                               \
                                              .group_count = count_chunks(scan_params),            \
                                              .item_count = rg_max((scan_params)->count, 1),       \
                                              .items_per_task = (scan_params)->chunk_length})

void rg_prefix_sum(rg_call *call, rg_address offsets, rg_address lengths, int64_t count,
                   const char *name)
{
    const rg_scan_params params = {count, choose_chunk_length(call, count), 0};
    rg_address chunk_sums = RG_NULL_ADDRESS;
    if (count > params.chunk_length) {
        chunk_sums = rg_allocate_scratch(call, 8 * count_chunks(&params));
        LAUNCH_CHUNKS(call, sum_lengths, &params, name, chunk_sums, lengths);
    }
    LAUNCH_CHUNKS(call, scan_lengths, &params, name, offsets, lengths, chunk_sums);
}

void rg_longest_span(rg_call *call, rg_address result, rg_address spans, int64_t count, int step)
{
    rg_scan_params params = {count, choose_chunk_length(call, count), step};
    if (count > params.chunk_length) {
        const int64_t chunk_count = count_chunks(&params);
        const rg_address chunk_maxima = rg_allocate_scratch(call, 8 * chunk_count);
        LAUNCH_CHUNKS(call, find_max_length, &params, NULL, chunk_maxima, spans);
        params = (rg_scan_params){chunk_count, chunk_count, 0};
        spans = chunk_maxima;
    }
    LAUNCH_CHUNKS(call, find_max_length, &params, NULL, result, spans);
}

uint64_t rg_varying_bits(rg_call *call, rg_address keys, int64_t count)
{
    if (count == 0 || !rg_get_host_pointer(call, keys))
        return ~(uint64_t)0;
    const rg_scan_params params = {count, choose_chunk_length(call, count), 0};
    const rg_address chunk_bits = rg_allocate_scratch(call, 8 * count_chunks(&params));
    RG_LAUNCH_CPU(call, find_varying_bits, RG_BUFFERS(chunk_bits, keys), .params = &params,
                  .item_count = count, .items_per_task = params.chunk_length);
    const uint64_t *partials = rg_get_host_pointer(call, chunk_bits);
    uint64_t varying = 0;
    for (int64_t i = 0; partials && i < count_chunks(&params); i++)
        varying |= partials[i];
    return varying;
}

/* A check's only result is its error, so valid data must pass, and one invalid value must fail. */
static void validate_checks(rg_call *call, rg_validation *validation)
{
    enum { COUNT = 600 };
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        const rg_address values = rg_create_test_buffer(validation, RG_DATA_OFFSETS, dtype, COUNT);
        for (int mode = 0; mode < RG_CHECK_MODE_COUNT; mode++)
            check_values(call, values, COUNT, "values", mode, (rg_check){16 * COUNT, 15, 0});
    }
    const rg_tensor *lengths =
        rg_create_test_tensor(validation, RG_DATA_INDICES, RG_INT64, 1, (int64_t[]){COUNT});
    ((int64_t *)lengths->data)[COUNT - 1] = 8;
    rg_bind_lengths(call, lengths, "lengths", 7);
    validation->expects_error = true;
}

/* Lengths of several chunks with a partial last tile, and of one chunk, in both integer types. */
static void validate_prefix_sum(rg_call *call, rg_validation *validation)
{
    const int64_t large_count =
        RG_GPU_SCAN_SINGLE_GROUP_TILES * RG_GPU_SCAN_ITEM_COUNT * validation->group_size + 301;
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        const rg_address lengths =
            rg_create_test_buffer(validation, RG_DATA_INDICES, dtype, large_count);
        for (int64_t count = large_count; count > 0; count /= 100)
            rg_prefix_sum(call, rg_create_test_buffer(validation, RG_DATA_BITS, dtype, count + 1),
                          lengths, count, "lengths");
    }
}

static void validate_max_length(rg_call *call, rg_validation *validation)
{
    const int64_t count =
        RG_GPU_SCAN_SINGLE_GROUP_TILES * RG_GPU_SCAN_ITEM_COUNT * validation->group_size + 301;
    for (int step = 1; step <= 2; step++)
        rg_longest_span(call, rg_create_test_buffer(validation, RG_DATA_BITS, RG_INT64, 1),
                        rg_create_test_buffer(validation, RG_DATA_OFFSETS,
                                              step == 1 ? RG_INT32 : RG_INT64, step * count + 1),
                        count, step);
}
